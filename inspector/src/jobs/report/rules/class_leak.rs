//! Classes that are loaded and not unloaded.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::growth::Growth;
use crate::jobs::report::words::in_first;
use crate::jvm::events::CLASS_COUNTER;
use crate::model::doing::Doing;
use crate::model::vitals::Vital;

/// Code that runs for the first time loads some hundreds.
const LEAST_CLASSES: f64 = 500.0;
const LEAST_SHARE: f64 = 0.1;
/// A feature that is first used loads its classes within a few seconds.
const LEAST_SECONDS: f64 = 4.0;
const DEFINING_ONE: [&str; 8] = [
    ".defineClass",
    ".defineClass0",
    ".defineClass1",
    ".defineHiddenClass",
    "ClassLoader.<init>",
    "ClassLoader.loadClass",
    "Proxy.newProxyInstance",
    "ProxyBuilder.build",
];

pub(super) const RULE: Rule = Rule { kind: "class-leak", needs: |case| case.jvm_events(&[CLASS_COUNTER]), find };

fn find(case: &Case) -> Vec<Finding> {
    let is_large = |it: &Growth| {
        it.amount() >= LEAST_CLASSES && it.amount() >= LEAST_SHARE * it.from && it.seconds >= LEAST_SECONDS
    };
    let Some(growth) = Growth::of(case, case.readings(&Vital::Classes, |bin| bin.least)).filter(is_large) else {
        return Vec::new();
    };
    let contrast = Contrast::new(case, growth.times.as_ref());
    let sources =
        [Doing::Allocating, Doing::Running, Doing::RunningNative].map(|it| case.through(case.of(it), &DEFINING_ONE));
    let best = sources.iter().max_by(|a, b| contrast.count(a).total_cmp(&contrast.count(b)));
    let mut methods = best.map(|sightings| contrast.methods(sightings)).unwrap_or_default();
    // A class loader of the application's does what it is asked to.
    methods.sort_by_key(|method| [".findClass", ".loadClass", ".<init>"].iter().any(|ending| method.ends_with(ending)));
    let finding = Finding::new(format!("Classes were loaded{} and not unloaded", in_first(&methods)))
        .problem_if(case.is_a_service)
        .during(growth.times.as_ref())
        .growing_for(growth.seconds)
        .explaining_all(if case.is_a_service { &["cpu", "allocation", "exceptions", "lock"] } else { &[] }, &methods)
        .saying(growth.in_words_for_a_count())
        .with_figures(&[("from_classes", growth.from), ("to_classes", growth.to), ("per_second", growth.per_second())])
        .blaming(methods, Some(Doing::Allocating))
        .advising(
            "Make each generated class once and keep it, or let go of its class loader.",
            "query ClassLoaderStatistics --by classLoader.type --show count,sum(classCount)",
        );
    vec![if finding.is_problem() {
        finding.explaining("memory-leak", None).explaining("jvm", Some("The JVM ran out of room for classes"))
    } else {
        finding
    }]
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn classes_that_pile_up_are_a_leak() {
        let classes = |unloaded: i64| {
            service(|second| {
                let counts = [
                    ("loadedClassCount", 5000 + 200 * second.number),
                    ("unloadedClassCount", unloaded * second.number),
                ];
                second
                    .reads("jdk.ClassLoadingStatistics", &counts)
                    .runs(4, &format!("{REQUEST};shop.Rules.compile;java.lang.ClassLoader.defineClass"))
            })
        };
        diagnose(&classes(0), "class-leak", None, &["shop.Rules.compile"]);
        assert!(problems(&classes(200)).is_empty());
    }
}
