//! The samples of one chunk. Where several event types tell the same story, the best is chosen here.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath, Object, Type};

use super::even_out::{Allocation, even_out};
use super::live::Liveness;
use super::placed_time::place_cpu_time;
use super::requests::{Requests, Route};
use super::thin::RunningThinner;
use super::weigh::{Conditions, Scale};
use super::weigh::{Weighed, name_of_subject};
use super::{Activity, Amount, ReadActivities, Weights};
use crate::ids::Interner;
use crate::jvm::clock::NANOS_PER_SECOND;
use crate::jvm::first_allocations::{ChunkFirsts, Finder, First};
use crate::jvm::resolve::{Resolver, identity};
use crate::jvm::rounds::periods_of_samples;
use crate::jvm::run::{RunId, Writer};
use crate::jvm::source::OTHERS;
use crate::jvm::source::{Kind, Period, Source, recipes};
use crate::jvm::stacks::ChunkStacks;
use crate::jvm::types::{EventThread, modern_name};
use crate::jvm::{profiler, stable_names};
use crate::select::Part;
use crate::select::plan::{Cell, Keys, Names, Select};

/// With times kept, a chunk with more samples than this has them merged over [`TIME_STEPS`] steps of time.
const TIMED_SAMPLES_PER_CHUNK: u64 = 200_000;
const TIME_STEPS: i64 = 200;
/// Where samples are thinned, a chunk keeps this many of a type for each second, which is all that a JVM's own settings
/// give, and at least [`KEPT_OF_A_CHUNK`].
const KEPT_PER_SECOND: u64 = 320;
const KEPT_OF_A_CHUNK: u64 = 2500;
/// Stack traces lie all over a chunk, so each is asked for this much earlier than it is read.
const GROUPS_AHEAD: usize = 8;

/// The samples of one source in one chunk.
pub(super) struct Batch {
    /// `None` for the [`OTHERS`].
    pub(super) kind: Option<Kind>,
    pub(super) source: Source,
    pub(super) samples: Vec<Activity>,
    /// The allocation samples that may be their threads' first, by their positions.
    pub(super) firsts: BTreeMap<usize, Activity>,
    /// For blocks from `malloc` that may yet be freed: that of each sample.
    pub(super) addresses: Vec<u64>,
    /// For a periodic source. Without it, each sample still weighs its number of periods.
    pub(super) period: Option<Period>,
}

impl Batch {
    pub(super) fn all_samples(&mut self) -> impl Iterator<Item = &mut Activity> {
        self.samples.iter_mut().chain(self.firsts.values_mut())
    }
}

pub(super) struct ChunkSamples {
    pub(super) file: usize,
    pub(super) run: RunId,
    pub(super) writer: Writer,
    pub(super) span: Range<i128>,
    /// The part of `span` that is in the time range.
    pub(super) span_in_range: Range<i128>,
    pub(super) batches: Vec<Batch>,
    /// The periods that the chunk states, for others of its run that state none.
    pub(super) periods: Vec<(Source, Period)>,
    /// What async-profiler counted in the place of CPU time.
    pub(super) other_event: Option<String>,
    pub(super) was_filtered: bool,
    /// As [`ActivitySet::chosen`](super::ActivitySet::chosen).
    pub(super) chosen: BTreeMap<String, bool>,
}

pub(crate) struct Piece {
    pub(super) chunk: ChunkSamples,
    pub(crate) stacks: ChunkStacks,
    pub(super) firsts: Option<ChunkFirsts>,
    pub(super) liveness: Liveness,
    pub(crate) routes: Vec<Route>,
}

impl Piece {
    /// Each with the kind of its profile, if any, and whether it still weighs a number of unknown periods.
    pub(crate) fn activities(&self) -> impl Iterator<Item = (Option<Kind>, &Activity, bool)> {
        self.chunk.batches.iter().flat_map(|batch| {
            batch.samples.iter().map(|it| (batch.kind, it, batch.source.is_periodic() && batch.period.is_none()))
        })
    }
}

