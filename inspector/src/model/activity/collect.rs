//! Gathers the samples of all chunks, and settles what only the whole input can tell.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;

use super::Activity;
use super::live::Liveness;
use super::read::{Batch, ChunkSamples, Piece};
use super::{ActivitySet, Amount, Thinner};
use crate::error::Result;
use crate::input::hull;
use crate::jvm::first_allocations::Firsts;
use crate::jvm::resolve::Naming;
use crate::jvm::run::{RunId, Writer};
use crate::jvm::source::{Kind, Period, Source};
use crate::jvm::stacks::Stacks;
use crate::jvm::waits;
use crate::select::{Analysis, Input, Part};
use crate::text::accuracy::Accuracy;
use crate::text::spell;

/// Two writers rotate some milliseconds apart, so neighbouring chunks always touch. An overlap is real beyond this
/// fraction of the shorter one.
const REAL_OVERLAP: f64 = 0.05;
/// A profiler that covers less than this fraction of the JVM's chunk leaves a gap worth a warning.
const FULL_COVER: f64 = 0.9;

/// Which weights samples get, where there is a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Weights {
    /// The best estimate of what happened during the recording.
    #[default]
    Corrected,
    /// For comparisons: corrected, and with the luck taken out of allocation.
    Steadied,
}

/// The analysis that gathers activities.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ReadActivities<'a> {
    pub(crate) kinds: &'a [Kind],
    pub(crate) naming: Naming,
    /// Keeps the samples of different threads apart.
    pub(crate) threads: bool,
    /// Keeps each sample's time.
    pub(crate) times: bool,
    /// Keeps the time of each CPU sample, roughly: to one of this many steps of its chunk.
    pub(crate) cpu_steps: Option<i64>,
    pub(crate) weights: Weights,
    /// Keeps samples apart by these fields, which the input must have been [told of](Input::require).
    pub(crate) labels: &'a [String],
    /// What an event weighs in [`Kind::Events`], if not its duration.
    pub(crate) weight_field: Option<&'a str>,
    /// [Thins](Thinner) the samples of each source to between this many and twice as many. Not for [`Kind::Live`].
    pub(crate) most: Option<usize>,
    /// With `most`, also thins those of a type that come faster than a JVM's own settings allow, before reading them.
    pub(crate) limits_rate: bool,
    /// For a diagnosis: also reads the [`OTHERS`](crate::jvm::source::OTHERS), all subjects, and the requests.
    pub(crate) in_detail: bool,
}

pub(crate) struct Activities {
    pub(crate) stacks: Stacks,
    /// One for each kind, in the order asked for.
    pub(crate) sets: Vec<ActivitySet>,
    /// Those that are in no profile.
    pub(crate) others: Vec<Activity>,
}

impl Activities {
    /// Each with the kind of its profile, if any, and whether it weighs a number of unknown periods.
    pub(crate) fn all(&self) -> impl Iterator<Item = (Option<Kind>, &Activity, bool)> {
        let in_sets = self.sets.iter().flat_map(|set| {
            set.samples.iter().map(|it| (Some(set.kind), it, it.source.is_periodic() && !set.has_weights()))
        });
        in_sets.chain(self.others.iter().map(|it| (None, it, false)))
    }
}

/// The samples of all chunks so far.
#[derive(Default)]
pub(crate) struct Collector {
    stacks: Stacks,
    chunks: Vec<ChunkSamples>,
    firsts: Firsts,
    /// The chunk and the sample of each block from `malloc` that has not been freed so far.
    blocks: HashMap<(RunId, u64), (usize, usize)>,
    /// The chunk with the last listing of live objects.
    listings: HashMap<(RunId, Source), usize>,
    /// The number of samples that came since the last thinning.
    unthinned: usize,
    /// The kinds that lost a part of their time to [`drop_second_accounts`](Self::drop_second_accounts).
    with_gaps: Vec<Kind>,
}

impl Analysis for ReadActivities<'_> {
    type Piece = Piece;
    type Total = Collector;
    type Output = Activities;

    fn read(&self, part: &Part<'_>) -> Result<Piece> {
        Ok(self.read_chunk(part))
    }

    fn merge(&self, total: &mut Collector, Piece { mut chunk, stacks, firsts, liveness, .. }: Piece) {
        let ids = total.stacks.add(stacks);
        for sample in chunk.batches.iter_mut().flat_map(Batch::all_samples) {
            sample.renumber(&ids);
            total.unthinned += 1;
        }
        firsts.into_iter().for_each(|firsts| total.firsts.add(chunk.run, total.chunks.len(), firsts));
        total.forget_the_dead(&chunk, liveness);
        total.chunks.push(chunk);
        if let Some(most) = self.most.filter(|&most| total.unthinned > most) {
            total.thin(most);
        }
    }

    fn finish(&self, mut total: Collector, input: &Input) -> Activities {
        let kinds = self.kinds.iter().filter(|&&kind| kind != Kind::Events);
        kinds.for_each(|&kind| total.drop_second_accounts(kind, input));
        total.drop_stand_ins();
        total.borrow_periods();
        total.correct_first_allocations();
        let sets = Vec::from_iter(self.kinds.iter().map(|&kind| total.take(kind, input)));
        let others = total.chunks.into_iter().flat_map(|chunk| chunk.batches).flat_map(|batch| batch.samples);
        Activities { stacks: total.stacks, sets, others: others.collect() }
    }
}

