//! Finds who had what others waited for: the work that grew in the same window.

use super::blame::Contrast;
use super::case::Case;
use super::sighting::Sighting;
use crate::model::doing::Doing;
use crate::model::ranked;
use crate::output::document::Phrase;

/// What a thread can do while it holds something.
const WORK: [Doing; 5] =
    [Doing::Running, Doing::RunningNative, Doing::Sleeping, Doing::AwaitingPeer, Doing::AwaitingFile];
/// A holder is at work nearly all the time. Thresholds and sampling hide much of that, but not all.
const LEAST_THREADS: f64 = 0.05;
const CANDIDATES: usize = 3;

pub(super) struct Holder<'c> {
    pub(super) doing: Doing,
    pub(super) activities: Vec<&'c Sighting>,
    /// The mean number of threads at this work, beyond the usual.
    pub(super) threads: f64,
    pub(super) pool: &'c str,
    /// Whether some of its code does not run at other times.
    pub(super) is_new: bool,
    pub(super) site: &'c str,
    pub(super) methods: Vec<String>,
}

impl Holder<'_> {
    pub(super) fn sentence(&self) -> Phrase {
        let who = match self.threads.round() {
            ..=1.0 => "The likely holder is the thread ".to_owned(),
            threads => format!("The likely holders are {threads} threads "),
        };
        Phrase::from(who).name(self.pool).words(format!(", {} in ", self.doing.words())).name(self.site).words(".")
    }
}

/// The likeliest first. `likelihood` multiplies the time of an activity.
pub(super) fn holders<'c>(
    case: &'c Case,
    contrast: &Contrast<'c>,
    likelihood: impl Fn(&Sighting) -> f64,
) -> Vec<Holder<'c>> {
    let work = case.of_any(&WORK);
    let scores =
        ranked(work.iter().filter_map(|it| Some(((it.doing, it.site?), contrast.excess(it) * likelihood(it)))));
    let holders = scores.into_iter().take(CANDIDATES).filter_map(|((doing, site), _)| {
        let activities = Vec::from_iter(case.of(doing).iter().filter(|it| it.site == Some(site)));
        let threads = Some(activities.iter().map(|it| contrast.excess(it)).sum()).filter(|&it| it >= LEAST_THREADS)?;
        Some(Holder {
            doing,
            threads,
            pool: ranked(activities.iter().map(|it| (case.pool_of(it), contrast.inside(it)))).first()?.0,
            is_new: !contrast.new_among(&contrast.chain(&activities, site)).is_empty(),
            site: case.name(site),
            methods: contrast.methods(&activities),
            activities,
        })
    });
    holders.collect()
}
