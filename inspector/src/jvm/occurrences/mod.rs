//! Events that say where and when a thread did something, besides those that profiles are sampled from.

mod old_objects;

use std::collections::BTreeMap;

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath, Object, Type};

use super::resolve::{Naming, Resolver};
use super::samples::{Amount, Sample, Source, Thinner};
use super::stacks::{ChunkStacks, FrameId, Stacks};
use super::tracing::LONG_ENTRY;
use super::types::{EventThread, modern_name};
use super::vitals::span;
use super::{gc, names, stable_names, waits};
use crate::error::Result;
use crate::input::{Analysis, Input, Part};

pub(crate) const PINNED: &str = "jdk.VirtualThreadPinned";
const THREAD_START: &str = "jdk.ThreadStart";

/// A chunk with more events of a type than this has those that are alike merged over [`TIME_STEPS`] steps of its time.
const SINGLE_EVENTS_PER_CHUNK: u64 = 50_000;
const TIME_STEPS: i64 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum What {
    MonitorEnter,
    Park,
    MonitorWait,
    Sleep,
    Socket,
    File,
    Pinned,
    Stall,
    ExplicitGc,
    /// A thread of a Rust program stayed long in one span.
    LongEntry,
    /// A sample of one of the threads that were in native code.
    InNative,
    ThreadStart,
    /// An object that was still alive when the JVM last looked. Its time is when it was allocated.
    OldObject,
}

impl What {
    /// With the field that names what the event is about.
    fn of(ty: &Type) -> Option<(Self, &'static str)> {
        Some(match &*modern_name(ty) {
            waits::MONITOR_ENTER => (Self::MonitorEnter, "monitorClass"),
            waits::PARK => (Self::Park, "parkedClass"),
            waits::MONITOR_WAIT => (Self::MonitorWait, "monitorClass"),
            waits::SLEEP => (Self::Sleep, ""),
            waits::SOCKET_READ | waits::SOCKET_WRITE => (Self::Socket, "host"),
            waits::FILE_READ | waits::FILE_WRITE | waits::FILE_FORCE => (Self::File, "path"),
            PINNED => (Self::Pinned, "pinnedReason"),
            gc::STALL => (Self::Stall, ""),
            gc::EXPLICIT_CALL => (Self::ExplicitGc, ""),
            LONG_ENTRY => (Self::LongEntry, "name"),
            name if name == Source::RustLive.event() => (Self::OldObject, ""),
            THREAD_START => (Self::ThreadStart, "thread"),
            name if name == Source::Native.event() => (Self::InNative, ""),
            name if name == Source::OldObject.event() => (Self::OldObject, "object"),
            _ => return None,
        })
    }

    /// Whether an event weighs its nanoseconds. The others weigh 1.
    pub(crate) fn lasts(self) -> bool {
        self < Self::InNative
    }
}

/// One or more like events. The sample's `class` names the lock's class, the peer, the file, the reason for pinning, the
/// started thread, or the old object and what holds it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occurrence {
    pub(crate) what: What,
    pub(crate) sample: Sample,
    pub(crate) end: i64,
    /// The [id](names::thread_id) of the monitor's last owner, or of the thread that was started.
    pub(crate) other_thread: Option<i64>,
}

#[derive(Default)]
pub(crate) struct Occurrences {
    pub(crate) stacks: Stacks,
    pub(crate) all: Vec<Occurrence>,
    /// When the old objects were listed.
    listed: Option<i64>,
    unthinned: usize,
}

impl Occurrences {
    /// Idle threads wait longest, so they are thinned apart from the others, which they would crowd out.
    fn thin(&mut self, most: usize) {
        let awaits_a_task = self.stacks.frames.values().map(waits::awaits_a_task);
        let is_idle = self.stacks.stacks.values().map(|stack| stack.iter().any(|&frame| awaits_a_task[frame]));
        let mut alike = BTreeMap::<(What, bool), Vec<Occurrence>>::new();
        self.all.drain(..).for_each(|it| alike.entry((it.what, is_idle[it.sample.stack])).or_default().push(it));
        for mut occurrences in alike.into_values() {
            if let Some(mut thinner) = Thinner::to(most, occurrences.iter().map(|it| &it.sample)) {
                occurrences.retain_mut(|it| thinner.keeps(&mut it.sample.amount));
            }
            self.all.append(&mut occurrences);
        }
        self.stacks.keep_only(self.all.iter_mut().map(|it| &mut it.sample));
        self.unthinned = 0;
    }
}

struct Reader<'c> {
    resolver: Resolver<'c>,
    labels: HashMap<String, FrameId>,
    trace: FieldPath,
    thread: EventThread,
}

impl<'c> Reader<'c> {
    fn label(&mut self, name: String) -> FrameId {
        *self.labels.entry(name).or_insert_with_key(|name| self.resolver.label(name))
    }

