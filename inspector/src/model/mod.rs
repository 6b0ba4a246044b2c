//! What a process did: each sample and wait, the accounts of its threads' time, its vital signs and its thread dumps.
//!
//! ```text
//! events ──activity──> records ──doing──> states ──accounts──> where the time went
//! ```

pub(crate) mod accounts;
pub(crate) mod activity;
pub(crate) mod awaits;
pub(crate) mod code;
pub(crate) mod doing;
pub(crate) mod dumps;
pub(crate) mod facts;
pub(crate) mod process;
mod secrets;
pub(crate) mod signal;
pub(crate) mod stretches;
pub(crate) mod vitals;

use std::hash::Hash;

use foldhash::HashMap;

/// The sum for each key, the greatest first.
pub(crate) fn ranked<Key: Copy + Eq + Hash + Ord>(weights: impl Iterator<Item = (Key, f64)>) -> Vec<(Key, f64)> {
    let mut sums = HashMap::<Key, f64>::default();
    weights.for_each(|(key, weight)| *sums.entry(key).or_default() += weight);
    let mut sums = Vec::from_iter(sums.into_iter().filter(|&(_, sum)| sum > 0.0));
    sums.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    sums
}
