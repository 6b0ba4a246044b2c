//! The views of hot methods and of allocation, which show the samples that profiles use.

use foldhash::HashMap;

use super::declaration::{Declaration, Grouping};
use super::declared::Rows;
use crate::jvm::resolve::Naming;
use crate::jvm::source::{Kind, Source};
use crate::jvm::stacks::Stacks;
use crate::model::activity::{Activities, Activity, ActivitySet, Amount, ReadActivities};
use crate::select::plan::{Aggregate, Cell};

pub(super) fn kinds(views: &[Declaration]) -> Vec<Kind> {
    let is_shown = |&kind: &Kind| views.iter().any(|view| view.samples.is_some_and(|(shown, _)| shown == kind));
    [Kind::Cpu, Kind::Allocation].into_iter().filter(is_shown).collect()
}

pub(super) fn analysis<'k>(views: &[Declaration], kinds: &'k [Kind]) -> Option<ReadActivities<'k>> {
    let threads = views.iter().any(|view| matches!(view.samples, Some((_, Grouping::Thread))));
    let naming = Naming { signatures: true, only_top: true, ..Naming::default() };
    (!kinds.is_empty()).then_some(ReadActivities { kinds, naming, threads, ..ReadActivities::default() })
}

/// The samples that a view shows, if it shows any. A view of the CPU-time sampler needs that to have run.
pub(super) fn set_of<'s>(view: &Declaration, sampled: &'s Activities) -> Option<&'s ActivitySet> {
    let set = sampled.sets.iter().find(|set| view.samples.is_some_and(|(kind, _)| kind == set.kind))?;
    (view.event_types() != [Source::CpuTime.event()] || set.sources.contains(&Source::CpuTime)).then_some(set)
}

pub(super) fn rows(view: &Declaration, sampled: &Activities) -> Rows {
    let (Some((_, grouping)), Some(set)) = (view.samples, set_of(view, sampled)) else { return Vec::new() };
    let mut groups = HashMap::default();
    for sample in &set.samples {
        *groups.entry(group_of(sample, grouping, &sampled.stacks)).or_insert(Amount::default()) += sample.amount;
    }
    let row = |(group, amount): (Cell, Amount)| {
        let cell = |aggregate| match aggregate {
            Aggregate::Key => group.clone(),
            Aggregate::Count => Cell::Int(amount.samples.into(), None),
            _ => Cell::Int(amount.weight.into(), None),
        };
        view.columns.iter().map(|column| cell(column.aggregate)).collect()
    };
    groups.into_iter().map(row).collect()
}

fn group_of(sample: &Activity, grouping: Grouping, stacks: &Stacks) -> Cell {
    let (top, thread) = (stacks.frames_of(sample.stack).next(), &stacks.threads[sample.thread]);
    match grouping {
        Grouping::Method => {
            top.and_then(|it| it.signature.as_deref()).map_or(Cell::Null, |it| Cell::Method(it.0.clone(), it.1 as i64))
        }
        Grouping::Class => sample.subject.map_or(Cell::Null, |class| Cell::Class(stacks.frames[class].name.clone())),
        Grouping::Thread => thread.id.map_or(Cell::Null, |id| Cell::Thread(thread.name.clone(), id)),
    }
}
