//! Code that blocks a thread which many tasks share: an event loop, the common pool, or a thread of a Rust async runtime.

use super::Rule;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::sighting::{Basis, Sighting};
use crate::jobs::report::words::{in_first, number, percent, seconds};
use crate::jvm::roles::is_for_computing;
use crate::jvm::tracing::LONG_ENTRY;
use crate::jvm::waits::manner_of;
use crate::model::doing::Doing;
use crate::output::document::Phrase;

/// The share of one thread's time. A busy machine makes a poll long now and then, which stays below these.
const NOTABLE_SHARE: f64 = 0.02;
const HARMFUL_SHARE: f64 = 0.1;
const SURGE_FACTOR: f64 = 4.0;
/// A few samples of a quick call can weigh as much as that.
const LEAST_SAMPLES: f64 = 20.0;
pub(super) const LONG_ENTRIES: &str = "query LongEntry --by name,site --show count,sum(duration),max(duration)";

pub(super) const RULE: Rule = Rule {
    kind: "blocking",
    needs: |case| {
        case.rust_event(LONG_ENTRY, Some("there are no spans; add a `TracingLayer` to the program's subscriber"))
    },
    find: |case| [long_polls(case), blocking_calls(case)].concat(),
};

fn blocks(case: &Case, it: &Sighting) -> bool {
    let (pool, code) = (case.pools.of(it.thread), &case.code[it.callers]);
    let is_the_loops_own =
        || case.innermost_beyond_the_jdk(it).is_none_or(|frame| frame.is_of_an_event_loops_library());
    match pool.is_an_event_loop {
        true => case.is_work(it) && !is_the_loops_own(),
        // Its tasks are meant to wait for each other, and a job may read its files in parallel.
        false => {
            is_for_computing(&pool.name)
                && code.is_of_the_application
                && matches!(it.doing, Doing::AwaitingPeer | Doing::Sleeping)
        }
    }
}

fn blocking_calls(case: &Case) -> Vec<Finding> {
    let mut waits = case.of_any(&[Doing::AwaitingPeer, Doing::AwaitingFile, Doing::Sleeping, Doing::AwaitingResource]);
    waits.retain(|it| blocks(case, it));
    let sites = groups(&waits, |it| (case.pool_of(it), it.site));
    let findings = sites.iter().filter_map(|waits| {
        let (pool, site) = (case.pools.of(waits[0].thread), case.sites(waits));
        let episodes =
            case.episodes(&case.rate(waits), HARMFUL_SHARE, SURGE_FACTOR).filter(|it| !case.is_start_up(it.when()))?;
        let contrast = Contrast::new(case, episodes.when());
        let is_certain = waits.iter().any(|it| it.basis != Basis::Sample) || contrast.count(waits) >= LEAST_SAMPLES;
        let share = (episodes.level / pool.threads.max(1.0)).min(1.0);
        let what = if pool.is_an_event_loop { "An event loop" } else { "A pool that all code shares" };
        let spent =
            format!(" spent {} of their time {}, and could run no other task.", percent(share), waits[0].doing.words());
        let finding = Finding::new(format!("{what} was blocked{}", in_first(&site)))
            .problem_if(share >= HARMFUL_SHARE && is_certain)
            .holding_up(case, &episodes)
            .saying(Phrase::from("The threads ").name(&*pool.name).words(spent))
            .saying_any(contrast.means(waits)[0].map(|mean| format!("A recorded wait took {}.", seconds(mean))))
            .with_figures(&[("blocked_threads", episodes.level), ("blocked_share", share)])
            .blaming(distinct(site.iter().cloned().chain(contrast.methods(waits))), Some(waits[0].doing))
            .explaining_all(&["io", "waiting"], &site)
            .explaining("starvation", Some(&pool.name))
            .explaining_all(&["starvation"], &site)
            .about(site)
            .advising(
                "Use the asynchronous form of this call, or hand it to a pool that may block.",
                "convert --profile wait -o waits.html",
            );
        Some(case.with_calls(finding, &contrast, waits))
    });
    findings.collect()
}

