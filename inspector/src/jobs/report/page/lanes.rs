//! Gives each thread a lane, group by group.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::jobs::report::case::Case;
use crate::jobs::report::sighting::Sighting;
use crate::jvm::roles::is_a_thread_of_the_recorder;
use crate::jvm::stacks::{FrameId, ThreadId};
use crate::model::accounts::{MAX_GROUPS, OTHER_GROUPS, State};
use crate::model::ranked;
use crate::output::page::timeline::{Group, Lanes, Whose};
use crate::text::spell::terminal_safe_line;

/// The least busy beyond these share a lane in each group.
const MAX_THREADS: usize = 10_000;
const NAME_CHARS: usize = 80;

pub(super) struct Roll {
    pub(super) lanes: Lanes,
    threads: HashMap<ThreadId, usize>,
    threads_by_id: HashMap<i64, usize>,
    routes: HashMap<FrameId, usize>,
}

fn shown(name: &str) -> String {
    terminal_safe_line(name).chars().take(NAME_CHARS).collect()
}

pub(super) fn has_a_lane(case: &Case, it: &Sighting) -> bool {
    State::of(it.doing).is_some() && !is_a_thread_of_the_recorder(case.pool_of(it))
}

impl Roll {
    /// The busiest groups come first.
    pub(super) fn new(case: &Case) -> Self {
        let (whole, threads) = (case.axis.whole(), &case.stacks.threads);
        let busy = |it: &Sighting| if case.is_work(it) { case.seconds_in(it, &whole) } else { 0.0 };
        // So that an idle thread is listed too.
        let seen = || case.all().iter().filter(|it| has_a_lane(case, it)).map(|it| (it, busy(it) + f64::EPSILON));
        let pools = ranked(seen().map(|(it, seconds)| (case.pool_of(it), seconds)));
        let positions = HashMap::from_iter(pools.iter().enumerate().map(|(at, pool)| (pool.0, at.min(MAX_GROUPS))));

        // A thread of a dump and that of an event are one if their ids are.
        let mut members = BTreeMap::<_, Vec<ThreadId>>::new();
        for (rank, (id, _)) in ranked(seen().map(|(it, seconds)| (it.thread, seconds))).into_iter().enumerate() {
            let thread = &threads[id];
            // Shorter names first, so that 10 follows 9.
            let own = (rank < MAX_THREADS).then(|| (thread.name.len(), &*thread.name, thread.id));
            members.entry((positions[&*thread.pool], own.is_none(), own)).or_default().push(id);
        }
        let alive = HashMap::from_iter(case.pools.all.iter().map(|pool| (&*pool.name, pool.threads)));
        let group = |at: usize| match at < MAX_GROUPS {
            true => Group { name: shown(pools[at].0), size: 0, alive: alive[pools[at].0] },
            false => Group { name: OTHER_GROUPS.to_owned(), size: 0, alive: 0.0 },
        };
        let routes = BTreeSet::from_iter(case.all().iter().filter_map(|it| it.route));
        let mut roll = Self {
            lanes: Lanes {
                groups: (0..pools.len().min(MAX_GROUPS + 1)).map(group).collect(),
                threads: Vec::new(),
                routes: routes.iter().map(|&route| shown(case.name(route))).collect(),
            },
            threads: HashMap::default(),
            threads_by_id: HashMap::default(),
            routes: routes.into_iter().zip(0..).collect(),
        };
        for (lane, ((group, _, own), ids)) in members.into_iter().enumerate() {
            roll.lanes.groups[group].size += 1;
            roll.lanes.threads.push(shown(own.map_or(OTHER_GROUPS, |own| own.1)));
            roll.threads.extend(ids.into_iter().map(|id| (id, lane)));
            roll.threads_by_id.extend(own.and_then(|own| Some((own.2?, lane))));
        }
        roll
    }

    pub(super) fn lane_of(&self, id: Option<i64>) -> Option<usize> {
        self.threads_by_id.get(&id?).copied()
    }

    pub(super) fn whose(&self, it: &Sighting) -> Whose {
        Whose {
            thread: self.threads.get(&it.thread).copied(),
            state: State::of(it.doing),
            owner: self.lane_of(it.other_thread),
            route: it.route.map(|route| self.routes[&route]),
        }
    }
}
