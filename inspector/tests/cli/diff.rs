//! `jfrkit diff`.

mod fixes;
mod layouts;
mod options;
mod processes;
mod real;
mod reports;
mod scores;

use std::ffi::OsString;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, run};
use jfrkit_fixtures::MadeUp;

/// The samples of an unchanged run. `rank` and `group` share library code, and `heading` and `row` a helper.
const BASE: [(&str, u64); 6] = [
    ("a.App.main;a.App.serve;a.App.rank;java.util.List.sort;java.util.TimSort.sort", 600),
    ("a.App.main;a.App.serve;a.App.group;java.util.List.sort;java.util.TimSort.sort", 500),
    ("a.App.main;a.App.serve;a.App.heading;a.Html.escape", 400),
    ("a.App.main;a.App.serve;a.App.row;a.Html.escape", 400),
    ("a.App.main;a.App.serve;a.App.parse", 700),
    ("a.App.main;a.App.serve;a.App.audit", 400),
];

/// [`BASE`] with each stack's samples in the percentage that `scale` gives it.
fn profile(scale: impl Fn(&str) -> u64) -> MadeUp {
    let made = MadeUp::jvm().setting("jdk.ExecutionSample", "period", "1 ms");
    BASE.iter().fold(made, |made, (stack, samples)| made.samples(samples * scale(stack) / 100, stack))
}

fn unchanged() -> MadeUp {
    profile(|_| 100)
}

/// Stacks with `part` in them have twice the samples.
fn doubled(part: &str) -> MadeUp {
    profile(|stack| if stack.contains(part) { 200 } else { 100 })
}

fn diff<const N: usize>(base: [MadeUp; N], head: [MadeUp; N], options: &[&str]) -> Run {
    let scratch = Scratch::new();
    let mut args: Vec<OsString> = ["diff"].iter().chain(options).map(Into::into).collect();
    for (side, runs) in [("--base", base), ("--head", head)] {
        args.push(side.into());
        for made in runs {
            args.push(scratch.file(&format!("{}.jfr", args.len()), made.build()).into());
        }
    }
    run(&args, &[])
}

#[track_caller]
fn report(run: Run) -> Value {
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    assert_eq!((run.code, run.stderr.as_str()), (i32::from(report["verdict"] == "regression"), ""));
    report
}

/// The report on three runs a side.
#[track_caller]
fn compare(base: impl Fn() -> MadeUp, head: impl Fn() -> MadeUp) -> Value {
    report(diff([base(), base(), base()], [head(), head(), head()], &["--format", "json"]))
}

