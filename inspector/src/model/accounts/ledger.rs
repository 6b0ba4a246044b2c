//! The seconds that each source tells of, by group of threads and by route, in bounded memory.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::roster::Roster;
use super::seconds_of;
use crate::error::Result;
use crate::input::hull;
use crate::jvm::source::{Kind, Source};
use crate::jvm::stable_names::family_name;
use crate::model::activity::{Activities, Activity, Collector, MAX_ROUTES, OTHER_ROUTES, Piece, ReadActivities};
use crate::model::stretches::Stretches;
use crate::select::{Analysis, Input, Part};

/// Further pools whose names differ only in their numbers are one group, as when each task makes its own.
const POOLS_OF_A_FAMILY: usize = 16;
pub(crate) const MAX_GROUPS: usize = 500;
pub(crate) const OTHER_GROUPS: &str = "other threads";
/// With more threads than this, those that are gone are closed at once.
const MAX_LIVES: usize = 10_000;
/// A silence means something if events tell of this share of a thread's time, or if it is this many times the usual one.
const WELL_RECORDED: f64 = 0.5;
const TELLING_SILENCE: f64 = 10.0;

pub(super) type Column = (Option<Kind>, Source);

/// The column of an activity, if it tells of a thread's time.
pub(super) fn column_of(kind: Option<Kind>, activity: &Activity) -> Option<Column> {
    let has_no_kind = matches!(activity.source, Source::Stall | Source::ExplicitGc | Source::LongEntry);
    (has_no_kind || matches!(kind, Some(Kind::Cpu | Kind::Wall | Kind::Wait))).then_some((kind, activity.source))
}

/// Of one group or route.
#[derive(Default)]
pub(super) struct Sums {
    pub(super) name: String,
    pub(super) threads: u64,
    /// The seconds for which its threads lived, or its requests lasted.
    pub(super) whole: f64,
    /// Whether `whole` lacks some, since the lives of threads were not recorded.
    pub(super) is_open: bool,
    pub(super) columns: BTreeMap<Column, f64>,
    /// The seconds for which its spans were polled, and awaited.
    pub(super) polled: f64,
    pub(super) awaited: f64,
    pub(super) awaited_in: BTreeMap<String, f64>,
}

/// Of one platform thread.
#[derive(Default)]
pub(super) struct Life {
    pub(super) group: usize,
    pub(super) span: Range<i64>,
    /// From its first activity to the end of its last.
    pub(super) seen: Option<Range<i64>>,
    activities: u64,
    /// The seconds of its events, and of its samples.
    pub(super) recorded: f64,
    pub(super) sampled: f64,
    /// The sums of its CPU load, outside the kernel and in it.
    pub(super) load: [f64; 2],
    /// Its seconds within the events of `--during`.
    within: f64,
    is_on_a_roster: bool,
    has_ended: bool,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub(super) recorded: Stretches,
    pub(super) groups: Vec<Sums>,
    pub(super) routes: Vec<Sums>,
    /// By thread id.
    pub(super) lives: BTreeMap<i64, Life>,
    group_positions: HashMap<String, usize>,
    route_positions: HashMap<String, usize>,
    pools_by_family: HashMap<String, usize>,
    /// Whether the filter chooses among a thread's events, so that the time without any is not its to explain.
    pub(super) is_narrowed: bool,
}

fn position_of(name: &str, positions: &mut HashMap<String, usize>, all: &mut Vec<Sums>) -> usize {
    positions.get(name).copied().unwrap_or_else(|| {
        all.push(Sums { name: name.to_owned(), ..Sums::default() });
        *positions.entry(name.to_owned()).or_insert(all.len() - 1)
    })
}

impl Ledger {
    pub(super) fn group_of(&mut self, pool: &str) -> usize {
        self.group_positions.get(pool).copied().unwrap_or_else(|| {
            let family = family_name(pool);
            let name = match self.groups.len() < MAX_GROUPS {
                false if self.group_positions.contains_key(&*family) => &family,
                false => OTHER_GROUPS,
                true => {
                    let pools = self.pools_by_family.entry(family.to_string()).or_default();
                    *pools += 1;
                    if *pools > POOLS_OF_A_FAMILY { &family } else { pool }
                }
            };
            position_of(name, &mut self.group_positions, &mut self.groups)
        })
    }

    pub(super) fn route_of(&mut self, name: &str) -> usize {
        let has_room = self.routes.len() < MAX_ROUTES || self.route_positions.contains_key(name);
        position_of(if has_room { name } else { OTHER_ROUTES }, &mut self.route_positions, &mut self.routes)
    }

    /// When the thread was last seen, if its silence from then until `time` cannot be put down to short waits.
    pub(crate) fn fell_silent(&self, thread: i64, time: i64) -> Option<i64> {
        let life = self.lives.get(&thread)?;
        let seen = life.seen.as_ref().filter(|seen| seen.end < time)?;
        let [active, silent] = [life.span.start..seen.end, seen.end..time].map(|it| self.recorded.seconds_in(&it));
        let is_telling =
            life.recorded >= WELL_RECORDED * active || silent * life.activities as f64 >= TELLING_SILENCE * active;
        is_telling.then_some(seen.end)
    }

