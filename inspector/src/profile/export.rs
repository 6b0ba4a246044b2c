//! Reads one profile and writes it in another tool's format.

use std::io::Write;

use super::{Kind, Profile, collapsed, firefox, flamegraph, pprof};
use crate::error::{Error, ErrorKind, Result};
use crate::ids::ById;
use crate::input::Input;
use crate::jvm::application::Application;
use crate::jvm::resolve::Naming;
use crate::jvm::samples::{Amount, Sample, SampleSet, Samples, Unit};
use crate::jvm::stacks::{Frame, FrameId, Stacks, ThreadId};
use crate::text::pattern::{Patterns, did_you_mean};

/// A file format for profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A line for each stack: its frames from the outermost, with semicolons between them, then a space and a number.
    Collapsed,
    /// One self-contained HTML page.
    FlameGraph,
    /// The gzipped protocol buffer that `go tool pprof` reads.
    Pprof,
    /// The JSON that the Firefox Profiler reads, with a track for each thread.
    Firefox,
}

/// What the number of a stack is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weight {
    /// How many samples had the stack.
    Samples,
    /// What those samples stand for: nanoseconds or bytes.
    Total,
}

/// Writes a profile of an [`Input`].
///
/// ```
/// use jfrkit::Input;
/// use jfrkit::profile::{Export, Format, Kind};
///
/// # let path = jfrkit_fixtures::recording("catalog-base.jfr.gz");
/// let mut text = Vec::new();
/// Export::new(Format::Collapsed).kind(Kind::Cpu).include("Catalog.rank").write(&mut Input::open(path), &mut text)?;
/// assert!(String::from_utf8_lossy(&text).contains("Catalog.serve;Catalog.rank;java.util.ArrayList.sort;"));
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    format: Format,
    kind: Kind,
    weight: Option<Weight>,
    naming: Naming,
    by_thread: bool,
    reverse: bool,
    include: Patterns,
    exclude: Patterns,
    title: Option<String>,
}

impl Export {
    /// A CPU profile in this format.
    pub fn new(format: Format) -> Self {
        let (naming, include, exclude) = Default::default();
        Self {
            format,
            kind: Kind::Cpu,
            weight: None,
            naming,
            by_thread: false,
            reverse: false,
            include,
            exclude,
            title: None,
        }
    }

