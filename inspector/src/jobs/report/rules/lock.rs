//! Threads that queue for a lock, and what its owner did meanwhile.

use std::collections::BTreeMap;

use super::Rule;
use super::blocking::LONG_ENTRIES;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::queues;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{against, for_up_to, in_first, longest_wait, number, on_average};
use crate::jobs::report::work::Work;
use crate::jvm::stacks::Frame;
use crate::jvm::waits;
use crate::model::doing::Doing;
use crate::model::signal::{Episodes, Times};
use crate::output::document::Phrase;

/// The mean number of waiting threads that is worth a note, and a problem if the program slowed down with it.
const NOTABLE_WAITERS: f64 = 0.3;
/// With this many more, there is always a queue.
const QUEUE_WAITERS: f64 = 1.0;
/// A queue that is there throughout must be longer, since a program at its limit has one somewhere.
const STEADY_QUEUE_WAITERS: f64 = 2.0;
const SURGE_FACTOR: f64 = 4.0;
/// What keeps others waiting is at work nearly all the time. Thresholds and sampling hide much of that, but not all.
const LEAST_THREADS_AT_WORK: f64 = 0.05;

pub(super) const RULE: Rule = Rule {
    kind: "lock",
    needs: |case| case.jvm_events(&waits::FOR_LOCKS).or(case.waits_of_virtual_threads()),
    find: |case| [find(case), queues::for_locks(case)].concat(),
};

fn find(case: &Case) -> Vec<Finding> {
    let locks = groups(&case.of_any(&[Doing::AwaitingLock]), |wait| (wait.subject, class_that_takes_it(case, wait)));
    let found = locks
        .iter()
        .filter_map(|waits| Some((waits, case.episodes(&case.rate(waits), NOTABLE_WAITERS, SURGE_FACTOR)?)));
    found.map(|(waits, episodes)| describe(case, waits, &episodes)).collect()
}

fn class_that_takes_it<'c>(case: &'c Case, wait: &Sighting) -> Option<&'c str> {
    match case.coverage.is_of_our_recorder {
        // Locks are a library's, and the module that takes one is all that tells them apart.
        true => wait.site.and_then(|site| {
            Some(case.name(site).split_at(case.name(site).rfind(['.', ':'])?).0.trim_end_matches(':'))
        }),
        false => case.innermost_beyond_the_jdk(wait).map(Frame::class),
    }
}

fn is_problem(case: &Case, episodes: &Episodes) -> bool {
    match episodes.when() {
        // Threads that start together queue for class loaders and caches.
        when if case.is_start_up(when) => false,
        when @ Some(_) => episodes.excess() >= QUEUE_WAITERS || case.slowdown(when).is_some(),
        // The threads of a job lose nothing by waiting if they have no CPU to run on.
        None => episodes.level >= STEADY_QUEUE_WAITERS && (case.is_a_service || !case.has_no_cpu_to_spare(None)),
    }
}

/// What went on behind the lock, and how that is known. A JVM names the last owner of a monitor, and none of other locks.
fn work_behind<'c>(case: &'c Case, waits: &[&Sighting], contrast: &Contrast<'c>) -> Option<(Work<'c>, &'static str)> {
    let mut awaited = BTreeMap::<i64, Vec<_>>::new();
    waits
        .iter()
        .filter_map(|wait| Some((wait.other_thread?, wait.span.clone())))
        .for_each(|(owner, span)| awaited.entry(owner).or_default().push(span));
    let awaited =
        BTreeMap::from_iter(awaited.into_iter().filter_map(|(owner, spans)| Some((owner, Times::of(spans)?))));
    let is_an_owners = |it: &&Sighting| {
        case.stacks.threads[it.thread]
            .id
            .and_then(|id| awaited.get(&id))
            .is_some_and(|times| times.share_of(&it.span) > 0.0)
    };
    let class = class_that_takes_it(case, waits[0]);
    let work = case.work(|it| it.doing != Doing::AwaitingLock);
    let in_its_class = case.with_a_frame(work.iter().copied(), |frame| Some(frame.class()) == class);
    let heaviest = |candidates: Vec<&'c Sighting>, opening| {
        Work::heaviest(case, contrast, &candidates)
            .filter(|it| it.threads >= LEAST_THREADS_AT_WORK)
            .map(|it| (it, opening))
    };
    heaviest(in_its_class.iter().copied().filter(is_an_owners).collect(), "While it owned the lock,")
        .or_else(|| {
            heaviest(in_its_class, "Meanwhile, under the class that takes the lock,").filter(|_| awaited.is_empty())
        })
        .or_else(|| heaviest(work.into_iter().filter(is_an_owners).collect(), "While others waited for it,"))
}

