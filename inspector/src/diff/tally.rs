//! Counts, durations and sizes of every event type in a run.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jfrkit_decoder::{FieldPath, Object, Type};

use crate::input::Part;
use crate::known::modern_name;
use crate::profile::{Renumbering, Resolver, Source, identity};
use crate::query::Distribution;

/// What the names of types start with that a profiler or an old JVM writes, and not the program.
const PROFILERS: [&str; 4] = ["profiler.", "datadog.", "hotspot.", "jrockit."];

/// How the events of a type take part in the verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// Decided by the program: its own events, exceptions and I/O.
    Program,
    /// Decided by the JVM's heuristics or by timing, such as compilations and sleeps.
    Runtime,
    /// Samples, periodic readings and the details of collections, which other measures cover.
    #[default]
    Unjudged,
}

impl Role {
    fn of(ty: &Type) -> Self {
        let name = &*modern_name(ty);
        let in_category = |wanted| ty.categories().contains(&wanted);
        let has_period = ty.settings().iter().any(|setting| setting.name() == "period");
        let is_covered =
            has_period || Source::uses(name) || ["GC", "Flight Recorder", "Profiling"].into_iter().any(in_category);
        // A JVM gives all of a program's types a period, periodic or not.
        let is_reading = has_period && ty.field("stackTrace").is_none();
        match name.strip_prefix("jdk.") {
            Some(
                "JavaExceptionThrow" | "JavaErrorThrow" | "FileRead" | "FileWrite" | "FileForce" | "SocketRead"
                | "SocketWrite",
            ) => Self::Program,
            Some("ThreadPark") => Self::Runtime,
            Some(_) if is_covered => Self::Unjudged,
            Some(_) => Self::Runtime,
            None if is_reading || PROFILERS.iter().any(|prefix| name.starts_with(prefix)) => Self::Unjudged,
            None => Self::Program,
        }
    }
}

/// A sum of values, with what its error needs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sum {
    pub(super) total: f64,
    pub(super) squares: f64,
}

impl Sum {
    fn add(&mut self, value: f64) {
        self.merge(Self { total: value, squares: value * value });
    }

    fn merge(&mut self, other: Self) {
        self.total += other.total;
        self.squares += other.squares;
    }
}

/// The events of one type.
#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub(super) role: Role,
    pub(super) count: u64,
    /// Nanoseconds. For a collection, those of its pauses.
    pub(super) duration: Sum,
    pub(super) bytes: Sum,
    durations: Distribution,
    /// The events by their stack, in the order in which each first came.
    pub(super) sites: Vec<Site>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub(super) stack: u32,
    pub(super) count: f64,
    pub(super) duration: f64,
    pub(super) bytes: f64,
}

impl Tally {
    /// The duration that this fraction of the events did not exceed.
    pub(super) fn quantile(&self, fraction: f64) -> f64 {
        self.durations.nearest_rank(100.0 * fraction).unwrap_or(0.0)
    }
}

/// By the type's name. A type that is declared and has no events has an empty tally.
#[derive(Debug, Default)]
pub(super) struct Tallies(pub(super) BTreeMap<String, Tally>);

impl Tallies {
    pub(super) fn read<'c>(part: &'c Part<'_>, resolver: &mut Resolver<'c>) -> Self {
        let schema = part.chunk().schema();
        let mut tallies: Vec<_> = schema
            .types()
            .iter()
            .map(|ty| Tally { role: if ty.is_event() { Role::of(ty) } else { Role::Unjudged }, ..Tally::default() })
            .collect();
        let [mut pauses, mut trace] = ["sumOfPauses", "stackTrace"].map(FieldPath::new);
        let mut sizes = ["bytesRead", "bytesWritten"].map(FieldPath::new);
        let mut positions = HashMap::default();
        for event in part.events() {
            let tally = &mut tallies[event.ty().index()];
            let span = pauses.get(event).and_then(|pauses| pauses.as_timespan()).unwrap_or_else(|| event.duration());
            let duration = span.nanos().map_or(0, |nanos| nanos.clamp(0, i64::MAX.into()) as i64) as f64;
            tally.count += 1;
            tally.duration.add(duration);
            if tally.role == Role::Unjudged {
                continue;
            }
            let bytes = sizes.iter_mut().find_map(|size| size.get(event)?.as_u64()).unwrap_or(0) as f64;
            tally.bytes.add(bytes);
            tally.durations.add(duration);
            let trace: Option<Object<'c>> = trace.get(event).and_then(|trace| trace.as_object());
            let position = *positions.entry((event.ty().index(), identity(trace))).or_insert_with(|| {
                tally.sites.push(Site { stack: resolver.stack(trace), count: 0.0, duration: 0.0, bytes: 0.0 });
                tally.sites.len() - 1
            });
            let site = &mut tally.sites[position];
            (site.count, site.duration, site.bytes) = (site.count + 1.0, site.duration + duration, site.bytes + bytes);
        }
        let events = schema.types().iter().zip(tallies).filter(|(ty, _)| ty.is_event());
        Self(events.map(|(ty, tally)| (modern_name(ty).into_owned(), tally)).collect())
    }

    /// Makes the quantiles ready, after the last chunk.
    pub(super) fn settle(&mut self) {
        self.0.values_mut().for_each(|tally| tally.durations.settle());
    }

    pub(super) fn merge(&mut self, chunk: Self, numbers: &Renumbering) {
        for (name, other) in chunk.0 {
            let tally = self.0.entry(name).or_insert_with(|| Tally { role: other.role, ..Tally::default() });
            // A profiler's chunk declares the JVM's types without the categories and settings that tell their role.
            tally.role = tally.role.max(other.role);
            tally.count += other.count;
            tally.duration.merge(other.duration);
            tally.bytes.merge(other.bytes);
            tally.durations.merge(other.durations);
            tally.sites.extend(
                other.sites.into_iter().map(|site| Site { stack: numbers.stacks[site.stack as usize], ..site }),
            );
        }
    }
}
