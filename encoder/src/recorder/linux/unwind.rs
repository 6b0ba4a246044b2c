//! Walks the calling thread's stack by the unwind tables, so frame pointers are not needed. A walk neither locks nor
//! allocates.

#![allow(unsafe_code)]

use std::sync::Arc;

use framehop::{CacheNative, FrameAddress, MustNotAllocateDuringUnwind, Unwinder};

use super::modules::Modules;
use super::registers::Registers;
use super::shortcuts::Shortcuts;
use super::side_stack::{FOR_A_WALK, FOR_SETTING_UP, SideStack};
use super::stack_bounds::StackBounds;
use crate::recorder::producer::Anchor;
use crate::recorder::stack::{FROM_COMMIT, MAX_DEPTH, StackBuffer, TRUNCATED};

type Cache = CacheNative<MustNotAllocateDuringUnwind>;

/// What a walk found.
pub(super) struct Walk {
    /// The words of the buffer that hold the stack, its flags included.
    pub(super) len: usize,
    hit_unknown_code: bool,
}

/// For one thread only.
pub(super) struct Walker {
    bounds: StackBounds,
    cache: Cache,
    pub(super) stack: StackBuffer,
}

/// The caller's frame; `None` for the outermost.
fn unwind(
    modules: &Modules,
    cache: &mut Cache,
    (frame, is_innermost): (Registers, bool),
    read: &dyn Fn(u64) -> Option<u64>,
) -> Result<Option<Registers>, ()> {
    let address = match is_innermost {
        true => FrameAddress::InstructionPointer(frame.pc),
        false => FrameAddress::from_return_address(frame.pc).ok_or(())?,
    };
    let mut registers = frame.for_unwinder(modules.address_mask);
    let pc =
        modules.unwinder.unwind_frame(address, &mut registers, cache, &mut |at| read(at).ok_or(())).map_err(drop)?;
    Ok(pc.filter(|&pc| pc != 0).map(|pc| Registers::from_unwinder(pc, &registers)))
}

impl Walker {
    pub(super) fn new() -> Self {
        Self { bounds: StackBounds::UNKNOWN, cache: Cache::new_in(), stack: [0; 1 + MAX_DEPTH] }
    }

    /// `frame` is that of a function that is live on this thread. Frames that reach no higher than `skip_to` are left
    /// out. With `aids`, only the frames that have no shortcut yet go to the unwinder, on the side stack.
    #[inline(always)]
    pub(super) fn walk(
        &mut self,
        modules: &Modules,
        mut frame: Registers,
        skip_to: u64,
        mut aids: Option<(&mut Shortcuts, &mut SideStack)>,
    ) -> Walk {
        let readable = self.bounds.above(frame.sp);
        let (first, words) = (readable.start, readable.end.saturating_sub(readable.start) / 8);
        let read = move |address: u64| {
            (address.is_multiple_of(8) && address.wrapping_sub(first) / 8 < words).then(|| {
                // SAFETY: the word is aligned, and on this thread's stack above a live frame, so it is mapped. It is
                // read as volatile since the compiler knows nothing of saved registers; any value is only a number.
                unsafe { std::ptr::with_exposed_provenance::<u64>(address as usize).read_volatile() }
            })
        };
        let [flags, slots @ ..] = &mut self.stack;
        *flags = TRUNCATED;
        let (mut kept, mut is_innermost) = (0, true);
        while let Some(slot) = slots.get_mut(kept) {
            let address = frame.pc - u64::from(!is_innermost);
            *slot = address;
            let caller = match aids.as_ref().and_then(|(shortcuts, _)| shortcuts.caller_of(address, frame, read)) {
                Some(caller) => Ok(Some(caller)),
                None if modules.loaded_at(address).is_none() => return Walk { len: 1 + kept, hit_unknown_code: true },
                None => {
                    let mut step =
                        |frame, read: &dyn Fn(u64) -> _| unwind(modules, &mut self.cache, (frame, is_innermost), read);
                    match &mut aids {
                        None => step(frame, &read),
                        Some((shortcuts, side)) => side.run(|| {
                            let caller = step(frame, &read);
                            if let Ok(Some(caller)) = caller {
                                shortcuts.learn(address, [frame, caller], read, |frame, read| {
                                    step(frame, read).ok().flatten()
                                });
                            }
                            caller
                        }),
                    }
                }
            };
            // Only a frame that is below its caller's may be skipped, or a damaged stack could be walked for ever.
            kept += usize::from(frame.sp > skip_to || !matches!(caller, Ok(Some(caller)) if caller.sp > frame.sp));
            let Ok(Some(caller)) = caller else {
                *flags = if caller.is_ok() { 0 } else { TRUNCATED };
                return Walk { len: 1 + kept, hit_unknown_code: false };
            };
            (frame, is_innermost) = (caller, false);
        }
        Walk { len: 1 + MAX_DEPTH, hit_unknown_code: false }
    }
}

/// Takes the stack traces of a thread's own events. It needs little of that thread's stack.
pub(in crate::recorder) struct OwnStack {
    modules: Arc<Modules>,
    shortcuts: Shortcuts,
    side: SideStack,
    walker: Walker,
}

fn current_modules() -> Arc<Modules> {
    SideStack::new(FOR_SETTING_UP).run(Modules::current)
}

impl OwnStack {
    #[cold]
    #[inline(never)]
    pub(in crate::recorder) fn new() -> Box<Self> {
        Self::among(current_modules())
    }

    pub(super) fn among(modules: Arc<Modules>) -> Box<Self> {
        SideStack::new(FOR_SETTING_UP).run(|| {
            let (shortcuts, side) = (Shortcuts::new(modules.address_mask), SideStack::new(FOR_A_WALK));
            Box::new(Self { shortcuts, modules, side, walker: Walker::new() })
        })
    }

    /// Whether the libraries have changed.
    #[cold]
    #[inline(never)]
    fn adopt(&mut self, modules: Arc<Modules>) -> bool {
        let is_newer = modules.version != self.modules.version;
        if is_newer {
            (self.shortcuts, self.modules) = (Shortcuts::new(modules.address_mask), modules);
        }
        is_newer
    }

    #[inline(always)]
    fn walk(&mut self, frame: Registers, anchor: &Anchor) -> Walk {
        let walk =
            self.walker.walk(&self.modules, frame, anchor.address(), Some((&mut self.shortcuts, &mut self.side)));
        self.walker.stack[0] |= FROM_COMMIT;
        walk
    }

    #[inline(never)]
    pub(in crate::recorder) fn capture(&mut self, anchor: &Anchor) -> Option<&[u64]> {
        if self.modules.is_outdated() {
            self.adopt(current_modules());
        }
        let frame = Registers::here();
        let len = loop {
            let walk = self.walk(frame, anchor);
            // The code may be in a library that has just been loaded.
            if !walk.hit_unknown_code || !self.adopt(current_modules()) {
                break walk.len;
            }
        };
        self.walker.stack.get(..len)
    }

    /// As [`capture`](Self::capture), for whichever thread has these `bounds`, and without asking the loader, whose lock
    /// that thread may hold.
    #[inline(never)]
    pub(super) fn capture_among(&mut self, modules: Arc<Modules>, bounds: &mut StackBounds, anchor: &Anchor) -> &[u64] {
        if modules.version != self.modules.version {
            self.adopt(modules);
        }
        self.walker.bounds = *bounds;
        let len = self.walk(Registers::here(), anchor).len;
        *bounds = self.walker.bounds;
        &self.walker.stack[..len]
    }
}
