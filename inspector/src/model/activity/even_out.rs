//! Takes the luck out of the weights of `jdk.ObjectAllocationSample`, for comparisons.
//!
//! A sample weighs all that its thread allocated since its last one. One that follows a pause of the rate limiter can
//! therefore weigh a hundred times the usual, whatever its own stack allocates. Left as they are, a few such samples
//! decide a method's share.

use foldhash::HashMap;

/// The most that a sample may weigh, in times the mean of its thread.
const MOST: f64 = 3.0;

pub(super) struct Allocation {
    pub(super) thread: usize,
    pub(super) stack: usize,
    pub(super) weight: u64,
}

/// Spreads what heavy samples have too much over their thread, whose total stays.
pub(super) fn even_out(samples: &mut [&mut Allocation]) {
    samples.sort_by_key(|sample| sample.thread);
    for thread in samples.chunk_by_mut(|a, b| a.thread == b.thread) {
        let cap = MOST * thread.iter().map(|sample| sample.weight as f64).sum::<f64>() / thread.len() as f64;
        // A stack whose samples are mostly heavy allocates large objects, and has earned its weight.
        let mut heavy_over_light = HashMap::<usize, i64>::default();
        for sample in thread.iter() {
            *heavy_over_light.entry(sample.stack).or_default() += if sample.weight as f64 > cap { 1 } else { -1 };
        }
        let mut lucky: Vec<_> = thread.iter_mut().filter(|sample| heavy_over_light[&sample.stack] < 2).collect();
        let (all, capped) = lucky
            .iter()
            .map(|sample| sample.weight as f64)
            .fold((0.0, 0.0), |sum, weight| (sum.0 + weight, sum.1 + weight.min(cap)));
        if capped < all {
            lucky
                .iter_mut()
                .for_each(|sample| sample.weight = ((sample.weight as f64).min(cap) * all / capped).round() as u64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The weight of stacks 0 and 1, from one thread's samples.
    fn evened(samples: impl IntoIterator<Item = (usize, u64)>) -> [u64; 2] {
        let sample = |(stack, weight)| Allocation { thread: 1, stack, weight };
        let mut samples: Vec<_> = samples.into_iter().map(sample).collect();
        even_out(&mut Vec::from_iter(&mut samples));
        [0, 1].map(|stack| samples.iter().filter(|sample| sample.stack == stack).map(|sample| sample.weight).sum())
    }

    #[test]
    fn luck_is_spread_and_large_objects_are_not() {
        let usual = || (0..200).map(|index| (index % 2, 1000));
        let [one, other] = evened(usual().chain([(1, 200_000)]));
        assert!((one + other).abs_diff(400_000) < 200 && other < one * 11 / 10, "{one} {other}");
        assert_eq!(evened([(0, 1000); 200].into_iter().chain([(1, 200_000); 3])), [200_000, 600_000]);
    }
}
