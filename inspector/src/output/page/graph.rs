//! A profile without times, or a comparison of two, as the script reads it.

use serde::Serialize;

use super::paths::{Path, PathReader};
use super::tree::{GAP, Ranking, Tree};
use crate::ids::ById;
use crate::jvm::stacks::{Frame, FrameId};
use crate::model::activity::Unit;
use crate::text::spell;

/// Beyond this many boxes the thinnest are left out, so that the page still loads in a second or two.
const MAX_BOXES: usize = 1_000_000;
/// From here on, a fraction is lost in the digits that the page shows.
const ROUNDED_FROM: f64 = 1e4;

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
    /// `frames_of` gives the frames of a path, from the root. With `blames` it is a comparison.
    pub(crate) fn new<Key: Copy, Frames: Iterator<Item = FrameId>>(
        label: String,
        mut note: String,
        unit: Unit,
        frames: &ById<FrameId, Frame>,
        is_application: &dyn Fn(&Frame) -> bool,
        (mut paths, frames_of): (Vec<Path<Key>>, impl Fn(Key) -> Frames),
        blames: Option<Vec<Blame>>,
    ) -> Self {
        let ranking = Ranking::new(frames, is_application);
        let reader = PathReader { ranking: &ranking, frames_of: &frames_of };
        if let Some(share) = reader.sort_and_fit(&mut paths, MAX_BOXES) {
            note += &format!(" · callers below {:.4}% are left out, as {GAP}", share * 100.0);
        }
        let (tree, tips) = ranking.tree(reader.stacks(&paths));
        let by_box = |value: fn(&Path<Key>) -> f64| {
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
