//! What thread dumps add to the accounts: the waits that left no event, and the CPU time that samples missed.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::entry::{Entry, Evidence};
use super::ledger::{Ledger, Life};
use crate::jvm::source::Source;
use crate::model::activity::{Activity, Amount};
use crate::model::doing::{Classifier, LONG_WAIT_NANOS};
use crate::model::dumps::{Dump, Dumps};

/// A thread whose remainder is a smaller share of its life may owe it to the luck of sampling.
const REAL_REMAINDER: f64 = 0.05;
/// The CPU time between two dumps counts only if this share of the time between them was recorded.
const COVERED: f64 = 0.95;

/// What the threads were doing in each of the [kept](Dumps::kept) dumps.
pub(crate) type Glimpses = Vec<Vec<Activity>>;

pub(super) fn add_dumps(
    ledger: &Ledger,
    (dumps, glimpses): (&Dumps, &Glimpses),
    stopped: f64,
    classifier: &mut Classifier<'_>,
    groups: &mut HashMap<usize, Evidence>,
) {
    let mut by_thread = BTreeMap::<i64, Vec<(usize, &Activity)>>::new();
    for (position, glimpse) in glimpses.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |it| (at, it))) {
        by_thread
            .entry(classifier.stacks.threads[glimpse.thread].id.unwrap_or(0))
            .or_default()
            .push((position, glimpse));
    }
    let usages = |dump: &Dump| HashMap::from_iter(dump.threads.iter().filter_map(|it| it.id.zip(it.cpu_and_age)));
    let [first, last] =
        [dumps.kept.first(), dumps.kept.last()].map(|dump| dump.map(|it| usages(it)).unwrap_or_default());
    let between = dumps.kept.first().zip(dumps.kept.last()).map_or(0..0, |(first, last)| first.time..last.time);
    let covers_the_dumps =
        ledger.recorded.nanos_in(&between) as f64 > COVERED * between.end.abs_diff(between.start) as f64;
    let without_code = dumps.kept.iter().flat_map(|dump| &dump.threads).filter(|thread| thread.methods.is_empty());
    let without_code = HashSet::from_iter(without_code.filter_map(|thread| thread.id));
    for (id, life) in &ledger.lives {
        let seen = by_thread.remove(id).unwrap_or_default();
        if seen.is_empty() && (life.seen.is_none() || without_code.contains(id)) {
            continue;
        }
        let evidence = groups.entry(life.group).or_default();
        if let Some([cpu, age]) = last.get(id).filter(|_| covers_the_dumps) {
            let [earlier_cpu, earlier_age] = first.get(id).copied().unwrap_or_default();
            let seconds =
                ((cpu - earlier_cpu) / (age - earlier_age)).clamp(0.0, 1.0).max(0.0) * ledger.seconds_lived(life);
            evidence.cpu_seconds += seconds;
            evidence.user_seconds += seconds * (life.load[0] / (life.load[0] + life.load[1])).max(0.0);
        }
        add_glimpses(ledger, life, &seen, glimpses.len(), stopped, classifier, evidence);
    }
}

/// `seen` is what the thread did in some of so many dumps, each with the dump's position.
fn add_glimpses(
    ledger: &Ledger,
    life: &Life,
    seen: &[(usize, &Activity)],
    dumps: usize,
    stopped: f64,
    classifier: &mut Classifier<'_>,
    evidence: &mut Evidence,
) {
    let mut rest = ledger.seconds_lived(life) - life.recorded;
    let mut lasting = 0.0;
    for &(position, glimpse) in seen {
        // A thread in native code is sampled, unless the sampler never came to it.
        let is_unsampled = glimpse.source != Source::Native;
        let silence = match &life.seen {
            None if position + 1 == dumps => life.span.clone(),
            Some(seen) if position + 1 == dumps && is_unsampled && seen.end <= glimpse.time => seen.end..life.span.end,
            Some(seen) if position == 0 && is_unsampled && glimpse.time <= seen.start => life.span.start..seen.start,
            _ => continue,
        };
        let nanos = ledger.recorded.nanos_in(&silence);
        let amount = Amount::one(if life.seen.is_none() { nanos.max(LONG_WAIT_NANOS) } else { nanos });
        let entry = Entry::of(&Activity { amount, ..*glimpse }, nanos as f64 / 1e9, classifier);
        lasting += entry.seconds;
        evidence.unrecorded.push(Entry { is_inferred: true, ..entry });
    }
    rest = ((rest - lasting) * (1.0 - stopped) - life.sampled).max(0.0);

    let blocked = Vec::from_iter(seen.iter().map(|it| it.1).filter(|it| it.source != Source::Native));
    // The chance that a glimpse of this thread caught a short wait, and not one that is counted above.
    let chance = rest / (rest + life.recorded + lasting).max(f64::MIN_POSITIVE);
    if rest >= REAL_REMAINDER * ledger.seconds_lived(life) {
        evidence.glimpses += chance * blocked.len() as f64;
    }
    let guesses = blocked.iter().map(|glimpse| Entry::of(glimpse, rest * chance / blocked.len() as f64, classifier));
    evidence.guesses.extend(guesses.filter(|it| it.seconds > 0.0).map(|entry| Entry { is_inferred: true, ..entry }));
}