/// Events that share a stack, a subject and a period, and whatever else they are kept apart by.
pub(super) struct Group<'c> {
    pub(super) source: Source,
    pub(super) trace: Option<Object<'c>>,
    class: Option<Object<'c>>,
    /// The number of the name of a subject that is no class.
    subject: Option<u32>,
    pub(super) thread: Option<Object<'c>>,
    owner: Option<Object<'c>>,
    request: Option<u32>,
    pub(super) labels: Option<u32>,
    address: u64,
    time: i64,
    end: i64,
    /// The further periods that its samples stand for, since the sampler did not look at their thread in each.
    periods_passed_over: f64,
    /// Set only if it is not the chunk's period.
    pub(super) period: Option<u64>,
    pub(super) amount: Amount,
}

impl<'c> Group<'c> {
    fn resolve(&self, resolver: &mut Resolver<'c>, names: &Spellings<'_, '_>, period: Option<Period>) -> Activity {
        let subject = self.subject.map(|number| resolver.label(&names.subjects[number]));
        Activity {
            source: self.source,
            thread: resolver.thread(self.thread),
            time: self.time,
            end: self.end,
            stack: resolver.stack(self.trace),
            is_cut: resolver.is_cut(self.trace),
            subject: subject.or_else(|| Some(resolver.class(self.class?))),
            owner: self.owner.map(|owner| resolver.thread(Some(owner))),
            request: self.request.map(|route| resolver.label(names.requests.name(route))),
            labels: self.labels.map(|it| resolver.labels(names.labels.spelled(it))),
            amount: self.amount.times(self.nanos_of_a_period(period).unwrap_or(1)),
        }
    }

    fn nanos_of_a_period(&self, of_the_chunk: Option<Period>) -> Option<u64> {
        self.period.or(of_the_chunk.map(|period| period.nanos))
    }
}

/// The values of the fields that keep samples apart, in one chunk.
struct Labels<'q, 'c> {
    fields: &'q [String],
    normalises_threads: bool,
    by_type: HashMap<usize, Keys<'q, 'c>>,
    names: Names,
    values: Interner<u32, Vec<Cell>>,
}

impl<'c> Labels<'_, 'c> {
    fn spelled(&self, number: u32) -> impl Iterator<Item = String> {
        self.fields.iter().zip(&self.values[number]).map(|(field, value)| match value.as_key() {
            name if self.normalises_threads && EventThread::goes_by(field) => {
                stable_names::thread_name(&name).into_owned()
            }
            text => text,
        })
    }

    #[inline]
    fn of(&mut self, event: Event<'c>) -> Option<u32> {
        if self.fields.is_empty() {
            return None;
        }
        let fields = self.fields.iter().map(|field| Select::Named(field));
        let bind = || Keys::new(fields, event.object().chunk().schema(), event.ty());
        let keys = self.by_type.entry(event.object().type_index()).or_insert_with(bind);
        Some(keys.get(event, &mut self.names, |cells| self.values.intern(cells) as usize) as u32)
    }
}

/// What the numbers in a chunk's groups stand for.
struct Spellings<'q, 'c> {
    labels: Labels<'q, 'c>,
    subjects: Interner<u32, String>,
    requests: Requests,
}

