//! The pieces that an account is made of, and their sums by state and by site.

use std::collections::BTreeMap;

use super::ledger::{Column, Sums};
use super::{Account, Site, State};
use crate::jvm::source::Source;
use crate::jvm::stacks::{FrameId, StackId};
use crate::model::activity::Activity;
use crate::model::doing::Classifier;
use crate::model::ranked;

const SITES_OF_A_STATE: usize = 3;

/// Some seconds in one state. Without a state they are another entry's too.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) state: Option<State>,
    pub(super) place: Option<Place>,
    pub(super) seconds: f64,
    pub(super) is_inferred: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    stack: StackId,
    site: FrameId,
    subject: Option<FrameId>,
}

impl Entry {
    pub(super) fn of(activity: &Activity, seconds: f64, classifier: &mut Classifier<'_>) -> Self {
        let doing = match activity.source {
            Source::LongEntry => classifier.wait_in_entry(activity),
            _ => Some(classifier.doing(activity)),
        };
        let [site, subject] = doing.map(|doing| classifier.site_and_subject(activity, doing)).unwrap_or_default();
        let place = site.map(|site| Place { stack: activity.stack, site, subject });
        Self { state: doing.and_then(State::of), place, seconds, is_inferred: false }
    }

    pub(super) fn nowhere(state: State, seconds: f64) -> Self {
        Self { state: Some(state), place: None, seconds, is_inferred: false }
    }
}

pub(super) fn total<'e>(entries: impl IntoIterator<Item = &'e Entry>) -> f64 {
    entries.into_iter().map(|entry| entry.seconds).sum()
}

pub(super) fn scaled_to(seconds: f64, mut entries: Vec<Entry>) -> Vec<Entry> {
    let factor = seconds / total(&entries).max(f64::MIN_POSITIVE);
    entries.iter_mut().for_each(|entry| entry.seconds *= factor.min(f64::MAX));
    entries
}

/// What is known of one group or route, beside its sums.
#[derive(Default)]
pub(super) struct Evidence {
    /// The activities that were kept.
    pub(super) kept: BTreeMap<Column, Vec<Entry>>,
    /// The waits that began before the recording or outlasted it.
    pub(super) unrecorded: Vec<Entry>,
    /// How thread dumps would share out the remainder, and how many glimpses that rests on.
    pub(super) guesses: Vec<Entry>,
    pub(super) glimpses: f64,
    pub(super) cpu_seconds: f64,
    /// The part of those that is known to be outside the kernel.
    pub(super) user_seconds: f64,
}

pub(super) fn summed_up(sums: &Sums, entries: &[Entry], classifier: &Classifier<'_>) -> Account {
    let mut seconds = BTreeMap::from(State::ALL.map(|state| (state, 0.0)));
    let mut by_site = BTreeMap::<(State, FrameId), Vec<&Entry>>::new();
    for (state, entry) in entries.iter().filter(|it| it.seconds > 0.0).filter_map(|it| Some((it.state?, it))) {
        *seconds.entry(state).or_default() += entry.seconds;
        if let Some(Place { site, .. }) = entry.place {
            by_site.entry((state, site)).or_default().push(entry);
        }
    }
    let mut largest =
        Vec::from_iter(by_site.into_iter().map(|(key, entries)| (total(entries.iter().copied()), key, entries)));
    largest.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (stacks, mut named) = (classifier.stacks, BTreeMap::<State, usize>::new());
    largest.retain(|(_, (state, _), _)| {
        *named.entry(*state).and_modify(|count| *count += 1).or_insert(1) <= SITES_OF_A_STATE
    });
    let sites = largest.into_iter().map(|(seconds, (state, site), entries)| {
        let commonest = |frame_of: &dyn Fn(Place) -> Option<FrameId>| {
            let frames = ranked(entries.iter().filter_map(|it| Some((frame_of(it.place?)?, it.seconds))));
            frames.first().map(|&(frame, _)| stacks.frames[frame].name.to_string())
        };
        Site {
            state,
            method: stacks.frames[site].name.to_string(),
            via: commonest(&|place| stacks.callee(place.stack, site)),
            subject: commonest(&|place| place.subject),
            seconds,
            inferred: 2.0 * total(entries.iter().copied().filter(|it| it.is_inferred)) > seconds,
        }
    });
    // Children that await side by side add up to more than their parent did.
    let scale = sums.awaited / sums.awaited_in.values().sum::<f64>();
    let awaits = ranked(sums.awaited_in.iter().map(|(span, seconds)| (span, seconds * scale)).filter(|it| it.1 > 0.0));
    let awaits = awaits.into_iter().take(SITES_OF_A_STATE).map(|(span, seconds)| Site {
        state: State::Waiting,
        method: span.clone(),
        via: None,
        subject: None,
        seconds,
        inferred: false,
    });
    let mut sites = Vec::from_iter(sites.chain(awaits));
    sites.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    Account { group: None, route: None, threads: sums.threads, seconds, sites, process: 0, is_open: sums.is_open }
}
