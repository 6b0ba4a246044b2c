//! Follows waits from thread to lock to holder. Nothing here recurses, and each step is taken a fixed number of times.

use super::parse::{LockId, Thread, Use, Wait};
use crate::jvm::waits::is_lock_class;

/// A lock, with threads by their position in the dump.
pub(crate) struct Lock<'t> {
    pub(crate) id: LockId<'t>,
    pub(crate) class: &'t str,
    /// With the frame that took it. Only the readers of a read-write lock are several.
    pub(crate) holders: Vec<(usize, Option<&'t str>)>,
    pub(crate) blocked: Vec<usize>,
    /// In `wait()`, and not yet notified.
    pub(crate) waiting: Vec<usize>,
}

/// A blocked thread, the lock that it waits for, and the holder that is furthest from letting go, if any is known.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) thread: usize,
    pub(crate) lock: usize,
    pub(crate) holder: Option<usize>,
}

/// A chain or a cycle.
pub(crate) struct Path {
    pub(crate) steps: Vec<Step>,
    /// All threads that wait, directly or not, for what ends the chain or for the cycle. Those on the path count too.
    pub(crate) blocked: usize,
}

/// The locks that matter, sorted by id.
pub(crate) fn locks<'t>(threads: &[Thread<'t>]) -> Vec<Lock<'t>> {
    let mut uses: Vec<(&Use<'t>, usize, Option<Wait>)> = Vec::new();
    for (at, thread) in threads.iter().enumerate() {
        // Outermost first: that is the frame that took the lock, and that will let it go.
        uses.extend(thread.held.iter().rev().map(|lock| (lock, at, None)));
        uses.extend(thread.wait.as_ref().map(|(wait, lock)| (lock, at, Some(*wait))));
    }
    uses.sort_by_key(|(lock, ..)| lock.id);
    let lock = |uses: &[(&Use<'t>, usize, Option<Wait>)]| {
        let Use { id, class, .. } = *uses[0].0;
        let mut lock = Lock { id, class, holders: Vec::new(), blocked: Vec::new(), waiting: Vec::new() };
        for &(used, thread, wait) in uses {
            match wait {
                None if lock.holders.last().is_some_and(|&(last, _)| last == thread) => {}
                None => lock.holders.push((thread, used.frame)),
                Some(Wait::Entry | Wait::Parked) => lock.blocked.push(thread),
                Some(Wait::Notification) => lock.waiting.push(thread),
            }
        }
        let matters = match id {
            LockId::Initialiser(_) => !lock.blocked.is_empty(),
            LockId::Address(_) => uses.iter().any(|&(.., wait)| wait != Some(Wait::Parked)) || is_lock_class(class),
        };
        matters.then_some(lock)
    };
    uses.chunk_by(|a, b| a.0.id == b.0.id).filter_map(lock).collect()
}

/// The step of each thread, if it is blocked.
fn steps(threads: &[Thread<'_>], locks: &[Lock<'_>]) -> Vec<Option<Step>> {
    let find = |lock: &Use<'_>| locks.binary_search_by(|known| known.id.cmp(&lock.id)).ok();
    let awaited: Vec<_> =
        threads.iter().map(|it| find(&it.wait.filter(|&(wait, _)| wait != Wait::Notification)?.1)).collect();

    // Lets every thread that can run do so, in rounds. The last to let go of a lock is the one that matters, and the
    // threads that never run are in a deadlock or behind one.
    let mut held_by: Vec<usize> = locks.iter().map(|lock| lock.holders.len()).collect();
    let mut holder = vec![None; locks.len()];
    let mut released_by = vec![usize::MAX; locks.len()];
    let mut has_run = vec![false; threads.len()];
    let mut queue: Vec<_> = (0..threads.len()).filter(|&at| awaited[at].is_none()).collect();
    queue.extend(locks.iter().filter(|lock| lock.holders.is_empty()).flat_map(|lock| &lock.blocked));
    let mut next = 0;
    while let Some(&thread) = queue.get(next) {
        (next, has_run[thread]) = (next + 1, true);
        for lock in threads[thread].held.iter().filter_map(find) {
            if std::mem::replace(&mut released_by[lock], thread) != thread {
                held_by[lock] -= 1;
                if held_by[lock] == 0 {
                    holder[lock] = Some(thread);
                    queue.extend(&locks[lock].blocked);
                }
            }
        }
    }
    for (lock, holder) in locks.iter().zip(&mut holder) {
        *holder = holder.or_else(|| lock.holders.iter().map(|&(thread, _)| thread).find(|&thread| !has_run[thread]));
    }
    let step = |(thread, lock): (usize, &Option<usize>)| lock.map(|lock| Step { thread, lock, holder: holder[lock] });
    awaited.iter().enumerate().map(step).collect()
}

/// Where the waits of a thread lead. The order is that of the chains, if they tie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    /// The cycle with this number.
    Deadlock(usize),
    /// A thread that is not blocked.
    Thread(usize),
    /// A lock whose holder is unknown.
    Lock(usize),
}

/// The deadlocks, and for each end of a chain the longest chain that leads to it, the longest first.
pub(crate) fn deadlocks_and_chains(threads: &[Thread<'_>], locks: &[Lock<'_>]) -> (Vec<Path>, Vec<Path>) {
    let steps = steps(threads, locks);
    let from = |first: usize| std::iter::successors(steps[first], |step| steps[step.holder?]);
    let mut deadlocks: Vec<Path> = Vec::new();
    // For each blocked thread: its end, and the steps to there.
    let mut ends: Vec<Option<(End, usize)>> = vec![None; steps.len()];
    let mut visited = vec![false; steps.len()];
    for first in 0..steps.len() {
        let mut trail: Vec<_> =
            from(first).take_while(|it| !std::mem::replace(&mut visited[it.thread], true)).collect();
        let stopped_at = trail.last().and_then(|step| step.holder);
        if let Some(start) = trail.iter().position(|step| Some(step.thread) == stopped_at) {
            let mut cycle = trail.split_off(start);
            cycle.iter().for_each(|step| ends[step.thread] = Some((End::Deadlock(deadlocks.len()), 0)));
            let earliest = (0..cycle.len()).min_by_key(|&at| cycle[at].thread).unwrap_or(0);
            cycle.rotate_left(earliest);
            deadlocks.push(Path { blocked: cycle.len(), steps: cycle });
        }
        for step in trail.iter().rev() {
            let (end, length) = match step.holder {
                Some(holder) => ends[holder].unwrap_or((End::Thread(holder), 0)),
                None => (End::Lock(step.lock), 0),
            };
            ends[step.thread] = Some((end, length + 1));
        }
    }

    let mut behind: Vec<_> = ends.iter().enumerate().filter_map(|(thread, end)| Some((thread, (*end)?))).collect();
    behind.retain(|&(_, (_, length))| length > 0);
    behind.sort_by_key(|&(_, (end, length))| (end, std::cmp::Reverse(length)));
    let mut chains = Vec::new();
    for group in behind.chunk_by(|a, b| a.1.0 == b.1.0) {
        let (first, (end, length)) = group[0];
        let blocked = group.iter().map(|&(thread, _)| threads[thread].count() as usize).sum();
        if let End::Deadlock(cycle) = end {
            deadlocks[cycle].blocked += blocked;
        }
        chains.push(Path { steps: from(first).take(length).collect(), blocked });
    }
    chains.sort_by_key(|chain| std::cmp::Reverse((chain.steps.len(), chain.blocked)));
    (deadlocks, chains)
}
