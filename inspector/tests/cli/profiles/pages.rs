//! The page of one profile.

use super::{browser, convert};
use crate::support::{Scratch, jfrkit};
use jfrkit_fixtures::MadeUp;

/// One second, in which the hottest method is spread over 40 callers, and one stack is taller than a window.
fn spread() -> MadeUp {
    let deep = |count| "a.App.deep;".repeat(count);
    let made = MadeUp::jvm()
        .setting("jdk.ExecutionSample", "period", "10 ms")
        .samples(30, "a.App.main;a.App.wide")
        .samples(20, "a.App.main;a.App.other")
        .samples(10, &format!("a.App.main;{}a.App.middle;{}a.App.bottom", deep(8), deep(90)))
        .objects("jdk.ObjectAllocationSample", 3, "a.App.main;a.App.wide", "a.Order", 1024);
    let made =
        (0..40).fold(made, |made, at| made.samples(1, &format!("a.App.main;a.App.caller{at};java.util.Map.get")));
    (0..4).fold(made, |made, at| {
        made.objects("jdk.ObjectAllocationSample", 1, &format!("a.App.main;a.App.caller{at}"), "[B", 1024)
    })
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_page_finds_the_hottest_method_and_keeps_its_place() {
    let scratch = Scratch::new();
    let file = scratch.file("in.jfr", spread().build());
    for (name, options) in [("cpu", ""), ("alloc", "--profile alloc"), ("reverse", "--reverse --by thread")] {
        scratch.file(&format!("{name}.html"), convert(&file, &format!("--to flamegraph {options}")).ok());
    }
    scratch.file("hot-methods.txt", jfrkit!("view", "hot-methods", file).ok());
    browser::check("single.py", &scratch.path(""));
}

#[test]
fn the_page_names_its_recording_and_filters_and_counts_the_cut_stacks_that_it_shows() {
    let scratch = Scratch::new();
    let file = scratch.file("a&b.jfr", spread().samples(50, "...;a.App.lost").samples(1, "...;a.App.wide").build());
    let page = convert(&file, "--to flamegraph --thread main --since 1us --until -1ms --include wide --exclude x*y");
    let page = page.warns(&["no frame matches `x*y`", "3% of the stacks were cut short"]);
    let page = page.replace("&#183;", "·").replace("&#181;", "µ");
    let source = "<p><code>a&amp;b.jfr</code> · threads <code>main</code> · since <code>1µs</code> · until \
                  <code>-1ms</code> · stacks with <code>wide</code> · stacks without <code>x*y</code></p>";
    for text in [source, "<li>3% of the stacks", "31 samples from jdk.ExecutionSample · 1 stack cut short"] {
        assert!(page.contains(text), "{text}");
    }
    assert!(!page.contains(file.parent().unwrap().to_str().unwrap()));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_method_costs_the_same_on_the_page_of_a_report() {
    let (scratch, file) = (Scratch::new(), jfrkit_fixtures::recording("catalog-regex.jfr.gz"));
    for command in ["convert", "report"] {
        let page = scratch.path(&format!("{command}.html"));
        jfrkit!(command, "-o", page, file).ok();
        let seen = browser::explore(&page, "Catalog.validate");
        // Its share differs, since a report leaves out the recorder's own work.
        assert!(seen["matches"].as_str().unwrap().starts_with("436 ms ("), "{command}: {seen}");
    }
}
