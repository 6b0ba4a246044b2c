//! A stack as the pool stores it: one word of flags, then code addresses, innermost first.
//!
//! An address lies within an instruction: for a caller it is the return address less one.

/// The most frames that are kept. Functions that were inlined do not count.
pub(super) const MAX_DEPTH: usize = 256;
/// Outer frames are missing.
pub(super) const TRUNCATED: u64 = 1;
/// It was taken inside this crate, whose frames are of no interest.
pub(super) const FROM_COMMIT: u64 = 2;

pub(super) type StackBuffer = [u64; 1 + MAX_DEPTH];
