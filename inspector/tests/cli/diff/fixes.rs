//! Changes that fooled the gate on real software, most of all when a regression is undone.

use serde_json::{Value, json};

use super::{BASE, assert_says, compare, diff, outcome, profile, report, unchanged};
use crate::support::{Scratch, jfrkit};
use jfrkit_fixtures::MadeUp;

const DURATION: &str = "duration: long @Timespan(TICKS)";
const JSON: [&str; 1] = ["--json"];

/// Samples of a CPU timer, a millisecond each.
fn timed(made: MadeUp, samples: u64, stack: &str) -> MadeUp {
    made.events("jdk.CPUTimeSample", samples, stack, |fields| fields.int(1_000_000))
}

fn measured(percent: u64) -> MadeUp {
    BASE.iter().fold(MadeUp::jvm(), |made, &(stack, samples)| timed(made, samples * percent / 100, stack))
}

#[test]
fn many_small_methods_that_change_together_do_not_outvote_the_rest() {
    let with_compiler = |samples| {
        let step = |step| format!("a.App.main;a.App.serve;a.App.validate;a.Pattern.step{step}");
        (0..40).fold(measured(100), |made, number| timed(made, samples, &step(number)))
    };
    assert_eq!(outcome(&compare(|| with_compiler(10), || with_compiler(40))), "regression; cpu worse a.App.validate");
    assert_eq!(outcome(&compare(|| with_compiler(40), || with_compiler(10))), "pass; cpu better a.App.validate");
}

#[test]
fn figures_are_as_measured_with_the_adjusted_ones_beside_them() {
    let runs = |load, rank| [0; 3].map(|_| profile(|stack| if stack.contains("rank") { load * rank } else { load }));
    let found = report(diff(runs(100, 1), runs(50, 3), &JSON));
    let (finding, total) = (&found["findings"][0], &found["totals"][0]);
    assert_eq!([&finding["before"], &finding["after"], &total["after"]], [6e8, 9e8, 21e8]);
    assert_eq!([&finding["adjusted"]["before"], &finding["adjusted"]["after"]], [6e8, 18e8]);
    let text = diff(runs(100, 1), runs(50, 3), &[]).stdout;
    assert!(
        text.contains("CPU time 600 ms → 900 ms, +50%") && text.contains("adjusted for load 600 ms → 1.80 s"),
        "{text}"
    );
    let steady = compare(|| measured(100), || timed(measured(100), 600, BASE[0].0));
    assert_eq!(steady["findings"][0]["adjusted"], Value::Null);
}

#[test]
fn a_method_whose_measured_time_fell_is_no_regression() {
    // All else takes half the time. `rank` gains less, and so rises beside the others.
    let report = compare(|| measured(100), || timed(measured(50), 240, BASE[0].0));
    assert!(!outcome(&report).contains("worse"), "{report}");
}

#[test]
fn a_slight_rise_beside_a_large_gain_is_no_regression() {
    let with = |audit| profile(|stack| if stack.contains("audit") { audit } else { 100 });
    let slow = || unchanged().samples(1500, "a.App.main;a.App.serve;a.App.log");
    let nine = |made: &dyn Fn() -> MadeUp| [0; 9].map(|_| made());
    assert_eq!(
        outcome(&report(diff(nine(&unchanged), nine(&|| with(135)), &JSON))),
        "regression; cpu worse a.App.audit"
    );
    assert_eq!(outcome(&report(diff(nine(&slow), nine(&|| with(135)), &JSON))), "pass; cpu better a.App.log");
}

#[test]
fn a_rise_that_is_small_beside_the_fall_of_the_total_does_not_fail_the_fix() {
    let slow = || timed(measured(100), 3000, "a.App.main;a.App.serve;a.App.log");
    let fixed = |parse| compare(slow, || timed(measured(100), parse, BASE[4].0));
    assert_eq!(outcome(&fixed(500)), "inconclusive; cpu better a.App.log");
    assert_eq!(outcome(&fixed(1500)), "regression; cpu better a.App.log; cpu worse a.App.parse");
}

#[test]
fn allocation_that_spills_from_a_large_change_is_no_finding() {
    let allocating = |samples: [u64; 4]| {
        let sites = ["clean", "print", "parse", "index"].into_iter().zip(samples);
        sites.fold(unchanged(), |made, (method, samples)| {
            made.objects("jdk.ObjectAllocationSample", samples, &format!("a.App.main;a.App.{method}"), "[B", 4096)
        })
    };
    let (good, bad) = (|| allocating([10, 1200, 1600, 1200]), || allocating([4000, 2000, 700, 1200]));
    assert_eq!(outcome(&compare(good, bad)), "regression; allocation worse a.App.clean");
    assert_eq!(outcome(&compare(bad, good)), "pass; allocation better a.App.clean");
}

