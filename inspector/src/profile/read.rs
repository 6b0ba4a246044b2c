//! Reads one profile, and says what it lacks.

use std::fmt;

use super::Kind;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::jvm::application::{Application, FindApplication};
use crate::jvm::coverage::Survey;
use crate::jvm::samples::{Sample, SampleSet, Sampled, Samples, Source};
use crate::jvm::stacks::{NO_STACK, Stacks};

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

    /// `samples` asks for one kind.
    pub(super) fn gather(samples: Samples<'_>, with_application: bool, input: &mut Input) -> Result<Self> {
        let (Sampled { stacks, mut sets }, coverage, evidence) =
            input.analyse((samples, Survey, with_application.then_some(FindApplication)))?;
        let set = sets.swap_remove(0);
        let kind = set.kind;
        if set.samples.is_empty() {
            let cause = match (set.was_filtered, coverage.states_any(&kind.events())) {
                (true, _) => format!("the filters leave no {kind} samples"),
                (_, false) => format!("the recording has no {kind} samples; {}", kind.how_to_record()),
                (_, true) => format!("the recording has no {kind} samples: {}", coverage.why_no_samples(kind)),
            };
            return Err(Error::of_kind(ErrorKind::NoEvents, cause));
        }
        coverage.warn_of_weights(input, &set.decisive_events());
        if set.samples.iter().all(|sample| &*stacks.frames[stacks.stacks[sample.stack][0]].name == NO_STACK) {
            input.warn(format!("{} was recorded without stack traces", set.events().join(" and ")));
        }
        if kind == Kind::Wall && (set.sources.contains(&Source::Java) || set.sources.contains(&Source::Native)) {
            input.warn(
                "the JVM's sampler skips threads that sleep, park or wait for a monitor, so this profile shows only \
                 time in Java and native code; async-profiler's wall mode samples all threads",
            );
        }
        let application = evidence.map(|evidence| Application::of(input, &evidence));
        application
            .iter()
            .flat_map(|it| it.unmatched(stacks.frames.values().iter()))
            .for_each(|warning| input.warn(warning));
        Ok(Self { stacks, set, application })
    }

    /// The unit of a [`Stack::weight`]: `nanoseconds` or `bytes`, or `samples` if the recording states no period.
    pub fn unit(&self) -> &str {
        self.set.unit.name()
    }

    /// Each distinct stack and class, in the order in which they first came.
    pub fn stacks(&self) -> impl ExactSizeIterator<Item = Stack<'_>> {
        self.set.samples.iter().map(|sample| Stack { profile: self, sample })
    }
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
