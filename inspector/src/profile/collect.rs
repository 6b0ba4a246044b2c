//! Gathers profiles from chunks, and settles which events to use where several tell the same story.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::{FieldPath, Object, Type};

use super::even_out::{Allocation, even_out};
use super::resolve::{Resolver, identity};
use super::settings::Settings;
use super::source::{self, Scale, Source, Writer};
use super::stacks::Renumbering;
use super::{Amount, Kind, Profile, Sample, Unit};
use crate::filter::EventThread;
use crate::input::{Input, Part};
use crate::known::modern_name;
use crate::spell;

/// What to gather.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request<'a> {
    pub(crate) kinds: &'a [Kind],
    /// Keeps the samples of different threads apart.
    pub(crate) threads: bool,
    /// Keeps each sample's time.
    pub(crate) times: bool,
    /// Trades the weights as recorded for steadier ones: see [`even_out`] and [`place_cpu_time`].
    pub(crate) for_comparison: bool,
}

/// With times kept, a chunk with more samples than this has them merged over short steps of time.
const TIMED_SAMPLES_PER_CHUNK: usize = 200_000;

/// The samples of one source in one chunk.
struct Batch {
    kind: Kind,
    source: Source,
    samples: Vec<Sample>,
    truncated: u64,
}

/// The samples of one chunk.
pub(crate) struct ChunkSamples {
    file: usize,
    writer: Writer,
    span: Range<i128>,
    settings: Settings,
    batches: Vec<Batch>,
    lost: u64,
}

impl ChunkSamples {
    pub(crate) fn span(&self) -> Range<i128> {
        self.span.clone()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }
}

/// Events that share a stack, a class, and perhaps a thread and a time.
struct Group<'c> {
    source: Source,
    trace: Option<Object<'c>>,
    class: Option<Object<'c>>,
    thread: Option<Object<'c>>,
    time: i64,
    amount: Amount,
}

impl Request<'_> {
    pub(crate) fn read<'c>(&self, part: &'c Part<'_>, resolver: &mut Resolver<'c>) -> ChunkSamples {
        let chunk = part.chunk();
        let writer = Writer::of(chunk.schema());
        let mut groups = self.group(part, writer);
        // Our recorder writes both kinds of sample too, with the same stacks. Only a JVM declares this type.
        if self.for_comparison && chunk.schema().type_named(Source::Native.event()).is_some() {
            place_cpu_time(&mut groups);
        }
        let present: BTreeSet<Source> = groups.iter().map(|group| group.source).collect();
        let mut truncated = FieldPath::new("truncated");
        let mut batches = Vec::new();
        for &kind in self.kinds {
            let best =
                source::recipes(kind).iter().find(|sources| sources.iter().any(|source| present.contains(source)));
            for &source in best.copied().unwrap_or_default().iter().filter(|source| present.contains(source)) {
                let mut batch = Batch { kind, source, samples: Vec::new(), truncated: 0 };
                for group in groups.iter().filter(|group| group.source == source) {
                    if group.trace.and_then(|trace| truncated.get(trace)?.as_bool()) == Some(true) {
                        batch.truncated = batch.truncated.saturating_add(group.amount.samples);
                    }
                    batch.samples.push(Sample {
                        stack: resolver.stack(group.trace),
                        class: group.class.map(|class| resolver.class(class)),
                        thread: resolver.thread(group.thread),
                        time: group.time,
                        amount: group.amount,
                    });
                }
                batches.push(batch);
            }
        }
        let mut lost = 0u64;
        if present.contains(&Source::CpuTime) {
            for event in part.unfiltered_events(|ty| modern_name(ty) == "jdk.CPUTimeSamplesLost") {
                lost = lost.saturating_add(event.get("lostSamples").and_then(|lost| lost.as_u64()).unwrap_or(0));
            }
        }
        let start = chunk.start_time().unix_nanos().unwrap_or(0);
        let span = start..start + chunk.duration().nanos().unwrap_or(0).max(0);
        ChunkSamples { file: part.file(), writer, span, settings: Settings::read(part), batches, lost }
    }

    /// Whether the chunk gave no samples only because of the input's filter.
    pub(super) fn is_filtered_out(&self, part: &Part<'_>, samples: &ChunkSamples) -> bool {
        let wanted = |ty: &Type| Scale::new(ty, samples.writer, self.kinds).is_some();
        samples.batches.is_empty() && part.unfiltered_events(wanted).count() > part.events_where(wanted).count()
    }

    fn group<'c>(&self, part: &'c Part<'_>, writer: Writer) -> Vec<Group<'c>> {
        let types = part.chunk().schema().types();
        let mut scales: Vec<_> = types.iter().map(|ty| Scale::new(ty, writer, self.kinds)).collect();
        let wanted: Vec<bool> = scales.iter().map(Option::is_some).collect();
        let events = || part.events_where(|ty| wanted[ty.index()]);
        let crowded = self.times && events().count() > TIMED_SAMPLES_PER_CHUNK;
        let step = if crowded { (part.chunk().header().duration_nanos / 200).max(1) } else { 1 };

        let (mut trace_of, mut thread_of) = (FieldPath::new("stackTrace"), EventThread::new());
        let (mut groups, mut positions) = (Vec::<Group<'c>>::new(), HashMap::default());
        let mut add = |group: Group<'c>| {
            let key = (group.source, identity(group.trace), identity(group.class), identity(group.thread), group.time);
            let position = *positions.entry(key).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(known) => known.amount += group.amount,
                None => groups.push(group),
            }
        };
        let mut allocations = Vec::new();
        for event in events() {
            let Some(weighed) = scales[event.ty().index()].as_mut().and_then(|scale| scale.weigh(event)) else {
                continue;
            };
            let time = if self.times { event.start_time().unix_nanos().unwrap_or(0) as i64 } else { 0 };
            let group = Group {
                source: weighed.source,
                trace: trace_of.get(event).and_then(|trace| trace.as_object()),
                class: weighed.class,
                thread: self.threads.then(|| thread_of.get(&event)).flatten(),
                time: time - time % step,
                amount: weighed.amount,
            };
            if self.for_comparison && group.source == Source::AllocationSample {
                let (thread, stack) = (identity(thread_of.get(&event)), identity(group.trace));
                allocations
                    .push((Allocation { thread, stack, ticks: event.end_ticks(), weight: group.amount.weight }, group));
            } else {
                add(group);
            }
        }
        even_out(&mut Vec::from_iter(allocations.iter_mut().map(|(allocation, _)| allocation)));
        for (allocation, group) in allocations {
            add(Group { amount: Amount::one(allocation.weight), ..group });
        }
        groups
    }
}