fn describe(case: &Case, waits: &[&Sighting], episodes: &Episodes) -> Finding {
    let contrast = Contrast::new(case, episodes.when());
    let (sites, behind) = (case.sites(waits), work_behind(case, waits, &contrast));
    let class = waits[0].subject.map(|class| case.name(class));
    // The locks of `std` and `parking_lot` have no events.
    let command = if class.is_none() && case.coverage.is_of_our_recorder { LONG_ENTRIES } else { "locks" };
    let holding = behind.iter().flat_map(|(work, _)| work.methods());
    let finding = Finding::new(format!("Threads queued for a lock{}", in_first(&sites)))
        .problem_if(is_problem(case, episodes))
        .keeping_waiting(case, episodes)
        .saying(format!("{} waited{}{}.", on_average(episodes, waits), against(episodes, number), for_up_to(waits)))
        .saying_any(class.map(|class| Phrase::from("The lock is a ").name(class).words(".")))
        .saying_any(behind.iter().map(|(work, opening)| work.sentence(opening)))
        .with_figures(&Vec::from_iter(longest_wait(waits).map(|longest| ("longest_wait", longest))))
        .blaming(
            distinct(holding.chain(sites.iter().take(1).cloned()).chain(contrast.methods(waits))),
            Some(Doing::AwaitingLock),
        )
        .singling_out(behind.as_ref().map_or(&[], |(work, _)| &work.sightings))
        .about(sites)
        .advising("Move the slow work out of the lock, or split the lock.", command);
    let finding = case.with_the_tasks_it_delays(finding, waits);
    let finding = case.with_the_pool_it_fills(case.with_calls(finding, &contrast, waits), waits);
    match behind {
        Some((work, _)) if finding.is_problem() => work.told_by(finding),
        _ => finding,
    }
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::MadeUp;

    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_queue_for_a_lock_blames_the_holder_and_takes_in_its_cpu_time() {
        let recording = service(|second| {
            second.in_fault(|second| {
                let second = second.blocks(
                    "jdk.ThreadPark",
                    6,
                    &format!("{REQUEST};shop.Stock.reserve"),
                    "java.util.concurrent.locks.ReentrantLock$NonfairSync",
                );
                second
                    .with(|made| made.thread("nightly"))
                    .runs(96, &format!("{TASK};shop.Nightly.run;shop.Stock.recount"))
            })
        });
        let found = diagnose(
            &recording,
            "lock",
            Some(FAULT),
            &["shop.Stock.recount", "shop.Nightly.run", "shop.Stock.reserve"],
        );
        says(&found, "a thread of nightly was running in shop.Stock.recount");
        assert_eq!(found.figures["waiting_threads"].round(), 6.0);
    }

    #[test]
    fn idle_threads_and_a_hiccup_are_no_problem() {
        let recording = service(|second| {
            let (idle, hiccup) = (if second.is_faulty() { 50 } else { 2 }, if second.number == 5 { 20 } else { 0 });
            let second =
                second.blocks("jdk.JavaMonitorEnter", hiccup, &format!("{REQUEST};shop.Stock.reserve"), "shop.Stock");
            let second = second.blocks(
                "jdk.ThreadPark",
                idle,
                &format!("{TASK};java.util.concurrent.ThreadPoolExecutor.getTask"),
                "a.Condition",
            );
            let second = second.waits("jdk.FileRead", 1, "shop.Main.main;java.io.FileInputStream.read", &[], |it| it);
            second.reads_a_socket(idle, "java.lang.Thread.run;shop.Feed.listen")
        });
        assert!(findings(&recording).is_empty(), "{:#?}", findings(&recording));
    }

    #[test]
    fn waits_that_never_end_are_taken_from_the_last_thread_dump() {
        let recording = service(|second| {
            let is_last = second.number == 23;
            let (mut second, mut dump) = (second, String::new());
            for name in ["http-2", "http-3", "http-4"] {
                second = second.with(|made| made.thread(name));
                dump += &format!(
                    "\"{name}\" #{} prio=5 tid=0x1 nid=1 waiting for monitor entry\n   java.lang.Thread.State: BLOCKED (on object monitor)\n\
                 \tat shop.Stock.reserve(Stock.java:9)\n\t- waiting to lock <0x01> (a shop.Stock)\n\tat shop.Router.serve(Router.java:3)\n\n",
                    second.made.thread_key()
                );
                if second.number < 10 {
                    second = second.runs(4, &format!("{REQUEST};shop.Catalog.find"));
                }
            }
            let dumps =
                |made: MadeUp| made.at(23_990).events("jdk.ThreadDump", is_last.into(), "", |it| it.text(&dump));
            second.with(|made| dumps(made.declare("jdk.ThreadDump", &["result: String"])))
        });
        diagnose(&recording, "lock", Some(10..24), &["shop.Stock.reserve"]);
        assert!(findings(&recording).iter().all(|finding| finding.kind != "deadlock"));
    }

    #[test]
    fn two_faults_at_one_time_are_two_findings_and_the_larger_is_first() {
        let recording = service(|second| {
            second.in_fault(|second| {
                let second =
                    second.blocks("jdk.JavaMonitorEnter", 3, &format!("{REQUEST};shop.Stock.reserve"), "shop.Stock");
                second.with(|made| made.thread("pay-1")).reads_a_socket(6, &format!("{REQUEST};shop.Payments.charge"))
            })
        });
        let found = problems(&recording);
        let blamed = Vec::from_iter(found.iter().map(|it| (it.kind, &*it.methods[0])));
        assert_eq!(blamed, [("io", "shop.Payments.charge"), ("lock", "shop.Stock.reserve")]);
        assert!(!found[1].evidence.concat().contains("Payments"), "{:#?}", found[1]);
    }

    #[test]
    fn impossible_values_are_damage_and_hide_no_finding() {
        let recording = service(|second| {
            let stack = format!("{REQUEST};shop.Stock.reserve");
            let damaged = u64::from(second.number == 3);
            let load = if damaged == 1 { 1e30 } else { 0.1 };
            let second = second.in_fault(|it| it.blocks("jdk.JavaMonitorEnter", 5, &stack, "shop.Stock"));
            second
                .with(|made| made.objects("jdk.JavaMonitorEnter", damaged, &stack, "shop.Stock", 1 << 62))
                .loads(load, load)
        });
        let mut without_durations = Vec::new();
        for chunk in jfrkit_decoder::Recording::from_bytes(recording.clone()).chunks().map(Result::unwrap) {
            let header = jfrkit_format_spec::wire::Header { duration_nanos: 0, ..*chunk.header() }.to_bytes();
            without_durations.extend([&header[..], &chunk.bytes()[header.len()..]].concat());
        }
        for recording in [recording, without_durations] {
            diagnose(&recording, "lock", Some(FAULT), &["shop.Stock.reserve"]);
            let text = text(&recording);
            assert!(text.contains("impossible duration") && text.contains("impossible load"), "{text}");
            assert!(!text.contains("0000000") && !text.contains(" d "), "{text}");
        }
    }

    #[test]
    fn each_episode_is_told() {
        let recording = service(|second| {
            let waiters = if (3..5).contains(&(second.number % 6)) { 5 } else { 0 };
            second.blocks("jdk.JavaMonitorEnter", waiters, &format!("{REQUEST};shop.Stock.reserve"), "shop.Stock")
        });
        let found = diagnose(&recording, "lock", Some(3..23), &["shop.Stock.reserve"]);
        assert_eq!(found.episodes, [[3.0, 5.0], [9.0, 11.0], [15.0, 17.0], [21.0, 23.0]]);
        assert!(text(&recording).contains("four times, about every 6 s, from 3.0 s to 23.0 s"));
    }
}
