//! The flame graphs of a page.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::lanes::{Roll, has_a_lane};
use crate::ids::ById;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::sighting::Sighting;
use crate::jvm::stacks::{Frame, FrameId};
use crate::model::activity::Unit;
use crate::model::doing::Doing;
use crate::model::dumps::Dump;
use crate::output::page::timeline::{PARTS_OF_A_SLOT, TimedProfile, TimedSample, Whose};
use crate::text::accuracy::Accuracy;

/// A label and a note.
type Heading = (&'static str, &'static str);

const THREAD_TIME: Heading = ("Thread time", "The time of the threads, in every state");
const DUMP: Heading = ("Thread dump", "The threads of the dump that a finding rests on");

/// Each with what it shows, its unit, and whether it is there even if no finding needs it.
const GRAPHS: [(Heading, &[Doing], Unit, bool); 8] = [
    (("CPU", "CPU samples"), &[Doing::Running], Unit::Nanoseconds, true),
    (("Allocation", "Allocation samples"), &[Doing::Allocating], Unit::Bytes, true),
    (("Waits", "Waits, without those of idle threads"), &Doing::WAITS, Unit::Nanoseconds, true),
    (("Exceptions", "Where exceptions were created"), &[Doing::Throwing], Unit::Count, true),
    (
        ("Old objects", "Sampled objects that stayed, by where and when they were made"),
        &[Doing::Surviving],
        Unit::Bytes,
        true,
    ),
    (("Pinned", "Virtual threads that blocked their carriers"), &[Doing::Pinned], Unit::Nanoseconds, false),
    (("Thread starts", "Where threads were started"), &[Doing::StartingThread], Unit::Count, false),
    (("System.gc", "Calls that asked for a collection"), &[Doing::CallingGc], Unit::Nanoseconds, false),
];

/// For the sightings that the findings of a kind single out.
const SINGLED_OUT: [(&str, Heading, Unit); 3] = [
    ("lock", ("Lock holders", "What went on behind the locks that threads queued for"), Unit::Nanoseconds),
    (
        "exceptions",
        ("Exception samples", "Single exceptions were not recorded, so these are the samples that may show them"),
        Unit::Count,
    ),
    ("native-memory", ("Buffers", "The samples that caught native memory being taken"), Unit::Count),
];

/// Those of the graphs that show its own evidence, the best first.
pub(super) fn labels_for(finding: &Finding) -> Vec<&'static str> {
    let singled_out = SINGLED_OUT.iter().find(|it| it.0 == finding.kind && !finding.sightings.is_empty());
    let label_of = |doing| GRAPHS.iter().find(|it| it.1.contains(&doing)).map_or(THREAD_TIME.0, |it| it.0.0);
    [singled_out.map(|it| it.1.0), finding.dump_time.map(|_| DUMP.0), finding.shown_by.map(label_of)]
        .into_iter()
        .flatten()
        .collect()
}

pub(super) struct Graphs<'c> {
    case: &'c Case,
    pub(super) frames: ById<FrameId, Frame>,
    pub(super) profiles: Vec<TimedProfile>,
}

impl<'c> Graphs<'c> {
    pub(super) fn new(case: &'c Case, roll: &Roll, findings: &[&Finding]) -> Self {
        let mut graphs = Self { case, frames: case.stacks.frames.values().map(Frame::clone), profiles: Vec::new() };
        let without_state = |it: &Sighting| Whose { thread: roll.whose(it).thread, ..Whose::default() };
        for (heading, doings, unit, is_usual) in GRAPHS {
            let sightings = case.of_any(doings);
            // A JVM does not record what an old object stands for.
            let unit = if unit == Unit::Bytes && sightings.iter().all(|it| it.weight == it.count) {
                Unit::Count
            } else {
                unit
            };
            if is_usual || findings.iter().any(|it| it.shown_by.is_some_and(|doing| doings.contains(&doing))) {
                let value = |it: &Sighting| if doings == [Doing::StartingThread] { it.count } else { it.weight };
                let samples = graphs.samples(sightings.into_iter().map(|it| (it, value(it), without_state(it))), unit);
                graphs.add(heading, unit, case.accuracy(doings), samples);
            }
        }

        let seconds = |it: &Sighting| it.weight * case.factor_of(it);
        let in_a_state = case.all().iter().filter(|it| has_a_lane(case, it));
        let samples = graphs.samples(in_a_state.map(|it| (it, seconds(it), roll.whose(it))), Unit::Nanoseconds);
        graphs.add(THREAD_TIME, Unit::Nanoseconds, case.accuracy(&Doing::WAITS), samples);

        for (kind, heading, unit) in SINGLED_OUT {
            let mut sightings =
                Vec::from_iter(findings.iter().filter(|it| it.kind == kind).flat_map(|it| &it.sightings));
            // The owner of two locks is behind both.
            let mut seen = BTreeSet::new();
            sightings.retain(|it| seen.insert((it.thread, it.stack, it.subject, it.span.start.to_bits())));
            let value = |it: &Sighting| if unit == Unit::Count { it.count } else { seconds(it) };
            let samples = graphs.samples(sightings.into_iter().map(|it| (it, value(it), without_state(it))), unit);
            graphs.add(heading, unit, Accuracy::Exact, samples);
        }

        let mut dumps = case.dumps.kept.iter().chain(&case.dumps.last_in_range);
        let time = findings.iter().find_map(|finding| finding.dump_time);
        if let Some(dump) = dumps.find(|dump| Some(dump.time) == time) {
            let samples = graphs.threads_of(dump, roll);
            graphs.add(DUMP, Unit::Count, Accuracy::Exact, samples);
        }
        graphs
    }

