//! What allocates, and what is still in use: `churn` allocates and frees 900 MB, and `hoard` keeps 100 MB.
//!
//! `cargo run --release -p jfrkit-encoder --example heap_profile -- OUT.jfr`, and then
//! `jfrkit convert --profile alloc -o alloc.html OUT.jfr` or `--profile live`.

use std::alloc::System;
use std::error::Error;
use std::hint::black_box;

use jfrkit_encoder::{Recorder, SamplingAllocator};

#[global_allocator]
static ALLOCATOR: SamplingAllocator = SamplingAllocator::new(System);

/// Blocks of very different sizes, which come to a million bytes.
const SIZES: [(usize, usize); 4] = [(1000, 100), (100, 2_000), (10, 30_000), (1, 400_000)];

fn sizes(megabytes: usize) -> impl Iterator<Item = usize> {
    (0..megabytes).flat_map(|_| SIZES).flat_map(|(count, size)| std::iter::repeat_n(size, count))
}

#[inline(never)]
fn churn() {
    for size in sizes(900) {
        black_box(Vec::<u8>::with_capacity(size));
    }
}

#[inline(never)]
fn hoard(kept: &mut Vec<Vec<u8>>) {
    for size in sizes(100) {
        kept.push(black_box(Vec::with_capacity(size)));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: heap_profile OUT.jfr")?;
    let mut kept = Vec::with_capacity(sizes(100).count());
    // A short run needs a short interval. This one gives over a thousand samples of what is kept.
    let recorder = Recorder::builder().heap_sampling(32 << 10).start(path)?;
    churn();
    hoard(&mut kept);
    recorder.stop()?;
    black_box(kept);
    Ok(())
}
