//! A Rust program that panicked or aborted. Only one that died of it is a problem.

use super::Rule;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::model::code::own_methods;
use crate::model::signal::Times;
use crate::model::vitals::Panic;
use crate::output::document::Phrase;
use crate::text::spell::counted;

/// A program that goes on for longer than this after a panic has caught it.
const UNWINDING_SECONDS: f64 = 0.5;
const ADVICE: &str = "Return an error there, or mend what the panic tells of.";
const COMMAND: &str = "print --events Panic,Shutdown";

pub(super) const RULE: Rule = Rule {
    kind: "crash",
    needs: |_| None,
    find: |case| Vec::from_iter(death(case).or_else(|| Some(survival(case, case.vitals.panic.as_ref()?)))),
};

fn with_its_place(case: &Case, finding: Finding, panic: &Panic) -> Finding {
    let methods = own_methods(&panic.methods, &case.application);
    let place = methods.first().map(|method| Phrase::from("The thread was in ").name(method).words("."));
    finding.saying_any(place).blaming(methods, None).advising(ADVICE, COMMAND)
}

fn death(case: &Case) -> Option<Finding> {
    let ending = case.vitals.ending.as_ref().filter(|it| matches!(&*it.reason, "Panic" | "Abort"));
    let end = ending.map_or(case.axis.length, |it| case.axis.seconds(it.time).min(case.axis.length));
    let is_fatal = |panic: &&Panic| {
        let is_last = end - case.axis.seconds(panic.time) <= UNWINDING_SECONDS;
        ending.map_or(is_last && panic.may_end_unsaid, |ending| is_last || ending.reason == "Panic")
    };
    let finding = match case.vitals.panic.as_ref().filter(is_fatal) {
        Some(panic) => {
            let outcome = if ending.is_some() { "ended the program" } else { "ended the program or set off this dump" };
            let evidence = format!("The recording ends with the panic {}, which {outcome}.", panic.words);
            with_its_place(case, Finding::new("The program panicked").saying(evidence), panic)
        }
        None => Finding::new(if ending?.reason == "Panic" { "The program panicked" } else { "The program aborted" })
            .saying("No panic was recorded then. A stack overflow and a failed allocation abort too.")
            .advising("Read the last lines of its standard error, which give the cause.", COMMAND),
    };
    let times = Times::one((end - case.axis.grain).max(0.0)..case.axis.length);
    Some(finding.problem_if(true).during(Some(&times)).losing(f64::INFINITY))
}

fn survival(case: &Case, panic: &Panic) -> Finding {
    let evidence = format!("It had {}, and the last was {}.", counted(panic.count as usize, "panic"), panic.words);
    with_its_place(case, Finding::new("A task or a thread panicked, and the program went on").saying(evidence), panic)
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    /// With `reason`, the recorder is one that marks failures, and an empty one is no failure.
    fn panicking(millis: i64, reason: Option<&str>) -> Vec<u8> {
        service(|second| {
            let (count, is_last) = (u64::from(second.number == millis / 1000), second.number == 23);
            second.with(|made| {
                let made = made.declare("rust.Panic", &["message: String", "location: String"]).at(millis);
                let made =
                    made.events("rust.Panic", count, "shop::cart.total", |it| it.text("empty").text("cart.rs:7"));
                reason.into_iter().fold(made, |made, reason| {
                    let made = made.declare("jdk.Shutdown", &["reason: String"]).at(23_950);
                    made.events("jdk.Shutdown", (is_last && !reason.is_empty()).into(), "", |it| it.text(reason))
                })
            })
        })
    }

    #[test]
    fn a_panic_is_a_problem_only_if_the_program_died_of_it() {
        for (millis, reason) in [(23_900, None), (23_900, Some("Abort")), (21_000, Some("Panic"))] {
            let found = problems(&panicking(millis, reason));
            assert_eq!((found[0].kind, &*found[0].methods[0]), ("crash", "shop::cart.total"));
            says(&found[0], "\"empty\" at cart.rs:7");
        }
        for (millis, reason) in [(12_000, None), (23_900, Some(""))] {
            let found = findings(&panicking(millis, reason));
            assert!(found.len() == 1 && !found[0].is_problem(), "{found:#?}");
            says(&found[0], "It had 1 panic");
        }
    }

    #[test]
    fn an_abort_is_not_put_down_to_an_earlier_panic() {
        let found = problems(&panicking(12_000, Some("Abort")));
        assert_eq!((&*found[0].title, found[0].methods.len()), ("The program aborted", 0));
    }
}
