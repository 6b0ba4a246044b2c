//! Turns a chunk's stack traces, classes and threads into frames, reading each constant once.

use std::borrow::Cow;

use foldhash::HashMap;
use jfrkit_decoder::{Chunk, Object, Value};

use super::frames::{FrameReader, MethodReader};
use super::recent_frames::RecentFrames;
use super::stacks::{ChunkStacks, Frame, FrameId, NO_STACK, StackId, Thread, ThreadId};
use super::{names, stable_names};

/// What a shortened stack keeps, and the frame that stands for the rest.
const INNERMOST_FRAMES: usize = 128;
const OUTERMOST_FRAMES: usize = 48;
const LEFT_OUT: &str = "[frames left out]";

/// How much of a frame is kept.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Naming {
    pub(crate) lines: bool,
    pub(crate) normalise: bool,
    /// With `normalise`, also leaves out the numbers that an edit of other code changes.
    pub(crate) across_edits: bool,
    /// With `normalise`, keeps the numbers in the names of threads.
    pub(crate) tells_threads_apart: bool,
    /// Leaves out the frames that the compiler inlined, so that their cost is their caller's.
    pub(crate) folds_inlined: bool,
    pub(crate) signatures: bool,
    /// Keeps only the method that was running, as the JDK's views do.
    pub(crate) only_top: bool,
    /// Leaves out the middle of a very deep stack, so that memory does not grow with the depth.
    pub(crate) shortens: bool,
}

impl Naming {
    fn stable(self, normalised: Cow<'_, str>) -> Cow<'_, str> {
        if self.across_edits { stable_names::across_edits(&normalised).into_owned().into() } else { normalised }
    }
}

/// The stored position of an object, which tells it from the others of its chunk. 0 stands for none.
pub(crate) fn identity(object: Option<Object<'_>>) -> usize {
    object.map_or(0, |object| object.cursor().position())
}

pub(crate) struct Resolver<'c> {
    chunk: &'c Chunk,
    naming: Naming,
    out: ChunkStacks,
    /// By the identity of the trace or, if only the top is kept, of its method.
    stacks: HashMap<usize, StackId>,
    labels: HashMap<Vec<String>, StackId>,
    subjects: HashMap<String, FrameId>,
    classes: HashMap<usize, FrameId>,
    threads: HashMap<usize, ThreadId>,
    /// For frames that are stored as usual.
    recent: Option<RecentFrames>,
    /// By the method's identity, and the line.
    methods: HashMap<(usize, u32), FrameId>,
    reader: FrameReader,
    method_reader: MethodReader,
}

impl<'c> Resolver<'c> {
    pub(crate) fn new(chunk: &'c Chunk, naming: Naming) -> Self {
        Self {
            chunk,
            naming,
            out: ChunkStacks::default(),
            stacks: HashMap::default(),
            labels: HashMap::default(),
            subjects: HashMap::default(),
            classes: HashMap::default(),
            threads: HashMap::default(),
            recent: None,
            methods: HashMap::default(),
            reader: FrameReader::new(),
            method_reader: MethodReader::default(),
        }
    }

    pub(crate) fn finish(self) -> ChunkStacks {
        self.out
    }

    /// Whether the writer left out the outermost frames.
    pub(crate) fn is_cut(&mut self, trace: Option<Object<'c>>) -> bool {
        trace.is_some_and(|trace| self.reader.is_cut(trace))
    }

    /// A stack is never empty: a missing one gets a frame that says so.
    pub(crate) fn stack(&mut self, trace: Option<Object<'c>>) -> StackId {
        let kept = if self.naming.only_top { trace.and_then(|it| self.reader.methods(it).next()) } else { trace };
        if let Some(&known) = self.stacks.get(&identity(kept)) {
            return known;
        }
        let start = self.out.stack_frames.len();
        match kept {
            Some(method) if self.naming.only_top => {
                let top = self.method(Some(method), 0);
                self.out.stack_frames.push(top);
            }
            Some(trace) => self.push_frames(trace),
            None => {}
        }
        if self.out.stack_frames.len() == start {
            self.out.stack_frames.push(self.out.frames.push(Frame::label(NO_STACK)));
        }
        if self.naming.shortens && self.out.stack_frames.len() - start > INNERMOST_FRAMES + OUTERMOST_FRAMES + 1 {
            let (middle, mark) =
                (start + INNERMOST_FRAMES..self.out.stack_frames.len() - OUTERMOST_FRAMES, self.label(LEFT_OUT));
            self.out.stack_frames.splice(middle, [mark]);
        }
        self.out.stack_frames[start..].reverse();
        let id = self.out.stack_ends.push(self.out.stack_frames.len());
        self.stacks.insert(identity(kept), id);
        id
    }