impl Collector {
    fn thin(&mut self, most: usize) {
        let real_firsts = BTreeSet::from_iter(self.firsts.positions().map(|it| (it.chunk, it.sample)));
        // Samples whose period is not known yet are weighed in another unit, so they are thinned apart.
        let mut alike = BTreeMap::<_, Vec<&mut Batch>>::new();
        for (position, chunk) in self.chunks.iter_mut().enumerate() {
            for batch in &mut chunk.batches {
                let later = batch.firsts.extract_if(.., |&sample, _| !real_firsts.contains(&(position, sample)));
                batch.samples.extend(later.map(|(_, sample)| sample));
                alike.entry((batch.kind, batch.source, batch.period.is_some())).or_default().push(batch);
            }
        }
        // Idle threads wait longest, so they are thinned apart from the others, which they would crowd out.
        let is_idle = self.stacks.having(waits::awaits_a_task);
        for batches in alike.into_values() {
            let samples = || batches.iter().flat_map(|batch| &batch.samples);
            let mut thinners =
                [false, true].map(|idle| Thinner::to(most, samples().filter(|it| is_idle[it.stack] == idle)));
            for batch in batches {
                batch.samples.retain_mut(|it| {
                    thinners[usize::from(is_idle[it.stack])]
                        .as_mut()
                        .is_none_or(|thinner| thinner.keeps(&mut it.amount))
                });
                // Shrunk in place, each would keep the allocator from reusing the large block around it.
                if batch.samples.len() < batch.samples.capacity() {
                    batch.samples = batch.samples.to_vec();
                }
            }
        }
        let batches = self.chunks.iter_mut().flat_map(|chunk| &mut chunk.batches);
        self.stacks.keep_only(batches.flat_map(Batch::all_samples));
        self.unthinned = 0;
    }

    /// Takes out the live memory of earlier chunks that `next` frees, or lists anew.
    fn forget_the_dead(&mut self, next: &ChunkSamples, liveness: Liveness) {
        for (source, _) in liveness.listings {
            if let Some(earlier) = self.listings.insert((next.run, source), self.chunks.len()) {
                self.chunks[earlier].batches.retain(|batch| batch.source != source);
            }
        }
        for (chunk, sample) in liveness.addresses.into_iter().filter_map(|it| self.blocks.remove(&(next.run, it))) {
            let batches = self.chunks[chunk].batches.iter_mut().filter(|batch| batch.source == Source::Unfreed);
            batches.for_each(|batch| batch.samples[sample].amount = Amount::default());
        }
        let addresses = next.batches.iter().flat_map(|batch| &batch.addresses).enumerate();
        self.blocks.extend(addresses.map(|(sample, &address)| ((next.run, address), (self.chunks.len(), sample))));
    }

    /// A short chunk may by chance lack allocation samples, and have only TLAB events, whose bytes the next sample weighs
    /// too. So those stand in only where the whole run lacks them.
    fn drop_stand_ins(&mut self) {
        let sources = self.chunks.iter().flat_map(|chunk| chunk.batches.iter().map(|batch| (chunk.run, batch.source)));
        let present = BTreeSet::from_iter(sources);
        for chunk in &mut self.chunks {
            chunk.batches.retain(|batch| match batch.source {
                Source::NewTlab | Source::OutsideTlab => !present.contains(&(chunk.run, Source::AllocationSample)),
                _ => true,
            });
        }
    }

    /// A JVM's chunk may state no period, as when it began before the settings were written. The nearest of its own run
    /// then does, and preferably an earlier one.
    fn borrow_periods(&mut self) {
        for backwards in [false, true] {
            let mut known = BTreeMap::<(RunId, Source), Period>::new();
            let mut chunks = Vec::from_iter(&mut self.chunks);
            if backwards {
                chunks.reverse();
            }
            for chunk in chunks {
                known.extend(chunk.periods.iter().map(|&(source, period)| ((chunk.run, source), period)));
                for batch in chunk.batches.iter_mut().filter(|batch| batch.period.is_none()) {
                    let Some(&period) = known.get(&(chunk.run, batch.source)) else { continue };
                    batch.period = Some(period);
                    batch.samples.iter_mut().for_each(|sample| sample.amount = sample.amount.times(period.nanos));
                }
            }
        }
    }

