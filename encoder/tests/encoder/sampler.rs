//! All waits here are in CPU time, so the machine's load does not matter.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use jfrkit_encoder::{ErrorKind, Event, Recorded, Recorder, Sampling, commit};
use jfrkit_fixtures::jdk;
use jfrkit_format_spec::jdk::{CPUTimeSamplesLost, ExecutionSample};

use crate::process::{alone, dumped, functions, settings_of, spawn_named, thread_name, wait_until};
use crate::recorder::{Step, stalled};
use crate::support::{JDKS, chunks, read, read_file, run_example};

const MILLISECOND: Duration = Duration::from_millis(1);

#[derive(Clone, Debug, Event)]
#[jfr(name = "jfrkit.CPUTimeSample")]
pub(crate) struct CPUTimeSample {
    pub(crate) failed: bool,
    sampling_period: u64,
}

/// Reads the CPU clock seldom. That call lets the scheduler switch between ticks, and under load a thread that makes it
/// all the time can exit before any tick has seen its last periods.
#[inline(never)]
pub(crate) fn burn(time: Duration) {
    let start = ThreadTime::now();
    while let Some(left) = time.checked_sub(start.elapsed()) {
        let end = Instant::now() + left.min(20 * MILLISECOND);
        while Instant::now() < end {
            black_box((0..black_box(2_000_u64)).map(black_box).sum::<u64>());
        }
    }
}

fn sampling(period: Duration) -> Recorder {
    Recorder::builder().sampling(Sampling::Period(period)).start_in_memory().unwrap()
}

fn samples_of(bytes: &[u8], name: &str) -> Vec<Recorded<CPUTimeSample>> {
    read(bytes).into_iter().filter(|sample| thread_name(sample) == name).collect()
}

pub(crate) fn cpu_time(samples: &[Recorded<CPUTimeSample>]) -> Duration {
    Duration::from_nanos(samples.iter().map(|sample| sample.event.sampling_period).sum())
}

