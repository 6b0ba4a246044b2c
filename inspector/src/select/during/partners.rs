//! Which JVM a profiler ran in. Thread ids cannot tell, since containers of one image have the same.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use jfrkit_format_spec::wire::Header;

use crate::error::{Error, Result};
use crate::jvm::clock::NANOS_PER_SECOND;
use crate::jvm::process::process_id;
use crate::jvm::run::{RunId, Writer};
use crate::select::Part;

/// A JVM whose chunk begins this many times nearer to the profiler's start than another's is the one that it began with.
const CLEARLY_NEARER: u64 = 10;

/// Where and when a run was written.
pub(super) struct Whereabouts {
    writer: Writer,
    recording: Arc<str>,
    /// The position in the input and the name of each file that it has chunks in.
    files: BTreeSet<(usize, Option<String>)>,
    pid: Option<u64>,
    /// Of its chunks, in order.
    pub(super) headers: Vec<Header>,
}

impl Whereabouts {
    pub(super) fn of(part: &Part<'_>) -> Self {
        Self {
            writer: part.run().writer,
            recording: part.recording().clone(),
            files: [(part.file(), part.chunk().file_name().map(str::to_owned))].into(),
            pid: process_id(part),
            headers: vec![*part.chunk().header()],
        }
    }

    pub(super) fn add(&mut self, later: Self) {
        self.files.extend(later.files);
        self.pid = self.pid.or(later.pid);
        self.headers.extend(later.headers);
    }

    fn span(&self) -> Range<i64> {
        let last = &self.headers[self.headers.len() - 1];
        self.headers[0].start_nanos..last.start_nanos.saturating_add(last.duration_nanos)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.span().start < other.span().end && other.span().start < self.span().end
    }

    fn shares_a_file(&self, other: &Self) -> bool {
        !self.files.is_disjoint(&other.files)
    }

    fn distance_from(&self, nanos: i64) -> u64 {
        self.headers.iter().map(|header| header.start_nanos.abs_diff(nanos)).min().unwrap_or(u64::MAX)
    }
}

type Run<'r> = (RunId, &'r Whereabouts);

/// For each run, the other writers' runs of the same process.
pub(super) fn pair(runs: &[Run<'_>]) -> Result<BTreeMap<RunId, Vec<RunId>>> {
    let (jvms, profilers): (Vec<Run<'_>>, Vec<Run<'_>>) = runs.iter().partition(|(_, run)| run.writer == Writer::Jvm);
    let has_its_own = |jvm: &Whereabouts| profilers.iter().any(|(_, it)| it.shares_a_file(jvm) && it.overlaps(jvm));
    let mut partners = BTreeMap::<RunId, Vec<RunId>>::new();
    for &(id, profiler) in &profilers {
        let is_possible =
            |(_, jvm): &Run<'_>| jvm.overlaps(profiler) && jvm.pid.zip(profiler.pid).is_none_or(|(a, b)| a == b);
        let (beside, mut elsewhere): (Vec<_>, Vec<_>) =
            jvms.iter().copied().filter(is_possible).partition(|(_, jvm)| jvm.shares_a_file(profiler));
        elsewhere.retain(|(_, jvm)| !has_its_own(jvm));
        let mut left = if beside.is_empty() { elsewhere } else { beside };
        // A JVM that stopped its recording and began another has several runs.
        while let Some((jvm, chosen)) = likeliest(&left, (id, profiler))? {
            left.retain(|(other, run)| *other != jvm && !run.overlaps(chosen));
            partners.entry(id).or_default().push(jvm);
            partners.entry(jvm).or_default().push(id);
        }
    }
    Ok(partners)
}

fn likeliest<'r>(jvms: &[Run<'r>], (id, profiler): Run<'_>) -> Result<Option<Run<'r>>> {
    let distance = |(_, jvm): &Run<'_>| jvm.distance_from(profiler.span().start);
    let Some(nearest) = jvms.iter().copied().min_by_key(distance) else { return Ok(None) };
    let limit = distance(&nearest).saturating_mul(CLEARLY_NEARER).max(NANOS_PER_SECOND.unsigned_abs());
    let rivals = Vec::from_iter(jvms.iter().copied().filter(|jvm| distance(jvm) <= limit && jvm.1.overlaps(nearest.1)));
    if rivals.len() > 1 && !nearest.1.shares_a_file(profiler) {
        return Err(Error::new(format!(
            "--during cannot tell which JVM the profile in {} is of, since several ran at that time; give the files of \
             one process, or first join those of each with `cat`",
            profiler.recording
        )));
    }
    // A profiler appends its chunks to the JVM's.
    let before = rivals.iter().rfind(|(jvm, _)| *jvm < id);
    Ok(before.copied().or(Some(nearest)))
}
