//! Reads one profile and writes it in another tool's format.

use std::io::Write;

use super::flamegraph;
use super::read::Profile;
use super::shape::{self, Shaped};
use super::{collapsed, firefox, pprof, tree};
use crate::error::{Error, ErrorKind, Result};
use crate::jvm::application::Application;
use crate::jvm::resolve::Naming;
use crate::jvm::source::Kind;
use crate::jvm::stacks::{FrameId, Stacks};
use crate::model::activity::{ActivitySet, ReadActivities};
use crate::output::document::Phrase;
use crate::output::{Format, Writes};
use crate::select::{Input, Selected};
use crate::text::pattern::{Patterns, did_you_mean, items_of};

/// What the event types that a filter chooses can make, in the order in which that is taken.
const KINDS_OF_CHOSEN_TYPES: [Kind; 5] = [Kind::Cpu, Kind::Allocation, Kind::NativeMemory, Kind::Wall, Kind::Events];
/// Fewer cut stacks than this do not change how a profile looks.
const CUT_SHARE_WORTH_A_WARNING: f64 = 0.01;

/// What the number of a stack is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weight {
    /// How many samples had the stack.
    Samples,
    /// What those samples stand for: nanoseconds or bytes.
    Total,
    /// The sum of this field, in a profile of the events that the input's filter chooses.
    Field(String),
}

/// Writes a profile of an [`Input`].
///
/// ```
/// use jfrkit::profile::{Export, Kind};
/// use jfrkit::{Format, Input};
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
    kind: Option<Kind>,
    weight: Option<Weight>,
    labels: Vec<String>,
    folds_libraries: bool,
    naming: Naming,
    reverse: bool,
    include: Patterns,
    exclude: Patterns,
    title: Option<String>,
}

impl Writes for Export {
    const FORMATS: &[Format] = &[Format::Collapsed, Format::Tree, Format::FlameGraph, Format::Pprof, Format::Firefox];
}

impl Export {
    /// A CPU profile in this format or, if the input's filter chooses types without CPU samples, a profile of those.
    pub fn new(format: Format) -> Self {
        let (naming, include, exclude) = Default::default();
        Self {
            format,
            kind: None,
            weight: None,
            labels: Vec::new(),
            folds_libraries: false,
            naming,
            reverse: false,
            include,
            exclude,
            title: None,
        }
    }

    /// Sets what the profile measures.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Sets the number of a stack. By default it is the total, or in collapsed stacks the samples if each stands for
    /// the same time. A pprof file holds both, and this chooses the one that is shown first.
    pub fn weight(mut self, weight: Weight) -> Self {
        self.weight = Some(weight);
        self
    }

    /// Starts each stack with a frame for each of these fields, as in `[route=/cart]`; in pprof they are labels. They are
    /// written as in a [`Query`](crate::Query). Further calls add to them.
    pub fn by(mut self, fields: &str) -> Self {
        self.labels.extend(items_of(fields).map(str::to_owned));
        self
    }

    /// Leaves out the frames that the compiler inlined, so that their cost is their caller's.
    pub fn fold_inlined(mut self, fold: bool) -> Self {
        self.naming.folds_inlined = fold;
        self
    }

    /// Leaves out the frames that are not the [application's](Input::application), so that their cost is their caller's.
    pub fn fold_libraries(mut self, fold: bool) -> Self {
        self.folds_libraries = fold;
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
        self.format.check::<Self>()?;
        let times = self.format == Format::Firefox;
        let samples = ReadActivities {
            kinds: &self.kinds(input)?,
            naming: self.naming,
            threads: times,
            times,
            labels: &self.labels,
            weight_field: self.weight_field(),
            ..ReadActivities::default()
        };
        let has_colours = matches!(self.format, Format::FlameGraph | Format::Firefox);
        let Profile { mut stacks, set: mut profile, application } =
            Profile::gather(samples, has_colours || self.folds_libraries, input)?;
        let application = application.unwrap_or(Application::Found(Vec::new()));
        self.keep_matching(&stacks, &mut profile, input)?;
        let counts_samples = self.counts_samples(&profile, input);
        warn_of_cut_stacks(&profile, input);
        if self.folds_libraries {
            shape::fold_libraries(&mut stacks, &mut profile, &application);
        }
        shape::mark_cut_stacks(&mut stacks, &mut profile);
        let labels_are_frames = self.format != Format::Pprof;
        if labels_are_frames {
            shape::name_labels(&mut stacks, &mut profile, &self.labels);
        }
        let title = self.title.clone().unwrap_or_else(|| title_of(&profile));
        let shaped = Shaped {
            stacks,
            profile,
            counts_samples,
            title,
            application,
            remarks: input.remarks(false),
            label_keys: if labels_are_frames { Vec::new() } else { self.labels.clone() },
            weight_field: self.weight_field().map(str::to_owned),
            reverse: self.reverse,
        };
        match self.format {
            Format::FlameGraph => flamegraph::write(&shaped, self.source(input), &mut out),
            Format::Tree => tree::write(&shaped, &mut out),
            Format::Pprof => pprof::write(&shaped, &mut out),
            Format::Firefox => firefox::write(&shaped, &mut out),
            _ => collapsed::write(&shaped, &mut out),
        }?;
        Ok(out.flush()?)
    }

