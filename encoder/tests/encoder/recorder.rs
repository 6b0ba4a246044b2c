use std::cell::RefCell;
use std::sync::{Arc, Barrier, OnceLock, mpsc};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use jfrkit_encoder::{
    ErrorKind, Event, Period, Recorded, Recorder, RecorderBuilder, Settings, Timer, commit, is_enabled,
};
use jfrkit_format_spec::jdk::DataLoss;

use crate::process::{alone, dumped, settings_of, spawn_named, thread_name, wait_until};
use crate::support::{chunks, read, read_file, run_example};

#[derive(Debug, PartialEq, Event)]
#[jfr(name = "test.Step", stack_trace = false)]
pub(crate) struct Step {
    pub(crate) index: u64,
}

#[derive(Debug, PartialEq, Event)]
#[jfr(name = "test.Slow", threshold = "1 h", enabled = false)]
struct Slow {
    #[jfr(pooled)]
    text: String,
}

pub(crate) fn steps(bytes: &[u8]) -> Vec<u64> {
    read::<Step>(bytes).into_iter().map(|step| step.index).collect()
}

#[test]
fn events_of_idle_exited_and_exiting_threads_arrive() {
    struct CommitsOnExit;
    impl Drop for CommitsOnExit {
        fn drop(&mut self) {
            commit(&Step { index: 3 });
        }
    }
    thread_local!(static ON_EXIT: RefCell<Option<CommitsOnExit>> = const { RefCell::new(None) });

    alone(|folder| {
        commit(&Step { index: 0 });
        let (path, before) = (folder.join("a.jfr"), SystemTime::now());
        let recorder = Recorder::builder().start(&path).unwrap();
        let committed = Arc::new(Barrier::new(2));
        let in_thread = committed.clone();
        spawn_named("an idle thread with a long name", move || {
            commit(&Step { index: 1 });
            in_thread.wait();
            in_thread.wait();
        });
        committed.wait();
        let exiting = spawn_named("exited", || {
            // Set first, so that it is destroyed after the recorder's own thread-local.
            ON_EXIT.set(Some(CommitsOnExit));
            commit(&Step { index: 2 });
        });
        exiting.join().unwrap();
        recorder.stop().unwrap();
        commit(&Step { index: 4 });

        let events = read_file::<Recorded<Step>>(&path);
        let found: Vec<_> = events.iter().map(|it| (it.event.index, thread_name(it))).collect();
        assert_eq!(found, [(1, "an idle thread with a long name"), (2, "exited"), (3, "exited")]);
        let margin = Duration::from_millis(50);
        assert!(events.iter().all(|it| (before - margin..SystemTime::now() + margin).contains(&it.start_time)));
        assert_eq!(folder.read_dir().unwrap().count(), 1, "the repository is removed");
    });
}

#[test]
fn settings_hold_for_one_recording() {
    alone(|_| {
        let slow = |text: &str| Slow { text: text.into() };
        let first = Recorder::builder().configure::<Step>(Settings::new().enabled(false)).start_in_memory().unwrap();
        assert_eq!(Recorder::builder().start_in_memory().unwrap_err().kind(), ErrorKind::Busy);
        assert!(!is_enabled::<Slow>() && !is_enabled::<Step>());
        commit(&slow("disabled"));
        let bytes = dumped(&first);
        assert_eq!(read::<Slow>(&bytes), []);
        assert_eq!(settings_of(&bytes, "test.Slow"), ["enabled=false", "threshold=3600 s", "stackTrace=true"]);
        drop(first);

        let second = Recorder::builder()
            .configure::<Slow>(Settings::new().enabled(true).stack_trace(false))
            .configure_named("test.Step", Settings::new().threshold(Duration::from_millis(20)))
            .start_in_memory()
            .unwrap();
        Timer::start().commit_with(|| -> Slow { unreachable!("it is under the threshold") });
        commit(&slow("instant"));
        let (outer, timer, inner) = (Instant::now(), Timer::start(), Instant::now());
        thread::sleep(Duration::from_millis(30));
        let at_least = inner.elapsed();
        timer.commit(&Step { index: 7 });
        let at_most = outer.elapsed();

        let bytes = dumped(&second);
        let slows = read::<Recorded<Slow>>(&bytes);
        assert_eq!((slows.len(), &slows[0].event, &slows[0].stack_trace), (1, &slow("instant"), &None));
        let duration = read::<Recorded<Step>>(&bytes)[0].duration;
        assert!((at_least.mul_f64(0.99)..at_most.mul_f64(1.01)).contains(&duration), "{duration:?} for {at_least:?}");
        assert_eq!(settings_of(&bytes, "test.Step"), ["enabled=true", "threshold=20 ms", "stackTrace=false"]);
    });
}

