//! Shows that lock analysis grows linearly: each case runs at three sizes, each with ten times the frames and locks of
//! the one before, and the throughput should stay level.

use std::fmt::Write;
use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};

/// Each thread takes a lock in every frame, and waits for the outermost lock of the next. The last closes the cycle.
fn dump(threads: usize, frames: usize) -> String {
    // Scattered, as the addresses of objects are.
    let address = |thread: usize, frame: usize| ((thread * frames + frame) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut text = String::new();
    for thread in 0..threads {
        let awaited = address((thread + 1) % threads, frames - 1);
        writeln!(text, "\"worker-{thread}\" #{thread} prio=5 tid=0x1 nid=1 waiting for monitor entry").unwrap();
        writeln!(text, "   java.lang.Thread.State: BLOCKED (on object monitor)").unwrap();
        writeln!(text, "\tat Shop.take(Shop.java:1)\n\t- waiting to lock <{awaited:#018x}> (a Shelf)").unwrap();
        for frame in 0..frames {
            let held = address(thread, frame);
            writeln!(text, "\tat Shop.step(Shop.java:{frame})\n\t- locked <{held:#018x}> (a Shelf)").unwrap();
        }
        text.push('\n');
    }
    text
}

fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("locks");
    group.sample_size(20);
    for locks in [1_000, 10_000, 100_000] {
        group.throughput(Throughput::Elements(locks as u64));
        for (shape, text) in [("deep stacks", dump(10, locks / 10)), ("many threads", dump(locks / 10, 10))] {
            assert!(jfrkit::locks::parse_thread_dump(&text).has_deadlock());
            group.bench_function(BenchmarkId::new(shape, locks), |bencher| {
                bencher.iter(|| jfrkit::locks::parse_thread_dump(black_box(&text)));
            });
        }
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    growth(&mut criterion);
    criterion.final_summary();
}
