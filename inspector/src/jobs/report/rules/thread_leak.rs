//! Threads that are started and do not end.

use foldhash::HashSet;

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::growth::Growth;
use crate::jobs::report::sighting::{Basis, Duty, Sighting};
use crate::jobs::report::words::in_first;
use crate::jvm::events::THREAD_COUNTER;
use crate::jvm::stable_names::family_name;
use crate::model::doing::Doing;
use crate::model::vitals::Vital;
use crate::output::document::Phrase;

/// Pools that start their threads on demand add a few dozen.
const LEAST_THREADS: f64 = 30.0;
const LEAST_SHARE: f64 = 0.25;
/// If this share of the new threads went on to handle requests or further tasks, and they have few names, a pool grew.
const SERVING_SHARE: f64 = 0.3;
const MAKING_ONE: [&str; 3] = ["java.lang.Thread.<init>", "java.lang.Thread.start", "java.lang.Thread.start0"];

pub(super) const RULE: Rule =
    Rule { kind: "thread-leak", needs: |case| case.jvm_events(&[THREAD_COUNTER]).or(case.rust_load()), find };

fn find(case: &Case) -> Vec<Finding> {
    let growth = Growth::of(case, case.readings(&Vital::Threads, |bin| bin.least));
    let Some(growth) = growth.filter(|it| it.amount() >= LEAST_THREADS && it.amount() >= LEAST_SHARE * it.from) else {
        return Vec::new();
    };
    let (when, starts) = (growth.times.as_ref(), case.of_any(&[Doing::StartingThread]));
    let contrast = Contrast::new(case, when);
    let last_dump = case.dumps.last_in_range.as_ref().map_or(f64::INFINITY, |dump| case.axis.seconds(dump.time));
    // The start of a thread has the stack of the thread that started it.
    let has_had_a_task =
        |it: &Sighting| it.duty == Duty::Request || (case.code[it.stack].awaits_a_task && it.span.end < last_dump);
    let serving = case
        .all()
        .iter()
        .filter(|it| it.doing != Doing::StartingThread && it.basis != Basis::Dumps && has_had_a_task(it));
    let serving = HashSet::from_iter(serving.map(|it| case.stacks.threads[it.thread].id));
    let is_a_pool = starts.iter().filter(|it| serving.contains(&it.other_thread)).count() as f64
        >= SERVING_SHARE * growth.amount()
        && (contrast.subjects(&starts).len() as f64) < SERVING_SHARE * growth.amount();
    let mut methods = contrast.methods(&starts);
    // JDK 11 and earlier record no stack for the start of a thread.
    if methods.is_empty() {
        methods =
            contrast.methods(&case.through(case.all().iter().filter(|it| it.doing != Doing::Surviving), &MAKING_ONE));
    }
    let title = match is_a_pool {
        true => "A pool of threads grew".to_owned(),
        false => format!("Threads were started{} and did not end", in_first(&methods)),
    };
    let names = contrast.subjects(&starts);
    let name = names.first().map(|&name| if is_a_pool || names.len() == 1 { name.into() } else { family_name(name) });
    let name = name.map(|name| Phrase::from("Most are called ").name(name).words("."));
    let finding = Finding::new(title)
        .problem_if(!is_a_pool)
        .growing_for(growth.seconds)
        .during(when)
        .saying(growth.in_words_for_a_count())
        .saying_any(name)
        .with_figures(&[("from_threads", growth.from), ("to_threads", growth.to), ("per_second", growth.per_second())])
        .blaming(methods, Some(Doing::StartingThread))
        .advising(
            "Share one executor or timer of a limited size, or shut each down after use.",
            "query ThreadStart --by site",
        );
    vec![if is_a_pool { finding } else { finding.explaining("memory-leak", None).explaining("native-memory", None) }]
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn threads_that_pile_up_are_a_leak() {
        let threads = service(|second| {
            let (count, stack) =
                (40 + 20 * second.faulty_seconds(), format!("{REQUEST};shop.Mail.send;java.lang.Thread.start"));
            let starts = |second: Second| {
                // JDK 11 writes the event on the new thread.
                second.with(|made| {
                    let made = made.declare("jdk.ThreadStart", &["thread: java.lang.Thread*"]).thread("mail");
                    let thread = made.thread_key();
                    made.events("jdk.ThreadStart", 20, &stack, |it| it.int(thread))
                })
            };
            second.reads("jdk.JavaThreadStatistics", &[("activeCount", count)]).in_fault(starts)
        });
        diagnose(&threads, "thread-leak", Some(FAULT), &["shop.Mail.send"]);
    }
}