#[test]
fn periodic_events_come_by_time_or_by_chunk() {
    #[derive(Event)]
    #[jfr(name = "test.Edge", period = "beginChunk")]
    struct Edge;

    alone(|_| {
        let mut turns = 0;
        let recorder = Recorder::builder()
            .configure::<Step>(Settings::new().period(Period::Every(Duration::from_millis(5))))
            .periodic(move || {
                turns += 1;
                Step { index: turns }
            })
            .periodic(|| Edge)
            .start_in_memory()
            .unwrap();
        let start = Instant::now();
        wait_until(|| steps(&dumped(&recorder)).len() >= 5);
        let bytes = dumped(&recorder);
        assert!(steps(&bytes).starts_with(&[1, 2, 3, 4, 5]));
        assert!(steps(&bytes).len() as u128 <= start.elapsed().as_millis() / 5 + 100);
        assert!(chunks(&bytes).iter().all(|chunk| chunk.events_named("test.Edge").count() == 1));
        assert!(settings_of(&bytes, "test.Step").contains(&"period=5 ms".into()));
    });
}

/// A recorder whose writer thread is stuck, as on a slow disk, until the sender is dropped.
pub(crate) fn stalled(builder: RecorderBuilder) -> (Recorder, mpsc::Sender<()>) {
    #[derive(Event)]
    #[jfr(period = "beginChunk")]
    struct Stall;
    let (release, released) = mpsc::channel();
    let stall = move || released.recv().map_or(Stall, |()| Stall);
    (builder.periodic(stall).start_in_memory().unwrap(), release)
}

#[test]
fn what_a_full_buffer_drops_is_counted() {
    alone(|_| {
        let (recorder, release) = stalled(Recorder::builder().without_sampling().buffer_size(10_000));
        (0..20_000).for_each(|index| commit(&Step { index }));
        drop(release);
        recorder.flush().unwrap();
        commit(&Step { index: 20_000 });
        let bytes = dumped(&recorder);
        let (summary, kept) = (recorder.stop().unwrap(), steps(&bytes));
        assert!(summary.dropped_events() > 15_000 && kept.last() == Some(&20_000));
        assert_eq!(kept.len() as u64 + summary.dropped_events(), 20_001);
        let losses = read::<DataLoss>(&bytes);
        assert_eq!(losses.iter().map(|loss| loss.amount).sum::<u64>(), summary.dropped_bytes());
        assert_eq!(losses.last().unwrap().total, summary.dropped_bytes());
        assert!((8..20).contains(&(summary.dropped_bytes() / summary.dropped_events())));
    });
}

#[test]
fn pooled_values_count_against_the_buffer() {
    #[derive(Event)]
    #[jfr(stack_trace = false)]
    struct Page {
        #[jfr(pooled)]
        text: String,
    }
    let commit_pages = || (0..100).for_each(|index| commit(&Page { text: format!("{index:4000}") }));

    alone(|_| {
        let (recorder, release) = stalled(Recorder::builder().without_sampling().buffer_size(10_000));
        commit_pages();
        drop(release);
        let kept = read::<Page>(&dumped(&recorder)).len() as u64;
        assert_eq!((kept, recorder.stop().unwrap().dropped_events()), (3, 97));

        let recorder =
            Recorder::builder().without_sampling().buffer_size(10_000).lossless(true).start_in_memory().unwrap();
        commit_pages();
        assert_eq!(read::<Page>(&dumped(&recorder)).len(), 100);
    });
}

