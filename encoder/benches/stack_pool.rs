//! The recorder's stack-trace pool beside a map behind one mutex, with stacks of 25 frames.
//!
//! `cargo bench -p jfrkit-encoder --bench stack_pool`. A time is the wall-clock time for each stack, over all threads.

#[allow(dead_code)]
#[path = "../src/recorder/stack_pool.rs"]
mod stack_pool;

mod atomics {
    pub(super) use std::sync::Mutex;
    pub(super) use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
}

use std::hint::black_box;
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, SamplingMode};
use foldhash::HashMap;

use self::stack_pool::StackPool;

/// About as many as a generation's pool takes before the chunk ends.
const DISTINCT: usize = 8192;
/// The stacks that the hits go round.
const HOT: usize = 256;
/// The stacks that one round of hits looks up.
const LOOKUPS: usize = 1 << 19;

type Stack = [u64; 26];

trait Pool: Sync {
    fn key_of(&self, stack: &Stack) -> u64;
    fn empty(&self);
}

impl Pool for StackPool {
    fn key_of(&self, stack: &Stack) -> u64 {
        self.intern(black_box(&stack[..]), || stack[1]).expect("the pool has room")
    }

    fn empty(&self) {
        self.clear();
    }
}

impl Pool for Mutex<HashMap<Box<[u64]>, u64>> {
    fn key_of(&self, stack: &Stack) -> u64 {
        let (stack, mut map) = (black_box(&stack[..]), self.lock().unwrap());
        map.get(stack).copied().unwrap_or_else(|| *map.entry(stack.into()).or_insert(stack[1]))
    }

    fn empty(&self) {
        self.lock().unwrap().clear();
    }
}

/// From the first thread's start to the last one's end; each thread is given its number.
fn on_threads(threads: usize, work: impl Fn(usize) + Sync) -> Duration {
    let ready = Barrier::new(threads);
    let timed = |number| {
        ready.wait();
        let start = Instant::now();
        work(number);
        (start, Instant::now())
    };
    thread::scope(|scope| {
        let handles: Vec<_> = (0..threads).map(|number| scope.spawn(move || timed(number))).collect();
        let spans = handles.into_iter().map(|handle| handle.join().unwrap());
        let (start, end) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap();
        end - start
    })
}

/// `round` interns `count` stacks.
fn measure(criterion: &mut Criterion, group: &str, id: BenchmarkId, count: usize, round: impl Fn() -> Duration) {
    criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(id, |bencher| {
        bencher.iter_custom(|stacks| {
            let rounds = stacks.div_ceil(count as u64);
            let total: Duration = (0..rounds).map(|_| round()).sum();
            total.mul_f64(stacks as f64 / (rounds * count as u64) as f64)
        });
    });
}

fn compare(criterion: &mut Criterion, name: &str, pool: &impl Pool, stacks: &[Stack]) {
    let intern = |stack| _ = black_box(pool.key_of(stack));
    for threads in [1, 2, 8] {
        let id = || BenchmarkId::new(name, threads);
        measure(criterion, "miss", id(), DISTINCT, || {
            pool.empty();
            on_threads(threads, |number| stacks.iter().skip(number).step_by(threads).for_each(intern))
        });
        measure(criterion, "hit", id(), LOOKUPS, || {
            on_threads(threads, |number| {
                stacks[..HOT].iter().cycle().skip(number).take(LOOKUPS / threads).for_each(intern)
            })
        });
    }
}

fn main() {
    // They differ in their innermost frame only.
    let stack = |index: usize| std::array::from_fn(|depth| (if depth == 1 { index << 12 } else { depth * 40 }) as u64);
    let stacks: Vec<Stack> = (0..DISTINCT).map(stack).collect();
    let (warm_up, time) = (Duration::from_millis(300), Duration::from_secs(1));
    let mut criterion =
        Criterion::default().sample_size(20).warm_up_time(warm_up).measurement_time(time).configure_from_args();
    compare(&mut criterion, "striped", &StackPool::full_sized(), &stacks);
    compare(&mut criterion, "one_mutex", &Mutex::default(), &stacks);
    criterion.final_summary();
}