/// What is gathered beside the groups, while the events go by.
struct Notes<'q, 'c> {
    /// It keeps the first allocation samples, each with the identity of its thread.
    finder: Finder<(usize, Group<'c>)>,
    names: Spellings<'q, 'c>,
    liveness: Liveness,
    /// By type index.
    chosen: BTreeMap<usize, bool>,
}

impl<'q> ReadActivities<'q> {
    pub(super) fn read_chunk(&self, part: &Part<'_>) -> Piece {
        let (conditions, span) = (Conditions::of(part, self.times || self.cpu_steps.is_some()), part.span());
        let (by_type, values, chosen) = Default::default();
        let labels = Labels {
            fields: self.labels,
            normalises_threads: self.naming.normalise,
            by_type,
            names: Names::of(part, usize::MAX),
            values,
        };
        let liveness = if self.kinds.contains(&Kind::Live) || self.in_detail {
            Liveness::of(part, !self.in_detail)
        } else {
            Liveness::default()
        };
        let requests = if self.in_detail { Requests::of(part) } else { Requests::default() };
        let names = Spellings { labels, subjects: Interner::default(), requests };
        let mut notes = Notes { finder: Finder::new(), names, liveness, chosen };
        let (mut groups, present) = self.group(part, conditions, &mut notes);
        let (Notes { finder, names, liveness, chosen }, mut resolver) =
            (notes, Resolver::new(part.chunk(), self.naming));

        let period = |source: Source| source.period(conditions.settings, conditions.wall_mode, span.start);
        let mut batches = Vec::new();
        let mut kinds = Vec::from_iter(self.kinds.iter().copied().map(Some).chain(self.in_detail.then_some(None)));
        // A wall profile needs the samples before they are given CPU time.
        kinds.sort_by_key(|&kind| kind != Some(Kind::Wall));
        for kind in kinds {
            // Our recorder's two kinds of sample have the same stacks.
            if kind == Some(Kind::Cpu) && present.contains(&Source::CpuTime) && !conditions.is_of_our_recorder {
                place_cpu_time(&mut groups);
            }
            for source in sources_to_use(kind, &present, conditions) {
                let period = period(source);
                let of_source = || groups.iter().filter(|it| it.source == source);
                let addresses = of_source().filter(|_| source == Source::Unfreed).map(|it| it.address).collect();
                let mut ahead = of_source().skip(GROUPS_AHEAD);
                let samples = of_source().map(|group| {
                    part.chunk().prefetch(identity(ahead.next().and_then(|group| group.trace)));
                    let mut activity = group.resolve(&mut resolver, &names, period);
                    let nanos = group.nanos_of_a_period(period).filter(|_| kind == Some(Kind::Wall)).unwrap_or(0);
                    activity.amount.weight =
                        activity.amount.weight.saturating_add((group.periods_passed_over * nanos as f64) as u64);
                    activity
                });
                let samples = match self.naming.only_top {
                    true => Activity::merged(samples, |sample| (sample.stack, sample.subject, sample.thread)),
                    false => samples.collect(),
                };
                batches.push(Batch { kind, source, samples, firsts: BTreeMap::new(), addresses, period });
            }
        }
        if self.in_detail {
            drop_samples_of_recorded_io(&mut batches);
        }
        let firsts = self.kinds.contains(&Kind::Allocation).then(|| {
            let mut batch = batches.iter_mut().find(|batch| batch.source == Source::AllocationSample);
            finder.finish(part, |(_, group): (usize, Group<'_>)| {
                let firsts = &mut batch.as_mut()?.firsts;
                firsts.insert(firsts.len(), group.resolve(&mut resolver, &names, None));
                Some(firsts.len() - 1)
            })
        });

        let types = part.chunk().schema().types();
        // Where the filter chooses the types of the profile, the others are not missing from it.
        let is_meant = |ty: &Type| !self.kinds.contains(&Kind::Events) || part.accepts(ty);
        let is_source = |ty: &Type| is_meant(ty) && Scale::new(ty, self, conditions).is_some();
        let chunk = ChunkSamples {
            file: part.file(),
            run: part.run().id,
            writer: conditions.writer,
            span_in_range: part.window().clip(&span),
            span: span.clone(),
            periods: [Source::Java, Source::Native].into_iter().filter_map(|it| Some((it, period(it)?))).collect(),
            other_event: profiler::other_event(conditions.settings).map(str::to_owned),
            was_filtered: batches.is_empty()
                && part.unfiltered_events(is_source).count() > part.events_where(is_source).count(),
            chosen: chosen.into_iter().map(|(ty, weighs)| (modern_name(&types[ty]).into_owned(), weighs)).collect(),
            batches,
        };
        Piece { chunk, stacks: resolver.finish(), firsts, liveness, routes: names.requests.routes }
    }

