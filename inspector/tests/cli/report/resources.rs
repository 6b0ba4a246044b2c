//! Findings about CPU time, memory, threads, classes, the machine and the JVM.

use super::service::*;
use crate::profiles::made_up::MadeUp;

#[test]
fn new_work_is_a_cpu_problem_and_more_traffic_is_none() {
    let stack = format!("{REQUEST};shop.Search.suggest;shop.Text.matches;java.util.regex.Pattern.match");
    let recording = service(|second| {
        second.runs(4, &format!("{REQUEST};shop.Text.matches")).in_fault(|it| it.runs(32, &stack).runs(60, &stack))
    });
    diagnose(&recording, "cpu", Some(FAULT), &["shop.Text.matches", "shop.Search.suggest"]);

    let busier = |second: Second| {
        second.runs(60, &format!("{REQUEST};shop.Catalog.find")).runs(40, &format!("{REQUEST};shop.Page.render"))
    };
    assert!(findings(&service(|second| second.in_fault(busier))).is_empty());
}

#[test]
fn a_batch_job_may_use_all_that_it_gets() {
    let recording = program("", |second| {
        let stack = if second.is_faulty() { "shop.Main.main;shop.Job.sort" } else { "shop.Main.main;shop.Job.read" };
        let (load, left) = (if second.is_faulty() { 200 } else { 40 }, 100 + 10 * second.number);
        let second = second
            .evenly(|made| made.objects("jdk.ObjectAllocationSample", 4, stack, "byte[]", load as i64 * MEGABYTE));
        second.runs(load, stack).collects("ParallelOld", "Ergonomics", 120, left)
    });
    assert!(problems(&recording).is_empty(), "{:#?}", problems(&recording));
    assert!(findings(&recording).iter().any(|note| note["kind"] == "memory-leak"));
}

#[test]
fn a_storm_of_garbage_is_the_cause_of_its_pauses() {
    let recording = service(|second| {
        let (site, megabytes, pause) =
            if second.is_faulty() { ("Export.copy", 100, 200) } else { ("Page.render", 1, 2) };
        let stack = format!("{REQUEST};shop.{site}");
        let second =
            second.evenly(|made| made.objects("jdk.ObjectAllocationSample", 4, &stack, "byte[]", megabytes * MEGABYTE));
        second.collects("G1New", "G1 Evacuation Pause", pause, 100)
    });
    diagnose(&recording, "allocation", Some(FAULT), &["shop.Export.copy"]);
}

#[test]
fn exceptions_are_found_by_the_counter_and_placed_by_samples() {
    let recording = service(|second| {
        let thrown = 5000 * second.faulty_seconds();
        let stack = format!("{REQUEST};shop.Price.parse;java.lang.Throwable.<init>");
        second.reads("jdk.ExceptionStatistics", &[("throwables", thrown)]).in_fault(|second| second.runs(4, &stack))
    });
    says(&diagnose(&recording, "exceptions", Some(FAULT), &["shop.Price.parse"]), "taken from samples");
}

#[test]
fn a_heap_that_is_too_small_is_no_leak() {
    let pausing = service(|second| second.collects("G1Full", "G1 Compaction Pause", 100, 900));
    says(&diagnose(&pausing, "gc", None, &[]), "900.0 MB of the heap's 1000.0 MB");
    let stalling = service(|second| {
        second.collects("Z", "Allocation Stall", 0, 900).waits("jdk.ZAllocationStall", 2, REQUEST, &[], |it| it)
    });
    says(&diagnose(&stalling, "gc", None, &[]), "2 threads waited for memory");
}

#[test]
fn system_gc_blames_its_caller() {
    let call = |made: MadeUp| {
        let made = made.declare("jdk.SystemGC", &["duration: long @Timespan(TICKS)"]);
        made.events("jdk.SystemGC", 1, &format!("{REQUEST};shop.Cache.trim;java.lang.System.gc"), |it| {
            it.int(200 * MILLISECOND)
        })
    };
    let recording =
        service(|second| second.in_fault(|second| second.collects("G1Full", "System.gc()", 200, 100).with(call)));
    diagnose(&recording, "gc", Some(FAULT), &["shop.Cache.trim"]);
}

#[test]
fn only_a_floor_that_keeps_rising_is_a_leak() {
    let heap = |left: fn(i64) -> i64| {
        service(|second| {
            let left = left(second.number);
            second.collects("G1Old", "G1 Evacuation Pause", 1, left)
        })
    };
    says(&diagnose(&heap(|second| 100 + 5 * second), "memory-leak", None, &[]), "by 5.0 MB/s");
    let sawtooth = |second: i64| 100 + 20 * (second % 8);
    let filling_cache = |second: i64| 100 + 20 * second.min(8);
    let one_load = |second| if second < 12 { 100 } else { 300 };
    for (name, healthy) in [("sawtooth", sawtooth as fn(i64) -> i64), ("cache", filling_cache), ("load", one_load)] {
        assert!(problems(&heap(healthy)).is_empty(), "{name}");
    }
}

