//! What needs Linux on x86-64 or AArch64: stack traces, symbols and the CPU-time sampler.

mod modules;
mod names;
mod registers;
mod sampler;
mod shortcuts;
mod stack;
mod stack_bounds;
mod symbols;
mod threads;
mod unwind;

pub(super) use modules::freeze as freeze_libraries;
pub(super) use sampler::{Sampler, forget_running_handlers};
pub(super) use symbols::Symbols;
pub(crate) use threads::current_thread;
pub(super) use unwind::OwnStack;

pub(super) fn notice_new_libraries() {
    modules::Modules::current();
}
