//! What each writer's samples stand for. The values follow from the profilers' sources.

use jfrkit_fixtures::Payload;

use super::collapse;
use crate::support::{Scratch, jfrkit, json_lines, on};
use jfrkit_fixtures::MadeUp;

const MILLISECOND: i64 = 1_000_000;
const MEGABYTE: i64 = 1 << 20;
const GENERAL: &str = "jdk.ActiveRecording";
const SAMPLE: &str = "jdk.ExecutionSample";
const ALLOCATION: &str = "jdk.ObjectAllocationSample";

fn total(recording: &[u8], options: &str) -> i64 {
    let text = collapse(recording, &format!("--weight total {options}")).ok();
    text.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<i64>().unwrap()).sum()
}

fn allocating(made: MadeUp, count: u64, method: &str, megabytes: i64) -> MadeUp {
    made.objects(ALLOCATION, count, method, "[B", megabytes * MEGABYTE)
}

/// 2,000 MB before the recording, and then 1 MB for each of ten samples.
fn late_start() -> MadeUp {
    allocating(allocating(MadeUp::jvm().at(100), 1, "a.B.first", 2001).at(500), 9, "a.B.later", 1)
}

#[test]
fn a_first_allocation_sample_loses_what_came_before_the_recording() {
    assert_eq!(total(&late_start().build(), "--profile alloc"), 10 * MEGABYTE);
    // The first in the range, or in a later chunk, is not the thread's first.
    let heavy_later = allocating(late_start().at(700), 1, "a.B.large", 90).build();
    assert_eq!(total(&heavy_later, "--profile alloc --since 600ms"), 90 * MEGABYTE);
    let next =
        |second| allocating(allocating(MadeUp::jvm().in_second(second), 1, "a.B.large", 90), 1, "a.B.small", 1).build();
    assert_eq!(total(&[late_start().build(), next(1)].concat(), "--profile alloc --include large"), 90 * MEGABYTE);
    // In another run it is.
    assert_eq!(total(&[late_start().build(), next(60)].concat(), "--profile alloc --include large"), MEGABYTE);
}

#[test]
fn a_first_allocation_sample_is_exact_where_the_recording_tells() {
    let made =
        late_start().declare("jdk.ThreadAllocationStatistics", &["allocated: long", "thread: java.lang.Thread*"]);
    let main = made.thread_key();
    let made =
        made.at(0).events("jdk.ThreadAllocationStatistics", 1, "", |fields| fields.int(1980 * MEGABYTE).int(main));
    let made = made
        .declare("jdk.ThreadStart", &["thread: java.lang.Thread*", "parentThread: java.lang.Thread*"])
        .thread("new");
    let new = made.thread_key();
    let made = made.events("jdk.ThreadStart", 1, "", |fields| fields.int(new).int(main));
    let recording = allocating(made.at(200), 1, "a.B.large", 300).build();
    assert_eq!(total(&recording, "--profile alloc --include first"), 21 * MEGABYTE);
    assert_eq!(total(&recording, "--profile alloc --include large"), 300 * MEGABYTE);
}

#[test]
fn virtual_threads_keep_the_weights_of_their_only_samples() {
    let first = allocating(MadeUp::jvm().virtual_thread(99), 1, "a.B.first", 5000);
    let weight = |id| if id % 10 == 0 { 11 } else { 1 };
    let recording =
        (100..300).fold(first, |made, id| allocating(made.virtual_thread(id), 1, "a.B.serve", weight(id))).build();
    assert_eq!(total(&recording, "--profile alloc --include serve"), 400 * MEGABYTE);
    assert!(total(&recording, "--profile alloc --include first") < 3 * MEGABYTE);
}

#[test]
fn every_command_that_adds_up_allocation_gives_the_profiles_figure() {
    // The thread's second chunk begins with a sample that is not its first.
    let recording = [late_start().build(), allocating(MadeUp::jvm().in_second(1), 10, "a.B.later", 1).build()].concat();
    assert_eq!(total(&recording, "--profile alloc"), 20 * MEGABYTE);
    let shares = on(&recording, "view --format csv allocation-by-site").ok();
    assert_eq!(shares, "Method,Allocation Pressure\na.B.later(),0.95\na.B.first(),0.05\n");
    for (command, megabytes) in [
        ("query ObjectAllocationSample --format csv --show sum(weight)", 20),
        ("query ObjectAllocationSample --format csv --show sum(weight) --since 200ms", 19),
        ("query ObjectAllocationSample --format csv --show max(weight) --where method=a.B.first", 1),
        ("query ObjectAllocationSample --format csv --show weight --sort weight --top 1", 1),
        ("convert --to collapsed --events ObjectAllocationSample --weight weight --include first", 1),
    ] {
        let text = on(&recording, command).ok();
        assert_eq!(text.split_whitespace().last(), Some(&*(megabytes * MEGABYTE).to_string()), "{command}");
    }
    let scratch = Scratch::new();
    let rules = format!(
        "[[budget]]\nevent = '{ALLOCATION}'\nfield = 'weight'\nsum = '= {}'\nas_recorded = true",
        20 * MEGABYTE
    );
    jfrkit!("check", "--rules", scratch.file("rules.toml", rules), scratch.file("in.jfr", &recording)).ok();
    assert!(on(&recording, "print --events ObjectAllocationSample").ok().contains(&(2001 * MEGABYTE).to_string()));
}

