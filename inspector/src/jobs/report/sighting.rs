//! An activity as the rules see it: with what the thread was doing, where, for whom, and when on the report's axis.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::pools::Pools;
use crate::jvm::source::{Kind, Source};
use crate::jvm::stacks::{FrameId, StackId, ThreadId};
use crate::model::accounts::seconds_of;
use crate::model::activity::Activity;
use crate::model::doing::{Classifier, Doing};
use crate::model::process::Process;
use crate::model::ranked;
use crate::model::signal::{Axis, Span, Times};

/// So many of a native sample's innermost frames tell a socket from a file.
const FRAMES_OF_A_CALL: usize = 8;
/// One thread in one dump may be there by chance.
const LEAST_GLIMPSES: usize = 2;
/// With so many threads that each read from a port of their own, they serve connections.
const LEAST_CONNECTIONS: usize = 2;

/// Who waits for a thread's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Duty {
    Request,
    /// Other tasks of its pool.
    Task,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    Event,
    Sample,
    /// Thread dumps caught short waits here, and the accounts have time left for them.
    Dumps,
}

#[derive(Clone, Debug)]
pub(super) struct Sighting {
    pub(super) doing: Doing,
    pub(super) basis: Basis,
    pub(super) duty: Duty,
    pub(super) stack: StackId,
    pub(super) is_cut: bool,
    /// The stack whose [own frames](crate::model::code::Code::own) are blamed. For a cut one it may be another.
    pub(super) callers: StackId,
    /// The first of those frames.
    pub(super) site: Option<FrameId>,
    /// A class, a peer or a file.
    pub(super) subject: Option<FrameId>,
    pub(super) thread: ThreadId,
    /// The id of a lock's owner, or of the thread that was started.
    pub(super) other_thread: Option<i64>,
    /// Names that of the request that it was part of.
    pub(super) route: Option<FrameId>,
    pub(super) span: Span,
    /// Seconds or, for allocation, bytes. What has neither weighs its count.
    pub(super) weight: f64,
    pub(super) count: f64,
}

impl Sighting {
    pub(super) fn weight_in(&self, times: &Times) -> f64 {
        self.weight * times.share_of(&self.span)
    }
}

/// Whether most of their time is known from thread dumps alone.
pub(super) fn are_inferred(waits: &[&Sighting]) -> bool {
    waits.iter().map(|it| if it.basis == Basis::Dumps { it.weight } else { -it.weight }).sum::<f64>() > 0.0
}

/// Sorted by what is done. The recorder's own work is left out.
pub(super) fn sightings(process: &Process, axis: &Axis, pools: &Pools) -> Vec<Sighting> {
    let Process { activities, code, .. } = process;
    let mut classifier = Classifier::new(&activities.stacks, code);
    let mut sighting = |kind: Option<Kind>, it: &Activity, is_in_periods: bool| {
        let doing = classifier.doing(it);
        let [site, subject] = classifier.site_and_subject(it, doing);
        Sighting {
            doing: match doing {
                Doing::InSystemCall => what_is_called(process, it.stack),
                doing => doing,
            },
            basis: if matches!(kind, Some(Kind::Cpu | Kind::Wall)) { Basis::Sample } else { Basis::Event },
            duty: match (&code[it.stack], pools.of(it.thread)) {
                (code, pool) if code.handles_a_request || it.request.is_some() || (it.is_cut && pool.serves) => {
                    Duty::Request
                }
                (code, pool) if code.is_a_pools_task || (it.is_cut && pool.runs_tasks) => Duty::Task,
                _ => Duty::Unknown,
            },
            stack: it.stack,
            is_cut: it.is_cut,
            callers: it.stack,
            site,
            subject,
            thread: it.thread,
            other_thread: it.owner.and_then(|owner| activities.stacks.threads[owner].id),
            route: it.request,
            span: axis.seconds(it.time)..axis.seconds(if it.source.lasts() { it.end } else { it.time }),
            weight: match it.source.lasts() || matches!(kind, Some(Kind::Cpu | Kind::Wall)) {
                true => seconds_of(it.amount.weight, is_in_periods),
                false => it.amount.weight as f64,
            },
            count: it.amount.samples as f64,
        }
    };
    let of_the_program = activities.all().filter(|(_, it, _)| !code[it.stack].is_the_recorders);
    let mut sightings = Vec::from_iter(of_the_program.filter_map(|(kind, it, is_in_periods)| {
        let may_be_wanted = !it.repeats_others(kind, false);
        let sighting = may_be_wanted.then(|| sighting(kind, it, is_in_periods))?;
        (!it.repeats_others(kind, sighting.doing == Doing::Running)).then_some(sighting)
    }));
    drop_samples_of_recorded_locks(&mut sightings);
    let glimpses = Vec::from_iter(
        process.glimpses.iter().filter(|it| it.source != Source::Native).map(|it| sighting(None, it, false)),
    );
    find_callers(process, &mut sightings);
    add_short_waits(process, axis, &glimpses, &mut sightings);
    find_listeners(&mut sightings);
    sightings.sort_by_key(|sighting| sighting.doing);
    sightings
}

