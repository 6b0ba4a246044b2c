//! A forked child leaves its parent's recording alone, and can make its own.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use jfrkit_encoder::sync::{Mutex, thread_dump};
use jfrkit_encoder::{Event, Recorder, RecorderBuilder, Sampling, commit, is_enabled};

use crate::process::{alone, spawn_named};
use crate::recorder::Step;
use crate::support::read_file;

#[derive(Event)]
struct Noise {
    #[jfr(pooled)]
    text: String,
}

/// Runs `test` in a forked child, and waits for it to pass.
fn in_child(test: impl FnOnce()) {
    // SAFETY: the child runs only `test`, and the C library keeps its allocator usable there.
    match unsafe { libc::fork() } {
        0 => {
            // SAFETY: a child that hangs is ended by the signal.
            unsafe { libc::alarm(300) };
            let failed = catch_unwind(AssertUnwindSafe(test)).is_err();
            // SAFETY: the child ends without returning into the test harness.
            unsafe { libc::_exit(failed.into()) }
        }
        child => {
            let mut status = -1;
            // SAFETY: the pointer is to a live value.
            assert_eq!((unsafe { libc::waitpid(child, &raw mut status, 0) }, status), (child, 0));
        }
    }
}

fn builder() -> RecorderBuilder {
    let builder = Recorder::builder().lossless(true).buffer_size(10_000);
    if cfg!(native) { builder.sampling(Sampling::Period(Duration::from_millis(1))) } else { builder }
}

#[test]
fn a_child_disowns_the_recording_and_starts_its_own() {
    static DONE: AtomicBool = AtomicBool::new(false);
    static LOCK: Mutex<()> = Mutex::new(());

    alone(|folder| {
        let mut recorder = Some(builder().start(folder.join("parent.jfr")).unwrap());
        commit(&Step { index: 1 });
        // Keeps the recorder's locks busy, so that some fork finds one taken.
        let noisy = spawn_named("noisy", || {
            while !DONE.load(Ordering::Relaxed) {
                let _held = LOCK.lock();
                commit(&Noise { text: thread_dump() });
                thread::yield_now();
            }
        });

        for round in 0..20 {
            in_child(|| {
                let inherited = recorder.take().unwrap();
                // More than the buffer holds, with no writer thread to wait for.
                (0..5_000).for_each(|index| commit(&Step { index }));
                assert!(!is_enabled::<Step>() && !thread_dump().contains("noisy"));
                assert!(inherited.flush().unwrap_err().to_string().contains("belongs to the parent process"));
                if round % 10 == 0 {
                    let own = builder().start(folder.join("child.jfr")).unwrap();
                    drop(inherited);
                    commit(&Step { index: 2 });
                    own.stop().unwrap();
                } else {
                    inherited.stop().unwrap_err();
                }
            });
        }

        DONE.store(true, Ordering::Relaxed);
        noisy.join().unwrap();
        commit(&Step { index: 3 });
        recorder.unwrap().stop().unwrap();
        assert_eq!(read_file::<Step>(folder.join("parent.jfr")), [Step { index: 1 }, Step { index: 3 }]);
        assert_eq!(read_file::<Step>(folder.join("child.jfr")), [Step { index: 2 }]);
    });
}
