//! Values over time, in bounded memory.

use std::ops::Range;

/// Bins are a power of two of nanoseconds wide, from 67 ms on, and double whenever there are too many. Once they are half
/// a second wide there may be many more, so that a day keeps its seconds.
const FINEST_WIDTH_BITS: u32 = 26;
const MAX_FINE_BINS: usize = 2048;
const FINE_DOUBLINGS: u32 = 3;
const MAX_BINS: usize = 1 << 17;
const MAX_COARSE_BINS: usize = 1 << 13;

/// The values of one short stretch of time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bin {
    /// The time of the last value, in nanoseconds since the Unix epoch.
    pub(crate) time: i64,
    pub(crate) count: u64,
    pub(crate) sum: f64,
    pub(crate) least: f64,
    pub(crate) greatest: f64,
}

impl Bin {
    fn one(time: i64, value: f64) -> Self {
        Self { time, count: 1, sum: value, least: value, greatest: value }
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.time = self.time.max(other.time);
        self.count += other.count;
        self.sum += other.sum;
        self.least = self.least.min(other.least);
        self.greatest = self.greatest.max(other.greatest);
    }

    pub(crate) fn mean(&self) -> f64 {
        self.sum / self.count.max(1) as f64
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    doublings: u32,
    is_coarse: bool,
    /// In the order of time.
    bins: Vec<Bin>,
}

impl Series {
    pub(crate) const EMPTY: &Self = &Self { doublings: 0, is_coarse: false, bins: Vec::new() };

    /// A series that keeps the seconds of an hour, and not of a day.
    pub(super) fn coarse() -> Self {
        Self { is_coarse: true, ..Self::default() }
    }

    fn bits(&self) -> u32 {
        FINEST_WIDTH_BITS + self.doublings
    }

    fn most_bins(&self) -> usize {
        match self.doublings < FINE_DOUBLINGS {
            true => MAX_FINE_BINS,
            false if self.is_coarse => MAX_COARSE_BINS,
            false => MAX_BINS,
        }
    }

    #[inline]
    fn add_bin(&mut self, bin: Bin) {
        let bits = self.bits();
        match self.bins.binary_search_by_key(&(bin.time >> bits), |known| known.time >> bits) {
            Ok(at) => self.bins[at].add(bin),
            Err(at) => self.bins.insert(at, bin),
        }
        if self.bins.len() > self.most_bins() {
            self.widen();
        }
    }

    #[cold]
    fn widen(&mut self) {
        self.doublings += 1;
        join_alike(&mut self.bins, FINEST_WIDTH_BITS + self.doublings);
    }

    #[inline]
    pub(super) fn add(&mut self, time: i64, value: f64) {
        self.add_bin(Bin::one(time, value));
    }

    /// Adds the length of `span` in seconds. It is counted where it starts, and its sum is spread over the bins that it
    /// covers.
    pub(super) fn add_span(&mut self, span: Range<i64>) {
        let seconds = |from: i64, to: i64| to.saturating_sub(from).max(0) as f64 / 1e9;
        while span.end.saturating_sub(span.start) >> self.bits() > self.most_bins() as i64 {
            self.widen();
        }
        let mut bin = Bin::one(span.start, seconds(span.start, span.end));
        loop {
            let next = ((bin.time >> self.bits()) + 1).saturating_mul(1 << self.bits());
            self.add_bin(Bin { sum: seconds(bin.time, next.min(span.end)), ..bin });
            if next >= span.end {
                return;
            }
            bin = Bin { time: next, count: 0, sum: 0.0, least: f64::INFINITY, greatest: 0.0 };
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        while self.doublings < other.doublings {
            self.widen();
        }
        let (bits, mut bins) = (self.bits(), other.bins);
        let (Some(first), Some(last)) = (bins.first(), bins.last()) else { return };
        let after = |bound: i64| self.bins.partition_point(|bin| bin.time >> bits <= bound);
        let overlap = after((first.time >> bits) - 1)..after(last.time >> bits);
        bins.extend_from_slice(&self.bins[overlap.clone()]);
        bins.sort_by_key(|bin| bin.time);
        join_alike(&mut bins, bits);
        self.bins.splice(overlap, bins);
        while self.bins.len() > self.most_bins() {
            self.widen();
        }
    }

    /// In the order of time.
    pub(crate) fn bins(&self) -> impl DoubleEndedIterator<Item = &Bin> + Clone {
        self.bins.iter()
    }

    pub(crate) fn count(&self) -> u64 {
        self.bins().map(|bin| bin.count).sum()
    }
}

fn join_alike(bins: &mut Vec<Bin>, width_bits: u32) {
    bins.dedup_by(|later, kept| {
        let is_alike = later.time >> width_bits == kept.time >> width_bits;
        if is_alike {
            kept.add(*later);
        }
        is_alike
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: i64 = 1_000_000_000;

    #[test]
    fn a_long_series_keeps_its_totals_in_few_bins() {
        let (mut first, mut second) = (Series::default(), Series::default());
        (0..100_000).for_each(|at| first.add(at * SECOND, 2.0));
        second.add_span(5 * SECOND..86_405 * SECOND);
        first.merge(second);
        assert!((90_000..=MAX_BINS).contains(&first.bins().count()));
        assert_eq!(first.count(), 100_001);
        assert_eq!(first.bins().map(|bin| bin.sum).sum::<f64>().round(), 286_400.0);
        assert_eq!(first.bins().map(|bin| bin.greatest).fold(0.0, f64::max), 86_400.0);
    }
}