    /// The groups in the time range, and their sources.
    fn group<'c>(
        &self,
        part: &'c Part<'_>,
        conditions: Conditions<'_>,
        Notes { finder, names, liveness, chosen }: &mut Notes<'q, 'c>,
    ) -> (Vec<Group<'c>>, BTreeSet<Source>) {
        let types = part.chunk().schema().types();
        let scale = |ty| if part.count(ty) > 0 { Scale::new(ty, self, conditions) } else { None };
        let mut scales = Vec::from_iter(types.iter().map(scale));
        let has_weighed_allocations =
            |ty: &Type| scales[ty.index()].is_some() && ty.name() == Source::AllocationSample.event();
        // Allocation samples are preferred to TLAB events, so those are read only if the filter may leave no samples.
        if !part.tests_events() && types.iter().any(|ty| has_weighed_allocations(ty) && part.accepts(ty)) {
            let is_outdone = |scale: &mut Scale<'_>| matches!(scale.source(), Source::NewTlab | Source::OutsideTlab);
            scales.iter_mut().for_each(|scale| _ = scale.take_if(is_outdone));
        }
        let seconds = (part.chunk().header().duration_nanos / NANOS_PER_SECOND).unsigned_abs();
        let most = self
            .most
            .filter(|_| self.limits_rate)
            .map(|most| seconds.saturating_mul(KEPT_PER_SECOND).min(most as u64).max(KEPT_OF_A_CHUNK));
        let is_thinned =
            |ty: &Type| !part.tests_events() && scales[ty.index()].as_ref().is_some_and(Scale::can_be_thinned);
        let thinner = |ty| RunningThinner::to(most.filter(|_| is_thinned(ty))?, part.count(ty));
        let mut thinners = Vec::from_iter(types.iter().map(thinner));
        let wanted = Vec::from_iter(scales.iter().map(Option::is_some));
        let events: u64 = types.iter().filter(|ty| wanted[ty.index()]).map(|ty| part.count(ty)).sum();
        let crowded = self.times && events > TIMED_SAMPLES_PER_CHUNK;
        let steps = self.cpu_steps.or(crowded.then_some(TIME_STEPS));
        let step = steps.map_or(1, |steps| (part.chunk().header().duration_nanos / steps).max(1));
        let cpu_sources = recipes(Kind::Cpu).concat();
        let keeps_time = |source| self.times || (self.cpu_steps.is_some() && cpu_sources.contains(&source));
        let changing = Vec::from_iter(
            [Source::Java, Source::Native].into_iter().filter(|it| conditions.settings.changes(it.event(), "period")),
        );

        let mut periods = HashMap::<usize, f64>::default();
        if self.kinds.contains(&Kind::Wall) && conditions.writer == Writer::Jvm && !conditions.is_of_our_recorder {
            periods.extend([Source::Java, Source::Native].into_iter().flat_map(|it| periods_of_samples(it, part)));
        }

        let ([mut trace_of, mut owner_of], mut thread_of) =
            (["stackTrace", "previousOwner"].map(FieldPath::new), EventThread::new());
        let (mut groups, mut positions) = (Vec::<Group<'c>>::new(), HashMap::default());
        let mut add = |group: Group<'c>| {
            let objects = [group.trace, group.class, group.thread, group.owner].map(identity);
            let key = (
                group.source,
                objects,
                [group.labels, group.subject, group.request],
                group.address,
                group.time,
                group.period,
            );
            let position = *positions.entry(key).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(known) => {
                    known.amount += group.amount;
                    known.periods_passed_over += group.periods_passed_over;
                    known.end = known.end.max(group.end);
                }
                None => groups.push(group),
            }
        };
        let (mut uneven, mut any_allocation) = (Vec::new(), false);
        let mut selection = part.selection();
        // A thread's first sample is its first whatever the time range and the conditions are.
        for event in part.events_of_threads(|ty| wanted[ty.index()]) {
            let index = event.object().type_index();
            let Some(mut weighed) = scales[index].as_mut().and_then(|scale| scale.weigh(event)) else { continue };
            let is_later = thinners[index].is_some()
                && (weighed.source != Source::AllocationSample
                    || finder.takes_for_later(thread_of.get(&event), event.end_ticks(), weighed.amount.weight));
            if is_later && thinners[index].as_mut().is_some_and(|thinner| !thinner.keeps(&mut weighed.amount)) {
                continue;
            }
            let (source, subject) = (weighed.source, weighed.subject);
            let period =
                changing.contains(&source).then(|| source.period(conditions.settings, false, weighed.span.start));
            let is_kept = weighed.is_in_range && selection.as_mut().is_none_or(|selection| selection.accepts(event));
            let group = liveness.keeps(source, event).filter(|_| is_kept).map(|address| {
                let span = if keeps_time(source) { span_of(&weighed, event) } else { 0..0 };
                let name = subject.filter(|_| self.in_detail).and_then(|it| name_of_subject(source, it, event));
                let owner = match source {
                    Source::Monitor if self.threads => owner_of.get(event),
                    Source::ThreadStart => subject,
                    _ => None,
                };
                let stands_for = matches!(source, Source::Java | Source::Native).then(|| periods.get(&event.offset()));
                Group {
                    source,
                    labels: names.labels.of(event),
                    address,
                    trace: trace_of.get(event).and_then(|trace| trace.as_object()),
                    class: subject.and_then(|class| class.as_object()).filter(|_| name.is_none()),
                    subject: name.map(|name| names.subjects.intern(name)),
                    thread: self.threads.then(|| thread_of.get(&event)).flatten(),
                    owner: owner.and_then(|owner| owner.as_object()),
                    request: names.requests.route_of(event),
                    // A long wait is not merged with the short ones of its step.
                    time: if span.end.abs_diff(span.start) < step.unsigned_abs() {
                        span.start - span.start % step
                    } else {
                        span.start
                    },
                    end: span.end,
                    periods_passed_over: stands_for
                        .flatten()
                        .map_or(0.0, |it| (it - 1.0) * weighed.amount.weight as f64),
                    period: weighed.period.or(period.flatten().map(|period| period.nanos)),
                    amount: weighed.amount,
                }
            });
            if source == Source::Chosen && is_kept {
                *chosen.entry(event.object().type_index()).or_default() |= weighed.amount.weight > 0;
            }
            if source != Source::AllocationSample || is_later {
                group.into_iter().for_each(&mut add);
                continue;
            }
            any_allocation |= group.is_some();
            let thread = thread_of.get(&event);
            let place = group.map(|group| (identity(thread), group));
            match finder.offer(thread, First { ticks: event.end_ticks(), weight: weighed.amount.weight, place }) {
                Some(First { weight, place: Some((thread, group)), .. }) if self.weights == Weights::Steadied => {
                    uneven.push((Allocation { thread, stack: identity(group.trace), weight }, group));
                }
                Some(First { place: Some((_, group)), .. }) => add(group),
                _ => {}
            }
        }
        even_out(&mut Vec::from_iter(uneven.iter_mut().map(|(allocation, _)| allocation)));
        for (allocation, group) in uneven {
            add(Group { amount: Amount::one(allocation.weight), ..group });
        }
        let mut present = BTreeSet::from_iter(any_allocation.then_some(Source::AllocationSample));
        present.extend(groups.iter().map(|group| group.source));
        (groups, present)
    }
}