/// The verdict and the findings, as in `regression; cpu worse a.App.rank`.
fn outcome(report: &Value) -> String {
    let words = |finding: &Value| ["kind", "direction", "name"].map(|key| finding[key].as_str().unwrap()).join(" ");
    let findings = report["findings"].as_array().unwrap().iter().map(words);
    [report["verdict"].as_str().unwrap().to_owned()].into_iter().chain(findings).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn assert_says(lines: &Value, text: &str) {
    assert!(lines.as_array().unwrap().iter().any(|line| line.as_str().unwrap().contains(text)), "{text}: {lines}");
}

#[test]
fn a_cost_in_library_code_is_blamed_on_its_caller_once() {
    let report = compare(unchanged, || doubled("rank"));
    assert_eq!(outcome(&report), "regression; cpu worse a.App.rank");
    let finding = &report["findings"][0];
    assert_eq!(finding["callers"], json!(["a.App.serve", "a.App.main"]));
    assert_eq!([&finding["via"], &finding["unit"]], ["java.util.List.sort", "nanoseconds"]);
    assert_eq!([&finding["before"], &finding["after"]], [6e8, 12e8]);
    let [low, high] = [0, 1].map(|end| finding["adjusted"]["interval"][end].as_f64().unwrap());
    assert!(4e8 < low && low < 6e8 && 6e8 < high && high < 8e8, "{low} {high}");
    // What was measured also has the machine's noise in it.
    assert!(finding["interval"][0].as_f64().unwrap() < low && high < finding["interval"][1].as_f64().unwrap());
    assert_eq!(outcome(&compare(|| doubled("rank"), unchanged)), "pass; cpu better a.App.rank");
}

#[test]
fn a_helper_is_blamed_only_if_all_of_its_callers_pay() {
    assert_eq!(outcome(&compare(unchanged, || doubled("escape"))), "regression; cpu worse a.Html.escape");
    assert_eq!(outcome(&compare(unchanged, || doubled("heading"))), "regression; cpu worse a.App.heading");
}

#[test]
fn new_code_is_named_where_it_is_entered() {
    let calling = |package: &str| {
        let new = "a.App.main;a.App.serve;a.App.audit;x.Yaml.load;x.Parser.parse;x.Parser.node".replace("x.", package);
        compare(unchanged, || unchanged().samples(900, &format!("{new};{package}Lexer.next")).samples(300, &new))
    };
    let report = calling("a.yaml.");
    assert_eq!(outcome(&report), "regression; cpu worse a.yaml.Yaml.load");
    assert_eq!(report["findings"][0]["callers"][0], "a.App.audit");
    // A library, though no list knows it.
    let report = calling("x.");
    assert_eq!(outcome(&report), "regression; cpu worse a.App.audit");
    assert_eq!(report["findings"][0]["via"], "x.Yaml.load");
}

#[test]
fn two_culprits_come_largest_first() {
    let head = || profile(|stack| if stack.contains("audit") || stack.contains("parse") { 200 } else { 100 });
    assert_eq!(outcome(&compare(unchanged, head)), "regression; cpu worse a.App.parse; cpu worse a.App.audit");
}

#[test]
fn a_sampler_that_follows_the_machines_load_changes_nothing() {
    let runs = |loads: [u64; 3], rank| {
        loads.map(|load| profile(|stack| if stack.contains("rank") { load * rank } else { load }))
    };
    let json = ["--format", "json"];
    assert_eq!(outcome(&report(diff(runs([50, 100, 70], 1), runs([110, 60, 80], 1), &json))), "pass");
    let slower = report(diff(runs([100, 120, 90], 1), runs([50, 60, 45], 2), &json));
    assert_eq!(outcome(&slower), "regression; cpu worse a.App.rank");
}

#[test]
fn cost_that_only_moves_or_is_renamed_is_no_finding() {
    let without_parse = || profile(|stack| if stack.contains("parse") { 0 } else { 100 });
    for moved in ["a.App.serve;a.App.read", "a.App.serve;a.App.parse;a.App.token", "a.App.serve"] {
        let head = || without_parse().samples(700, &format!("a.App.main;{moved}"));
        assert_eq!(outcome(&compare(unchanged, head)), "pass", "{moved}");
    }
    let lambda = |number| {
        unchanged().samples(900, &format!("a.App$$Lambda${number}/0x0000{number}.run;a.App.lambda$main${number}"))
    };
    assert_eq!(outcome(&compare(|| lambda(1), || lambda(2))), "pass");
}

#[test]
fn an_even_slowdown_shows_in_the_total() {
    let timed = |nanos| {
        let add = |made: MadeUp, &(stack, samples)| {
            made.events("jdk.CPUTimeSample", samples, stack, |fields| fields.int(nanos))
        };
        BASE.iter().fold(MadeUp::jvm(), add)
    };
    assert_eq!(outcome(&compare(|| timed(1_000_000), || timed(1_400_000))), "regression; cpu worse total");
    // Twice the samples in the same time is what a quieter machine gives, too.
    let report = compare(unchanged, || profile(|_| 200));
    assert_eq!(outcome(&report), "inconclusive");
    assert_says(&report["advice"], "record jdk.CPUTimeSample");
}

#[test]
fn a_jvms_cpu_time_is_placed_by_its_execution_samples() {
    // The CPU-time sampler saw all the time at one safepoint.
    let timed = |made: MadeUp, count| {
        made.declare("jdk.NativeMethodSample", &[])
            .events("jdk.CPUTimeSample", count, "a.App.poll", |fields| fields.int(2_000_000))
    };
    let report = compare(|| timed(unchanged(), 3000), || timed(doubled("rank"), 3600));
    assert_eq!(outcome(&report), "regression; cpu worse a.App.rank");
    assert_eq!(report["findings"][0]["before"], 12e8);
}

#[test]
fn allocation_and_locks_name_the_site_and_the_class() {
    let allocating = |orders| {
        let made = unchanged().objects("jdk.ObjectAllocationSample", 500, "a.App.label", "[B", 4096);
        made.objects("jdk.ObjectAllocationSample", orders, "a.App.order;java.util.List.add", "a.Order", 4096)
    };
    let locking = || {
        allocating(900).objects("jdk.JavaMonitorEnter", 300, "a.App.post;java.util.Hashtable.get", "a.Ledger", 400_000)
    };
    let watched = |made: MadeUp| made.setting("jdk.JavaMonitorEnter", "enabled", "true");
    let report = compare(|| watched(allocating(500)), || watched(locking()));
    assert_eq!(outcome(&report), "regression; allocation worse a.App.order; lock worse a.App.post");
    assert_eq!([0, 1].map(|index| report["findings"][index]["class"].clone()), ["a.Order", "a.Ledger"]);
}

#[test]
fn collections_exceptions_io_and_custom_events_are_compared() {
    let duration = "duration: long @Timespan(TICKS)";
    for (name, field, before, after, measure) in [
        ("jdk.GarbageCollection", "sumOfPauses: long @Timespan(TICKS)", (40, 500_000), (40, 2_000_000), "pause time"),
        ("jdk.JavaExceptionThrow", "code: int", (0, 0), (200, 0), "count"),
        ("jdk.SocketRead", "bytesRead: long", (300, 1000), (300, 2000), "data"),
        ("shop.Query", duration, (100, 50_000), (300, 50_000), "count"),
        ("shop.Query", duration, (100, 50_000), (100, 90_000), "median duration"),
    ] {
        let made = |(count, value)| {
            unchanged().declare(name, &[field]).events(name, count, "a.App.main;a.App.load", |fields| fields.int(value))
        };
        let report = compare(|| made(before), || made(after));
        let kind = if name == "jdk.GarbageCollection" { "gc" } else { "event" };
        assert_eq!(outcome(&report), format!("regression; {kind} worse {name}"));
        assert_eq!(report["findings"][0]["measure"], measure);
        assert!(kind == "gc" || report["findings"][0]["callers"] == json!(["a.App.load", "a.App.main"]), "{report}");
        assert_eq!(outcome(&compare(|| made(after), || made(after))), "pass");
    }
}

#[test]
fn spans_of_one_type_are_compared_by_their_names() {
    let made = |nanos_of_the_rare_one: i64| {
        let fields = ["duration: long @Timespan(TICKS)", "name: String", "target: String"];
        let spans = |made: MadeUp, count, name, nanos| {
            made.events("tracing.Span", count, "", |it| it.int(nanos).text(name).text("shop"))
        };
        spans(
            spans(unchanged().declare("tracing.Span", &fields), 2000, "list", 900_000),
            100,
            "pay",
            nanos_of_the_rare_one,
        )
    };
    assert_eq!(outcome(&compare(|| made(50_000), || made(90_000))), "regression; event worse tracing.Span shop::pay");
}

#[test]
fn a_duration_that_the_machines_load_explains_does_not_fail_a_build() {
    let made = |cpu_share, nanos| {
        let made = profile(|_| cpu_share).declare("shop.Query", &["duration: long @Timespan(TICKS)"]);
        made.events("shop.Query", 100, "", |fields| fields.int(nanos))
    };
    let once = |head| outcome(&report(diff([made(100, 50_000)], [head], &["--format", "json"])));
    assert_eq!(once(made(40, 125_000)), "inconclusive");
    assert_eq!(once(made(100, 125_000)), "regression; event worse shop.Query");
    // If all runs of a side get the same share of the CPU, it is the code that waits.
    assert!(outcome(&compare(|| made(100, 50_000), || made(40, 125_000))).contains("event worse shop.Query"));
}

#[test]
fn the_smallest_detectable_change_is_what_it_claims() {
    let least = compare(unchanged, unchanged)["sensitivity"][0]["in_a_method"][0].as_f64().unwrap() / 1e6;
    let with_new_method =
        |samples: f64| compare(unchanged, || unchanged().samples(samples as u64, "a.App.main;a.App.serve;a.App.log"));
    assert_eq!(outcome(&with_new_method(least * 1.25)), "regression; cpu worse a.App.log");
    assert_ne!(with_new_method(least * 0.75)["verdict"], "regression");
}

#[test]
fn sides_that_were_recorded_differently_are_pointed_out() {
    let report = compare(|| unchanged().version("JVM 21"), || unchanged().version("JVM 25, built on Monday"));
    assert_says(&report["warnings"], "the JVM differs (base: JVM 21; head: JVM 25)");

    let report = compare(unchanged, || profile(|_| 50).setting("jdk.ExecutionSample", "period", "2 ms"));
    assert_says(&report["warnings"], "sampling period differs");
    assert_eq!(outcome(&report), "pass");

    let locks = |threshold| {
        unchanged().setting("jdk.JavaMonitorEnter", "enabled", "true").setting(
            "jdk.JavaMonitorEnter",
            "threshold",
            threshold,
        )
    };
    assert_says(&compare(|| locks("10 ms"), || locks("10 ms"))["warnings"], "hides any number of shorter events");
    let report = compare(
        || locks("10 ms"),
        || locks("0 ms").objects("jdk.JavaMonitorEnter", 300, "a.App.post", "a.Ledger", 400_000),
    );
    assert_eq!(outcome(&report), "inconclusive");
    assert_says(&report["advice"], "the same settings for jdk.JavaMonitorEnter");
}

#[test]
fn too_little_to_go_by_is_never_a_pass() {
    for (base, head, advice) in [
        (MadeUp::jvm(), MadeUp::jvm(), "too little to compare"),
        (unchanged(), MadeUp::jvm(), "record every run with jdk.ExecutionSample"),
        (MadeUp::jvm().samples(4, "a.B.c"), MadeUp::jvm().samples(5, "a.B.c"), "too few to show a change"),
    ] {
        let report = report(diff([base], [head], &["--format", "json"]));
        assert_eq!(outcome(&report), "inconclusive");
        assert_says(&report["advice"], advice);
    }
    assert_eq!(diff([MadeUp::jvm()], [MadeUp::jvm()], &["--fail-on-inconclusive"]).code, 1);
}
