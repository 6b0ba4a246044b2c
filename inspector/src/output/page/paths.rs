//! Puts the stacks of a graph in the order of its boxes, and leaves out the thinnest boxes if there are too many.

use std::hint::black_box;

use super::tree::{Ranking, shared_length, with_shared_lengths};
use crate::jvm::stacks::FrameId;

/// The share of the total below which boxes are left out at first. It is doubled until the rest are few enough.
const FIRST_SHARE_LEFT_OUT: f64 = 5e-7;
/// More of them would save the sort some reading, and make each path larger.
const FRAMES_IN_A_FORK: usize = 3;
const FETCHED_AT_ONCE: usize = 64;

/// What stands for a stack, with its value. In a comparison that is the head's, and `before` is the base's.
pub(crate) struct Path<Key> {
    key: Key,
    pub(super) value: f64,
    pub(super) before: f64,
    /// The depth from which callers are left out.
    gap: Option<u32>,
    fork: Fork,
}

impl<Key> Path<Key> {
    pub(crate) fn new(key: Key, value: f64, before: f64) -> Self {
        Self { key, value, before, gap: None, fork: Fork::default() }
    }
}

/// Where a path leaves another one, the pivot. Paths whose forks differ are in the order of their forks.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fork {
    /// How many of the pivot's frames, and its end, the path lacks. It is negative if the path comes first.
    distance: i32,
    /// The path's frames from there on, as far as it goes.
    next: [Option<FrameId>; FRAMES_IN_A_FORK],
}

impl Fork {
    fn new(frames: &[FrameId], pivot: &[FrameId]) -> Self {
        let shared = shared_length(frames, pivot);
        let side = frames.get(shared).cmp(&pivot.get(shared));
        let next = std::array::from_fn(|at| frames.get(shared + at).copied());
        Self { distance: side as i32 * (pivot.len() + 1 - shared) as i32, next }
    }

    fn has_the_end(&self) -> bool {
        self.next.contains(&None)
    }
}

/// Reads the frames of paths where they are kept, since a copy of them would take the most memory of all.
pub(super) struct PathReader<'r, Key, Frames> {
    pub(super) ranking: &'r Ranking<'r>,
    /// From the root.
    pub(super) frames_of: &'r dyn Fn(Key) -> Frames,
}

/// A path among those that are sorted.
struct Place {
    /// The number of frames that it shares with the one before.
    shared: u32,
    /// The depth of the first of the frames that it [keeps](PathReader::kept_from) in any case.
    kept_from: u32,
}

impl<Key: Copy, Frames: Iterator<Item = FrameId>> PathReader<'_, Key, Frames> {
    /// Puts a path's frames into `frames`, with their ranks for ids.
    fn read(&self, path: &Path<Key>, frames: &mut Vec<FrameId>) {
        frames.clear();
        (self.frames_of)(path.key).for_each(|frame| frames.push(self.ranking.rank(frame)));
        if let Some(depth) = path.gap {
            frames.splice(depth as usize..self.kept_from(frames), [self.ranking.gap]);
        }
    }

    /// Sorted paths lie all over memory. A short loop lets the CPU wait for many of them at the same time.
    fn fetch(&self, paths: &[Path<Key>]) {
        for path in paths {
            black_box((self.frames_of)(path.key).next());
        }
    }

    pub(super) fn stacks(&self, paths: &[Path<Key>]) -> impl Iterator<Item: FnOnce(&mut Vec<FrameId>)> {
        let paths = paths.chunks(FETCHED_AT_ONCE).inspect(|batch| self.fetch(batch)).flatten();
        paths.map(move |path| move |frames: &mut Vec<_>| self.read(path, frames))
    }

    /// A path keeps its last method and its class, so that the own cost of each stays exact.
    fn kept_from(&self, frames: &[FrameId]) -> usize {
        let has_class = frames.last().is_some_and(|&last| self.ranking.is_label(last));
        frames.len().saturating_sub(1 + usize::from(has_class))
    }

    /// Reads each path a few times, where a sort by comparisons would read it some forty times.
    fn sort(&self, paths: &mut [Path<Key>]) {
        let (mut pending, mut pivot, mut frames) = (vec![paths], Vec::new(), Vec::new());
        while let Some(paths) = pending.pop() {
            let Some(middle) = paths.get(paths.len() / 2) else { continue };
            self.read(middle, &mut pivot);
            for batch in paths.chunks_mut(FETCHED_AT_ONCE) {
                self.fetch(batch);
                for path in batch {
                    self.read(path, &mut frames);
                    path.fork = Fork::new(&frames, &pivot);
                }
            }
            paths.sort_unstable_by_key(|path| path.fork);
            let branches = paths.chunk_by_mut(|a, b| a.fork == b.fork);
            pending.extend(branches.filter(|branch| branch.len() > 1 && !branch[0].fork.has_the_end()));
        }
    }

    /// Gives the share of the total below which boxes had to be left out, if any.
    pub(super) fn sort_and_fit(&self, paths: &mut [Path<Key>], max_boxes: usize) -> Option<f64> {
        let (total, mut share) = (width(paths), None);
        loop {
            self.sort(paths);
            let (mut boxes, mut places) = (1, Vec::with_capacity(paths.len()));
            with_shared_lengths(self.stacks(paths), |shared, stack| {
                places.push(Place { shared: shared as u32, kept_from: self.kept_from(stack) as u32 });
                boxes += stack.len() - shared;
            });
            if boxes <= max_boxes || share >= Some(1.0) {
                return share;
            }
            // Sorting and counting again is in vain until a share leaves something out.
            while share < Some(1.0) {
                let next = *share.insert(share.map_or(FIRST_SHARE_LEFT_OUT, |share| 2.0 * share));
                if leave_out_thin_boxes(paths, &places, next * total) {
                    break;
                }
            }
        }
    }
}

