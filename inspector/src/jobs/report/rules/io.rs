//! A peer or a disk that keeps threads waiting, in slow calls or in many short ones.

use super::Rule;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::harm::{is_mostly, slows_requests};
use crate::jobs::report::sighting::{Basis, Duty, Sighting};
use crate::jobs::report::words::{self, against, against_usual, in_first, number, percent, seconds};
use crate::jvm::waits;
use crate::model::doing::Doing;
use crate::model::signal::Episodes;
use crate::output::document::Phrase;
use crate::text::accuracy::Accuracy;

/// The mean number of waiting threads that is worth a note. With the second figure more than usual, it is no hiccup.
const NOTABLE_THREADS: f64 = 0.25;
const HARMFUL_RISE: f64 = 0.8;
const SURGE_FACTOR: f64 = 3.0;
/// A peer has slowed down if a wait takes this many times as long. Otherwise it only got more calls.
const SLOWER_FACTOR: f64 = 2.0;
const SHORT_CALL_SECONDS: f64 = 0.005;
/// The calls are short if this share of their time is in such calls, or has no event and is known from samples alone.
const SHORT_CALLS_SHARE: f64 = 0.6;
/// A thread of its own whose reads take longer may just be listening for the next message.
const LONGEST_CALL_SECONDS: f64 = 0.5;

pub(super) const RULE: Rule =
    Rule { kind: "io", needs: |case| case.jvm_events(&[waits::SOCKET_READ, waits::FILE_READ]), find };

fn find(case: &Case) -> Vec<Finding> {
    let sites = groups(&case.of_any(&[Doing::AwaitingPeer, Doing::AwaitingFile]), |wait| (wait.doing, wait.site));
    let found = sites
        .iter()
        .filter_map(|waits| Some((waits, case.episodes(&case.rate(waits), NOTABLE_THREADS, SURGE_FACTOR)?)));
    found.filter_map(|(waits, episodes)| describe(case, waits, &episodes)).collect()
}

