//! Walks the calling thread's stack by the unwind tables, so frame pointers are not needed. A walk neither locks nor
//! allocates.

#![allow(unsafe_code)]

use std::arch::asm;
use std::sync::Arc;

use framehop::{CacheNative, FrameAddress, MustNotAllocateDuringUnwind, UnwindRegsNative, Unwinder};

use super::modules::Modules;
use super::stack_bounds::StackBounds;
use crate::recorder::stack::{FROM_COMMIT, MAX_DEPTH, StackBuffer, TRUNCATED};

/// framehop keeps an address's rule in the slot of its remainder by this.
const CACHE_SLOTS: usize = 509;

type Cache = CacheNative<MustNotAllocateDuringUnwind>;

#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub(super) pc: u64,
    pub(super) sp: u64,
    pub(super) fp: u64,
    #[cfg(target_arch = "aarch64")]
    pub(super) lr: u64,
}

impl Registers {
    /// They describe the calling function, for as long as it has not returned.
    #[inline(always)]
    fn here() -> Self {
        let (pc, sp, fp);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: this only copies registers. The outputs are named, so that none of them can be `rbp`.
        unsafe {
            asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", out("rax") pc, out("rcx") sp, out("rdx") fp, options(preserves_flags));
            Self { pc, sp, fp }
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: this only copies registers. The outputs are named, so that none of them can be `x30`.
        unsafe {
            let lr;
            asm!("adr x0, .", "mov x1, sp", "mov x2, x29", "mov x3, x30", out("x0") pc, out("x1") sp, out("x2") fp, out("x3") lr, options(preserves_flags));
            Self { pc, sp, fp, lr }
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn for_unwinder(self, _: &Modules) -> UnwindRegsNative {
        UnwindRegsNative::new(self.pc, self.sp, self.fp)
    }

    #[cfg(target_arch = "aarch64")]
    fn for_unwinder(self, modules: &Modules) -> UnwindRegsNative {
        // Return addresses may be signed in their upper bits.
        let mask = framehop::aarch64::PtrAuthMask::from_max_known_address(modules.unwinder.max_known_code_address());
        UnwindRegsNative::new_with_ptr_auth_mask(mask, self.lr, self.sp, self.fp)
    }
}

/// What a walk found.
pub(super) struct Walk {
    /// The words of the buffer that hold the stack, its flags included.
    pub(super) len: usize,
    pub(super) hit_unknown_code: bool,
}

/// For one thread only.
pub(super) struct Walker {
    bounds: StackBounds,
    pub(super) stack: StackBuffer,
}

impl Walker {
    pub(super) fn new() -> Self {
        Self { bounds: StackBounds::default(), stack: [0; 1 + MAX_DEPTH] }
    }

    /// `registers` are those of a function that is live on this thread.
    #[inline]
    pub(super) fn walk(&mut self, modules: &Modules, registers: Registers, caches: &mut impl RuleCaches) -> Walk {
        let readable = self.bounds.above(registers.sp);
        let mut read = |address: u64| {
            if !address.is_multiple_of(8) || address < readable.start || address.saturating_add(8) > readable.end {
                return Err(());
            }
            // SAFETY: the word is aligned, and on this thread's stack above a live frame, so it is mapped. It is read
            // as volatile since the compiler knows nothing of saved registers; any value is only taken as a number.
            Ok(unsafe { std::ptr::with_exposed_provenance::<u64>(address as usize).read_volatile() })
        };
        let (mut frame, mut registers) =
            (FrameAddress::InstructionPointer(registers.pc), registers.for_unwinder(modules));
        let (mut walk, mut code) = (Walk { len: 1, hit_unknown_code: false }, 0..0);
        let [flags, slots @ ..] = &mut self.stack;
        *flags = TRUNCATED;
        for slot in slots {
            let address = frame.address_for_lookup();
            if !code.contains(&address) {
                let Some(module) = modules.loaded_at(address) else { return Walk { hit_unknown_code: true, ..walk } };
                code = module.code.clone();
            }
            (*slot, walk.len) = (address, walk.len + 1);
            match modules.unwinder.unwind_frame(frame, &mut registers, caches.for_address(address), &mut read) {
                Ok(caller) => match caller.and_then(FrameAddress::from_return_address) {
                    Some(caller) => frame = caller,
                    None => {
                        *flags = 0;
                        break;
                    }
                },
                Err(_) => break,
            }
        }
        walk
    }
}

pub(super) trait RuleCaches {
    fn for_address(&mut self, address: u64) -> &mut Cache;
}

/// Enough for a sampler, where a miss now and then does not matter.
pub(super) struct OneCache(Cache);

impl OneCache {
    pub(super) fn new() -> Self {
        Self(Cache::new_in())
    }
}

impl RuleCaches for OneCache {
    #[inline]
    fn for_address(&mut self, _: u64) -> &mut Cache {
        &mut self.0
    }
}

/// In one cache, two of a stack's 25 frames share a slot about every other time, and then both miss on every walk, at
/// several times the cost of the rest. With two caches it takes three.
struct TwoCaches {
    caches: [Cache; 2],
    /// For each slot, the low bits of the address that each cache has. A wrong guess only costs a miss.
    holders: [[u32; 2]; CACHE_SLOTS],
    /// Which cache gives way next.
    turn: bool,
}

impl RuleCaches for TwoCaches {
    #[inline]
    fn for_address(&mut self, address: u64) -> &mut Cache {
        let (holders, tag) = (&mut self.holders[address as usize % CACHE_SLOTS], address as u32);
        let way = holders.iter().position(|&holder| holder == tag).unwrap_or_else(|| {
            self.turn = !self.turn;
            let way = holders.iter().position(|&holder| holder == 0).unwrap_or(self.turn.into());
            holders[way] = tag;
            way
        });
        &mut self.caches[way]
    }
}

/// Takes the stack traces of a thread's own events.
pub(in crate::recorder) struct OwnStack {
    modules: Arc<Modules>,
    walker: Walker,
    caches: TwoCaches,
}

impl OwnStack {
    #[cold]
    #[inline(never)]
    pub(in crate::recorder) fn new() -> Box<Self> {
        let caches =
            TwoCaches { caches: [Cache::new_in(), Cache::new_in()], holders: [[0; 2]; CACHE_SLOTS], turn: false };
        Box::new(Self { modules: Modules::current(), walker: Walker::new(), caches })
    }

    #[inline(never)]
    pub(in crate::recorder) fn capture(&mut self) -> Option<&[u64]> {
        if self.modules.is_outdated() {
            self.modules = Modules::current();
        }
        let registers = Registers::here();
        let len = loop {
            let walk = self.walker.walk(&self.modules, registers, &mut self.caches);
            // The code may be in a library that has just been loaded.
            match walk.hit_unknown_code.then(Modules::current) {
                Some(newer) if newer.version != self.modules.version => self.modules = newer,
                _ => break walk.len,
            }
        };
        self.walker.stack[0] |= FROM_COMMIT;
        self.walker.stack.get(..len)
    }
}
