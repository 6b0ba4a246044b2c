//! What the sampling allocator adds to an allocation and its free, beside the bare allocator and dhat, and how near its
//! total is to dhat's exact one.
//!
//! Each is called directly, in turns, and the best of many rounds counts. A difference of a nanosecond is below what
//! separate runs can show.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::time::Instant;

use jfrkit_decoder::Recording;
use jfrkit_encoder::{Recorder, SamplingAllocator};
use jfrkit_format_spec::jdk::ObjectAllocationSample;

#[global_allocator]
static SAMPLING: SamplingAllocator = SamplingAllocator::new(System);

const ROUNDS: usize = 200;
const BLOCKS: usize = 100_000;
/// So many blocks are live at a time.
const WINDOW: usize = 256;

fn layout(index: usize) -> Layout {
    Layout::from_size_align(16 << (index * 7 % 5), 8).expect("the size is small")
}

#[inline(never)]
fn nanos_each(allocator: &impl GlobalAlloc) -> f64 {
    let (mut live, start) = ([std::ptr::null_mut::<u8>(); WINDOW], Instant::now());
    for index in 0..BLOCKS + WINDOW {
        let place = &mut live[index % WINDOW];
        // SAFETY: each block is freed once, with the layout that it was allocated with, and none is read.
        unsafe {
            index.checked_sub(WINDOW).inspect(|&earlier| allocator.dealloc(*place, layout(earlier)));
            if index < BLOCKS {
                *place = black_box(allocator.alloc(layout(index)));
            }
        }
    }
    start.elapsed().as_nanos() as f64 / BLOCKS as f64
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let recorder = Recorder::builder().heap_sampling(512 << 10).start_in_memory()?;
    let [mut bare, mut sampling] = [f64::MAX; 2];
    for _ in 0..ROUNDS {
        (bare, sampling) = (bare.min(nanos_each(&System)), sampling.min(nanos_each(&SAMPLING)));
    }
    let mut bytes = Vec::new();
    recorder.dump_to(&mut bytes)?;
    recorder.stop()?;
    let samples = Recording::from_bytes(bytes).typed().collect::<Result<Vec<ObjectAllocationSample>, _>>()?;
    let sampled: i64 = samples.iter().map(|sample| sample.weight).sum();

    let _profiler = dhat::Profiler::builder().testing().build();
    let with_dhat = nanos_each(&dhat::Alloc);
    let exact = dhat::HeapStats::get().total_bytes * ROUNDS as u64;
    println!("bare {bare:.2} ns, sampling {sampling:.2} ns ({:+.2}), dhat {with_dhat:.0} ns", sampling - bare);
    println!("sampled {sampled} bytes, dhat {exact} ({:+.2}%)", (sampled as f64 / exact as f64 - 1.0) * 100.0);
    Ok(())
}
