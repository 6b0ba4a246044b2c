//! Reads one profile, and says what it lacks.

use std::fmt;

use super::Kind;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::jvm::application::{Application, FindApplication};
use crate::jvm::coverage::{Coverage, Survey, Total};
use crate::jvm::samples::{FREE, Sample, SampleSet, Sampled, Samples, Source, Unit};
use crate::jvm::stacks::{NO_STACK, Stacks};
use crate::jvm::waits;
use crate::query::{CellKind, fit};

/// The stacks of one kind of profile, with their weights. The figures are those of an [`Export`](super::Export).
///
/// ```
/// use jfrkit::Input;
/// use jfrkit::profile::{Kind, Profile};
///
/// # let path = jfrkit_fixtures::recording("catalog-base.jfr.gz");
/// let profile = Profile::read(Kind::Cpu, &mut Input::open(path))?;
/// let ranking = profile.stacks().filter(|stack| stack.site() == Some("Catalog.rank"));
/// assert_eq!(profile.unit(), "nanoseconds");
/// assert!(ranking.map(|stack| stack.weight()).sum::<u64>() > 50_000_000);
/// # Ok::<(), jfrkit::Error>(())
/// ```
pub struct Profile {
    pub(super) stacks: Stacks,
    pub(super) set: SampleSet,
    /// `None` if it was not asked for.
    pub(super) application: Option<Application>,
}

impl Profile {
    /// Reads the input. It is an error of the kind [`ErrorKind::NoEvents`] if the profile would be empty.
    pub fn read(kind: Kind, input: &mut Input) -> Result<Self> {
        let mut profile = Self::gather(Samples { kinds: &[kind], ..Samples::default() }, true, input)?;
        profile.set.samples = Sample::merged(profile.set.samples, |sample| (sample.stack, sample.class));
        Ok(profile)
    }

    /// The profile of the first of the kinds that has samples, or else the reason why the last has none.
    pub(super) fn gather(samples: Samples<'_>, with_application: bool, input: &mut Input) -> Result<Self> {
        samples.labels.iter().map(String::as_str).chain(samples.weight_field).for_each(|field| input.require(field));
        samples.weight_field.iter().for_each(|field| input.will_measure(field));
        let with_application = with_application || samples.kinds.contains(&Kind::Wait);
        let (Sampled { stacks, mut sets }, coverage, evidence) =
            input.analyse((samples, Survey, with_application.then_some(FindApplication)))?;
        let application = evidence.map(|evidence| Application::of(input, &evidence));
        let chosen = sets.iter().position(|set| !set.samples.is_empty()).unwrap_or(sets.len() - 1);
        let mut set = sets.swap_remove(chosen);
        let kind = set.kind;
        if set.samples.is_empty() {
            return Err(Error::of_kind(ErrorKind::NoEvents, why_empty(&set, &coverage, input)));
        }
        match (kind, &application) {
            (Kind::Events, _) => settle_unit(&mut set, samples.weight_field, input)?,
            (Kind::Wait, Some(application)) => drop_idle(&mut set, &stacks, application)?,
            (Kind::Cpu, _) => {}
            _ => {
                let others = sets.iter().filter(|other| !other.samples.is_empty() && other.kind != Kind::Wall);
                let others = Vec::from_iter(others.flat_map(SampleSet::events));
                if !others.is_empty() {
                    input.warn(format!("this is the {kind} profile, which leaves out {}", others.join(", ")));
                }
            }
        }
        if set.sources == [Source::Error].into() && coverage.chosen().contains(&Source::Exception.event()) {
            input.warn(format!(
                "this profile has only errors: {}",
                coverage.why_none(input, &[Source::Exception.event()])
            ));
        }
        if set.sources.contains(&Source::Unfreed) && coverage.types.get(FREE).is_none_or(|frees| frees.count == 0) {
            input.warn(format!(
                "the recording has no {FREE} events, so every block counts as live; record without `--nofree`"
            ));
        }
        coverage.warn_of(Total::Weight, input, &set.decisive_events());
        set.accuracy = set.accuracy.max(coverage.accuracy(&set.decisive_events(), Total::Weight));
        if set.samples.iter().all(|sample| &*stacks.frames[stacks.stacks[sample.stack][0]].name == NO_STACK) {
            let (events, remedy) = (set.events(), "record with -XX:StartFlightRecording");
            let all = events.join(" and ");
            input.warn(format!("{all} was recorded without stack traces; {remedy}:+{}#stackTrace=true", events[0]));
        }
        if kind == Kind::Wall && (set.sources.contains(&Source::Java) || set.sources.contains(&Source::Native)) {
            input.warn(
                "the JVM's sampler skips threads that sleep, park or wait for a monitor, so this profile shows only \
                 time in Java and native code; async-profiler's wall mode samples all threads",
            );
        }
        application
            .iter()
            .flat_map(|it| it.unmatched(stacks.frames.values().iter()))
            .for_each(|warning| input.warn(warning));
        Ok(Self { stacks, set, application })
    }

