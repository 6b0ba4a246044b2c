//! The page of a report.

use jfrkit_fixtures::service::*;
use jfrkit_fixtures::{recording, shared};

use crate::profiles::browser;
use crate::support::{Scratch, jfrkit, on};

/// A recording of the corpus; the kind of a finding in it; the graph, the chart and the method that its link must show.
const FINDINGS: [(&str, [&str; 4]); 16] = [
    ("field/gateway-blocked-loop", ["blocking", "Waits", "Waiting threads", "Tokens.introspect"]),
    ("field/gateway-direct-leak", ["native-memory", "Buffers", "Memory", "Router.channelRead0"]),
    ("field/gateway-log-spin", ["cpu", "CPU", "CPU", "BusySpinWaitStrategy.waitFor"]),
    ("field/gateway-healthy", ["machine", "", "CPU", ""]),
    ("field/orders-small-pool", ["starvation", "Waits", "Waiting threads", "Rates.fetch"]),
    ("field/orders-sessions-and-index", ["memory-leak", "Old objects", "Heap after GC", "Carts.open"]),
    ("field/orders-virtual-pinned", ["pinning", "Pinned", "Waiting threads", "Rates.fetch"]),
    ("field/routes-both", ["io", "Waits", "Waiting threads", "Payments.charge"]),
    ("field/routes-healthy", ["configuration", "", "", ""]),
    ("field/routes-sleep", ["waiting", "Waits", "Waiting threads", "Main.nap"]),
    ("field/routes-twice", ["lock", "Lock holders", "Waiting threads", "Stock.recount"]),
    ("field/spark-slow-udf", ["thread-leak", "Thread starts", "Threads", "ExecutionContextImpl$$anon$4.execute"]),
    ("incidents/exceptions-jdk25-g1-profile", ["exceptions", "Exceptions", "Exceptions", "PriceParser.parse"]),
    ("cases/report/explicit-serial", ["gc", "System.gc", "GC pauses", "Collect.main"]),
    ("cases/report/emergency", ["crash", "Allocation", "Heap after GC", "Doomed.openCursor"]),
    ("cases/report/storm", ["jvm", "CPU", "", "Storm.price"]),
];

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_link_of_every_kind_of_finding_shows_its_evidence() {
    let Some(corpus) = shared("corpus") else { return };
    let scratch = Scratch::new();
    let classes = service(|second| {
        let counts = [("loadedClassCount", 5000 + 200 * second.number), ("unloadedClassCount", 0)];
        let stack = format!("{REQUEST};shop.Rules.compile;java.lang.ClassLoader.defineClass");
        second.reads("jdk.ClassLoadingStatistics", &counts).runs(4, &stack)
    });
    let mut all = FINDINGS.map(|(name, expected)| (corpus.join(format!("{name}.jfr.gz")), expected)).to_vec();
    all.extend([
        (scratch.file("classes.jfr", classes), ["class-leak", "CPU", "Classes", "Rules.compile"]),
        (recording("stuck-jdk25.jfr"), ["deadlock", "Thread dump", "", "Stuck.takeSecond"]),
        (recording("catalog-regex.jfr.gz"), ["allocation", "Allocation", "Allocation", "Catalog.validate"]),
    ]);
    for (file, [kind, ..]) in &all {
        jfrkit!("report", "-o", scratch.path(&format!("{kind}.html")), file);
    }
    scratch.file("expected.json", serde_json::to_string(&Vec::from_iter(all.iter().map(|it| it.1))).unwrap());
    browser::check("findings.py", &scratch.path(""));
}

#[test]
fn the_card_of_a_deadlock_has_its_stacks() {
    let page = jfrkit!("report", "--format", "html", recording("stuck-jdk25.jfr")).ok();
    let stack = page.split("The stack of <code>left</code>").nth(1).unwrap().split("</ul>").next().unwrap();
    assert!(stack.contains("frame=Stuck.takeSecond") && stack.contains("frame=Stuck.takeFirst"), "{stack}");
}

#[test]
fn a_chart_of_latency_goes_on_while_every_request_is_stuck() {
    let stuck = service(|second| {
        let (start, millis) = (second.number * 1000, if second.number == FAULT.start { 8000 } else { 10 });
        let count = u64::from(!second.is_faulty() || second.number == FAULT.start);
        second.with(|made| {
            made.declare("shop.Request", &[DURATION])
                .at(start)
                .events("shop.Request", count, "", |it| it.int(millis * MILLISECOND))
        })
    });
    let page = on(&stuck, "report --format html").ok();
    let data = page.split("application/json\">").nth(1).unwrap().split("</script>").next().unwrap();
    let timeline = &serde_json::from_str::<serde_json::Value>(data).unwrap()["timeline"];
    let chart = timeline["charts"].as_array().unwrap().iter().find(|it| it["label"] == "shop.Request").unwrap();
    assert_eq!(chart["lines"][0]["values"][(12.0 / timeline["step"].as_f64().unwrap()) as usize], 8e9);
}
