//! The threads of a dump by their stacks, and those that stay in one place from dump to dump.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::dump::{Dump, Name};
use crate::jvm::application::is_platform;
use crate::jvm::stacks::Frame;
use crate::jvm::waits::{self, Manner, Want};
use crate::model::dumps::parse::Thread;

/// Threads in one state with one stack.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Group {
    /// More than `threads`, if a dump left out some of many virtual threads.
    pub(super) count: u64,
    pub(super) threads: Vec<Name>,
    pub(super) state: Option<Name>,
    /// Innermost first.
    pub(super) frames: Vec<Name>,
    /// Whether they wait for work, or are the JVM's own.
    pub(super) idle: bool,
    /// Of each of `threads`.
    #[serde(skip)]
    ids: Vec<Option<u64>>,
}

/// Threads with the same stack in each of the last dumps.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Stuck {
    pub(super) dumps: usize,
    #[serde(flatten)]
    pub(super) group: Group,
}

fn is_idle(frames: &[&str]) -> bool {
    let frames = Vec::from_iter(frames.iter().map(|frame| Frame::method(frame.split('(').next().unwrap_or(frame))));
    frames.iter().all(|frame| is_platform(&frame.name))
        || frames.iter().any(waits::awaits_a_task)
        // A pool lends its connections through a queue.
        || frames.iter().filter_map(waits::want_of).min() == Some(Want::Item)
        || waits::manner_of(frames.iter()) == Some(Manner::Listen)
}

/// The largest first, and the idle ones last.
pub(super) fn groups(threads: &[Thread<'_>]) -> Vec<Group> {
    let mut alike = BTreeMap::<_, Vec<&Thread<'_>>>::new();
    threads
        .iter()
        .filter(|it| !it.frames.is_empty())
        .for_each(|it| alike.entry((&it.frames, it.state)).or_default().push(it));
    let groups = alike.into_iter().map(|((frames, state), threads)| Group {
        count: threads.iter().map(|thread| thread.count()).sum(),
        threads: threads.iter().map(|thread| Name::new(thread.name)).collect(),
        state: state.map(Name::new),
        frames: frames.iter().map(|frame| Name::new(frame)).collect(),
        idle: is_idle(frames),
        ids: threads.iter().map(|thread| thread.id).collect(),
    });
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|group| (group.idle, Reverse(group.count)));
    groups
}

/// Of the dumps of one process, in the order of time.
pub(super) fn stuck(dumps: &[&Dump]) -> Vec<Stuck> {
    let Some((last, earlier)) = dumps.split_last() else { return Vec::new() };
    let mut all = Vec::new();
    for group in last.stacks.iter().filter(|group| !group.idle) {
        let (mut stayed, mut dumps) = (Vec::from_iter(group.threads.iter().zip(&group.ids)), 1);
        for dump in earlier.iter().rev() {
            let same = dump.stacks.iter().filter(|it| it.frames == group.frames).flat_map(|it| &it.ids);
            let ids = foldhash::HashSet::from_iter(same.flatten());
            let still = Vec::from_iter(stayed.iter().copied().filter(|(_, id)| id.is_some_and(|id| ids.contains(&id))));
            if still.is_empty() {
                break;
            }
            (stayed, dumps) = (still, dumps + 1);
        }
        // Of virtual threads that were only counted, it is not known which stayed.
        let (count, threads) = (stayed.len() as u64, stayed.iter().map(|&(name, _)| name.clone()).collect());
        all.extend((dumps > 1).then(|| Stuck { dumps, group: Group { count, threads, ..group.clone() } }));
    }
    all.sort_by_key(|it| Reverse((it.dumps, it.group.count)));
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_thread_that_waits_for_a_connection_is_not_idle() {
        let taking = "java.util.concurrent.SynchronousQueue.poll(SynchronousQueue.java:9)";
        assert!(super::is_idle(&[taking, "shop.Mailer.run(Mailer.java:3)"]));
        assert!(!super::is_idle(&[taking, "db.Pool.getConnection(Pool.java:7)", "shop.Cart.load(Cart.java:3)"]));
    }
}
