//! What ran, on what, and for how long.

use std::collections::BTreeMap;
use std::ops::Range;

use jfrkit_decoder::Unit;

use super::run::RunId;
use super::types::modern_name;
use crate::error::Result;
use crate::input::{Analysis, Input, Part};
use crate::text::spell;

/// A label, and the event and field that give it.
const SETUP: [(&str, &str, &str); 5] = [
    ("JVM", "jdk.JVMInformation", "jvmVersion"),
    ("maximum heap size", "jdk.GCHeapConfiguration", "maxSize"),
    ("garbage collector", "jdk.GCConfiguration", "oldCollector"),
    ("number of hardware threads", "jdk.CPUInformation", "hwThreads"),
    ("number of CPUs of the container", "jdk.ContainerConfiguration", "effectiveCpuCount"),
];

/// The JVM's count of all exceptions and errors made, which is there even if single ones were not recorded.
pub(crate) const THROWABLE_COUNTER: &str = "jdk.ExceptionStatistics";

#[derive(Default)]
pub(crate) struct Facts {
    /// The JVM and the machine, by label.
    pub(crate) setup: BTreeMap<&'static str, String>,
    /// The parts of the chunks that are in the time range.
    spans: Vec<Range<i128>>,
    /// The readings of [`THROWABLE_COUNTER`] in the time range. Each JVM counts from 0.
    throwables: BTreeMap<RunId, Vec<u64>>,
}

impl Facts {
    /// The stretches of time that the chunks cover, in order and apart. Those of two writers overlap, and count once.
    pub(crate) fn stretches(&self) -> Vec<Range<i128>> {
        let mut spans = Vec::from_iter(self.spans.iter().filter(|span| !span.is_empty()).cloned());
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, kept| {
            let touches = later.start <= kept.end;
            kept.end = if touches { kept.end.max(later.end) } else { kept.end };
            touches
        });
        spans
    }

    /// In nanoseconds.
    pub(crate) fn length(&self) -> i128 {
        self.stretches().iter().map(|span| span.end - span.start).sum()
    }

    /// The exceptions and errors made between the first and the last reading of the counter.
    pub(crate) fn throwables(&self) -> Option<u64> {
        let rise = |readings: &Vec<u64>| Some(readings.iter().max()? - readings.iter().min()?);
        self.throwables.values().filter(|readings| readings.len() > 1).filter_map(rise).reduce(u64::saturating_add)
    }
}

/// The id of the process, if the chunk states it.
pub(crate) fn process_id(part: &Part<'_>) -> Option<u64> {
    part.unfiltered_events(|ty| modern_name(ty) == "jdk.JVMInformation").find_map(|it| it.get("pid")?.as_u64())
}

pub(crate) struct FindFacts;

impl Analysis for FindFacts {
    type Piece = Facts;
    type Total = Facts;
    type Output = Facts;

    fn read(&self, part: &Part<'_>) -> Result<Facts> {
        let mut facts = Facts { spans: vec![part.window().clip(&part.span())], ..Facts::default() };
        for event in part.unfiltered_events(|ty| modern_name(ty) == THROWABLE_COUNTER) {
            let time = event.start_time().unix_nanos().unwrap_or(0);
            let reading = event.get("throwables").and_then(|count| count.as_u64());
            let readings = facts.throwables.entry(part.run().id).or_default();
            readings.extend(reading.filter(|_| part.window().meets(&(time..time))));
        }
        for event in part.unfiltered_events(|ty| SETUP.iter().any(|&(_, event, _)| event == modern_name(ty))) {
            for &(label, _, field) in SETUP.iter().filter(|&&(_, name, _)| name == modern_name(event.ty())) {
                let Some(value) = event.get(field) else { continue };
                let text = match (value.as_str(), value.as_u64()) {
                    // What follows the comma is the date of the build and the compiler.
                    (Some(text), _) => text.split(',').next().unwrap_or_default().to_owned(),
                    (_, Some(bytes)) if field == "maxSize" => spell::amount(bytes.into(), Unit::Bytes, false),
                    (_, Some(number)) => number.to_string(),
                    _ => continue,
                };
                facts.setup.insert(label, text);
            }
        }
        Ok(facts)
    }

    fn merge(&self, total: &mut Facts, later: Facts) {
        total.setup.extend(later.setup);
        total.spans.extend(later.spans);
        for (run, readings) in later.throwables {
            total.throwables.entry(run).or_default().extend(readings);
        }
    }

    fn finish(&self, total: Facts, _: &Input) -> Facts {
        total
    }
}
