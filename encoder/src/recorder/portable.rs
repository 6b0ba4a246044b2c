//! For platforms without the Linux code: events are recorded without stack traces, and there is no sampler.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jfrkit_format_spec::{StackTrace, Thread};

use super::session::Session;
use super::settings::Sampling;
use crate::error::{Error, ErrorKind, Result};

pub(crate) fn current_thread() -> Arc<Thread> {
    static NEXT_ID: AtomicI64 = AtomicI64::new(1);
    thread_local!(static ID: i64 = NEXT_ID.fetch_add(1, Ordering::Relaxed));
    let id = ID.with(|id| *id);
    Thread::new(std::thread::current().name().map_or_else(|| format!("thread-{id}"), str::to_owned), id)
}

pub(super) fn notice_new_libraries() {}

#[cfg(unix)]
pub(super) fn freeze_libraries() -> Box<dyn std::any::Any> {
    Box::new(())
}

#[cfg(unix)]
pub(super) fn forget_running_handlers() {}

pub(super) struct OwnStack;

impl OwnStack {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self)
    }

    pub(super) fn capture(&mut self) -> Option<&[u64]> {
        None
    }
}

#[derive(Default)]
pub(super) struct Symbols {}

impl Symbols {
    pub(super) fn refresh(&mut self) {}

    pub(super) fn resolve(&mut self, _: &[u64]) -> StackTrace {
        StackTrace::default()
    }
}

pub(super) enum Sampler {}

impl Sampler {
    pub(super) fn start(_: Arc<Session>, _: Sampling) -> Result<Self> {
        Err(Error::new(ErrorKind::Unsupported, "CPU-time sampling is supported only on Linux, for x86-64 and AArch64"))
    }
}
