//! Classes that are loaded and not unloaded.

use crate::jvm::vitals::Vital;
use crate::report::activity::Doing;
use crate::report::blame::Contrast;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::growth::Growth;
use crate::report::words::{in_first, number};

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

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let is_large = |it: &Growth| {
        it.amount() >= LEAST_CLASSES && it.amount() >= LEAST_SHARE * it.from && it.seconds >= LEAST_SECONDS
    };
    let Some(growth) = Growth::of(case, case.readings(&Vital::Classes, |bin| bin.least)).filter(is_large) else {
        return Vec::new();
    };
    let contrast = Contrast::new(case, growth.window.as_ref());
    let sources =
        [Doing::Allocating, Doing::Running, Doing::RunningNative].map(|it| case.through(case.of(it), &DEFINING_ONE));
    let best = sources.iter().max_by(|a, b| contrast.count(a).total_cmp(&contrast.count(b)));
    let mut methods = best.map(|sightings| contrast.methods(sightings)).unwrap_or_default();
    // A class loader of the application's does what it is asked to.
    methods.sort_by_key(|method| [".findClass", ".loadClass", ".<init>"].iter().any(|ending| method.ends_with(ending)));
    let finding = Finding::new(
        Kind::ClassLeak,
        Depth::Root,
        format!("Classes were loaded{} and not unloaded", in_first(&methods)),
    )
    .problem_if(case.is_a_service)
    .during(growth.window.as_ref())
    .saying(format!(
        "Their number grew from {} to {}, by {} a second.",
        number(growth.from),
        number(growth.to),
        number(growth.per_second())
    ))
    .with_figures(&[("from_classes", growth.from), ("to_classes", growth.to), ("per_second", growth.per_second())])
    .blaming(methods, Some(Doing::Allocating))
    .advising(
        "Make each generated class once and keep it, or let go of its class loader.",
        "query ClassLoaderStatistics --by classLoader.type --show count,sum(classCount)",
    );
    vec![finding]
}