fn describe(case: &Case, waits: &[&Sighting], episodes: &Episodes) -> Option<Finding> {
    let (when, is_a_peer) = (episodes.when(), waits[0].doing == Doing::AwaitingPeer);
    let contrast = Contrast::new(case, when);
    let ([mean, usual_mean], is_felt) = (contrast.means(waits), case.slowdown(when).is_some());
    let is_awaited = case.is_a_service && !is_mostly(Duty::Unknown, waits);
    let is_a_call = case.code[waits[0].callers].is_of_the_application && mean < Some(LONGEST_CALL_SECONDS);
    if is_a_peer && !(is_awaited || is_felt || is_a_call) {
        return None;
    }
    let accuracy = case.accuracy(&[waits[0].doing]);
    let takes_longer = mean > usual_mean.map(|usual| SLOWER_FACTOR * usual);
    let time = |counts: &dyn Fn(&Sighting) -> bool| {
        waits.iter().filter(|it| counts(it)).map(|it| contrast.inside(it)).sum::<f64>()
    };
    let is_short = |it: &Sighting| {
        it.basis == Basis::Event
            && it.span.end - it.span.start < SHORT_CALL_SECONDS
            && !(takes_longer && usual_mean.is_some())
    };
    // Throttled events are missing whatever their length, so only those that are there can tell.
    let short_share = match accuracy {
        Accuracy::Exact => time(&|it| it.basis == Basis::Sample || is_short(it)) / time(&|_| true),
        _ => time(&is_short) / time(&|it| it.basis == Basis::Event),
    };
    let are_short = short_share >= SHORT_CALLS_SHARE;
    let is_slower = !are_short && takes_longer && episodes.excess() >= HARMFUL_RISE;
    let is_problem = match when {
        _ if case.is_start_up(when) => false,
        Some(_) => is_felt || (is_awaited && is_slower),
        None => slows_requests(waits, mean, episodes.level),
    };
    let (what, advice) = match (is_a_peer, are_short) {
        (true, true) => ("a peer", "If a loop or a lazy collection makes these calls one by one, make one for all."),
        (true, false) => {
            ("a peer", "Find out why the peer is slow, and limit how long and how many threads may wait for it.")
        }
        (false, true) => ("a file", "Read and write in larger pieces, and force them to the disk less often."),
        (false, false) => ("a file", "Check the disk, and write in batches or in the background."),
    };
    let command = match () {
        _ if are_short => "convert --profile wall -o wall.html",
        _ if is_a_peer => "query SocketRead,SocketWrite --by host,port,site --show count,sum(duration),max(duration)",
        _ => "query FileRead,FileWrite,FileForce --by path,site --show count,sum(duration),max(duration)",
    };
    let site = case.sites(waits);
    let usually = against_usual(usual_mean, seconds);
    let (title, length) = match are_short {
        true => (
            "made many short calls to",
            Some(format!("{} of that time was in calls of a few milliseconds or less.", percent(short_share))),
        ),
        false => ("waited for", mean.map(|mean| format!("A recorded wait took {}{usually}.", seconds(mean)))),
    };
    let threads =
        Phrase::from(format!("On average {}{} waited for ", accuracy.prefix(), words::threads(episodes.level)));
    let finding = Finding::new(format!("Threads {title} {what}{}", in_first(&site)))
        .problem_if(is_problem)
        .keeping_waiting(case, episodes)
        .saying(
            threads
                .name(contrast.subjects(waits).first().copied().unwrap_or(what))
                .words(against(episodes, number) + "."),
        )
        .saying_any(length)
        .saying_any(
            (accuracy == Accuracy::AtLeast)
                .then_some("The recorder left out some of the waits, so there may have been more."),
        )
        .with_figures(&Vec::from_iter(mean.filter(|_| !are_short).map(|mean| ("mean_wait", mean))))
        .blaming(distinct(site.iter().cloned().chain(contrast.methods(waits))), Some(waits[0].doing))
        .advising(advice, command);
    // Connections that a slow peer keeps busy are lacking for that reason.
    let finding = match is_slower && when.is_some() || slows_requests(waits, mean, episodes.level) {
        true => finding.explaining_all(&["starvation"], &site),
        false => finding,
    };
    Some(case.with_the_pool_it_fills(case.with_calls(finding.about(site), &contrast, waits), waits))
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::{MadeUp, Payload};

    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_peer_that_slows_down_is_the_cause_of_the_pool_that_it_fills() {
        let recording = service(|second| {
            let stack = format!("{REQUEST};shop.Payments.charge;com.zaxxer.hikari.pool.ProxyStatement.execute");
            second.runs(4, &stack).in_fault(|second| {
                let waiting = format!("{REQUEST};shop.Orders.save;com.zaxxer.hikari.pool.HikariPool.getConnection");
                second.reads_a_socket(4, &stack).blocks("jdk.ThreadPark", 9, &waiting, "a.Queue")
            })
        });
        let found = diagnose(&recording, "io", Some(FAULT), &["shop.Payments.charge"]);
        says(&found, "waited for bank:443");
        says(&found, "Threads queued for a connection in Orders.save");
    }

    #[test]
    fn a_slow_file_is_named() {
        let stack = format!("{REQUEST};shop.Audit.append");
        let writes = |second: Second| {
            second.waits("jdk.FileForce", 2, &stack, &["path: String"], |it| it.text("logs/audit-17.log"))
        };
        says(
            &diagnose(&service(|second| second.in_fault(writes)), "io", Some(FAULT), &["shop.Audit.append"]),
            "logs/audit-N.log",
        );
    }

    #[test]
    fn threads_that_wait_on_throttled_sockets_are_at_least_so_many() {
        for (throttle, figure) in [("off", "On average 12 threads"), ("100/s", "On average at least 12 threads")] {
            let recording = service(|second| {
                second.in_fault(|second| {
                    let second = second.reads_a_socket(12, &format!("{REQUEST};shop.Bank.charge"));
                    second.with(|made| made.setting("jdk.SocketRead", "throttle", throttle))
                })
            });
            says(&diagnose(&recording, "io", Some(FAULT), &["shop.Bank.charge"]), figure);
        }
    }

    #[test]
    fn many_short_calls_are_told_from_a_slow_peer() {
        let stack = format!("{REQUEST};shop.History.totals;org.hibernate.Lazy.load;sun.nio.ch.SocketDispatcher.read0");
        let found = findings(&service(|second| second.in_native(100, &stack)));
        assert_eq!(found[0].title, "Threads made many short calls to a peer in History.totals");
        assert_eq!(found[0].via, ["org.hibernate.Lazy.load"]);
    }

    #[test]
    fn calls_with_events_are_short_if_they_take_few_milliseconds() {
        let stack = format!("{REQUEST};shop.History.totals;org.hibernate.Lazy.load");
        for (millis, what) in [(2, "made many short calls to"), (50, "waited for")] {
            let recording = service(|second| {
                let start = second.number * 1000;
                let read = |it: Payload| it.int(millis as i64 * MILLISECOND).text("db").int(5432);
                let call = |made: MadeUp, at: i64| made.at(start + at).events("jdk.SocketRead", 1, &stack, read);
                second.with(|made| {
                    let made = made.declare("jdk.SocketRead", &[DURATION, "host: String", "port: int"]);
                    (0..1000).step_by(millis).fold(made, call)
                })
            });
            assert_eq!(findings(&recording)[0].title, format!("Threads {what} a peer in History.totals"));
        }
    }
}