#[test]
fn code_that_runs_only_at_start_up_may_vary_more() {
    let made = |samples, at_start: bool| {
        let stages = (0..8).fold(MadeUp::jvm().setting("jdk.ExecutionSample", "period", "1 ms"), |made, stage| {
            let made = made.at(stage * 125 + 70);
            match (stage, at_start) {
                (0, true) => made.samples(samples, "a.App.main;a.App.<clinit>"),
                (0, false) => made,
                _ => BASE.iter().fold(made, |made, &(stack, samples)| made.samples(samples / 7, stack)),
            }
        });
        let spread = (1..8).filter(|_| !at_start);
        spread.fold(stages, |made, stage| made.at(stage * 125 + 70).samples(samples / 7, "a.App.main;a.App.poll"))
    };
    assert_eq!(outcome(&compare(|| made(700, true), || made(980, true))), "pass");
    assert_eq!(outcome(&compare(|| made(700, false), || made(980, false))), "regression; cpu worse a.App.poll");
    assert_eq!(outcome(&compare(|| made(700, true), || made(2100, true))), "regression; cpu worse a.App.<clinit>");
}

#[test]
fn a_closure_counts_with_its_function_and_the_library_call_is_named() {
    let split = |inner| {
        let made = timed(MadeUp::jvm(), 900 - inner, "app._start;app.main;app.total");
        let made = timed(made, inner, "app._start;app.main;app.total;app::total.{{closure}};core::hint.black_box");
        ["app.rank", "app.render"]
            .iter()
            .fold(made, |made, name| timed(made, 900, &format!("app._start;app.main;{name}")))
    };
    assert_eq!(outcome(&compare(|| split(100), || split(800))), "pass");

    let finder =
        |name: &str| format!("a.App.main;a.Dao.{name};a.Dao.query;org.h2.Statement.execute;org.h2.Cursor.next");
    let querying = |samples| unchanged().samples(600, &finder("byCustomer")).samples(samples, &finder("byReference"));
    let finding = &compare(|| querying(20), || querying(900))["findings"][0];
    assert_eq!([&finding["name"], &finding["via"]], ["a.Dao.byReference", "org.h2.Statement.execute"]);
    assert_eq!(finding["callers"], json!(["a.App.main"]));
}

fn with_events(name: &str, batches: &[(u64, i64, &str)]) -> MadeUp {
    let add =
        |made: MadeUp, &(count, nanos, site): &(u64, i64, &str)| made.events(name, count, site, |it| it.int(nanos));
    batches.iter().fold(unchanged().declare(name, &[DURATION]), add)
}

#[test]
fn durations_are_compared_only_between_like_events() {
    let measures = |report: &Value| {
        let line = |it: &Value| format!("{} {}", it["direction"].as_str().unwrap(), it["measure"].as_str().unwrap());
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(line)).join(", ")
    };
    for name in ["jdk.FileWrite", "shop.Write"] {
        let few = || with_events(name, &[(60, 400_000, "a.App.log")]);
        let many = || with_events(name, &[(20_000, 20_000, "a.App.log")]);
        assert_eq!(measures(&compare(many, few)), "better count", "{name}");
        assert_eq!(measures(&compare(few, many)), "worse count", "{name}");
    }
    // As many events, and more of them of the slow sort: only the total says what that costs.
    let mixed = |slow| with_events("shop.Query", &[(slow, 900_000, "a.App.search"), (500 - slow, 10_000, "a.App.get")]);
    assert_eq!(measures(&compare(|| mixed(50), || mixed(450))), "worse total duration");
    // A fixed time, which faster requests fill with more.
    let filling = |count| with_events("shop.Request", &[(count, 800_000_000 / count as i64, "a.App.serve")]);
    assert_eq!(measures(&compare(|| filling(1000), || filling(2000))), "better median duration");
    assert!(measures(&compare(|| filling(2000), || filling(1000))).contains("worse median duration"));
}

#[test]
fn a_method_is_named_and_not_the_class_that_it_allocates() {
    let allocating = |text| {
        let site = |made: MadeUp, (method, class, samples): (&str, &str, u64)| {
            made.objects("jdk.ObjectAllocationSample", samples, &format!("a.App.main;a.App.{method}"), class, 4096)
        };
        [("body", "[B", text), ("body", "a.Line", 4000), ("link", "a.Url", 3000), ("index", "a.Word", 3000)]
            .into_iter()
            .fold(unchanged(), site)
    };
    let found = report(diff([allocating(100)], [allocating(1400)], &JSON));
    assert_eq!(outcome(&found), "regression; allocation worse a.App.body");
    assert_eq!(found["findings"][0]["class"], "byte[]");
}

