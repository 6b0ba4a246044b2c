//! `convert --to collapsed`, `flamegraph`, `pprof` and `firefox`.

mod any_event;
mod application;
pub(crate) mod browser;
mod consumers;
mod pages;
mod weights;
mod writers;

use std::ffi::OsStr;
use std::path::Path;

use crate::support::{Run, Scratch, jfrkit, on, run};
use jfrkit_fixtures::{HOSTILE, MadeUp};

/// Converts a file, with options that have spaces between them.
fn convert(file: &Path, options: &str) -> Run {
    let words = ["convert"].into_iter().chain(options.split_whitespace()).map(OsStr::new);
    run(&words.chain([file.as_os_str()]).collect::<Vec<_>>(), &[])
}

pub(crate) fn collapse(recording: &[u8], options: &str) -> Run {
    convert(&Scratch::new().file("in.jfr", recording), &format!("--to collapsed {options}"))
}

fn shop() -> MadeUp {
    MadeUp::jvm()
        .setting("jdk.ExecutionSample", "period", "10 ms")
        .thread("worker-1")
        .samples(3, "a.Shop.main:5;a.Shop.lambda$main$0:7;java.util.List.add:9")
        .samples(2, "a.Shop.main:6;a.Shop.lambda$main$0:7;java.util.List.add:9")
        .thread("worker-2")
        .samples(4, "a.Shop.main:5;a.Shop.pay:20")
        .samples(1, "")
        .objects("jdk.ObjectAllocationSample", 2, "a.Shop.main", "[B", 1000)
        .objects("jdk.JavaMonitorEnter", 2, "a.Shop.pay", "a.Ledger", 1_500_000)
        .objects("jdk.ThreadPark", 1, "a.Shop.take", "java.util.concurrent.locks.ReentrantLock$NonfairSync", 700)
        .objects(
            "jdk.ThreadPark",
            9,
            "a.Shop.idle",
            "java.util.concurrent.locks.AbstractQueuedSynchronizer$ConditionObject",
            900,
        )
}

#[test]
fn options_shape_the_stacks() {
    let (recording, adds) = (shop().build(), "a.Shop.main;a.Shop.lambda$main$0;java.util.List.add");
    for (options, expected) in [
        ("", format!("{adds} 5\na.Shop.main;a.Shop.pay 4\n[no stack trace] 1\n")),
        ("--weight total --include pay", "a.Shop.main;a.Shop.pay 40000000\n".into()),
        ("--include Shop.main --exclude java.*", "a.Shop.main;a.Shop.pay 4\n".into()),
        ("--thread *-1", format!("{adds} 5\n")),
        ("--since 4us --until 6us", format!("{adds} 2\n")),
        ("--by thread --reverse --include pay", "[thread=worker-2];a.Shop.pay;a.Shop.main 4\n".into()),
        ("--lines --include pay", "a.Shop.main:5;a.Shop.pay:20 4\n".into()),
        (
            "--by thread --normalise --include add",
            "[thread=worker-N];a.Shop.main;a.Shop.lambda$main;java.util.List.add 5\n".into(),
        ),
        ("--profile alloc", "a.Shop.main;byte[] 2000\n".into()),
        ("--profile alloc --weight samples --reverse", "byte[];a.Shop.main 2\n".into()),
        (
            "--profile lock --weight total",
            "a.Shop.pay;a.Ledger 3000000\na.Shop.take;java.util.concurrent.locks.ReentrantLock$NonfairSync 700\n"
                .into(),
        ),
    ] {
        assert_eq!(collapse(&recording, options).ok(), expected, "{options}");
    }
}

#[test]
fn chunks_add_up_each_with_its_own_keys_and_period() {
    let other = MadeUp::jvm().setting("jdk.ExecutionSample", "period", "20 ms").samples(1, "a.Shop.main;a.Shop.pay");
    let joined = [shop().build(), other.build()].concat();
    assert_eq!(collapse(&joined, "--weight total --include pay").ok(), "a.Shop.main;a.Shop.pay 60000000\n");
}

