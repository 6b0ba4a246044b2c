//! The registers that a stack walk follows, and those of a system call, for each architecture.

#![allow(unsafe_code)]

use std::arch::asm;

use framehop::UnwindRegsNative;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Registers {
    pub(super) pc: u64,
    pub(super) sp: u64,
    pub(super) fp: u64,
    #[cfg(target_arch = "aarch64")]
    lr: u64,
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    /// They describe the calling function, for as long as it has not returned.
    #[inline(always)]
    pub(super) fn here() -> Self {
        let (pc, sp, fp);
        // SAFETY: this only copies registers. The outputs are named, so that none of them can be `rbp`.
        unsafe {
            asm!(
                "lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
                out("rax") pc, out("rcx") sp, out("rdx") fp, options(preserves_flags),
            );
        }
        Self { pc, sp, fp }
    }

    pub(super) fn interrupted(machine: &libc::mcontext_t) -> Self {
        let [pc, sp, fp] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|at| machine.gregs[at as usize] as u64);
        Self { pc, sp, fp }
    }

    /// As they are once a call has returned to `pc`.
    #[inline(always)]
    pub(super) fn returned(pc: u64, sp: u64, fp: u64, _address_mask: u64) -> Self {
        Self { pc, sp, fp }
    }

    pub(super) fn for_unwinder(self, _address_mask: u64) -> UnwindRegsNative {
        UnwindRegsNative::new(self.pc, self.sp, self.fp)
    }

    pub(super) fn from_unwinder(pc: u64, registers: &UnwindRegsNative) -> Self {
        Self { pc, sp: registers.sp(), fp: registers.bp() }
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    /// They describe the calling function, for as long as it has not returned.
    #[inline(always)]
    pub(super) fn here() -> Self {
        let (pc, sp, fp, lr);
        // SAFETY: this only copies registers. The outputs are named, so that none of them can be `x30`.
        unsafe {
            asm!(
                "adr x0, .", "mov x1, sp", "mov x2, x29", "mov x3, x30",
                out("x0") pc, out("x1") sp, out("x2") fp, out("x3") lr, options(preserves_flags),
            );
        }
        Self { pc, sp, fp, lr }
    }

    pub(super) fn interrupted(machine: &libc::mcontext_t) -> Self {
        Self { pc: machine.pc, sp: machine.sp, fp: machine.regs[29], lr: machine.regs[30] }
    }

    /// As they are once a call has returned to `pc`, which may be signed in its upper bits.
    #[inline(always)]
    pub(super) fn returned(pc: u64, sp: u64, fp: u64, address_mask: u64) -> Self {
        Self { pc: pc & address_mask, sp, fp, lr: pc & address_mask }
    }

    pub(super) fn for_unwinder(self, address_mask: u64) -> UnwindRegsNative {
        let mask = framehop::aarch64::PtrAuthMask(address_mask);
        UnwindRegsNative::new_with_ptr_auth_mask(mask, self.lr, self.sp, self.fp)
    }

    pub(super) fn from_unwinder(pc: u64, registers: &UnwindRegsNative) -> Self {
        Self { pc, sp: registers.sp(), fp: registers.fp(), lr: pc }
    }
}

/// Of `/proc/PID/syscall`: the call's number, six arguments, the stack pointer and the address after the instruction.
pub(super) const CALL_WORDS: usize = 9;
const INTERRUPTED: u64 = -libc::EINTR as u64;

/// Sets the thread back before this call if the signal has just made it fail, as the kernel does for `SA_RESTART`.
#[cfg(target_arch = "x86_64")]
pub(super) fn repeat_if_interrupted(machine: &mut libc::mcontext_t, [number, rest @ ..]: [u64; CALL_WORDS]) {
    use libc::{REG_R8, REG_R9, REG_R10, REG_RAX, REG_RDI, REG_RDX, REG_RIP, REG_RSI, REG_RSP};
    const INSTRUCTION_BYTES: i64 = 2;

    let places = [REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9, REG_RSP, REG_RIP];
    let registers = &mut machine.gregs;
    if registers[REG_RAX as usize] as u64 == INTERRUPTED && places.map(|at| registers[at as usize] as u64) == rest {
        registers[REG_RAX as usize] = number as i64;
        registers[REG_RIP as usize] -= INSTRUCTION_BYTES;
    }
}

/// Sets the thread back before this call if the signal has just made it fail, as the kernel does for `SA_RESTART`.
#[cfg(target_arch = "aarch64")]
pub(super) fn repeat_if_interrupted(machine: &mut libc::mcontext_t, [number, first, rest @ ..]: [u64; CALL_WORDS]) {
    const INSTRUCTION_BYTES: u64 = 4;

    let [result, x1, x2, x3, x4, x5, _, _, x8, ..] = machine.regs;
    if (result, x8) == (INTERRUPTED, number) && [x1, x2, x3, x4, x5, machine.sp, machine.pc] == rest {
        machine.regs[0] = first;
        machine.pc -= INSTRUCTION_BYTES;
    }
}
