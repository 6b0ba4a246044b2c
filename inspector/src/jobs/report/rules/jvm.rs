//! The JVM's own troubles: safepoints, a full code cache, and a full metaspace.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::{Case, SATURATED};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::words::{against, percent};
use crate::jvm::events::OPERATION;
use crate::model::doing::Doing;
use crate::model::ranked;
use crate::model::vitals::Vital;
use crate::output::document::Phrase;

/// The share of the time for which all threads stand still.
const NOTABLE_SHARE: f64 = 0.02;
const HARMFUL_SHARE: f64 = 0.05;
const SURGE_FACTOR: f64 = 4.0;
/// What a program calls to have all threads stopped.
const STOPPING_ALL: [&str; 6] =
    [".getAllStackTraces", ".dumpThreads", ".dumpAllThreads", ".getThreadInfo", ".findDeadlockedThreads", ".dumpHeap"];

pub(super) const RULE: Rule = Rule {
    kind: "jvm",
    needs: |case| case.jvm_events(&[OPERATION]),
    may_cause: &["gc", "cpu", "lock", "starvation", "io", "pinning", "jvm", "allocation", "memory-leak"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let code_cache = (
        Vital::CodeCacheFull,
        "The code cache is full, so the JVM has stopped compiling",
        "Raise -XX:ReservedCodeCacheSize.",
        "query CodeCacheFull",
    );
    let metaspace = (
        Vital::MetaspaceFull,
        "The JVM ran out of room for classes",
        "Raise -XX:MaxMetaspaceSize, or load fewer classes.",
        "query MetaspaceOOM",
    );
    let out_of_room = [code_cache, metaspace].into_iter().filter_map(|(vital, title, advice, command)| {
        let window = case.readings(&vital, |bin| bin.sum).first()?.0.max(0.0)..case.axis.length;
        let times = case.vitals.get(&vital).count();
        let finding = Finding::new(Depth::Standstill, title).problem_if(true).during(Some(&window));
        Some(
            finding
                .saying(format!("Times that the JVM reported it: {times}."))
                .with_figures(&[("times", times as f64)])
                .advising(advice, command),
        )
    });
    out_of_room.chain(operations(case)).chain(late_safepoints(case)).collect()
}

fn operations(case: &Case) -> Option<Finding> {
    let episode = case.axis.rate_of(case.vitals.operations().map(|it| it.1)).episode(NOTABLE_SHARE, SURGE_FACTOR)?;
    let (window, span) = (episode.window.as_ref(), case.span(episode.window.as_ref()));
    let shares =
        case.vitals.operations().filter_map(|(name, series)| Some((name, case.axis.rate_of([series]).mean_in(&span)?)));
    let &(operation, _) = ranked(shares).first()?;
    let callers = case.through(case.all().iter().filter(|it| it.doing != Doing::Surviving), &STOPPING_ALL);
    let finding = Finding::new(Depth::Standstill, "The JVM stopped all threads for its own operations")
        .problem_if(episode.level >= HARMFUL_SHARE)
        .during(window)
        .saying(format!("They stood still for {} of the time{}.", percent(episode.level), against(&episode, percent)))
        .saying(Phrase::from("Most of that was for ").name(operation).words("."))
        .with_figures(&[("stopped_share", episode.level)])
        .blaming(Contrast::new(case, window).methods(&callers), None);
    Some(finding.advising(
        "Ask for this operation less often. Monitoring code is the usual source.",
        "query ExecuteVMOperation --by operation,caller --show count,sum(duration)",
    ))
}

fn late_safepoints(case: &Case) -> Option<Finding> {
    let episode = case.axis.rate_of([case.vitals.get(&Vital::LateSafepoints)]).episode(NOTABLE_SHARE, SURGE_FACTOR)?;
    let window = episode.window.as_ref();
    // A thread is late too if it has no CPU to run on.
    let is_saturated = case.load(&Vital::MachineCpu).mean_in(&case.span(window)).is_some_and(|load| load >= SATURATED);
    let finding = Finding::new(Depth::Standstill, "Threads were slow to stop for the JVM")
        .problem_if(episode.level >= HARMFUL_SHARE && case.is_a_service && !is_saturated)
        .during(window)
        .saying(format!(
            "The others waited for them for {} of the time{}.",
            percent(episode.level),
            against(&episode, percent)
        ))
        .with_figures(&[("stopped_share", episode.level)])
        .blaming(Contrast::new(case, window).methods(&case.of_any(&[Doing::Running])), Some(Doing::Running));
    Some(finding.advising(
        "Look for a long counted loop or a huge array copy, and try -XX:+UseCountedLoopSafepoints.",
        "query SafepointBegin --top 10",
    ))
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::MadeUp;

    use crate::jobs::report::rules::trial::*;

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
}
