//! Each event has its own stack, in its own chunk.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use jfrkit_decoder::Value;
use jfrkit_encoder::{Event, Recorded, Recorder, commit};

use crate::process::{alone, dumped, functions};
use crate::support::{chunks, read};

#[derive(Event)]
#[jfr(name = "test.Path")]
struct Path {
    /// A 1, and then a bit for each call: 0 for `left` and 1 for `right`.
    turns: u64,
    #[jfr(pooled)]
    text: String,
}

/// Calls `left` or `right` for each of the low `depth` bits of `rest`, so that each value has a stack of its own.
#[inline(always)]
fn descend(turns: u64, rest: u64, depth: u32) -> u64 {
    if depth == 0 {
        commit(&Path { turns, text: (turns % 7).to_string() });
        return 0;
    }
    black_box([left, right])[(rest & 1) as usize](turns << 1 | rest & 1, rest >> 1, depth - 1)
}

#[inline(never)]
fn left(turns: u64, rest: u64, depth: u32) -> u64 {
    black_box(descend(turns, rest, depth)) + 1
}

#[inline(never)]
fn right(turns: u64, rest: u64, depth: u32) -> u64 {
    black_box(descend(turns, rest, depth)) + 2
}

fn turns_of(event: &Recorded<Path>) -> u64 {
    let functions = functions(event.stack_trace.as_ref().unwrap());
    let turns = functions.into_iter().rev().filter(|name| ["left", "right"].contains(name));
    turns.fold(1, |turns, name| turns << 1 | u64::from(name == "right"))
}

#[test]
fn a_stack_starts_at_the_commit_and_reaches_the_threads_start() {
    alone(|_| {
        let recorder = Recorder::builder().start_in_memory().unwrap();
        let line = line!() + 1;
        (0..2).for_each(|_| assert!(left(2, 0b01, 2) > 0));
        let bytes = dumped(&recorder);
        let event = read::<Recorded<Path>>(&bytes).remove(0);
        let stack = event.stack_trace.as_ref().unwrap();
        assert_eq!((turns_of(&event), stack.truncated), (0b1010, false));
        let physical = stack.frames.iter().find(|frame| &***frame.frame_type.as_ref().unwrap() == "Native").unwrap();
        let method = physical.method.as_ref().unwrap();
        assert_eq!((method.class.as_ref().unwrap().name(), method.name()), ("encoder::stacks", "left"));
        // Tests are built with line tables in the dev profile only.
        if cfg!(debug_assertions) {
            assert_eq!((functions(stack)[0], &***stack.frames[0].frame_type.as_ref().unwrap()), ("descend", "Inlined"));
            assert!(stack.frames.iter().any(|frame| frame.line_number == line as i32));
        }
    });
}

#[test]
fn a_deep_stack_is_cut_and_marked() {
    alone(|_| {
        let recorder = Recorder::builder().start_in_memory().unwrap();
        left(0, 0, 400);
        let stack = read::<Recorded<Path>>(&dumped(&recorder)).remove(0).stack_trace.unwrap();
        assert!(stack.truncated && (240..256).contains(&functions(&stack).iter().filter(|name| **name == "left").count()));
    });
}

#[test]
fn every_event_has_its_stack_across_thousands_of_rotations() {
    alone(|_| {
        let recorder = Recorder::builder().lossless(true).max_size(u64::MAX).start_in_memory().unwrap();
        let done = AtomicBool::new(false);
        let committed: u64 = thread::scope(|scope| {
            let done = &done;
            let commit_until_done = move |seed: u64| {
                let counted = (0..).take_while(|_| !done.load(Ordering::Relaxed)).inspect(|index| {
                    descend(1, seed + index, 3);
                    thread::sleep(std::time::Duration::from_micros(300));
                });
                counted.count() as u64
            };
            let threads = [0, 1, 2].map(|seed| scope.spawn(move || commit_until_done(seed)));
            (0..2_000).for_each(|_| recorder.rotate().unwrap());
            done.store(true, Ordering::Relaxed);
            threads.map(|thread| thread.join().unwrap()).iter().sum()
        });
        let chunks = chunks(&dumped(&recorder));
        assert!(chunks.len() > 2_000);
        let mut found = 0;
        for event in chunks.iter().flat_map(|chunk| chunk.typed::<Recorded<Path>>()).map(Result::unwrap) {
            assert_eq!((turns_of(&event), &event.event.text), (event.event.turns, &(event.event.turns % 7).to_string()));
            found += 1;
        }
        assert_eq!(found, committed);
    });
}

#[test]
fn equal_stacks_of_different_threads_share_a_key() {
    alone(|_| {
        let recorder = Recorder::builder().start_in_memory().unwrap();
        (0..4).for_each(|index| drop(thread::spawn(move || left(1, index / 2, 1)).join()));
        let chunk = chunks(&dumped(&recorder)).remove(0);
        let stack = |value: Option<Value<'_>>| value?.as_object()?.constant_index();
        let keys: Vec<_> = chunk.events_named("test.Path").map(|event| stack(event.unwrap().get("stackTrace")).unwrap()).collect();
        assert!(keys[0] == keys[1] && keys[1] != keys[2] && keys[2] == keys[3], "{keys:?}");
    });
}
