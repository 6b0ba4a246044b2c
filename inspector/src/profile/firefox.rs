//! The Firefox Profiler's processed format.

use std::io::{self, Write};

use foldhash::HashMap;
use fxprof_processed_profile::{
    CategoryColor, CpuDelta, Frame, FrameFlags, FrameInfo, Profile, ReferenceTimestamp, SamplingInterval, Timestamp,
    WeightType,
};

use super::export::Shaped;
use super::{Kind, Origin, Unit};

/// The format's weights are 32-bit.
const MAX_WEIGHT: u64 = i32::MAX as u64;

pub(super) fn write(shaped: &Shaped, out: &mut dyn Write) -> io::Result<()> {
    let source = &shaped.profile;
    let mut samples: Vec<_> = source.samples.iter().collect();
    samples.sort_by_key(|sample| sample.time);
    let start = samples
        .first()
        .map_or(0, |first| i128::from(first.time))
        .min(source.span.as_ref().map_or(0, |span| span.start));

    // A sample of time weighs as many intervals as it stands for, which the profiler multiplies out.
    let total = source.total();
    let sampled = matches!(source.kind, Kind::Cpu | Kind::Wall);
    let shortest = samples
        .iter()
        .map(|sample| sample.amount.weight / sample.amount.samples.max(1))
        .filter(|&nanos| nanos > 0)
        .min();
    let interval = shortest.filter(|_| sampled && source.unit == Unit::Nanoseconds).unwrap_or(1_000_000);
    let (weight_type, divisor) = match shaped.unit() {
        Unit::Samples | Unit::Events => (WeightType::Samples, 1),
        Unit::Nanoseconds if sampled => (WeightType::Samples, interval),
        Unit::Nanoseconds => (WeightType::TracingMs, 1_000_000),
        Unit::Bytes => (WeightType::Bytes, 1),
    };
    // Bounds the pieces that heavy samples are split into. No real recording comes near it.
    let most_pieces = (1_000_000 / total.samples.max(1)).max(64);

    let reference = ReferenceTimestamp::from_millis_since_unix_epoch(start as f64 / 1e6);
    let mut profile = Profile::new(&shaped.title, reference, SamplingInterval::from_nanos(interval));
    profile.set_symbolicated(true);
    let process = profile.add_process(&shaped.title, 1, Timestamp::from_nanos_since_reference(0));
    let [application, library, native, kernel, label] = [
        ("Application", CategoryColor::Green),
        ("Library", CategoryColor::Blue),
        ("Native", CategoryColor::Yellow),
        ("Kernel", CategoryColor::Orange),
        ("Label", CategoryColor::Gray),
    ]
    .map(|(name, colour)| profile.add_category(name, colour));
    let frames = shaped.stacks.frames.values().iter().map(|frame| {
        let category = match frame.origin {
            Origin::Label => label,
            Origin::Kernel => kernel,
            Origin::Native => native,
            _ if frame.is_library() => library,
            _ => application,
        };
        let frame = Frame::Label(profile.intern_string(&frame.text()));
        FrameInfo { frame, category_pair: category.into(), flags: FrameFlags::empty() }
    });
    let frames: Vec<FrameInfo> = frames.collect();

    let (mut threads, mut stacks) = (HashMap::default(), HashMap::default());
    for sample in samples {
        let time = Timestamp::from_nanos_since_reference((i128::from(sample.time) - start) as u64);
        let (thread, remainder) = threads.entry(sample.thread).or_insert_with(|| {
            let thread = &shaped.stacks.threads[sample.thread];
            let handle = profile.add_thread(process, thread.id as u32, Timestamp::from_nanos_since_reference(0), false);
            profile.set_thread_name(handle, &thread.name);
            profile.set_thread_samples_weight_type(handle, weight_type.clone());
            (handle, HashMap::default())
        });
        let stack = *stacks.entry((sample.thread, sample.stack, sample.class)).or_insert_with(|| {
            profile.intern_stack_frames(*thread, shaped.path(sample).map(|frame| frames[frame as usize].clone()))
        });
        // What rounding leaves over goes to the stack's next sample, so that many short waits still add up.
        let remainder = remainder.entry((sample.stack, sample.class)).or_insert(divisor / 2);
        let value = shaped.value(sample.amount).saturating_add(*remainder);
        *remainder = value % divisor;
        let mut weight = (value / divisor).min(most_pieces * MAX_WEIGHT);
        let on_cpu = source.kind == Kind::Cpu && source.unit == Unit::Nanoseconds;
        let cpu = CpuDelta::from_nanos(if on_cpu { sample.amount.weight } else { 0 });
        loop {
            let piece = weight.min(MAX_WEIGHT);
            profile.add_sample(*thread, time, stack, cpu, piece as i32);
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