    fn subject(&mut self, what: What, event: Event<'c>, field: &mut FieldPath) -> Option<FrameId> {
        let value = field.get(event)?;
        let name = match what {
            What::Socket => {
                let host = value.as_str().filter(|host| !host.is_empty()).or_else(|| event.get("address")?.as_str())?;
                format!("{host}:{}", event.get("port")?.as_i64()?)
            }
            // Temporary and rolling files would each have a name of their own.
            What::File => stable_names::thread_name(&value.as_str()?).into_owned(),
            What::Pinned | What::LongEntry => value.as_str()?.into_owned(),
            What::ThreadStart => stable_names::thread_name(&names::thread_name(&value.as_object()?)?).into_owned(),
            What::OldObject => old_objects::describe(value.as_object()?)?,
            _ => return Some(self.resolver.class(value.as_object()?)),
        };
        Some(self.label(name))
    }

    fn read(&mut self, what: What, event: Event<'c>, subject: &mut FieldPath, part: &Part<'_>) -> Occurrence {
        let mut span = span(event);
        if what == What::OldObject {
            let allocated = event.get("allocationTime").and_then(|time| time.as_timestamp()?.unix_nanos());
            span = allocated.map_or(span, |time| time as i64..time as i64);
        } else if part.window().is_set() {
            let inside = part.window().clip(&(span.start.into()..span.end.into()));
            span = inside.start as i64..inside.end as i64;
        }
        let other: Option<Object<'_>> = match what {
            What::MonitorEnter => event.get("previousOwner").and_then(|thread| thread.as_object()),
            What::ThreadStart => subject.get(event).and_then(|thread| thread.as_object()),
            _ => None,
        };
        let trace = self.trace.get(event).and_then(|trace| trace.as_object());
        let sample = Sample {
            stack: self.resolver.stack(trace),
            is_cut: self.resolver.is_cut(trace),
            may_be_idle: matches!(what, What::Park | What::MonitorWait | What::Sleep),
            class: self.subject(what, event, subject),
            thread: self.resolver.thread(self.thread.get(&event)),
            labels: None,
            time: span.start,
            amount: match what {
                What::OldObject if let Some(samples) = event.get("samples").and_then(|count| count.as_u64()) => {
                    Amount { samples, ..Amount::one(samples) }
                }
                _ => Amount::one(if what.lasts() { span.end.abs_diff(span.start) } else { 1 }),
            },
        };
        Occurrence { what, sample, end: span.end, other_thread: other.as_ref().map(names::thread_id) }
    }
}

/// Keeps between `most` and twice as many occurrences of each kind.
pub(crate) struct ReadOccurrences {
    pub(crate) naming: Naming,
    pub(crate) most: usize,
}

impl Analysis for ReadOccurrences {
    /// With the time of the chunk's last listing of old objects.
    type Piece = (ChunkStacks, Vec<Occurrence>, Option<i64>);
    type Total = Occurrences;
    type Output = Occurrences;

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
        let plan = |ty| What::of(ty).filter(|_| part.count(ty) > 0).map(|(what, field)| (what, FieldPath::new(field)));
        let mut plans = Vec::from_iter(part.chunk().schema().types().iter().map(plan));
        let wanted = Vec::from_iter(plans.iter().map(Option::is_some));
        let old_objects = part.unfiltered_events(|ty| matches!(What::of(ty), Some((What::OldObject, _))));
        let listed = old_objects.map(|event| span(event).start).max();
        let mut reader = Reader {
            resolver: Resolver::new(part.chunk(), self.naming),
            labels: HashMap::default(),
            trace: FieldPath::new("stackTrace"),
            thread: EventThread::new(),
        };
        let step = (part.chunk().header().duration_nanos / TIME_STEPS).max(1);
        let (mut all, mut positions) = (Vec::<Occurrence>::new(), HashMap::default());
        for event in part.events_where(|ty| wanted[ty.index()]) {
            let Some((what, subject)) = &mut plans[event.ty().index()] else { continue };
            if *what == What::OldObject && Some(span(event).start) != listed {
                continue;
            }
            let next = reader.read(*what, event, subject, part);
            let Sample { stack, class, thread, time, amount, .. } = next.sample;
            if part.count(event.ty()) > SINGLE_EVENTS_PER_CHUNK && amount.weight < step.unsigned_abs() {
                let position = *positions.entry((*what, stack, class, thread, time / step)).or_insert(all.len());
                if let Some(known) = all.get_mut(position) {
                    known.sample.amount += amount;
                    (known.sample.time, known.end) = (known.sample.time.min(time), known.end.max(next.end));
                    continue;
                }
            }
            all.push(next);
        }
        Ok((reader.resolver.finish(), all, listed))
    }

    fn merge(&self, total: &mut Occurrences, (stacks, mut later, listed): Self::Piece) {
        if listed > total.listed && later.iter().any(|it| it.what == What::OldObject) {
            total.listed = listed;
            total.all.retain(|it| it.what != What::OldObject);
        }
        let ids = total.stacks.add(stacks);
        later.iter_mut().for_each(|it| it.sample.renumber(&ids));
        total.unthinned += later.len();
        total.all.append(&mut later);
        if total.unthinned > self.most {
            total.thin(self.most);
        }
    }

    fn finish(&self, total: Occurrences, _: &Input) -> Occurrences {
        total
    }
}
