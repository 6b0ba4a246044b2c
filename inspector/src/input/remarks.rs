//! The losses and warnings of a job, and whom to tell as it goes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use super::time::Misses;
use crate::error::{Error, ErrorKind, Result};
use crate::mutex::lock;

/// Beyond this many, losses are counted and not listed.
const LOSSES_LISTED: usize = 20;

/// File, chunk, offset and message: the same order on any number of threads, and each loss once.
type LossKey = (usize, Option<usize>, Option<u64>, String);

type OnLoss = dyn Fn(&jfrkit_decoder::Error) + Send + Sync;

#[derive(Default)]
pub(crate) struct Remarks {
    losses: Mutex<BTreeMap<LossKey, jfrkit_decoder::Error>>,
    warnings: Mutex<Vec<String>>,
    /// Those that the job's own output holds.
    pub(crate) in_output: Mutex<BTreeSet<String>>,
    pub(super) misses: Mutex<Misses>,
    pub(crate) is_cancelled: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    pub(crate) on_progress: Option<Box<dyn Fn(u64) + Send + Sync>>,
    pub(crate) on_loss: Option<Box<OnLoss>>,
}

impl Remarks {
    pub(super) fn lose(&self, file: usize, error: jfrkit_decoder::Error) {
        let key = (file, error.chunk(), error.offset(), error.to_string());
        if let (None, Some(report)) = (lock(&self.losses).insert(key, error.clone()), &self.on_loss) {
            report(&error);
        }
    }

    pub(crate) fn take_losses_of(&self, other: &Self) {
        lock(&self.losses).append(&mut lock(&other.losses));
    }

    pub(crate) fn losses(&self) -> Vec<jfrkit_decoder::Error> {
        lock(&self.losses).values().cloned().collect()
    }

    pub(crate) fn losses_in_words(&self) -> Vec<String> {
        let losses = self.losses();
        let rest = losses.len().checked_sub(LOSSES_LISTED).filter(|&rest| rest > 0);
        let rest = rest.map(|rest| format!("and {rest} more losses; `jfrkit validate` lists them"));
        losses.iter().take(LOSSES_LISTED).map(ToString::to_string).chain(rest).collect()
    }

    pub(crate) fn warn(&self, warning: String) {
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).clone()
    }

    /// The warning, if the time range missed all the recordings.
    pub(crate) fn missed_range(&self) -> Option<String> {
        lock(&self.misses).warning()
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        match &self.is_cancelled {
            Some(is_cancelled) if is_cancelled() => Err(Error::of_kind(ErrorKind::Cancelled, "the job was cancelled")),
            _ => Ok(()),
        }
    }
}
