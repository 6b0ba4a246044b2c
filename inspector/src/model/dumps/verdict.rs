//! Reads the JVM's own report of deadlocks, which closes a dump. It alone names owners of `java.util.concurrent` locks.
//!
//! ```text
//! Found one Java-level deadlock:
//! =============================
//! "left":
//!   waiting for ownable synchronizer 0x000000069e7cf230, (a java.util.concurrent.locks.ReentrantLock$FairSync),
//!   which is held by "right"
//!
//! "right":
//!   waiting to lock monitor 0x00007f39e4001300 (object 0x000000069e7def38, a Seat),
//!   which is held by "left"
//!
//! Java stack information for the threads listed above:
//! ```
//!
//! It has no thread ids, and names repeat. So a thread is known by its name and the lock that it waits for, and the
//! owner of each lock but the last is the thread that is listed next.

use foldhash::{HashMap, HashSet};

use super::parse::{LockId, Thread, Use, address};

pub(super) const HEADING: &str = "Found one Java-level deadlock:";

/// Adds to `threads` the locks that only `report` says they hold.
pub(super) fn add_owners<'t>(report: &'t str, threads: &mut [Thread<'t>]) {
    if report.is_empty() {
        return;
    }
    let mut owned: HashSet<_> = threads.iter().flat_map(|thread| &thread.held).map(|lock| lock.id).collect();
    // The JVM searches from the first thread on, so that one is last here, to be popped first.
    let mut unlisted = HashMap::<_, Vec<usize>>::default();
    for (at, thread) in threads.iter().enumerate().rev() {
        if let Some((_, lock)) = thread.wait {
            unlisted.entry((thread.name, lock.id)).or_default().push(at);
        }
    }
    for deadlock in report.split(HEADING) {
        let (waiters, last_owner) = waiters(deadlock);
        let listed: Vec<_> = waiters.iter().map(|&(name, lock)| unlisted.get_mut(&(name, lock?))?.pop()).collect();
        let closing = waiters.iter().position(|&(name, _)| Some(name) == last_owner).and_then(|at| listed[at]);
        for (&waiter, &owner) in listed.iter().zip(listed.iter().skip(1).chain([&closing])) {
            if let (Some((_, lock)), Some(owner)) = (waiter.and_then(|waiter| threads[waiter].wait), owner)
                && owned.insert(lock.id)
            {
                threads[owner].held.push(Use { frame: None, ..lock });
            }
        }
    }
}

/// The name of each listed thread with the lock that it waits for, and the name of the last lock's owner.
fn waiters(deadlock: &str) -> (Vec<(&str, Option<LockId<'_>>)>, Option<&str>) {
    let list = deadlock.split("\nJava stack information").next().unwrap_or_default();
    let pieces: Vec<&str> = list.split("\":\n  waiting ").collect();
    let waiters = pieces.windows(2).map(|pair| {
        let name = pair[0].rsplit_once("\n\"").map_or("", |(_, name)| name);
        let wait = pair[1].lines().next().unwrap_or_default();
        let lock = wait.strip_prefix("for ownable synchronizer ").or_else(|| Some(wait.split_once("(object ")?.1));
        (name, lock.and_then(address))
    });
    let last_owner = || pieces.last()?.split_once("which is held by \"")?.1.trim_end().strip_suffix('"');
    (waiters.collect(), last_owner())
}
