//! One rule to a file, with its tests. A rule judges its own kind alone; [`fold`](super::fold) settles what caused what.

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
    /// The kinds that may follow from one of them.
    pub(super) may_cause: &'static [&'static str],
    /// Whether one that is there throughout can explain what comes and goes.
    pub(super) builds_up: bool,
    pub(super) find: fn(&Case) -> Vec<Finding>,
}

macro_rules! rules {
    ($(mod $rule:ident;)*) => {
        $(mod $rule;)*
        pub(super) const RULES: &[Rule] = &[$($rule::RULE),*];
    };
}

// Of findings that are equally deep, the earlier rule's is taken for the cause.
rules! {
    mod deadlock;
    mod class_leak;
    mod thread_leak;
    mod memory_leak;
    mod exceptions;
    mod explicit_gc;
    mod gc;
    mod jvm;
    mod pinning;
    mod blocking;
    mod lock;
    mod io;
    mod starvation;
    mod cpu;
    mod allocation;
    mod machine;
    mod configuration;
}
