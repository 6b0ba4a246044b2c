//! The recorder must not harm its program, or hide what it lost.

use std::hint::black_box;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use cpu_time::ProcessTime;
use jfrkit_encoder::sync::{Condvar, Mutex};
use jfrkit_encoder::{Event, Recorded, Recorder, Sampling, commit};
use jfrkit_format_spec::jdk::CPUTimeSamplesLost;

use crate::process::{alone, dumped, functions, thread_name};
use crate::recorder::stalled;
use crate::sampler::{CPUTimeSample, burn, cpu_time};
use crate::support::{chunks, read};

const MILLISECOND: Duration = Duration::from_millis(1);

#[derive(Event)]
#[jfr(name = "test.Traced")]
struct Traced;

/// Runs `work` on a thread that has only `bytes` of its stack left, and less with each call.
#[allow(unsafe_code)]
fn with_stack_left(bytes: usize, work: fn()) {
    #[inline(never)]
    fn descend(to: usize, work: fn()) {
        let filler = black_box([0_u8; 64]);
        if (&raw const filler).addr() > to {
            descend(to, work)
        } else {
            work()
        }
        black_box(&filler);
    }
    let run = move || {
        // SAFETY: the attributes are plain data that the first call fills in, and the pointers are to live values.
        let bottom = unsafe {
            let (mut attributes, mut bottom, mut size) = (std::mem::zeroed(), std::ptr::null_mut(), 0);
            libc::pthread_getattr_np(libc::pthread_self(), &raw mut attributes);
            libc::pthread_attr_getstack(&raw const attributes, &raw mut bottom, &raw mut size);
            libc::pthread_attr_destroy(&raw mut attributes);
            bottom
        };
        // Calls into the C library are bound at first use, which takes a few kilobytes.
        burn(Duration::from_micros(1));
        descend(bottom.addr() + bytes, work);
    };
    thread::Builder::new().name("small".into()).stack_size(32 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_thread_with_little_stack_can_commit_and_be_sampled() {
    alone(|_| {
        let recorder = Recorder::builder().sampling(Sampling::Period(MILLISECOND)).start_in_memory().unwrap();
        thread::Builder::new().stack_size(16 << 10).spawn(|| commit(&Traced)).unwrap().join().unwrap();
        with_stack_left(3000, || burn(300 * MILLISECOND));
        recorder.stop_sampling();
        let bytes = dumped(&recorder);
        assert!(!read::<Recorded<Traced>>(&bytes)[0].stack_trace.as_ref().unwrap().truncated);
        let samples = read::<Recorded<CPUTimeSample>>(&bytes);
        let in_burn =
            |it: &&Recorded<CPUTimeSample>| it.stack_trace.iter().any(|stack| functions(stack).contains(&"burn"));
        assert!(samples.iter().filter(|it| thread_name(it) == "small").filter(in_burn).count() > 10);
    });
}

#[test]
fn the_time_of_threads_too_short_to_sample_is_recorded() {
    alone(|_| {
        let (recorder, start) =
            (Recorder::builder().sampling(Sampling::default()).start_in_memory().unwrap(), ProcessTime::now());
        (0..400).for_each(|_| thread::spawn(|| burn(5 * MILLISECOND)).join().unwrap());
        recorder.stop_sampling();
        let used = start.elapsed();
        let samples = read::<Recorded<CPUTimeSample>>(&dumped(&recorder));
        assert!(samples.iter().any(|it| thread_name(it) == "[not sampled]" && it.event.failed));
        let share = cpu_time(&samples).div_duration_f64(used);
        assert!((0.9..1.1).contains(&share), "{share}");
    });
}

#[test]
fn samples_that_a_full_buffer_drops_are_counted() {
    alone(|_| {
        let (recorder, release) = stalled(Recorder::builder().buffer_size(0).sampling(Sampling::Period(MILLISECOND)));
        while recorder.summary().lost_samples() == 0 {
            burn(100 * MILLISECOND);
        }
        drop(release);
        let is_told = || !read::<CPUTimeSamplesLost>(&dumped(&recorder)).is_empty();
        crate::process::wait_until(is_told);
    });
}

#[test]
fn the_programs_frames_within_ours_stay() {
    #[inline(never)]
    fn predicate() -> bool {
        commit(&Traced);
        black_box(false)
    }

    alone(|_| {
        let recorder = Recorder::builder().start_in_memory().unwrap();
        drop(Condvar::new().wait_while(Mutex::new(()).lock().unwrap(), |()| predicate()));
        let events = read::<Recorded<Traced>>(&dumped(&recorder));
        assert_eq!(functions(events[0].stack_trace.as_ref().unwrap())[0], "predicate");
    });
}

#[test]
fn an_idle_thread_keeps_no_pools_after_the_stop() {
    alone(|_| {
        let ((done, finished), (_keep, idle)) = (mpsc::channel(), mpsc::channel::<()>());
        let recorder = Recorder::builder().start_in_memory().unwrap();
        thread::spawn(move || {
            commit(&Traced);
            done.send(()).unwrap();
            let _ = idle.recv();
        });
        finished.recv().unwrap();
        recorder.stop().unwrap();
        // SAFETY: the call has no arguments, and only reads the allocator's counters.
        #[allow(unsafe_code)]
        let heap = unsafe { libc::mallinfo2() };
        assert!(heap.uordblks + heap.hblkhd < 4 << 20, "{} and {} bytes", heap.uordblks, heap.hblkhd);
    });
}

#[test]
fn a_method_keeps_its_key_from_chunk_to_chunk_and_standard_types_are_declared() {
    alone(|_| {
        let recorder = Recorder::builder().without_sampling().start_in_memory().unwrap();
        for _ in 0..black_box(3) {
            commit(&Traced);
            dumped(&recorder);
        }
        let chunks = chunks(&dumped(&recorder));
        let method_keys = |chunk: &jfrkit_decoder::Chunk| {
            let methods = chunk.schema().type_named("jdk.types.Method").unwrap().index() as u32;
            Vec::from_iter(chunk.pools().in_stored_order(chunk).filter(|it| it.0 == methods).map(|it| it.1))
        };
        assert!(!method_keys(&chunks[0]).is_empty() && method_keys(&chunks[0]) == method_keys(&chunks[2]));
        for name in ["short", "float", "jdk.types.ThreadState", "jdk.types.StackFrame", "jdk.types.Package"] {
            assert!(chunks.iter().all(|chunk| chunk.schema().type_named(name).is_some()), "{name}");
        }
    });
}
