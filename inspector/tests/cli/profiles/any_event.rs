//! Profiles of waits, exceptions, live memory and chosen events, and what changes their frames.

use std::collections::BTreeMap;
use std::process::Command;

use jfrkit_fixtures::{Payload, recording};

use super::collapse;
use crate::support::{Scratch, jfrkit, on, service};
use jfrkit_fixtures::MadeUp;

const CONDITION: &str = "java.util.concurrent.locks.AbstractQueuedSynchronizer$ConditionObject";

fn transfers() -> Vec<u8> {
    let fields = ["duration: long @Timespan(TICKS)", "host: String", "size: long @DataAmount(BYTES)", "rows: int"];
    let send = |made: MadeUp, count, stack, host: &str, size| {
        made.events("a.Send", count, stack, |fields| fields.int(size * 1000).text(host).int(size).int(2))
    };
    let made = MadeUp::jvm().arguments("a.Shop").declare("a.Send", &fields).declare("a.Note", &[]);
    let made = send(made, 2, "a.Shop.main;a.Shop.pay:7;java.net.Socket.write", "bank", 10);
    send(made, 1, "a.Shop.main;a.Shop.log", "logs", 500).events("a.Note", 3, "a.Shop.main", |fields| fields).build()
}

#[test]
fn any_event_with_a_stack_is_weighed_by_count_duration_or_a_field() {
    let numbers = |options: &str| {
        Vec::from_iter(collapse(&transfers(), options).ok().lines().map(|line| line.rsplit(' ').next().unwrap()))
            .join(" ")
    };
    assert_eq!(numbers("--events Send"), "20000 500000");
    assert_eq!(numbers("--events Send --weight samples"), "2 1");
    assert_eq!(numbers("--events Send --weight duration --until 100us"), "20000 97000");
    assert_eq!(numbers("--events Send --weight size"), "20 500");
    assert_eq!(numbers("--events Send --weight rows"), "4 2");
    assert_eq!(numbers("--events Send,Note --weight count"), "2 1 3");
    for (options, unit) in [("Send", "nanoseconds"), ("Note", "events"), ("Send --weight size", "bytes")] {
        assert!(
            on(&transfers(), &format!("convert --to flamegraph --events {options}"))
                .ok()
                .contains(&format!("\"unit\":\"{unit}\""))
        );
        on(&transfers(), &format!("convert --to firefox --events {options}")).ok();
    }
    for (options, message) in [
        ("--events Send --weight siez", "did you mean `size`?"),
        ("--events Send --weight host", "`host` is not a number"),
        ("--weight size", "choose the event types with --events"),
        ("--events Sned", "did you mean `a.Send`?"),
        ("--events JVMInformation", "has no stack traces"),
        ("--events Send --by hots", "did you mean `host`?"),
    ] {
        collapse(&transfers(), options).fails(2, message);
    }
}