#[test]
fn one_sampler_gives_the_cpu_time_and_the_other_says_where_it_went() {
    let time = |made: MadeUp, nanos| made.events("jdk.CPUTimeSample", 2, "a.Shop.main", |fields| fields.int(nanos));
    let both = time(time(shop(), 1_000_000).thread("worker-1"), 4_000_000).build();
    assert_eq!(
        collapse(&both, "--weight total --exclude add").ok(),
        "a.Shop.main;a.Shop.pay 4000000\n[no stack trace] 1000000\n"
    );
    assert_eq!(collapse(&both, "--by thread --include pay").ok(), "[thread=worker-2];a.Shop.main;a.Shop.pay 4\n");
    let by_thread = collapse(&both, "--by thread --weight total --include pay").ok();
    assert_eq!(by_thread, "[thread=worker-2];a.Shop.main;a.Shop.pay 1600000\n");
    for view in ["hot-methods", "cpu-time-hot-methods"] {
        let rows = on(&both, &format!("view --format csv {view}")).ok();
        assert_eq!(rows, "Method,Samples,Percent\njava.util.List.add(),5,0.5\na.Shop.pay(),4,0.4\n,1,0.1\n");
    }
    assert_eq!(collapse(&both, "--events CPUTimeSample").ok(), "a.Shop.main 10000000\n");
    assert_eq!(collapse(&both, "--events ExecutionSample --include pay").ok(), "a.Shop.main;a.Shop.pay 4\n");
}

#[test]
fn tlab_events_count_only_where_a_whole_run_lacks_allocation_samples() {
    let usual = shop().objects("jdk.ObjectAllocationSample", 1, "a.Shop.main", "a.Order", 100).build();
    let others = |second| {
        MadeUp::jvm()
            .declare("jdk.ObjectAllocationInNewTLAB", &["objectClass: java.lang.Class*", "tlabSize: long"])
            .in_second(second)
            .objects("jdk.ObjectAllocationInNewTLAB", 1, "a.Shop.rotate", "a.Order", 100)
            .build()
    };
    for (second, is_another_run) in [(1, false), (60, true)] {
        let joined = [usual.clone(), others(second)].concat();
        for command in ["view allocation-by-site", "convert --to collapsed --profile alloc"] {
            let rows = on(&joined, command).ok();
            assert_eq!(rows.contains("a.Shop.rotate"), is_another_run, "{rows}");
        }
    }
}

#[test]
fn collapsed_stacks_count_samples_only_if_all_stand_for_the_same_time() {
    let sample = |made: MadeUp, count, stack, nanos| made.events("jdk.CPUTimeSample", count, stack, |it| it.int(nanos));
    let often = || sample(MadeUp::jvm(), 4, "a.B.often", 10);
    assert_eq!(collapse(&sample(often(), 1, "a.B.long", 10).build(), "").ok(), "a.B.often 4\na.B.long 1\n");
    assert_eq!(collapse(&sample(often(), 1, "a.B.long", 90).build(), "").ok(), "a.B.often 40\na.B.long 90\n");
}

#[test]
fn an_empty_profile_is_an_error_that_names_the_cause() {
    let scratch = Scratch::new();
    let (file, out) = (scratch.file("in.jfr", shop().build()), scratch.file("out.html", "old"));
    for (option, value, message) in [
        ("--profile", "native-memory", "no native-memory samples; record with async-profiler"),
        ("--thread", "nobody", "the filters leave no CPU samples"),
        ("--include", "Shop.pya", "did you mean `a.Shop.pay`?"),
        ("--exclude", "*", "leave no CPU samples"),
    ] {
        jfrkit!("convert", "-o", out, option, value, file).fails(2, message);
        assert_eq!(std::fs::read_to_string(&out).unwrap(), "old");
    }
    convert(&file, "--to jsonl --lines").fails(2, "are for collapsed");
    convert(&file, "--to collapsed --profile wall").fails(0, "skips threads that sleep");
}

#[test]
fn time_is_not_invented_when_the_period_is_unknown() {
    let run = collapse(&MadeUp::jvm().samples(3, "a.B.c").build(), "--weight total");
    assert_eq!(run.fails(0, "does not state its sampling period").stdout, "a.B.c 3\n");
}

#[test]
fn names_cannot_start_a_frame_or_a_line() {
    let text = collapse(&MadeUp::jvm().samples(1, &HOSTILE.join(";")).build(), "").ok();
    assert_eq!((text.matches(';').count(), text.lines().count()), (3, 1), "{text}");
    assert!(!text.contains(['\u{1b}', '\u{2028}']), "{text}");
}
