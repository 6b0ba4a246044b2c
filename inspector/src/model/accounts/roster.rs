//! Which threads lived during a chunk, whether or not they were seen to do anything.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::jvm::events::{THREAD_ALLOCATION, THREAD_CPU_LOAD, THREAD_END, THREAD_START};
use crate::jvm::names;
use crate::jvm::stable_names::pool_name;
use crate::jvm::types::{modern_name, span};
use crate::model::stretches::span_in_range;
use crate::select::Part;

pub(super) struct Presence {
    pub(super) pool: String,
    pub(super) span: Range<i64>,
    pub(super) has_ended: bool,
}

pub(crate) struct Roster {
    /// The part of the chunk that is in the time range.
    pub(super) span: Range<i64>,
    /// By thread id.
    pub(super) present: BTreeMap<i64, Presence>,
    /// The seconds that each thread spent within the events of `--during`.
    pub(super) within: Vec<(i64, f64)>,
    /// Readings of the CPU load of a thread, outside the kernel and in it.
    pub(super) loads: Vec<(i64, [f64; 2])>,
    /// Whether the filter has conditions.
    pub(super) is_narrowed: bool,
}

impl Roster {
    pub(super) fn of(part: &Part<'_>) -> Self {
        let (whole, mut present) = (span_in_range(part), BTreeMap::new());
        let tells_of_a_life = |name: &str| [THREAD_ALLOCATION, THREAD_START, THREAD_END].contains(&name);
        for event in part.unfiltered_events(|ty| !whole.is_empty() && tells_of_a_life(&modern_name(ty))) {
            let thread = event.get("thread").and_then(|thread| thread.as_object());
            let Some(thread) = thread.filter(|it| !names::is_virtual(it) && part.accepts_thread(it)) else { continue };
            let presence = present.entry(names::thread_id(&thread)).or_insert_with(|| Presence {
                pool: pool_name(&names::thread_name(&thread).unwrap_or_default()).into_owned(),
                span: whole.clone(),
                has_ended: false,
            });
            match &*modern_name(event.ty()) {
                THREAD_START => presence.span.start = span(event).start,
                THREAD_END => (presence.span.end, presence.has_ended) = (span(event).start, true),
                _ => {}
            }
        }
        let within = part.foresight().spans.seconds_within(part).collect();
        let loads = part.unfiltered_events(|ty| modern_name(ty) == THREAD_CPU_LOAD).filter_map(|event| {
            let [user, system] = ["user", "system"].map(|field| event.get(field)?.as_f64().filter(|it| *it >= 0.0));
            Some((names::thread_id(&event.get("eventThread")?.as_object()?), [user?, system?]))
        });
        Self { span: whole, present, within, loads: loads.collect(), is_narrowed: part.selection().is_some() }
    }
}
