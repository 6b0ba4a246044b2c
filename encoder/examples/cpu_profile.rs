//! A CPU profile. On two threads, `heavy` and `light` burn four CPU seconds in all, 3 to 1; a third sleeps in `idle`.
//!
//! `cargo run --release -p jfrkit-encoder --example cpu_profile -- OUT.jfr`, then `jfr view cpu-time-hot-methods OUT.jfr`

use std::error::Error;
use std::hint::black_box;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use cpu_time::ThreadTime;
use jfrkit_encoder::{Recorder, Sampling};

/// A loop with no call in it, even in a debug build, so that its function is the one that samples find on top.
macro_rules! spin {
    ($seed:expr, $shift:literal) => {{
        let (mut state, mut left): (u64, u32) = ($seed, 1_000_000);
        while left > 0 {
            state ^= state << $shift;
            state ^= state >> 7;
            left -= 1;
        }
        state
    }};
}

#[inline(never)]
fn heavy(seed: u64) -> u64 {
    spin!(seed, 13)
}

#[inline(never)]
fn light(seed: u64) -> u64 {
    spin!(seed, 17)
}

#[inline(never)]
fn idle(done: &Receiver<()>) {
    let _ = done.recv();
}

#[inline(never)]
fn work() {
    let (start, mut end) = (ThreadTime::now(), Duration::ZERO);
    for (function, millis) in [(heavy as fn(u64) -> u64, 300), (light, 100)].repeat(5) {
        end += Duration::from_millis(millis);
        while start.elapsed() < end {
            black_box(function(black_box(1)));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: cpu_profile OUT.jfr")?;
    let recorder = Recorder::builder().sampling(Sampling::default()).start(path)?;

    let named = |name: &str| thread::Builder::new().name(name.into());
    let (finished, done) = mpsc::channel();
    let sleeper = named("sleeper").spawn(move || idle(&done))?;
    for worker in [named("worker-1").spawn(work)?, named("worker-2").spawn(work)?] {
        worker.join().expect("a worker panicked");
    }
    drop(finished);
    sleeper.join().expect("the sleeper panicked");

    recorder.stop()?;
    Ok(())
}