#[test]
fn a_lossless_commit_waits() {
    alone(|_| {
        let (recorder, release) =
            stalled(Recorder::builder().without_sampling().buffer_size(10_000).lossless(true).max_chunk_size(20_000));
        let committer = thread::spawn(|| (0..20_000).for_each(|index| commit(&Step { index })));
        thread::sleep(Duration::from_millis(200));
        assert!(!committer.is_finished());
        drop(release);
        committer.join().unwrap();
        let bytes = dumped(&recorder);
        assert!(steps(&bytes).into_iter().eq(0..20_000));
        assert!(chunks(&bytes).len() > 4, "chunks end by size");
        assert_eq!(recorder.stop().unwrap().dropped_events(), 0);
    });
}

#[test]
fn an_event_larger_than_the_buffer_arrives() {
    alone(|_| {
        #[derive(Event)]
        struct Large {
            text: String,
        }
        let recorder = Recorder::builder().without_sampling().buffer_size(1000).start_in_memory().unwrap();
        commit(&Large { text: "x".repeat(1 << 20) });
        assert_eq!(read::<Large>(&dumped(&recorder))[0].text.len(), 1 << 20);
    });
}

#[test]
fn write_errors_reach_the_caller() {
    alone(|folder| {
        for unusable in [folder.join("missing/a.jfr"), folder.to_owned()] {
            assert_eq!(Recorder::builder().start(unusable).unwrap_err().kind(), ErrorKind::Io);
        }

        // A file takes the place of the repository for one chunk.
        let path = folder.join("a.jfr");
        let recorder = Recorder::builder().flush_interval(Duration::MAX).start(&path).unwrap();
        let repository = recorder.repository().unwrap().to_owned();
        fs::remove_dir_all(&repository).unwrap();
        fs::write(&repository, "").unwrap();
        commit(&Step { index: 1 });
        assert!(recorder.dump(folder.join("b.jfr")).unwrap_err().to_string().contains("a.jfr.chunks"));
        assert!(!folder.join("b.jfr").exists());
        fs::remove_file(&repository).unwrap();
        commit(&Step { index: 2 });
        assert_eq!(recorder.stop().unwrap_err().kind(), ErrorKind::Io);
        assert_eq!(read_file::<Step>(&path), [Step { index: 2 }]);
        assert!(read_file::<DataLoss>(&path)[0].amount > 0);

        // The destination cannot be written, so the chunks stay.
        let recorder = Recorder::builder().start(folder.join("c.jfr")).unwrap();
        let repository = recorder.repository().unwrap().to_owned();
        commit(&Step { index: 3 });
        fs::create_dir(folder.join("c.jfr")).unwrap();
        assert!(recorder.stop().unwrap_err().to_string().contains("the chunks are still in"));
        assert_eq!(read_file::<Step>(&repository), [Step { index: 3 }]);
    });
}

/// The limit on a file's size stands for a disk that has filled up.
#[test]
#[cfg(unix)]
#[allow(unsafe_code)]
fn what_was_flushed_outlives_a_full_disk() {
    alone(|folder| {
        let path = folder.join("a.jfr");
        let recorder = Recorder::builder().flush_interval(Duration::MAX).start(&path).unwrap();
        commit(&Step { index: 0 });
        recorder.flush().unwrap();
        // SAFETY: the pointer is to a live value, and this process is the test's own.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 50_000, rlim_max: 50_000 });
        }
        (1..10_000).for_each(|index| commit(&Step { index }));
        assert_eq!(recorder.stop().unwrap_err().io_error().unwrap().kind(), std::io::ErrorKind::FileTooLarge);
        assert_eq!(read_file::<Step>(&path), [Step { index: 0 }]);
        assert!(read_file::<DataLoss>(&path)[0].amount > 50_000, "the file says that it is incomplete");
        assert_eq!(folder.read_dir().unwrap().count(), 1);
    });
}

#[test]
fn a_repository_that_a_cleaner_removes_is_made_again_and_the_loss_is_told() {
    alone(|folder| {
        let path = folder.join("a.jfr");
        let recorder = Recorder::builder().flush_interval(Duration::MAX).start(&path).unwrap();
        commit(&Step { index: 1 });
        let removed = dumped(&recorder).len() as u64;
        fs::remove_dir_all(recorder.repository().unwrap()).unwrap();
        commit(&Step { index: 2 });
        assert!(recorder.flush().unwrap_err().to_string().contains("something else has removed some"));
        assert_eq!(recorder.summary().dropped_bytes(), removed);
        assert_eq!(read_file::<Step>(recorder.repository().unwrap()), [Step { index: 2 }]);
        assert!(!recorder.stop().unwrap_err().to_string().contains("still in"));
        assert_eq!(
            (read_file::<Step>(&path), read_file::<DataLoss>(&path)[0].total),
            (vec![Step { index: 2 }], removed)
        );
    });
}

