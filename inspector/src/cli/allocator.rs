//! Settings of glibc's allocator. Other allocators are left as they are.
#![allow(unsafe_code)]

/// Has the blocks of one chunk serve the next, since the first write to each new page costs a fault. Left alone, glibc also
/// grows a thread's heap by a system call for each page.
pub(crate) fn keep_freed_blocks() {
    set(32 << 20, 8 << 20);
}

/// Has each large block mapped by itself, so that freeing it gives it back. Otherwise the small blocks that a long job
/// keeps pin the large gaps between them.
pub(crate) fn give_back_large_blocks() {
    set(1 << 20, 512 << 10);
}

/// `spare_bytes` is what a heap grows by, and keeps when it shrinks.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn set(mapped_from_bytes: i32, spare_bytes: i32) {
    let trimmed_from = (libc::M_TRIM_THRESHOLD, 2 * mapped_from_bytes);
    for (parameter, bytes) in
        [(libc::M_MMAP_THRESHOLD, mapped_from_bytes), (libc::M_TOP_PAD, spare_bytes), trimmed_from]
    {
        // SAFETY: it only sets a parameter, and is called before the job starts its threads.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn set(_: i32, _: i32) {}
