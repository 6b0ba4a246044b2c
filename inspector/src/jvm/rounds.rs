//! How much of a thread's time one of a JVM's samples stands for.
//!
//! In each period the sampler goes on through the list of threads from where it stopped, until it has five that are in
//! Java code, or one that is in native code. So a thread is looked at once in each round through the list, and a round
//! takes a period for each thread that is in native code. A sample stands for the time since its thread was last looked
//! at. That follows from the order of the samples, since the list has the threads in the order in which they started.

use foldhash::HashMap;

use super::names::{system_thread_id, thread_id};
use super::placed::Placed;
use super::resolve::identity;
use super::source::Source;
use super::types::{EventThread, modern_name};

const JAVA_SAMPLES_IN_A_PERIOD: usize = 5;
/// Samples that are fewer periods apart were taken together.
const SAME_TURN: f64 = 0.5;
/// A gap of this many periods has room for a turn that found nothing. The sampler counts in whole milliseconds.
const ROOM_FOR_A_TURN: f64 = 1.85;
/// A busy machine makes the sampler late by up to this many periods. In a longer gap it stood still with the JVM.
const LATEST_TURN: f64 = 5.0;
/// Every turn finds a thread if rounds have this many samples on average, or if one thread is in this share of the rounds
/// and has some company.
const CROWD: f64 = 4.0;
const EVER_PRESENT: f64 = 0.9;
const COMPANY: f64 = 1.25;

#[derive(Clone, Copy)]
struct Visit {
    /// The periods since the sample before.
    gap: f64,
    /// The thread's place in the list, by each guess: the system's ids, the Java ids, and those reversed as in JDK 8.
    places: [i64; 3],
}

/// The periods that each sample of `source` stands for, by the offset of its event.
pub(crate) fn periods_of_samples(source: Source, chunk: &Placed<'_>) -> Vec<(usize, f64)> {
    let (settings, mut thread_of, mut threads) = (chunk.settings(), EventThread::new(), HashMap::default());
    let Some(usual) = source.period(settings, false, chunk.span().start) else { return Vec::new() };
    let mut samples =
        Vec::from_iter(chunk.unfiltered_events(|ty| modern_name(ty) == source.event()).filter_map(|it| {
            let thread = thread_of.get(&it)?;
            let places = *threads.entry(identity(Some(thread))).or_insert_with(|| {
                let id = thread_id(&thread);
                [system_thread_id(&thread).unwrap_or(0).cast_signed(), id, id.saturating_neg()]
            });
            Some((it.start_time().unix_nanos()?, it.offset(), places))
        }));
    samples.sort_unstable();
    let changes = settings.changes(source.event(), "period");
    let mut previous = None;
    let visits = Vec::from_iter(samples.iter().map(|&(time, _, places)| {
        let period = changes.then(|| source.period(settings, false, time)).flatten().unwrap_or(usual);
        Visit { gap: previous.replace(time).map_or(1.0, |before| (time - before) as f64 / period.nanos as f64), places }
    }));
    let limit = if source == Source::Native { 1 } else { JAVA_SAMPLES_IN_A_PERIOD };
    samples.iter().map(|sample| sample.1).zip(periods(&visits, limit)).collect()
}

