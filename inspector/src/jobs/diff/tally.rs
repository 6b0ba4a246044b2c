//! Counts, durations and sizes of every event type in a run.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jfrkit_decoder::{FieldPath, Object, Type};

use super::run::NAMING;
use crate::error::Result;
use crate::jvm::decider::Decider;
use crate::jvm::gc::HeldUp;
use crate::jvm::resolve::{Resolver, identity};
use crate::jvm::stacks::{ChunkStacks, Renumbering, StackId, Stacks};
use crate::jvm::tracing::UNTYPED_SPAN;
use crate::jvm::types::modern_name;
use crate::model::awaits::BySpan;
use crate::select::plan::Distribution;
use crate::select::{Analysis, Input, Part};

const BEFORE_SPAN: char = ' ';

/// The event type of the tally with this name.
pub(super) fn type_of(name: &str) -> &str {
    name.split_once(BEFORE_SPAN).map(|(ty, _)| ty).filter(|&ty| ty == UNTYPED_SPAN).unwrap_or(name)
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
    pub(super) decider: Decider,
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
    pub(super) stack: StackId,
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

/// By the type's name. A type that is declared and has no events has an empty tally. Spans that share a type are also
/// tallied by their names, and judged only so.
#[derive(Debug, Default)]
pub(super) struct Tallies(pub(super) BTreeMap<String, Tally>);

impl Tallies {
    fn read<'c>(part: &'c Part<'_>, resolver: &mut Resolver<'c>) -> Self {
        let schema = part.chunk().schema();
        let mut tallies: Vec<_> = schema
            .types()
            .iter()
            .map(|ty| Tally {
                decider: if ty.is_event() && ty.name() != UNTYPED_SPAN { Decider::of(ty) } else { Decider::Recorder },
                ..Tally::default()
            })
            .collect();
        let (mut held_up, mut trace) = (HeldUp::new(), FieldPath::new("stackTrace"));
        let mut sizes = ["bytesRead", "bytesWritten"].map(FieldPath::new);
        let (mut positions, mut by_span) = (HashMap::default(), BySpan::<Tally>::default());
        let untyped_spans = schema.type_named(UNTYPED_SPAN).map(Type::index);
        for event in part.events() {
            let tally = &mut tallies[event.ty().index()];
            let duration = held_up.nanos(event) as f64;
            tally.count += 1;
            tally.duration.add(duration);
            if Some(event.ty().index()) == untyped_spans {
                let tally = by_span.of(event);
                (tally.decider, tally.count) = (Decider::Program, tally.count + 1);
                tally.duration.add(duration);
                tally.durations.add(duration);
            }
            if tally.decider == Decider::Recorder {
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
        let by_span = by_span.into_sums().map(|(span, tally)| (format!("{UNTYPED_SPAN}{BEFORE_SPAN}{span}"), tally));
        // A chunk may have several types of one name.
        let mut all = Self::default();
        all.merge(events.map(|(ty, tally)| (modern_name(ty).into_owned(), tally)).chain(by_span));
        all
    }

    pub(super) fn renumber(&mut self, ids: &Renumbering) {
        self.0.values_mut().flat_map(|tally| &mut tally.sites).for_each(|site| site.stack = ids.stacks[site.stack]);
    }

    fn merge(&mut self, more: impl IntoIterator<Item = (String, Tally)>) {
        for (name, other) in more {
            let tally = self.0.entry(name).or_insert_with(|| Tally { decider: other.decider, ..Tally::default() });
            // A profiler's chunk declares the JVM's types without the categories and settings that tell who decides.
            tally.decider = tally.decider.max(other.decider);
            tally.count += other.count;
            tally.duration.merge(other.duration);
            tally.bytes.merge(other.bytes);
            tally.durations.merge(other.durations);
            tally.sites.extend(other.sites);
        }
    }
}

/// The analysis that gives the tallies, with the stacks of their sites.
pub(super) struct CountEvents;

impl Analysis for CountEvents {
    type Piece = (Tallies, ChunkStacks);
    type Total = (Tallies, Stacks);
    type Output = (Tallies, Stacks);

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
        let mut resolver = Resolver::new(part.chunk(), NAMING);
        Ok((Tallies::read(part, &mut resolver), resolver.finish()))
    }

    fn merge(&self, (tallies, stacks): &mut Self::Total, (mut later, chunk_stacks): Self::Piece) {
        later.renumber(&stacks.add(chunk_stacks));
        tallies.merge(later.0);
    }

    fn finish(&self, mut total: Self::Total, _: &Input) -> Self::Output {
        total.0.0.values_mut().for_each(|tally| tally.durations.settle());
        total
    }
}
