//! What a process used over time: CPUs, memory and exceptions.

use foldhash::HashMap;

use super::case::Case;
use super::sighting::Sighting;
use crate::jvm::source::Source;
use crate::jvm::{throws, waits};
use crate::model::doing::Doing;
use crate::model::signal::{Signal, Times};
use crate::model::vitals::{Bin, Vital};
use crate::select::coverage::Total;
use crate::text::accuracy::Accuracy;

/// An allocation sample weighs what its thread allocated since the one before, in at most this many seconds.
const ALLOCATION_LAG_SECONDS: f64 = 3.0;
/// A machine with this load has no CPU left over.
pub(super) const SATURATED: f64 = 0.93;
/// A process that uses this share of its CPUs has none to spare.
const EXHAUSTED: f64 = 0.85;
/// Up to this many CPUs, a JVM has one collector thread for each.
const CPUS_WITH_A_COLLECTOR_THREAD: f64 = 8.0;

impl Case {
    /// The weight of `sightings` a second.
    pub(super) fn rate(&self, sightings: &[&Sighting]) -> Signal {
        self.axis.rate(sightings.iter().map(|it| (it.span.clone(), it.weight)))
    }

    pub(super) fn readings(&self, vital: &Vital, value: impl Fn(&Bin) -> f64) -> Vec<(f64, f64)> {
        self.axis.readings(self.vitals.get(vital), value)
    }

    /// The number of a vital's values in `times`, and their sum.
    pub(super) fn totals(&self, vital: &Vital, times: &Times) -> [f64; 2] {
        let bins = self.vitals.get(vital).bins().filter(|bin| times.contains(self.axis.seconds(bin.time)));
        bins.fold([0.0; 2], |[count, sum], bin| [count + bin.count as f64, sum + bin.sum])
    }

    /// The share of the time that a vital's spans take.
    pub(super) fn share(&self, vital: &Vital) -> Signal {
        self.axis.share_of([self.vitals.get(vital)])
    }

    /// A fraction of the machine.
    pub(super) fn load(&self, vital: &Vital) -> Signal {
        self.axis.level(&self.readings(vital, Bin::mean))
    }

    /// The CPUs that the JVM found it could use, where the number of its collector's threads tells.
    fn cpus_of_the_jvm(&self) -> Option<f64> {
        let is_derived =
            !self.vitals.options.has("-XX:ParallelGCThreads") && matches!(self.collector(), "G1" | "Parallel");
        self.vitals.size(&Vital::CollectorThreads).filter(|&it| is_derived && it < CPUS_WITH_A_COLLECTOR_THREAD)
    }

    /// The CPUs that the process may use.
    pub(super) fn cpus(&self) -> Option<f64> {
        let stated = [Vital::ContainerCpus, Vital::HardwareThreads].map(|it| self.vitals.size(&it));
        stated.into_iter().chain([self.cpus_of_the_jvm()]).flatten().reduce(f64::min)
    }

    /// The mean number of CPUs in use, as measured or else as sampled.
    pub(super) fn cpus_in_use(&self) -> Signal {
        let load = self.load(&Vital::ProcessCpu);
        let Some((mean, slots)) = load.mean().zip(self.vitals.size(&Vital::HardwareThreads)) else {
            return self.rate(&self.of_any(&[Doing::Running]));
        };
        // A virtual machine may have far more slots for CPUs than are online, and the load is of the latter.
        load.scaled(self.cpus_of_the_jvm().filter(|&usable| mean * slots > usable + 1.0).unwrap_or(slots))
    }

    pub(super) fn has_no_cpu_to_spare(&self, when: Option<&Times>) -> bool {
        self.cpus_in_use()
            .mean_in(&self.times(when))
            .zip(self.cpus())
            .is_some_and(|(used, all)| used >= EXHAUSTED * all)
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
        let mut readings = self.readings(&Vital::Throwables, |bin| bin.greatest);
        let (mut errors, mut so_far) = (self.readings(&Vital::Errors, |bin| bin.sum).into_iter().peekable(), 0.0);
        for (time, count) in &mut readings {
            so_far += std::iter::from_fn(|| errors.next_if(|error| error.0 <= *time)).map(|it| it.1).sum::<f64>();
            *count -= so_far;
        }
        let counted = self.axis.rise(&readings);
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
}
