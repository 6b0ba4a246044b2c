//! Retention, dumps, and what outlives the process.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use jfrkit_encoder::{Event, Recorded, Recorder, commit};
use jfrkit_fixtures::jdk;

use crate::process::{alone, child, child_folder, dumped, spawn_named, thread_name, wait_until};
use crate::recorder::{Step, stalled, steps};
use crate::support::{chunks, read, read_file, saved};

#[test]
fn retention_by_size_keeps_the_newest() {
    alone(|folder| {
        let builder = || Recorder::builder().without_sampling().max_size(200_000).buffer_size(10_000).lossless(true);
        for on_disk in [false, true] {
            let recorder =
                if on_disk { builder().start(folder.join("a.jfr")) } else { builder().start_in_memory() }.unwrap();
            (0..100_000).for_each(|index| commit(&Step { index }));
            let bytes = dumped(&recorder);
            let kept = steps(&bytes);
            assert!(bytes.len() <= 200_000 && kept.len() > 2_000, "{} events in {} bytes", kept.len(), bytes.len());
            assert!(kept.iter().copied().eq(kept[0]..100_000));
            if let Some(repository) = recorder.repository() {
                assert!(repository.read_dir().unwrap().count() <= chunks(&bytes).len() + 1);
            }
        }
    });
}

#[test]
fn a_recording_has_a_limit_and_tells_what_that_dropped() {
    #[derive(Event)]
    #[jfr(name = "jfrkit.ExpiredChunks")]
    struct ExpiredChunks {
        total: u64,
    }

    #[derive(Event)]
    #[jfr(name = "jdk.ActiveRecording")]
    struct ActiveRecording {
        max_size: u64,
    }

    alone(|folder| {
        let path = folder.join("a.jfr");
        let summary = Recorder::builder().without_sampling().start(&path).unwrap().stop().unwrap();
        assert_eq!(read_file::<ActiveRecording>(&path)[0].max_size, 1 << 30);
        assert_eq!((summary.expired_bytes(), read_file::<ExpiredChunks>(&path).len()), (0, 0));

        let recorder = Recorder::builder()
            .without_sampling()
            .max_size(100_000)
            .buffer_size(10_000)
            .lossless(true)
            .start(&path)
            .unwrap();
        commit(&Step { index: 0 });
        let first = dumped(&recorder).len() as u64;
        (1..50_000).for_each(|index| commit(&Step { index }));
        let summary = recorder.stop().unwrap();
        let dropped_steps = read_file::<Step>(&path)[0].index;
        assert!(dropped_steps > 0 && summary.expired_bytes() > first + 8 * dropped_steps);
        assert_eq!(read_file::<ExpiredChunks>(&path).pop().unwrap().total, summary.expired_bytes());
        assert_eq!(summary.dropped_bytes(), 0);
    });
}

#[test]
fn a_burst_that_is_larger_than_the_limit_does_not_leave_the_dump_empty() {
    alone(|_| {
        let (recorder, release) = stalled(Recorder::builder().without_sampling().max_size(40_000));
        (0..20_000).for_each(|index| commit(&Step { index }));
        drop(release);
        recorder.flush().unwrap();
        assert!(steps(&dumped(&recorder)).into_iter().eq(0..20_000));
        (20_000..21_500).for_each(|index| commit(&Step { index }));
        assert!(steps(&dumped(&recorder))[0] >= 20_000);
    });
}

#[test]
fn retention_by_age_keeps_at_least_that_long() {
    alone(|_| {
        let age = Duration::from_millis(200);
        let recorder = Recorder::builder().max_age(age).start_in_memory().unwrap();
        let mut index = 0;
        wait_until(|| {
            commit(&Step { index });
            index += 1;
            index % 20 == 0 && steps(&dumped(&recorder)).first() != Some(&0)
        });
        let oldest = chunks(&dumped(&recorder))[0].start_time().to_system_time().unwrap();
        assert!(SystemTime::now().duration_since(oldest).unwrap() > age.mul_f64(0.95));
    });
}

#[test]
fn chunks_end_by_time() {
    alone(|folder| {
        let recorder =
            Recorder::builder().max_chunk_age(Duration::from_millis(10)).start(folder.join("a.jfr")).unwrap();
        wait_until(|| recorder.repository().unwrap().read_dir().unwrap().count() > 5);
        let headers: Vec<_> = chunks(&dumped(&recorder)).iter().map(|chunk| *chunk.header()).collect();
        assert!(headers.windows(2).all(|pair| pair[0].start_nanos + pair[0].duration_nanos == pair[1].start_nanos));
    });
}

#[test]
fn a_panic_dumps_the_recording() {
    #[derive(Event)]
    #[jfr(name = "rust.Panic")]
    struct Panic {
        message: String,
        location: String,
    }

    alone(|folder| {
        let path = folder.join("crash.jfr");
        let _recorder = Recorder::builder().dump_on_panic(&path).start_in_memory().unwrap();
        commit(&Step { index: 1 });
        spawn_named("doomed", || panic!("out of {}", "luck")).join().unwrap_err();
        assert_eq!(read_file::<Step>(&path), [Step { index: 1 }]);
        let panic = read_file::<Recorded<Panic>>(&path).remove(0);
        assert_eq!((thread_name(&panic), &*panic.event.message), ("doomed", "out of luck"));
        assert!(panic.event.location.contains("flight.rs"));
    });
}

