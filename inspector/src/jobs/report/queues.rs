//! Threads that stand in line in thread dumps. That is the only sign of a virtual thread's wait, and of any thread's if
//! there is nothing but dumps.

use std::collections::BTreeMap;

use super::blame::distinct;
use super::case::Case;
use super::finding::Finding;
use super::words::{self, in_first};
use crate::jvm::source::Source;
use crate::jvm::stacks::Frame;
use crate::jvm::waits::{self, Want};
use crate::model::code::own_methods;
use crate::model::dumps::{Dump, DumpedThread};
use crate::output::document::Phrase;
use crate::text::spell::counted;

/// Virtual threads are cheap, and a program may well start some more than can go on at once.
const LEAST_VIRTUAL_THREADS: u64 = 20;
const LEAST_PLATFORM_THREADS: u64 = 5;
/// Of the methods at the top of a stack, so many tell how it waits.
const WAITING_FRAMES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Awaited {
    Lock,
    Resource(Want),
}

fn awaited(thread: &DumpedThread) -> Option<Awaited> {
    let want = thread.methods.iter().filter_map(|method| waits::want_of(&Frame::method(method))).min();
    // JDK 21 does not say what a virtual thread is parked on.
    let takes_a_lock =
        |method: &String| method.starts_with("java.util.concurrent.locks.") && method.contains("Lock.lock");
    match (thread.source?, want) {
        (Source::Monitor, _) => Some(Awaited::Lock),
        (Source::Native | Source::Sleep, _) => None,
        (_, Some(want)) if want != Want::Item => Some(Awaited::Resource(want)),
        (Source::Park, _) => Some(Awaited::Lock),
        _ => thread.methods.iter().take(WAITING_FRAMES).any(takes_a_lock).then_some(Awaited::Lock),
    }
}

/// The threads that wait for one thing in one method, in each dump that has any.
type Queue<'c> = Vec<(&'c Dump, Vec<&'c DumpedThread>)>;

pub(super) fn for_locks(case: &Case) -> Vec<Finding> {
    find(case, |awaited| awaited == Awaited::Lock)
}

pub(super) fn for_resources(case: &Case) -> Vec<Finding> {
    find(case, |awaited| awaited != Awaited::Lock)
}

fn find(case: &Case, is_wanted: fn(Awaited) -> bool) -> Vec<Finding> {
    let counts = |thread: &&DumpedThread| thread.is_virtual || case.coverage.has_only_dumps();
    let dumps = Vec::from_iter(case.dumps.in_range().filter(|dump| dump.threads.iter().any(|it| counts(&it))));
    let mut queues = BTreeMap::<(Awaited, String), Queue<'_>>::new();
    for &dump in &dumps {
        let mut own = BTreeMap::<_, Vec<_>>::new();
        for thread in dump.threads.iter().filter(counts) {
            let site = || own_methods(&thread.methods, &case.application).into_iter().next();
            let key = awaited(thread).filter(|&it| is_wanted(it)).and_then(|awaited| Some((awaited, site()?)));
            key.into_iter().for_each(|key| own.entry(key).or_default().push(thread));
        }
        for (key, threads) in own {
            let least = if threads[0].is_virtual { LEAST_VIRTUAL_THREADS } else { LEAST_PLATFORM_THREADS };
            queues.entry(key).or_default().extend((length(&threads) >= least).then_some((dump, threads)));
        }
    }
    // One dump of several may have caught a burst.
    let lasting = queues.iter().filter(|(_, queue)| queue.len() >= dumps.len().min(2).max(dumps.len() / 2));
    lasting.filter_map(|((awaited, site), queue)| describe(case, *awaited, site, queue, dumps.len())).collect()
}

fn length(threads: &[&DumpedThread]) -> u64 {
    threads.iter().map(|thread| thread.count).sum()
}

fn describe(case: &Case, awaited: Awaited, site: &str, queue: &Queue<'_>, dumps: usize) -> Option<Finding> {
    let (dump, waiters) = queue.last()?;
    let own = |thread: &DumpedThread| own_methods(&thread.methods, &case.application);
    let (what, advice) = match awaited {
        Awaited::Lock => ("a lock", "Hold the lock for less time, and never while waiting for something else."),
        Awaited::Resource(Want::Loan) => {
            ("a connection", "Give connections back sooner, enlarge the pool, or admit less work.")
        }
        Awaited::Resource(Want::Room) => ("room in a queue", "Speed up what empties the queue, or admit less work."),
        Awaited::Resource(_) => ("a permit", "Give permits back sooner, allow more of them, or admit less work."),
    };
    // Where no owner is known, those that are in the same method and do not wait have what the others lack.
    let is_past =
        |thread: &&DumpedThread| self::awaited(thread) != Some(awaited) && own(thread).iter().any(|it| it == site);
    let owner = waiters.iter().find_map(|waiter| Some(&dump.threads[waiter.holder?]));
    let holders = owner.map_or_else(|| Vec::from_iter(dump.threads.iter().filter(is_past)), |owner| vec![owner]);
    let holding = holders.first().and_then(|holder| {
        let (inner, method) = (own(holder).into_iter().next()?, |it: &String| Frame::method(it).name.to_string());
        let call = holder.methods.iter().map(method).take_while(|it| *it != inner).last();
        let who = match owner {
            Some(owner) => Phrase::default().name(&owner.name).words(" held it, in "),
            None => format!("Beside them, {} had got further, to ", counted(length(&holders), "thread")).into(),
        };
        Some(call.into_iter().fold(who.name(inner), |it, call| it.words(" → ").name(call)).words("."))
    });

    let lengths = Vec::from_iter(queue.iter().map(|(_, threads)| length(threads)));
    let mean = lengths.iter().sum::<u64>() as f64 / dumps as f64;
    let lengths = Vec::from_iter(lengths.iter().map(|&length| words::number(length as f64))).join(", ");
    let behind = holders.iter().take(1).filter_map(|holder| own(holder).into_iter().next());
    let methods = distinct([site.to_owned()].into_iter().chain(behind).chain(own(waiters[0])));
    let who = if waiters[0].is_virtual { "Virtual threads" } else { "Threads" };
    let finding = Finding::new(format!("{who} queued for {what}{}", in_first(&methods)))
        .problem_if(true)
        .losing(mean * case.axis.length)
        .about([site])
        .saying(format!(
            "The queue is in {} of {}, with a length of {lengths}.",
            queue.len(),
            counted(dumps, "thread dump")
        ))
        .saying_any(holding)
        .resting_on(dump, holders.first().copied())
        .with_figures(&[("waiting_threads", mean)]);
    Some(finding.blaming(methods, None).advising(advice, "locks"))
}