/// An old object has the time at which it was allocated.
#[inline]
fn span_of(weighed: &Weighed<'_>, event: Event<'_>) -> Range<i64> {
    let is_old = matches!(weighed.source, Source::OldObject | Source::RustLive);
    let allocated = is_old.then(|| event.get("allocationTime")?.as_timestamp()?.unix_nanos()).flatten();
    allocated.map_or(weighed.span.start as i64..weighed.span.end as i64, |time| time as i64..time as i64)
}

/// Those of the best recipe that the chunk has any of.
fn sources_to_use(kind: Option<Kind>, present: &BTreeSet<Source>, conditions: Conditions<'_>) -> Vec<Source> {
    let fits = |source: &Source| match (kind, source) {
        // Outside wall mode, these are the CPU samples of an old async-profiler.
        (Some(Kind::Wall), Source::Running) => conditions.wall_mode,
        // Our recorder's `jdk.ExecutionSample` are always CPU samples.
        (Some(Kind::Wall), Source::Java) => !conditions.is_of_our_recorder,
        _ => true,
    };
    let mut recipes = kind.map_or(&[OTHERS][..], recipes).iter().copied();
    let best = recipes.find(|sources| sources.iter().any(|source| present.contains(source)));
    best.unwrap_or_default().iter().copied().filter(|source| present.contains(source)).filter(fits).collect()
}

/// A read or a write that has an event of its own was sampled too.
fn drop_samples_of_recorded_io(batches: &mut [Batch]) {
    let waits = batches.iter().filter(|batch| batch.source.is_io()).flat_map(|batch| &batch.samples);
    let waits = BTreeMap::from_iter(waits.map(|wait| ((wait.thread, wait.time), wait.end)));
    let is_recorded = |sample: &Activity| {
        let last_begun = waits.range(..=(sample.thread, sample.time)).next_back();
        last_begun.is_some_and(|(&(thread, _), &end)| thread == sample.thread && sample.time < end)
    };
    let native = batches.iter_mut().filter(|batch| batch.source == Source::Native);
    native.for_each(|batch| batch.samples.retain(|sample| !is_recorded(sample)));
}