fn long_polls(case: &Case) -> Vec<Finding> {
    let spans = groups(&case.of_any(&[Doing::HoldingExecutor]), |entry| entry.subject);
    let findings = spans.iter().filter_map(|entries| {
        let episodes = case.episodes(&case.rate(entries), NOTABLE_SHARE, SURGE_FACTOR)?;
        let (contrast, span) = (Contrast::new(case, episodes.when()), case.name(entries[0].subject?));
        let (count, mean) = (contrast.count(entries).round(), contrast.means(entries)[0]?);
        let polls = format!(" was polled {} times for {} on average, without yielding.", number(count), seconds(mean));
        // In a release build the task's own code is often inlined into the runtime's, and only the span tells of it.
        let has_own_code = entries.iter().any(|entry| case.code[entry.stack].is_of_the_application);
        let methods = distinct((!has_own_code).then(|| span.to_owned()).into_iter().chain(contrast.methods(entries)));
        let finding = Finding::new(format!("{span} blocked the async runtime"))
            .problem_if(episodes.level >= HARMFUL_SHARE)
            .holding_up(case, &episodes)
            .explaining_all(&["cpu", "lock", "allocation", "waiting", "io"], &case.sites(entries))
            .saying(Phrase::from("The span ").name(span).words(polls))
            .saying(format!("That is {} of a thread's time, in which it ran no other task.", percent(episodes.level)))
            .with_figures(&[("blocked_threads", episodes.level), ("long_polls", count), ("mean_poll", mean)])
            .blaming(methods, Some(Doing::HoldingExecutor));
        let waiting = case.with_a_frame(entries.iter().copied(), |frame| manner_of([frame].into_iter()).is_some());
        let (evidence, advice) = match 2.0 * contrast.count(&waiting) >= count {
            true => (
                "It slept or waited meanwhile.",
                "Use the async form of the call that blocks, or move it to spawn_blocking.",
            ),
            false => (
                "It was not seen to wait.",
                "Move long computations to spawn_blocking or a pool such as rayon's, or yield between their parts.",
            ),
        };
        let finding = case.with_the_tasks_it_delays(finding.saying(evidence), entries);
        Some(finding.advising(advice, LONG_ENTRIES))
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
        assert!(found.advice.starts_with("Move long computations"), "{found:#?}");
        assert!(problems(&polling("std::thread::Builder.spawn")).is_empty());
    }

    #[test]
    fn a_poll_that_sleeps_gets_other_advice_and_one_that_waits_for_a_lock_is_of_that_kind() {
        let polling = |call: &str| {
            let stack =
                format!("tokio::runtime::scheduler::multi_thread::worker::Context.run_task;shop::cart.total;{call}");
            service(|second| {
                second.in_fault(|it| it.waits(LONG_ENTRY, 2, &stack, &["name: String"], |it| it.text("cart")))
            })
        };
        let found = diagnose(&polling("std::sys::thread::unix::sleep.nanosleep"), "blocking", Some(FAULT), &[]);
        assert!(found.advice.starts_with("Use the async form"), "{found:#?}");
        for lock in ["std::sys::sync::mutex::futex::Mutex.lock_contended", "parking_lot::raw_mutex::RawMutex.lock_slow"]
        {
            diagnose(&polling(lock), "lock", Some(FAULT), &["shop::cart.total"]);
        }
    }

    #[test]
    fn a_lock_in_a_poll_whose_code_was_inlined_is_put_down_to_its_span() {
        let stack = "tokio::runtime::scheduler::multi_thread::worker::Context.run_task;\
                     std::sys::sync::mutex::futex::Mutex.lock_contended";
        let recording = service(|second| {
            second.in_fault(|it| it.waits(LONG_ENTRY, 2, stack, &["name: String"], |it| it.text("shop::cart")))
        });
        diagnose(&recording, "lock", Some(FAULT), &["shop::cart"]);
    }

    #[test]
    fn a_blocking_call_on_an_event_loop_is_a_problem_and_the_loops_own_write_is_none() {
        let calling = |callee: &str| {
            let stack = format!("io.netty.channel.nio.NioEventLoop.run;shop.Router.read;{callee}");
            service(|second| second.with(|made| made.thread("loop-1")).reads_a_socket(1, &stack))
        };
        diagnose(&calling("shop.Tokens.check"), "blocking", None, &["shop.Tokens.check"]);
        assert!(findings(&calling("io.netty.channel.Channel.flush")).iter().all(|it| it.kind != "blocking"));
    }
}
