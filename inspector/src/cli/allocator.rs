//! Keeps the C library's allocator from holding on to what a long job has freed.
#![allow(unsafe_code)]

/// Has each large block mapped by itself, so that freeing it gives it back. Left alone, glibc raises the size at which it
/// does that, and the small blocks that stay then pin the large gaps between them.
pub(crate) fn give_back_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const LARGE_BYTES: libc::c_int = 1 << 20;
        // SAFETY: it only sets a parameter, and is called before the job starts its threads.
        unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BYTES) };
    }
}