#[test]
fn threads_and_classes_that_pile_up_are_leaks() {
    let threads = service(|second| {
        let (count, stack) =
            (40 + 20 * second.faulty_seconds(), format!("{REQUEST};shop.Mail.send;java.lang.Thread.start"));
        let starts = |second: Second| {
            // JDK 11 writes the event on the new thread.
            second.with(|made| {
                let made = made.declare("jdk.ThreadStart", &["thread: java.lang.Thread*"]).thread("mail");
                let thread = made.thread_key();
                made.events("jdk.ThreadStart", 20, &stack, |it| it.int(thread))
            })
        };
        second.reads("jdk.JavaThreadStatistics", &[("activeCount", count)]).in_fault(starts)
    });
    diagnose(&threads, "thread-leak", Some(FAULT), &["shop.Mail.send"]);

    let classes = |unloaded: i64| {
        service(|second| {
            let counts =
                [("loadedClassCount", 5000 + 200 * second.number), ("unloadedClassCount", unloaded * second.number)];
            second
                .reads("jdk.ClassLoadingStatistics", &counts)
                .runs(4, &format!("{REQUEST};shop.Rules.compile;java.lang.ClassLoader.defineClass"))
        })
    };
    diagnose(&classes(0), "class-leak", None, &["shop.Rules.compile"]);
    assert!(problems(&classes(200)).is_empty());
}

#[test]
fn the_machine_is_a_problem_only_when_no_cpu_is_left() {
    let neighbours =
        |total| service(|second| if second.is_faulty() { second.loads(0.1, total) } else { second.loads(0.1, 0.15) });
    diagnose(&neighbours(1.0), "machine", Some(FAULT), &[]);
    assert_eq!(findings(&neighbours(0.85))[0]["severity"], "note");
    assert!(findings(&neighbours(0.6)).is_empty());

    let throttled = service(|second| {
        let slices = [("cpuElapsedSlices", 10 * second.number), ("cpuThrottledSlices", 6 * second.faulty_seconds())];
        second.reads("jdk.ContainerCPUThrottling", &slices)
    });
    says(&diagnose(&throttled, "machine", Some(FAULT), &[]), "60% of its periods");

    let swapping = service(|second| {
        let free = (1000 - 20 * second.number) * MEGABYTE;
        second.reads("jdk.SwapSpace", &[("totalSize", 1000 * MEGABYTE), ("freeSize", free)])
    });
    says(&findings(&swapping)[0], "to 460.0 MB");
}

#[test]
fn the_jvm_may_stop_all_threads_or_run_out_of_room() {
    let dumps = |made: MadeUp| {
        made.events("jdk.ExecuteVMOperation", 1, "", |it| it.int(50 * MILLISECOND).text("ThreadDump").int(1))
    };
    let fields = ["duration: long @Timespan(TICKS)", "operation: String", "safepoint: boolean"];
    let stack = format!("{TASK};shop.Watchdog.poll;java.lang.Thread.getAllStackTraces");
    let recording = service(|second| {
        second
            .with(|made| made.declare("jdk.ExecuteVMOperation", &fields))
            .in_fault(|second| second.evenly(dumps).runs(4, &stack))
    });
    says(&diagnose(&recording, "jvm", Some(FAULT), &["shop.Watchdog.poll"]), "ThreadDump");

    let full = service(|second| if second.number == 9 { second.reads("jdk.CodeCacheFull", &[]) } else { second });
    diagnose(&full, "jvm", Some(9..24), &[]);
}

#[test]
fn flags_and_secrets_are_named_but_no_secret_is_shown() {
    let recording = program("-Xint -Ddb.password=hunter2-x9 -Xinternalversion", |second| second);
    diagnose(&recording, "configuration", None, &[]);
    for format in ["text", "json", "markdown", "html"] {
        let report = crate::support::on(&recording, &format!("report --format {format}")).ok();
        assert!(report.contains("db.password") && !report.contains("hunter2"), "{format}");
    }
    assert!(findings(&program("-Xinternalversion", |second| second)).is_empty());
}

#[test]
fn a_leak_without_old_objects_names_the_sites_that_allocate_enough() {
    let recording = service(|second| {
        let left = 100 + 4 * second.number;
        let sites = [("Page.render", 40 * MEGABYTE), ("Views.open", MEGABYTE), ("Clock.tick", 1000)];
        let allocate = |made: MadeUp, (site, bytes): (&str, i64)| {
            made.objects("jdk.ObjectAllocationSample", 1, &format!("{REQUEST};shop.{site}"), "byte[]", bytes)
        };
        second.evenly(|made| sites.into_iter().fold(made, allocate)).collects("Shenandoah", "Concurrent GC", 1, left)
    });
    let found = diagnose(&recording, "memory-leak", None, &["shop.Views.open", "shop.Page.render"]);
    assert_eq!(found["methods"].as_array().unwrap().len(), 2);
}