/// On a busy machine the kernel can leave a thread's last periods unsignalled. That time is recorded without a thread.
fn assert_accounts_for(found: Duration, used: Duration, all: &[Recorded<CPUTimeSample>]) {
    let unsampled = cpu_time(&Vec::from_iter(all.iter().filter(|it| thread_name(it) == "[not sampled]").cloned()));
    let is_right = found > unsampled && found < used.mul_f64(1.1) && found + unsampled > used.mul_f64(0.9);
    assert!(is_right, "{found:?} and {unsampled:?} for {used:?}");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_cpu_profile_example() {
    let (path, _) = run_example("cpu_profile", &[]);
    let samples = read_file::<Recorded<CPUTimeSample>>(&path);
    let inside = |name: &str| {
        let has_it =
            |sample: &&Recorded<CPUTimeSample>| sample.stack_trace.iter().any(|stack| functions(stack).contains(&name));
        samples.iter().filter(has_it).cloned().collect::<Vec<_>>()
    };
    assert_accounts_for(cpu_time(&inside("work")), Duration::from_secs(4), &samples);
    assert!(cpu_time(&inside("heavy")) > 2 * cpu_time(&inside("light")) && !inside("light").is_empty());
    assert!(inside("idle").len() <= 1, "a thread that only starts may be caught once");

    assert!(inside("work").iter().all(|sample| !sample.stack_trace.as_ref().unwrap().truncated));
    assert_eq!(read_file::<ExecutionSample>(&path).len(), samples.iter().filter(|sample| !sample.event.failed).count());

    for (version, jdk) in JDKS.into_iter().map(|version| (version, jdk(version))) {
        assert!(jdk.jfr(&["print"], &path).contains("cpu_profile.heavy()"), "JDK {version}");
        for view in ["cpu-time-hot-methods", "hot-methods"].into_iter().filter(|_| version == 25) {
            let table = jdk.jfr(&["view", view], &path);
            let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
            for name in ["heavy", "light"] {
                // Frames of the standard library may be inlined on top.
                let count =
                    inside(name).iter().filter(|it| functions(it.stack_trace.as_ref().unwrap())[0] == name).count();
                let expected = format!("cpu_profile.{name}() {count} ");
                assert!(rows.iter().any(|row| row.starts_with(&expected)), "{expected}\n{table}");
            }
        }
    }
}

/// The period is shorter than the kernel's tick, so most of the time comes as overruns.
#[test]
fn periods_add_up_to_the_cpu_time_across_restarts() {
    alone(|_| {
        let recorder = sampling(MILLISECOND);
        let run = |name| spawn_named(name, || burn(500 * MILLISECOND)).join().unwrap();
        run("first");
        recorder.stop_sampling();
        run("unsampled");
        recorder.start_sampling(Sampling::Period(5 * MILLISECOND)).unwrap();
        let named_in_full = spawn_named("a name longer than the kernel keeps", || {
            commit(&Step { index: 0 });
            burn(500 * MILLISECOND);
        });
        named_in_full.join().unwrap();
        recorder.stop_sampling();

        let bytes = dumped(&recorder);
        for name in ["first", "a name longer than the kernel keeps"] {
            assert_accounts_for(cpu_time(&samples_of(&bytes, name)), 500 * MILLISECOND, &read(&bytes));
        }
        assert!(samples_of(&bytes, "unsampled").is_empty());
        assert!(settings_of(&bytes, "jfrkit.CPUTimeSample").contains(&"throttle=5 ms".into()));
        assert!(settings_of(&bytes, "jdk.ExecutionSample").contains(&"period=5 ms".into()));
    });
}

/// async-profiler's converter counts both of the JDK's types and, with `--cpu-time`, the samples whose state has key 254.
#[test]
fn a_sample_is_in_only_one_of_the_jdks_types() {
    alone(|_| {
        let recorder = sampling(MILLISECOND);
        burn(100 * MILLISECOND);
        recorder.stop_sampling();
        let bytes = dumped(&recorder);
        let samples = read::<ExecutionSample>(&bytes);
        assert!(!samples.is_empty() && samples.iter().all(|it| it.state.as_ref().unwrap().name == "STATE_RUNNABLE"));
        for chunk in chunks(&bytes) {
            let states = chunk.schema().type_named("jdk.types.ThreadState").unwrap().index() as u32;
            assert!(chunk.pools().entries(states).map(|(key, _)| key).eq([254]));
            assert!(chunk.schema().type_named("jdk.CPUTimeSample").is_none());
        }
    });
}

#[test]
fn the_period_follows_a_target_rate() {
    alone(|_| {
        let recorder = Recorder::builder().sampling(Sampling::Rate(20)).start_in_memory().unwrap();
        // It starts at 50 ms, for one busy core. This process keeps less than a fifth of one busy.
        wait_until(|| {
            thread::sleep(300 * MILLISECOND);
            let settings = settings_of(&dumped(&recorder), "jdk.ExecutionSample");
            let period = settings.iter().rev().find_map(|setting| setting.strip_prefix("period=")).unwrap();
            jfrkit_codegen::rules::parse_duration(period).unwrap() < 10 * MILLISECOND
        });
        spawn_named("busy", || burn(2000 * MILLISECOND)).join().unwrap();
        recorder.stop_sampling();
        let bytes = dumped(&recorder);
        assert_accounts_for(cpu_time(&samples_of(&bytes, "busy")), 2000 * MILLISECOND, &read(&bytes));
        assert!(settings_of(&bytes, "jfrkit.CPUTimeSample").contains(&"throttle=20/s".into()));
    });
}

#[test]
fn samples_that_find_their_queue_full_are_counted() {
    #[inline(never)]
    fn deep(levels: u32) -> u32 {
        if levels == 0 {
            burn(600 * MILLISECOND);
        }
        black_box(levels.checked_sub(1).map_or(0, deep))
    }

    alone(|_| {
        // The writer thread is stuck, and in lossless mode the sampler thread then waits for it.
        let builder = Recorder::builder().lossless(true).buffer_size(0);
        let (recorder, release) = stalled(builder.sampling(Sampling::Period(MILLISECOND)));
        spawn_named("deep", || deep(300) + deep(300)).join().unwrap();
        drop(release);
        recorder.stop_sampling();
        let lost = read::<CPUTimeSamplesLost>(&dumped(&recorder));
        assert!(lost.iter().any(|it| it.lost_samples > 0 && it.event_thread.as_ref().unwrap().name() == "deep"));
    });
}

#[test]
fn the_wall_clock_samples_threads_that_wait() {
    #[derive(jfrkit_encoder::Event)]
    #[jfr(name = "jfrkit.WallClockSample")]
    struct WallSample {
        sampling_period: u64,
    }

    #[inline(never)]
    fn doze(recorder: &Recorder) {
        let has_enough = || read::<WallSample>(&dumped(recorder)).len() > 300;
        wait_until(has_enough);
        black_box(());
    }

    alone(|_| {
        let recorder = Recorder::builder().wall_sampling(10 * MILLISECOND).start_in_memory().unwrap();
        doze(&recorder);
        recorder.stop_sampling();
        let samples = read::<Recorded<WallSample>>(&dumped(&recorder));
        let is_dozing =
            |it: &&Recorded<WallSample>| it.stack_trace.iter().any(|stack| functions(stack).contains(&"doze"));
        let thread = thread_name(samples.iter().find(is_dozing).unwrap());
        // Each sample stands for the whole periods since the one before, however late it came.
        let own = Vec::from_iter(samples.iter().filter(|it| thread_name(it) == thread));
        let between = own[own.len() - 1].start_time.duration_since(own[0].start_time).unwrap();
        let weight = Duration::from_nanos(own[1..].iter().map(|it| it.event.sampling_period).sum());
        assert!(weight.abs_diff(between) < 30 * MILLISECOND, "{weight:?} for {between:?}");
        assert!(samples.iter().all(|sample| !thread_name(sample).starts_with("jfrkit-")));
    });
}

#[test]
fn bad_options_and_a_foreign_handler_are_refused() {
    extern "C" fn foreign(_: c_int) {}

    alone(|folder| {
        let start = |sampling| Recorder::builder().sampling(sampling).start(folder.join("a.jfr")).unwrap_err().kind();
        assert_eq!([start(Sampling::Rate(0)), start(Sampling::Period(Duration::ZERO))], [ErrorKind::Invalid; 2]);
        let foreign = foreign as extern "C" fn(c_int) as libc::sighandler_t;
        // SAFETY: the handler does nothing.
        let install = || unsafe { libc::signal(libc::SIGPROF, foreign) };
        install();
        assert_eq!(start(Sampling::default()), ErrorKind::Busy);
        assert_eq!((install(), folder.read_dir().unwrap().count()), (foreign, 0));
    });
}

/// Loads two libraries, runs code in one, and unloads them.
fn use_a_library() {
    // SAFETY: the symbol is `double erf(double)`, and is called only while its library is open.
    unsafe {
        let library = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW);
        let other = libc::dlopen(c"libresolv.so.2".as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null() && !other.is_null());
        let erf: extern "C" fn(f64) -> f64 = std::mem::transmute(libc::dlsym(library, c"erf".as_ptr()));
        black_box((0..5_000).map(|index| erf(f64::from(index) / 5e3)).sum::<f64>());
        libc::dlclose(other);
        libc::dlclose(library);
    }
}

