//! From the ledger to accounts.
//!
//! 1. Waits that have an event count first, since they are exact. They are added up before anything is thinned.
//! 2. Pauses of the whole JVM take their share of the rest.
//! 3. Samples split what remains into `running` and `io`. That finds reads and writes below the event's threshold,
//!    since a native sample has its true weight. The CPU time in thread dumps makes up for missed samples.
//! 4. A park, sleep or lock below the threshold leaves neither an event nor a sample. If thread dumps caught the group
//!    in such waits, they split the remainder, and the table says "about". Otherwise it is `unexplained`.
//!
//! A short recording has two dumps, so step 4 is rough for a group of few threads.

use foldhash::HashMap;

use super::entry::{Entry, Evidence, scaled_to, summed_up, total};
use super::glimpses::{Glimpses, add_dumps};
use super::ledger::{Column, Ledger, Sums, column_of};
use super::{Account, State};
use crate::jvm::roles::is_a_thread_of_the_recorder;
use crate::jvm::source::{Kind, Source};
use crate::model::activity::Activities;
use crate::model::doing::Classifier;
use crate::model::dumps::Dumps;

/// Thread dumps explain a group's remainder only if they caught about one of its short waits.
const LEAST_GLIMPSES: f64 = 0.75;

/// The groups and then the routes, each the busiest first. All threads stood still for `seconds_stopped`.
pub(crate) fn settle(
    mut ledger: Ledger,
    activities: &Activities,
    (dumps, glimpses): (&Dumps, &Glimpses),
    seconds_stopped: f64,
    classifier: &mut Classifier<'_>,
) -> Vec<Account> {
    let [mut groups, mut routes] = [(); 2].map(|()| HashMap::<usize, Evidence>::default());
    for (kind, activity, is_in_periods) in activities.all() {
        let Some(column) = column_of(kind, activity) else { continue };
        let entry = Entry::of(activity, ledger.seconds(activity, is_in_periods, i64::MIN), classifier);
        let thread = &activities.stacks.threads[activity.thread];
        let group = thread.id.and_then(|id| Some(ledger.lives.get(&id)?.group));
        let group = group.unwrap_or_else(|| ledger.group_of(&thread.pool));
        groups.entry(group).or_default().kept.entry(column).or_default().push(entry);
        if let Some(route) = activity.request.map(|route| ledger.route_of(&activities.stacks.frames[route].name)) {
            // Whatever it waits for, a thread that serves a request has work.
            let state = entry.state.map(|state| if state == State::Idle { State::Waiting } else { state });
            routes.entry(route).or_default().kept.entry(column).or_default().push(Entry { state, ..entry });
        }
    }
    let stopped = (seconds_stopped * 1e9 / ledger.recorded.nanos() as f64).min(1.0);
    if !ledger.is_narrowed {
        add_dumps(&ledger, (dumps, glimpses), stopped, classifier, &mut groups);
    }
    std::mem::take(&mut ledger.lives).values().for_each(|life| ledger.close(life));

    let (mut accounts, mut sampled, mut running) = (Vec::new(), 0.0, 0.0);
    for (position, sums) in ledger.groups.iter().enumerate().filter(|(_, it)| !is_a_thread_of_the_recorder(&it.name)) {
        // The JVM's compilers and the like have no Java code to tell of.
        let Some(evidence) = groups.remove(&position).or_else(|| (!sums.columns.is_empty()).then(Evidence::default))
        else {
            continue;
        };
        let (entries, seen_running) = split(sums, evidence, stopped, 1.0);
        let account = Account { group: Some(sums.name.clone()), ..summed_up(sums, &entries, classifier) };
        if seen_running > 0.0 {
            (sampled, running) = (sampled + seen_running, running + account.seconds[&State::Running]);
        }
        accounts.push(account);
    }
    for (position, sums) in ledger.routes.iter().enumerate() {
        // A route's samples fall as far short as those of the threads.
        let (entries, _) = split(sums, routes.remove(&position).unwrap_or_default(), stopped, running / sampled);
        accounts.push(Account { route: Some(sums.name.clone()), ..summed_up(sums, &entries, classifier) });
    }
    accounts.retain(|account| account.seconds_where(|_| true) > 0.0);
    let busy = |account: &Account| account.seconds_where(State::is_busy);
    accounts.sort_by(|a, b| a.route.is_some().cmp(&b.route.is_some()).then(busy(b).total_cmp(&busy(a))));
    accounts
}

