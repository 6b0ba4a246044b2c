//! Learns of the end from the console, from the C runtime as `main` returns, and from a panic that aborts.
//!
//! `process::exit` and `process::abort` end all other threads before any code of ours could run.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr;
use std::sync::Once;

use windows_sys::Win32::Foundation::{FALSE, TRUE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, GetModuleHandleExW,
    GetModuleHandleW,
};
use windows_sys::core::BOOL;

use super::LONGEST_WAIT;
use super::requests::Requests;

unsafe extern "C" {
    fn atexit(function: extern "C" fn()) -> c_int;
}

#[derive(Clone, Copy)]
pub(in crate::recorder) struct Notices;

impl Notices {
    pub(in crate::recorder) fn new(_: Option<c_int>) -> Self {
        Self
    }

    pub(super) fn begin(self) {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            // A library's exit functions run when the keeper thread is gone.
            if is_in_the_executable() {
                // SAFETY: the function takes no arguments and does not unwind.
                unsafe { atexit(at_exit) };
            }
            if cfg!(panic = "abort") {
                let previous = std::panic::take_hook();
                std::panic::set_hook(Box::new(move |info| {
                    previous(info);
                    at_exit();
                }));
            }
        });
        // SAFETY: the function has the signature of a handler, and does not unwind.
        unsafe { SetConsoleCtrlHandler(Some(on_console_event), TRUE) };
    }

    pub(in crate::recorder) fn renew(self) {}

    pub(super) fn end(self) {
        // SAFETY: as for adding it.
        unsafe { SetConsoleCtrlHandler(Some(on_console_event), FALSE) };
    }
}

fn is_in_the_executable() -> bool {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let mut module = ptr::null_mut();
    // SAFETY: with these flags the name is any address in a module, and a null name stands for the executable.
    unsafe {
        GetModuleHandleExW(flags, at_exit as *const u16, &raw mut module) != FALSE
            && module == GetModuleHandleW(ptr::null())
    }
}

extern "C" fn at_exit() {
    if let Some(requests) = Requests::current() {
        requests.end(LONGEST_WAIT);
    }
}

/// Windows goes on to the handlers that were added earlier, which may keep the process alive, and then ends it.
extern "system" fn on_console_event(_: u32) -> BOOL {
    Requests::current().into_iter().for_each(Requests::copy);
    FALSE
}

pub(super) fn is_aborting() -> bool {
    false
}

pub(super) fn die_if_signalled() {}

pub(in crate::recorder) fn without_ending_signals<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}
