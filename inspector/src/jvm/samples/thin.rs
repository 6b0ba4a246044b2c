//! Keeps the number of samples bounded, whatever the length of a recording.
//!
//! Light samples are laid end to end, and one is kept at every step of a fixed weight, which it then stands for. So the
//! total over any stretch of time stays right to within a step, and each stack keeps its expected share.

use super::{Amount, Sample};

pub(crate) struct Thinner {
    step: u64,
    /// The weight that has gone by since the last sample was kept.
    passed: u64,
}

impl Thinner {
    /// Leaves at most `most` of `samples`, which all weigh the same kind of thing. `None` if they are few enough.
    pub(crate) fn to<'a>(most: usize, samples: impl Iterator<Item = &'a Sample>) -> Option<Self> {
        let add = |(count, sum): (usize, u64), sample: &Sample| (count + 1, sum.saturating_add(sample.amount.weight));
        let (count, weight) = samples.fold((0, 0), add);
        let step = weight.div_ceil(most as u64).max(1);
        (count > most).then_some(Self { step, passed: step / 2 })
    }

    /// Whether the sample stays. If so, it may now weigh more.
    pub(crate) fn keeps(&mut self, sample: &mut Sample) -> bool {
        let Amount { samples, weight, .. } = sample.amount;
        if weight >= self.step {
            return true;
        }
        self.passed += weight;
        let Some(rest) = self.passed.checked_sub(self.step) else { return false };
        let samples = (samples as f64 * self.step as f64 / weight as f64).round() as u64;
        (self.passed, sample.amount) = (rest, Amount { samples, ..Amount::one(self.step) });
        true
    }
}
