//! The Firefox Profiler's processed format.

use std::io::{self, Write};

use foldhash::HashMap;
use fxprof_processed_profile::{
    CategoryColor, CpuDelta, Frame, FrameFlags, FrameInfo, Profile, ReferenceTimestamp, SamplingInterval, Timestamp,
    WeightType,
};

use super::shape::Shaped;
use crate::ids::ById;
use crate::jvm::source::Kind;
use crate::jvm::stacks::{FrameId, Origin, ThreadId};
use crate::model::activity::{Activity, Unit};
use crate::text::spell::counted;

/// The format's weights are 32-bit.
const MAX_WEIGHT: u64 = i32::MAX as u64;
/// Each track has its own tables of frames and stacks, which take kilobytes. Lighter threads share one.
const MAX_TRACKS: usize = 500;
const NANOS_PER_MILLISECOND: u64 = 1_000_000;
/// A track shows activity for the CPU time that its samples state. One that stands for no time gets this much.
const MOMENT_OF_ACTIVITY: u64 = 10 * NANOS_PER_MILLISECOND;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Track {
    Thread(ThreadId),
    VirtualThreads,
    OtherThreads,
}

/// A place on a track. A wait has a mark without weight where it begins, since activity is that since the last mark.
struct Mark<'s> {
    time: i128,
    sample: &'s Activity,
    activity: Option<u64>,
}

pub(super) fn write(shaped: &Shaped, out: &mut dyn Write) -> io::Result<()> {
    let source = &shaped.profile;
    let marks = marks(shaped);
    let start = marks.first().map_or(0, |first| first.time).min(source.span.as_ref().map_or(0, |span| span.start));

    // A sample of time weighs as many intervals as it stands for, which the profiler multiplies out.
    let sampled = matches!(source.kind, Kind::Cpu | Kind::Wall);
    let periods = source.samples.iter().map(|sample| sample.amount.weight / sample.amount.samples.max(1));
    let shortest = periods.filter(|&nanos| nanos > 0).min();
    let interval = shortest.filter(|_| sampled && source.unit == Unit::Nanoseconds).unwrap_or(NANOS_PER_MILLISECOND);
    let (weight_type, divisor) = match shaped.unit() {
        Unit::Samples | Unit::Events | Unit::Count => (WeightType::Samples, 1),
        Unit::Nanoseconds if sampled => (WeightType::Samples, interval),
        Unit::Nanoseconds => (WeightType::TracingMs, NANOS_PER_MILLISECOND),
        Unit::Bytes => (WeightType::Bytes, 1),
    };
    // Bounds the pieces that heavy samples are split into. No real recording comes near it.
    let most_pieces = (1_000_000 / source.total().samples.max(1)).max(64);

    let reference = ReferenceTimestamp::from_millis_since_unix_epoch(start as f64 / 1e6);
    let mut profile = Profile::new(&shaped.title, reference, SamplingInterval::from_nanos(interval));
    profile.set_symbolicated(true);
    let name = format!("{} (application: {})", shaped.title, shaped.application);
    let process = profile.add_process(&name, 1, Timestamp::from_nanos_since_reference(0));
    let (frames, tracks) = (frames(shaped, &mut profile), tracks(shaped));

    let (mut threads, mut stacks) = (HashMap::default(), HashMap::default());
    for Mark { time, sample, activity } in marks {
        let track = tracks[sample.thread];
        let (thread, last_time) = threads.entry(track).or_insert_with(|| {
            let sharing = || tracks.iter().filter(|&&other| other == track).count();
            let (id, name) = match track {
                Track::Thread(id) => {
                    (shaped.stacks.threads[id].system_id as u32, shaped.stacks.threads[id].name.to_string())
                }
                Track::VirtualThreads => (0, counted(sharing(), "virtual thread")),
                Track::OtherThreads => (0, counted(sharing(), "other thread")),
            };
            let handle = profile.add_thread(process, id, Timestamp::from_nanos_since_reference(0), false);
            profile.set_thread_name(handle, &name);
            profile.set_thread_samples_weight_type(handle, weight_type.clone());
            (handle, start)
        });
        let elapsed = (time - std::mem::replace(last_time, time)) as u64;
        let time = Timestamp::from_nanos_since_reference((time - start) as u64);
        let key = (track, shaped.path(sample).next(), sample.labels, sample.stack, sample.subject);
        let (stack, remainder) = stacks.entry(key).or_insert_with(|| {
            (profile.intern_stack_frames(*thread, shaped.path(sample).map(|frame| frames[frame].clone())), divisor / 2)
        });
        let Some(activity) = activity else {
            profile.add_sample(*thread, time, *stack, CpuDelta::ZERO, 0);
            continue;
        };
        // What rounding leaves over goes to the stack's next sample, so that many short waits still add up.
        let value = shaped.value(sample.amount).saturating_add(*remainder);
        *remainder = value % divisor;
        let mut weight = (value / divisor).min(most_pieces * MAX_WEIGHT);
        // The format counts in microseconds, and a track can be no more than fully active.
        let mut cpu =
            CpuDelta::from_nanos(if source.kind == Kind::Cpu { activity } else { activity.min(elapsed).max(1000) });
        loop {
            let piece = weight.min(MAX_WEIGHT);
            profile.add_sample(*thread, time, *stack, std::mem::replace(&mut cpu, CpuDelta::ZERO), piece as i32);
            weight -= piece;
            if weight == 0 {
                break;
            }
        }
    }
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer(&mut out, &profile)?;
    out.flush()
}

