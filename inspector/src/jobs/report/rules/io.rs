//! A peer or a disk that keeps threads waiting.

use super::Rule;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::{Case, groups};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{self, against, in_first, number, seconds};
use crate::jvm::waits;
use crate::model::doing::Doing;
use crate::model::signal::Episode;
use crate::output::document::Phrase;
use crate::text::accuracy::Accuracy;

/// The mean number of waiting threads that is worth a note.
const NOTABLE_THREADS: f64 = 0.4;
const SURGE_FACTOR: f64 = 3.0;
/// A peer has slowed down if a wait takes this many times as long. Otherwise it only got more calls.
const SLOWER_FACTOR: f64 = 2.0;
/// A peer that is slow throughout is a problem if requests wait this many seconds for it, on this many threads.
const STEADY_SLOW_SECONDS: f64 = 0.25;
const STEADY_THREADS: f64 = 2.0;

pub(super) const RULE: Rule = Rule {
    kind: "io",
    needs: |case| case.jvm_events(&[waits::SOCKET_READ, waits::FILE_READ]),
    may_cause: &["lock", "starvation", "io", "cpu", "allocation", "exceptions", "memory-leak"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let sites = groups(&case.of_any(&[Doing::AwaitingPeer, Doing::AwaitingFile]), |wait| (wait.doing, wait.site));
    let found =
        sites.iter().filter_map(|waits| Some((waits, case.rate(waits).episode(NOTABLE_THREADS, SURGE_FACTOR)?)));
    found.filter_map(|(waits, episode)| describe(case, waits, &episode)).collect()
}

fn describe(case: &Case, waits: &[&Sighting], episode: &Episode) -> Option<Finding> {
    let (window, doing) = (episode.window.as_ref(), waits[0].doing);
    let contrast = Contrast::new(case, window);
    let [mean, usual_mean] = contrast.means(waits);
    let mean = mean?;
    let is_for_a_request = waits.iter().any(|wait| case.code[wait.stack].handles_a_request);
    let is_for_a_task = case.is_a_service && waits.iter().any(|wait| case.code[wait.stack].is_a_pools_task);
    let is_felt = case.slowdown(window).is_some();
    // A thread of its own that reads a socket may just be listening for the next message.
    if doing == Doing::AwaitingPeer && !(is_for_a_request || is_for_a_task || is_felt) {
        return None;
    }
    let is_problem = match window {
        Some(window) if case.is_start_up(Some(window)) => false,
        Some(_) => {
            is_felt
                || ((is_for_a_request || is_for_a_task) && usual_mean.is_none_or(|usual| mean >= SLOWER_FACTOR * usual))
        }
        None => is_for_a_request && mean >= STEADY_SLOW_SECONDS && episode.level >= STEADY_THREADS,
    };
    let (what, advice, command) = match doing {
        Doing::AwaitingPeer => (
            "a peer",
            "Find out why the peer is slow, and limit how long and how many threads may wait for it.",
            "query SocketRead,SocketWrite --by host,port,site --show count,sum(duration),max(duration)",
        ),
        _ => (
            "a file",
            "Check the disk, and write in batches or in the background.",
            "query FileRead,FileWrite,FileForce --by path,site --show count,sum(duration),max(duration)",
        ),
    };
    let site = Vec::from_iter(waits[0].site.map(|site| case.name(site).to_owned()));
    let target = contrast.subjects(waits).first().copied().unwrap_or(what);
    let usually = usual_mean.map(|usual| format!(", against {} otherwise", seconds(usual))).unwrap_or_default();
    let accuracy = case.accuracy(&[doing]);
    let throttled = (accuracy == Accuracy::AtLeast)
        .then_some("The recorder left out some of the waits, so there may have been far more.");
    let threads =
        Phrase::from(format!("On average {}{} waited for ", accuracy.prefix(), words::threads(episode.level)));
    let finding = Finding::new(Depth::Io, format!("Threads waited for {what}{}", in_first(&site)))
        .problem_if(is_problem)
        .during(window)
        .saying(threads.name(target).words(against(episode, number) + "."))
        .saying(format!("A recorded wait took {}{usually}.", seconds(mean)))
        .saying_any(throttled)
        .with_figures(&[
            ("waiting_threads", episode.level),
            ("usual_waiting_threads", episode.usual),
            ("mean_wait", mean),
        ])
        .blaming(distinct(site.into_iter().chain(contrast.methods(waits))), Some(doing));
    Some(finding.advising(advice, command))
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_peer_that_slows_down_is_the_cause_of_the_pool_that_it_fills() {
        let recording = service(|second| {
            let stack = format!("{REQUEST};shop.Payments.charge");
            second.runs(4, &stack).in_fault(|second| {
                let waiting = format!("{REQUEST};shop.Orders.save;com.zaxxer.hikari.pool.HikariPool.getConnection");
                second.reads_a_socket(4, &stack).blocks("jdk.ThreadPark", 9, &waiting, "a.Queue")
            })
        });
        let found = diagnose(&recording, "io", Some(FAULT), &["shop.Payments.charge"]);
        says(&found, "waited for bank:443");
        says(&found, "used up a pool");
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
}
