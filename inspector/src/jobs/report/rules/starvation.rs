//! Threads that wait for a connection, a permit, room in a queue or a pool's result, and what kept those from them.

use std::collections::BTreeSet;

use super::Rule;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::pools::FullPool;
use crate::jobs::report::queues;
use crate::jobs::report::sighting::{Duty, Sighting, are_inferred};
use crate::jobs::report::words::{against, for_up_to, in_first, longest_wait, number, on_average, short};
use crate::jobs::report::work::Work;
use crate::jvm::application::owner;
use crate::jvm::waits::{self, Want};
use crate::model::doing::Doing;
use crate::model::signal::Episodes;

/// One thread that waits for others is how work is handed out. More than this many, beyond the usual, are a queue.
const QUEUE_THREADS: f64 = 1.2;
/// A producer that waits for room is held up even if it is the only one.
const BLOCKED_PRODUCERS: f64 = 0.5;
const SURGE_FACTOR: f64 = 4.0;
/// With fewer threads than this seen to have what is lent, nobody has.
const LEAST_HOLDERS: f64 = 0.2;
/// Tasks that wait this many seconds for others of their own full pool keep those from running.
const SELF_STARVATION_SECONDS: f64 = 0.5;

const COMMAND: &str =
    "query ThreadPark,JavaMonitorWait,ThreadSleep,SocketRead --by site,type --show count,sum(duration)";

pub(super) const RULE: Rule = Rule {
    kind: "starvation",
    needs: |case| case.jvm_events(&[waits::PARK]).or(case.waits_of_virtual_threads()),
    find: |case| [find(case), queues::for_resources(case)].concat(),
};

fn find(case: &Case) -> Vec<Finding> {
    // Some libraries wait for room in short naps.
    let is_held_up = |it: &&Sighting| match it.doing {
        Doing::Sleeping => case.code[it.stack].want.is_some_and(|want| want != Want::Item),
        _ => !case.awaits_work(it),
    };
    let waits = Vec::from_iter(case.of_any(&[Doing::AwaitingResource, Doing::Sleeping]).into_iter().filter(is_held_up));
    let queues = groups(&waits, |it| (case.lack_of(it), case.innermost_beyond_the_jdk(it).map(|frame| &frame.name)));
    let findings = queues.iter().filter_map(|waits| {
        let want = case.lack_of(waits[0]);
        let least = if want == Some(Want::Room) { BLOCKED_PRODUCERS } else { QUEUE_THREADS };
        let episodes =
            case.episodes(&case.rate(waits), least, SURGE_FACTOR).filter(|it| !case.is_start_up(it.when()))?;
        let queue = Queue { case, waits, contrast: Contrast::new(case, episodes.when()), episodes };
        match want {
            Some(Want::Room) => Some(queue.of_producers()),
            Some(Want::Permit) => Some(queue.of_borrowers("a permit")),
            Some(Want::Loan) => Some(queue.of_borrowers("a connection")),
            Some(Want::Item) => Some(queue.of_borrowers("an item")),
            None => queue.for_results(),
        }
    });
    findings.collect()
}

struct Queue<'c> {
    case: &'c Case,
    waits: &'c [&'c Sighting],
    episodes: Episodes,
    contrast: Contrast<'c>,
}

impl<'c> Queue<'c> {
    fn finding(&self, title: String, what: &str, work: Option<&Work<'_>>) -> Finding {
        let Self { case, waits, episodes, contrast } = self;
        let sites = case.sites(waits);
        let methods = work
            .into_iter()
            .flat_map(Work::methods)
            .chain(sites.iter().take(2).cloned())
            .chain(contrast.methods(waits));
        let finding = Finding::new(title)
            .keeping_waiting(case, episodes)
            .saying(format!(
                "{} waited for {what}{}{}.",
                on_average(episodes, waits),
                against(episodes, number),
                for_up_to(waits)
            ))
            .with_figures(&Vec::from_iter(longest_wait(waits).map(|longest| ("longest_wait", longest))))
            .blaming(distinct(methods), Some(Doing::AwaitingResource))
            .explaining_all(&["waiting"], &sites);
        case.with_the_pool_it_fills(case.with_calls(finding, contrast, waits), waits)
    }

