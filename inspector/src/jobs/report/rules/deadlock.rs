//! Threads that wait for each other's locks, in the last thread dump.

use super::Rule;
use crate::jobs::report::blame::distinct;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::words::in_first;
use crate::jvm::source::Source;
use crate::jvm::waits;
use crate::model::code::own_methods;
use crate::model::doing::Doing;
use crate::model::dumps::{Deadlock, Dump, DumpedThread};
use crate::model::signal::Times;
use crate::output::document::Phrase;

/// So many threads of a cycle are spelled out.
const THREADS_NAMED: usize = 4;

pub(super) const RULE: Rule = Rule { kind: "deadlock", needs: |case| case.jvm_events(&[waits::THREAD_DUMP]), find };

fn find(case: &Case) -> Vec<Finding> {
    // The JVM's own dump comes last, and lacks the virtual threads.
    let dumps = [case.dumps.in_range().rfind(|dump| dump.has_virtual_threads()), case.dumps.last_in_range.as_deref()];
    let dumps = dumps.into_iter().flatten().max_by_key(|dump| dump.deadlocks.len()).into_iter();
    dumps.flat_map(|dump| dump.deadlocks.iter().map(|deadlock| describe(case, dump, deadlock))).collect()
}

fn describe(case: &Case, dump: &Dump, Deadlock { cycle, blocked }: &Deadlock) -> Finding {
    let cycle = Vec::from_iter(cycle.iter().map(|&position| &dump.threads[position]));
    let stacks = Vec::from_iter(cycle.iter().map(|thread| own_methods(&thread.methods, &case.application)));
    let at_depth = |depth: usize| stacks.iter().filter_map(move |stack| stack.get(depth).cloned());
    let methods = distinct((0..THREADS_NAMED).flat_map(at_depth));

    // The cycle closed no sooner than the last of its threads was seen to do anything else.
    let is_in_cycle = |id: Option<i64>| id.is_some() && cycle.iter().any(|thread| thread.id == id);
    let signs = case.all().iter().filter_map(|it| match it.doing {
        Doing::StartingThread => is_in_cycle(it.other_thread).then_some(it.span.start),
        _ => is_in_cycle(case.stacks.threads[it.thread].id).then_some(it.span.start),
    });
    let when = signs.reduce(f64::max).filter(|&since| since > 0.0).map(|since| Times::one(since..case.axis.length));

    let links = cycle.iter().zip(cycle.iter().cycle().skip(1)).zip(&stacks).take(THREADS_NAMED);
    let links = links.map(|((waiter, holder), stack)| {
        let site = stack.first().map_or("unknown code", String::as_str);
        let waits = Phrase::default().name(&waiter.name).words(" waits in ").name(site).words(" for a ");
        waits.name(waiter.class.as_deref().unwrap_or("lock")).words(" that ").name(&holder.name).words(" holds.")
    });
    let is_stuck =
        |thread: &&DumpedThread| thread.source.is_some_and(|it| matches!(it, Source::Monitor | Source::Park));
    let stuck = dump.threads.iter().filter(|it| is_stuck(it) && cycle.iter().any(|link| link.class == it.class));
    let held_up = Vec::from_iter(stuck.filter_map(|it| own_methods(&it.methods, &case.application).into_iter().next()));
    let behind = blocked.saturating_sub(cycle.len());
    Finding::new(format!("{} threads are deadlocked{}", cycle.len(), in_first(&methods)))
        .problem_if(true)
        .during(when.as_ref())
        .losing(f64::INFINITY)
        .outlasting()
        .explaining_all(&["lock", "waiting", "starvation"], &held_up)
        .resting_on(dump, cycle.iter().copied().take(THREADS_NAMED))
        .saying_any(links)
        .saying_any((behind > 0).then(|| format!("Threads that wait behind them: {behind}.")))
        .with_figures(&[("threads", cycle.len() as f64), ("threads_behind", behind as f64)])
        .blaming(methods, Some(Doing::AwaitingLock))
        .advising("Take these locks in the same order everywhere, or let go of one before taking the next.", "locks")
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_real_deadlock_is_found() {
        let found = problems(&std::fs::read(jfrkit_fixtures::recording("stuck-jdk25.jfr")).unwrap());
        assert_eq!(found[0].kind, "deadlock");
        assert!(found[0].methods[0].starts_with("Stuck"), "{:#?}", found[0]);
    }
}
