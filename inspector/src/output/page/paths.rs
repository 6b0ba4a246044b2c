//! Puts the stacks of a graph in the order of its boxes, and leaves out the thinnest boxes if there are too many.

use super::tree::{Ranking, with_shared_lengths};
use crate::jvm::stacks::FrameId;

/// The share of the total below which boxes are left out at first. It is doubled until the rest are few enough.
const FIRST_SHARE_LEFT_OUT: f64 = 5e-7;

/// What stands for a stack, with its value. In a comparison that is the head's, and `before` is the base's.
pub(crate) struct Path<Key> {
    key: Key,
    pub(super) value: f64,
    pub(super) before: f64,
    /// The depth from which callers are left out.
    gap: Option<u32>,
}

impl<Key> Path<Key> {
    pub(crate) fn new(key: Key, value: f64, before: f64) -> Self {
        Self { key, value, before, gap: None }
    }
}

/// Reads the frames of paths where they are kept, since a copy of them would take the most memory of all.
pub(super) struct PathReader<'r, FramesOf> {
    pub(super) ranking: &'r Ranking<'r>,
    /// From the root.
    pub(super) frames_of: FramesOf,
}

/// A path among those that are sorted.
struct Place {
    /// The number of frames that it shares with the one before.
    shared: u32,
    /// The depth of the first of the frames that it [keeps](PathReader::last_frames) in any case.
    kept_from: u32,
}

impl<FramesOf> PathReader<'_, FramesOf> {
    /// With their ranks for ids.
    pub(super) fn frames<Key: Copy, Frames: DoubleEndedIterator<Item = FrameId>>(
        &self,
        path: &Path<Key>,
    ) -> impl Iterator<Item = FrameId>
    where
        FramesOf: Fn(Key) -> Frames,
    {
        let ranked = || (self.frames_of)(path.key).map(|frame| self.ranking.rank(frame));
        let after_gap = path.gap.map(|_| self.last_frames(ranked())).unwrap_or_default();
        let rest = path.gap.map(|_| self.ranking.gap).into_iter().chain(after_gap.into_iter().flatten());
        ranked().take(path.gap.map_or(usize::MAX, |depth| depth as usize)).chain(rest)
    }

    /// A path keeps its last method and its class, so that the own cost of each stays exact.
    fn last_frames(&self, mut ranked: impl DoubleEndedIterator<Item = FrameId>) -> [Option<FrameId>; 2] {
        let last = ranked.next_back();
        [last.filter(|&last| self.ranking.is_label(last)).and_then(|_| ranked.next_back()), last]
    }

    /// Gives the share of the total below which boxes had to be left out, if any.
    pub(super) fn sort_and_fit<Key: Copy, Frames: DoubleEndedIterator<Item = FrameId>>(
        &self,
        paths: &mut [Path<Key>],
        max_boxes: usize,
    ) -> Option<f64>
    where
        FramesOf: Fn(Key) -> Frames,
    {
        let (total, mut share) = (width(paths), None);
        loop {
            paths.sort_by(|a, b| self.frames(a).cmp(self.frames(b)));
            let (mut boxes, mut places) = (1, Vec::with_capacity(paths.len()));
            with_shared_lengths(paths.iter().map(|path| self.frames(path)), |shared, stack| {
                let kept = self.last_frames(stack.iter().copied()).iter().flatten().count();
                places.push(Place { shared: shared as u32, kept_from: (stack.len() - kept) as u32 });
                boxes += stack.len() - shared;
            });
            if boxes <= max_boxes || share >= Some(1.0) {
                return share;
            }
            let next = share.map_or(FIRST_SHARE_LEFT_OUT, |share| 2.0 * share);
            leave_out_thin_boxes(paths, &places, next * total);
            share = Some(next);
        }
    }
}

fn width<Key>(paths: &[Path<Key>]) -> f64 {
    f64::max(paths.iter().map(|path| path.value).sum(), paths.iter().map(|path| path.before).sum())
}

fn leave_out_thin_boxes<Key>(paths: &mut [Path<Key>], places: &[Place], least: f64) {
    let mut pending = vec![(0, paths, places)];
    while let Some((depth, mut paths, places)) = pending.pop() {
        for places in places.chunk_by(|_, next| next.shared > depth) {
            let callee = paths.split_off_mut(..places.len()).unwrap_or_default();
            if width(callee) >= least {
                let has_callers = places.iter().any(|place| depth + 1 < place.kept_from);
                pending.extend(has_callers.then_some((depth + 1, callee, places)));
                continue;
            }
            for (path, _) in callee.iter_mut().zip(places).filter(|(_, place)| depth < place.kept_from) {
                path.gap = Some(path.gap.map_or(depth, |gap| gap.min(depth)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::Id;
    use crate::jvm::stacks::{Frame, Origin};

    #[test]
    fn thin_stacks_lose_their_callers_and_keep_their_method() {
        let frames = (0..200).map(|at| Frame { origin: Origin::Method, ..Frame::label(&format!("m{at:03}")) });
        let ranking = Ranking::new(&frames.collect(), &|_| false);
        let reader =
            PathReader { ranking: &ranking, frames_of: |ids: [usize; 4]| ids.map(FrameId::from_index).into_iter() };
        let mut paths = Vec::from_iter((100..200).map(|caller| Path::new([0, caller, 4, 5], 1.0, 0.0)));
        paths.push(Path::new([0, 1, 2, 3], 900.0, 0.0));
        assert!(reader.sort_and_fit(&mut paths, 10).is_some_and(|share| share < 0.003));
        assert!(reader.frames(&paths[0]).eq([0, 1, 2, 3].map(FrameId::from_index)));
        let shortened = [FrameId::from_index(0), ranking.gap, FrameId::from_index(5)];
        assert!(paths[1..].iter().all(|path| reader.frames(path).eq(shortened)));
    }
}
