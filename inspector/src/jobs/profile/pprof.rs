//! pprof's `profile.proto`, gzipped.

use std::io::{self, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::shape::Shaped;
use crate::ids::{Id, Interner};
use crate::jvm::source::Kind;
use crate::jvm::stacks::FrameId;
use crate::text::spell::terminal_safe_line;

/// Messages that follow each other merge into one, so a profile is written as many small ones.
#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
    #[prost(int64, tag = "10")]
    duration_nanos: i64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(int64, tag = "12")]
    period: i64,
    #[prost(uint32, repeated, tag = "13")]
    comments: Vec<u32>,
    #[prost(uint32, tag = "14")]
    default_sample_type: u32,
}

#[derive(Clone, Copy, Message)]
struct ValueType {
    #[prost(uint32, tag = "1")]
    name: u32,
    #[prost(uint32, tag = "2")]
    unit: u32,
}

#[derive(Message)]
struct Sample {
    /// Innermost first.
    #[prost(uint32, repeated, tag = "1")]
    locations: Vec<u32>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    labels: Vec<Label>,
}

#[derive(Message)]
struct Label {
    #[prost(uint32, tag = "1")]
    key: u32,
    #[prost(uint32, tag = "2")]
    text: u32,
}

/// Says that all names are there, so that pprof looks for no binary.
#[derive(Message)]
struct Mapping {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(bool, tag = "7")]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32, tag = "2")]
    mapping: u32,
    #[prost(message, optional, tag = "4")]
    line: Option<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint32, tag = "1")]
    function: u32,
    #[prost(uint32, tag = "2")]
    line: u32,
}

/// With a system name as well, pprof would take `<init>` or `Vec<T>` for C++ and cut the brackets out.
#[derive(Message)]
struct Function {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32, tag = "2")]
    name: u32,
    #[prost(uint32, tag = "4")]
    file: u32,
}

pub(super) fn write(shaped: &Shaped, out: &mut dyn Write) -> io::Result<()> {
    let profile = &shaped.profile;
    let signed = |value: u64| i64::try_from(value).unwrap_or(i64::MAX);
    let mut out = GzEncoder::new(out, Compression::fast());
    let mut strings = Interner::<u32, Arc<str>>::default();
    strings.intern_ref("");

    // The names that Go's own profiles use, which pprof's options and other readers know.
    let (counted, weighed) = match profile.kind {
        Kind::Cpu => ("samples", "cpu"),
        Kind::Wall => ("samples", "wall"),
        Kind::Allocation | Kind::NativeMemory => ("samples", "alloc_space"),
        Kind::Lock => ("contentions", "delay"),
        Kind::Live => ("samples", "inuse_space"),
        Kind::Wait => ("events", "delay"),
        Kind::Exceptions | Kind::Events => ("events", shaped.weight_field.as_deref().unwrap_or("duration")),
    };
    let mut value_type = |name, unit| ValueType { name: strings.intern_ref(name), unit: strings.intern_ref(unit) };
    let mut sample_types = vec![value_type(counted, "count")];
    sample_types.extend(profile.has_weights().then(|| value_type(weighed, profile.unit.name())));
    let columns = sample_types.len();

    let mut used = shaped.stacks.frames.values().map(|_| false);
    for samples in shaped.merged().chunks(1024) {
        let samples = samples.iter().map(|sample| {
            let path = shaped.path(sample).rev().inspect(|&frame| used[frame] = true);
            let values = [sample.amount.samples, sample.amount.weight].map(signed)[..columns].to_vec();
            let texts = sample.labels.iter().flat_map(|&labels| shaped.stacks.of(labels));
            let labels = shaped.label_keys.iter().zip(texts).map(|(key, text)| Label {
                key: strings.intern_ref(key.as_str()),
                text: strings.intern_ref(&*terminal_safe_line(&shaped.stacks.frames[text].name)),
            });
            Sample { locations: path.map(location_id).collect(), values, labels: labels.collect() }
        });
        out.write_all(&Profile { samples: samples.collect(), ..Profile::default() }.encode_to_vec())?;
    }

    let (mut functions, mut locations) = (Interner::<u32, [u32; 2]>::default(), Vec::new());
    for (id, frame) in shaped.stacks.frames.values().entries().filter(|&(id, _)| used[id]) {
        // pprof prints names as they are.
        let file = frame.source_file().unwrap_or_default();
        let function =
            functions.intern([&*frame.name, &file].map(|text| strings.intern_ref(&*terminal_safe_line(text)))) + 1;
        locations.push(Location { id: location_id(id), mapping: 1, line: Some(Line { function, line: frame.line }) });
    }
    let span = profile.span.clone().unwrap_or_default();
    let comments = shaped.remarks.iter().map(|remark| strings.intern_ref(&*terminal_safe_line(remark))).collect();
    let rest = Profile {
        comments,
        samples: Vec::new(),
        mappings: vec![Mapping { id: 1, has_functions: true }],
        locations,
        functions: functions.values().iter().zip(1..).map(|(&[name, file], id)| Function { id, name, file }).collect(),
        strings: strings.values().iter().map(|text| text.to_string()).collect(),
        time_nanos: span.start as i64,
        duration_nanos: (span.end - span.start) as i64,
        period_type: sample_types.last().copied(),
        period: profile.period.map_or(0, signed),
        default_sample_type: sample_types[usize::from(!shaped.counts_samples)].name,
        sample_types,
    };
    out.write_all(&rest.encode_to_vec())?;
    out.finish().map(drop)
}

/// pprof keeps 0 for "none".
fn location_id(frame: FrameId) -> u32 {
    frame.index() as u32 + 1
}
