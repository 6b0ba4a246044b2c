//! Requests and tasks that sleep, or wait for something that no full pool explains.

use super::Rule;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::harm::{is_mostly, slows_requests};
use crate::jobs::report::sighting::{Duty, Sighting};
use crate::jobs::report::words::{against, for_up_to, in_first, number, on_average};
use crate::jvm::waits;
use crate::model::doing::Doing;

/// The mean number of waiting threads that is worth a note. With the second figure more than usual, it is no hiccup.
const NOTABLE_THREADS: f64 = 0.4;
const HARMFUL_RISE: f64 = 1.2;
const SURGE_FACTOR: f64 = 4.0;

pub(super) const RULE: Rule =
    Rule { kind: "waiting", needs: |case| case.jvm_events(&[waits::PARK, waits::SLEEP]), find };

fn find(case: &Case) -> Vec<Finding> {
    let mut waits = case.of_any(&[Doing::AwaitingResource, Doing::Sleeping]);
    // A thread of its own may sleep or wait as it likes, and what pools and queues lack is the rule `starvation`'s.
    waits.retain(|it| it.duty != Duty::Unknown && !case.awaits_work(it) && case.lack_of(it).is_none());
    groups(&waits, |it| (it.doing, it.duty == Duty::Request, it.site))
        .iter()
        .filter_map(|waits| describe(case, waits))
        .collect()
}

fn describe(case: &Case, waits: &[&Sighting]) -> Option<Finding> {
    let episodes = case.episodes(&case.rate(waits), NOTABLE_THREADS, SURGE_FACTOR)?;
    let (when, are_requests) = (episodes.when(), is_mostly(Duty::Request, waits));
    let (contrast, site) = (Contrast::new(case, when), case.sites(waits));
    let is_problem = match when {
        Some(_) => are_requests && (episodes.excess() >= HARMFUL_RISE || case.slowdown(when).is_some()),
        None => slows_requests(waits, contrast.means(waits)[0], episodes.level),
    };
    let (verb, advice) = match waits[0].doing {
        Doing::Sleeping => {
            ("slept", "Do not sleep on these threads: mend what is retried, or schedule the next step for later.")
        }
        _ => ("waited", "Find out what they wait for, and give the wait a time limit."),
    };
    let finding =
        Finding::new(format!("{} {verb}{}", if are_requests { "Requests" } else { "Tasks" }, in_first(&site)))
            .problem_if(is_problem)
            .keeping_waiting(case, &episodes)
            .saying(format!(
                "{} {verb}{}{}.",
                on_average(&episodes, waits),
                against(&episodes, number),
                for_up_to(waits)
            ))
            .blaming(distinct(site.iter().cloned().chain(contrast.methods(waits))), Some(waits[0].doing))
            .about(site)
            .advising(advice, "query ThreadSleep,ThreadPark,JavaMonitorWait --by site,type --show count,sum(duration)");
    let finding = case.with_the_pool_it_fills(case.with_calls(finding, &contrast, waits), waits);
    // A task that waits holds nobody up while its pool has other threads.
    ((are_requests || finding.is_problem()) && !case.is_start_up(when)).then_some(finding)
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn requests_that_sleep_are_a_problem_and_a_timer_is_none() {
        let sleeping = |outer: &str| {
            service(|second| second.waits("jdk.ThreadSleep", 3, &format!("{outer};shop.Retry.backoff"), &[], |it| it))
        };
        diagnose(&sleeping(REQUEST), "waiting", None, &["shop.Retry.backoff"]);
        assert!(findings(&sleeping("java.lang.Thread.run")).is_empty());
    }
}
