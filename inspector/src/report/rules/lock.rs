//! Threads that queue for a lock, and what its holder did meanwhile.

use foldhash::HashSet;

use crate::document::Phrase;
use crate::jvm::stacks::FrameId;
use crate::report::activity::{Activity, Doing};
use crate::report::blame::Contrast;
use crate::report::case::{Case, groups};
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::holders::{Holder, holders};
use crate::report::queue::Queue;
use crate::report::signal::Episode;
use crate::report::words::{self, against, in_first, number, seconds};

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

pub(super) fn find(case: &Case) -> Vec<Finding> {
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
fn holder<'c>(case: &'c Case, waits: &[&Activity], contrast: &Contrast<'c>) -> Option<Holder<'c>> {
    let owners = HashSet::from_iter(waits.iter().filter_map(|wait| wait.other_thread));
    let class = class_of(case, waits[0].site?);
    let is_kin = case.code.map(|code| code.own.iter().any(|&frame| class_of(case, frame) == class));
    let likelihood = |it: &Activity| {
        let is_owner = case.stacks.threads[it.thread].id.is_some_and(|id| owners.contains(&id));
        [is_kin[it.stack], is_owner].into_iter().map(|is| if is { KINSHIP_FACTOR } else { 1.0 }).product()
    };
    // Work is taken for the holder's only if it is new in the window, or has code in the waiters' class.
    holders(case, contrast, likelihood)
        .into_iter()
        .find(|it| it.is_new || it.activities.iter().any(|it| is_kin[it.stack]))
}

fn describe(case: &Case, waits: &[&Activity], episode: &Episode) -> Finding {
    let contrast = Contrast::new(case, episode.window.as_ref());
    let (queue, holder) = (Queue::of(case, waits, &contrast), holder(case, waits, &contrast));
    let class = waits[0].subject.map_or("lock", |class| case.name(class));
    let summary = format!(
        "On average {} waited{}, each for up to {}.",
        words::threads(episode.level),
        against(episode, number),
        seconds(queue.longest_wait)
    );
    Finding::new(Kind::Lock, Depth::Lock, format!("Threads queued for a lock{}", in_first(&queue.site)))
        .problem_if(is_problem(case, episode))
        .during(episode.window.as_ref())
        .saying(summary)
        .saying(Phrase::from("The lock is a ").name(class).words("."))
        .saying_any(holder.iter().map(|holder| holder.sentence()))
        .with_figures(&queue.figures(episode))
        .blaming(queue.suspects(holder.as_ref()), Some(Doing::AwaitingLock))
        .advising("Move the slow work out of the lock, or split the lock.", "locks")
}
