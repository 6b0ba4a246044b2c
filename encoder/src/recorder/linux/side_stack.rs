//! A second stack, for work that needs more room than a thread may have left. The unwinder keeps tables of many
//! kilobytes in its frames.

#![allow(unsafe_code)]

use std::arch::asm;
use std::mem::MaybeUninit;

/// Room to unwind frames in. Pages that are never touched cost no memory.
pub(super) const FOR_A_WALK: usize = if cfg!(debug_assertions) { 256 << 10 } else { 64 << 10 };
/// Room to build an unwinder in.
pub(super) const FOR_SETTING_UP: usize = 1 << 20;

/// Its elements give it the alignment that a stack needs.
pub(super) struct SideStack(Box<[MaybeUninit<u128>]>);

impl SideStack {
    pub(super) fn new(bytes: usize) -> Self {
        Self(Box::new_uninit_slice(bytes / size_of::<u128>()))
    }

    /// A panic in `work` aborts. There is no guard page, so `work` must be known to fit.
    pub(super) fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        extern "C" fn enter(job: &mut &mut dyn FnMut()) {
            job();
        }
        let (mut work, mut result) = (Some(work), None);
        let mut job: &mut dyn FnMut() = &mut || result = work.take().map(|work| work());
        let (top, enter) = (self.0.as_mut_ptr_range().end, enter as extern "C" fn(&mut &mut dyn FnMut()));
        // SAFETY: `top` is the aligned end of memory that nothing else uses meanwhile. `enter` follows the C calling
        // convention and cannot unwind, so it keeps the register that holds the old stack pointer, which is restored.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!(
                "mov r12, rsp", "mov rsp, {top}", "call {enter}", "mov rsp, r12",
                top = in(reg) top, enter = in(reg) enter, in("rdi") &raw mut job, out("r12") _, clobber_abi("C"),
            );
            #[cfg(target_arch = "aarch64")]
            asm!(
                "mov x20, sp", "mov sp, {top}", "blr {enter}", "mov sp, x20",
                top = in(reg) top, enter = in(reg) enter, in("x0") &raw mut job, out("x20") _, clobber_abi("C"),
            );
        }
        result.expect("the job has run")
    }
}

#[cfg(test)]
mod tests {
    use super::super::modules::Modules;
    use super::super::registers::Registers;
    use super::super::unwind::Walker;
    use super::*;

    /// The most bytes of a stack that `work` touches.
    fn used_by(work: impl FnOnce()) -> usize {
        const UNTOUCHED: u128 = u128::MAX / 255 * 0xa5;
        let mut side = SideStack::new(4 * FOR_SETTING_UP);
        side.0.fill(MaybeUninit::new(UNTOUCHED));
        side.run(work);
        // SAFETY: all of it was initialised above, and the machine leaves some value in each byte that it writes.
        let untouched = side.0.iter().take_while(|word| unsafe { word.as_ptr().read_volatile() } == UNTOUCHED).count();
        (side.0.len() - untouched) * size_of::<u128>()
    }

    #[test]
    fn the_unwinder_needs_less_than_half_of_its_room() {
        let mut made = None;
        let setting_up = used_by(|| made = Some((Modules::current(), Box::new(Walker::new()))));
        let ((modules, mut walker), frame) = (made.unwrap(), Registers::here());
        let walking = used_by(|| assert!(walker.walk(&modules, frame, 0, None).len > 3));
        assert!(setting_up < FOR_SETTING_UP / 2 && walking < FOR_A_WALK / 2, "{setting_up} and {walking} bytes");
    }
}
