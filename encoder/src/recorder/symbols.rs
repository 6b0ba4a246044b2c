//! From code addresses to named frames, once for each distinct address.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jfrkit_format_spec::native::{self, Function};
use jfrkit_format_spec::{StackFrame, StackTrace};

use super::platform::{Namer, OwnStack};
use super::producer::Anchor;
use super::stack::{FROM_COMMIT, TRUNCATED};
use crate::sync::unpoisoned;

/// The cache starts afresh at this many addresses.
const MAX_CACHED: usize = 1 << 15;

pub(super) struct Frame {
    pub(super) frame: StackFrame,
    /// `None` if the frame has no name.
    pub(super) function: Option<Function>,
}

impl Frame {
    /// `file` is the name of the program or library that holds the function.
    pub(super) fn of(function: Function, file: &str) -> Self {
        Self { frame: function.frame(file), function: Some(function) }
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    namer: Namer,
    /// For each address, the functions that were inlined there and then the one that holds them.
    frames: HashMap<u64, Vec<Frame>>,
}

impl Symbols {
    /// Forgets what a library that came or went has made wrong.
    pub(super) fn refresh(&mut self) {
        self.namer.refresh(&mut self.frames);
    }

    pub(super) fn resolve(&mut self, stack: &[u64]) -> StackTrace {
        let mut trace = StackTrace::default();
        let Some((flags, addresses)) = stack.split_first() else { return trace };
        if self.frames.len() > MAX_CACHED {
            self.frames.clear();
        }
        for &address in addresses {
            self.frames.entry(address).or_insert_with(|| self.namer.frames_at(address));
        }
        let frames = || addresses.iter().flat_map(|address| &self.frames[address]);
        // The walk has left out our own frames, but not our functions that were inlined into the caller's.
        let hidden = if flags & FROM_COMMIT == 0 {
            0
        } else {
            native::recorders_frames(frames().map(|it| it.function.as_ref()))
        };
        trace.frames = frames().skip(hidden).map(|frame| frame.frame.clone()).collect();
        trace.truncated = flags & TRUNCATED != 0;
        trace
    }
}

/// The calling thread's stack above `anchor`, named at once.
pub(super) fn named_stack(anchor: &Anchor) -> Option<Arc<StackTrace>> {
    static SYMBOLS: Mutex<Option<Symbols>> = Mutex::new(None);
    let mut own = OwnStack::new();
    let (stack, mut symbols) = (own.capture(anchor)?, unpoisoned(&SYMBOLS));
    let symbols = symbols.get_or_insert_default();
    symbols.refresh();
    Some(symbols.resolve(stack).into())
}