    fn source(&self, input: &Input) -> Phrase {
        let mut selected = Selected::of(std::slice::from_ref(input));
        selected.add_patterns("stacks with", &self.include);
        selected.add_patterns("stacks without", &self.exclude);
        selected.phrase(Phrase::default())
    }

    fn kinds(&self, input: &Input) -> Result<Vec<Kind>> {
        match (self.kind, self.weight_field()) {
            (Some(kind @ Kind::Events), _)
            | (Some(kind), None)
            | (Some(kind @ (Kind::Lock | Kind::Wait)), Some("duration")) => Ok(vec![kind]),
            (None, Some(_)) if input.chosen().chooses_types() => Ok(vec![Kind::Events]),
            (_, Some(field)) => Err(Error::new(format!(
                "a weight is `samples`, `total` or a field; to weigh by `{field}`, choose the event types with --events \
                 in place of --profile"
            ))),
            (None, None) if input.chosen().chooses_types() => Ok(KINDS_OF_CHOSEN_TYPES.into()),
            (None, None) => Ok(vec![Kind::Cpu]),
        }
    }

    fn weight_field(&self) -> Option<&str> {
        if let Some(Weight::Field(field)) = &self.weight { Some(field.trim()) } else { None }
    }

    fn counts_samples(&self, profile: &ActivitySet, input: &Input) -> bool {
        match (&self.weight, profile.kind) {
            (Some(Weight::Samples), _) | (_, Kind::Exceptions) => return true,
            (None, _) => {
                return !profile.has_weights() || (self.format == Format::Collapsed && profile.weighs_evenly());
            }
            _ if profile.has_weights() => return false,
            (_, Kind::Cpu | Kind::Wall) => {
                input.warn("the recording does not state its sampling period, so the numbers are samples and not time");
            }
            _ => input.warn("not all of these events have a weight, so they are counted"),
        }
        true
    }

    fn keep_matching(&self, stacks: &Stacks, profile: &mut ActivitySet, input: &Input) -> Result<()> {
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
            let has_frame = |frame: FrameId| found[frame];
            let has_stack = stacks.stacks.map(|stack| stacks.of(stack).any(has_frame));
            profile
                .samples
                .retain(|sample| (has_stack[sample.stack] || sample.subject.is_some_and(has_frame)) == wanted);
        }
        if profile.samples.is_empty() {
            let hint = first_miss.unwrap_or_default();
            let cause = format!("the patterns for frames leave no {} samples{hint}", profile.kind);
            return Err(Error::of_kind(ErrorKind::NoEvents, cause));
        }
        Ok(())
    }
}

fn title_of(profile: &ActivitySet) -> String {
    let kind = profile.kind.to_string();
    match profile.events()[..] {
        [only] if profile.kind == Kind::Events => only.to_owned(),
        _ => format!("{}{} profile", kind[..1].to_uppercase(), &kind[1..]),
    }
}

fn warn_of_cut_stacks(profile: &ActivitySet, input: &Input) {
    let share = profile.cut() as f64 / profile.total().samples as f64;
    if share >= CUT_SHARE_WORTH_A_WARNING {
        input.warn(format!(
            "{:.0}% of the stacks were cut short, so they lack their outer callers; {}",
            share * 100.0,
            profile.cut_by.how_to_keep_deeper_stacks()
        ));
    }
}