    fn add(&mut self, (label, note): Heading, unit: Unit, accuracy: Accuracy, samples: Vec<TimedSample>) {
        if !samples.is_empty() {
            self.profiles.push(TimedProfile {
                label: label.to_owned(),
                note: note.to_owned(),
                unit,
                accuracy,
                samples,
            });
        }
    }

    fn part_at(&self, seconds: f64) -> usize {
        let axis = &self.case.axis;
        // The very end of the recording is still in its last slot.
        (seconds.min(axis.length.next_down()) / axis.step * PARTS_OF_A_SLOT as f64) as usize
    }

    fn samples<'s>(&self, sightings: impl Iterator<Item = (&'s Sighting, f64, Whose)>, unit: Unit) -> Vec<TimedSample> {
        let (case, whole) = (self.case, self.case.axis.whole());
        let mut values = BTreeMap::<_, f64>::new();
        for (it, value, whose) in sightings {
            // An old object may be older than the recording.
            let share = if it.doing == Doing::Surviving { 1.0 } else { whole.share_of(&it.span) };
            let time = [it.span.start, it.span.end].map(|seconds| self.part_at(seconds));
            *values.entry((it.stack, it.is_cut, it.subject, time, whose)).or_default() += value * share;
        }
        let scale = if unit == Unit::Nanoseconds { 1e9 } else { 1.0 };
        let samples = values.into_iter().map(|((stack, is_cut, subject, time, whose), value)| {
            let frames = is_cut.then_some(case.truncated).into_iter().chain(case.stacks.of(stack));
            TimedSample { frames: frames.chain(subject).collect(), time, value: (value * scale).round() as u64, whose }
        });
        samples.filter(|sample| sample.value > 0).collect()
    }

    fn threads_of(&mut self, dump: &Dump, roll: &Roll) -> Vec<TimedSample> {
        let (time, mut ids) = ([self.part_at(self.case.axis.seconds(dump.time)); 2], BTreeMap::new());
        let samples = dump.threads.iter().filter(|thread| !thread.methods.is_empty()).map(|thread| {
            let frames = thread
                .methods
                .iter()
                .rev()
                .map(|it| Frame::method(it))
                .chain(thread.class.as_deref().map(Frame::label));
            let frames =
                frames.map(|frame| *ids.entry(frame).or_insert_with_key(|it| self.frames.push(it.clone()))).collect();
            let whose = Whose { thread: roll.lane_of(thread.id), ..Whose::default() };
            TimedSample { frames, time, value: thread.count, whose }
        });
        samples.collect()
    }

    /// Whether that graph has anything in that window, and in a stack with `name` if one is given.
    pub(super) fn shows(&self, label: &str, window: Option<&Range<f64>>, name: Option<&str>) -> bool {
        let named = self.frames.map(|frame| Some(&*frame.name) == name);
        let [from, to] = window.map_or([0, usize::MAX], |it| [it.start, it.end].map(|seconds| self.part_at(seconds)));
        let mut samples = self.profiles.iter().filter(|it| it.label == label).flat_map(|it| &it.samples);
        samples.any(|TimedSample { time: [start, end], frames, .. }| {
            (*end > from || *start == from) && *start < to && (name.is_none() || frames.iter().any(|&it| named[it]))
        })
    }
}
