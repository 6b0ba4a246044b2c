//! Lock contention: `waiter` waits for a lock that `holder` has, and a thread dump is taken meanwhile.
//!
//! `cargo run --release -p jfrkit-encoder --example contention -- OUT.jfr`, then `jfr print OUT.jfr`

use std::error::Error;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use jfrkit_encoder::Recorder;
use jfrkit_encoder::sync::{self, Mutex};

struct Vault {
    coins: u32,
}

static VAULT: Mutex<Vault> = Mutex::new(Vault { coins: 0 });
static LOCKED: Barrier = Barrier::new(2);

#[inline(never)]
fn hold() {
    let mut vault = VAULT.lock().unwrap();
    LOCKED.wait();
    while !sync::thread_dump().contains("waiting to lock") {
        thread::sleep(Duration::from_millis(1));
    }
    sync::record_thread_dump();
    thread::sleep(Duration::from_millis(200));
    vault.coins += 1;
}

#[inline(never)]
fn wait() {
    LOCKED.wait();
    VAULT.lock().unwrap().coins += 1;
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: contention OUT.jfr")?;
    let recorder = Recorder::builder().start(path)?;

    let named = |name: &str| thread::Builder::new().name(name.into());
    for thread in [named("holder").spawn(hold)?, named("waiter").spawn(wait)?] {
        thread.join().expect("a thread panicked");
    }

    recorder.stop()?;
    Ok(())
}