#[test]
fn panics_that_come_thick_share_a_dump_and_that_of_a_hook_gets_one() {
    #[derive(Event)]
    #[jfr(name = "rust.Panic")]
    struct Panic {
        message: String,
    }

    alone(|folder| {
        let path = folder.join("crash.jfr");
        let recorder = Recorder::builder().dump_on_panic(&path).start_in_memory().unwrap();
        (0..20).for_each(|_| drop(std::panic::catch_unwind(|| panic!("again")).unwrap_err()));
        assert_eq!(read_file::<Panic>(&path).len(), 1);
        recorder.stop().unwrap();
        assert_eq!(read_file::<Panic>(&path).len(), 20);

        let path = folder.join("hook.jfr");
        let builder = Recorder::builder().dump_on_panic(&path).periodic(|| -> Step { panic!("in a hook") });
        let _recorder = builder.start_in_memory().unwrap();
        wait_until(|| path.exists());
        assert_eq!(read_file::<Panic>(&path)[0].message, "in a hook");
    });
}

/// The child commits without pause, and says how far it had come before each flush. It is killed at various moments.
#[test]
#[ignore = "needs the tools of .ci/install"]
fn all_that_was_flushed_survives_a_kill() {
    if let Some(folder) = child_folder() {
        let recorder = Recorder::builder()
            .flush_interval(Duration::from_millis(3))
            .lossless(true)
            .start(folder.join("a.jfr"))
            .unwrap();
        for index in 0..10_000_000 {
            commit(&Step { index });
            if index % 5_000 == 0 {
                recorder.flush().unwrap();
                println!("flushed {index}");
            }
        }
        panic!("not killed");
    }
    let folder = tempfile::tempdir().unwrap();
    for run in 1..=6 {
        let mut process = child(folder.path()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let flushed: u64 =
            lines.by_ref().filter_map(|line| line.strip_prefix("flushed ")?.parse().ok()).nth(run * 2).unwrap();
        thread::sleep(Duration::from_micros(run as u64 * 700));
        process.kill().unwrap();
        process.wait().unwrap();

        // A later run leaves an earlier one's repository alone.
        let repository =
            folder.path().join(if run == 1 { "a.jfr.chunks".into() } else { format!("a.jfr.chunks.{run}") });
        let mut files: Vec<_> = repository.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        files.retain(|path| path.extension().unwrap() == "jfr");
        files.sort();
        let joined = files.iter().flat_map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
        let kept = steps(&joined);
        assert!(kept.len() as u64 > flushed && kept.iter().copied().eq(0..kept.len() as u64));
        assert_eq!(read_file::<Step>(&repository).len(), kept.len());
        if run == 6 {
            let path = saved(&joined);
            let summary = jdk(25).jfr(&["summary"], &path);
            assert!(
                summary.lines().any(|line| line.split_whitespace().take(2).eq(["test.Step", &kept.len().to_string()]))
            );
        }
    }
}

#[test]
fn events_reach_the_disk_unasked() {
    alone(|folder| {
        let recorder = Recorder::builder().start(folder.join("a.jfr")).unwrap();
        commit(&Step { index: 1 });
        let file = recorder.repository().unwrap().join("0000000000.jfr");
        wait_until(|| fs::read(&file).is_ok_and(|bytes| read::<Step>(&bytes) == [Step { index: 1 }]));
    });
}

#[test]
fn a_follower_gets_each_event_once_until_the_recorder_stops() {
    alone(|folder| {
        let builder = Recorder::builder().without_sampling().max_chunk_size(30_000).lossless(true);
        let recorder = builder.start(folder.join("a.jfr")).unwrap();
        let mut chunks = jfrkit_decoder::Recording::follow(folder, || false).unwrap().chunks();
        let (mut seen, mut begun) = (Vec::new(), Vec::new());
        let mut take = |chunk: jfrkit_decoder::Chunk, seen: &mut Vec<_>| {
            begun.push(chunk.index());
            let steps = chunk.events().map(Result::unwrap).filter_map(|event| event.get("index")?.as_u64());
            seen.extend(steps);
        };
        for round in 0..20 {
            (round * 500..(round + 1) * 500).for_each(|index| commit(&Step { index }));
            recorder.flush().unwrap();
            while seen.len() < (round as usize + 1) * 500 {
                take(chunks.next().unwrap().unwrap(), &mut seen);
            }
        }
        (10_000..30_000).for_each(|index| commit(&Step { index }));
        recorder.stop().unwrap();
        chunks.for_each(|chunk| take(chunk.unwrap(), &mut seen));
        assert!(seen.into_iter().eq(0..30_000));
        assert!(begun.windows(2).any(|pair| pair[0] == pair[1]) && begun.last() > Some(&2), "{begun:?}");
    });
}