    /// A stack of one frame for each value.
    pub(crate) fn labels(&mut self, values: impl Iterator<Item = String>) -> StackId {
        *self.labels.entry(values.collect()).or_insert_with_key(|values| {
            self.out.stack_frames.extend(values.iter().map(|value| self.out.frames.push(Frame::label(value))));
            self.out.stack_ends.push(self.out.stack_frames.len())
        })
    }

    /// A frame that stands for no code, such as a peer's name.
    pub(crate) fn label(&mut self, name: &str) -> FrameId {
        match self.subjects.get(name) {
            Some(&known) => known,
            None => *self.subjects.entry(name.to_owned()).or_insert(self.out.frames.push(Frame::label(name))),
        }
    }

    /// The frame that names a class.
    pub(crate) fn class(&mut self, class: Object<'c>) -> FrameId {
        if let Some(&known) = self.classes.get(&identity(Some(class))) {
            return known;
        }
        let name = names::class_name(&class).unwrap_or_else(|| "[unknown class]".to_owned());
        let name =
            if self.naming.normalise { self.naming.stable(stable_names::class_name(&name)) } else { name.into() };
        let id = self.out.frames.push(Frame::label(&name));
        self.classes.insert(identity(Some(class)), id);
        id
    }

    pub(crate) fn thread(&mut self, thread: Option<Object<'c>>) -> ThreadId {
        *self.threads.entry(identity(thread)).or_insert_with(|| {
            let name = thread.and_then(|thread| names::thread_name(&thread)).unwrap_or("unknown thread".into());
            let java_id = || thread?.get("javaThreadId")?.as_u64();
            self.out.threads.push(Thread {
                name: if self.naming.normalise && !self.naming.tells_threads_apart {
                    stable_names::thread_name(&name).into()
                } else {
                    name.as_ref().into()
                },
                system_id: thread.as_ref().and_then(names::system_thread_id).or_else(java_id).unwrap_or(0),
                is_virtual: thread.as_ref().is_some_and(names::is_virtual),
                ..Thread::named(&name, thread.as_ref().map(names::thread_id))
            })
        })
    }

    fn push_frames(&mut self, trace: Object<'c>) {
        let Some((method_type, frames)) = self.reader.keys(trace).filter(|_| !self.naming.folds_inlined) else {
            for (method, line) in Vec::from_iter(self.reader.frames_unless(trace, self.naming.folds_inlined)) {
                let id = self.method(method, self.kept_line(line.unwrap_or(0)));
                self.out.stack_frames.push(id);
            }
            return;
        };
        let recent = self.recent.take().filter(|recent| recent.method_type == method_type);
        let mut recent = recent.unwrap_or_else(|| RecentFrames::new(self.chunk, method_type));
        self.out.stack_frames.reserve(frames.len());
        for (key, line) in frames {
            let line = self.kept_line(line);
            let find = || self.method(Value::constant(self.chunk, method_type, key).as_object(), line);
            let id = recent.get_or(key, line, find);
            self.out.stack_frames.push(id);
        }
        self.recent = Some(recent);
    }

    fn kept_line(&self, line: i32) -> u32 {
        if self.naming.lines { line.try_into().unwrap_or(0) } else { 0 }
    }

    #[cold]
    fn method(&mut self, method: Option<Object<'c>>, line: u32) -> FrameId {
        if let Some(&known) = self.methods.get(&(identity(method), line)) {
            return known;
        }
        let frame = self.method_reader.frame(method, self.naming.signatures);
        let name = if self.naming.normalise {
            self.naming.stable(stable_names::frame_name(&frame.name)).into()
        } else {
            frame.name
        };
        let id = self.out.frames.push(Frame { name, line, ..frame });
        self.methods.insert((identity(method), line), id);
        id
    }
}