/// `jdk.CPUTimeSample` has the right total, but a JVM often takes its stack at the next safepoint, in another method.
/// `jdk.ExecutionSample` has the right stacks and no reliable total. Where there are both, the time that the first saw in
/// Java code is shared out among the second.
fn place_cpu_time(groups: &mut Vec<Group<'_>>) {
    let in_java = |group: &Group<'_>| {
        let top = || group.trace?.get("frames")?.as_array()?.iter().next()?.as_object()?.get("type");
        group.source == Source::CpuTime && top().is_some_and(|kind| kind.as_str().as_deref() != Some("Native"))
    };
    let time: Amount = groups.iter().filter(|group| in_java(group)).map(|group| group.amount).sum();
    let placed: Amount = groups.iter().filter(|group| group.source == Source::Java).map(|group| group.amount).sum();
    let Some(each) = time.weight.checked_div(placed.samples).filter(|&each| each > 0) else { return };
    groups.retain(|group| !in_java(group));
    for group in groups.iter_mut().filter(|group| group.source == Source::Java) {
        (group.source, group.amount) = (Source::CpuTime, group.amount.times(each));
    }
}

/// The samples of all chunks so far.
#[derive(Default)]
pub(crate) struct Collector {
    chunks: Vec<ChunkSamples>,
    /// By file and writer, since async-profiler states its settings in its first chunk alone.
    settings: BTreeMap<(usize, Writer), Settings>,
}

impl Collector {
    pub(crate) fn add(&mut self, mut chunk: ChunkSamples, numbers: &Renumbering) {
        for sample in chunk.batches.iter_mut().flat_map(|batch| &mut batch.samples) {
            sample.stack = numbers.stacks[sample.stack as usize];
            sample.class = sample.class.map(|class| numbers.frames[class as usize]);
            sample.thread = numbers.threads[sample.thread as usize];
        }
        let known = self.settings.entry((chunk.file, chunk.writer)).or_default();
        known.update(&chunk.settings);
        chunk.settings =
            known.only(chunk.batches.iter().map(|batch| batch.source.event()).chain(source::PROFILER_SETTINGS));
        self.chunks.push(chunk);
    }

