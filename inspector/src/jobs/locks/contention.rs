//! The waits for a lock that ended while recording, by the lock's class and the method that waited.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::jvm::application::Application;
use crate::jvm::source::Source;
use crate::jvm::stacks::Origin;
use crate::jvm::waits::is_waiting_code;
use crate::model::activity::{Activities, Activity, Amount};
use crate::model::ranked;

#[derive(Clone, Debug, Serialize)]
pub(super) struct Contention {
    kind: &'static str,
    pub(super) class: Option<String>,
    pub(super) site: Option<String>,
    /// The application's methods through which threads came to the site, the one with the longest wait first.
    pub(super) callers: Vec<String>,
    pub(super) count: u64,
    /// Nanoseconds.
    pub(super) total: u64,
    pub(super) longest: u64,
    pub(super) waiters: Vec<String>,
    pub(super) holders: Vec<String>,
}

/// From the lock profile, the longest total wait first.
pub(super) fn of(Activities { stacks, sets, .. }: &Activities, application: &Application) -> Vec<Contention> {
    let mut alike = BTreeMap::<_, Vec<&Activity>>::new();
    let is_the_recorders = |wait: &&Activity| {
        wait.subject.is_some_and(|class| stacks.frames[class].is_of_the_recorder())
            || stacks.frames_of(wait.stack).any(|frame| frame.is_recorder_at_work())
    };
    for wait in sets.iter().flat_map(|set| &set.samples).filter(|wait| !is_the_recorders(wait)) {
        let mut frames = stacks.frames_of(wait.stack).rev();
        let site = frames.find(|frame| frame.origin != Origin::Label && !is_waiting_code(&frame.name));
        alike.entry((wait.source, wait.subject.map(|class| &stacks.frames[class].name), site)).or_default().push(wait);
    }
    let rows = alike.into_iter().map(|((source, class, site), waits)| {
        let callers =
            waits.iter().filter_map(|it| Some((&*application.site(stacks, it.stack)?.name, it.amount.weight as f64)));
        let callers = ranked(callers.filter(|(caller, _)| site.is_none_or(|site| *site.name != **caller)));
        let names = |thread_of: fn(&Activity) -> Option<_>| {
            let threads = waits.iter().filter_map(|wait| Some(&stacks.threads[thread_of(wait)?]));
            Vec::from_iter(BTreeSet::from_iter(threads.filter(|it| it.id.is_some()).map(|it| it.name.to_string())))
        };
        let amount: Amount = waits.iter().map(|wait| wait.amount).sum();
        Contention {
            kind: if source == Source::Monitor { "monitor" } else { "park" },
            class: class.map(ToString::to_string),
            site: site.and_then(|site| Some(site.signature.as_ref()?.0.to_string())),
            callers: callers.into_iter().map(|(caller, _)| caller.to_owned()).collect(),
            count: amount.samples,
            total: amount.weight,
            longest: amount.greatest,
            waiters: names(|wait| Some(wait.thread)),
            holders: names(|wait| wait.owner),
        }
    });
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| Reverse(row.total));
    rows
}
