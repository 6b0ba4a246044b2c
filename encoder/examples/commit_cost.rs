//! The cost of one commit in nanoseconds, with the writer running and nothing dropped: the best of five rounds of three
//! million three-field events, and of a twentieth as many with a stack of about 25 frames.
//!
//! `cargo run --release -p jfrkit-encoder --example commit_cost -- OUT.jfr [MILLIONS]`

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use jfrkit_encoder::{Event, Recorder, commit};

#[derive(Event)]
#[jfr(name = "shop.Tick", stack_trace = false)]
struct Tick {
    a: i32,
    b: i64,
    c: bool,
}

#[derive(Event)]
#[jfr(name = "shop.TracedTick")]
struct TracedTick {
    a: i32,
    b: i64,
    c: bool,
}

#[derive(Event)]
#[jfr(name = "shop.DisabledTick", enabled = false)]
struct DisabledTick {
    a: i32,
    b: i64,
    c: bool,
}

#[inline(never)]
fn nanos_each<E: Event>(count: i64, event: impl Fn(i32, i64) -> E) -> f64 {
    let start = Instant::now();
    for index in 0..count {
        commit(&event(index as i32 & 1023, index));
    }
    start.elapsed().as_nanos() as f64 / count as f64
}

#[inline(never)]
fn traced(extra_frames: u32, count: i64) -> f64 {
    match black_box(extra_frames) {
        0 => black_box(nanos_each(count, |a, b| TracedTick { a, b, c: true })),
        _ => black_box(traced(extra_frames - 1, count)),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let path = arguments.next().ok_or("usage: commit_cost OUT.jfr [MILLIONS]")?;
    let millions: f64 = arguments.next().map_or(Ok(3.0), |text| text.to_string_lossy().parse())?;
    let count = ((millions * 1e6) as i64).max(20);
    // Any time spent waiting for the writer counts towards the cost.
    let recorder = Recorder::builder().without_sampling().lossless(true).start(path)?;

    let [mut plain, mut with_stack, mut disabled] = [f64::MAX; 3];
    for _ in 0..5 {
        plain = plain.min(nanos_each(count, |a, b| Tick { a, b, c: true }));
        with_stack = with_stack.min(traced(16, count / 20));
        disabled = disabled.min(nanos_each(count, |a, b| DisabledTick { a, b, c: true }));
    }

    let dropped = recorder.stop()?.dropped_events();
    println!(
        "commit_ns {plain:.1}\ncommit_with_stack_ns {with_stack:.1}\ndisabled_ns {disabled:.1}\ndropped {dropped}"
    );
    Ok(())
}
