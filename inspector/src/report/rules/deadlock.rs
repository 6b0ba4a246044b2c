//! Threads that wait for each other's locks, in the last thread dump.

use crate::document::Phrase;
use crate::jvm::stable_names;
use crate::jvm::stacks::{Frame, Origin};
use crate::jvm::waits::is_waiting_code;
use crate::locks::Deadlock;
use crate::report::activity::Doing;
use crate::report::blame::distinct;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::words::in_first;

/// So many threads of a cycle are spelled out.
const THREADS_NAMED: usize = 4;

pub(super) fn find(case: &Case) -> Vec<Finding> {
    case.deadlocks.iter().map(|deadlock| describe(case, deadlock)).collect()
}

/// The application's methods of a stack, innermost first, or else all that are not the JDK's code for waiting.
fn own_methods(case: &Case, methods: &[String]) -> Vec<String> {
    let stable = || methods.iter().map(|method| stable_names::frame_name(method).into_owned());
    let is_own = |name: &String| case.application.holds(&Frame { origin: Origin::Method, ..Frame::label(name) });
    let own = Vec::from_iter(stable().filter(is_own));
    if own.is_empty() { stable().filter(|method| !is_waiting_code(method)).collect() } else { own }
}

fn describe(case: &Case, Deadlock { cycle, blocked }: &Deadlock) -> Finding {
    let stacks = Vec::from_iter(cycle.iter().map(|thread| own_methods(case, &thread.methods)));
    let at_depth = |depth: usize| stacks.iter().filter_map(move |stack| stack.get(depth).cloned());
    let methods = distinct((0..THREADS_NAMED).flat_map(at_depth));

    // The cycle closed no sooner than the last of its threads was seen to do anything else.
    let is_in_cycle = |id: Option<i64>| id.is_some() && cycle.iter().any(|thread| thread.id == id);
    let signs = case.all().iter().filter_map(|it| match it.doing {
        Doing::StartingThread => is_in_cycle(it.other_thread).then_some(it.span.start),
        _ => is_in_cycle(case.stacks.threads[it.thread].id).then_some(it.span.start),
    });
    let window = signs.reduce(f64::max).filter(|&since| since > 0.0).map(|since| since..case.axis.length);

    let links = cycle.iter().zip(cycle.iter().cycle().skip(1)).zip(&stacks).take(THREADS_NAMED);
    let links = links.map(|((waiter, holder), stack)| {
        let site = stack.first().map_or("unknown code", String::as_str);
        let waits = Phrase::default().name(&waiter.thread).words(" waits in ").name(site).words(" for a ");
        waits.name(&waiter.lock).words(" that ").name(&holder.thread).words(" holds.")
    });
    let behind = blocked.saturating_sub(cycle.len());
    Finding::new(Kind::Deadlock, Depth::Root, format!("{} threads are deadlocked{}", cycle.len(), in_first(&methods)))
        .problem_if(true)
        .during(window.as_ref())
        .saying_any(links)
        .saying_any((behind > 0).then(|| format!("Threads that wait behind them: {behind}.")))
        .with_figures(&[("threads", cycle.len() as f64), ("threads_behind", behind as f64)])
        .blaming(methods, Some(Doing::AwaitingLock))
        .advising("Take these locks in the same order everywhere, or let go of one before taking the next.", "locks")
}