    fn correct_first_allocations(&mut self) {
        for (position, weight) in self.firsts.corrected() {
            let mut batches = self.chunks[position.chunk].batches.iter_mut();
            let batch = batches.find(|batch| batch.source == Source::AllocationSample);
            if let Some(first) = batch.and_then(|batch| batch.firsts.get_mut(&position.sample)) {
                first.amount = Amount::one(weight);
            }
        }
    }

    fn take(&mut self, kind: Kind, input: &Input) -> ActivitySet {
        let (mut set, mut all_weighed) = (ActivitySet::empty(kind), true);
        if self.with_gaps.contains(&kind) {
            set.accuracy = Accuracy::AtLeast;
        }
        for chunk in &mut self.chunks {
            set.was_filtered |= chunk.was_filtered;
            for (name, weighs) in chunk.chosen.iter().filter(|_| kind == Kind::Events) {
                *set.chosen.entry(name.clone()).or_default() |= weighs;
            }
            for mut batch in chunk.batches.extract_if(.., |batch| batch.kind == Some(kind)) {
                batch.samples.extend(std::mem::take(&mut batch.firsts).into_values());
                all_weighed &=
                    !batch.source.is_only_counted() && (batch.period.is_some() || !batch.source.is_periodic());
                set.period = set.period.or(batch.period.map(|period| period.nanos));
                if let Some(assumed) = batch.period.filter(|period| period.is_assumed) {
                    set.accuracy = set.accuracy.max(Accuracy::Estimate);
                    input.warn(format!(
                        "the recording does not state async-profiler's interval, which only the first chunk of a run \
                         holds, so times are estimates from its default of {}",
                        spell::duration(assumed.nanos.into())
                    ));
                }
                if let (Kind::Cpu, Writer::AsyncProfiler, Some(event)) = (kind, chunk.writer, &chunk.other_event) {
                    input.warn(format!("async-profiler sampled `{event}`, so the profile shows that and not CPU time"));
                }
                let span = &chunk.span_in_range;
                set.span = Some(hull(set.span.as_ref().unwrap_or(span), span));
                set.cut_by = if batch.samples.iter().any(|it| it.is_cut) { chunk.writer } else { set.cut_by };
                set.sources.insert(batch.source);
                if batch.source == Source::Unfreed {
                    batch.samples.retain(|sample| sample.amount.samples > 0);
                }
                set.samples.append(&mut batch.samples);
            }
        }
        if !all_weighed {
            set.drop_weights();
        }
        set
    }

    /// A profiler that runs beside the JVM's recorder appends its chunks to the same file. Over a period that both
    /// cover, only the better account stays.
    fn drop_second_accounts(&mut self, kind: Kind, input: &Input) {
        // Not both record everything: a profiler sees no waits but those for locks, and the JVM does not see `malloc`.
        let is_told_twice = |batch: &Batch| match batch.kind {
            Some(Kind::Wait) => kind == Kind::Wait && matches!(batch.source, Source::Monitor | Source::Park),
            other => Some(kind) == other && batch.source != Source::Unfreed,
        };
        let mut accounts = BTreeMap::<(usize, Writer), Vec<Range<i128>>>::new();
        for chunk in self.chunks.iter().filter(|chunk| chunk.batches.iter().any(is_told_twice)) {
            accounts.entry((chunk.file, chunk.writer)).or_default().push(chunk.span.clone());
        }
        let length = |span: &Range<i128>| span.end - span.start;
        for chunk in &mut self.chunks {
            let Some(event) = chunk.batches.iter().find(|batch| is_told_twice(batch)).map(|batch| batch.source.event())
            else {
                continue;
            };
            let better =
                accounts.range((chunk.file, Writer::Datadog)..(chunk.file, chunk.writer)).flat_map(|(_, spans)| spans);
            let overlap = |span: &Range<i128>| (span.end.min(chunk.span.end) - span.start.max(chunk.span.start)).max(0);
            let real = better
                .filter(|span| overlap(span) as f64 > REAL_OVERLAP * length(span).min(length(&chunk.span)) as f64);
            let covered: i128 = real.map(overlap).sum();
            if covered > 0 {
                chunk.batches.retain(|batch| !is_told_twice(batch));
                if (covered as f64) < FULL_COVER * length(&chunk.span) as f64 {
                    self.with_gaps.push(kind);
                    input.warn(format!(
                        "{event} events are left out where a profiler sampled too; it did not cover {} of their time",
                        spell::duration(length(&chunk.span) - covered)
                    ));
                }
            }
        }
    }
}
