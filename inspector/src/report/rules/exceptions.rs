//! Exceptions in great numbers, also where only the JVM's counter was on.

use crate::document::Phrase;
use crate::report::activity::{Activity, Doing};
use crate::report::blame::Contrast;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::words::{against, in_first, number};

/// Exceptions a second. Servers throw some for closed connections and bad requests, and class loaders as they search.
const NOTABLE_RATE: f64 = 100.0;
/// A rise of this many a second is something going wrong.
const HARMFUL_RISE: f64 = 200.0;
/// At this rate they are the program's control flow, and their stack traces cost a noticeable part of a CPU.
const STORM_RATE: f64 = 2000.0;
const SURGE_FACTOR: f64 = 5.0;
const MAKING_ONE: [&str; 2] = ["Throwable.<init>", "Throwable.fillInStackTrace"];

/// The recorded exceptions or, where those were off, the samples that caught one being made.
fn sightings<'c>(case: &'c Case, contrast: &Contrast<'_>) -> (Vec<&'c Activity>, Doing) {
    let is_throwable = |it: &&Activity| it.subject.is_some_and(|class| case.name(class).ends_with("Exception"));
    let mut allocated = case.through(case.of(Doing::Allocating), &MAKING_ONE);
    allocated.extend(case.of(Doing::Allocating).iter().filter(is_throwable));
    let sources = [
        (case.of_any(&[Doing::Throwing]), Doing::Throwing),
        (allocated, Doing::Allocating),
        (case.through(case.of(Doing::Running), &MAKING_ONE), Doing::Running),
    ];
    // Errors are recorded even where exceptions are not, so the first source may hold only a stray few.
    let seen = |(sightings, _): &(Vec<&Activity>, Doing)| contrast.count(sightings);
    let best = sources.into_iter().max_by(|a, b| seen(a).total_cmp(&seen(b)));
    best.filter(|best| seen(best) > 0.0).unwrap_or_else(|| (case.of_any(&[Doing::Running]), Doing::Running))
}

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let (rate, accuracy) = case.exceptions();
    let Some(episode) = rate.episode(NOTABLE_RATE, SURGE_FACTOR) else { return Vec::new() };
    let window = episode.window.as_ref();
    if case.is_start_up(window) {
        return Vec::new();
    }
    let contrast = Contrast::new(case, window);
    let (sightings, source) = sightings(case, &contrast);
    let methods = contrast.methods(&sightings);
    let class = contrast
        .subjects(&sightings)
        .into_iter()
        .find(|class| source == Doing::Throwing || class.ends_with("Exception"));
    let is_storm = episode.excess() >= STORM_RATE;
    let depth = if is_storm { Depth::Storm } else { Depth::Symptom };
    let (basis, command) = match source {
        Doing::Throwing => (None, "query JavaExceptionThrow --by thrownClass,site"),
        _ => (
            Some("Single exceptions were not recorded, so the methods are taken from samples."),
            "query ExceptionStatistics --every 1s --show max(throwables)",
        ),
    };
    let finding = Finding::new(Kind::Exceptions, depth, format!("Many exceptions were thrown{}", in_first(&methods)))
        .problem_if(if window.is_some() { episode.excess() >= HARMFUL_RISE } else { is_storm && case.is_a_service })
        .during(window)
        .saying(format!(
            "There were {}{} a second{}.",
            accuracy.prefix(),
            number(episode.level),
            against(&episode, number)
        ))
        .saying_any(class.map(|class| Phrase::from("Most were of the class ").name(class).words(".")))
        .saying_any(basis)
        .with_figures(&[("per_second", episode.level), ("usual_per_second", episode.usual)])
        .blaming(methods, Some(if source == Doing::Allocating { source } else { Doing::Running }))
        .advising("Mend what fails, or test for the case beforehand instead of catching it.", command);
    vec![finding]
}
