//! Captures, which need no process of their own.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use jfrkit_encoder::{Capture, Event, Recorder, Timer, commit};

use crate::process::{alone, dumped};
use crate::recorder::{Step, steps};
use crate::support::read;

#[test]
fn captures_side_by_side_see_only_their_own_events() {
    let together = Barrier::new(8);
    let test = |first: u64| {
        let capture = Capture::new();
        together.wait();
        capture.run(|| {
            commit(&Step { index: first });
            let handed = Capture::current().unwrap();
            thread::spawn(move || handed.run(|| commit(&Step { index: first + 1 }))).join().unwrap();
            thread::spawn(|| commit(&Step { index: u64::MAX })).join().unwrap();
            Capture::new().run(|| commit(&Step { index: u64::MAX }));
            commit(&Step { index: first + 2 });
        });
        commit(&Step { index: u64::MAX });
        assert_eq!(steps(&capture.finish().unwrap()), [first, first + 1, first + 2]);
    };
    thread::scope(|scope| (0..8).for_each(|number| _ = scope.spawn(move || test(number * 10))));
}

#[test]
fn a_future_keeps_its_capture_on_any_thread() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_time().build().unwrap();
    let captures = [Capture::new(), Capture::new()];
    let tasks = [0, 1].map(|number| {
        runtime.spawn(captures[number].wrap(async move {
            for round in 0..20 {
                commit(&Step { index: number as u64 * 100 + round });
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }))
    });
    tasks.into_iter().for_each(|task| runtime.block_on(task).unwrap());
    for (first, capture) in [0, 100].into_iter().zip(captures) {
        assert!(steps(&capture.finish().unwrap()).into_iter().eq(first..first + 20));
    }
}

#[test]
fn a_recorder_keeps_its_events_and_its_thresholds_beside_a_capture() {
    #[derive(Event)]
    #[jfr(name = "test.Slow", threshold = "1 h")]
    struct Slow;

    alone(|_| {
        let (recorder, capture) = (Recorder::builder().start_in_memory().unwrap(), Capture::new());
        capture.run(|| {
            commit(&Step { index: 1 });
            Timer::start().commit(&Slow);
        });
        let (captured, recorded) = (capture.clone().finish().unwrap(), dumped(&recorder));
        assert_eq!((steps(&captured), steps(&recorded)), (vec![1], vec![1]));
        assert_eq!((read::<Slow>(&captured).len(), read::<Slow>(&recorded).len()), (1, 0));
        assert!(read::<jfrkit_encoder::Recorded<Slow>>(&captured)[0].stack_trace.as_ref().unwrap().frames.len() > 2);
        assert!(capture.finish().is_err());
    });
}

#[test]
fn a_capture_that_adopts_a_runtimes_threads_has_what_its_tasks_commit() {
    let capture = Capture::new();
    let of_threads = capture.clone();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.on_thread_start(move || of_threads.adopt_thread()).build().unwrap();
    runtime.block_on(async {
        tokio::spawn(async { commit(&Step { index: 1 }) }).await.unwrap();
        tokio::task::spawn_blocking(|| commit(&Step { index: 2 })).await.unwrap();
    });
    assert_eq!(steps(&capture.finish().unwrap()), [1, 2]);
}
