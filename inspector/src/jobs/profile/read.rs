//! Reads one profile, and says what it lacks.

use crate::error::{Error, ErrorKind, Result};
use crate::jvm::application::Application;
use crate::jvm::source::{FREE, Kind, Source};
use crate::jvm::stacks::{NO_STACK, Stacks};
use crate::model::activity::{Activities, ActivitySet, ReadActivities, Unit};
use crate::model::code::read_code;
use crate::model::doing::{Classifier, Doing};
use crate::select::coverage::{Coverage, Survey, Total};
use crate::select::plan::{CellKind, fit};
use crate::select::{FindApplication, Input};

/// The stacks of one kind of profile, with their weights.
pub(super) struct Profile {
    pub(super) stacks: Stacks,
    pub(super) set: ActivitySet,
    /// `None` if it was not asked for.
    pub(super) application: Option<Application>,
}

impl Profile {
    /// The profile of the first of the kinds that has samples, or else the reason why the last has none.
    pub(super) fn gather(samples: ReadActivities<'_>, with_application: bool, input: &mut Input) -> Result<Self> {
        samples.labels.iter().map(String::as_str).chain(samples.weight_field).for_each(|field| input.require(field));
        samples.weight_field.iter().for_each(|field| input.will_measure(field));
        input.will_give_figures();
        let with_application = with_application || samples.kinds.contains(&Kind::Wait);
        let (Activities { stacks, mut sets, .. }, coverage, evidence) =
            input.analyse((samples, Survey, with_application.then_some(FindApplication)))?;
        let application = evidence.map(|evidence| Application::of(&input.named_application, &evidence));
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
                let others = Vec::from_iter(others.flat_map(ActivitySet::events));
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
        if set.samples.iter().all(|sample| stacks.frames_of(sample.stack).all(|frame| &*frame.name == NO_STACK)) {
            let (all, remedy) = (set.events().join(" and "), coverage.jdk.setting(&set.events(), "stackTrace=true"));
            input.warn(format!("{all} was recorded without stack traces; record with {remedy}"));
        }
        if kind == Kind::Wall && (set.sources.contains(&Source::Java) || set.sources.contains(&Source::Native)) {
            input.warn(
                "the JVM's sampler skips threads that sleep, park or wait for a monitor, so this profile shows only \
                 time in Java and native code; see `--profile wait` for those, or async-profiler's wall mode",
            );
        }
        application
            .iter()
            .flat_map(|it| it.unmatched(stacks.frames.values().iter()))
            .for_each(|warning| input.warn(warning));
        Ok(Self { stacks, set, application })
    }
}

fn why_empty(set: &ActivitySet, coverage: &Coverage, input: &Input) -> String {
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

fn settle_unit(set: &mut ActivitySet, weight_field: Option<&str>, input: &Input) -> Result<()> {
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

fn drop_idle(set: &mut ActivitySet, stacks: &Stacks, application: &Application) -> Result<()> {
    let code = read_code(stacks, application);
    let mut classifier = Classifier::new(stacks, &code);
    // Without its path, a file cannot be told from a pipe.
    set.samples.retain(|wait| wait.source == Source::FileRead || classifier.doing(wait) != Doing::Idle);
    if set.samples.is_empty() {
        let cause = "all recorded waits are those of idle threads; to see them, choose their types with --events";
        return Err(Error::of_kind(ErrorKind::NoEvents, cause));
    }
    Ok(())
}
