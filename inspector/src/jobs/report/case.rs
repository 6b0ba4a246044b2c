//! All that the rules may look at, of one process.

use std::hash::Hash;

use super::mechanism::{Mechanisms, read_mechanisms};
use super::pools::Pools;
use super::sighting::{Duty, Sighting, sightings};
use crate::ids::ById;
use crate::jvm::application::Application;
use crate::jvm::stacks::{Frame, FrameId, StackId, Stacks, TRUNCATED};
use crate::jvm::waits::Want;
use crate::model::code::Code;
use crate::model::doing::Doing;
use crate::model::dumps::Dumps;
use crate::model::facts::Facts;
use crate::model::process::Process;
use crate::model::ranked;
use crate::model::signal::{Axis, Episodes, Signal, Times};
use crate::model::vitals::{Vital, Vitals};
use crate::select::coverage::Coverage;

/// A recording shows the start-up if it begins within so many seconds of its JVM: the second figure if an option began it.
const START_UP_SECONDS: [f64; 2] = [3.0, 30.0];
/// A start-up lasts this long, and until this share of the classes is loaded.
const LEAST_START_UP_SECONDS: f64 = 4.5;
const CLASSES_AT_THE_END_OF_A_START_UP: f64 = 0.9;
/// Starting a recording causes a flurry of this many seconds.
const OPENING_SECONDS: f64 = 1.5;
/// A program serves requests if they have this share of its work.
const REQUESTS_SHARE: f64 = 0.1;
/// Less than this many threads' time is a job's page of metrics.
const LEAST_REQUEST_THREADS: f64 = 0.01;
/// A thread that is at work for this fraction of the time works through a job, and does not wait for requests.
const BATCH_THREAD_LOAD: f64 = 0.4;
/// The main thread of a service only starts it. One that runs for this fraction of the time hands out a job.
const DRIVER_LOAD: f64 = 0.1;
/// Only the heaviest groups are searched for episodes.
const GROUPS_SEARCHED: usize = 24;

pub(super) struct Case {
    pub(super) axis: Axis,
    pub(super) vitals: Vitals,
    pub(super) stacks: Stacks,
    /// The root that a flame graph gives to cut stacks.
    pub(super) truncated: FrameId,
    pub(super) code: ById<StackId, Code>,
    pub(super) mechanisms: Mechanisms,
    pub(super) pools: Pools,
    /// Sorted by what is done.
    sightings: Vec<Sighting>,
    pub(super) application: Application,
    pub(super) coverage: Coverage,
    pub(super) facts: Facts,
    pub(super) dumps: Dumps,
    /// What the secrets in the recording are called.
    pub(super) secrets: Vec<String>,
    /// Whether its work comes from outside. A batch job is meant to use all that it can get.
    pub(super) is_a_service: bool,
    /// When the program had started, if the recording shows that.
    pub(super) start_up: Option<f64>,
}

impl Case {
    pub(super) fn of_process(process: Process) -> Self {
        let (axis, pools) = (Axis::new(&process.facts.recorded), Pools::new(&process));
        let sightings = sightings(&process, &axis, &pools);
        let Process { code, vitals, dumps, facts, application, coverage, secrets, .. } = process;
        let mut stacks = process.activities.stacks;
        let (truncated, mechanisms) = (stacks.frames.intern(Frame::label(TRUNCATED)), read_mechanisms(&stacks, &code));
        let start_up = end_of_start_up(&axis, &vitals);
        let case = Self {
            axis,
            vitals,
            stacks,
            truncated,
            code,
            mechanisms,
            pools,
            sightings,
            application,
            coverage,
            facts,
            dumps,
            secrets,
            is_a_service: false,
            start_up,
        };
        Self { is_a_service: case.waits_for_requests(), ..case }
    }

    /// The start of its first recording, in nanoseconds since the Unix epoch.
    pub(super) fn origin(&self) -> i128 {
        self.facts.origin.unwrap_or(self.axis.start)
    }

    fn waits_for_requests(&self) -> bool {
        let whole = self.axis.whole();
        let threads = |counts: &dyn Fn(&Sighting) -> bool| self.threads_in(&self.work(counts), &whole);
        let is_paced = |it: &Sighting| matches!(it.doing, Doing::Sleeping | Doing::CallingGc);
        let is_driven_by_main = threads(&|it| self.pool_of(it) == "main" && !is_paced(it)) >= BATCH_THREAD_LOAD
            || threads(&|it| self.pool_of(it) == "main" && it.doing == Doing::Running) >= DRIVER_LOAD;
        let running = ranked(self.of(Doing::Running).iter().map(|it| (it.thread, self.seconds_in(it, &whole))));
        let is_busy = running.first().is_some_and(|it| it.1 >= BATCH_THREAD_LOAD * self.axis.recorded(&whole));
        // Any JVM may listen for its monitoring.
        let accepting = self.through(self.of(Doing::Idle), &["SocketImpl.accept", "ServerSocketChannelImpl.accept"]);
        let listens = accepting.iter().any(|it| !self.pool_of(it).starts_with("RMI "));
        let requests = threads(&|it| it.duty == Duty::Request);
        requests > REQUESTS_SHARE * threads(&|it| !is_paced(it))
            || !self.of(Doing::HoldingExecutor).is_empty()
            || (!is_driven_by_main
                && (requests >= LEAST_REQUEST_THREADS || !(self.has_no_cpu_to_spare(None) || (is_busy && !listens))))
    }

