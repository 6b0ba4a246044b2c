//! What needs Linux on x86-64 or AArch64: stack traces, symbols, the samplers, and the facts in `/proc`.

mod foreign;
pub(crate) mod heap;
mod modules;
mod presence;
mod process;
mod queue;
mod registers;
mod sampler;
mod shortcuts;
mod side_stack;
mod stack_bounds;
mod symbols;
mod threads;
mod unwind;

use std::any::Any;

pub(super) use heap::HeapSampler;
pub(crate) use presence::Presence;
pub(super) use process::hooks as process_hooks;
pub(super) use sampler::Sampler;
pub(super) use symbols::Namer;
pub(crate) use threads::current_thread;
pub(super) use unwind::OwnStack;

use super::atomics;

pub(super) fn notice_new_libraries() {
    modules::Modules::current();
}

/// Holds this module's locks across a fork. The heap's comes last, since a thread may allocate with any other held.
pub(super) fn freeze() -> Box<dyn Any> {
    Box::new((modules::freeze(), heap::freeze()))
}

/// In a forked child, once the locks are free again.
pub(super) fn forget_the_parent() {
    sampler::forget_running_handlers();
    heap::switch_off();
}
