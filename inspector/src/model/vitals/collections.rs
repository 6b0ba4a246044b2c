//! The vital signs of the collector and of other stops.

use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::Event;

use super::{Vital, Vitals, is_in_range, number};
use crate::jvm::events::{HEAP_SUMMARY, OPERATION, SAFEPOINT};
use crate::jvm::gc::{self, Cause, Collection, HeldUp};
use crate::jvm::types::{modern_name, span, text};
use crate::select::Part;

/// A busy machine takes some milliseconds to give each thread a turn. Beyond this, a thread holds the others up.
const LATE_FOR_A_SAFEPOINT_NANOS: i64 = 50_000_000;
/// How the operations at a safepoint begin that are the collector's or the recorder's.
const OPERATIONS_TOLD_ELSEWHERE: [&str; 12] =
    ["G1", "CGC_", "CMS_", "GenCollect", "Parallel", "Serial", "Shenandoah", "Z", "X", "JFR", "GC_Heap", "HeapDumper"];

impl Vitals {
    fn add_pause(&mut self, span: Range<i64>, collection: Collection) {
        let vital = match collection.cause {
            Cause::Explicit => Some(Vital::ExplicitPauses),
            Cause::Inspection => Some(Vital::InspectionPauses),
            Cause::Humongous => Some(Vital::HumongousPauses),
            Cause::Other => None,
        };
        for vital in vital.into_iter().chain(collection.is_forced_full.then_some(Vital::FullPauses)) {
            self.of(vital).add_span(span.clone());
        }
        self.of(Vital::Pauses).add_span(span);
    }

    pub(super) fn read_collections(&mut self, part: &Part<'_>) {
        let id = |event: Event<'_>| event.get("gcId")?.as_i64();
        let (mut collections, mut held_up) = (HashMap::default(), HeldUp::new());
        let has_pauses = part.unfiltered_events(|ty| modern_name(ty) == gc::PAUSE).next().is_some();
        for event in part.unfiltered_possible_events(|ty| modern_name(ty) == gc::COLLECTION) {
            let (collection, span) = (Collection::of(event), span(event));
            collections.insert(id(event), collection);
            if is_in_range(part, &span) {
                if !has_pauses {
                    self.add_pause(span.start..span.start.saturating_add_unsigned(held_up.nanos(event)), collection);
                }
                self.of(Vital::Collecting).add_span(span);
            }
        }
        let events =
            part.unfiltered_possible_events(|ty| [gc::PAUSE, gc::CPU_TIME, HEAP_SUMMARY].contains(&&*modern_name(ty)));
        for event in events.filter(|&event| is_in_range(part, &span(event))) {
            let collection = collections.get(&id(event)).copied().unwrap_or_default();
            match &*modern_name(event.ty()) {
                gc::PAUSE => self.add_pause(span(event), collection),
                gc::CPU_TIME if collection.cause != Cause::Inspection => self.add_cpu_time(event),
                HEAP_SUMMARY if text(event, "when") == "After GC" => self.add_heap(event, collection),
                _ => {}
            }
        }
    }

    fn add_cpu_time(&mut self, event: Event<'_>) {
        let seconds = |field| event.get(field).and_then(|it| it.as_timespan()?.nanos()).unwrap_or(0) as f64 / 1e9;
        self.of(Vital::PauseCpuTime).add(span(event).start, seconds("userTime") + seconds("systemTime"));
        self.of(Vital::PauseRealTime).add(span(event).start, seconds("realTime"));
    }

    fn add_heap(&mut self, event: Event<'_>, collection: Collection) {
        let time = span(event).start;
        let readings = [
            (Vital::HeapCommitted, "heapSpace.committedSize", true),
            (Vital::HeapAfterGc, "heapUsed", true),
            (Vital::HeapAfterOldGc, "heapUsed", collection.is_of_old_objects),
            (Vital::HeapAfterFullGc, "heapUsed", collection.is_forced_full),
        ];
        for (vital, field, _) in readings.into_iter().filter(|it| it.2) {
            event.get(field).and_then(number).into_iter().for_each(|bytes| self.of(vital.clone()).add(time, bytes));
        }
    }

    pub(super) fn read_safepoints(&mut self, part: &Part<'_>) {
        let events = part.unfiltered_possible_events(|ty| [SAFEPOINT, OPERATION].contains(&&*modern_name(ty)));
        for (event, span) in events.map(|event| (event, span(event))).filter(|(_, span)| is_in_range(part, span)) {
            if modern_name(event.ty()) == SAFEPOINT {
                if span.end.saturating_sub(span.start) >= LATE_FOR_A_SAFEPOINT_NANOS {
                    self.of(Vital::LateSafepoints).add_span(span);
                }
            } else if event.get("safepoint").and_then(|flag| flag.as_bool()) == Some(true) {
                let name = text(event, "operation");
                if !OPERATIONS_TOLD_ELSEWHERE.iter().any(|start| name.starts_with(start)) {
                    self.of(Vital::Operation(name)).add_span(span);
                }
            }
        }
    }
}
