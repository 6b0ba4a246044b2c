//! From stacks to the boxes of a tree.

use serde::Serialize;

use crate::ids::{ById, Id};
use crate::jvm::stacks::{Frame, FrameId, Origin};
use crate::text::spell;

/// Stands for frames that were left out to keep a page small.
pub(super) const GAP: &str = "[…]";

// Positions in the script's palette.
const APPLICATION_COLOUR: u8 = 0;
const LIBRARY_COLOUR: u8 = 1;
const NATIVE_COLOUR: u8 = 2;
const KERNEL_COLOUR: u8 = 3;
const LABEL_COLOUR: u8 = 4;

/// As the script reads it: the boxes depth first, with siblings in the order of their names. Box 0 is the root.
#[derive(Serialize)]
pub(super) struct Tree {
    names: Vec<String>,
    /// The position of each name's colour in the script's palette.
    colours: Vec<u8>,
    depths: Vec<u32>,
    /// The position of each box's name.
    frames: Vec<u32>,
}

impl Tree {
    pub(super) fn boxes(&self) -> usize {
        self.depths.len()
    }
}

/// Frames with new ids in the order of their names, which sorting stacks then follows.
pub(super) struct Ranking<'a> {
    ranks: ById<FrameId, FrameId>,
    frames: ById<FrameId, Frame>,
    is_application: &'a dyn Fn(&Frame) -> bool,
    pub(super) gap: FrameId,
}

impl<'a> Ranking<'a> {
    pub(super) fn new(unranked: &ById<FrameId, Frame>, is_application: &'a dyn Fn(&Frame) -> bool) -> Self {
        let mut by_name = Vec::from_iter(unranked.entries());
        by_name.sort_by_key(|&(_, frame)| frame);
        let (mut ranks, mut frames) = (unranked.map(|_| FrameId::from_index(0)), ById::default());
        // Overloads look alike, so they share a box and a row of the table.
        for alike in by_name.chunk_by(|(_, a), (_, b)| (&a.name, a.line, a.origin) == (&b.name, b.line, b.origin)) {
            let rank = frames.push(alike[0].1.clone());
            alike.iter().for_each(|&(id, _)| ranks[id] = rank);
        }
        let gap = frames.push(Frame::label(GAP));
        Self { ranks, frames, is_application, gap }
    }

    #[inline]
    pub(super) fn rank(&self, frame: FrameId) -> FrameId {
        self.ranks[frame]
    }

    pub(super) fn is_label(&self, rank: FrameId) -> bool {
        self.frames[rank].origin == Origin::Label
    }

    /// The tree of stacks that are ranked and sorted, and the box in which each ends.
    pub(super) fn tree(&self, stacks: impl Iterator<Item: FnOnce(&mut Vec<FrameId>)>) -> (Tree, Vec<usize>) {
        let mut tree =
            Tree { names: vec!["all".to_owned()], colours: vec![LABEL_COLOUR], depths: vec![0], frames: vec![0] };
        let mut positions = self.frames.map(|_| None);
        let mut tips = Vec::new();
        with_shared_lengths(stacks, |shared, stack| {
            for (&rank, depth) in stack.iter().zip(1..).skip(shared) {
                let position = *positions[rank].get_or_insert_with(|| {
                    tree.names.push(spell::terminal_safe_line(&self.frames[rank].text()).into_owned());
                    tree.colours.push(self.colour(&self.frames[rank]));
                    tree.names.len() as u32 - 1
                });
                tree.depths.push(depth);
                tree.frames.push(position);
            }
            // A stack sorts before those that continue it, so one that adds no box is the same as the last.
            tips.push(tree.boxes() - 1);
        });
        (tree, tips)
    }

    fn colour(&self, frame: &Frame) -> u8 {
        match frame.origin {
            _ if (self.is_application)(frame) => APPLICATION_COLOUR,
            Origin::Method | Origin::Hidden => LIBRARY_COLOUR,
            Origin::Native => NATIVE_COLOUR,
            Origin::Kernel => KERNEL_COLOUR,
            Origin::Label => LABEL_COLOUR,
        }
    }
}

/// The size of the tree that sorted stacks would make.
pub(super) fn count_boxes(stacks: impl Iterator<Item: FnOnce(&mut Vec<FrameId>)>) -> usize {
    let mut boxes = 1;
    with_shared_lengths(stacks, |shared, stack| boxes += stack.len() - shared);
    boxes
}

/// Visits each stack, with the number of frames at its start that the one before it has too. Here and above, a stack is
/// given as a function that puts its frames into an empty list.
pub(super) fn with_shared_lengths(
    stacks: impl Iterator<Item: FnOnce(&mut Vec<FrameId>)>,
    mut visit: impl FnMut(usize, &[FrameId]),
) {
    let (mut before, mut stack) = (Vec::new(), Vec::new());
    for push_frames in stacks {
        std::mem::swap(&mut before, &mut stack);
        stack.clear();
        push_frames(&mut stack);
        visit(shared_length(&before, &stack), &stack);
    }
}

pub(super) fn shared_length(one: &[FrameId], other: &[FrameId]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}
