//! What ran, on what, and for how long.

use std::collections::BTreeMap;
use std::sync::Arc;

use jfrkit_decoder::Unit;

use super::stretches::{Stretches, span_in_range};
use crate::jvm::events::JVM;
use crate::jvm::process::process_id;
use crate::jvm::run::RunId;
use crate::jvm::throws;
use crate::jvm::types::modern_name;
use crate::select::{Gather, Part};
use crate::text::spell;

/// A label, and the event and field that give it.
const SETUP: [(&str, &str, &str); 5] = [
    ("JVM", JVM, "jvmVersion"),
    ("maximum heap size", "jdk.GCHeapConfiguration", "maxSize"),
    ("garbage collector", "jdk.GCConfiguration", "oldCollector"),
    ("number of hardware threads", "jdk.CPUInformation", "hwThreads"),
    ("number of CPUs of the container", "jdk.ContainerConfiguration", "effectiveCpuCount"),
];

#[derive(Default)]
pub(crate) struct Facts {
    /// The JVM and the machine, by label.
    pub(crate) setup: BTreeMap<&'static str, String>,
    /// The parts of the chunks that are in the time range.
    pub(crate) recorded: Stretches,
    /// The start of the earliest chunk, whatever the time range is.
    pub(crate) origin: Option<i128>,
    pub(crate) pid: Option<u64>,
    /// If the filter tests events: whether its types and threads leave any event, whatever its time and values.
    pub(crate) has_chosen_threads: bool,
    /// The paths of the recordings, in the order in which they came.
    pub(crate) paths: Vec<Arc<str>>,
    /// The readings of [`throws::COUNTER`] in the time range. Each JVM counts from 0.
    throwables: BTreeMap<RunId, Vec<u64>>,
}

impl Facts {
    /// The exceptions and errors made between the first and the last reading of the counter.
    pub(crate) fn throwables(&self) -> Option<u64> {
        let rise = |readings: &Vec<u64>| Some(readings.iter().max()? - readings.iter().min()?);
        self.throwables.values().filter(|readings| readings.len() > 1).filter_map(rise).reduce(u64::saturating_add)
    }
}

pub(crate) struct FindFacts;

impl Gather for FindFacts {
    type Found = Facts;

    fn read(&self, part: &Part<'_>) -> Facts {
        let (origin, paths) = (Some(part.span().start), Vec::from_iter(part.path().cloned()));
        let mut facts = Facts { origin, paths, pid: process_id(part), ..Facts::default() };
        facts.has_chosen_threads = part.tests_events() && part.events_of_threads(|_| true).next().is_some();
        part.check_span();
        facts.recorded.add(span_in_range(part));
        for event in part.unfiltered_events(|ty| modern_name(ty) == throws::COUNTER) {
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
        facts
    }

    fn merge(&self, total: &mut Facts, later: Facts) {
        total.setup.extend(later.setup);
        later.recorded.all().iter().for_each(|span| total.recorded.add(span.clone()));
        total.origin = total.origin.into_iter().chain(later.origin).min();
        total.pid = total.pid.or(later.pid);
        total.has_chosen_threads |= later.has_chosen_threads;
        total.paths.extend(later.paths);
        total.paths.dedup();
        for (run, readings) in later.throwables {
            total.throwables.entry(run).or_default().extend(readings);
        }
    }
}
