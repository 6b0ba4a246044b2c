//! Frames and stacks, each stored once.

use std::borrow::Borrow;
use std::hash::Hash;
use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;

use crate::pattern::Patterns;

/// Numbers values from 0, in the order in which they first come.
pub(crate) struct Interner<T> {
    values: Vec<T>,
    ids: HashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), ids: HashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub(crate) fn intern(&mut self, value: T) -> u32 {
        *self.ids.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }

    /// As [`intern`](Self::intern), without a copy of a value that is known.
    pub(crate) fn intern_ref<'a, B: Eq + Hash + ?Sized>(&mut self, value: &'a B) -> u32
    where
        T: Borrow<B> + From<&'a B>,
    {
        self.ids.get(value).copied().unwrap_or_else(|| self.intern(value.into()))
    }

    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }
}

impl<T> Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        &self.values[id as usize]
    }
}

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
}

impl Frame {
    pub(crate) fn label(name: &str) -> Self {
        Self { name: name.into(), line: 0, origin: Origin::Label }
    }

    /// Whether `pattern` matches the whole name, `Class.method` or `method`.
    pub(crate) fn matches(&self, pattern: &str) -> bool {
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
    pub(crate) id: u64,
}

/// What samples refer to by number.
///
/// A stack is a flat list of frames, outermost first. Stacks that the JVM cut at its depth limit share no prefix, so a
/// tree would be no smaller, and would cost a look-up for each frame. A flame graph gets its tree by sorting them.
#[derive(Default)]
pub(crate) struct Stacks {
    pub(crate) frames: Interner<Frame>,
    pub(crate) stacks: Interner<Arc<[u32]>>,
    pub(crate) threads: Interner<Thread>,
}

/// What the numbers of a [`ChunkStacks`] became in a [`Stacks`].
pub(crate) struct Renumbering {
    pub(crate) frames: Vec<u32>,
    pub(crate) stacks: Vec<u32>,
    pub(crate) threads: Vec<u32>,
}

/// The frames, stacks and threads of one chunk. They may repeat.
#[derive(Default)]
pub(crate) struct ChunkStacks {
    pub(super) frames: Vec<Frame>,
    /// All stacks end to end.
    pub(super) stack_frames: Vec<u32>,
    pub(super) stack_ends: Vec<usize>,
    pub(super) threads: Vec<Thread>,
}

impl Stacks {
    pub(crate) fn add(&mut self, mut chunk: ChunkStacks) -> Renumbering {
        let frames: Vec<u32> = chunk.frames.into_iter().map(|frame| self.frames.intern(frame)).collect();
        chunk.stack_frames.iter_mut().for_each(|frame| *frame = frames[*frame as usize]);
        let mut start = 0;
        let stack = |&end: &usize| self.stacks.intern_ref(&chunk.stack_frames[std::mem::replace(&mut start, end)..end]);
        let stacks = chunk.stack_ends.iter().map(stack).collect();
        let threads = chunk.threads.into_iter().map(|thread| self.threads.intern(thread)).collect();
        Renumbering { frames, stacks, threads }
    }
}
