//! `cargo bench -p jfrkit-encoder --bench writer`. A time is the CPU time for 100 events, rotation included.

use std::hint::black_box;
use std::io;
use std::time::Duration;

use cpu_time::ThreadTime;
use criterion::{Criterion, Throughput};
use jfrkit_encoder::__private::{Extent, Omitted, Output, Pools, Record, TypeInfo};
use jfrkit_encoder::{Context, Event, Method, SizeBounds, SizeHeader, StackFrame, StackTrace, Thread, Writer};

const BATCH: i64 = 100;

#[derive(Event)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct OneField {
    value: i64,
}

#[derive(Event)]
struct ThreeFields {
    a: i32,
    b: i64,
    c: bool,
}

/// The same event and the same bytes, but with its bound hidden from the writer.
struct Unbounded<E>(E);

impl<E: Event> Record for Unbounded<E> {
    const FIELDS: Extent = Extent { max: usize::MAX, ..E::FIELDS };

    fn info() -> &'static TypeInfo<'static> {
        E::info()
    }

    fn fields_capacity(&self) -> usize {
        // As for a string, the size is known only now.
        black_box(self.0.fields_capacity())
    }

    fn encode_fields<O: Output>(&self, out: &mut O, pools: &mut dyn Pools) {
        self.0.encode_fields(out, pools);
    }
}

impl<E: Event> Event for Unbounded<E> {
    const SIZE: SizeBounds = SizeBounds::of_event(E::OMITTED, Self::FIELDS);
    const OMITTED: Omitted = E::OMITTED;
}

fn batches<E: Event>(criterion: &mut Criterion, name: &str, with_stack: bool, event: impl Fn(i64) -> E) {
    let thread = Thread::new("bench", 1);
    let stack = StackTrace::new((0..25).map(|line| StackFrame::new(Method::new("bench", "call"), Some(line))));
    let mut writer = Writer::new(io::sink());
    let mut group = criterion.benchmark_group("batch_of_100");
    group.throughput(Throughput::Elements(BATCH as u64)).bench_function(name, |bencher| {
        bencher.iter_custom(|batches| {
            let start = ThreadTime::now();
            for index in (0..batches).flat_map(|_| 0..BATCH) {
                let context = Context::at_unix_nanos(black_box(index * 1_000_000));
                let context = if with_stack { context.thread(&thread).stack_trace(&stack) } else { context };
                writer.write(&event(black_box(index)), context).unwrap();
            }
            start.elapsed()
        });
    });
}

fn main() {
    assert_eq!(OneField::SIZE.header(), SizeHeader::OneByte);
    assert_eq!(Unbounded::<OneField>::SIZE.header(), SizeHeader::RunTime);
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    batches(&mut criterion, "static_header", false, |value| OneField { value });
    batches(&mut criterion, "run_time_header", false, |value| Unbounded(OneField { value }));
    batches(&mut criterion, "three_fields_thread_and_stack", true, |b| ThreeFields { a: b as i32, b, c: true });
    criterion.final_summary();
}
