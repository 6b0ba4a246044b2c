//! The JVM's own troubles: safepoints, a full code cache, and a full metaspace.

use crate::document::Phrase;
use crate::jvm::vitals::Vital;
use crate::report::activity::Doing;
use crate::report::blame::Contrast;
use crate::report::case::{Case, ranked};
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::words::{against, percent};

/// The share of the time for which all threads stand still.
const NOTABLE_SHARE: f64 = 0.02;
const HARMFUL_SHARE: f64 = 0.05;
const SURGE_FACTOR: f64 = 4.0;
/// Beyond this load a thread is late for a safepoint because it has no CPU to run on.
const SATURATED: f64 = 0.93;
/// What a program calls to have all threads stopped.
const STOPPING_ALL: [&str; 6] =
    [".getAllStackTraces", ".dumpThreads", ".dumpAllThreads", ".getThreadInfo", ".findDeadlockedThreads", ".dumpHeap"];

pub(super) fn find(case: &Case) -> Vec<Finding> {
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
        let finding = Finding::new(Kind::Jvm, Depth::Standstill, title).problem_if(true).during(Some(&window));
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
    let finding = Finding::new(Kind::Jvm, Depth::Standstill, "The JVM stopped all threads for its own operations")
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
    let is_saturated = case.load(&Vital::MachineCpu).mean_in(&case.span(window)).is_some_and(|load| load >= SATURATED);
    let finding = Finding::new(Kind::Jvm, Depth::Standstill, "Threads were slow to stop for the JVM")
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
