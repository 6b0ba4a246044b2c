//! The JVM's own troubles: safepoints, inspections of the heap, a full code cache, and a full metaspace.

use super::Rule;
use crate::jobs::report::advice::{CODE_CACHE, LOOP_SAFEPOINTS, METASPACE};
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::load::SATURATED;
use crate::jobs::report::words::{against, percent};
use crate::jvm::events::OPERATION;
use crate::model::doing::Doing;
use crate::model::ranked;
use crate::model::signal::{Episodes, Times};
use crate::model::vitals::Vital;
use crate::output::document::Phrase;

/// The share of the time for which all threads stand still.
const NOTABLE_SHARE: f64 = 0.02;
const HARMFUL_SHARE: f64 = 0.05;
const SURGE_FACTOR: f64 = 4.0;
const OBJECT_COUNT: &str = "jdk.ObjectCount";
/// What a program calls to have all threads stopped.
const STOPPING_ALL: [&str; 6] =
    [".getAllStackTraces", ".dumpThreads", ".dumpAllThreads", ".getThreadInfo", ".findDeadlockedThreads", ".dumpHeap"];

pub(super) const RULE: Rule = Rule { kind: "jvm", needs: |case| case.jvm_events(&[OPERATION]), find };

fn find(case: &Case) -> Vec<Finding> {
    let code_cache = (
        Vital::CodeCacheFull,
        "The code cache is full, so the JVM has stopped compiling",
        format!("Give it more with {CODE_CACHE}."),
        "query CodeCacheFull",
    );
    let metaspace = (
        Vital::MetaspaceFull,
        "The JVM ran out of room for classes",
        format!("Load fewer classes, or allow more with {METASPACE}."),
        "query MetaspaceOOM",
    );
    let out_of_room = [code_cache, metaspace].into_iter().filter_map(|(vital, title, advice, command)| {
        let when = Times::one(case.readings(&vital, |bin| bin.sum).first()?.0.max(0.0)..case.axis.length);
        let times = case.vitals.get(&vital).count();
        let finding =
            Finding::new(title).problem_if(true).during(Some(&when)).losing(case.axis.recorded(&when)).about([title]);
        Some(
            finding
                .saying(format!("Times that the JVM reported it: {times}."))
                .with_figures(&[("times", times as f64)])
                .advising(advice, command),
        )
    });
    out_of_room.chain(operations(case)).chain(inspections(case)).chain(late_safepoints(case)).collect()
}

fn operations(case: &Case) -> Option<Finding> {
    let episodes =
        case.episodes(&case.axis.share_of(case.vitals.operations().map(|it| it.1)), NOTABLE_SHARE, SURGE_FACTOR)?;
    let (when, span) = (episodes.when(), case.times(episodes.when()));
    let shares = case
        .vitals
        .operations()
        .filter_map(|(name, series)| Some((name, case.axis.share_of([series]).mean_in(&span)?)));
    let &(operation, _) = ranked(shares).first()?;
    let callers = case.through(case.all().iter().filter(|it| it.doing != Doing::Surviving), &STOPPING_ALL);
    let finding = Finding::new("The JVM stopped all threads for its own operations")
        .problem_if(episodes.level >= HARMFUL_SHARE)
        .stopping(case, &episodes)
        .saying(format!("They stood still for {} of the time{}.", percent(episodes.level), against(&episodes, percent)))
        .saying(Phrase::from("Most of that was for ").name(operation).words("."))
        .with_figures(&[("stopped_share", episodes.level)])
        .blaming(Contrast::new(case, when).methods(&callers), None);
    Some(finding.advising(
        "Ask for this operation less often. Monitoring code is the usual source.",
        "query ExecuteVMOperation --by operation,caller --show count,sum(duration)",
    ))
}

fn inspections(case: &Case) -> Option<Finding> {
    let share = case.share(&Vital::InspectionPauses).mean().filter(|&share| share >= NOTABLE_SHARE)?;
    let pauses = case.readings(&Vital::InspectionPauses, |bin| bin.greatest).into_iter().filter(|it| it.1 > 0.0);
    let episodes =
        Episodes { times: Times::of(pauses.map(|(time, length)| time..time + length)), level: 1.0, usual: 0.0 };
    let (title, advice) = match case.coverage.types.get(OBJECT_COUNT).is_some_and(|it| it.was_on) {
        true => {
            ("The recording's own heap statistics stopped the program", "Record without the event jdk.ObjectCount.")
        }
        false => (
            "Inspections or dumps of the heap stopped the program",
            "Find the tool that asks for them, as jcmd and jmap do.",
        ),
    };
    let finding = Finding::new(title)
        .problem_if(share >= HARMFUL_SHARE)
        .stopping(case, &episodes)
        .saying(format!(
            "Each takes a collection of the whole heap. Together they took {} of the time.",
            percent(share)
        ))
        .with_figures(&[("stopped_share", share)]);
    Some(finding.advising(advice, "query GarbageCollection --by cause --show count,sum(sumOfPauses)"))
}

fn late_safepoints(case: &Case) -> Option<Finding> {
    let episodes = case.episodes(&case.share(&Vital::LateSafepoints), NOTABLE_SHARE, SURGE_FACTOR)?;
    let when = episodes.when();
    // A thread is late too if it has no CPU to run on.
    let is_saturated = case.load(&Vital::MachineCpu).mean_in(&case.times(when)).is_some_and(|load| load >= SATURATED);
    let finding = Finding::new("Threads were slow to stop for the JVM")
        .problem_if(episodes.level >= HARMFUL_SHARE && case.is_a_service && !is_saturated)
        .stopping(case, &episodes)
        .saying(format!(
            "The others waited for them for {} of the time{}.",
            percent(episodes.level),
            against(&episodes, percent)
        ))
        .with_figures(&[("stopped_share", episodes.level)])
        .blaming(Contrast::new(case, when).methods(&case.of_any(&[Doing::Running])), Some(Doing::Running));
    // The collectors that aim at short pauses switch it on.
    let is_off = case.lacks(&LOOP_SAFEPOINTS) && matches!(case.collector(), "Serial" | "Parallel");
    let option = if is_off { format!(", and try {LOOP_SAFEPOINTS}") } else { String::new() };
    Some(finding.advising(
        format!("Look for a long counted loop or a huge array copy{option}."),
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

    #[test]
    fn pauses_for_the_recordings_own_statistics_are_put_down_to_them() {
        let recording = service(|second| {
            let second =
                second.with(|made| made.declare("jdk.ObjectCount", &[]).setting("jdk.ObjectCount", "enabled", "true"));
            second.in_fault(|second| second.collects("G1Full", "Heap Inspection Initiated GC", 1000, 100))
        });
        assert!(diagnose(&recording, "jvm", Some(FAULT), &[]).title.starts_with("The recording's own"));
    }
}