fn wall(settings: &[(&str, &str, &str)]) -> MadeUp {
    settings.iter().fold(MadeUp::async_profiler(), |made, (event, name, value)| made.setting(event, name, value))
}

fn asleep(made: MadeUp, samples: i64, span_milliseconds: i64) -> MadeUp {
    let fields = |fields: Payload| fields.text("STATE_SLEEPING").int(samples).int(span_milliseconds * MILLISECOND);
    made.events("profiler.WallClockSample", 1, "a.B.nap", fields)
}

#[test]
fn a_batch_of_wall_samples_is_cut_by_a_range() {
    // Before version 4.3 a batch has no span, and its period spaces it.
    for span in [790, 0] {
        let made = wall(&[(GENERAL, "event", "wall"), (SAMPLE, "interval", "10000000")]);
        let recording = asleep(made.at(100), 80, span).build();
        for (range, milliseconds) in
            [("", 800), ("--since 300ms", 600), ("--until 300ms", 200), ("--since 295ms --until -500ms", 200)]
        {
            assert_eq!(
                total(&recording, &format!("--profile wall {range}")),
                milliseconds * MILLISECOND,
                "{span} {range}"
            );
        }
        collapse(&recording, "--profile wall --since 895ms").fails(2, "the filters leave no wall-clock samples");
    }
}

#[test]
fn a_wait_for_a_lock_is_cut_by_a_range() {
    let recording =
        MadeUp::jvm().at(100).objects("jdk.JavaMonitorEnter", 1, "a.B.pay", "a.Till", 800 * MILLISECOND).build();
    assert_eq!(total(&recording, "--profile lock --since 200ms --until 250ms"), 50 * MILLISECOND);
}

#[test]
fn the_wall_interval_is_its_own() {
    for (settings, milliseconds) in [
        (&[(GENERAL, "event", "ctimer"), (SAMPLE, "interval", "1000000"), (SAMPLE, "wall", "0")][..], 50),
        (&[(GENERAL, "event", "cpu"), (SAMPLE, "interval", "1000000"), (SAMPLE, "wall", "20000000")], 20),
        (&[(GENERAL, "event", "wall"), (SAMPLE, "interval", "0")], 50),
        (&[(GENERAL, "event", "wall"), (SAMPLE, "interval", "5000000")], 5),
    ] {
        assert_eq!(
            total(&asleep(wall(settings), 1, 0).build(), "--profile wall"),
            milliseconds * MILLISECOND,
            "{settings:?}"
        );
    }
}

#[test]
fn a_small_event_stands_for_the_profilers_interval() {
    let sizes = |made: MadeUp| {
        [256, 3 * MEGABYTE]
            .into_iter()
            .fold(made, |made, size| made.events("profiler.Malloc", 2, "f", |it| it.int(size)))
    };
    let sampled = sizes(wall(&[("profiler.Malloc", "nativemem", "524288")])).build();
    assert_eq!(total(&sampled, "--profile native-memory"), 7 * MEGABYTE);
    on(&sampled, "view Malloc").warns(&["one event for each 512.0 kB"]);
    assert_eq!(
        total(&sizes(wall(&[("profiler.Malloc", "nativemem", "0")])).build(), "--profile native-memory"),
        6 * MEGABYTE + 512
    );

    let buffers = wall(&[("jdk.ObjectAllocationInNewTLAB", "alloc", "2097152")]);
    assert_eq!(
        total(&buffers.objects("jdk.ObjectAllocationInNewTLAB", 3, "a.B.c", "[B", 4096).build(), "--profile alloc"),
        6 * MEGABYTE
    );

    let locks = |version| {
        let made = wall(&[(GENERAL, "version", version), ("jdk.JavaMonitorEnter", "lock", "5000000")]);
        made.objects("jdk.JavaMonitorEnter", 1, "a.B.c", "a.Till", MILLISECOND)
            .objects("jdk.ThreadPark", 1, "a.B.c", "a.MyLock", 7 * MILLISECOND)
            .build()
    };
    assert_eq!(total(&locks("4.1"), "--profile lock"), 12 * MILLISECOND);
    let before_sampling = collapse(&locks("3.0"), "--profile lock --weight total --include Till").warns(&["--lock 0"]);
    assert_eq!(before_sampling, "a.B.c;a.Till 1000000\n");
}

