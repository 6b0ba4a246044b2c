//! Puts chunks on one clock. JDK 25 reads every chunk of a file with the clock of the first.

use std::ops::Range;

use foldhash::HashSet;
use jfrkit_decoder::TimeUnit;
use jfrkit_decoder::raw::Clock;
use jfrkit_format_spec::wire::Header;

use crate::jvm::clock::{NANOS_PER_SECOND, drift, to_ticks};

/// The headers of one JVM disagree by less than a millisecond.
const SAME_CLOCK_NANOS: u64 = 5_000_000;

/// The clock of a file that is being written.
pub(super) struct FileClock {
    /// Whether ticks must be nanoseconds and agree exactly. Otherwise a chunk that nearly agrees is left as it is.
    exact: bool,
    first: Option<Header>,
    starts: HashSet<i64>,
}

impl FileClock {
    pub(super) fn new(exact: bool) -> Self {
        Self { exact, first: None, starts: HashSet::default() }
    }

    /// The header for the next chunk, and the change that its ticks need. With a `span`, it covers that time instead.
    pub(super) fn place(&mut self, old: &Header, span: Option<&Range<i128>>) -> (Header, Option<Retime>) {
        let mut new = span.map_or(*old, |span| covering(old, span));
        // Mission Control drops a chunk that starts when an earlier one did.
        while !self.starts.insert(new.start_nanos) {
            new.start_nanos = new.start_nanos.wrapping_add(self.starts.len() as i64);
        }
        let first = *self.first.get_or_insert(match self.exact && old.ticks_per_second != NANOS_PER_SECOND {
            true => Header { start_ticks: 0, ticks_per_second: NANOS_PER_SECOND, ..new },
            false => new,
        });
        if self.exact || new != *old || drift(&first, old) > SAME_CLOCK_NANOS {
            let since_first = to_ticks(new.start_nanos.wrapping_sub(first.start_nanos), first.ticks_per_second);
            new.start_ticks = first.start_ticks.wrapping_add(since_first);
            new.ticks_per_second = first.ticks_per_second;
        }
        (new, (new != *old).then(|| Retime { old: Clock::new(old), new }))
    }
}

/// A header with the same clock, for another stretch of time.
fn covering(header: &Header, span: &Range<i128>) -> Header {
    let (start_nanos, duration_nanos) = (span.start as i64, (span.end - span.start) as i64);
    let later = start_nanos.wrapping_sub(header.start_nanos);
    let start_ticks = header.start_ticks.wrapping_add(to_ticks(later, header.ticks_per_second));
    Header { start_nanos, duration_nanos, start_ticks, ..*header }
}

/// From the ticks of one clock to those of another.
#[derive(Clone, Copy)]
pub(super) struct Retime {
    old: Clock,
    new: Header,
}

impl Retime {
    pub(super) fn timestamp(&self, ticks: i64) -> i64 {
        let Some(nanos) = self.old.timestamp(ticks, TimeUnit::Ticks).unix_nanos() else { return ticks };
        let since_start = (nanos as i64).wrapping_sub(self.new.start_nanos);
        self.new.start_ticks.wrapping_add(to_ticks(since_start, self.new.ticks_per_second))
    }

    pub(super) fn timespan(&self, ticks: i64) -> i64 {
        let nanos = self.old.timespan(ticks, TimeUnit::Ticks).nanos();
        nanos.map_or(ticks, |nanos| to_ticks(nanos as i64, self.new.ticks_per_second))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moved_ticks_read_as_the_same_nanosecond() {
        let first = Header::new(1_700_000_000_000_000_000, NANOS_PER_SECOND, 99, 2_799_998_661);
        let other = Header::new(1_700_000_500_000_000_000, NANOS_PER_SECOND, 7_000_000, 3_000_000_001);
        for exact in [false, true] {
            let mut clock = FileClock::new(exact);
            let first = clock.place(&first, None).0;
            let (header, retime) = clock.place(&other, None);
            assert!(drift(&first, &header) <= 1);
            let (old, new, retime) = (Clock::new(&other), Clock::new(&header), retime.unwrap());
            for ticks in (-3000..3000).map(|step| step * 999_983).chain([i64::MIN, 7_000_000]) {
                let time = |clock: Clock, ticks| clock.timestamp(ticks, TimeUnit::Ticks).unix_nanos();
                assert_eq!(time(new, retime.timestamp(ticks)), time(old, ticks));
                let span = |clock: Clock, ticks| clock.timespan(ticks, TimeUnit::Ticks).nanos();
                assert_eq!(span(new, retime.timespan(ticks)), span(old, ticks));
            }
            assert_eq!(retime.timespan(i64::MAX), i64::MAX);
        }
    }
}