/// A wall sample may catch a wait for a lock that has an event too.
fn drop_samples_of_recorded_locks(sightings: &mut Vec<Sighting>) {
    let is_a_sample = |it: &Sighting| it.doing == Doing::AwaitingLock && it.basis == Basis::Sample;
    if sightings.iter().any(is_a_sample) {
        let mut waits = HashMap::<_, Vec<_>>::default();
        let events = sightings.iter().filter(|it| it.doing == Doing::AwaitingLock && it.basis == Basis::Event);
        events.for_each(|it| waits.entry(it.thread).or_default().push(it.span.clone()));
        let waits =
            HashMap::from_iter(waits.into_iter().filter_map(|(thread, spans)| Some((thread, Times::of(spans)?))));
        sightings.retain(|it| {
            !is_a_sample(it) || waits.get(&it.thread).is_none_or(|it_waited| !it_waited.contains(it.span.start))
        });
    }
}

fn what_is_called(Process { activities, .. }: &Process, stack: StackId) -> Doing {
    let innermost = activities.stacks.frames_of(stack).rev().take(FRAMES_OF_A_CALL);
    let has = |part| innermost.clone().any(|frame| frame.name.contains(part));
    match () {
        _ if has("Socket") => Doing::AwaitingPeer,
        _ if has("File") => Doing::AwaitingFile,
        _ => Doing::InSystemCall,
    }
}

/// Gives a stack that was cut below the application's frames the callers that its outermost frame mostly has in its pool.
fn find_callers(Process { activities, code, dumped, .. }: &Process, sightings: &mut [Sighting]) {
    let stacks = &activities.stacks;
    let lacks_callers = |it: &Sighting| it.is_cut && !code[it.stack].is_of_the_application;
    let key = |it: &Sighting| (&*stacks.threads[it.thread].pool, stacks.of(it.stack).next());
    let wanted = HashSet::from_iter(sightings.iter().filter(|it| lacks_callers(it)).map(key));
    let mut counts = HashMap::<(&str, StackId), f64>::default();
    for (thread, stack) in sightings.iter().map(|it| (it.thread, it.stack)).chain(dumped.iter().copied()) {
        if !wanted.is_empty() && code[stack].is_of_the_application {
            *counts.entry((&stacks.threads[thread].pool, stack)).or_default() += 1.0;
        }
    }
    let mut callers = HashMap::default();
    for ((pool, stack), _) in ranked(counts.into_iter()) {
        let called = stacks.of(stack).rev().take_while(|&frame| frame != code[stack].own[0]);
        called
            .filter(|&frame| wanted.contains(&(pool, Some(frame))))
            .for_each(|frame| _ = callers.entry((pool, Some(frame))).or_insert(stack));
    }
    for it in sightings.iter_mut().filter(|it| lacks_callers(it)) {
        if let Some(&stack) = callers.get(&key(it)) {
            (it.callers, it.site) = (stack, code[stack].own.first().copied());
        }
    }
}

/// Adds the waits below the events' threshold, which only the accounts know of.
fn add_short_waits(process: &Process, axis: &Axis, glimpses: &[Sighting], sightings: &mut Vec<Sighting>) {
    let stacks = &process.activities.stacks;
    for (group, site) in process.accounts.iter().flat_map(|it| it.sites.iter().map(|site| (it.group.as_deref(), site)))
    {
        let is_there = |it: &&Sighting| {
            it.site.is_some_and(|frame| *stacks.frames[frame].name == site.method)
                && Some(&*stacks.threads[it.thread].pool) == group
                && site.state.is_that_of(it.doing)
        };
        let caught = Vec::from_iter(glimpses.iter().filter(|it| site.inferred && is_there(it)));
        if caught.len() >= LEAST_GLIMPSES {
            let recorded: f64 = sightings.iter().filter(is_there).map(|it| it.weight_in(&axis.whole())).sum();
            let weight = (site.seconds - recorded).max(0.0) / caught.len() as f64;
            let throughout = |it: &&Sighting| Sighting {
                basis: Basis::Dumps,
                span: 0.0..axis.length,
                weight,
                count: 1.0,
                ..(*it).clone()
            };
            sightings.extend(caught.iter().map(throughout));
        }
    }
}

/// Threads that each read from a peer of their own, outside any request, await their clients' next messages.
fn find_listeners(sightings: &mut [Sighting]) {
    let may_listen = |it: &Sighting| it.doing == Doing::AwaitingPeer && it.duty != Duty::Request;
    let mut readers = BTreeMap::<_, BTreeMap<FrameId, BTreeSet<ThreadId>>>::new();
    for (it, peer) in sightings.iter().filter(|it| may_listen(it)).filter_map(|it| Some((it, it.subject?))) {
        readers.entry(it.site).or_default().entry(peer).or_default().insert(it.thread);
    }
    readers.retain(|_, peers| peers.len() >= LEAST_CONNECTIONS && peers.values().all(|threads| threads.len() == 1));
    sightings
        .iter_mut()
        .filter(|it| may_listen(it) && readers.contains_key(&it.site))
        .for_each(|it| it.doing = Doing::Idle);
}
