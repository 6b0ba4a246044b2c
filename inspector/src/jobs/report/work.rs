//! What some threads mostly did, for a sentence on those that others wait for.

use super::blame::Contrast;
use super::case::Case;
use super::finding::Finding;
use super::sighting::Sighting;
use super::words;
use crate::model::doing::Doing;
use crate::model::ranked;
use crate::output::document::Phrase;

/// So many of its methods are blamed before those of the threads that wait.
const METHODS_BLAMED: usize = 2;

pub(super) struct Work<'c> {
    pub(super) doing: Doing,
    pub(super) sightings: Vec<&'c Sighting>,
    /// The mean number at this work.
    pub(super) threads: f64,
    pub(super) site: &'c str,
    pool: &'c str,
    methods: Vec<String>,
}

impl<'c> Work<'c> {
    /// The state and the site that have most of the time of `candidates`.
    pub(super) fn heaviest(case: &'c Case, contrast: &Contrast<'c>, candidates: &[&'c Sighting]) -> Option<Self> {
        let seconds = |it: &Sighting| case.seconds_in(it, &contrast.times);
        let &((doing, site), _) =
            ranked(candidates.iter().filter_map(|it| Some(((it.doing, it.site?), seconds(it))))).first()?;
        let sightings =
            Vec::from_iter(candidates.iter().copied().filter(|it| it.doing == doing && it.site == Some(site)));
        let methods = [case.name(site).to_owned()].into_iter().filter(|_| contrast.sites(&sightings).is_empty());
        Some(Self {
            doing,
            threads: case.threads_in(&sightings, &contrast.times),
            site: case.name(site),
            pool: ranked(sightings.iter().map(|it| (case.pool_of(it), seconds(it)))).first()?.0,
            methods: methods.chain(contrast.methods(&sightings)).take(METHODS_BLAMED).collect(),
            sightings,
        })
    }

    /// As in "…, 2 threads of pool-* were sleeping in Feed.await."
    pub(super) fn sentence(&self, opening: &str) -> Phrase {
        let (who, was) = match self.threads.round() {
            ..=1.0 => ("a thread".to_owned(), "was"),
            threads => (words::threads(threads), "were"),
        };
        let doing = format!(" {was} {} in ", self.doing.words());
        Phrase::from(format!("{opening} {who} of ")).name(self.pool).words(doing).name(self.site).words(".")
    }

    pub(super) fn methods(&self) -> impl Iterator<Item = String> {
        self.methods.iter().cloned()
    }

    /// Takes in the findings that tell of this same work.
    pub(super) fn told_by(&self, finding: Finding) -> Finding {
        let kinds: &[_] = match self.doing {
            Doing::Running | Doing::RunningNative => &["cpu", "allocation"],
            Doing::AwaitingPeer | Doing::AwaitingFile => &["io"],
            _ => &["waiting"],
        };
        kinds.iter().fold(finding, |finding, kind| finding.explaining(kind, Some(self.site)))
    }
}
