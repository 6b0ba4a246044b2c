//! All that the rules may look at, of one process.

use std::hash::Hash;

use foldhash::HashMap;

use super::sighting::{Sighting, sightings};
use crate::ids::ById;
use crate::jvm::application::Application;
use crate::jvm::source::Source;
use crate::jvm::stacks::{Frame, FrameId, StackId, Stacks, TRUNCATED};
use crate::jvm::{throws, waits};
use crate::model::code::Code;
use crate::model::doing::Doing;
use crate::model::dumps::Dumps;
use crate::model::facts::Facts;
use crate::model::process::Process;
use crate::model::ranked;
use crate::model::signal::{Axis, Signal, Span};
use crate::model::vitals::{Bin, Vital, Vitals};
use crate::select::coverage::{Coverage, Total};
use crate::text::accuracy::Accuracy;

/// A recording that begins within this many seconds of its JVM shows the start-up.
const START_UP_SECONDS: f64 = 3.0;
/// A window that begins within this many seconds of the recording has no "before". Starting a recording causes a flurry.
const OPENING_SECONDS: f64 = 1.5;
/// Pool threads that are woken this many times a second get their work from outside.
const SERVICE_WAKE_UPS: f64 = 5.0;
/// A thread that is seen running for this fraction of the time works through a job, and does not wait for requests.
const BATCH_THREAD_LOAD: f64 = 0.4;
/// An allocation sample weighs what its thread allocated since the one before, in at most this many seconds.
const ALLOCATION_LAG_SECONDS: f64 = 3.0;
/// A machine with this load has no CPU left over.
pub(super) const SATURATED: f64 = 0.93;

pub(super) struct Case {
    pub(super) axis: Axis,
    pub(super) vitals: Vitals,
    pub(super) stacks: Stacks,
    /// The root that a flame graph gives to cut stacks.
    pub(super) truncated: FrameId,
    pub(super) code: ById<StackId, Code>,
    /// Sorted by what is done.
    activities: Vec<Sighting>,
    pub(super) application: Application,
    pub(super) coverage: Coverage,
    pub(super) facts: Facts,
    pub(super) dumps: Dumps,
    /// What the secrets in the recording are called.
    pub(super) secrets: Vec<String>,
    /// Whether the program waits for requests. A batch job is meant to use all that it can get.
    pub(super) is_a_service: bool,
}

impl Case {
    pub(super) fn of_process(process: Process) -> Self {
        let axis = Axis::new(&process.facts.recorded);
        let activities = sightings(&process, &axis);
        let Process { code, vitals, dumps, facts, application, coverage, secrets, .. } = process;
        let (mut stacks, is_a_service) = (process.activities.stacks, false);
        let truncated = stacks.frames.intern(Frame::label(TRUNCATED));
        let case = Self {
            axis,
            vitals,
            stacks,
            truncated,
            code,
            activities,
            application,
            coverage,
            facts,
            dumps,
            secrets,
            is_a_service,
        };
        Self { is_a_service: case.waits_for_requests(), ..case }
    }

    /// The start of its first recording, in nanoseconds since the Unix epoch.
    pub(super) fn origin(&self) -> i128 {
        self.facts.origin.unwrap_or(self.axis.start)
    }

    fn waits_for_requests(&self) -> bool {
        let seconds = self.axis.recorded(&self.axis.whole());
        let wake_ups = self.of(Doing::Idle).iter().filter(|it| self.code[it.stack].awaits_a_task).map(|it| it.count);
        let busiest =
            ranked(self.of(Doing::Running).iter().map(|it| (it.thread, it.weight))).first().map_or(0.0, |it| it.1);
        self.code.iter().any(|code| code.handles_a_request)
            || !self.of(Doing::HoldingExecutor).is_empty()
            || (wake_ups.sum::<f64>() >= SERVICE_WAKE_UPS * seconds && busiest < BATCH_THREAD_LOAD * seconds)
    }

    pub(super) fn all(&self) -> &[Sighting] {
        &self.activities
    }

    pub(super) fn of(&self, doing: Doing) -> &[Sighting] {
        let from = self.activities.partition_point(|it| it.doing < doing);
        &self.activities[from..self.activities.partition_point(|it| it.doing <= doing)]
    }

    pub(super) fn of_any(&self, doings: &[Doing]) -> Vec<&Sighting> {
        doings.iter().flat_map(|&doing| self.of(doing)).collect()
    }