    /// Takes out the profile of one kind. What it leaves out or cannot tell goes to the input's warnings.
    pub(crate) fn take(&mut self, kind: Kind, input: &Input) -> Profile {
        let sleeps = |batch: &Batch| matches!(batch.source, Source::Sleeping | Source::SleepingBatch);
        let wall_mode =
            |chunk: &ChunkSamples| source::asks_for_wall(&chunk.settings) || chunk.batches.iter().any(sleeps);
        if kind == Kind::Wall {
            for chunk in self.chunks.iter_mut().filter(|chunk| !wall_mode(chunk)) {
                chunk.batches.retain(|batch| batch.kind != kind || batch.source != Source::Running);
            }
        }
        self.drop_second_accounts(kind, input);

        let mut profile = Profile::empty(kind);
        let mut all_timed = true;
        for chunk in &mut self.chunks {
            let wall_mode = wall_mode(chunk);
            for mut batch in chunk.batches.extract_if(.., |batch| batch.kind == kind) {
                if batch.source.is_periodic() {
                    // Settings may come late, if the first chunk began before they were written.
                    let settings = [&chunk.settings, &self.settings[&(chunk.file, chunk.writer)]];
                    let period = settings.into_iter().find_map(|settings| batch.source.period(settings, wall_mode));
                    all_timed &= period.is_some();
                    profile.period = profile.period.or(period);
                    batch
                        .samples
                        .iter_mut()
                        .for_each(|sample| sample.amount = sample.amount.times(period.unwrap_or(1)));
                }
                if let (Kind::Cpu, Writer::AsyncProfiler, Some(event)) =
                    (kind, chunk.writer, source::other_profiler_event(&chunk.settings))
                {
                    input.warn(format!("async-profiler sampled `{event}`, so the profile shows that and not CPU time"));
                }
                if batch.source == Source::CpuTime {
                    profile.lost = profile.lost.saturating_add(chunk.lost);
                }
                profile.span = profile
                    .span
                    .map_or(chunk.span.clone(), |span| span.start.min(chunk.span.start)..span.end.max(chunk.span.end))
                    .into();
                profile.sources.insert(batch.source);
                profile.truncated = profile.truncated.saturating_add(batch.truncated);
                profile.samples.append(&mut batch.samples);
            }
        }
        if !all_timed {
            (profile.unit, profile.period) = (Unit::Samples, None);
            profile.samples.iter_mut().for_each(|sample| sample.amount = sample.amount.counted());
        }
        profile
    }

    /// A profiler that runs beside the JVM's recorder appends its chunks to the same file. Over a period that both
    /// cover, only the better account stays.
    fn drop_second_accounts(&mut self, kind: Kind, input: &Input) {
        let mut accounts = BTreeMap::<(usize, Writer), Vec<Range<i128>>>::new();
        for chunk in self.chunks.iter().filter(|chunk| chunk.batches.iter().any(|batch| batch.kind == kind)) {
            accounts.entry((chunk.file, chunk.writer)).or_default().push(chunk.span.clone());
        }
        let length = |span: &Range<i128>| span.end - span.start;
        for chunk in &mut self.chunks {
            let Some(event) = chunk.batches.iter().find(|batch| batch.kind == kind).map(|batch| batch.source.event())
            else {
                continue;
            };
            let better =
                accounts.range((chunk.file, Writer::Datadog)..(chunk.file, chunk.writer)).flat_map(|(_, spans)| spans);
            let overlap = |span: &Range<i128>| (span.end.min(chunk.span.end) - span.start.max(chunk.span.start)).max(0);
            // The two writers rotate some milliseconds apart, so neighbouring periods always touch.
            let real = better.filter(|span| overlap(span) * 20 > length(span).min(length(&chunk.span)));
            let covered: i128 = real.map(overlap).sum();
            if covered > 0 {
                chunk.batches.retain(|batch| batch.kind != kind);
                if covered * 10 < length(&chunk.span) * 9 {
                    input.warn(format!(
                        "{event} events are left out where a profiler sampled too; it did not cover {} of their time",
                        spell::duration(length(&chunk.span) - covered)
                    ));
                }
            }
        }
    }
}