/// `limit` is the most samples in a turn.
fn periods(visits: &[Visit], limit: usize) -> Vec<f64> {
    // In the right order, the sampler goes back to the start of the list least often.
    let returns = |guess: &usize| visits.array_windows().filter(|[a, b]| b.places[*guess] <= a.places[*guess]).count();
    let guess = (0..3).min_by_key(returns).unwrap_or(0);
    let mut counts = HashMap::<i64, usize>::default();
    visits.iter().for_each(|visit| *counts.entry(visit.places[guess]).or_default() += 1);
    let rounds = (returns(&guess) + 1) as f64;
    let (in_a_round, most) = (visits.len() as f64 / rounds, counts.into_values().max().unwrap_or(0) as f64);
    let is_never_empty = in_a_round >= CROWD || (most >= EVER_PRESENT * rounds && in_a_round >= COMPANY);

    // The round, place and time of each sample so far.
    let mut path = Vec::<((u64, i64), f64)>::with_capacity(visits.len());
    let (mut round, mut time, mut in_turn, mut all_looked_at, mut behind) = (1, 0.0, 0, None, 0);
    let periods_of = |visit: &Visit| {
        let (place, mut is_new_round) = (visit.places[guess], false);
        if visit.gap >= SAME_TURN && !path.is_empty() {
            let had_an_empty_turn = !is_never_empty && visit.gap >= ROOM_FOR_A_TURN;
            is_new_round = had_an_empty_turn || in_turn < limit;
            all_looked_at = if is_new_round { Some((round + 1, time)) } else { all_looked_at };
            time += if had_an_empty_turn || visit.gap > LATEST_TURN { 1.0 } else { visit.gap };
            in_turn = 0;
        }
        in_turn += 1;
        round += u64::from(is_new_round || path.last().is_some_and(|&((_, before), _)| place <= before));
        path.push(((round, place), time));
        behind += path[behind..].partition_point(|&(position, _)| position < (round - 1, place));
        match all_looked_at {
            // What came before the chunk is not known.
            None if behind == 0 => in_a_round / limit as f64,
            // A turn that found too few has been through the whole list, and the next begins at its start.
            Some((next_round, then)) if next_round == round => time - then,
            _ => time - path[behind].1,
        }
    };
    visits.iter().map(periods_of).map(|periods| periods.max(1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TURNS: usize = 20_000;

    /// Samples threads that are in the sampled state for these shares of the time, and gives the shares that result.
    fn estimated(shares: &[f64], limit: usize, lateness: f64) -> Vec<f64> {
        let mut state = 88_172_645_463_325_252_u64;
        let mut chance = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 11) as f64 / (1_u64 << 53) as f64
        };
        let (mut visits, mut next, mut gap, mut whole) = (Vec::new(), 0, 0.0, 0.0);
        for _ in 0..TURNS {
            let turn = 1.0 + lateness * chance();
            (gap, whole) = (gap + turn, whole + turn);
            let in_order = (next..shares.len()).chain(0..next);
            let found = Vec::from_iter(in_order.filter(|&thread| chance() < shares[thread]).take(limit));
            next = found.get(limit - 1).map_or(0, |last| last + 1);
            // The system's ids are in no order here, as on Windows.
            let places = |thread: usize| [(thread * 7919 % 1009) as i64, thread as i64, -(thread as i64)];
            visits.extend(found.into_iter().map(|it| Visit { gap: std::mem::take(&mut gap), places: places(it) }));
        }
        let mut sums = vec![0.0; shares.len()];
        visits.iter().zip(periods(&visits, limit)).for_each(|(it, periods)| sums[it.places[1] as usize] += periods);
        sums.into_iter().map(|sum| sum / whole).collect()
    }

    #[test]
    fn each_thread_gets_its_share_however_many_there_are() {
        let pool = |count, share| vec![share; count];
        for (shares, limit, lateness) in [
            (vec![0.5], 1, 0.0),
            (vec![0.3, 0.6], 1, 0.0),
            (vec![1.0, 0.5], 1, 2.0),
            ([pool(3, 1.0), pool(10, 0.7), pool(10, 0.1)].concat(), 1, 2.0),
            (pool(100, 0.005), 1, 0.0),
            (vec![1.0, 0.2, 0.4], 5, 0.3),
            ([pool(12, 1.0), pool(8, 0.3)].concat(), 5, 1.0),
        ] {
            let found = estimated(&shares, limit, lateness);
            let total = found.iter().sum::<f64>() / shares.iter().sum::<f64>();
            let is_near = found.iter().zip(&shares).all(|(found, share)| (found - share).abs() < 0.04);
            assert!(is_near && (0.95..1.05).contains(&total), "{shares:?}: {found:?}");
        }
    }
}
