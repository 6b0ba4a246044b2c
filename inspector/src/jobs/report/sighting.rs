//! An activity as the rules see it: with what the thread was doing, where, and when on the report's axis.

use crate::jvm::source::{Kind, Source};
use crate::jvm::stacks::{FrameId, StackId, ThreadId};
use crate::model::accounts::seconds_of;
use crate::model::doing::{Classifier, Doing};
use crate::model::process::Process;
use crate::model::signal::{Axis, Span, length, overlap};

#[derive(Clone, Debug)]
pub(super) struct Sighting {
    pub(super) doing: Doing,
    pub(super) stack: StackId,
    pub(super) is_cut: bool,
    /// The first of the stack's [own frames](crate::model::code::Code::own).
    pub(super) site: Option<FrameId>,
    /// A class, a peer or a file.
    pub(super) subject: Option<FrameId>,
    pub(super) thread: ThreadId,
    /// The id of a lock's owner, or of the thread that was started.
    pub(super) other_thread: Option<i64>,
    pub(super) span: Span,
    /// Seconds or, for allocation, bytes. What has neither weighs its count.
    pub(super) weight: f64,
    pub(super) count: f64,
}

impl Sighting {
    /// The fraction of it that falls within `span`.
    pub(super) fn share_in(&self, span: &Span) -> f64 {
        match length(&self.span) {
            0.0 => f64::from(span.contains(&self.span.start)),
            whole => overlap(&self.span, span) / whole,
        }
    }
}

/// Sorted by what is done. The recorder's own work is left out.
pub(super) fn sightings(Process { activities, code, .. }: &Process, axis: &Axis) -> Vec<Sighting> {
    let mut classifier = Classifier::new(&activities.stacks, code);
    // The other samples of a wall profile tell again what CPU samples and events do.
    let told_once = activities.all().filter(|(kind, it, _)| *kind != Some(Kind::Wall) || it.source == Source::Native);
    let of_the_program = told_once.filter(|(_, it, _)| !code[it.stack].is_the_recorders);
    let mut sightings = Vec::from_iter(of_the_program.map(|(kind, it, is_in_periods)| Sighting {
        doing: classifier.doing(it),
        stack: it.stack,
        is_cut: it.is_cut,
        site: code[it.stack].own.first().copied(),
        subject: it.subject,
        thread: it.thread,
        other_thread: it.owner.and_then(|owner| activities.stacks.threads[owner].id),
        span: axis.seconds(it.time)..axis.seconds(if it.source.lasts() { it.end } else { it.time }),
        weight: match it.source.lasts() || matches!(kind, Some(Kind::Cpu | Kind::Wall)) {
            true => seconds_of(it.amount.weight, is_in_periods),
            false => it.amount.weight as f64,
        },
        count: it.amount.samples as f64,
    }));
    sightings.sort_by_key(|sighting| sighting.doing);
    sightings
}