/// All of an account's time, and the running time that its samples show. They may have missed up to `shortfall` times that.
fn split(sums: &Sums, mut evidence: Evidence, stopped: f64, shortfall: f64) -> (Vec<Entry>, f64) {
    let is_of_all_states =
        |column: &Column| column.0 == Some(Kind::Wall) && !matches!(column.1, Source::Java | Source::Native);
    let has_all_states = sums.columns.keys().any(is_of_all_states);
    let has_java = sums.columns.contains_key(&(Some(Kind::Wall), Source::Java));
    let (mut entries, mut sampled, mut cpu_seconds) =
        (vec![Entry::nowhere(State::Waiting, sums.awaited)], Vec::new(), 0.0);
    for (column, &seconds) in sums.columns.iter().filter(|(column, _)| !has_all_states || is_of_all_states(column)) {
        let kept = evidence.kept.remove(column).filter(|kept| total(kept) > 0.0);
        let parts = scaled_to(seconds, kept.unwrap_or_else(|| vec![Entry::nowhere(likeliest_state(column), 1.0)]));
        let parts = parts.into_iter().filter(|entry| entry.state.is_some());
        match column.0 {
            Some(Kind::Cpu) if has_java => cpu_seconds += seconds,
            Some(Kind::Cpu | Kind::Wall) => sampled.extend(parts),
            _ => entries.extend(parts),
        }
    }
    if !has_all_states {
        entries.append(&mut evidence.unrecorded);
    }

    // The time in which the threads went on, and that no event tells of.
    let mut free = (sums.whole - total(&entries)).max(0.0) * (1.0 - stopped);
    if sums.is_open {
        free = free.max(total(&sampled));
    } else if total(&sampled) > free {
        sampled = scaled_to(free, sampled);
    }
    let (running, mut others): (Vec<_>, Vec<_>) = sampled.into_iter().partition(|it| it.state == Some(State::Running));
    let seen_running = total(&running);
    // Native samples are few, and give way to CPU time that was measured and is not the kernel's.
    if total(&others) > free - evidence.user_seconds {
        others = scaled_to((free - evidence.user_seconds).max(0.0), others);
    }
    let known_to_run = [cpu_seconds, evidence.cpu_seconds, sums.polled, seen_running * shortfall];
    let seconds_running = known_to_run.into_iter().fold(seen_running, f64::max).min(free - total(&others)).max(0.0);
    let running = if seen_running > 0.0 { running } else { vec![Entry::nowhere(State::Running, 1.0)] };
    others.extend(scaled_to(seconds_running, running));
    let rest = (free - total(&others)).max(0.0);
    others.extend(match evidence.glimpses >= LEAST_GLIMPSES {
        true => scaled_to(rest, evidence.guesses),
        false => vec![Entry::nowhere(State::Unexplained, rest)],
    });

    // An idle thread loses nothing by a stop.
    let while_stopped = if sums.is_open { free * stopped } else { (sums.whole - total(&entries) - free).max(0.0) };
    let idle_share = total(others.iter().filter(|it| it.state == Some(State::Idle))) / free.max(f64::MIN_POSITIVE);
    entries.push(Entry::nowhere(State::Idle, while_stopped * idle_share));
    entries.push(Entry::nowhere(State::Stopped, while_stopped * (1.0 - idle_share).max(0.0)));
    entries.append(&mut others);
    (entries, seen_running)
}

/// For a column so small that thinning left none of its activities.
fn likeliest_state(&(kind, source): &Column) -> State {
    match source {
        Source::Monitor | Source::Park => State::Lock,
        Source::Java | Source::Running | Source::WallRunning => State::Running,
        Source::LongEntry => State::Unexplained,
        _ if source.is_io() => State::Io,
        _ => match kind {
            Some(Kind::Cpu) => State::Running,
            Some(Kind::Wait) => State::Waiting,
            Some(_) => State::Unexplained,
            None => State::Stopped,
        },
    }
}
