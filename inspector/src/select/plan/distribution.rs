//! The values of a field, for percentiles, in bounded memory.

/// Up to this many distinct values are kept exactly.
const EXACT_VALUES: usize = 1 << 18;
/// Beyond that, values are rounded up to this many bits, which is within 0.013%.
const SIGNIFICANT_BITS: u32 = 13;
/// Fewer values are not worth an allocation of their own.
const VALUES_OF_A_PIECE: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Distribution {
    /// Ascending distinct values, each with its count.
    runs: Vec<(f64, u64)>,
    unsorted: Vec<f64>,
    /// More unsorted values, as merging brought them. One growing vector would touch twice the memory.
    pieces: Vec<Box<[f64]>>,
    values_in_pieces: usize,
    rounded: bool,
}

impl Distribution {
    #[inline]
    pub(crate) fn add(&mut self, value: f64) {
        self.unsorted.push(value);
        if self.unsorted.len() >= EXACT_VALUES {
            self.settle();
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        if !other.runs.is_empty() {
            self.rounded |= other.rounded;
            self.runs.extend(other.runs);
            self.settle();
        }
        self.values_in_pieces += other.values_in_pieces;
        self.pieces.extend(other.pieces);
        if other.unsorted.len() >= VALUES_OF_A_PIECE {
            self.values_in_pieces += other.unsorted.len();
            self.pieces.push(other.unsorted.into());
        } else {
            self.unsorted.extend(other.unsorted);
        }
        if self.unsorted.len() + self.values_in_pieces >= EXACT_VALUES {
            self.settle();
        }
    }

    fn join_pieces(&mut self) {
        self.unsorted.reserve_exact(std::mem::take(&mut self.values_in_pieces));
        self.pieces.drain(..).for_each(|piece| self.unsorted.extend_from_slice(&piece));
    }

    /// Sorts what has been added. [`nearest_rank`](Self::nearest_rank) needs this first.
    pub(crate) fn settle(&mut self) {
        self.join_pieces();
        self.unsorted.sort_unstable_by(f64::total_cmp);
        self.runs.extend(self.unsorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u64)));
        self.unsorted.clear();
        self.runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.join_equal_runs();
        self.rounded |= self.runs.len() > EXACT_VALUES;
        if let Some(&(greatest, _)) = self.runs.last().filter(|_| self.rounded) {
            self.runs.iter_mut().for_each(|(value, _)| *value = round_up(*value).min(greatest));
            self.join_equal_runs();
        }
    }

    fn join_equal_runs(&mut self) {
        self.runs.dedup_by(|later, kept| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0 };
            later.0 == kept.0
        });
    }

    fn count(&self) -> u64 {
        self.runs.iter().map(|&(_, count)| count).sum()
    }

    /// The value at a rank from 1, or else the nearest that there is.
    fn at(&self, rank: u64) -> Option<f64> {
        let mut passed = 0;
        let reaches = |&&(_, count): &&(f64, u64)| {
            passed += count;
            passed >= rank
        };
        self.runs.iter().find(reaches).or(self.runs.last()).map(|&(value, _)| value)
    }

    /// The least value that `percent` of all values do not exceed.
    pub(crate) fn nearest_rank(&self, percent: f64) -> Option<f64> {
        self.at(rank_of(percent, self.count()))
    }

    /// The same for one that has not been settled. Finding one value is much quicker than sorting all.
    pub(super) fn into_nearest_rank(mut self, percent: f64) -> Option<f64> {
        self.join_pieces();
        if self.runs.is_empty() && !self.unsorted.is_empty() {
            let count = self.unsorted.len() as u64;
            let place = rank_of(percent, count).clamp(1, count) as usize - 1;
            return Some(*self.unsorted.select_nth_unstable_by(place, f64::total_cmp).1);
        }
        self.settle();
        self.nearest_rank(percent)
    }

    /// Between the two values around the rank `percent` of (count + 1).
    pub(super) fn into_interpolated(mut self, percent: f64) -> Option<f64> {
        self.settle();
        let rank = percent / 100.0 * (self.count() + 1) as f64;
        let (low, high) = (self.at(rank as u64)?, self.at(rank as u64 + 1)?);
        Some(if low == high || rank.fract() == 0.0 { low } else { low + rank.fract() * (high - low) })
    }
}

fn rank_of(percent: f64, count: u64) -> u64 {
    // In integers, since 99.9% of 1,000 is a little over 999 in floating point.
    let billionths = (percent * 1e7).round() as u128;
    (billionths * u128::from(count)).div_ceil(1_000_000_000) as u64
}

fn round_up(value: f64) -> f64 {
    let dropped = (1u64 << (52 - SIGNIFICANT_BITS)) - 1;
    f64::from_bits((value.to_bits() + if value > 0.0 { dropped } else { 0 }) & !dropped)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl IntoIterator<Item = u32>) -> Distribution {
        let mut distribution = Distribution::default();
        values.into_iter().for_each(|value| distribution.add(value.into()));
        distribution.settle();
        distribution
    }

    #[test]
    fn ranks_are_exact() {
        let thousand = of((1..=1000).rev());
        let ranks = [0.01, 50.0, 99.0, 99.9, 99.91, 100.0].map(|percent| thousand.nearest_rank(percent).unwrap());
        assert_eq!(ranks, [1.0, 500.0, 990.0, 999.0, 1000.0, 1000.0]);
        let unsettled = Distribution { unsorted: (1..=1000).rev().map(f64::from).collect(), ..Distribution::default() };
        let selected =
            [0.01, 50.0, 99.0, 99.9, 99.91, 100.0].map(|it| unsettled.clone().into_nearest_rank(it).unwrap());
        assert_eq!(selected, ranks);
        assert_eq!(of([10, 20, 30, 40]).into_interpolated(50.0), Some(25.0));
        assert_eq!(of([]).nearest_rank(50.0), None);
    }

    #[test]
    fn merged_pieces_of_any_size_all_count() {
        let unsettled = |values: std::ops::Range<u32>| Distribution {
            unsorted: values.map(f64::from).collect(),
            ..Distribution::default()
        };
        let (mut all, mut later) = (unsettled(1..10), unsettled(10..20));
        later.merge(unsettled(20..500));
        all.merge(later);
        all.merge(unsettled(500..1001));
        assert_eq!([1.0, 25.0, 99.0].map(|it| all.clone().into_nearest_rank(it).unwrap()), [10.0, 250.0, 990.0]);
        assert_eq!(all.into_interpolated(50.0), Some(500.5));
    }

    #[test]
    fn many_values_take_bounded_memory_and_round_up() {
        let mut all = of(1..=400_000);
        all.merge(of(400_001..=600_000));
        all.settle();
        assert!(all.runs.len() < 70_000);
        assert!((594_000.0..594_078.0).contains(&all.nearest_rank(99.0).unwrap()));
        assert_eq!(all.nearest_rank(100.0), Some(600_000.0));
    }
}