fn width<Key>(paths: &[Path<Key>]) -> f64 {
    f64::max(paths.iter().map(|path| path.value).sum(), paths.iter().map(|path| path.before).sum())
}

/// Whether there were any.
fn leave_out_thin_boxes<Key>(paths: &mut [Path<Key>], places: &[Place], least: f64) -> bool {
    let (mut pending, mut has_any) = (vec![(0, paths, places)], false);
    while let Some((depth, mut paths, places)) = pending.pop() {
        for places in places.chunk_by(|_, next| next.shared > depth) {
            let callee = paths.split_off_mut(..places.len()).unwrap_or_default();
            if width(callee) >= least {
                let has_callers = places.iter().any(|place| depth + 1 < place.kept_from);
                pending.extend(has_callers.then_some((depth + 1, callee, places)));
                continue;
            }
            for (path, _) in callee.iter_mut().zip(places).filter(|(_, place)| depth < place.kept_from) {
                if path.gap.is_none_or(|gap| depth < gap) {
                    (path.gap, has_any) = (Some(depth), true);
                }
            }
        }
    }
    has_any
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::proptest;

    use super::*;
    use crate::ids::Id;
    use crate::jvm::stacks::{Frame, Origin};

    /// Each id is its own rank.
    fn ranking() -> Ranking<'static> {
        let frames = (0..200).map(|at| Frame { origin: Origin::Method, ..Frame::label(&format!("m{at:03}")) });
        Ranking::new(&frames.collect(), &|_| false)
    }

    proptest! {
        #[test]
        fn paths_are_sorted_as_their_frames_are(stacks in vec(vec(0..2_usize, 0..12), 0..200)) {
            let frames_of = |at: usize| stacks[at].iter().copied().map(FrameId::from_index);
            let mut paths = Vec::from_iter((0..stacks.len()).map(|at| Path::new(at, 1.0, 0.0)));
            PathReader { ranking: &ranking(), frames_of: &frames_of }.sort(&mut paths);
            let mut expected = Vec::from_iter(&stacks);
            expected.sort();
            assert_eq!(Vec::from_iter(paths.iter().map(|path| &stacks[path.key])), expected);
        }
    }

    #[test]
    fn thin_stacks_lose_their_callers_and_keep_their_method() {
        let ranking = ranking();
        let reader =
            PathReader { ranking: &ranking, frames_of: &|ids: [usize; 4]| ids.map(FrameId::from_index).into_iter() };
        let frames = |path: &Path<_>| {
            let mut frames = Vec::new();
            reader.read(path, &mut frames);
            frames
        };
        let mut paths = Vec::from_iter((100..200).map(|caller| Path::new([0, caller, 4, 5], 1.0, 0.0)));
        paths.push(Path::new([0, 1, 2, 3], 900.0, 0.0));
        assert!(reader.sort_and_fit(&mut paths, 10).is_some_and(|share| share < 0.003));
        assert_eq!(frames(&paths[0]), [0, 1, 2, 3].map(FrameId::from_index));
        let shortened = [FrameId::from_index(0), ranking.gap, FrameId::from_index(5)];
        assert!(paths[1..].iter().all(|path| frames(path) == shortened));
    }
}
