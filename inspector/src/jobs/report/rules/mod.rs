//! One rule to a file, with its tests. A rule judges its own kind alone; [`links`](super::links) joins those that are one fault.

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
