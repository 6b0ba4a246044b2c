//! How the clocks of two chunks relate.

use jfrkit_decoder::TimeUnit;
use jfrkit_decoder::raw::Clock;
use jfrkit_format_spec::wire::Header;

pub(crate) const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// A busy JVM can take this long between reading its two clocks, or between two chunks.
const SAME_WRITER_NANOS: u64 = 50_000_000;
/// A writer's ticks are off by up to one part in this. A JVM takes their rate from the CPU's name, and a "2.60 GHz" Xeon
/// runs at 2.594.
const RATE_PRECISION: u64 = 200;

/// By how many nanoseconds the times of the chunk with `header` are off when read with the clock of `first`.
pub(crate) fn drift(first: &Header, header: &Header) -> u64 {
    let end_ticks = header.start_ticks.saturating_add(to_ticks(header.duration_nanos, header.ticks_per_second));
    let nanos = |header, ticks| Clock::new(header).timestamp(ticks, TimeUnit::Ticks).unix_nanos().unwrap_or(0) as i64;
    let off = |ticks| nanos(first, ticks).abs_diff(nanos(header, ticks));
    off(header.start_ticks).max(off(end_ticks))
}

/// The nanoseconds from the end of `previous` to the start of `next`. For a JVM's own chunks that is 0.
pub(crate) fn gap(previous: &Header, next: &Header) -> i128 {
    i128::from(next.start_nanos) - i128::from(previous.start_nanos) - i128::from(previous.duration_nanos)
}

/// Whether `next` has the format of `previous`, and begins when that ends.
fn adjoins(previous: &Header, next: &Header) -> bool {
    (previous.major, previous.minor) == (next.major, next.minor)
        && next.start_nanos > previous.start_nanos
        && (-i128::from(SAME_WRITER_NANOS)..NANOS_PER_SECOND.into()).contains(&gap(previous, next))
}

/// Whether `next` looks like the chunk that the writer of `previous` wrote after it.
pub(crate) fn follows(previous: &Header, next: &Header) -> bool {
    // Clocks of one rate drift no further apart during `next`.
    let while_next = if previous.ticks_per_second == next.ticks_per_second { 0 } else { next.duration_nanos };
    let drifting = previous.duration_nanos.unsigned_abs().saturating_add(while_next.unsigned_abs());
    adjoins(previous, next) && drift(previous, next) < SAME_WRITER_NANOS + drifting / RATE_PRECISION
}

/// Whether `next` begins the moment that `previous` ends. Unlike [`follows`], this tells one process from the next even if
/// both count the same ticks.
pub(crate) fn follows_at_once(previous: &Header, next: &Header) -> bool {
    const AT_ONCE_NANOS: u64 = 1_000_000;
    follows(previous, next)
        && next.start_nanos.abs_diff(previous.start_nanos.saturating_add(previous.duration_nanos)) < AT_ONCE_NANOS
}

/// What the clock of the chunk with `header` showed at a time.
pub(crate) fn ticks_at(header: &Header, unix_nanos: i64) -> i64 {
    header.start_ticks.saturating_add(to_ticks(unix_nanos.saturating_sub(header.start_nanos), header.ticks_per_second))
}

/// Rounds away from zero, since readers round towards it. At a rate of 1 GHz or more they get `nanos` back.
pub(crate) fn to_ticks(nanos: i64, ticks_per_second: i64) -> i64 {
    if ticks_per_second == NANOS_PER_SECOND {
        return nanos;
    }
    let scaled = i128::from(nanos) * i128::from(ticks_per_second);
    let ticks = scaled / i128::from(NANOS_PER_SECOND) + scaled.signum();
    ticks.clamp((i64::MIN + 1).into(), (i64::MAX - 1).into()) as i64
}
