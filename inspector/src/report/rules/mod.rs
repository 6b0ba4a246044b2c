//! One rule to a file. To add one, write `find`, list it here, and say in [`unchecked`](super::unchecked) what it needs.
//! A rule judges its own kind alone; [`fold`](super::fold) settles what caused what.

mod allocation;
mod blocking;
mod class_leak;
mod configuration;
mod cpu;
mod deadlock;
mod exceptions;
mod explicit_gc;
mod gc;
mod io;
mod jvm;
mod lock;
mod machine;
mod memory_leak;
mod pinning;
mod starvation;
mod thread_leak;

use super::case::Case;
use super::finding::Finding;

/// Of findings that are equally deep, the earlier rule's is taken for the cause.
const RULES: [fn(&Case) -> Vec<Finding>; 17] = [
    deadlock::find,
    class_leak::find,
    thread_leak::find,
    memory_leak::find,
    exceptions::find,
    explicit_gc::find,
    gc::find,
    jvm::find,
    pinning::find,
    blocking::find,
    lock::find,
    io::find,
    starvation::find,
    cpu::find,
    allocation::find,
    machine::find,
    configuration::find,
];

pub(super) fn find_all(case: &Case) -> Vec<Finding> {
    RULES.iter().flat_map(|rule| rule(case)).collect()
}