    /// Where one helper borrows for several methods, those are the ones that keep what is lent.
    fn borrowing_methods(&self) -> Vec<&'c str> {
        let at_depth = |depth: usize| {
            let frames = self.waits.iter().filter_map(|it| self.case.code[it.callers].own.get(depth));
            Vec::from_iter(BTreeSet::from_iter(frames.map(|&frame| self.case.name(frame))))
        };
        let [sites, callers] = [0, 1].map(at_depth);
        if sites.len() == 1 && callers.len() > 1 { callers } else { sites }
    }

    /// The threads that have what these wait for: those in the methods that borrow, or in the library that lends.
    fn of_borrowers(&self, what: &str) -> Finding {
        let (case, sites) = (self.case, self.case.sites(self.waits));
        let lender = case
            .innermost_beyond_the_jdk(self.waits[0])
            .filter(|it| !case.application.holds(it))
            .map(|it| owner(&it.name));
        let is_a_wait_for_it = |it: &Sighting| {
            it.doing == Doing::AwaitingResource && case.code[it.stack].want == case.code[self.waits[0].stack].want
        };
        let work = case.work(|it| !is_a_wait_for_it(it));
        let is_its_use = |name: &str| Some(owner(name)) == lender || name.contains(".jdbc");
        let using = case.with_a_frame(work.iter().copied(), |frame| is_its_use(&frame.name));
        let borrowing = self.borrowing_methods();
        let having = case.with_a_frame(work, |frame| is_its_use(&frame.name) || borrowing.contains(&&*frame.name));
        let [users, holders] = [&using, &having].map(|it| case.threads_in(it, &self.contrast.times));
        let is_in_use = 2.0 * users >= holders;
        let holder = Work::heaviest(case, &self.contrast, if is_in_use { &using } else { &having })
            .filter(|_| holders >= LEAST_HOLDERS);

        let queued = format!("Threads queued for {what}{}", in_first(&sites));
        let finding = match &holder {
            None => self
                .finding(queued, what, None)
                .saying("No thread was seen to use or to hold one, so they may have been taken and never given back.")
                .advising(
                    "Give it back on every path, as try-with-resources does. The pool's leak detection names the code.",
                    COMMAND,
                ),
            Some(work) if is_in_use => self
                .finding(queued, what, Some(work))
                .saying(work.sentence("Those that had one were using it:"))
                .about([work.site])
                .advising("Make the pool larger, or the work on each connection shorter.", COMMAND),
            Some(work) => self
                .finding(
                    format!("{} kept {what} from threads that queued{}", short(work.site), in_first(&sites)),
                    what,
                    Some(work),
                )
                .saying(work.sentence("Under the method that takes one,"))
                .advising("Hold it only while you use it, and do the slow work before or after.", COMMAND),
        };
        let is_problem = finding.is_problem() || case.is_a_service || holder.is_none();
        // What is slow in its use is a finding of its own, and may be the cause.
        holder
            .into_iter()
            .filter(|_| !is_in_use)
            .fold(finding.problem_if(is_problem), |finding, work| work.told_by(finding))
    }

    /// The busiest other threads without time to spare that do the application's work.
    fn full_pool(&self, can_be_it: impl Fn(&FullPool<'_>) -> bool) -> Option<(FullPool<'c>, Work<'c>)> {
        let full = self.case.full_pools(self.episodes.when()).into_iter().filter(can_be_it);
        let mut full =
            Vec::from_iter(full.filter_map(|it| Some((Work::heaviest(self.case, &self.contrast, &it.work)?, it))));
        // A thread that sleeps between its rounds is never idle either.
        full.sort_by_key(|(work, _)| {
            work.doing == Doing::Sleeping && self.contrast.means(&work.sightings)[0] >= Some(1.0)
        });
        full.into_iter().next().map(|(work, pool)| (pool, work))
    }

    fn is_own(&self, full: &FullPool<'_>) -> bool {
        *full.pool.name == *self.case.pool_of(self.waits[0])
    }

    fn with_its_pool(finding: Finding, full: Option<&(FullPool<'_>, Work<'_>)>) -> Finding {
        full.into_iter().fold(finding, |finding, (full, work)| {
            let finding = finding.saying(work.sentence("Without time to spare meanwhile,"));
            work.told_by(finding.explaining("starvation", Some(&full.pool.name)).about([work.site]))
        })
    }

    fn of_producers(&self) -> Finding {
        let consumers = self.full_pool(|full| !self.is_own(full));
        let title = format!("Threads waited for room in a full queue{}", in_first(&self.case.sites(self.waits)));
        let finding = self.finding(title, "room", consumers.as_ref().map(|it| &it.1));
        // A job whose CPUs are all busy is meant to hold its producer back.
        let is_problem =
            finding.is_problem() || self.case.is_a_service || !self.case.has_no_cpu_to_spare(self.episodes.when());
        // Short waits in a send may be for its receipt.
        let is_certain = consumers.is_some() || !are_inferred(self.waits);
        Self::with_its_pool(finding.problem_if(is_problem && is_certain), consumers.as_ref())
            .advising("Make the consumer faster, add consumers, or shed load when the queue is full.", COMMAND)
    }

    fn for_results(&self) -> Option<Finding> {
        let is_stuck =
            self.contrast.means(self.waits)[0] >= Some(SELF_STARVATION_SECONDS) && self.waits[0].duty == Duty::Task;
        let awaits_futures = !self.case.through(self.waits.iter().copied(), &["FutureTask.get"]).is_empty();
        let full = self.full_pool(|full| full.pool.runs_tasks && !self.is_own(full));
        let full = full.or_else(|| self.full_pool(|full| self.is_own(full) && is_stuck && awaits_futures))?;
        // A job's own thread hands out its work and waits for it.
        let is_felt = self.waits[0].duty != Duty::Unknown && (self.case.is_a_service || self.is_own(&full.0));
        let title = format!(
            "{} used up a pool, and threads queued{}",
            short(full.1.site),
            in_first(&self.case.sites(self.waits))
        );
        let finding = self.finding(title, "results", Some(&full.1)).problem_if(true);
        let advice =
            "Give the slow work a pool of its own or a time limit, and let no task wait for another of its own pool.";
        is_felt.then(|| Self::with_its_pool(finding, Some(&full)).advising(advice, COMMAND))
    }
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
                second.on_a_listed_thread("worker-1").waits(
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
            "3 threads of worker-* were sleeping",
        );
    }

    #[test]
    fn a_pool_that_leaked_one_that_is_held_and_one_that_is_too_small_are_told_apart() {
        let borrowing = |holders: u64, call: &str| {
            service(|second| {
                let borrow = format!("{REQUEST};shop.Orders.pay;com.zaxxer.hikari.pool.HikariPool.getConnection");
                let second = second.blocks("jdk.ThreadPark", 9, &borrow, "a.Queue");
                second.with(|made| made.thread("http-2")).in_native(
                    holders * 100,
                    &format!("{REQUEST};shop.Orders.pay;{call};sun.nio.ch.SocketDispatcher.read0"),
                )
            })
        };
        says(&diagnose(&borrowing(0, "shop.Tax.fetch"), "starvation", None, &["shop.Orders.pay"]), "never given back");
        let held = diagnose(&borrowing(1, "shop.Tax.fetch"), "starvation", None, &["shop.Tax.fetch"]);
        assert!(held.advice.starts_with("Hold it only"), "{held:#?}");
        let small = diagnose(&borrowing(1, "com.zaxxer.hikari.pool.ProxyStatement.execute"), "starvation", None, &[]);
        assert!(small.advice.starts_with("Make the pool larger"), "{small:#?}");
    }

    #[test]
    fn the_holder_is_found_where_a_helper_borrows() {
        let recording = service(|second| {
            let borrow = |caller| format!("{REQUEST};shop.{caller};shop.Store.connect;com.zaxxer.Pool.getConnection");
            let second = second.blocks("jdk.ThreadPark", 6, &borrow("Orders.list"), "a.Queue");
            let second = second.blocks("jdk.ThreadPark", 3, &borrow("Claims.settle"), "a.Queue");
            second.waits("jdk.ThreadSleep", 2, &format!("{REQUEST};shop.Claims.settle"), &[], |it| it)
        });
        diagnose(&recording, "starvation", None, &["shop.Claims.settle"]);
    }

    #[test]
    fn a_full_queue_blames_its_consumer() {
        let recording = service(|second| {
            let put = format!("{REQUEST};shop.Audit.record;java.util.concurrent.ArrayBlockingQueue.put");
            let second = second.blocks("jdk.ThreadPark", 1, &put, "a.Condition").on_a_listed_thread("audit");
            second.runs(100, "java.lang.Thread.run;shop.Audit.drain;shop.Audit.sign")
        });
        diagnose(&recording, "starvation", None, &["shop.Audit.sign"]);
    }
}
