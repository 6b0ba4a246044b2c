//! What options do to a profile's stacks before they are written.

use foldhash::HashMap;

use crate::jvm::application::Application;
use crate::jvm::stacks::TRUNCATED;
use crate::jvm::stacks::{Frame, FrameId, Origin, StackId, Stacks};
use crate::model::activity::{Activity, ActivitySet, Amount, Unit};

/// What is left of a stack without any of the application's frames, once libraries are folded.
const NO_APPLICATION: &str = "[libraries]";

/// Replaces each of `ids` with the stack that `change` makes of it.
fn restack<'a>(
    stacks: &mut Stacks,
    ids: impl Iterator<Item = &'a mut StackId>,
    mut change: impl FnMut(&mut Stacks, &[FrameId]) -> Vec<FrameId>,
) {
    let mut changed = HashMap::default();
    for id in ids {
        *id = *changed.entry(*id).or_insert_with(|| {
            let frames = change(stacks, &Vec::from_iter(stacks.of(*id)));
            stacks.stacks.intern(&frames)
        });
    }
}

pub(super) fn fold_libraries(stacks: &mut Stacks, profile: &mut ActivitySet, application: &Application) {
    let stays = stacks.frames.values().map(|frame| frame.origin == Origin::Label || application.holds(frame));
    restack(stacks, profile.samples.iter_mut().map(|sample| &mut sample.stack), |stacks, frames| {
        let kept = Vec::from_iter(frames.iter().copied().filter(|&frame| stays[frame]));
        if kept.is_empty() { vec![stacks.frames.intern(Frame::label(NO_APPLICATION))] } else { kept }
    });
}

pub(super) fn mark_cut_stacks(stacks: &mut Stacks, profile: &mut ActivitySet) {
    let cut = profile.samples.iter_mut().filter(|sample| sample.is_cut).map(|sample| &mut sample.stack);
    restack(stacks, cut, |stacks, frames| [&[stacks.frames.intern(Frame::label(TRUNCATED))], frames].concat());
}

/// Turns the label `/cart` into `[route=/cart]`.
pub(super) fn name_labels(stacks: &mut Stacks, profile: &mut ActivitySet, fields: &[String]) {
    restack(stacks, profile.samples.iter_mut().filter_map(|sample| sample.labels.as_mut()), |stacks, values| {
        let named = |(field, &value)| {
            let name = format!("[{field}={}]", stacks.frames[value].name);
            stacks.frames.intern(Frame::label(&name))
        };
        fields.iter().zip(values).map(named).collect()
    });
}

/// A profile with the options that change how it is laid out.
pub(super) struct Shaped {
    pub(super) stacks: Stacks,
    pub(super) profile: ActivitySet,
    /// Whether the number of a stack is that of its samples, and not their weight.
    pub(super) counts_samples: bool,
    pub(super) title: String,
    pub(super) application: Application,
    /// Warnings and losses, for the formats that can hold them.
    pub(super) remarks: Vec<String>,
    /// The fields of the samples' labels, if those are not shown as frames.
    pub(super) label_keys: Vec<String>,
    pub(super) weight_field: Option<String>,
    pub(super) reverse: bool,
}

impl Shaped {
    /// The frames of a sample as they are shown, from the root.
    pub(super) fn path(&self, sample: &Activity) -> impl DoubleEndedIterator<Item = FrameId> + Clone {
        let calls = |is_wanted: bool| is_wanted.then(|| self.calls(sample)).into_iter().flatten();
        self.roots(sample).chain(calls(!self.reverse)).chain(calls(self.reverse).rev())
    }

    /// The frames before the stack: the labels.
    pub(super) fn roots(&self, sample: &Activity) -> impl DoubleEndedIterator<Item = FrameId> + Clone {
        sample.labels.filter(|_| self.label_keys.is_empty()).into_iter().flat_map(|labels| self.stacks.of(labels))
    }

    /// The frames after those, from the outermost.
    pub(super) fn calls(&self, sample: &Activity) -> impl DoubleEndedIterator<Item = FrameId> + Clone + use<'_> {
        self.stacks.of(sample.stack).chain(sample.subject)
    }

    /// One sample for each distinct path, in the order in which they first came.
    pub(super) fn merged(&self) -> Vec<Activity> {
        Activity::merged(self.profile.samples.iter().copied(), |sample| (sample.labels, sample.stack, sample.subject))
    }

    pub(super) fn unit(&self) -> Unit {
        if self.counts_samples { self.profile.counted_unit() } else { self.profile.unit }
    }

    pub(super) fn value(&self, amount: Amount) -> u64 {
        if self.counts_samples { amount.samples } else { amount.weight }
    }
}
