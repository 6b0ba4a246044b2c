//! A pool of threads or of connections that is used up, and by whom.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::holders::{Holder, holders};
use crate::jobs::report::queue::Queue;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{self, against, in_first, number, seconds, short};
use crate::jvm::waits;
use crate::model::doing::Doing;
use crate::model::signal::Episode;
use crate::output::document::Phrase;

/// One thread that waits for others is how work is handed out. More than this many, beyond the usual, are a queue.
const QUEUE_THREADS: f64 = 1.2;
const SURGE_FACTOR: f64 = 4.0;
/// How pools of connections and of other objects lend them.
const BORROWING: [&str; 6] =
    [".getConnection", ".borrowObject", ".borrow", ".leaseConnection", ".getPoolEntryBlocking", "Semaphore.acquire"];
/// Work uses a pool up only if it takes this many of its threads or connections.
const LEAST_HOLDERS: f64 = 0.5;

const ADVICE: &str = "Give the slow work a pool of its own or a time limit, and hold a connection only while using it.";
const COMMAND: &str =
    "query ThreadPark,JavaMonitorWait,ThreadSleep,SocketRead --by site,type --show count,sum(duration)";

pub(super) const RULE: Rule = Rule {
    kind: "starvation",
    needs: |case| case.jvm_events(&[waits::PARK]),
    may_cause: &["lock", "starvation", "io", "cpu", "allocation", "exceptions", "memory-leak"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let episodes = |doing| {
        let sites = groups(&case.of_any(&[doing]), |wait| wait.site).into_iter();
        sites.filter_map(|waits| Some((case.rate(&waits).episode(QUEUE_THREADS, SURGE_FACTOR)?, waits)))
    };
    let queues = episodes(Doing::AwaitingResource).filter_map(|(episode, waits)| queue(case, &waits, &episode));
    queues.chain(episodes(Doing::Sleeping).filter_map(|(episode, sleeps)| sleepers(case, &sleeps, &episode))).collect()
}

fn depth(holder: Option<&Holder<'_>>) -> Depth {
    match holder {
        Some(holder) if holder.doing == Doing::Sleeping => Depth::Intruder,
        Some(holder) if holder.is_new && matches!(holder.doing, Doing::AwaitingPeer | Doing::AwaitingFile) => {
            Depth::Intruder
        }
        _ => Depth::Shortage,
    }
}

/// Threads wait for a result, a permit or a connection.
fn queue(case: &Case, waits: &[&Sighting], episode: &Episode) -> Option<Finding> {
    let window = episode.window.as_ref();
    let borrows = !case.through(waits.iter().copied(), &BORROWING).is_empty();
    // It is usual for some threads to wait for results all the time, and for a batch job's to wait for its slowest.
    if window.is_none() && !(borrows && case.is_a_service) {
        return None;
    }
    // A thread that is neither a request's nor a task's may simply have run out of work.
    let has_work = |wait: &&Sighting| case.code[wait.stack].handles_a_request || case.code[wait.stack].is_a_pools_task;
    let is_felt = case.slowdown(window).is_some() || (case.is_a_service && (borrows || waits.iter().any(has_work)));
    if !is_felt || case.is_start_up(window) {
        return None;
    }
    let contrast = Contrast::new(case, window);
    let holder = holders(case, &contrast, |_| 1.0).into_iter().find(|holder| holder.threads >= LEAST_HOLDERS);
    let queue = Queue::of(case, waits, &contrast);
    let what = if borrows { "a connection or a permit" } else { "other threads" };
    let title = match &holder {
        Some(holder) => format!("{} used up a pool, and threads queued{}", short(holder.site), in_first(&queue.site)),
        None => format!("Threads queued for {what}{}", in_first(&queue.site)),
    };
    let summary = format!(
        "On average {} waited for {what}{}, for up to {}.",
        words::threads(episode.level),
        against(episode, number),
        seconds(queue.longest_wait)
    );
    let finding = Finding::new(depth(holder.as_ref()), title)
        .problem_if(true)
        .during(window)
        .saying(summary)
        .saying_any(holder.iter().map(|it| it.sentence()))
        .saying_any(
            holder.is_none().then_some("Nothing was seen to hold it, so it may have been taken and never given back."),
        )
        .with_figures(&queue.figures(episode))
        .blaming(queue.suspects(holder.as_ref()), Some(Doing::AwaitingResource));
    Some(finding.advising(ADVICE, COMMAND))
}

/// Tasks sleep on all threads of a pool. Those in its queue have no thread, so nothing records their wait.
fn sleepers(case: &Case, sleeps: &[&Sighting], episode: &Episode) -> Option<Finding> {
    let (window, pool) = (episode.window.as_ref()?, case.pool_of(sleeps[0]));
    let is_full = case.full_pools(window).contains(&pool);
    let is_felt = case.code[sleeps[0].stack].handles_a_request && case.slowdown(Some(window)).is_some();
    let methods = Contrast::new(case, Some(window)).methods(sleeps);
    let asleep = format!(" slept on average{}.", against(episode, number));
    let finding = Finding::new(Depth::Intruder, format!("Threads of a pool slept{}", in_first(&methods)))
        .problem_if(case.is_a_service)
        .during(Some(window))
        .saying(Phrase::from(format!("{} of ", words::threads(episode.level))).name(pool).words(asleep))
        .saying_any(is_full.then_some("The pool had no thread to spare, so its other tasks had to queue."))
        .with_figures(&[("sleeping_threads", episode.level), ("usual_sleeping_threads", episode.usual)])
        .blaming(methods, Some(Doing::Sleeping));
    (is_full || is_felt).then(|| finding.advising(ADVICE, COMMAND))
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_used_up_pool_blames_who_holds_it() {
        const FUTURE: &str = "java.util.concurrent.FutureTask";
        let recording = service(|second| {
            second.in_fault(|second| {
                let second =
                    second.blocks("jdk.ThreadPark", 9, &format!("{REQUEST};shop.Cart.price;{FUTURE}.get"), FUTURE);
                second.with(|made| made.thread("worker-1")).waits(
                    "jdk.ThreadSleep",
                    3,
                    &format!("{TASK};shop.Feed.await"),
                    &[],
                    |it| it,
                )
            })
        });
        says(
            &diagnose(&recording, "starvation", Some(FAULT), &["shop.Feed.await", "shop.Cart.price"]),
            "3 threads worker-*",
        );
    }
}
