//! Frames, stacks and threads, each stored once.

use std::sync::Arc;

use super::stable_names::{frame_name, pool_name};
use super::stack_table::StackTable;
use crate::ids::{ById, Interner, id_type};
use crate::text::pattern::Patterns;

id_type!(FrameId);
id_type!(StackId);
id_type!(ThreadId);

/// The one frame of an event that has no stack trace.
pub(crate) const NO_STACK: &str = "[no stack trace]";
/// The root of the stacks that the recorder cut short.
pub(crate) const TRUNCATED: &str = "[truncated]";

/// What a frame stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// A method with a class: Java, or Rust from our recorder.
    Method,
    /// Glue that the JVM generates, and leaves out of an exception's stack trace.
    Hidden,
    Native,
    Kernel,
    /// No code: a thread, the class of an object, or a remark such as "no stack trace".
    Label,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Frame {
    pub(crate) name: Arc<str>,
    /// 0 if unknown or not asked for.
    pub(crate) line: u32,
    pub(crate) origin: Origin,
    /// If signatures were asked for: the name with its parameters, and what tells apart methods that are spelled alike.
    pub(crate) signature: Option<Arc<(Arc<str>, u64)>>,
}

impl Frame {
    pub(crate) fn label(name: &str) -> Self {
        Self { name: name.into(), line: 0, origin: Origin::Label, signature: None }
    }

    /// A method as a thread dump names it.
    pub(crate) fn method(name: &str) -> Self {
        Self { origin: Origin::Method, ..Self::label(&frame_name(name)) }
    }

    /// Whether `pattern` matches the whole name, `Class.method` or `method`.
    pub(crate) fn matches(&self, pattern: &str) -> bool {
        let pattern = super::names::without_closures(pattern);
        let after_dots = self.name.rmatch_indices('.').take(2).map(|(dot, _)| &self.name[dot + 1..]);
        // Rust, and so a span, has `::` before a function's name.
        let is_its_path = pattern.rsplit_once("::").is_some_and(|path| self.name.rsplit_once('.') == Some(path));
        is_its_path || after_dots.chain([&*self.name]).any(|name| Patterns::matches(pattern, name))
    }

    /// The name, and the line if there is one.
    pub(crate) fn text(&self) -> String {
        if self.line == 0 { self.name.to_string() } else { format!("{}:{}", self.name, self.line) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Thread {
    pub(crate) name: Arc<str>,
    /// As [`pool_name`] gives it.
    pub(crate) pool: Arc<str>,
    /// As [`thread_id`](super::names::thread_id) gives it; `None` for an event without a thread.
    pub(crate) id: Option<i64>,
    /// The operating system's id or else the Java one.
    pub(crate) system_id: u64,
    pub(crate) is_virtual: bool,
}

impl Thread {
    pub(crate) fn named(name: &str, id: Option<i64>) -> Self {
        Self { name: name.into(), pool: pool_name(name).into(), id, system_id: 0, is_virtual: false }
    }
}

/// What samples refer to by number.
///
/// A stack is a flat list of frames, outermost first. Stacks that the JVM cut at its depth limit share no prefix, so a
/// tree would be no smaller, and would cost a look-up for each frame. A flame graph gets its tree by sorting them.
#[derive(Default)]
pub(crate) struct Stacks {
    pub(crate) frames: Interner<FrameId, Frame>,
    pub(crate) stacks: StackTable,
    pub(crate) threads: Interner<ThreadId, Thread>,
}

/// What the ids of a [`ChunkStacks`], or of another [`Stacks`], became.
pub(crate) struct Renumbering {
    pub(crate) frames: ById<FrameId, FrameId>,
    pub(crate) stacks: ById<StackId, StackId>,
    pub(crate) threads: ById<ThreadId, ThreadId>,
}

/// The frames, stacks and threads of one chunk. They may repeat.
#[derive(Default)]
pub(crate) struct ChunkStacks {
    pub(crate) frames: ById<FrameId, Frame>,
    /// All stacks end to end.
    pub(crate) stack_frames: Vec<FrameId>,
    pub(crate) stack_ends: ById<StackId, usize>,
    pub(crate) threads: ById<ThreadId, Thread>,
}

impl ChunkStacks {
    pub(crate) fn stacks(&self) -> impl Iterator<Item = &[FrameId]> {
        let mut start = 0;
        self.stack_ends.iter().map(move |&end| &self.stack_frames[std::mem::replace(&mut start, end)..end])
    }
}

impl Stacks {
    pub(crate) fn add(&mut self, mut chunk: ChunkStacks) -> Renumbering {
        let frames: ById<_, _> =
            std::mem::take(&mut chunk.frames).into_iter().map(|it| self.frames.intern(it)).collect();
        chunk.stack_frames.iter_mut().for_each(|frame| *frame = frames[*frame]);
        let stacks = chunk.stacks().map(|stack| self.stacks.intern(stack)).collect();
        let threads = chunk.threads.into_iter().map(|thread| self.threads.intern(thread)).collect();
        Renumbering { frames, stacks, threads }
    }

    /// The ids of a stack's frames, outermost first.
    #[inline]
    pub(crate) fn of(&self, stack: StackId) -> impl DoubleEndedIterator<Item = FrameId> + Clone + use<'_> {
        self.stacks.frames(stack)
    }

    /// The frames themselves.
    #[inline]
    pub(crate) fn frames_of(&self, stack: StackId) -> impl DoubleEndedIterator<Item = &Frame> + Clone {
        self.of(stack).map(|frame| &self.frames[frame])
    }

    /// Whether each stack has a frame that passes `test`.
    pub(crate) fn having(&self, test: impl FnMut(&Frame) -> bool) -> ById<StackId, bool> {
        let passes = self.frames.values().map(test);
        self.stacks.map(|stack| self.of(stack).any(|frame| passes[frame]))
    }

    /// The frame that the innermost call of `method` in this stack calls, glue aside.
    pub(crate) fn callee(&self, stack: StackId, method: FrameId) -> Option<FrameId> {
        let inwards = self.of(stack).rev();
        let below = inwards.clone().position(|frame| frame == method)?;
        inwards.take(below).filter(|&frame| self.frames[frame].origin != Origin::Hidden).last()
    }

    /// Takes in those of another analysis or input.
    pub(crate) fn absorb(&mut self, other: &Self) -> Renumbering {
        let frames = other.frames.values().map(|frame| self.frames.intern(frame.clone()));
        let stacks =
            other.stacks.map(|stack| self.stacks.intern(&Vec::from_iter(other.of(stack).map(|it| frames[it]))));
        let threads = other.threads.values().map(|thread| self.threads.intern(thread.clone()));
        Renumbering { frames, stacks, threads }
    }
}
