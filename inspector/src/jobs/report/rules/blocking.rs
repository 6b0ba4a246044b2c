//! Tasks of a Rust program that keep a thread of their async runtime from all others.

use super::Rule;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::words::{number, percent, seconds};
use crate::jvm::tracing::LONG_ENTRY;
use crate::model::doing::Doing;
use crate::output::document::Phrase;

/// The share of one thread's time. A busy machine makes a poll long now and then, which stays below these.
const NOTABLE_SHARE: f64 = 0.02;
const HARMFUL_SHARE: f64 = 0.1;
const SURGE_FACTOR: f64 = 4.0;

pub(super) const RULE: Rule = Rule {
    kind: "blocking",
    needs: |case| case.rust_event(LONG_ENTRY, Some("add a `TracingLayer` to the program's subscriber")),
    may_cause: &["cpu", "lock", "allocation"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let spans = groups(&case.of_any(&[Doing::HoldingExecutor]), |entry| entry.subject);
    let findings = spans.iter().filter_map(|entries| {
        let episode = case.rate(entries).episode(NOTABLE_SHARE, SURGE_FACTOR)?;
        let (contrast, span) = (Contrast::new(case, episode.window.as_ref()), case.name(entries[0].subject?));
        let (count, mean) = (contrast.count(entries).round(), contrast.means(entries)[0]?);
        let polls = format!(" was polled {} times for {} on average, without yielding.", number(count), seconds(mean));
        // In a release build the task's own code is often inlined into the runtime's, and only the span tells of it.
        let has_own_code = entries.iter().any(|entry| case.code[entry.stack].is_of_the_application);
        let methods = distinct((!has_own_code).then(|| span.to_owned()).into_iter().chain(contrast.methods(entries)));
        let finding = Finding::new(Depth::Pinning, format!("{span} blocked the async runtime"))
            .problem_if(episode.level >= HARMFUL_SHARE)
            .during(episode.window.as_ref())
            .saying(Phrase::from("The span ").name(span).words(polls))
            .saying(format!("That is {} of a thread's time, in which it ran no other task.", percent(episode.level)))
            .with_figures(&[("blocked_threads", episode.level), ("long_polls", count), ("mean_poll", mean)])
            .blaming(methods, Some(Doing::HoldingExecutor));
        Some(finding.advising(
            "Use the async form of the call that blocks, or move it to spawn_blocking.",
            "query LongEntry --by name,site --show count,sum(duration),max(duration)",
        ))
    });
    findings.collect()
}

#[cfg(test)]
mod tests {
    use super::LONG_ENTRY;
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn long_polls_block_the_runtime_only_on_its_own_threads() {
        let polling = |runner: &str| {
            let stack = format!("{runner};shop::export.compress");
            service(|second| {
                second.in_fault(|it| it.waits(LONG_ENTRY, 1, &stack, &["name: String"], |it| it.text("export")))
            })
        };
        let found = diagnose(
            &polling("tokio::runtime::scheduler::multi_thread::worker::Context.run_task"),
            "blocking",
            Some(FAULT),
            &[],
        );
        says(&found, "The span export was polled 8 times");
        assert!(problems(&polling("std::thread::Builder.spawn")).is_empty());
    }
}