    pub(super) fn all(&self) -> &[Sighting] {
        &self.sightings
    }

    pub(super) fn of(&self, doing: Doing) -> &[Sighting] {
        let from = self.sightings.partition_point(|it| it.doing < doing);
        &self.sightings[from..self.sightings.partition_point(|it| it.doing <= doing)]
    }

    pub(super) fn of_any(&self, doings: &[Doing]) -> Vec<&Sighting> {
        doings.iter().flat_map(|&doing| self.of(doing)).collect()
    }

    /// Those of `sightings` whose stacks have a frame that passes `test`.
    pub(super) fn with_a_frame<'a>(
        &self,
        sightings: impl IntoIterator<Item = &'a Sighting>,
        test: impl Fn(&Frame) -> bool,
    ) -> Vec<&'a Sighting> {
        let passes = self.stacks.frames.values().map(test);
        sightings.into_iter().filter(|it| self.stacks.of(it.stack).any(|frame| passes[frame])).collect()
    }

    /// Those with a frame that ends in one of `endings`.
    pub(super) fn through<'a>(
        &self,
        sightings: impl IntoIterator<Item = &'a Sighting>,
        endings: &[&str],
    ) -> Vec<&'a Sighting> {
        self.with_a_frame(sightings, |frame| endings.iter().any(|ending| frame.name.ends_with(ending)))
    }

    /// The innermost frame that is not the JDK's.
    pub(super) fn innermost_beyond_the_jdk(&self, sighting: &Sighting) -> Option<&Frame> {
        let mut frames = self.stacks.frames_of(sighting.stack).rev();
        frames.find(|frame| frame.is_beyond_the_jdk())
    }

    /// What a waiting thread lacks. A library takes from a queue of its own to await an answer, which is no lack.
    pub(super) fn lack_of(&self, wait: &Sighting) -> Option<Want> {
        let is_the_applications = || self.innermost_beyond_the_jdk(wait).is_some_and(|it| self.application.holds(it));
        self.code[wait.stack].want.filter(|&want| want != Want::Item || is_the_applications())
    }

    pub(super) fn name(&self, frame: FrameId) -> &str {
        &self.stacks.frames[frame].name
    }

    /// The names of the sites of `sightings`, the heaviest first.
    pub(super) fn sites(&self, sightings: &[&Sighting]) -> Vec<String> {
        let sites = ranked(sightings.iter().filter_map(|it| Some((it.site?, it.weight))));
        sites.into_iter().map(|(site, _)| self.name(site).to_owned()).collect()
    }

    /// Some episodes, or else the whole recording.
    pub(super) fn times(&self, when: Option<&Times>) -> Times {
        when.cloned().unwrap_or_else(|| self.axis.whole())
    }

    /// As [`Signal::episodes`]. A start-up is neither a fault nor a baseline.
    pub(super) fn episodes(&self, signal: &Signal, least: f64, factor: f64) -> Option<Episodes> {
        let episodes = signal.episodes(least, factor, self.start_up.unwrap_or(OPENING_SECONDS))?;
        let is_all_of_it = episodes.when().is_none() && self.start_up.is_none();
        if is_all_of_it { signal.mean().map(Episodes::throughout) } else { Some(episodes) }
    }

    /// Whether there is one episode, and that from the start, as when code warms up.
    pub(super) fn opens_the_recording(&self, times: &Times) -> bool {
        matches!(times.spans(), [only] if only.start < self.start_up.unwrap_or(OPENING_SECONDS))
    }

    pub(super) fn is_start_up(&self, when: Option<&Times>) -> bool {
        let ends_early = |times: &Times| times.hull().end < self.axis.length / 2.0;
        self.start_up.is_some() && when.is_some_and(|times| self.opens_the_recording(times) && ends_early(times))
    }
}

fn end_of_start_up(axis: &Axis, vitals: &Vitals) -> Option<f64> {
    let within = START_UP_SECONDS[usize::from(vitals.options.records_from_the_start())];
    vitals.jvm_start.filter(|&start| axis.seconds(start) > -within)?;
    let classes = axis.readings(vitals.get(&Vital::Classes), |bin| bin.least);
    let loaded = classes.iter().find(|it| it.1 >= CLASSES_AT_THE_END_OF_A_START_UP * classes[classes.len() - 1].1);
    Some(loaded.map_or(0.0, |it| it.0).max(LEAST_START_UP_SECONDS).min(axis.length / 2.0))
}

/// The heaviest groups of sightings that have the same key, the heaviest first.
pub(super) fn groups<'a, Key: Copy + Eq + Hash + Ord>(
    sightings: &[&'a Sighting],
    key: impl Fn(&'a Sighting) -> Key,
) -> Vec<Vec<&'a Sighting>> {
    let keyed = Vec::from_iter(sightings.iter().map(|&it| (key(it), it)));
    let heaviest = ranked(keyed.iter().map(|(key, it)| (*key, it.weight))).into_iter().take(GROUPS_SEARCHED);
    heaviest.map(|(wanted, _)| keyed.iter().filter(|it| it.0 == wanted).map(|it| it.1).collect()).collect()
}
