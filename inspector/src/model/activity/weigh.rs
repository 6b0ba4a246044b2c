//! What one event weighs.

use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath, Object, Type, Value};

use super::old_objects;
use super::{Amount, ReadActivities};
use crate::input::Window;
use crate::jvm::frames::FrameReader;
use crate::jvm::run::{Writer, is_of_our_recorder};
use crate::jvm::scaling::Scaling;
use crate::jvm::settings::Settings;
use crate::jvm::source::OTHERS;
use crate::jvm::source::Source::{self, *};
use crate::jvm::source::{Kind, recipes};
use crate::jvm::types::{EventSpan, modern_name};
use crate::jvm::waits::is_lock_class;
use crate::jvm::{names, stable_names};
use crate::jvm::{profiler, throws};
use crate::select::Part;
use crate::select::first_weights::FirstWeights;

const SLEEPING: &str = "STATE_SLEEPING";

/// What holds for all events of a chunk.
#[derive(Clone, Copy)]
pub(super) struct Conditions<'p> {
    pub(super) settings: &'p Settings,
    scaling: &'p Scaling,
    first_weights: Option<&'p HashMap<usize, u64>>,
    pub(super) writer: Writer,
    pub(super) is_of_our_recorder: bool,
    /// Whether async-profiler sampled all threads, running or not.
    pub(super) wall_mode: bool,
    pub(super) window: Window,
    /// Whether the time of each event is wanted.
    pub(super) times: bool,
}

impl<'p> Conditions<'p> {
    pub(super) fn of(part: &'p Part<'_>, times: bool) -> Self {
        let (settings, writer) = (part.settings(), part.run().writer);
        let any_thread_sleeps = || {
            let mut state = FieldPath::new("state");
            let mut samples =
                part.unfiltered_events(|ty| [Sleeping, SleepingBatch].iter().any(|it| it.event() == ty.name()));
            samples.any(|sample| state.get(sample).is_none_or(|state| state.as_str().as_deref() == Some(SLEEPING)))
        };
        let wall_mode =
            writer == Writer::AsyncProfiler && profiler::asks_for_wall(settings).unwrap_or_else(any_thread_sleeps);
        let is_of_our_recorder = is_of_our_recorder(part.chunk().schema());
        let (scaling, first_weights) = (&**part.scaling(), part.foresight().first_weights.of(part).map(|it| &**it));
        Self { settings, scaling, first_weights, writer, is_of_our_recorder, wall_mode, window: part.window(), times }
    }
}

/// One event, weighed. A periodic sample weighs its number of periods.
pub(super) struct Weighed<'c> {
    pub(super) source: Source,
    pub(super) amount: Amount,
    /// The nanoseconds of each period, if it stands for more than the settings say.
    pub(super) period: Option<u64>,
    /// As it is stored.
    pub(super) subject: Option<Value<'c>>,
    /// Its part within the time range. It may be left at 0 if nothing depends on it.
    pub(super) span: Range<i128>,
    /// If not, it has its whole weight, and belongs in no profile.
    pub(super) is_in_range: bool,
}

/// Reads the events of one type.
pub(super) struct Scale<'p> {
    source: Source,
    conditions: Conditions<'p>,
    needs_time: bool,
    /// Whether an event weighs its duration.
    lasts: bool,
    keeps_other_parks: bool,
    is_scaled: bool,
    /// Set if the field that an event weighs is that of allocation samples.
    first_weights: Option<&'p HashMap<usize, u64>>,
    /// The least that an event stands for, where a profiler keeps one for each interval.
    least: u64,
    span: EventSpan,
    stacks: FrameReader,
    subject: FieldPath,
    state: FieldPath,
    count: FieldPath,
    size: FieldPath,
}

