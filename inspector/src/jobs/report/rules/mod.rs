//! One rule to a file, with its tests. A rule judges its own kind alone; [`links`](super::links) joins those that are one fault.
//!
//! - Saturation needs no baseline. A pool that serves requests or tasks, and has no idle time, is a problem. The
//!   finding is what fills it, if one thing does.
//! - Episodes are the times when a measure is far above its lowest fifth. One must last two seconds, unless it comes
//!   three times. A start-up is neither an episode nor a baseline. Code that runs only in the episodes is blamed before
//!   code that always runs.
//! - Two faults are two findings. One is "a result" of another only through a link: it is the work of a lock's owner or
//!   of the same pool, it fills the same heap, or the whole process stood still for a quarter of the time.
//! - A leak is a floor that rises and does not level off. It is a problem only if a collection of old objects left it
//!   there.
//! - A batch job is meant to use all that it can get. So high CPU use, heavy allocation and a growing heap are problems
//!   only in a service: a program that handles requests, or whose threads mostly wait for work.
//! - If your own timed events got slower in an episode, even a mild finding there counts as a problem.
//! - A JVM records a wait only when it ends. A thread in the last thread dump is taken to be stuck if it has not moved
//!   since an earlier dump, or has been silent for far longer than it usually is. Waits that are too short for an event
//!   count if dumps caught them twice, and the finding says "about".

#[cfg(test)]
mod trial;

use super::case::Case;
use super::finding::Finding;
use super::unchecked::Lack;

pub(super) struct Rule {
    /// What its findings are called, as in `memory-leak`.
    pub(super) kind: &'static str,
    /// What keeps a recording from showing them, if anything does.
    pub(super) needs: fn(&Case) -> Option<Lack>,
    pub(super) find: fn(&Case) -> Vec<Finding>,
}

macro_rules! rules {
    ($(mod $rule:ident;)*) => {
        $(mod $rule;)*
        pub(super) const RULES: &[Rule] = &[$($rule::RULE),*];
    };
}

// Of findings that lose as much time, the earlier rule's is listed first.
rules! {
    mod crash;
    mod panics;
    mod deadlock;
    mod class_leak;
    mod thread_leak;
    mod finalizers;
    mod memory_leak;
    mod native_memory;
    mod exceptions;
    mod explicit_gc;
    mod gc;
    mod jvm;
    mod deoptimisation;
    mod pinning;
    mod blocking;
    mod lock;
    mod io;
    mod starvation;
    mod saturation;
    mod waiting;
    mod awaiting;
    mod cpu;
    mod allocation;
    mod machine;
    mod configuration;
}
