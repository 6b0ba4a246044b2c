//! What leaving the recorder on costs. The `commit_cost` example measures single commits.
//!
//! `cargo bench -p jfrkit-encoder --bench recorder [-- sampling | memory | locks]`

use std::error::Error;
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use cpu_time::ProcessTime;
use jfrkit_decoder::Recording;
use jfrkit_encoder::{Event, Recorder, Sampling, commit, sync};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Pairs of short rounds, since a machine's speed drifts by more than the effect.
const PAIRS: usize = 41;

/// A fixed amount of work, some 25 frames down.
#[inline(never)]
fn work(depth: u32) -> u64 {
    match black_box(depth) {
        0 => (0..150_000_000).fold(black_box(1), |state: u64, index| (state ^ state >> 7).wrapping_add(index)),
        _ => black_box(work(depth - 1)),
    }
}

/// Wall-clock time, and the CPU time of all threads.
fn timed_work() -> [Duration; 2] {
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    work(16);
    [wall.elapsed(), cpu.elapsed()]
}

fn sampling() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("sampling.jfr");
    let recorder = Recorder::builder().without_sampling().start(&path)?;
    let (mut ratios, mut sampled_cpu) = ([Vec::new(), Vec::new()], Duration::ZERO);
    for _ in 0..PAIRS {
        let plain = timed_work();
        recorder.start_sampling(Sampling::default())?;
        let sampled = timed_work();
        recorder.stop_sampling();
        // Naming the stacks falls outside the rounds here; the last figure has it.
        recorder.flush()?;
        sampled_cpu += sampled[1];
        (0..2).for_each(|clock| ratios[clock].push(sampled[clock].div_duration_f64(plain[clock])));
    }
    recorder.stop()?;
    for (clock, mut ratios) in ["wall", "cpu"].into_iter().zip(ratios) {
        ratios.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quarter| (ratios[PAIRS * quarter / 4] - 1.0) * 100.0);
        println!("slowdown_{clock}_percent {median:.2} (quartiles {low:.2} to {high:.2})");
    }
    let periods = Recording::open(&path)?.typed::<CpuTimeSample>().map(|sample| Ok(sample?.sampling_period));
    let accounted = Duration::from_nanos(periods.sum::<Result<_>>()?);
    println!("accounted_percent {:.1}", accounted.div_duration_f64(sampled_cpu) * 100.0);

    // The recorder's own threads, with flushes and all, beside one busy thread.
    let recorder = Recorder::builder().sampling(Sampling::default()).start(&path)?;
    let (wall, process, own) = (Instant::now(), ProcessTime::now(), cpu_time::ThreadTime::now());
    while wall.elapsed() < Duration::from_secs(5) {
        work(16);
    }
    let others = process.elapsed().saturating_sub(own.elapsed());
    println!("recorder_threads_percent_of_a_core {:.2}", others.div_duration_f64(wall.elapsed()) * 100.0);
    Ok(recorder.stop().map(drop)?)
}

#[derive(Event)]
#[jfr(name = "jfrkit.CPUTimeSample")]
struct CpuTimeSample {
    sampling_period: u64,
}

#[derive(Event)]
struct Request {
    id: u64,
    #[jfr(pooled)]
    route: String,
}

/// Each path has a stack of its own.
#[inline(never)]
fn branch<const SIDE: u64>(path: u64, depth: u32) -> u64 {
    match depth {
        0 => commit(&Request { id: path, route: format!("/items/{path}") }),
        _ => _ = black_box([branch::<0>, branch::<1>])[(path >> depth & 1) as usize](path, depth - 1),
    }
    black_box(SIDE)
}

fn resident_megabytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1e3)
}

/// Threads come and go, and stacks and pooled strings keep being new; for a minute, or for `$MEMORY_SECONDS`.
fn memory() -> Result {
    let seconds: u64 = std::env::var("MEMORY_SECONDS").map_or(Ok(60), |text| text.parse())?;
    let folder = tempfile::tempdir()?;
    let builder = Recorder::builder().sampling(Sampling::default()).max_size(32 << 20);
    let (recorder, done) = (builder.start(folder.path().join("memory.jfr"))?, AtomicBool::new(false));
    let (events, measured) = thread::scope(|scope| {
        let load = scope.spawn(|| {
            let mut next = 0;
            while !done.load(Ordering::Relaxed) {
                thread::spawn(move || (next..next + 1000).for_each(|path| _ = branch::<0>(path, 20))).join().unwrap();
                next += 1000;
            }
            next
        });
        let measured = (1..=6).try_for_each(|step| -> Result {
            thread::sleep(Duration::from_secs(seconds / 6));
            println!("resident_mb_at_{}s {:.1}", step * (seconds / 6), resident_megabytes()?);
            Ok(())
        });
        done.store(true, Ordering::Relaxed);
        (load.join().unwrap(), measured)
    });
    println!("events {events}\ndropped {}", recorder.stop()?.dropped_events());
    measured
}

fn locks() -> Result {
    fn nanos_each(lock_once: impl Fn()) -> f64 {
        let round = |_| {
            let start = Instant::now();
            (0..2_000_000).for_each(|_| lock_once());
            start.elapsed().as_nanos() as f64 / 2e6
        };
        (0..5).map(round).fold(f64::MAX, f64::min)
    }
    let (theirs, ours) = (std::sync::Mutex::new(0_u64), sync::Mutex::new(0_u64));
    println!("uncontended_std_mutex_ns {:.1}", nanos_each(|| *black_box(&theirs).lock().unwrap() += 1));
    println!("uncontended_mutex_ns {:.1}", nanos_each(|| *black_box(&ours).lock().unwrap() += 1));
    Ok(())
}

fn main() -> Result {
    let (flags, chosen): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    // `cargo test --all-targets` runs this too, without the flag.
    let is_wanted =
        |name| flags.contains(&"--bench".into()) && (chosen.is_empty() || chosen.iter().any(|it| it == name));
    let parts = [("locks", locks as fn() -> Result), ("sampling", sampling), ("memory", memory)];
    parts.into_iter().filter(|(name, _)| is_wanted(*name)).try_for_each(|(_, run)| run())
}
