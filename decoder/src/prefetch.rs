//! Asks the CPU for bytes before they are read.
#![allow(unsafe_code)]

/// Far enough for memory to answer before a walk gets there.
const AHEAD: usize = 1024;

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn at(bytes: &[u8], position: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever its address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(position).cast());
    }
}

/// For a walk in which each place depends on the one before, and which would otherwise wait at the start of each page.
#[inline(always)]
pub(crate) fn ahead_of(bytes: &[u8], position: usize) {
    at(bytes, position.wrapping_add(AHEAD));
}