impl<'p> Scale<'p> {
    pub(super) fn new(ty: &Type, wanted: &ReadActivities<'_>, conditions: Conditions<'p>) -> Option<Self> {
        let others = wanted.in_detail.then_some(OTHERS);
        let mut sources = wanted.kinds.iter().flat_map(|&kind| recipes(kind)).copied().chain(others).flatten();
        let is_of_type = |source: &&Source| match source {
            Chosen => ty.field("stackTrace").is_some(),
            AllocationSample if conditions.is_of_our_recorder => false,
            _ => source.event() == modern_name(ty),
        };
        let source = *sources.find(is_of_type)?;
        let weight_field = wanted.weight_field.filter(|&field| field != "duration");
        let (subject, count, size_field) = match source {
            CpuTime | RustWall => ("", "", "samplingPeriod"),
            RustAllocation => ("", "", "weight"),
            RustLive => ("", "samples", "weight"),
            DatadogCpu | DatadogWall => ("", "weight", ""),
            WallRunning => ("", "samples", ""),
            SleepingBatch => ("", "samplesCount", ""),
            AllocationSample => ("objectClass", "", "weight"),
            NewTlab => ("objectClass", "tlabSize", "allocationSize"),
            OutsideTlab => ("objectClass", "", "allocationSize"),
            DatadogAllocation | DatadogLiveObject => ("objectClass", "weight", "size"),
            LiveObject => ("objectClass", "", "allocationSize"),
            OldObject if wanted.in_detail => ("object", "", ""),
            OldObject => ("object.type", "", ""),
            SocketRead | SocketWrite if wanted.in_detail => ("host", "", ""),
            FileRead | FileWrite | FileForce if wanted.in_detail => ("path", "", ""),
            Pinned => ("pinnedReason", "", ""),
            LongEntry => ("name", "", ""),
            ThreadStart => ("thread", "", ""),
            Exception | Error => ("thrownClass", "", ""),
            Chosen => ("", "", weight_field.unwrap_or_default()),
            Monitor | MonitorWait => ("monitorClass", "", ""),
            Park => ("parkedClass", "", ""),
            Malloc | DatadogMalloc | Unfreed => ("", "weight", "size"),
            _ => ("", "", ""),
        };
        let settings = conditions.settings;
        let least = match source {
            _ if conditions.writer != Writer::AsyncProfiler || ty.field("weight").is_some() => None,
            NewTlab | OutsideTlab | LiveObject => profiler::allocation_interval(settings),
            Monitor | Park => profiler::lock_interval(settings).filter(|_| profiler::samples_locks(settings)),
            Malloc | Unfreed => profiler::malloc_interval(settings, source.event()),
            _ => None,
        };
        let needs_time = conditions.times || conditions.window.is_set() || settings.changes(source.event(), "period");
        let [subject, state, count, size] = [subject, "state", count, size_field].map(FieldPath::new);
        Some(Self {
            source,
            conditions,
            needs_time,
            lasts: source.lasts() || (source == Chosen && weight_field.is_none()),
            keeps_other_parks: wanted.kinds.contains(&Kind::Wait),
            is_scaled: conditions.scaling.scales(ty),
            first_weights: conditions
                .first_weights
                .filter(|_| source == Chosen && FirstWeights::concern(ty, size_field)),
            least: least.unwrap_or(0),
            span: EventSpan::new(),
            stacks: FrameReader::new(),
            subject,
            state,
            count,
            size,
        })
    }

    pub(super) fn source(&self) -> Source {
        self.source
    }

    /// Whether its events may be thinned before their stacks are read. Waits must add up exactly.
    pub(super) fn can_be_thinned(&self) -> bool {
        !self.lasts && !OTHERS.contains(&self.source)
    }

