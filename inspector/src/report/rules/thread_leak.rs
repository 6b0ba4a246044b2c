//! Threads that are started and do not end.

use foldhash::HashSet;

use crate::document::Phrase;
use crate::jvm::vitals::Vital;
use crate::report::activity::Doing;
use crate::report::blame::Contrast;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::growth::Growth;
use crate::report::words::{in_first, number};

/// Pools that start their threads on demand add a few dozen.
const LEAST_THREADS: f64 = 30.0;
const LEAST_SHARE: f64 = 0.25;
/// If this share of the new threads went on to handle requests, a server's pool grew.
const SERVING_SHARE: f64 = 0.3;
const MAKING_ONE: [&str; 3] = ["java.lang.Thread.<init>", "java.lang.Thread.start", "java.lang.Thread.start0"];

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let growth = Growth::of(case, case.readings(&Vital::Threads, |bin| bin.least));
    let Some(growth) = growth.filter(|it| it.amount() >= LEAST_THREADS && it.amount() >= LEAST_SHARE * it.from) else {
        return Vec::new();
    };
    let (window, starts) = (growth.window.as_ref(), case.of_any(&[Doing::StartingThread]));
    let contrast = Contrast::new(case, window);
    let serving = case.all().iter().filter(|it| case.code[it.stack].handles_a_request);
    let serving = HashSet::from_iter(serving.map(|it| case.stacks.threads[it.thread].id));
    let is_a_pool =
        starts.iter().filter(|it| serving.contains(&it.other_thread)).count() as f64 >= SERVING_SHARE * growth.amount();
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
    let name = contrast.subjects(&starts).first().map(|&name| Phrase::from("Most are called ").name(name).words("."));
    let finding = Finding::new(Kind::ThreadLeak, Depth::Root, title)
        .problem_if(!is_a_pool)
        .during(window)
        .saying(format!(
            "Their number grew from {} to {}, by {} a second.",
            number(growth.from),
            number(growth.to),
            number(growth.per_second())
        ))
        .saying_any(name)
        .with_figures(&[("from_threads", growth.from), ("to_threads", growth.to), ("per_second", growth.per_second())])
        .blaming(methods, None)
        .advising(
            "Share one executor or timer of a limited size, or shut each down after use.",
            "query ThreadStart --by site",
        );
    vec![finding]
}