    /// Those of `activities` whose stacks have a frame that ends in one of `endings`.
    pub(super) fn through<'a>(
        &self,
        activities: impl IntoIterator<Item = &'a Sighting>,
        endings: &[&str],
    ) -> Vec<&'a Sighting> {
        let is_named =
            self.stacks.frames.values().map(|frame| endings.iter().any(|ending| frame.name.ends_with(ending)));
        activities.into_iter().filter(|it| self.stacks.stacks[it.stack].iter().any(|&frame| is_named[frame])).collect()
    }

    pub(super) fn name(&self, frame: FrameId) -> &str {
        &self.stacks.frames[frame].name
    }

    /// The weight of `activities` a second.
    pub(super) fn rate(&self, activities: &[&Sighting]) -> Signal {
        self.axis.rate(activities.iter().map(|it| (it.span.clone(), it.weight)))
    }

    /// A window, or else the whole recording.
    pub(super) fn span(&self, window: Option<&Span>) -> Span {
        window.cloned().unwrap_or_else(|| self.axis.whole())
    }

    pub(super) fn readings(&self, vital: &Vital, value: impl Fn(&Bin) -> f64) -> Vec<(f64, f64)> {
        self.axis.readings(self.vitals.get(vital), value)
    }

    /// A fraction of the machine.
    pub(super) fn load(&self, vital: &Vital) -> Signal {
        self.axis.level(&self.readings(vital, Bin::mean))
    }

    /// The CPUs that the process may use.
    pub(super) fn cpus(&self) -> Option<f64> {
        self.vitals.size(&Vital::ContainerCpus).or_else(|| self.vitals.size(&Vital::HardwareThreads))
    }

    /// The mean number of CPUs in use, as measured or else as sampled.
    pub(super) fn cpus_in_use(&self) -> Signal {
        let load = self.load(&Vital::ProcessCpu);
        match (load.mean(), self.vitals.size(&Vital::HardwareThreads)) {
            (Some(_), Some(cpus)) => load.times(cpus),
            _ => self.rate(&self.of_any(&[Doing::Running])),
        }
    }

    /// Bytes a second.
    pub(super) fn allocation(&self) -> Signal {
        let mut samples = self.of_any(&[Doing::Allocating]);
        samples.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
        let mut previous = HashMap::default();
        self.axis.rate(samples.into_iter().map(|it| {
            let (time, since) = (it.span.start, previous.insert(it.thread, it.span.start));
            (since.map_or(time, |since| since.max(time - ALLOCATION_LAG_SECONDS))..time, it.weight)
        }))
    }

    /// Exceptions a second, as counted or else as recorded.
    pub(super) fn exceptions(&self) -> (Signal, Accuracy) {
        let counted = self.axis.rise(&self.readings(&Vital::Throwables, |bin| bin.greatest));
        match counted.mean() {
            Some(_) => (counted, Accuracy::Exact),
            None => (self.rate(&self.of_any(&[Doing::Throwing])), self.accuracy(&[Doing::Throwing])),
        }
    }

    /// Of the totals of these activities.
    pub(super) fn accuracy(&self, doings: &[Doing]) -> Accuracy {
        let events = doings.iter().flat_map(|doing| match doing {
            Doing::Running => vec![Source::CpuTime.event()],
            Doing::Throwing => vec![throws::EXCEPTION],
            Doing::AwaitingPeer => vec![waits::SOCKET_READ, waits::SOCKET_WRITE],
            Doing::AwaitingFile => vec![waits::FILE_READ, waits::FILE_WRITE],
            _ => Vec::new(),
        });
        self.coverage.accuracy(&Vec::from_iter(events), Total::Weight)
    }

    pub(super) fn shows_start_up(&self) -> bool {
        self.vitals.jvm_start.is_some_and(|start| self.axis.seconds(start) > -START_UP_SECONDS)
    }

    pub(super) fn is_start_up(&self, window: Option<&Span>) -> bool {
        self.shows_start_up() && window.is_some_and(|window| self.opens_the_recording(window))
    }

    /// Whether a window is there from the start, as warming up is.
    pub(super) fn opens_the_recording(&self, window: &Span) -> bool {
        window.start < if self.shows_start_up() { START_UP_SECONDS + OPENING_SECONDS } else { OPENING_SECONDS }
    }
}

/// Only the heaviest groups are searched for a window.
const GROUPS_SEARCHED: usize = 24;

/// The heaviest groups of activities that have the same key, the heaviest first.
pub(super) fn groups<'a, Key: Copy + Eq + Hash + Ord>(
    activities: &[&'a Sighting],
    key: impl Fn(&Sighting) -> Key,
) -> Vec<Vec<&'a Sighting>> {
    let heaviest = ranked(activities.iter().map(|it| (key(it), it.weight))).into_iter().take(GROUPS_SEARCHED);
    heaviest.map(|(wanted, _)| activities.iter().copied().filter(|it| key(it) == wanted).collect()).collect()
}
