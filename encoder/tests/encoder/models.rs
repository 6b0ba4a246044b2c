//! The lock-free modules, compiled against loom, which runs every interleaving that the memory model allows.

#![allow(dead_code)]

#[path = "../../src/recorder/generation.rs"]
mod generation;
#[path = "../../src/recorder/lent.rs"]
mod lent;
#[path = "../../src/recorder/linux/queue.rs"]
mod queue;
#[path = "../../src/recorder/stack_pool.rs"]
mod stack_pool;

mod atomics {
    pub(super) use loom::sync::Mutex;
    pub(super) use loom::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering, fence};
    pub(super) use loom::thread::yield_now;
}

use std::mem::ManuallyDrop;
use std::sync::Arc;

use loom::thread;

use self::atomics::{AtomicU64, Ordering};
use self::generation::{Generations, PinCounter};
use self::lent::Lent;
use self::queue::Queue;
use self::stack_pool::StackPool;

fn contents(pool: &StackPool) -> Vec<(u64, Vec<u64>)> {
    let mut found = Vec::new();
    pool.for_each(|key, stack| found.push((key, stack.to_vec())));
    found.sort();
    found
}

/// One bucket, so that every stack collides.
fn pool() -> StackPool {
    StackPool::new(16, 1, 1)
}

#[test]
fn racing_threads_give_a_stack_one_key() {
    loom::model(|| {
        let pool = Arc::new(pool());
        let shared = pool.clone();
        let other = thread::spawn(move || (shared.intern(&[8], || 1), shared.intern(&[7], || 2)));
        let own = pool.intern(&[7], || 3).unwrap();
        assert_eq!(other.join().unwrap(), (Some(1), Some(own)));
        assert_eq!(contents(&pool), [(1, vec![8]), (own, vec![7])]);
    });
}

#[test]
fn a_full_pool_still_finds_what_it_has() {
    loom::model(|| {
        let pool = pool();
        assert_eq!(
            [1, 2, 3, 4, 1].map(|word| pool.intern(&[word, 0], || word)),
            [Some(1), Some(2), Some(3), None, Some(1)]
        );
        pool.clear();
        assert_eq!((pool.intern(&[1, 0], || 5), contents(&pool).len()), (Some(5), 1));
    });
}

#[derive(Default)]
struct Recording {
    generations: Generations,
    pin: PinCounter,
    /// For each of two events, its generation and its stack's key, published as a block's length is.
    events: [AtomicU64; 2],
}

/// A thread commits twice while the writer seals twice, so that a pool is used again after it was cleared.
fn commit_while_sealing(wait_for_pins: bool) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let shared = Arc::new((Recording::default(), [pool(), pool()]));
        let in_thread = shared.clone();
        let committer = thread::spawn(move || {
            let (recording, pools) = &*in_thread;
            for (event, new_key) in recording.events.iter().zip(1..) {
                let pinned = recording.generations.pin(&recording.pin);
                let key = pools[pinned.generation as usize % 2].intern(&[7], || new_key).unwrap();
                event.store(pinned.generation << 8 | key, Ordering::Release);
            }
        });

        let (recording, pools) = &*shared;
        let mut sealed = 0;
        let mut seal = |generation: u64| {
            recording.generations.advance();
            if wait_for_pins {
                recording.pin.wait();
            }
            let events = recording.events.each_ref().map(|event| event.load(Ordering::Acquire));
            let pool = &pools[generation as usize % 2];
            for event in events.into_iter().filter(|&event| event != 0 && event >> 8 == generation) {
                assert_eq!(contents(pool), [(event & 0xff, vec![7])], "the chunk lacks its event's stack");
                sealed += 1;
            }
            pool.clear();
        };
        (0..2).for_each(&mut seal);
        committer.join().unwrap();
        seal(2);
        assert_eq!(sealed, 2, "an event missed its chunk");
    });
}

#[test]
fn every_events_stack_is_in_its_chunk() {
    commit_while_sealing(true);
}

/// Shows that the model can fail.
#[test]
#[should_panic(expected = "chunk")]
fn without_the_wait_it_is_not() {
    commit_while_sealing(false);
}

/// A thread reads what is lent while the writer takes it back. A spare count keeps the memory, so that the model can
/// see a use after the writer's write, which stands for freeing it.
#[allow(unsafe_code)]
fn read_while_taking_back(wait_for_pins: bool) {
    loom::model(move || {
        let is_freed = Arc::new(AtomicU64::new(0));
        // Its `drop` uses an atomic, which loom does not allow while a failed model unwinds.
        let shared = Arc::new((Recording::default(), ManuallyDrop::new(Lent::new(is_freed.clone()))));
        let (in_thread, _kept) = (shared.clone(), is_freed.clone());
        let reader = thread::spawn(move || {
            let (recording, lent) = &*in_thread;
            let pinned = recording.generations.pin(&recording.pin);
            assert!(
                lent.get(&pinned).is_none_or(|is_freed| is_freed.load(Ordering::Relaxed) == 0),
                "used after it was freed"
            );
        });
        let (recording, lent) = &*shared;
        let wait = || {
            recording.generations.advance();
            if wait_for_pins {
                recording.pin.wait();
            }
            is_freed.store(1, Ordering::Relaxed);
        };
        // SAFETY: `is_freed` keeps the value alive, even where the model leaves out the wait.
        unsafe { lent.take_back(wait) };
        reader.join().unwrap();
    });
}

#[test]
fn what_is_lent_is_not_used_once_it_has_been_taken_back() {
    read_while_taking_back(true);
}

#[test]
#[should_panic(expected = "freed")]
fn without_the_wait_it_is() {
    read_while_taking_back(false);
}

#[test]
fn the_sample_queue_gives_whole_records_in_order() {
    loom::model(|| {
        // Room for one record, so the later ones are refused or wrap around.
        let queue = Arc::new(Queue::new(4));
        let in_handler = queue.clone();
        let handler = thread::spawn(move || (1..=3).filter(|&n| in_handler.push(&[n], &[n * 10])).collect::<Vec<_>>());
        let (mut record, mut popped) = (Vec::new(), Vec::new());
        let mut pop = || popped.extend(queue.pop(&mut record).then(|| record.clone()));
        (0..2).for_each(|_| pop());
        let pushed = handler.join().unwrap();
        pop();
        assert_eq!(popped, pushed.iter().map(|&n| vec![n, n * 10]).collect::<Vec<_>>());
    });
}
