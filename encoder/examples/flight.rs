//! Flight mode: only the last 64 KB of events are kept, in memory, and a panic writes them out.
//!
//! `cargo run --release -p jfrkit-encoder --example flight -- OUT.jfr`, then `jfr print --events rust.Panic OUT.jfr`

use std::error::Error;
use std::thread;
use std::time::Duration;

use jfrkit_encoder::{Event, Recorder, Timer};

#[derive(Event)]
#[jfr(name = "shop.Sale")]
struct Sale {
    left_in_stock: u32,
}

#[inline(never)]
fn sell(mut stock: u32) {
    loop {
        let timer = Timer::start();
        stock = stock.checked_sub(1).expect("the stock has run out");
        thread::sleep(Duration::from_micros(20));
        timer.commit(&Sale { left_in_stock: stock });
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: flight OUT.jfr")?;
    // The stacks of CPU samples would take most of so small a limit.
    let recorder = Recorder::builder().without_sampling().max_size(64_000).dump_on_panic(path).start_in_memory()?;

    let seller = thread::Builder::new().name("seller".into()).spawn(|| sell(5_000))?;
    seller.join().expect_err("the seller ends with a panic");

    recorder.stop()?;
    Ok(())
}