    /// Sets what the profile measures.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = kind;
        self
    }

    /// Sets the number of a stack. By default it is samples in collapsed stacks, and the total elsewhere. A pprof file
    /// holds both, and this chooses the one that is shown first.
    pub fn weight(mut self, weight: Weight) -> Self {
        self.weight = Some(weight);
        self
    }

    /// Starts each stack with a frame for its thread.
    pub fn by_thread(mut self, by_thread: bool) -> Self {
        self.by_thread = by_thread;
        self
    }

    /// Keeps the lines of a method apart.
    pub fn lines(mut self, lines: bool) -> Self {
        self.naming.lines = lines;
        self
    }

    /// Takes addresses and serial numbers out of the names of lambdas, proxies and threads, so that runs line up.
    pub fn normalise(mut self, normalise: bool) -> Self {
        self.naming.normalise = normalise;
        self
    }

    /// Turns stacks over, so that they start at the code that was running and lead to its callers.
    pub fn reverse(mut self, reverse: bool) -> Self {
        self.reverse = reverse;
        self
    }

    /// Keeps only stacks with a frame that matches. Patterns are as in a [`Filter`](crate::Filter), and match
    /// `package.Class.method`, `Class.method` or `method`. Further calls add to them.
    pub fn include(mut self, patterns: &str) -> Self {
        self.include.add(patterns);
        self
    }

    /// Leaves out stacks with a frame that matches.
    pub fn exclude(mut self, patterns: &str) -> Self {
        self.exclude.add(patterns);
        self
    }

    /// Sets the heading of a flame graph, or the name of a Firefox profile.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Reads the input and writes its profile. It is an error if that would be empty.
    pub fn write(&self, input: &mut Input, mut out: impl Write) -> Result<()> {
        let times = self.format == Format::Firefox;
        let (kinds, threads) = (&[self.kind], self.by_thread || times);
        let samples = Samples { kinds, naming: self.naming, threads, times, ..Samples::default() };
        let has_colours = matches!(self.format, Format::FlameGraph | Format::Firefox);
        let Profile { mut stacks, set: mut profile, application } = Profile::gather(samples, has_colours, input)?;
        self.keep_matching(&stacks, &mut profile, input)?;
        let usual = if self.format == Format::Collapsed { Weight::Samples } else { Weight::Total };
        let weight = if profile.unit == Unit::Samples { Weight::Samples } else { self.weight.unwrap_or(usual) };
        if self.weight.is_some_and(|wanted| wanted != weight) {
            input.warn("the recording does not state its sampling period, so the numbers are samples and not time");
        }
        let thread_frames = self.by_thread.then(|| {
            let names = stacks.threads.values().iter().map(|thread| Frame::label(&format!("[{}]", thread.name)));
            names.map(|frame| stacks.frames.intern(frame)).collect()
        });
        let title = self.title.clone().unwrap_or_else(|| {
            let kind = self.kind.to_string();
            format!("{}{} profile", kind[..1].to_uppercase(), &kind[1..])
        });
        let (application, remarks) = (application.unwrap_or(Application::Found(Vec::new())), input.remarks(false));
        let shaped =
            Shaped { stacks, profile, weight, title, application, remarks, thread_frames, reverse: self.reverse };
        match self.format {
            Format::Collapsed => collapsed::write(&shaped, &mut out),
            Format::FlameGraph => flamegraph::write(&shaped, &mut out),
            Format::Pprof => pprof::write(&shaped, &mut out),
            Format::Firefox => firefox::write(&shaped, &mut out),
        }?;
        Ok(out.flush()?)
    }

    fn keep_matching(&self, stacks: &Stacks, profile: &mut SampleSet, input: &Input) -> Result<()> {
        let frames = stacks.frames.values();
        let mut first_miss = None;
        let mut matching = |patterns: &Patterns| {
            for pattern in patterns.iter().filter(|pattern| !frames.iter().any(|frame| frame.matches(pattern))) {
                let hint = did_you_mean(pattern, frames.iter().map(|frame| &*frame.name));
                let miss = format!("no frame matches `{pattern}`{hint}");
                first_miss.get_or_insert_with(|| format!(": {miss}"));
                input.warn(miss);
            }
            patterns.iter().next().map(|_| frames.map(|frame| patterns.iter().any(|pattern| frame.matches(pattern))))
        };
        for (found, wanted) in [(matching(&self.include), true), (matching(&self.exclude), false)] {
            let Some(found) = found else { continue };
            let has_frame = |&frame: &FrameId| found[frame];
            let has_stack = stacks.stacks.values().map(|stack| stack.iter().any(has_frame));
            profile.samples.retain(|sample| (has_stack[sample.stack] || sample.class.iter().any(has_frame)) == wanted);
        }
        if profile.samples.is_empty() {
            let hint = first_miss.unwrap_or_default();
            let cause = format!("the patterns for frames leave no {} samples{hint}", self.kind);
            return Err(Error::of_kind(ErrorKind::NoEvents, cause));
        }
        Ok(())
    }
}

/// A profile with the options that change how it is laid out.
pub(super) struct Shaped {
    pub(super) stacks: Stacks,
    pub(super) profile: SampleSet,
    pub(super) weight: Weight,
    pub(super) title: String,
    pub(super) application: Application,
    /// Warnings and losses, for the formats that can hold them.
    pub(super) remarks: Vec<String>,
    /// If stacks start with their threads.
    thread_frames: Option<ById<ThreadId, FrameId>>,
    pub(super) reverse: bool,
}

impl Shaped {
    /// The frames of a sample as they are shown, from the root.
    pub(super) fn path(&self, sample: &Sample) -> impl DoubleEndedIterator<Item = FrameId> + Clone {
        let thread = self.thread_frames.as_ref().map(|frames| frames[sample.thread]);
        let stack = &self.stacks.stacks[sample.stack];
        let (forward, backward) = if self.reverse { (&[][..], &stack[..]) } else { (&stack[..], &[][..]) };
        let (first, last) = if self.reverse { (sample.class, None) } else { (None, sample.class) };
        thread.into_iter().chain(first).chain(forward.iter().copied()).chain(backward.iter().rev().copied()).chain(last)
    }

    /// One sample for each distinct path, in the order in which they first came.
    pub(super) fn merged(&self) -> Vec<Sample> {
        let thread = |sample: &Sample| self.thread_frames.as_ref().map(|frames| frames[sample.thread]);
        Sample::merged(self.profile.samples.iter().copied(), |sample| (thread(sample), sample.stack, sample.class))
    }

    pub(super) fn unit(&self) -> Unit {
        if self.weight == Weight::Samples { Unit::Samples } else { self.profile.unit }
    }

    pub(super) fn value(&self, amount: Amount) -> u64 {
        if self.weight == Weight::Samples { amount.samples } else { amount.weight }
    }
}
