//! Threads that wait in one place, as the findings of locks and of pools both describe them.

use super::blame::{Contrast, distinct};
use super::case::Case;
use super::holders::Holder;
use super::sighting::Sighting;
use crate::model::signal::Episode;

/// So many of the holder's methods are blamed before the waiters'.
const HOLDERS_METHODS: usize = 2;

pub(super) struct Queue {
    /// The method that they wait in, if that is known.
    pub(super) site: Vec<String>,
    /// In seconds.
    pub(super) longest_wait: f64,
    waiters_methods: Vec<String>,
}

impl Queue {
    pub(super) fn of<'c>(case: &'c Case, waits: &[&Sighting], contrast: &Contrast<'c>) -> Self {
        Self {
            site: Vec::from_iter(waits[0].site.map(|site| case.name(site).to_owned())),
            longest_wait: waits.iter().map(|wait| wait.weight / wait.count).fold(0.0, f64::max),
            waiters_methods: contrast.methods(waits),
        }
    }

    pub(super) fn figures(&self, episode: &Episode) -> [(&'static str, f64); 3] {
        [
            ("waiting_threads", episode.level),
            ("usual_waiting_threads", episode.usual),
            ("longest_wait", self.longest_wait),
        ]
    }

    /// The methods to blame, the likeliest first.
    pub(super) fn suspects(self, holder: Option<&Holder<'_>>) -> Vec<String> {
        let held = holder.into_iter().flat_map(|holder| holder.methods.iter().take(HOLDERS_METHODS).cloned());
        distinct(held.chain(self.site).chain(self.waiters_methods))
    }
}