    /// The seconds of an activity that lie after `since`, and in the recorded time.
    pub(super) fn seconds(&self, activity: &Activity, is_in_periods: bool, since: i64) -> f64 {
        let (seconds, length) =
            (seconds_of(activity.amount.weight, is_in_periods), activity.end.abs_diff(activity.time));
        match activity.source.lasts() && length > 0 {
            true => seconds * self.recorded.nanos_in(&(activity.time.max(since)..activity.end)) as f64 / length as f64,
            false => seconds,
        }
    }

    fn life(&mut self, thread: i64, pool: &str, span: &Range<i64>) -> &mut Life {
        let group = self.lives.get(&thread).map(|life| life.group).unwrap_or_else(|| self.group_of(pool));
        let life = self.lives.entry(thread).or_insert(Life { group, span: span.clone(), ..Life::default() });
        life.span = hull(&life.span, span);
        life
    }

    fn add(&mut self, roster: Roster, piece: &Piece) {
        self.recorded.add(roster.span.clone());
        for (&thread, presence) in &roster.present {
            let life = self.life(thread, &presence.pool, &presence.span);
            (life.is_on_a_roster, life.has_ended) = (true, presence.has_ended);
        }
        for route in &piece.routes {
            let position = self.route_of(&route.name);
            let sums = &mut self.routes[position];
            (sums.whole, sums.threads) = (sums.whole + route.seconds, sums.threads.max(route.threads.len() as u64));
            (sums.polled, sums.awaited) = (sums.polled + route.polled, sums.awaited + route.awaited);
            route
                .awaited_in
                .iter()
                .for_each(|(span, seconds)| *sums.awaited_in.entry(span.clone()).or_default() += seconds);
        }
        self.add_activities(&roster, piece);
        for (thread, seconds) in roster.within {
            self.lives.entry(thread).and_modify(|life| life.within += seconds);
        }
        for (thread, [user, system]) in roster.loads {
            self.lives.entry(thread).and_modify(|life| life.load = [life.load[0] + user, life.load[1] + system]);
        }
        if self.lives.len() > MAX_LIVES {
            let is_gone = |_: &i64, life: &mut Life| life.has_ended || life.span.end < roster.span.start;
            let gone = Vec::from_iter(self.lives.extract_if(.., is_gone));
            gone.iter().for_each(|(_, life)| self.close(life));
        }
    }

    fn add_activities(&mut self, roster: &Roster, piece: &Piece) {
        let has_native_samples = piece.activities().any(|(_, activity, _)| activity.source == Source::Native);
        let mut groups_of_virtual_threads = piece.stacks.threads.map(|_| None);
        for (kind, activity, is_in_periods) in piece.activities() {
            let thread = &piece.stacks.threads[activity.thread];
            // The chunk before has samples of what a read or a write spent there.
            let since = if has_native_samples && activity.source.is_io() { roster.span.start } else { i64::MIN };
            let (column, seconds) = (column_of(kind, activity), self.seconds(activity, is_in_periods, since));
            let group = match thread.id.filter(|_| !thread.is_virtual) {
                _ if matches!(activity.source, Source::OldObject | Source::RustLive) => continue,
                Some(id) => {
                    let span = activity.time..activity.end;
                    let life = self.life(id, &thread.pool, &span);
                    life.seen = Some(hull(life.seen.as_ref().unwrap_or(&span), &span));
                    life.activities += 1;
                    match column {
                        Some((Some(Kind::Wall), _)) => life.sampled += seconds,
                        Some((Some(Kind::Cpu), _)) | None => {}
                        Some(_) => life.recorded += seconds,
                    }
                    life.group
                }
                None => *groups_of_virtual_threads[activity.thread].get_or_insert_with(|| {
                    let group = self.group_of(&thread.pool);
                    (self.groups[group].threads, self.groups[group].is_open) = (self.groups[group].threads + 1, true);
                    group
                }),
            };
            let Some(column) = column else { continue };
            *self.groups[group].columns.entry(column).or_default() += seconds;
            if let Some(route) = activity.request.map(|route| self.route_of(&piece.stacks.frames[route].name)) {
                *self.routes[route].columns.entry(column).or_default() += seconds;
            }
        }
    }

    /// The seconds of a life that are to be accounted for.
    pub(super) fn seconds_lived(&self, life: &Life) -> f64 {
        if self.is_narrowed { life.within } else { self.recorded.seconds_in(&life.span) }
    }

    pub(super) fn close(&mut self, life: &Life) {
        let seconds = self.seconds_lived(life);
        let sums = &mut self.groups[life.group];
        sums.threads += u64::from(seconds > 0.0 || life.seen.is_some());
        sums.whole += seconds;
        sums.is_open |= if self.is_narrowed { life.seen.is_some() && seconds == 0.0 } else { !life.is_on_a_roster };
    }
}

/// Keeps a ledger of what the activities are read from.
pub(crate) struct ReadWithLedger<'a>(pub(crate) ReadActivities<'a>);

impl Analysis for ReadWithLedger<'_> {
    type Piece = (Piece, Roster);
    type Total = (Collector, Ledger);
    type Output = (Activities, Ledger);

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
        Ok((self.0.read(part)?, Roster::of(part)))
    }

    fn merge(&self, (collector, ledger): &mut Self::Total, (piece, roster): Self::Piece) {
        ledger.is_narrowed = roster.is_narrowed;
        ledger.add(roster, &piece);
        self.0.merge(collector, piece);
    }

    fn finish(&self, (collector, ledger): Self::Total, input: &Input) -> Self::Output {
        (self.0.finish(collector, input), ledger)
    }
}
