//! A JVM that died.

use super::Rule;
use crate::jobs::report::advice::{HEAP_DUMP, MAX_HEAP};
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::model::code::own_methods;
use crate::model::doing::Doing;
use crate::model::signal::Times;
use crate::output::document::Phrase;

/// A program that ends within this many seconds of filling its heap ended for that reason.
const SOON_AFTER_SECONDS: f64 = 3.0;

pub(super) const RULE: Rule = Rule { kind: "crash", needs: |_| None, find: |case| crash(case).into_iter().collect() };

fn crash(case: &Case) -> Option<Finding> {
    let ending = case.vitals.ending.as_ref().filter(|_| !case.coverage.is_of_our_recorder)?;
    let time = case.axis.seconds(ending.time).min(case.axis.length);
    let exhausted = case.heap_exhausted().map(|times| times.hull()).filter(|it| time - it.end <= SOON_AFTER_SECONDS);
    let is_stated = ending.emergency.as_ref().is_some_and(|reason| reason.eq_ignore_ascii_case("out of memory"));
    let (title, evidence) = match () {
        _ if is_stated => {
            ("The JVM ran out of memory and died", "It wrote this recording as an emergency dump.".to_owned())
        }
        _ if ending.is_a_crash() && exhausted.is_none() => (
            "The JVM crashed",
            format!("It gave the reason \"{}\".", ending.emergency.as_ref().unwrap_or(&ending.reason)),
        ),
        _ => exhausted.as_ref().map(|_| {
            ("The program ran out of memory and ended", "Its last collections could free next to nothing.".to_owned())
        })?,
    };
    let (last, is_of_memory) = (own_methods(&ending.methods, &case.application), is_stated || exhausted.is_some());
    // The allocation that fails may be any, so what filled the heap comes first.
    let survivors = if is_of_memory { case.of_any(&[Doing::Surviving]) } else { Vec::new() };
    let survivors = Vec::from_iter(survivors.into_iter().filter(|it| case.code[it.stack].is_of_the_application));
    let filling = if is_of_memory && survivors.is_empty() { case.of_any(&[Doing::Allocating]) } else { survivors };
    let filling = Contrast::new(case, None).methods(&filling);
    let methods = distinct(filling.iter().take(2).chain(&last).chain(&filling).cloned());
    let dump = if case.lacks(&HEAP_DUMP) { format!(" {HEAP_DUMP} shows what filled it.") } else { String::new() };
    let advice = match is_of_memory {
        true => format!("Keep less in the heap, or give it more with {MAX_HEAP}.{dump}"),
        false => "Read the JVM's hs_err file, which names the failing native frame.".to_owned(),
    };
    let finding = Finding::new(title)
        .problem_if(true)
        .during(Some(&Times::one(exhausted.map_or(time - case.axis.grain, |it| it.start).max(0.0)..case.axis.length)))
        .losing(f64::INFINITY)
        .saying(evidence)
        .saying_any(last.first().map(|method| Phrase::from("The thread that ended it was in ").name(method).words(".")))
        .blaming(methods, is_of_memory.then_some(Doing::Allocating));
    Some(finding.advising(advice, "print --events Shutdown,DumpReason"))
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_heap_that_fills_and_ends_the_program_is_a_crash_with_a_leak() {
        let ending = |reason: &str, megabytes_a_second: i64| {
            service(|second| {
                let (left, is_last) = ((100 + megabytes_a_second * second.number).min(990), second.number == 23);
                let cause =
                    if left > 900 { ("G1Full", "G1 Compaction Pause") } else { ("G1New", "G1 Evacuation Pause") };
                second.collects(cause.0, cause.1, 5, left).with(|made| {
                    let made = made.declare("jdk.Shutdown", &["reason: String"]);
                    made.events("jdk.Shutdown", is_last.into(), "shop.Main.main;shop.Native.call", |it| it.text(reason))
                })
            })
        };
        let kinds = |recording: Vec<u8>| Vec::from_iter(problems(&recording).iter().map(|it| it.kind));
        assert_eq!(kinds(ending("No remaining non-daemon Java threads", 40)), ["crash", "memory-leak"]);
        assert!(kinds(ending("No remaining non-daemon Java threads", 0)).is_empty());
        diagnose(&ending("VM Error", 0), "crash", Some(23..24), &["shop.Native.call"]);
    }
}
