//! For platforms without the Linux code: events are recorded without stack traces, and there is no sampler.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jfrkit_format_spec::{StackTrace, Thread};

use super::periodic::Hook;
use super::producer::Anchor;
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
pub(super) fn freeze() -> Box<dyn std::any::Any> {
    Box::new(())
}

#[cfg(unix)]
pub(super) fn forget_the_parent() {}

pub(super) struct OwnStack;

impl OwnStack {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self)
    }

    pub(super) fn capture(&mut self, _: &Anchor) -> Option<&[u64]> {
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

pub(super) fn named_stack(_: &Anchor) -> Option<Arc<StackTrace>> {
    None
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