#[test]
fn stalls_of_zgc_are_a_cost_of_collecting() {
    let stalled = |stalls| with_events("jdk.ZAllocationStall", &[(stalls, 5_000_000, "")]);
    let report = compare(|| stalled(0), || stalled(40));
    assert_eq!(outcome(&report), "regression; gc worse jdk.ZAllocationStall");
    assert_eq!(
        [&report["findings"][0]["measure"], &report["findings"][0]["after"]],
        [&json!("stall time"), &json!(2e8)]
    );
}

#[test]
fn shares_are_compared_whatever_the_amount_of_work() {
    let options = ["--json", "--shares"];
    let busier = |rank| timed(measured(300), rank, BASE[0].0);
    assert_eq!(outcome(&report(diff([measured(100)], [busier(0)], &JSON))), "regression; cpu worse total");
    assert_eq!(outcome(&report(diff([measured(100)], [busier(0)], &options))), "pass");
    let found = report(diff([measured(100)], [busier(3000)], &options));
    assert_eq!(outcome(&found), "regression; cpu worse a.App.rank");
    assert_eq!(found["findings"][0]["shares"], json!([0.2, 0.4]));
    assert_eq!(outcome(&report(diff([busier(3000)], [measured(100)], &options))), "pass; cpu better a.App.rank");
}

#[test]
fn a_jmh_fork_runs_for_a_fixed_time_so_more_allocation_is_more_work() {
    let fork = |operations| {
        let stack = "a.jmh_generated.B_run_jmhTest.run_thrpt_jmhStub;a.B.run";
        let made = ["sort", "parse", "print"].map(|step| format!("{stack};a.B.{step}"));
        made.iter().fold(MadeUp::jvm(), |made, stack| {
            made.samples(500, stack).objects("jdk.ObjectAllocationSample", operations, stack, "[B", 4096)
        })
    };
    let report = compare(|| fork(300), || fork(600));
    assert_eq!((outcome(&report).as_str(), &report["shares"]), ("inconclusive", &json!(true)));
    assert_says(&report["advice"], "the runs last a fixed time");
}

#[test]
fn two_windows_of_one_file_are_compared() {
    let scratch = Scratch::new();
    let second = |second| {
        let made = MadeUp::jvm().in_second(second);
        let made = BASE.iter().fold(made, |made, &(stack, samples)| timed(made, samples, stack));
        timed(made, if second == 2 { 900 } else { 0 }, BASE[0].0).build()
    };
    let file = scratch.file("day.jfr", [0, 1, 2].map(second).concat());
    let found = report(jfrkit!("diff", "--json", "--base-until", "2s", "--head-since", "-1s", file));
    assert_eq!(outcome(&found), "regression; cpu worse a.App.rank", "{found}");
    assert_eq!([&found["findings"][0]["before"], &found["findings"][0]["after"]], [6e8, 15e8]);
    let same = jfrkit!("diff", "--json", "--base-until", "1s", "--head-since", "1s", "--head-until", "2s", file);
    assert_eq!(outcome(&report(same)), "pass");
    assert!(jfrkit!("diff", "--head-since", "1h", file).stdout.starts_with("Verdict: inconclusive"));
}

#[test]
fn a_modest_change_against_a_larger_one_may_be_the_compilers() {
    let fixed = |parse| {
        move || {
            super::profile(|stack| {
                if stack.contains("rank") {
                    5
                } else if stack.contains("parse") {
                    parse
                } else {
                    100
                }
            })
        }
    };
    let found = compare(unchanged, fixed(140));
    assert_eq!(
        (outcome(&found).as_str(), &found["suspects"][0]["name"]),
        ("inconclusive; cpu better a.App.rank", &"a.App.parse".into())
    );
    assert_eq!(outcome(&compare(fixed(140), unchanged)), "regression; cpu worse a.App.rank");
    assert_eq!(outcome(&compare(unchanged, fixed(170))), "regression; cpu better a.App.rank; cpu worse a.App.parse");
}

#[test]
fn a_run_with_very_many_stacks_keeps_its_total_and_its_culprit() {
    let run = |extra| {
        let stack = |it: u64| format!("a.App.main;a.App.serve;lib.One.m{};lib.Other.m{}", it / 400, it % 400);
        let made = (0..120_000).fold(measured(1000), |made, number| timed(made, 1, &stack(number)));
        [timed(made, extra, BASE[0].0)]
    };
    let found = report(diff(run(0), run(60_000), &JSON));
    assert_eq!(outcome(&found), "regression; cpu worse a.App.rank");
    for (figure, milliseconds) in
        [(&found["totals"][0]["before"], 150_000.0), (&found["findings"][0]["after"], 66_000.0)]
    {
        assert!((figure.as_f64().unwrap() / 1e6 - milliseconds).abs() < 10.0, "{figure}");
    }
}
