//! Threads that queue for a lock, and what its holder did meanwhile.

use foldhash::HashSet;

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::holders::{Holder, holders};
use crate::jobs::report::queue::Queue;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{self, against, in_first, number, seconds};
use crate::jvm::stacks::FrameId;
use crate::jvm::waits;
use crate::model::doing::Doing;
use crate::model::signal::Episode;
use crate::output::document::Phrase;

/// The mean number of waiting threads that is worth a note, and a problem if the program slowed down with it.
const NOTABLE_WAITERS: f64 = 0.3;
/// With this many more, there is always a queue.
const QUEUE_WAITERS: f64 = 1.0;
/// A queue that is there throughout must be longer, since a program at its limit has one somewhere.
const STEADY_QUEUE_WAITERS: f64 = 2.0;
const SURGE_FACTOR: f64 = 4.0;
/// Threads that have no CPU to run on lose nothing by waiting for a lock.
const BUSY_MACHINE: f64 = 0.8;
/// Code is this many times likelier to be the holder's if it is in the waiters' class, or ran on a known owner.
const KINSHIP_FACTOR: f64 = 5.0;

pub(super) const RULE: Rule = Rule {
    kind: "lock",
    needs: |case| case.jvm_events(&waits::FOR_LOCKS),
    may_cause: &["lock", "starvation", "io", "cpu", "allocation", "exceptions", "memory-leak"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let locks = groups(&case.of_any(&[Doing::AwaitingLock]), |wait| (wait.subject, wait.site));
    let found =
        locks.iter().filter_map(|waits| Some((waits, case.rate(waits).episode(NOTABLE_WAITERS, SURGE_FACTOR)?)));
    found.map(|(waits, episode)| describe(case, waits, &episode)).collect()
}

fn is_problem(case: &Case, episode: &Episode) -> bool {
    match &episode.window {
        // Threads that start together queue for class loaders and caches.
        Some(window) if case.is_start_up(Some(window)) => false,
        Some(window) => episode.excess() >= QUEUE_WAITERS || case.slowdown(Some(window)).is_some(),
        None => {
            let cpu = case.cpus_in_use().mean().zip(case.cpus());
            episode.level >= STEADY_QUEUE_WAITERS
                && (case.is_a_service || cpu.is_some_and(|(used, all)| used < BUSY_MACHINE * all))
        }
    }
}

fn class_of(case: &Case, frame: FrameId) -> &str {
    let method = case.name(frame);
    method.rsplit_once('.').map_or(method, |(class, _)| class)
}

/// The likeliest holder. A JVM names the last owner of a monitor, but not what it did, and nothing of other locks.
fn holder<'c>(case: &'c Case, waits: &[&Sighting], contrast: &Contrast<'c>) -> Option<Holder<'c>> {
    let owners = HashSet::from_iter(waits.iter().filter_map(|wait| wait.other_thread));
    let class = class_of(case, waits[0].site?);
    let is_kin = case.code.map(|code| code.own.iter().any(|&frame| class_of(case, frame) == class));
    let likelihood = |it: &Sighting| {
        let is_owner = case.stacks.threads[it.thread].id.is_some_and(|id| owners.contains(&id));
        [is_kin[it.stack], is_owner].into_iter().map(|is| if is { KINSHIP_FACTOR } else { 1.0 }).product()
    };
    // Work is taken for the holder's only if it is new in the window, or has code in the waiters' class.
    holders(case, contrast, likelihood)
        .into_iter()
        .find(|it| it.is_new || it.activities.iter().any(|it| is_kin[it.stack]))
}

fn describe(case: &Case, waits: &[&Sighting], episode: &Episode) -> Finding {
    let contrast = Contrast::new(case, episode.window.as_ref());
    let (queue, holder) = (Queue::of(case, waits, &contrast), holder(case, waits, &contrast));
    let class = waits[0].subject.map_or("lock", |class| case.name(class));
    let summary = format!(
        "On average {} waited{}, each for up to {}.",
        words::threads(episode.level),
        against(episode, number),
        seconds(queue.longest_wait)
    );
    Finding::new(Depth::Lock, format!("Threads queued for a lock{}", in_first(&queue.site)))
        .problem_if(is_problem(case, episode))
        .during(episode.window.as_ref())
        .saying(summary)
        .saying(Phrase::from("The lock is a ").name(class).words("."))
        .saying_any(holder.iter().map(|holder| holder.sentence()))
        .with_figures(&queue.figures(episode))
        .blaming(queue.suspects(holder.as_ref()), Some(Doing::AwaitingLock))
        .advising("Move the slow work out of the lock, or split the lock.", "locks")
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
        says(&found, "the thread nightly, running in shop.Stock.recount");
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
}