    /// The unit of a [`Stack::weight`]: `nanoseconds` or `bytes`, or `samples` or `events` if those are only counted.
    pub fn unit(&self) -> &str {
        self.set.unit.name()
    }

    /// `estimate` or `at least`, if the recording lacks events that would have added to the weights.
    pub fn accuracy(&self) -> Option<&str> {
        self.set.accuracy.name()
    }

    /// Each distinct stack and class, in the order in which they first came.
    pub fn stacks(&self) -> impl ExactSizeIterator<Item = Stack<'_>> {
        self.set.samples.iter().map(|sample| Stack { profile: self, sample })
    }
}

fn why_empty(set: &SampleSet, coverage: &Coverage, input: &Input) -> String {
    let kind = set.kind;
    match (set.was_filtered, coverage.states_any(&kind.events())) {
        _ if let Err(unknown) = input.check_types_found() => unknown.to_string(),
        (true, _) => format!("the filters leave no {kind} samples"),
        _ if kind == Kind::Events => {
            let chosen = coverage.chosen();
            match chosen.iter().find(|&&name| coverage.types[name].count > 0) {
                Some(name) => format!("{name} has no stack traces, so it makes no profile"),
                None => coverage.why_none(input, &chosen),
            }
        }
        _ if let Some(advice) = kind.how_to_record_in_rust().filter(|_| coverage.is_of_our_recorder) => {
            format!("the recording has no {kind} samples; {advice}")
        }
        (_, false) => format!("the recording has no {kind} samples; {}", kind.how_to_record()),
        (_, true) => format!("the recording has no {kind} samples: {}", coverage.why_no_samples(kind)),
    }
}

fn settle_unit(set: &mut SampleSet, weight_field: Option<&str>, input: &Input) -> Result<()> {
    let Some(field) = weight_field else {
        if set.chosen.values().any(|&lasts| !lasts) {
            set.drop_weights();
        }
        return Ok(());
    };
    let wrong = |cause: String| Error::new(format!("events cannot be weighed by `{field}`: {cause}"));
    set.unit = match fit::one_measure(field, &input.kinds_of(field)).map_err(wrong)? {
        CellKind::Span => Unit::Nanoseconds,
        CellKind::Number(Some(jfrkit_decoder::Unit::Bytes)) => Unit::Bytes,
        CellKind::Number(None) => Unit::Count,
        _ => return Err(wrong("it is not a duration, an amount of data or a plain number".to_owned())),
    };
    let weightless = Vec::from_iter(set.chosen.iter().filter(|(_, weighs)| !**weighs).map(|(name, _)| name.as_str()));
    if weightless.len() == set.chosen.len() {
        return Err(wrong("it is above 0 in none of them".to_owned()));
    } else if !weightless.is_empty() {
        input.warn(format!("`{field}` is above 0 in no event of {}, so those weigh nothing", weightless.join(", ")));
    }
    set.samples.retain(|sample| sample.amount.weight > 0);
    Ok(())
}

fn drop_idle(set: &mut SampleSet, stacks: &Stacks, application: &Application) -> Result<()> {
    let mut verdicts = foldhash::HashMap::default();
    set.samples.retain(|sample| {
        let is_idle = || {
            let frames = Vec::from_iter(stacks.stacks[sample.stack].iter().map(|&frame| &stacks.frames[frame]));
            waits::is_idle(&frames, sample, application)
        };
        !*verdicts.entry((sample.stack, sample.is_cut, sample.may_be_idle)).or_insert_with(is_idle)
    });
    if set.samples.is_empty() {
        let cause = "all recorded waits are those of idle threads; to see them, choose their types with --events";
        return Err(Error::of_kind(ErrorKind::NoEvents, cause));
    }
    Ok(())
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("kind", &self.set.kind)
            .field("stacks", &self.set.samples.len())
            .finish_non_exhaustive()
    }
}

/// One stack of a [`Profile`].
#[derive(Clone, Copy)]
pub struct Stack<'p> {
    profile: &'p Profile,
    sample: &'p Sample,
}

impl<'p> Stack<'p> {
    /// Each frame as `package.Class.method`, the outermost first.
    pub fn frames(self) -> impl DoubleEndedIterator<Item = &'p str> {
        let stacks = &self.profile.stacks;
        stacks.stacks[self.sample.stack].iter().map(|&frame| &*stacks.frames[frame].name)
    }

    /// The innermost frame that is the [application's](Input::application).
    pub fn site(self) -> Option<&'p str> {
        Some(&self.profile.application.as_ref()?.site(&self.profile.stacks, self.sample.stack)?.name)
    }

    /// The class of the objects that were allocated or locked.
    pub fn class(self) -> Option<&'p str> {
        Some(&self.profile.stacks.frames[self.sample.class?].name)
    }

    /// The number of samples.
    pub fn samples(self) -> u64 {
        self.sample.amount.samples
    }

    /// What the samples stand for, in the profile's [unit](Profile::unit).
    pub fn weight(self) -> u64 {
        self.sample.amount.weight
    }
}

impl fmt::Debug for Stack<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stack")
            .field("top", &self.frames().next_back())
            .field("weight", &self.weight())
            .finish_non_exhaustive()
    }
}
