//! Walks the calling thread's stack by the unwind tables, so frame pointers are not needed. A walk neither locks nor
//! allocates.

#![allow(unsafe_code)]

use std::sync::Arc;

use framehop::{CacheNative, FrameAddress, MustNotAllocateDuringUnwind, Unwinder};

use super::modules::Modules;
use super::registers::Registers;
use super::shortcuts::Shortcuts;
use super::stack::{FROM_COMMIT, MAX_DEPTH, StackBuffer, TRUNCATED};
use super::stack_bounds::StackBounds;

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
        Self { bounds: StackBounds::default(), cache: Cache::new_in(), stack: [0; 1 + MAX_DEPTH] }
    }

    /// `frame` is that of a function that is live on this thread.
    #[inline(always)]
    pub(super) fn walk(
        &mut self,
        modules: &Modules,
        mut frame: Registers,
        mut shortcuts: Option<&mut Shortcuts>,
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
        for (depth, slot) in slots.iter_mut().enumerate() {
            let address = frame.pc - u64::from(depth > 0);
            *slot = address;
            if let Some(caller) = shortcuts.as_ref().and_then(|shortcuts| shortcuts.caller_of(address, frame, read)) {
                frame = caller;
                continue;
            }
            if modules.loaded_at(address).is_none() {
                return Walk { len: 1 + depth, hit_unknown_code: true };
            }
            let mut step = |frame, read: &dyn Fn(u64) -> _| unwind(modules, &mut self.cache, (frame, depth == 0), read);
            let caller = step(frame, &read);
            let Ok(Some(caller)) = caller else {
                *flags = if caller.is_ok() { 0 } else { TRUNCATED };
                return Walk { len: 2 + depth, hit_unknown_code: false };
            };
            if let Some(shortcuts) = &mut shortcuts {
                shortcuts.learn(address, [frame, caller], read, |frame, read| step(frame, read).ok().flatten());
            }
            frame = caller;
        }
        Walk { len: 1 + MAX_DEPTH, hit_unknown_code: false }
    }
}

/// Takes the stack traces of a thread's own events.
pub(in crate::recorder) struct OwnStack {
    modules: Arc<Modules>,
    shortcuts: Shortcuts,
    walker: Walker,
}

impl OwnStack {
    #[cold]
    #[inline(never)]
    pub(in crate::recorder) fn new() -> Box<Self> {
        let modules = Modules::current();
        Box::new(Self { shortcuts: Shortcuts::new(modules.address_mask), modules, walker: Walker::new() })
    }

    /// Whether the libraries have changed.
    #[cold]
    #[inline(never)]
    fn refresh(&mut self) -> bool {
        let modules = Modules::current();
        let is_newer = modules.version != self.modules.version;
        if is_newer {
            (self.shortcuts, self.modules) = (Shortcuts::new(modules.address_mask), modules);
        }
        is_newer
    }

    #[inline(never)]
    pub(in crate::recorder) fn capture(&mut self) -> Option<&[u64]> {
        if self.modules.is_outdated() {
            self.refresh();
        }
        let frame = Registers::here();
        let len = loop {
            let walk = self.walker.walk(&self.modules, frame, Some(&mut self.shortcuts));
            // The code may be in a library that has just been loaded.
            if !walk.hit_unknown_code || !self.refresh() {
                break walk.len;
            }
        };
        self.walker.stack[0] |= FROM_COMMIT;
        self.walker.stack.get(..len)
    }
}
