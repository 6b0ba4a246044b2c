//! A profile without times, or a comparison of two, as the script reads it.

use serde::Serialize;

use super::tree::{GAP, Ranking, Tree, count_boxes};
use crate::ids::ById;
use crate::jvm::stacks::{Frame, FrameId};
use crate::model::activity::Unit;
use crate::text::spell;

/// Beyond this many boxes the thinnest are left out, so that the page still loads in a second or two.
const MAX_BOXES: usize = 1_000_000;
/// The share of the total below which boxes are left out at first. It is doubled until the rest are few enough.
const FIRST_SHARE_LEFT_OUT: f64 = 5e-7;
/// From here on, a fraction is lost in the digits that the page shows.
const ROUNDED_FROM: f64 = 1e4;

/// A stack, from the root, with its value. In a comparison that is the head's, and `before` is the base's.
pub(crate) struct Path {
    pub(crate) frames: Vec<FrameId>,
    pub(crate) value: f64,
    pub(crate) before: f64,
}

/// A change that is more than noise. Only these are coloured.
#[derive(Serialize)]
pub(crate) struct Blame {
    /// `None` for a change that is spread over all code.
    name: Option<String>,
    grew: bool,
}

impl Blame {
    pub(crate) fn new(frame: Option<&str>, grew: bool) -> Self {
        Self { name: frame.map(|name| spell::terminal_safe_line(name).into_owned()), grew }
    }
}

#[derive(Serialize)]
pub(crate) struct Graph {
    label: String,
    note: String,
    unit: &'static str,
    /// What stands before each figure, such as `at least `.
    pub(crate) prefix: &'static str,
    /// Whether the page opens on the reverse view.
    pub(crate) reversed: bool,
    /// The rows after the root, such as threads, that stay where they are in the reverse view.
    pub(crate) pinned: usize,
    #[serde(flatten)]
    tree: Tree,
    /// By box, the value of the stacks that end in it.
    own: Vec<Number>,
    comparison: Option<Comparison>,
}

#[derive(Serialize)]
struct Comparison {
    /// As [`Graph::own`], of the base.
    before: Vec<Number>,
    blames: Vec<Blame>,
}

/// Written without `.0`, and with no more digits than can be seen.
#[derive(Clone, Copy)]
pub(super) struct Number(pub(super) f64);

impl Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0.round();
        if (whole == self.0 || whole >= ROUNDED_FROM) && (0.0..u64::MAX as f64).contains(&whole) {
            serializer.serialize_u64(whole as u64)
        } else {
            serializer.serialize_f32(self.0 as f32)
        }
    }
}

impl Graph {
    /// With `blames` it is a comparison.
    pub(crate) fn new(
        label: String,
        mut note: String,
        unit: Unit,
        frames: &ById<FrameId, Frame>,
        is_application: &dyn Fn(&Frame) -> bool,
        mut paths: Vec<Path>,
        blames: Option<Vec<Blame>>,
    ) -> Self {
        let ranking = Ranking::new(frames, is_application);
        paths.iter_mut().for_each(|path| ranking.rank(&mut path.frames));
        if let Some(share) = sort_and_fit(&mut paths, &ranking, MAX_BOXES) {
            note += &format!(" · callers below {:.4}% are left out, as {GAP}", share * 100.0);
        }
        let (tree, tips) = ranking.tree(stacks(&paths));
        let by_box = |value: fn(&Path) -> f64| {
            let mut sums = vec![Number(0.0); tree.boxes()];
            paths.iter().zip(&tips).for_each(|(path, &tip)| sums[tip].0 += value(path));
            sums
        };
        let own = by_box(|path| path.value);
        let comparison = blames.map(|blames| Comparison { before: by_box(|path| path.before), blames });
        Self { label, note, unit: unit.name(), prefix: "", reversed: false, pinned: 0, tree, own, comparison }
    }

    pub(super) fn is_comparison(&self) -> bool {
        self.comparison.is_some()
    }
}

fn stacks(paths: &[Path]) -> impl Iterator<Item = &[FrameId]> {
    paths.iter().map(|path| &path.frames[..])
}

fn width(paths: &[Path]) -> f64 {
    f64::max(paths.iter().map(|path| path.value).sum(), paths.iter().map(|path| path.before).sum())
}

/// Gives the share of the total below which boxes had to be left out, if any.
fn sort_and_fit(paths: &mut [Path], ranking: &Ranking<'_>, max_boxes: usize) -> Option<f64> {
    let (total, mut share) = (width(paths), None);
    loop {
        paths.sort_by(|a, b| a.frames.cmp(&b.frames));
        if count_boxes(stacks(paths)) <= max_boxes || share >= Some(1.0) {
            return share;
        }
        let next = share.map_or(FIRST_SHARE_LEFT_OUT, |share| 2.0 * share);
        leave_out_thin_boxes(paths, ranking, next * total);
        share = Some(next);
    }
}

/// A path keeps its last method and its class, so that the own cost of each stays exact.
fn leave_out_thin_boxes(paths: &mut [Path], ranking: &Ranking<'_>, least: f64) {
    let mut pending = vec![(0, paths)];
    while let Some((depth, paths)) = pending.pop() {
        let ended = paths.partition_point(|path| path.frames.len() == depth);
        for callee in paths[ended..].chunk_by_mut(|a, b| a.frames[depth] == b.frames[depth]) {
            if width(callee) >= least {
                pending.push((depth + 1, callee));
                continue;
            }
            for Path { frames, .. } in callee {
                let has_class = frames.last().is_some_and(|&last| ranking.is_label(last));
                let kept_from = frames.len().saturating_sub(1 + usize::from(has_class));
                if depth < kept_from {
                    frames.splice(depth..kept_from, [ranking.gap]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::Id;
    use crate::jvm::stacks::Origin;

    #[test]
    fn thin_stacks_lose_their_callers_and_keep_their_method() {
        let frames = (0..200).map(|at| Frame { origin: Origin::Method, ..Frame::label(&format!("m{at:03}")) });
        let ranking = Ranking::new(&frames.collect(), &|_| false);
        let path = |value, ids: [usize; 4]| Path { frames: ids.map(FrameId::from_index).into(), value, before: 0.0 };
        let mut paths = Vec::from_iter((100..200).map(|caller| path(1.0, [0, caller, 4, 5])));
        paths.push(path(900.0, [0, 1, 2, 3]));
        assert!(sort_and_fit(&mut paths, &ranking, 10).is_some_and(|share| share < 0.003));
        assert_eq!(paths[0].frames, [0, 1, 2, 3].map(FrameId::from_index));
        let shortened = [FrameId::from_index(0), ranking.gap, FrameId::from_index(5)];
        assert!(paths[1..].iter().all(|path| path.frames == shortened));
    }
}
