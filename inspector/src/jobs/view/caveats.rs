//! What the reader of a view must know: why it is empty, and where its figures are short.

use super::declaration::Declaration;
use super::declared::Rows;
use super::sampled;
use crate::jvm::gc;
use crate::model::activity::Activities;
use crate::output::sheet::Sheet;
use crate::select::Input;
use crate::select::coverage::{Coverage, Total};
use crate::text::spell::counted;

/// `tables` has one for each view.
pub(super) fn explain(
    views: &[Declaration],
    tables: &mut [(Sheet, Rows)],
    samples: Option<&Activities>,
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
            Some(set) => weighed_types.extend(set.decisive_events()),
            None if types.contains(&"*") => coverage.warn_of_listing(input),
            None => counted_types.extend(&types),
        }
    }
    let stalls = coverage.types.get(gc::STALL).map_or(0, |stalls| stalls.count);
    if stalls > 0 && [gc::COLLECTION, gc::PAUSE].iter().any(|event| counted_types.contains(event)) {
        input.warn(format!(
            "the pauses leave out {} in which a thread waited for ZGC to free memory; see `jfrkit view ZAllocationStall`",
            counted(stalls, "stall")
        ));
    }
    coverage.warn_of(Total::Weight, input, &weighed_types);
    coverage.warn_of(Total::Count, input, &counted_types);
    if !&input.named_application.is_empty() && !views.iter().any(Declaration::blames) {
        input.warn("this view has no column for the application's method, so naming the application changes nothing");
    }
}
