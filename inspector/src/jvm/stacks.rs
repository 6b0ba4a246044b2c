//! Frames, stacks and threads, each stored once.

use std::sync::Arc;

use super::samples::Sample;
use crate::ids::{ById, Interner, id_type};
use crate::text::pattern::Patterns;

id_type!(FrameId);
id_type!(StackId);
id_type!(ThreadId);

/// The one frame of an event that has no stack trace.
pub(crate) const NO_STACK: &str = "[no stack trace]";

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
    /// Tells apart methods whose signatures are spelled alike. 0 unless signatures were asked for.
    pub(crate) overload: u64,
}

impl Frame {
    pub(crate) fn label(name: &str) -> Self {
        Self { name: name.into(), line: 0, origin: Origin::Label, overload: 0 }
    }

    /// Whether `pattern` matches the whole name, `Class.method` or `method`.
    pub(crate) fn matches(&self, pattern: &str) -> bool {
        let pattern = super::names::without_closures(pattern);
        let after_dots = self.name.rmatch_indices('.').take(2).map(|(dot, _)| &self.name[dot + 1..]);
        after_dots.chain([&*self.name]).any(|name| Patterns::matches(pattern, name))
    }

    /// The name, and the line if there is one.
    pub(crate) fn text(&self) -> String {
        if self.line == 0 { self.name.to_string() } else { format!("{}:{}", self.name, self.line) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Thread {
    pub(crate) name: Arc<str>,
    /// As [`thread_id`](super::names::thread_id) gives it; `None` for an event without a thread.
    pub(crate) id: Option<i64>,
    /// The operating system's id or else the Java one.
    pub(crate) system_id: u64,
    pub(crate) is_virtual: bool,
}

/// What samples refer to by number.
///
/// A stack is a flat list of frames, outermost first. Stacks that the JVM cut at its depth limit share no prefix, so a
/// tree would be no smaller, and would cost a look-up for each frame. A flame graph gets its tree by sorting them.
#[derive(Default)]
pub(crate) struct Stacks {
    pub(crate) frames: Interner<FrameId, Frame>,
    pub(crate) stacks: Interner<StackId, Arc<[FrameId]>>,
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
    pub(super) frames: ById<FrameId, Frame>,
    /// All stacks end to end.
    pub(super) stack_frames: Vec<FrameId>,
    pub(super) stack_ends: ById<StackId, usize>,
    pub(super) threads: ById<ThreadId, Thread>,
}

impl ChunkStacks {
    pub(super) fn stacks(&self) -> impl Iterator<Item = &[FrameId]> {
        let mut start = 0;
        self.stack_ends.iter().map(move |&end| &self.stack_frames[std::mem::replace(&mut start, end)..end])
    }
}

impl Stacks {
    pub(crate) fn add(&mut self, mut chunk: ChunkStacks) -> Renumbering {
        let frames: ById<_, _> =
            std::mem::take(&mut chunk.frames).into_iter().map(|it| self.frames.intern(it)).collect();
        chunk.stack_frames.iter_mut().for_each(|frame| *frame = frames[*frame]);
        let stacks = chunk.stacks().map(|stack| self.stacks.intern_ref(stack)).collect();
        let threads = chunk.threads.into_iter().map(|thread| self.threads.intern(thread)).collect();
        Renumbering { frames, stacks, threads }
    }

    /// Forgets the stacks and threads that none of `samples` has, and renumbers the others.
    pub(crate) fn keep_only<'a>(&mut self, samples: impl Iterator<Item = &'a mut Sample>) {
        let (stacks, threads) = (std::mem::take(&mut self.stacks), std::mem::take(&mut self.threads));
        let (mut new_stacks, mut new_threads) = (stacks.values().map(|_| None), threads.values().map(|_| None));
        for sample in samples {
            for stack in [Some(&mut sample.stack), sample.labels.as_mut()].into_iter().flatten() {
                *stack = *new_stacks[*stack].get_or_insert_with(|| self.stacks.intern(stacks[*stack].clone()));
            }
            let thread = sample.thread;
            sample.thread = *new_threads[thread].get_or_insert_with(|| self.threads.intern(threads[thread].clone()));
        }
    }

    /// Takes in those of another analysis or input.
    pub(crate) fn absorb(&mut self, other: &Self) -> Renumbering {
        let frames = other.frames.values().map(|frame| self.frames.intern(frame.clone()));
        let stacks =
            other.stacks.values().map(|stack| self.stacks.intern(stack.iter().map(|&it| frames[it]).collect()));
        let threads = other.threads.values().map(|thread| self.threads.intern(thread.clone()));
        Renumbering { frames, stacks, threads }
    }
}