/// In the order of time.
fn marks(shaped: &Shaped) -> Vec<Mark<'_>> {
    let source = &shaped.profile;
    let end = source.span.as_ref().map_or(i128::MAX, |span| span.end);
    let mut marks = Vec::with_capacity(source.samples.len());
    for sample in &source.samples {
        let (time, is_time) = (i128::from(sample.time), source.unit == Unit::Nanoseconds);
        let activity = if is_time { sample.amount.weight } else { MOMENT_OF_ACTIVITY };
        let lasts = matches!(source.kind, Kind::Lock | Kind::Wait | Kind::Events);
        if is_time && (lasts || (source.kind == Kind::Wall && sample.amount.samples > 1)) {
            marks.push(Mark { time, sample, activity: None });
            marks.push(Mark {
                time: (time + i128::from(activity)).min(end).max(time),
                sample,
                activity: Some(activity),
            });
        } else {
            marks.push(Mark { time, sample, activity: Some(activity) });
        }
    }
    marks.sort_by_key(|mark| mark.time);
    marks
}

fn frames(shaped: &Shaped, profile: &mut Profile) -> ById<FrameId, FrameInfo> {
    let [application, library, native, kernel, label] = [
        ("Application", CategoryColor::Green),
        ("Library", CategoryColor::Blue),
        ("Native", CategoryColor::Yellow),
        ("Kernel", CategoryColor::Orange),
        ("Label", CategoryColor::Gray),
    ]
    .map(|(name, colour)| profile.add_category(name, colour));
    shaped.stacks.frames.values().map(|frame| {
        let category = match frame.origin {
            _ if shaped.application.holds(frame) => application,
            Origin::Method | Origin::Hidden => library,
            Origin::Native => native,
            Origin::Kernel => kernel,
            Origin::Label => label,
        };
        let frame = Frame::Label(profile.intern_string(&frame.text()));
        FrameInfo { frame, category_pair: category.into(), flags: FrameFlags::empty() }
    })
}

/// Each thread has a track of its own, until there are too many. Virtual threads are the first to share.
fn tracks(shaped: &Shaped) -> ById<ThreadId, Track> {
    let threads = shaped.stacks.threads.values();
    let mut weights = threads.map(|_| 0u64);
    for sample in &shaped.profile.samples {
        weights[sample.thread] = weights[sample.thread].saturating_add(sample.amount.weight);
    }
    let is_crowded = threads.iter().len() > MAX_TRACKS;
    let mut tracks = threads.map(|thread| if thread.is_virtual { Track::VirtualThreads } else { Track::OtherThreads });
    let mut own = Vec::from_iter(threads.entries().filter(|(_, it)| !(is_crowded && it.is_virtual)).map(|(id, _)| id));
    own.sort_by_key(|&id| std::cmp::Reverse(weights[id]));
    own.into_iter().take(MAX_TRACKS).for_each(|id| tracks[id] = Track::Thread(id));
    tracks
}
