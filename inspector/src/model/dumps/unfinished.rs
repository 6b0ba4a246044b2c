//! The waits that had not ended by the last thread dump, and so have no event.

use foldhash::HashMap;

use super::{DumpedThread, Dumps};
use crate::jvm::source::Source;
use crate::jvm::stacks::{StackId, Stacks};
use crate::model::accounts::Ledger;
use crate::model::activity::{Activity, Amount};

/// A thread that used less CPU time than this between two dumps never woke up.
const ASLEEP_SECONDS: f64 = 0.002;

/// One dump cannot tell a wait of milliseconds from one of hours, but two can.
fn has_not_moved(earlier: &DumpedThread, later: &DumpedThread) -> bool {
    let cpu_seconds = earlier.cpu_and_age.zip(later.cpu_and_age).map(|(earlier, later)| later[0] - earlier[0]);
    earlier.methods == later.methods && cpu_seconds.is_some_and(|seconds| seconds < ASLEEP_SECONDS)
}

impl Dumps {
    /// The stack of a main thread that stays in one read throughout, as when a server runs until someone presses a key.
    pub(crate) fn main_thread_at_the_console(&self, stacks: &mut Stacks) -> Option<StackId> {
        let [first, .., last] = &self.kept[..] else { return None };
        let [earlier, later] = [first, last].map(|dump| dump.threads.iter().find(|thread| thread.name == "main"));
        let (earlier, later) = (earlier?, later?);
        let reads = later.methods.first()?.starts_with("java.io.FileInputStream.read");
        // JDK 8 does not tell a thread's CPU time, but reading a file is not all that any thread does.
        let stays = has_not_moved(earlier, later)
            || (later.cpu_and_age.is_none()
                && self.kept.iter().all(|it| it.threads.iter().any(|it| it.methods == later.methods)));
        (reads && stays).then(|| later.stack(stacks))
    }

    pub(crate) fn unfinished_waits(&self, ledger: &Ledger, stacks: &mut Stacks) -> Vec<Activity> {
        let Some(last) = &self.last_in_range else { return Vec::new() };
        let threads = HashMap::from_iter(last.threads.iter().filter_map(|thread| Some((thread.id?, thread))));
        let mut still_since = HashMap::default();
        for dump in self.kept.iter().rev().filter(|dump| dump.time < last.time) {
            let is_still =
                |it: &&DumpedThread| it.id.and_then(|id| threads.get(&id)).is_some_and(|now| has_not_moved(it, now));
            still_since.extend(dump.threads.iter().filter(is_still).map(|thread| (thread.id, dump.time)));
        }
        // A thread in native code is sampled.
        let waits =
            last.activities(stacks).into_iter().filter(|it| it.subject.is_some() && it.source != Source::Native);
        let since_it_began = |wait: Activity| {
            let id = stacks.threads[wait.thread].id;
            let time = ledger.fell_silent(id?, wait.end).or(still_since.get(&id).copied())?;
            Some(Activity { time, amount: Amount::one(wait.end.abs_diff(time)), ..wait })
        };
        waits.filter_map(since_it_began).collect()
    }
}