#[test]
fn datadogs_samples_have_their_own_weights() {
    let float = |fields: Payload, value: f32| fields.bytes(&value.to_be_bytes());
    let made = MadeUp::datadog()
        .events("datadog.DatadogProfilerConfig", 1, "", |fields| fields.int(1).int(20))
        .setting("datadog.ExecutionSample", "interval", "1500000")
        .events("datadog.ExecutionSample", 2, "a.B.work;libmPow", |fields| fields.int(3))
        .events("datadog.MethodSample", 4, "a.B.wait", |fields| fields.int(2))
        .events("datadog.ObjectSample", 1, "a.B.make", |fields| float(fields.int(24), 1000.5));
    let recording = made.build();
    assert_eq!(total(&recording, ""), 9 * MILLISECOND);
    assert_eq!(total(&recording, "--profile wall"), 160 * MILLISECOND);
    assert_eq!(total(&recording, "--profile alloc"), 24_012);
    assert_eq!(on(&recording, "view --format csv hot-methods").ok(), "Method,Samples,Percent\nlibmPow,6,1.0\n");
    assert!(on(&recording, "view --format csv allocation-by-site").ok().contains("\na.B.make(),1.0\n"));

    for name in ["profiler.Malloc", "datadog.NativeMemoryAllocation"] {
        let made =
            MadeUp::datadog().declare(name, &["size: long", "weight: float"]).setting(name, "nativemem", "524288");
        assert_eq!(
            total(&made.events(name, 2, "f", |it| float(it.int(100), 50.0)).build(), "--profile native-memory"),
            10_000
        );
    }
}

#[test]
fn hot_methods_are_those_of_the_cpu_profile() {
    let running = |fields: Payload| fields.text("STATE_RUNNABLE").int(1).int(0);
    let made = asleep(wall(&[(GENERAL, "event", "wall"), (SAMPLE, "interval", "0")]), 10, 450);
    let recording = made.events("profiler.WallClockSample", 3, "a.B.main;a.B.spin", running).build();
    assert_eq!(on(&recording, "view --format csv hot-methods").ok(), "Method,Samples,Percent\na.B.spin(),3,1.0\n");

    // The profiler's chunk covers the same second as the JVM's.
    let datadog = MadeUp::datadog().events("datadog.ExecutionSample", 2, "a.B.exact", |fields| fields.int(1));
    let both = [MadeUp::jvm().samples(9, "a.B.biased").build(), datadog.build()].concat();
    assert_eq!(on(&both, "view --format csv hot-methods").ok(), "Method,Samples,Percent\na.B.exact(),2,1.0\n");
}

#[test]
fn settings_hold_within_their_run_and_no_further() {
    let timer = |made: MadeUp, method| made.events(SAMPLE, 1, method, |fields| fields.text("STATE_DEFAULT"));
    let first = timer(wall(&[(GENERAL, "event", "cpu"), (SAMPLE, "interval", "1000000")]), "a.B.first").build();
    let bare = |second| timer(MadeUp::async_profiler().in_second(second), "a.B.next").build();
    assert_eq!(total(&[first.clone(), bare(1)].concat(), "--include next"), MILLISECOND);
    let joined = collapse(&[first.clone(), bare(60)].concat(), "--weight total --include next");
    assert_eq!(joined.warns(&["estimates from its default of 10.0 ms"]), "a.B.next 10000000\n");

    // A run that starts as the last one ends states all of its own.
    let counters = wall(&[(GENERAL, "event", "cache-misses"), (SAMPLE, "wall", "7000000")]).build();
    let next = MadeUp::async_profiler().in_second(1).setting(SAMPLE, "interval", "2000000");
    assert_eq!(total(&[counters, timer(next, "a.B.next").build()].concat(), ""), 2 * MILLISECOND);

    let stated =
        |second| MadeUp::jvm().in_second(second).setting(SAMPLE, "period", "20 ms").samples(1, "a.B.c").build();
    let unstated = |second| MadeUp::jvm().in_second(second).samples(1, "a.B.c").build();
    assert_eq!(total(&[unstated(0), stated(1), unstated(2)].concat(), ""), 60 * MILLISECOND);
    let other_run = collapse(&[stated(0), unstated(60)].concat(), "--weight total");
    assert_eq!(other_run.warns(&["does not state its sampling period"]), "a.B.c 2\n");
}

