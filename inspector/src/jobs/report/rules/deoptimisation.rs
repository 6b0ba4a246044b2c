//! A method that the JVM throws out of its compiled code again and again.

use super::Rule;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::words::{against, number, short};
use crate::jvm::events::DEOPTIMISATION;
use crate::model::doing::Doing;

/// A second. The compiler learns from a handful, so at this rate it has stopped learning.
const STORM_RATE: f64 = 100.0;
const SURGE_FACTOR: f64 = 5.0;
/// About what one costs, with the interpreted code that follows it.
const SECONDS_OF_ONE: f64 = 50e-6;

pub(super) const RULE: Rule = Rule {
    kind: "jvm",
    // Before JDK 14 there is no such event.
    needs: |case| case.jvm_events(&[DEOPTIMISATION]).filter(|_| case.coverage.types.contains_key(DEOPTIMISATION)),
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let storms = case.vitals.deoptimisations().filter_map(|(method, series)| {
        let episodes = case.episodes(&case.axis.frequency(series), STORM_RATE, SURGE_FACTOR)?;
        let finding = Finding::new(format!("The JVM kept deoptimising {}", short(method)))
            .problem_if(!case.is_start_up(episodes.when()))
            .during(episodes.when())
            .losing(series.count() as f64 * SECONDS_OF_ONE)
            .saying(format!(
                "It fell back on the interpreter {} times a second{}.",
                number(episodes.level),
                against(&episodes, number)
            ))
            .with_figures(&[("per_second", episodes.level)])
            .blaming(vec![method.to_owned()], Some(Doing::Running))
            .explaining("cpu", Some(method));
        Some(finding.advising(
            "Move the rare cases out of this method, and remove options that limit recompilation.",
            "query Deoptimization --by method,lineNumber,reason",
        ))
    });
    storms.collect()
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_storm_at_one_method_is_found() {
        let traps = |count| {
            service(|second| {
                second.in_fault(|second| {
                    let second = second.with(|made| made.declare("jdk.Deoptimization", &["method: jdk.types.Method*"]));
                    second.evenly(|mut made| {
                        let method = made.method_key("shop.Prices.of");
                        made.events("jdk.Deoptimization", count, "", |it| it.int(method))
                    })
                })
            })
        };
        diagnose(&traps(100), "jvm", Some(FAULT), &["shop.Prices.of"]);
        assert!(findings(&traps(5)).is_empty());
    }
}
