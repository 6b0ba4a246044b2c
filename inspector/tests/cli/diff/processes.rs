//! Runs of several processes, and runs that end early.

use jfrkit_fixtures::MadeUp;
use serde_json::Value;

use super::{assert_says, compare, doubled, outcome, profile, report, unchanged};
use crate::support::{Scratch, jfrkit};

const MAVEN: &str = "org.codehaus.plexus.classworlds.launcher.Launcher test";

fn busy(arguments: &str, samples: u64) -> MadeUp {
    let made = MadeUp::jvm().arguments(arguments).setting("jdk.ExecutionSample", "period", "1 ms");
    made.samples(samples, "b.Tool.main;b.Tool.resolve").samples(2000, "b.Tool.main;b.Tool.scan")
}

/// The processes of each side run one after the other.
fn of_processes(base: Vec<MadeUp>, head: Vec<MadeUp>) -> Value {
    let scratch = Scratch::new();
    let [base, head] = [("base", base), ("head", head)].map(|(side, processes)| {
        let chunks = processes.into_iter().zip(0..).flat_map(|(made, at)| made.in_second(60 * at).build());
        scratch.file(side, Vec::from_iter(chunks))
    });
    report(jfrkit!("diff", "--json", base, head))
}

#[test]
fn a_build_tool_is_left_out_unless_it_runs_the_code_itself() {
    let tests =
        |made: MadeUp, number: u32| made.arguments(&format!("/my Repo/target/surefirebooter{number}.jar /my Repo"));
    let base = || vec![busy(MAVEN, 1000), tests(unchanged(), 17)];
    let found = of_processes(base(), vec![busy(MAVEN, 9000), tests(unchanged(), 4711)]);
    assert_eq!((outcome(&found).as_str(), &found["application"]), ("pass", &"a (main class)".into()));
    assert_says(&found["not_compared"], "classworlds.launcher.Launcher, which only starts the code");
    let found = of_processes(base(), vec![busy(MAVEN, 1000), tests(doubled("rank"), 4711)]);
    assert_eq!(outcome(&found), "regression; cpu worse a.App.rank");
    let alone = |made: MadeUp| vec![made.arguments(MAVEN), MadeUp::jvm().arguments("Version")];
    assert_eq!(outcome(&of_processes(alone(unchanged()), alone(doubled("rank")))), "regression; cpu worse a.App.rank");
}

#[test]
fn each_program_is_compared_with_itself() {
    let server = |made: MadeUp, jar: &str| made.arguments(&format!("{jar} --port 80"));
    let base = || vec![server(unchanged(), "old.jar"), busy("b.Tool", 50_000)];
    // Added up, the server's change would be too small a share.
    for head in [
        vec![busy("b.Tool", 50_000), server(doubled("rank"), "old.jar")],
        vec![server(doubled("rank"), "new.jar"), busy("b.Tool", 50_000)],
    ] {
        let found = of_processes(base(), head);
        assert_eq!(outcome(&found), "regression; cpu worse a.App.rank");
        assert_eq!(found["findings"][0]["benchmark"], "old.jar");
    }
    let alone = || vec![server(unchanged(), "old.jar")];
    for found in [of_processes(base(), alone()), of_processes(alone(), base())] {
        assert_eq!(outcome(&found), "inconclusive");
        assert_says(&found["not_compared"], "b.Tool, since only the");
    }
}

#[test]
fn a_run_that_crashed_is_never_better() {
    let crashed = || {
        let made = profile(|stack| if stack.contains("rank") { 10 } else { 100 })
            .declare("jdk.DumpReason", &["reason: String"]);
        made.events("jdk.DumpReason", 1, "a.App.main", |fields| fields.text("Out of Memory"))
    };
    let found = compare(unchanged, crashed);
    assert_eq!(outcome(&found), "inconclusive");
    assert_says(&found["warnings"], "head run 1 ended early: the JVM crashed or ran out of memory");
    assert_eq!(outcome(&compare(crashed, unchanged)), "inconclusive");
}

#[test]
fn a_pass_begins_with_what_it_could_not_compare() {
    let scratch = Scratch::new();
    let file = scratch.file("run.jfr", unchanged().build());
    let text = jfrkit!("diff", file, file).ok();
    let lines =
        ["", "Not compared", "  allocation, of which the runs have no samples", "  locks, which were not recorded"];
    assert_eq!(Vec::from_iter(text.lines().skip(1).take(4)), lines);
}
