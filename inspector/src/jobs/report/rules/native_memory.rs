//! Memory outside the heap that keeps growing: direct buffers, or the process as a whole.

use super::Rule;
use crate::jobs::report::advice::NATIVE_TRACKING;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::growth::Growth;
use crate::jobs::report::words::{byte_rate, bytes, seconds};
use crate::jvm::events::{DIRECT_BUFFERS, RESIDENT_SET};
use crate::model::doing::Doing;
use crate::model::vitals::Vital;

const MEGABYTE: f64 = 1024.0 * 1024.0;
const LEAST_BUFFER_BYTES: f64 = 24.0 * MEGABYTE;
/// The compiler's code and its arenas add some tens of megabytes to a young process.
const LEAST_PROCESS_BYTES: f64 = 100.0 * MEGABYTE;
const LEAST_SHARE: f64 = 0.15;
/// ZGC without generations maps the heap three times, and the system counts each.
const MAPPINGS_OF_ZGC: f64 = 3.0;
const TAKING_IT: [&str; 6] = [
    ".allocateDirect",
    "DirectByteBuffer.<init>",
    ".allocateMemory",
    ".directBuffer",
    "Deflater.<init>",
    "Inflater.<init>",
];

pub(super) const RULE: Rule = Rule {
    kind: "native-memory",
    // Before JDK 15 there are no such events.
    needs: |case| {
        case.jvm_events(&[DIRECT_BUFFERS, RESIDENT_SET]).filter(|_| case.coverage.types.contains_key(DIRECT_BUFFERS))
    },
    find: |case| buffers(case).or_else(|| process(case)).into_iter().collect(),
};

fn growth(case: &Case, vital: &Vital, least: f64) -> Option<Growth> {
    Growth::of(case, case.readings(vital, |bin| bin.least)).filter(|it| it.amount() >= least.max(LEAST_SHARE * it.from))
}

fn describe(case: &Case, title: &str, what: &str, growth: &Growth) -> Finding {
    let contrast = Contrast::new(case, growth.times.as_ref());
    let takers =
        [Doing::Allocating, Doing::Running, Doing::RunningNative].map(|it| case.through(case.of(it), &TAKING_IT));
    let takers = takers.into_iter().max_by(|a, b| contrast.count(a).total_cmp(&contrast.count(b))).unwrap_or_default();
    Finding::new(title)
        .during(growth.times.as_ref())
        .growing_for(growth.seconds)
        .saying(format!(
            "{what} grew from {} to {}, by {}.",
            bytes(growth.from),
            bytes(growth.to),
            byte_rate(growth.per_second())
        ))
        .with_figures(&growth.figures_of_bytes())
        .blaming(contrast.methods(&takers), Some(Doing::Allocating))
        .singling_out(&takers)
}

fn buffers(case: &Case) -> Option<Finding> {
    let growth = growth(case, &Vital::DirectBuffers, LEAST_BUFFER_BYTES)?;
    let outlook = case.vitals.size(&Vital::DirectBufferLimit).map(|limit| {
        format!(
            "At that rate their limit of {} is reached in {}.",
            bytes(limit),
            seconds((limit - growth.to).max(0.0) / growth.per_second())
        )
    });
    // A buffer that nothing holds is freed by the next collection.
    let was_collected = case.vitals.get(&Vital::HeapAfterGc).count() > 0;
    let finding = describe(case, "Direct buffers keep growing", "Their memory", &growth)
        .problem_if(was_collected)
        .saying_any(outlook)
        .saying_any((!was_collected).then_some("There was no collection, so they may be garbage."));
    Some(finding.advising("Release each buffer, or keep a limited pool of them.", "query DirectBufferStatistics"))
}

/// The most that the heap can have added to the process, by touching pages for the first time.
fn growth_of_the_heap(case: &Case) -> f64 {
    let whole = case.axis.whole();
    let committed =
        case.readings(&Vital::HeapCommitted, |bin| bin.greatest).into_iter().map(|it| it.1).reduce(f64::max);
    let touched = case.readings(&Vital::HeapAfterGc, |bin| bin.least).first().map_or(0.0, |it| it.1);
    let allocated = case.allocation().mean().filter(|&rate| rate > 0.0).map(|rate| rate * case.axis.recorded(&whole));
    let room = committed.or(case.vitals.size(&Vital::MaxHeap)).map_or(f64::INFINITY, |size| size - touched);
    let is_mapped_thrice = case.facts.setup.get("garbage collector").is_some_and(|name| name == "Z");
    room.min(allocated.unwrap_or(f64::INFINITY)) * if is_mapped_thrice { MAPPINGS_OF_ZGC } else { 1.0 }
}

/// Where its heap is sampled, the rule `memory-leak` knows better.
fn rust_program(case: &Case) -> Option<Finding> {
    let heap = Growth::of(case, case.readings(&Vital::HeapAfterGc, |bin| bin.least)).map_or(0.0, |it| it.amount());
    let growth = growth(case, &Vital::ResidentSet, LEAST_BUFFER_BYTES + 2.0 * heap)?;
    let finding =
        describe(case, "The process keeps growing", "Its resident memory", &growth).problem_if(case.is_a_service);
    Some(finding.advising(
        "Limit or clear what holds this memory. With a `SamplingAllocator`, the report names the Rust code that takes it.",
        "query ResidentSetSize --every 1s --show max(size)",
    ))
}

fn process(case: &Case) -> Option<Finding> {
    if case.coverage.is_of_our_recorder {
        return rust_program(case);
    }
    let of_the_heap = growth_of_the_heap(case);
    let growth = growth(case, &Vital::ResidentSet, LEAST_PROCESS_BYTES + of_the_heap)?;
    let tracking = if case.lacks(&NATIVE_TRACKING) {
        format!(" {NATIVE_TRACKING} tells the JVM's own use from a library's.")
    } else {
        String::new()
    };
    let finding = describe(case, "The process keeps growing outside the heap", "Its resident memory", &growth)
        .problem_if(case.is_a_service)
        .saying(format!("The heap can account for {} of that at most.", bytes(of_the_heap)));
    Some(finding.advising(
        format!("Release or close what holds native memory, as buffers and compressors do.{tracking}"),
        "query ResidentSetSize --every 1s --show max(size)",
    ))
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn memory_that_grows_beside_a_flat_heap_is_found_unless_it_levels_off() {
        for (event, field) in [("jdk.DirectBufferStatistics", "memoryUsed"), ("jdk.ResidentSetSize", "size")] {
            let growing = |until: i64| {
                service(|second| {
                    let bytes = (200 + 100 * second.number.min(until)) * MEGABYTE;
                    second.reads(event, &[(field, bytes)]).collects("G1New", "G1 Evacuation Pause", 1, 100)
                })
            };
            says(&diagnose(&growing(24), "native-memory", None, &[]), "by 100.0 MB/s");
            assert!(findings(&growing(12)).is_empty(), "{event}");
        }
    }
}
