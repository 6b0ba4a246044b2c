//! Keeps the number of samples bounded, whatever the length of a recording.
//!
//! Light samples are laid end to end, and one is kept at every step of a fixed weight, which it then stands for. So the
//! total over any stretch of time stays right to within a step, and each stack keeps its expected share.

use super::{Activity, Amount};

pub(crate) struct Thinner {
    step: u64,
    /// The weight that has gone by since the last sample was kept.
    passed: u64,
}

impl Thinner {
    /// Leaves at most `most` of `samples`, which all weigh the same kind of thing. `None` if they are few enough.
    pub(crate) fn to<'a>(most: usize, samples: impl Iterator<Item = &'a Activity>) -> Option<Self> {
        let add = |(count, sum): (usize, u64), sample: &Activity| (count + 1, sum.saturating_add(sample.amount.weight));
        let (count, weight) = samples.fold((0, 0), add);
        let step = weight.div_ceil(most as u64).max(1);
        (count > most).then_some(Self { step, passed: step / 2 })
    }

    /// Whether the sample stays. If so, it may now weigh more.
    #[inline]
    pub(crate) fn keeps(&mut self, amount: &mut Amount) -> bool {
        let Amount { samples, weight, greatest, .. } = *amount;
        if weight >= self.step {
            return true;
        }
        self.passed += weight;
        let Some(rest) = self.passed.checked_sub(self.step).filter(|_| weight > 0) else { return false };
        let samples = (samples as f64 * self.step as f64 / weight as f64).round() as u64;
        (self.passed, *amount) = (rest, Amount { samples, greatest, ..Amount::one(self.step) });
        true
    }
}

/// Thins samples as they go by, before their stacks are read. The step follows their mean weight so far.
pub(super) struct RunningThinner {
    thinner: Thinner,
    /// One in this many samples of the mean weight stays.
    stride: f64,
    seen: u64,
    weight: f64,
}

impl RunningThinner {
    /// The step changes after this many samples, and the first so many all stay.
    const ROUND: u64 = 256;

    /// Leaves about `most` of `count` samples. `None` if they are few enough.
    pub(super) fn to(most: u64, count: u64) -> Option<Self> {
        let (thinner, stride) = (Thinner { step: 0, passed: 0 }, count as f64 / most as f64);
        (count > most).then_some(Self { thinner, stride, seen: 0, weight: 0.0 })
    }

    #[inline]
    pub(super) fn keeps(&mut self, amount: &mut Amount) -> bool {
        (self.seen, self.weight) = (self.seen + 1, self.weight + amount.weight as f64);
        if self.seen.is_multiple_of(Self::ROUND) {
            self.thinner.step = ((self.stride * self.weight / self.seen as f64) as u64).min(u64::MAX / 4);
        }
        self.thinner.keeps(amount)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_that_stands_for_others_stays_as_uncertain_when_it_is_counted() {
        let (mut thinner, mut kept) = (Thinner { step: 200, passed: 195 }, Amount::one(10));
        assert!(thinner.keeps(&mut kept));
        assert_eq!((kept.counted().weight, kept.counted().squares), (20, 400.0));
        assert_eq!([10, 30, 20].map(Amount::one).into_iter().sum::<Amount>().counted().squares, 3.0);
    }
}
