//! Remembers where each call site's frame keeps its return address, which makes a walk several times cheaper than
//! asking the unwinder for every frame.
//!
//! The unwinder does not show its rules. So it is run once on made-up registers and memory, whose values tell from
//! what each result came. The shortcut is kept only if it also gives the unwinder's answer for the real frame.

use super::registers::Registers;

const SETS: usize = 512;
/// The made-up registers. Each made-up word is its own address plus `WORD`. All of them fit the narrowest address mask.
const SP: u64 = 1 << 28;
const FP: u64 = 2 << 28;
const WORD: u64 = 4 << 28;

/// The offsets count from the frame's base, which is its stack pointer or its frame pointer.
#[derive(Clone, Copy, Default)]
struct Shortcut {
    address: u64,
    is_based_on_fp: bool,
    saves_fp: bool,
    /// The caller's stack pointer; 0 for a frame that only the unwinder can follow.
    top: u32,
    return_address_at: u32,
    fp_at: u32,
}

impl Shortcut {
    /// From what the unwinder made of `SP` and `FP`.
    fn derive(address: u64, caller: Registers) -> Option<Self> {
        let base = [SP, FP].into_iter().find(|&base| (base..base + SP).contains(&caller.sp))?;
        let place_of =
            |word: u64| Some((word.checked_sub(WORD).filter(|at| (base..caller.sp).contains(at))? - base) as u32);
        let saves_fp = caller.fp != FP;
        Some(Self {
            address,
            is_based_on_fp: base == FP,
            saves_fp,
            top: (caller.sp - base) as u32,
            return_address_at: place_of(caller.pc)?,
            fp_at: if saves_fp { place_of(caller.fp)? } else { 0 },
        })
    }

    #[inline(always)]
    fn follow(&self, frame: Registers, address_mask: u64, read: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        let base = if self.is_based_on_fp { frame.fp } else { frame.sp };
        let at = |offset: u32| base.wrapping_add(offset.into());
        let sp = Some(at(self.top)).filter(|&sp| sp > frame.sp)?;
        let fp = if self.saves_fp { read(at(self.fp_at))? } else { frame.fp };
        Some(Registers::returned(read(at(self.return_address_at))?, sp, fp, address_mask)).filter(|it| it.pc != 0)
    }
}

/// For one thread and one list of libraries. An address has two places, so that two in one stack can share a set.
pub(super) struct Shortcuts {
    sets: Box<[[Shortcut; 2]; SETS]>,
    address_mask: u64,
}

impl Shortcuts {
    pub(super) fn new(address_mask: u64) -> Self {
        // Made on the heap, since the array is larger than some threads' stacks.
        let sets = vec![[Shortcut::default(); 2]; SETS].try_into().ok().expect("the length is that of the array");
        Self { sets, address_mask }
    }

    #[inline(always)]
    fn set_of(address: u64) -> usize {
        (address ^ address >> SETS.ilog2()) as usize % SETS
    }

    #[inline(always)]
    fn find(&self, address: u64) -> Option<&Shortcut> {
        self.sets[Self::set_of(address)].iter().find(|shortcut| shortcut.address == address)
    }

    /// `None` leaves the frame to the unwinder.
    #[inline(always)]
    pub(super) fn caller_of(
        &self,
        address: u64,
        frame: Registers,
        read: impl Fn(u64) -> Option<u64>,
    ) -> Option<Registers> {
        self.find(address)?.follow(frame, self.address_mask, read)
    }

    /// `unwind` takes a frame and its memory to the caller's frame; it took `frame` and `read` to `caller`.
    pub(super) fn learn(
        &mut self,
        address: u64,
        [frame, caller]: [Registers; 2],
        read: impl Fn(u64) -> Option<u64>,
        unwind: impl FnOnce(Registers, &dyn Fn(u64) -> Option<u64>) -> Option<Registers>,
    ) {
        if self.find(address).is_some() {
            return;
        }
        let made_up = Registers::returned(frame.pc, SP, FP, self.address_mask);
        let shortcut = unwind(made_up, &|at| at.checked_add(WORD))
            .and_then(|caller| Shortcut::derive(address, caller))
            .filter(|shortcut| shortcut.follow(frame, self.address_mask, read) == Some(caller));
        let set = &mut self.sets[Self::set_of(address)];
        *set = [shortcut.unwrap_or(Shortcut { address, ..Shortcut::default() }), set[0]];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Read<'a> = &'a dyn Fn(u64) -> Option<u64>;

    fn registers(pc: u64, sp: u64, fp: u64) -> Registers {
        Registers::returned(pc, sp, fp, u64::MAX)
    }

    /// Whether a shortcut that is learnt from one frame is taken for another, where it must agree with the rule.
    fn is_learnt(rule: fn(Registers, Read<'_>) -> Option<Registers>) -> bool {
        let (first, second) = (registers(9, 0x1008, 0x1040), registers(9, 0x2000, 0x2800));
        let (mut shortcuts, read) = (Shortcuts::new(u64::MAX), |at: u64| Some(at * 3));
        shortcuts.learn(8, [first, rule(first, &read).unwrap()], read, rule);
        assert_eq!((shortcuts.caller_of(7, second, read), shortcuts.caller_of(8, second, |_| None)), (None, None));
        shortcuts.caller_of(8, second, read).inspect(|&caller| assert_eq!(Some(caller), rule(second, &read))).is_some()
    }

    #[test]
    fn only_rules_of_fixed_offsets_become_shortcuts() {
        assert!(is_learnt(|it, read| Some(registers(read(it.sp + 24)?, it.sp + 32, it.fp))));
        assert!(is_learnt(|it, read| Some(registers(read(it.sp + 24)?, it.sp + 32, read(it.sp)?))));
        assert!(is_learnt(|it, read| Some(registers(read(it.fp + 8)?, it.fp + 16, read(it.fp)?))));
        // The caller's stack pointer is saved in the frame, as in a signal's.
        assert!(!is_learnt(|it, read| Some(registers(read(it.sp + 8)?, read(it.sp)?, it.fp))));
        // It is rounded.
        assert!(!is_learnt(|it, read| Some(registers(read(it.sp + 8)?, (it.sp + 64) & !31, it.fp))));
    }
}
