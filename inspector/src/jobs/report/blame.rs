//! Compares some episodes with the rest of the recording, to find the code that made the difference.

use foldhash::{HashMap, HashSet};

use super::case::Case;
use super::sighting::{Basis, Sighting};
use crate::jvm::stacks::FrameId;
use crate::model::doing::Doing;
use crate::model::ranked;
use crate::model::signal::Times;

/// Code is new in some episodes if it is seen this many times as often there as elsewhere.
const NEW_CODE_FACTOR: f64 = 10.0;
/// Work that a fault causes is still finishing, or already starting, for this many seconds around its episodes.
const MARGIN_SECONDS: f64 = 1.0;
/// A further site is named if it has this fraction of what the first has.
const FURTHER_SITE_SHARE: f64 = 0.25;
/// A site is to blame if its odds against the others are this many times its usual odds.
const ODDS_FACTOR: f64 = 2.0;
const METHODS_NAMED: usize = 5;

/// Some episodes, or the whole recording, beside the rest.
pub(super) struct Contrast<'c> {
    case: &'c Case,
    pub(super) times: Times,
    /// With their margins.
    wide: Times,
    pub(super) seconds: f64,
    seconds_elsewhere: f64,
}

impl<'c> Contrast<'c> {
    pub(super) fn new(case: &'c Case, when: Option<&Times>) -> Self {
        let times = case.times(when);
        let wide = times.widened(MARGIN_SECONDS);
        let seconds_elsewhere = case.axis.recorded(&case.axis.whole()) - case.axis.recorded(&wide);
        Self { case, seconds: case.axis.recorded(&times).max(f64::MIN_POSITIVE), times, wide, seconds_elsewhere }
    }

    fn has_elsewhere(&self) -> bool {
        self.seconds_elsewhere >= MARGIN_SECONDS
    }

    /// What an activity adds to the weight a second in the episodes.
    pub(super) fn inside(&self, activity: &Sighting) -> f64 {
        activity.weight * self.times.share_of(&activity.span) / self.seconds
    }

    pub(super) fn elsewhere(&self, activity: &Sighting) -> f64 {
        let share = 1.0 - self.wide.share_of(&activity.span);
        if self.has_elsewhere() { activity.weight * share / self.seconds_elsewhere } else { 0.0 }
    }

    pub(super) fn excess(&self, activity: &Sighting) -> f64 {
        self.inside(activity) - self.elsewhere(activity)
    }

    /// The number of events in the episodes.
    pub(super) fn count(&self, activities: &[&Sighting]) -> f64 {
        activities.iter().map(|it| it.count * self.times.share_of(&it.span)).sum()
    }

    /// The mean weight of an event in the episodes, and elsewhere.
    pub(super) fn means(&self, activities: &[&Sighting]) -> [Option<f64>; 2] {
        let mean = |share: &dyn Fn(&Sighting) -> f64| {
            let add = |(weight, count), it: &&Sighting| (weight + it.weight * share(it), count + it.count * share(it));
            let (weight, count) = activities.iter().filter(|it| it.basis == Basis::Event).fold((0.0, 0.0), add);
            (count > 0.0).then(|| weight / count)
        };
        [mean(&|it| self.times.share_of(&it.span)), mean(&|it| f64::from(self.wide.share_of(&it.span) == 0.0))]
    }

    /// The sites that have more in the episodes than elsewhere, by how much more.
    pub(super) fn sites(&self, activities: &[&Sighting]) -> Vec<(FrameId, f64)> {
        ranked(activities.iter().filter_map(|it| Some((it.site?, self.excess(it)))))
    }

    /// The share that a site has of `activities`, in the episodes and elsewhere.
    pub(super) fn shares(&self, activities: &[&Sighting], site: FrameId) -> [f64; 2] {
        [Self::inside, Self::elsewhere].map(|rate| {
            let own: f64 = activities.iter().filter(|it| it.site == Some(site)).map(|it| rate(self, it)).sum();
            own / activities.iter().map(|it| rate(self, it)).sum::<f64>().max(f64::MIN_POSITIVE)
        })
    }

