//! Objects that pile up because their finalizers cannot keep pace.

use super::Rule;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::growth::Growth;
use crate::jobs::report::words::{bytes, number, percent};
use crate::model::doing::Doing;
use crate::model::vitals::Vital;
use crate::output::document::Phrase;

/// The one thread that runs all finalizers.
const THREAD: &str = "Finalizer";

pub(super) const RULE: Rule =
    Rule { kind: "memory-leak", needs: |_| None, find: |case| backlog(case).into_iter().collect() };

fn backlog(case: &Case) -> Option<Finding> {
    let full = case.full_pools(None).into_iter().find(|full| &*full.pool.name == THREAD)?;
    let (contrast, growth) =
        (Contrast::new(case, None), Growth::of(case, case.readings(&Vital::HeapAfterGc, |bin| bin.least)));
    let most = case.vitals.finalizers.iter().max_by(|a, b| a.1[0].total_cmp(&b.1[0])).map(|(class, [waiting, run])| {
        Phrase::from(format!("{} objects of ", number(*waiting)))
            .name(class)
            .words(format!(" have not had theirs, and {} have.", number(*run)))
    });
    let finding = Finding::new("Objects pile up, since their finalizers cannot keep pace")
        .problem_if(most.is_some() || growth.is_some())
        .growing_for(contrast.seconds)
        .saying(format!("The thread that runs them was busy for {} of the time.", percent(full.busy.min(1.0))))
        .saying_any(most)
        .saying_any(
            growth.map(|it| format!("What stays in the heap grew from {} to {}.", bytes(it.from), bytes(it.to))),
        )
        .blaming(distinct(contrast.methods(&full.work)), Some(Doing::Sleeping))
        .explaining("memory-leak", None)
        .explaining("gc", None);
    Some(finding.advising(
        "Close these objects explicitly, and take the slow work out of `finalize`.",
        "query ThreadSleep,ExecutionSample --thread Finalizer --by site",
    ))
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_heap_that_grows_behind_a_slow_finalizer_says_so() {
        let recording = service(|second| {
            let (left, stack) = (100 + 5 * second.number, "java.lang.ref.Finalizer.runFinalizer;shop.Cursor.finalize");
            let second = second.collects("G1Old", "G1 Evacuation Pause", 1, left).on_a_listed_thread("Finalizer");
            second.waits("jdk.ThreadSleep", 1, stack, &[], |it| it)
        });
        assert!(diagnose(&recording, "memory-leak", None, &["shop.Cursor.finalize"]).title.contains("finalizers"));
    }
}