#[test]
fn a_large_recording_is_moved_to_its_file_and_stays_whole_if_that_fails() {
    #[derive(Event)]
    #[jfr(name = "test.Bulk", stack_trace = false)]
    struct Bulk {
        index: u32,
        text: String,
    }

    alone(|folder| {
        for (name, is_blocked) in [("a.jfr", false), ("b.jfr", true)] {
            let recorder = Recorder::builder().lossless(true).max_chunk_size(1 << 20).start(folder.join(name)).unwrap();
            let repository = recorder.repository().unwrap().to_owned();
            (0..200).for_each(|index| commit(&Bulk { index, text: "x".repeat(100_000) }));
            if is_blocked {
                fs::create_dir(folder.join(name)).unwrap();
            }
            assert_eq!(recorder.stop().is_err(), is_blocked);
            let kept = read_file::<Bulk>(if is_blocked { repository.clone() } else { folder.join(name) });
            assert!(kept.iter().map(|bulk| bulk.index).eq(0..200) && repository.exists() == is_blocked);
        }
    });
}

#[test]
fn a_hook_that_would_wait_for_itself_is_refused() {
    static RECORDER: OnceLock<Recorder> = OnceLock::new();

    alone(|_| {
        let hook = || Step { index: RECORDER.get().is_some_and(|recorder| recorder.flush().is_err()).into() };
        let recorder = Recorder::builder().periodic(hook).start_in_memory().unwrap();
        assert!(steps(&dumped(RECORDER.get_or_init(|| recorder))).contains(&1));
    });
}

#[test]
fn a_clash_of_names_or_a_failed_hook_is_reported_and_spoils_nothing_else() {
    #[derive(Event)]
    #[jfr(name = "test.Step")]
    struct Rival;

    alone(|folder| {
        let path = folder.join("a.jfr");
        let recorder = Recorder::builder().start(&path).unwrap();
        commit(&Step { index: 1 });
        commit(&Rival);
        assert!(recorder.stop().unwrap_err().to_string().contains("two different types have the name test.Step"));
        assert_eq!(read_file::<Step>(&path), [Step { index: 1 }]);

        let recorder = Recorder::builder().periodic(|| -> Rival { panic!("a test") }).start(&path).unwrap();
        recorder.dump(folder.join("b.jfr")).unwrap();
        assert_eq!(recorder.stop().unwrap_err().to_string(), "the periodic hook for test.Step panicked");
    });
}

#[test]
#[cfg(not(native))]
fn sampling_says_that_it_is_unsupported() {
    alone(|folder| {
        let started = Recorder::builder().sampling(jfrkit_encoder::Sampling::default()).start(folder.join("a.jfr"));
        assert_eq!(started.unwrap_err().kind(), ErrorKind::Unsupported);
        assert_eq!(folder.read_dir().unwrap().count(), 0);
    });
}

#[test]
fn the_commit_cost_example() {
    let (path, printed) = run_example("commit_cost", &["0.002"]);
    let names: Vec<_> = printed.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["commit_ns", "commit_with_stack_ns", "disabled_ns", "dropped"]);
    let chunks = chunks(&fs::read(&path).unwrap());
    let count = |name| chunks.iter().map(|chunk| chunk.events_named(name).count()).sum::<usize>();
    assert_eq!(["shop.Tick", "shop.TracedTick", "shop.DisabledTick"].map(count), [10_000, 500, 0]);

    #[derive(Event)]
    #[jfr(name = "shop.TracedTick")]
    struct TracedTick;
    let stack = read_file::<Recorded<TracedTick>>(&path).pop().unwrap().stack_trace.unwrap();
    let called = stack.frames.iter().filter(|frame| frame.frame_type.as_ref().unwrap().description == "Native");
    assert!((23..32).contains(&called.count()) && !stack.truncated, "as deep as the JVM's stack");
}
