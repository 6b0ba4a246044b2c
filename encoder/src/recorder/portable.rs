//! For platforms without the Linux code: stack traces come from the `backtrace` crate, and there is no sampler.

use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jfrkit_format_spec::Thread;
use jfrkit_format_spec::native::{self, Function};

use super::periodic::Hook;
use super::producer::Anchor;
use super::session::Session;
use super::settings::Sampling;
use super::stack::{FROM_COMMIT, MAX_DEPTH, StackBuffer, TRUNCATED};
use super::symbols::Frame;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::unpoisoned;

/// The `backtrace` crate does not say which file an address is in.
const ANY_FILE: &str = "native";

/// Held around that crate's own lock, so that a fork can wait until no thread has that.
static UNWINDER: Mutex<()> = Mutex::new(());

pub(crate) fn current_thread() -> Arc<Thread> {
    static NEXT_ID: AtomicI64 = AtomicI64::new(1);
    thread_local!(static ID: i64 = NEXT_ID.fetch_add(1, Ordering::Relaxed));
    let id = ID.with(|id| *id);
    Thread::new(std::thread::current().name().map_or_else(|| format!("thread-{id}"), str::to_owned), id)
}

pub(super) fn notice_new_libraries() {}

#[cfg(unix)]
pub(super) fn freeze() -> Box<dyn std::any::Any> {
    Box::new(unpoisoned(&UNWINDER))
}

#[cfg(unix)]
pub(super) fn forget_the_parent() {}

pub(super) struct OwnStack(StackBuffer);

impl OwnStack {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self([0; 1 + MAX_DEPTH]))
    }

    #[inline(never)]
    pub(super) fn capture(&mut self, anchor: &Anchor) -> Option<&[u64]> {
        let ([flags, addresses @ ..], _turn) = (&mut self.0, unpoisoned(&UNWINDER));
        let (mut len, mut is_truncated) = (0, false);
        backtrace::trace(|frame| {
            // Apple's unwinder gives no stack pointer. There our frames are dropped later, by their names.
            let is_ours = (1..=anchor.address()).contains(&(frame.sp().addr() as u64));
            if let Some(address) = frame.ip().addr().checked_sub(1).filter(|_| !is_ours) {
                is_truncated = len == MAX_DEPTH;
                if !is_truncated {
                    addresses[len] = address as u64;
                    len += 1;
                }
            }
            !is_truncated
        });
        *flags = FROM_COMMIT | if is_truncated { TRUNCATED } else { 0 };
        self.0.get(..1 + len)
    }
}

#[derive(Default)]
pub(super) struct Namer {}

impl Namer {
    pub(super) fn refresh(&mut self, _: &mut HashMap<u64, Vec<Frame>>) {}

    pub(super) fn frames_at(&mut self, address: u64) -> Vec<Frame> {
        let (mut functions, _turn) = (Vec::new(), unpoisoned(&UNWINDER));
        let return_address = std::ptr::without_provenance_mut::<c_void>(address as usize + 1);
        backtrace::resolve(return_address, |symbol| {
            let source = symbol.filename().map(|path| path.to_string_lossy().replace('\\', "/"));
            // The alternate form has no hash.
            let name = symbol.name().map(|name| format!("{name:#}"));
            functions.extend(name.map(|name| Function { name, source, line: symbol.lineno(), is_inlined: true }));
        });
        let Some(outermost) = functions.last_mut() else {
            return vec![Frame { frame: native::unnamed_frame(ANY_FILE, None, address, address), function: None }];
        };
        outermost.is_inlined = false;
        functions.into_iter().map(|function| Frame::of(function, ANY_FILE)).collect()
    }
}

pub(super) fn process_hooks() -> Vec<Hook> {
    Vec::new()
}

fn unsupported(what: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{what} sampling is supported only on Linux, for x86-64 and AArch64"))
}

pub(super) enum Sampler {}

impl Sampler {
    pub(super) fn start(_: Arc<Session>, _: Sampling) -> Result<Self> {
        Err(unsupported("CPU-time"))
    }

    pub(super) fn finish(&self, _: std::time::Duration) {}
}

pub(super) enum HeapSampler {}

impl HeapSampler {
    pub(super) fn start(_: Arc<Session>, _: u64) -> Result<Self> {
        Err(unsupported("heap"))
    }

    pub(super) fn commit_samples(&mut self) {}

    pub(super) fn end_chunk(&mut self, _: bool) {}
}

pub(crate) mod heap {
    pub(crate) fn allocated(_: *mut u8, _: usize) {}

    pub(crate) fn freeing(_: *mut u8) {}

    pub(crate) fn ignore_this_thread() {}

    pub(crate) struct Unsampled;

    impl Unsampled {
        pub(crate) fn new() -> Self {
            Self
        }
    }
}

#[derive(Default)]
pub(crate) struct Presence {}

#[cfg(feature = "tracing")]
impl Presence {
    pub(crate) fn set(&self, _: u64, _: i64) {}

    pub(crate) fn take_stack(&self) -> Option<(i64, Vec<u64>)> {
        None
    }
}
