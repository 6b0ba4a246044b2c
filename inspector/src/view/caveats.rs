//! What the reader of a view must know: why it is empty, and where its figures are short or mislead.

use super::declaration::Declaration;
use super::declared::Rows;
use super::sampled;
use crate::input::Input;
use crate::jvm::coverage::Coverage;
use crate::jvm::gc;
use crate::jvm::samples::{SampleSet, Sampled, Unit};
use crate::sheet::Sheet;
use crate::text::spell::counted;

/// Allocation from before the recording is worth a warning from this share on.
const MISLEADING_SHARE: f64 = 0.02;

/// `tables` has one for each view.
pub(super) fn explain(
    views: &[Declaration],
    tables: &mut [(Sheet, Rows)],
    samples: Option<&Sampled>,
    coverage: &Coverage,
    input: &Input,
) {
    let (mut counted_types, mut weighed_types) = (Vec::new(), Vec::new());
    for (view, (sheet, rows)) in views.iter().zip(tables) {
        let (types, set) = (view.event_types(), samples.and_then(|samples| sampled::set_of(view, samples)));
        if rows.is_empty() {
            let why = match set {
                Some(set) if !set.was_filtered && coverage.states_any(&set.kind.events()) => {
                    coverage.why_no_samples(set.kind)
                }
                Some(set) if set.was_filtered => coverage.why_none(input, &set.kind.events()),
                _ => coverage.why_none(input, &types),
            };
            if views.len() == 1 {
                input.warn_in_output(&why);
            }
            sheet.why_empty = Some(why);
            continue;
        }
        match set {
            Some(set) => {
                warn_of_early_allocation(set, input);
                weighed_types.extend(set.decisive_events());
            }
            None if types.contains(&"*") => coverage.warn_of_listing(input),
            None => counted_types.extend(&types),
        }
        if view.needs_one_process() && coverage.jvm_runs.len() > 1 && views.len() == 1 {
            let runs = coverage.jvm_runs.len();
            input.warn(format!(
                "`{}` follows one process, and the input has {runs} runs; view each by itself",
                view.name
            ));
        }
    }
    let stalls = coverage.types.get(gc::STALL).map_or(0, |stalls| stalls.count);
    if stalls > 0 && [gc::COLLECTION, gc::PAUSE].iter().any(|event| counted_types.contains(event)) {
        input.warn(format!(
            "the pauses leave out {} in which a thread waited for ZGC to free memory; see `jfrkit view ZAllocationStall`",
            counted(stalls, "stall")
        ));
    }
    coverage.warn_of_weights(input, &weighed_types);
    coverage.warn_of_counts(input, &counted_types);
    if !input.named_application().is_empty() && !views.iter().any(Declaration::blames) {
        input.warn("this view has no column for the application's method, so naming the application changes nothing");
    }
}

fn warn_of_early_allocation(set: &SampleSet, input: &Input) {
    let share = set.from_before as f64 / set.total().weight as f64;
    if share >= MISLEADING_SHARE {
        input.warn(format!(
            "as in the JDK's table, {:.0}% of the allocation ({}) is from before the recording, and is charged to each \
             thread's first sample; `jfrkit convert --profile alloc` leaves it out",
            share * 100.0,
            Unit::Bytes.spell(set.from_before.into())
        ));
    }
}