    /// Whether a site did more than keep step with the others, as it would with more traffic.
    pub(super) fn outgrew_the_rest(&self, activities: &[&Sighting], site: FrameId) -> bool {
        let [share, usual] = self.shares(activities, site);
        share * (1.0 - usual) > ODDS_FACTOR * usual * (1.0 - share)
            || !self.new_among(&self.chain(activities, site)).is_empty()
    }

    /// The classes, peers or files that have more in the episodes than elsewhere.
    pub(super) fn subjects(&self, activities: &[&Sighting]) -> Vec<&'c str> {
        let subjects = ranked(activities.iter().filter_map(|it| Some((it.subject?, self.excess(it)))));
        subjects.into_iter().map(|(subject, _)| self.case.name(subject)).collect()
    }

    /// Those of `frames` that hardly ran outside the episodes, by all that was seen of them.
    pub(super) fn new_among(&self, frames: &[FrameId]) -> Vec<FrameId> {
        let mut counts = HashMap::<_, [f64; 2]>::default();
        for it in self.case.all().iter().filter(|it| it.doing != Doing::Idle && it.doing != Doing::Surviving) {
            let [inside, elsewhere] = counts.entry(it.callers).or_default();
            *inside += it.count * self.times.share_of(&it.span);
            *elsewhere += it.count * (1.0 - self.wide.share_of(&it.span));
        }
        let is_new = |frame: &FrameId| {
            let with_it = counts.iter().filter(|(stack, _)| self.case.code[**stack].own.contains(frame));
            let [inside, elsewhere] = with_it.fold([0.0; 2], |sum, (_, it)| [sum[0] + it[0], sum[1] + it[1]]);
            inside / self.seconds > NEW_CODE_FACTOR * elsewhere / self.seconds_elsewhere
        };
        frames.iter().copied().filter(|_| self.has_elsewhere()).filter(is_new).collect()
    }

    /// The own frames, innermost first, of the stack that has the most excess at `site`.
    pub(super) fn chain(&self, activities: &[&Sighting], site: FrameId) -> Vec<FrameId> {
        let at_site = activities.iter().filter(|it| it.site == Some(site));
        let heaviest = ranked(at_site.map(|it| (&self.case.code[it.callers].own[..], self.excess(it))));
        let mut named = HashSet::default();
        let own = heaviest.first().map_or(&[][..], |it| it.0).iter().copied();
        // A lambda says less than the methods around it.
        let telling = own.filter(|&frame| frame == site || !self.case.stacks.frames[frame].is_a_lambda());
        telling.filter(|&frame| named.insert(frame)).take(MAX_CHAIN).collect()
    }

    /// The methods behind the excess of `activities`, the likeliest first. Code that is new in the episodes comes before
    /// code that it calls and that always runs: first the innermost, then the outermost, which set it off.
    pub(super) fn methods(&self, activities: &[&Sighting]) -> Vec<String> {
        let sites = self.sites(activities);
        let Some(&(site, most)) = sites.first() else { return Vec::new() };
        let chain = self.chain(activities, site);
        let new = self.new_among(&chain);
        let further = sites[1..].iter().filter(|it| it.1 >= FURTHER_SITE_SHARE * most).map(|it| it.0);
        let ends = new.first().into_iter().chain(new.last()).copied();
        let frames = ends.chain(chain.iter().copied().take(2)).chain(further.take(1)).chain(chain.iter().copied());
        distinct(frames.map(|frame| self.case.name(frame).to_owned()))
    }
}

/// So many frames of a stack are candidates. Deep recursion would otherwise cost a pass for each.
const MAX_CHAIN: usize = 16;

/// The first few, each once. A Rust function and its closure, `shop.pay` and `shop::pay`, are one.
pub(super) fn distinct(methods: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut named = HashSet::default();
    methods.into_iter().filter(|method| named.insert(method.replace("::", "."))).take(METHODS_NAMED).collect()
}