    /// `None` for an event that is no sample, such as a park that waits for work.
    #[inline]
    pub(super) fn weigh<'c>(&mut self, event: Event<'c>) -> Option<Weighed<'c>> {
        let subject = self.subject.get(event);
        let mut state = || self.state.get(event).and_then(|state| state.as_str()).unwrap_or_default();
        let source = match self.source {
            Java | Timer | Running | Sleeping if self.conditions.writer == Writer::Jvm => Java,
            Java | Timer | Running | Sleeping => match &*state() {
                "STATE_DEFAULT" => Timer,
                SLEEPING => Sleeping,
                _ => Running,
            },
            WallRunning if state() == SLEEPING => WallSleeping,
            Park if !is_lock(subject.and_then(|class| class.as_object())) => {
                self.keeps_other_parks.then_some(OtherPark)?
            }
            Exception if throws::is_second_account(event, &mut self.stacks) => return None,
            // An empty listing has one event, which stands for nothing.
            RustLive if self.size.get(event)?.as_u64() == Some(0) => return None,
            source => source,
        };
        let amount = self.amount(source, event);
        let mut weighed = Weighed { source, amount, period: None, subject, span: 0..0, is_in_range: true };
        if self.is_scaled {
            self.scale_up(&mut weighed, event);
        }
        if !self.needs_time {
            return Some(weighed);
        }
        let span = self.span.get(event);
        Some(self.cut_to_range(weighed, span))
    }

    /// Adds the event's part of those that were left out.
    fn scale_up(&self, weighed: &mut Weighed<'_>, event: Event<'_>) {
        let Conditions { scaling, settings, .. } = self.conditions;
        let scaled = |nanos: u64| (nanos as f64 * scaling.factor(event)).round() as u64;
        match weighed.source {
            DatadogWall => weighed.period = DatadogWall.period(settings, false, 0).map(|period| scaled(period.nanos)),
            _ => {
                weighed.amount =
                    Amount { samples: scaling.occurrences(event), ..Amount::one(scaled(weighed.amount.weight)) }
            }
        }
    }

    fn amount(&mut self, source: Source, event: Event<'_>) -> Amount {
        let (count, size) = (self.count.get(event), self.size.get(event));
        let whole = |value: Option<Value<'_>>| value.and_then(|value| value.as_u64());
        let nanos = |nanos: Option<i128>| nanos.and_then(|nanos| nanos.try_into().ok()).unwrap_or(0);
        let weight = match source {
            _ if source.is_only_counted() => 1,
            RustLive => return Amount { samples: whole(count).unwrap_or(1), ..Amount::one(whole(size).unwrap_or(0)) },
            CpuTime | RustWall => nanos(size.and_then(|period| period.as_timespan()?.nanos())),
            _ if self.lasts => nanos(event.duration().nanos()),
            Chosen if let Some(&corrected) = self.first_weights.and_then(|it| it.get(&event.offset())) => corrected,
            Chosen => match size {
                Some(Value::Timespan(span)) => nanos(span.nanos()),
                _ => whole(size).or_else(|| Some(size?.as_f64()?.round() as u64)).unwrap_or(0),
            },
            // The object that did not fit stands for all that will fill the new buffer.
            NewTlab => whole(count).max(whole(size)).unwrap_or(0),
            // Datadog gives the number of such objects that one stands for.
            DatadogAllocation | DatadogLiveObject | DatadogMalloc | Malloc | Unfreed
                if let Some(objects) = count.and_then(|count| count.as_f64()) =>
            {
                (objects * whole(size).unwrap_or(0) as f64).round() as u64
            }
            _ if !source.is_periodic() => whole(size).unwrap_or(0),
            _ => return periods(whole(count).unwrap_or(1).max(1)),
        };
        Amount::one(weight.max(self.least))
    }

    /// A wait or a batch of wall samples lasts some time, and counts only as far as it is in the range.
    fn cut_to_range<'c>(&self, whole: Weighed<'c>, span: Range<i128>) -> Weighed<'c> {
        let Conditions { settings, wall_mode, window, .. } = self.conditions;
        let mut weighed = Weighed { span: span.start..span.start, is_in_range: window.meets(&span), ..whole };
        match weighed.source {
            _ if self.lasts && weighed.is_in_range => {
                let inside = window.clip(&span);
                let outside = (span.end - span.start) - (inside.end - inside.start);
                weighed.amount = Amount::one(weighed.amount.weight.saturating_sub(outside.try_into().unwrap_or(0)));
                weighed.span = inside;
            }
            WallRunning | WallSleeping | SleepingBatch if weighed.amount.samples > 1 => {
                // The samples of a batch are evenly spaced. Before version 4.3 it does not say when the last was taken.
                let samples = i128::from(weighed.amount.samples);
                let period =
                    || weighed.source.period(settings, wall_mode, span.start).map_or(1, |period| period.nanos.into());
                let step = if span.is_empty() { period() } else { ((span.end - span.start) / (samples - 1)).max(1) };
                let taken_before = |time: i128| ((time - span.start + step - 1) / step).clamp(0, samples);
                let (first, end) = (taken_before(window.since), taken_before(window.until));
                weighed.is_in_range = end > first;
                weighed.amount = periods((end - first).max(0) as u64);
                let time_of = |sample: i128| span.start.saturating_add(sample.saturating_mul(step));
                weighed.span = time_of(first)..time_of(end.max(first + 1) - 1);
            }
            _ => {}
        }
        weighed
    }
}

fn is_lock(class: Option<Object<'_>>) -> bool {
    class.and_then(|class| class.get("name")?.as_str()).is_some_and(|name| is_lock_class(&name))
}

fn periods(samples: u64) -> Amount {
    Amount { samples, ..Amount::one(samples) }
}

/// Names a [subject](super::Activity::subject) that is no class.
pub(super) fn name_of_subject(source: Source, subject: Value<'_>, event: Event<'_>) -> Option<String> {
    Some(match source {
        SocketRead | SocketWrite => {
            let host = subject.as_str().filter(|host| !host.is_empty()).or_else(|| event.get("address")?.as_str())?;
            format!("{host}:{}", event.get("port")?.as_i64()?)
        }
        // Temporary and rolling files would each have a name of their own.
        FileRead | FileWrite | FileForce => stable_names::thread_name(&subject.as_str()?).into_owned(),
        Pinned => subject.as_str()?.into_owned(),
        LongEntry => crate::jvm::tracing::span_name(event),
        ThreadStart => stable_names::pool_name(&names::thread_name(&subject.as_object()?)?).into_owned(),
        OldObject => old_objects::describe(subject.as_object()?)?,
        _ => return None,
    })
}
