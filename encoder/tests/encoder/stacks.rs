//! Each event has its own stack, in its own chunk.

use std::hint::black_box;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use jfrkit_decoder::Value;
use jfrkit_encoder::{Event, Recorded, Recorder, commit};

use crate::process::{alone, dumped, functions, wait_until};
use crate::recorder::stalled;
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
        assert_eq!(method.name(), "left");
        // The portable code takes names from the line tables where there are some, and those have no modules.
        assert!(method.class.as_ref().unwrap().name() == "encoder::stacks" || !cfg!(native));
        // Tests are built with line tables in the dev profile only.
        if cfg!(debug_assertions) {
            assert_eq!((functions(stack)[0], &***stack.frames[0].frame_type.as_ref().unwrap()), ("descend", "Inlined"));
            assert!(stack.frames.iter().any(|frame| frame.line_number == line as i32));
        }
    });
}

#[test]
#[cfg_attr(target_vendor = "apple", ignore = "our own frames count towards the depth there")]
fn a_deep_stack_is_cut_and_marked() {
    alone(|_| {
        let recorder = Recorder::builder().start_in_memory().unwrap();
        left(0, 0, 400);
        let stack = read::<Recorded<Path>>(&dumped(&recorder)).remove(0).stack_trace.unwrap();
        assert_eq!((stack.truncated, functions(&stack).iter().filter(|name| **name == "left").count()), (true, 256));
    });
}

#[test]
fn every_event_has_its_stack_across_thousands_of_rotations() {
    #[derive(Event)]
    #[jfr(period = "endChunk")]
    struct Rotation;
    static ROTATIONS: AtomicU64 = AtomicU64::new(0);
    static COMMITTERS: OnceLock<[thread::Thread; 3]> = OnceLock::new();

    alone(|_| {
        let count_rotation = || {
            if let Some(committers) = COMMITTERS.get() {
                ROTATIONS.fetch_add(1, Ordering::Relaxed);
                committers.iter().for_each(thread::Thread::unpark);
            }
            Rotation
        };
        let builder = Recorder::builder().lossless(true).max_size(u64::MAX).max_chunk_age(Duration::ZERO);
        let recorder = builder.periodic(count_rotation).start_in_memory().unwrap();
        // The hook runs just before the generation ends, so each thread's burst of commits meets that moment.
        let commit_at_each_rotation = |seed: u64| {
            let mut committed = 0;
            while let seen @ ..2_000 = ROTATIONS.load(Ordering::Relaxed) {
                (committed..committed + 3).for_each(|index| assert!(descend(1, seed + index, 3) > 0));
                committed += 3;
                while ROTATIONS.load(Ordering::Relaxed) == seen {
                    thread::park();
                }
            }
            committed
        };
        let threads = [0, 1, 2].map(|seed| thread::spawn(move || commit_at_each_rotation(seed)));
        COMMITTERS.get_or_init(|| threads.each_ref().map(|thread| thread.thread().clone()));
        let committed: u64 = threads.map(|thread| thread.join().unwrap()).iter().sum();
        let chunks = chunks(&dumped(&recorder));
        assert!(chunks.len() >= 2_000);
        let mut found = 0;
        for event in chunks.iter().flat_map(|chunk| chunk.typed::<Recorded<Path>>()).map(Result::unwrap) {
            assert_eq!(
                (turns_of(&event), &event.event.text),
                (event.event.turns, &(event.event.turns % 7).to_string())
            );
            found += 1;
        }
        assert_eq!(found, committed);
    });
}

#[test]
fn a_full_pool_marks_the_stacks_that_it_lacks_and_a_lossless_commit_waits() {
    // More than the pool's 4 MiB, at over 200 frames each.
    const STACKS: u64 = 2_800;
    let commit_all = || (0..STACKS).for_each(|path| _ = left(0, path, 200));
    let missing = |recorder: Recorder| {
        let events = read::<Recorded<Path>>(&dumped(&recorder));
        assert_eq!(events.len() as u64, STACKS);
        let stacks = events.into_iter().map(|event| event.stack_trace.unwrap());
        stacks.inspect(|stack| assert_eq!(stack.truncated, stack.frames.is_empty())).filter(|it| it.truncated).count()
    };

    alone(|_| {
        let (recorder, release) = stalled(Recorder::builder().without_sampling());
        commit_all();
        drop(release);
        assert!((1..1_000).contains(&missing(recorder)));

        let (recorder, release) = stalled(Recorder::builder().without_sampling().lossless(true));
        let (start, committer) = (Instant::now(), thread::spawn(commit_all));
        wait_until(|| committer.is_finished() || start.elapsed() > Duration::from_secs(2));
        assert!(!committer.is_finished());
        drop(release);
        committer.join().unwrap();
        assert_eq!(missing(recorder), 0);
    });
}

#[test]
fn equal_stacks_of_different_threads_share_a_key() {
    alone(|_| {
        let recorder = Recorder::builder().start_in_memory().unwrap();
        (0..4).for_each(|index| drop(thread::spawn(move || left(1, index / 2, 1)).join()));
        let chunk = chunks(&dumped(&recorder)).remove(0);
        let stack = |value: Option<Value<'_>>| value?.as_object()?.constant_index();
        let keys: Vec<_> =
            chunk.events_named("test.Path").map(|event| stack(event.unwrap().get("stackTrace")).unwrap()).collect();
        assert!(keys[0] == keys[1] && keys[1] != keys[2] && keys[2] == keys[3], "{keys:?}");
    });
}