#[test]
fn threads_that_allocate_panic_load_libraries_start_and_exit() {
    alone(|_| {
        std::panic::set_hook(Box::new(|info| {
            if info.payload_as_str() != Some("on purpose") {
                eprintln!("{info}");
            }
        }));
        let recorder = Recorder::builder().max_chunk_age(50 * MILLISECOND).start_in_memory().unwrap();
        let jobs: [(&str, fn()); 5] = [
            ("allocate", || drop(black_box((0..200).map(|len| vec![1_u8; len * 100]).collect::<Vec<_>>()))),
            ("panic", || drop(std::panic::catch_unwind(|| panic!("on purpose")))),
            ("load", use_a_library),
            ("spawn", || thread::spawn(|| burn(MILLISECOND)).join().unwrap()),
            ("commit", || thread::spawn(|| commit(&Traced)).join().unwrap()),
        ];
        let done = Arc::new(AtomicBool::new(false));
        let threads = jobs.map(|(name, job)| {
            let done = done.clone();
            spawn_named(name, move || std::iter::repeat_with(job).find(|()| done.load(Ordering::Relaxed)))
        });
        let (cpu, mut restarted) = (ProcessTime::now(), Instant::now() - Duration::from_secs(1));
        wait_until(|| {
            if restarted.elapsed() > 100 * MILLISECOND {
                recorder.start_sampling(Sampling::Period(MILLISECOND)).unwrap();
                restarted = Instant::now();
            }
            cpu.elapsed() > Duration::from_secs(5)
        });
        done.store(true, Ordering::Relaxed);
        threads.into_iter().for_each(|thread| _ = thread.join().unwrap());
        recorder.stop_sampling();

        let bytes = dumped(&recorder);
        for name in ["allocate", "panic", "load"] {
            assert!(samples_of(&bytes, name).len() > 10, "{name}");
        }
        let allocating = samples_of(&bytes, "allocate");
        let complete =
            allocating.iter().filter(|sample| sample.stack_trace.as_ref().is_some_and(|stack| !stack.truncated));
        assert!(complete.count() * 100 >= allocating.len() * 95, "stacks go through libc");
        assert!(chunks(&bytes).iter().all(|chunk| chunk.events().all(|event| event.is_ok())));
        recorder.stop().unwrap();
    });
}

#[derive(jfrkit_encoder::Event)]
struct Traced;