#[test]
fn a_sample_has_the_period_of_its_own_time() {
    let made = MadeUp::jvm().setting(SAMPLE, "period", "10 ms").samples(3, "a.B.c").at(500);
    assert_eq!(
        total(&made.setting_from(400, SAMPLE, "period", "20 ms").samples(1, "a.B.c").build(), ""),
        50 * MILLISECOND
    );
}

fn many_virtual_threads(count: i64) -> Vec<u8> {
    let made = MadeUp::jvm().setting(SAMPLE, "period", "10 ms").samples(1, "a.B.main");
    (100..100 + count).fold(made, |made, id| made.virtual_thread(id).samples(1, "a.B.serve")).build()
}

#[test]
fn virtual_threads_without_names_go_by_their_ids() {
    let recording = many_virtual_threads(2);
    let rows = json_lines(&on(&recording, "convert --to jsonl --events ExecutionSample").ok());
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["eventThread"])), ["main", "virtual#100", "virtual#101"]);
    assert_eq!(collapse(&recording, "--by thread --thread *#101").ok(), "[thread=virtual#101];a.B.serve 1\n");
    // Golden files and the JDK's own output have no such names.
    for command in ["snapshot", "print"] {
        assert!(!on(&recording, command).ok().contains("virtual#"), "{command}");
    }
}

fn firefox_threads(recording: &[u8], kind: &str) -> Vec<serde_json::Value> {
    let text = on(recording, &format!("convert --to firefox --profile {kind}")).ok();
    serde_json::from_str::<serde_json::Value>(&text).unwrap()["threads"].as_array().unwrap().clone()
}

fn column_sum(thread: &serde_json::Value, column: &str) -> i64 {
    thread["samples"][column].as_array().unwrap().iter().map(|value| value.as_i64().unwrap()).sum()
}

#[test]
fn a_crowd_of_virtual_threads_shares_one_firefox_track() {
    let threads = firefox_threads(&many_virtual_threads(3000), "cpu");
    let mut tracks =
        Vec::from_iter(threads.iter().map(|thread| (thread["name"].as_str().unwrap(), column_sum(thread, "weight"))));
    tracks.sort_unstable();
    assert_eq!(tracks, [("3000 virtual threads", 3000), ("main", 1)]);
    assert_eq!(firefox_threads(&many_virtual_threads(3), "cpu").len(), 4);
}

#[test]
fn every_firefox_track_shows_its_activity() {
    let made = asleep(wall(&[(SAMPLE, "wall", "10000000")]).at(100), 30, 290);
    let made = made.at(500).objects("jdk.JavaMonitorEnter", 1, "a.B.pay", "a.Till", 200 * MILLISECOND);
    let recording = made.objects("jdk.ObjectAllocationInNewTLAB", 1, "a.B.c", "[B", 4096).build();
    for (kind, microseconds) in [("wall", 300_000), ("lock", 200_000), ("alloc", 10_000)] {
        assert_eq!(column_sum(&firefox_threads(&recording, kind)[0], "threadCPUDelta"), microseconds, "{kind}");
    }
}

#[test]
fn each_piece_of_a_profilers_recording_keeps_its_interval() {
    let timer = |made: MadeUp| made.events(SAMPLE, 3, "a.B.c", |fields| fields.text("STATE_DEFAULT")).build();
    let first = timer(wall(&[(GENERAL, "event", "cpu"), (SAMPLE, "interval", "1000000")]));
    let whole =
        [first, timer(MadeUp::async_profiler().in_second(1)), timer(MadeUp::async_profiler().in_second(2))].concat();
    let scratch = Scratch::new();
    let (pieces, joined) = (scratch.path("pieces"), scratch.path("joined.jfr"));
    jfrkit!("disassemble", "--max-chunks", "1", "-o", pieces, scratch.file("a.jfr", &whole)).ok();
    for number in 0..3 {
        assert_eq!(total(&std::fs::read(pieces.join(format!("a_{number}.jfr"))).unwrap(), ""), 3 * MILLISECOND);
    }
    jfrkit!("assemble", pieces, joined).ok();
    assert!(std::fs::read(joined).unwrap() == whole);
}