#[test]
fn fields_become_root_frames_and_libraries_fold() {
    let stacks = collapse(&transfers(), "--events Send --by thread,host,rows --fold library").ok();
    assert_eq!(
        stacks,
        "[thread=main];[host=bank];[rows=2];a.Shop.main;a.Shop.pay 20000\n\
         [thread=main];[host=logs];[rows=2];a.Shop.main;a.Shop.log 500000\n"
    );
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn pprof_has_fields_as_labels_and_finds_the_source() {
    let (go, scratch) = (jfrkit_fixtures::tool("go/bin/go"), Scratch::new());
    let (file, out) = (scratch.file("in.jfr", transfers()), scratch.path("out.pb.gz"));
    jfrkit!("convert", "--events", "Send", "--by", "host", "--lines", "-o", out, file).ok();
    std::fs::create_dir(scratch.path("a")).unwrap();
    scratch.file("a/Shop.java", "\n".repeat(6) + "socket.write(payment);\n");
    let pprof = |options: &[&str]| {
        let mut go = Command::new(&go);
        go.env("CGO_ENABLED", "0").current_dir(scratch.path("")).args(["tool", "pprof"]).args(options).arg(&out);
        String::from_utf8(go.output().unwrap().stdout).unwrap()
    };
    let bank = pprof(&["-top", "-tagfocus=host=bank"]);
    assert!(bank.contains("a.Shop.pay") && !bank.contains("a.Shop.log") && !bank.contains("[host"), "{bank}");
    assert!(
        pprof(&["-list=Shop.pay"]).lines().any(|line| line.contains("20us") && line.contains("socket.write(payment)"))
    );
}

#[test]
fn cut_stacks_get_one_root_and_a_warning() {
    let made = MadeUp::jvm().setting("jdk.ExecutionSample", "period", "10 ms");
    let made = made.samples(3, "...;a.B.c;a.B.d").samples(1, "a.B.c;a.B.d").build();
    let warning = ["75% of the stacks were cut short, so they lack their outer callers; start a JVM with -XX:Flight"];
    assert_eq!(collapse(&made, "").warns(&warning), "[truncated];a.B.c;a.B.d 3\na.B.c;a.B.d 1\n");
    assert!(on(&made, "convert --to flamegraph").warns(&warning).contains("\"[truncated]\""));
}

/// The weight under each innermost frame.
fn leaves(collapsed: &str) -> BTreeMap<&str, u64> {
    let mut leaves = BTreeMap::new();
    for (stack, weight) in collapsed.lines().filter_map(|line| line.rsplit_once(' ')) {
        *leaves.entry(stack.rsplit(';').next().unwrap()).or_default() += weight.parse::<u64>().unwrap();
    }
    leaves
}

#[test]
fn inlined_frames_fold_into_the_compiled_method() {
    let file = recording("catalog-base.jfr.gz");
    let samples = jfrkit!("print", "--json", "--stack-depth", "64", "--events", "ExecutionSample", file).ok();
    let samples: serde_json::Value = serde_json::from_str(&samples).unwrap();
    let (mut expected, mut inlined) = (BTreeMap::<String, u64>::new(), 0);
    for sample in samples["recording"]["events"].as_array().unwrap() {
        let frames = sample["values"]["stackTrace"]["frames"].as_array().unwrap();
        let compiled = frames.iter().position(|frame| frame["type"] != "Inlined").unwrap();
        let text = |path| frames[compiled]["method"].pointer(path).unwrap().as_str().unwrap().replace('/', ".");
        *expected.entry(format!("{}.{}", text("/type/name"), text("/name"))).or_default() += 1;
        inlined += compiled;
    }
    let folded = jfrkit!("convert", "--to", "collapsed", "--events", "ExecutionSample", "--fold", "inlined", file).ok();
    assert!(inlined > 100 && leaves(&folded).into_iter().eq(expected.iter().map(|(name, &count)| (&**name, count))));
}

#[test]
fn only_threads_without_work_are_idle() {
    let (park, take) = ("jdk.internal.misc.Unsafe.park", "java.util.concurrent.LinkedBlockingQueue.take");
    let pool = "java.lang.Thread.run;java.util.concurrent.ThreadPoolExecutor.runWorker";
    let filters = "org.apache.catalina.Filter.doFilter;".repeat(9);
    for (stack, is_idle) in [
        (format!("a.Threads.named;{pool};java.util.concurrent.ThreadPoolExecutor.getTask;{take}"), true),
        (format!("java.lang.Thread.run;org.apache.catalina.Cleaner.run;{take}"), true),
        (format!("java.lang.Thread.run;a.Consumer.run;{take}"), true),
        (format!("{pool};a.Shop.serve;{take}"), false),
        (format!("java.lang.Thread.run;a.Shop.serve;a.Connections.borrow;{take}"), false),
        (format!("{pool};{filters}{take}"), false),
        (format!("...;{take}"), false),
    ] {
        let made =
            MadeUp::jvm().arguments("a.Shop").objects("jdk.JavaMonitorEnter", 1, "a.Shop.main;a.Shop.pay", "a.Till", 5);
        let made = made.objects("jdk.ThreadPark", 1, &format!("{stack};{park}"), CONDITION, 9).build();
        assert_eq!(!collapse(&made, "--profile wait").stdout.contains(park), is_idle, "{stack}");
    }
}

#[test]
fn a_wait_for_a_lock_is_idle_only_on_the_way_to_the_next_task() {
    let (pool, take) = ("java.util.concurrent.ThreadPoolExecutor", "java.util.concurrent.LinkedBlockingQueue.take");
    let lock = "java.util.concurrent.locks.ReentrantLock$NonfairSync";
    let (idle, in_library) = (format!("{pool}.getTask;{take}"), format!("org.apache.catalina.Cleaner.run;{take}"));
    let made = MadeUp::jvm().arguments("a.Shop").objects("jdk.ThreadPark", 1, &idle, lock, 9);
    let made = made.objects("jdk.JavaMonitorEnter", 1, "java.lang.ref.ReferenceQueue.remove", "java.lang.Object", 9);
    let made =
        made.objects("jdk.ThreadPark", 1, &in_library, lock, 9).objects("jdk.ThreadPark", 4, &in_library, CONDITION, 9);
    assert_eq!(collapse(&made.build(), "--profile wait").ok(), format!("{in_library};{lock} 9\n"));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_real_service_shows_its_waits_exceptions_and_leak() {
    for version in [11, 17, 25] {
        let recording = service(version);
        let profile = |options: &str| collapse(&recording, options).ok_with_shortfalls();
        assert!(profile("--events ThreadPark").contains("getTask"));
        let waits = profile("--profile wait --fold library --weight samples");
        assert_eq!((leaves(&waits)["Service.charge"], waits.contains("[libraries]")), (40, false), "{waits}");
        let thrown = profile("--profile exceptions --include Service.fail");
        assert_eq!(leaves(&thrown), [("java.lang.AssertionError", 6), ("java.lang.IllegalStateException", 6)].into());
        let live = profile("--profile live --fold library --include Service.leak");
        assert!(live.lines().any(|line| line.contains("Service.handle;Service.leak;byte[] ")), "{live}");
    }
}

#[test]
fn live_memory_is_what_was_never_freed_or_was_listed_last() {
    let malloc =
        |made: MadeUp, stack, address, size| made.events("profiler.Malloc", 1, stack, |it| it.int(size).int(address));
    let free = |made: MadeUp, address| made.events("profiler.Free", 1, "", |fields: Payload| fields.int(address));
    let chunk = |second| {
        let made = MadeUp::async_profiler().declare("profiler.Free", &["address: long"]).in_second(second);
        made.more_fields("profiler.Malloc", &["address: long"])
    };
    let first = malloc(malloc(malloc(chunk(0), "a.B.kept", 16, 1), "a.B.freedLater", 32, 2), "a.B.freed", 48, 4);
    let first = malloc(free(first, 48), "a.B.reused", 48, 8);
    let both = [first.build(), free(chunk(1).thread("other"), 32).build()].concat();
    for options in ["", "--thread main --until 1s"] {
        assert_eq!(
            collapse(&both, &format!("--profile live --weight total {options}")).ok(),
            "a.B.kept 1\na.B.reused 8\n"
        );
    }
    collapse(&malloc(chunk(0), "a.B.c", 16, 1).build(), "--profile live").warns(&["every block counts as live"]);

    let listing = |second, stack| {
        let made = MadeUp::async_profiler()
            .declare("profiler.LiveObject", &["objectClass: java.lang.Class*", "allocationSize: long"]);
        made.in_second(second).objects("profiler.LiveObject", 2, stack, "[B", 100).build()
    };
    let listed = collapse(&[listing(0, "a.B.early"), listing(1, "a.B.late")].concat(), "--profile live --weight total");
    assert_eq!(listed.ok(), "a.B.late;byte[] 200\n");
}
