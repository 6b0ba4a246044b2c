//! Exceptions in great numbers, also where only the JVM's counter was on.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{against, in_first, number};
use crate::jvm::source::Kind;
use crate::jvm::throws;
use crate::model::doing::Doing;
use crate::output::document::Phrase;

/// Exceptions a second. Servers throw some for closed connections and bad requests, and class loaders as they search.
const NOTABLE_RATE: f64 = 100.0;
/// A rise of this many a second is something going wrong.
const HARMFUL_RISE: f64 = 200.0;
/// At this rate they are the program's control flow, and their stack traces cost a noticeable part of a CPU.
const STORM_RATE: f64 = 2000.0;
const SURGE_FACTOR: f64 = 5.0;
/// About what one costs, with its stack trace.
const SECONDS_OF_ONE: f64 = 10e-6;
const MAKING_ONE: [&str; 2] = ["Throwable.<init>", "Throwable.fillInStackTrace"];

/// The recorded exceptions or, where those were off, the samples that caught one being made.
fn sightings<'c>(case: &'c Case, contrast: &Contrast<'_>) -> (Vec<&'c Sighting>, Doing) {
    let is_throwable = |it: &&Sighting| it.subject.is_some_and(|class| case.name(class).ends_with("Exception"));
    let mut allocated = case.through(case.of(Doing::Allocating), &MAKING_ONE);
    allocated.extend(case.of(Doing::Allocating).iter().filter(is_throwable));
    let sources = [
        (case.of_any(&[Doing::Throwing]), Doing::Throwing),
        (allocated, Doing::Allocating),
        (case.through(case.of(Doing::Running), &MAKING_ONE), Doing::Running),
    ];
    // Errors are recorded even where exceptions are not, so the first source may hold only a stray few.
    let seen = |(sightings, _): &(Vec<&Sighting>, Doing)| contrast.count(sightings);
    let best = sources.into_iter().max_by(|a, b| seen(a).total_cmp(&seen(b)));
    best.filter(|best| seen(best) > 0.0).unwrap_or_else(|| (case.of_any(&[Doing::Running]), Doing::Running))
}

pub(super) const RULE: Rule = Rule {
    kind: "exceptions",
    needs: |case| case.jvm_events(&[&[throws::COUNTER], &Kind::Exceptions.events()[..]].concat()),
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let (rate, accuracy) = case.exceptions();
    let Some(episodes) = case.episodes(&rate, NOTABLE_RATE, SURGE_FACTOR) else { return Vec::new() };
    let when = episodes.when();
    if case.is_start_up(when) {
        return Vec::new();
    }
    let contrast = Contrast::new(case, when);
    let (sightings, source) = sightings(case, &contrast);
    let methods = contrast.methods(&sightings);
    let class = contrast
        .subjects(&sightings)
        .into_iter()
        .find(|class| source == Doing::Throwing || class.ends_with("Exception"));
    let is_storm = episodes.excess() >= STORM_RATE;
    let site = Vec::from_iter(contrast.sites(&sightings).first().map(|it| case.name(it.0).to_owned()));
    let (basis, command) = match source {
        Doing::Throwing => (None, "query JavaExceptionThrow --by thrownClass,site"),
        _ => (
            Some("Single exceptions were not recorded, so the methods are taken from samples."),
            "query ExceptionStatistics --every 1s --show max(throwables)",
        ),
    };
    let finding = Finding::new(format!("Many exceptions were thrown{}", in_first(&methods)))
        .problem_if(case.is_a_service && (is_storm || (when.is_some() && episodes.excess() >= HARMFUL_RISE)))
        .losing(episodes.excess() * SECONDS_OF_ONE * contrast.seconds)
        .explaining_all(if is_storm && case.is_a_service { &["cpu", "allocation"] } else { &[] }, &site)
        .about(site)
        .during(when)
        .saying(format!(
            "There were {}{} a second{}.",
            accuracy.prefix(),
            number(episodes.level),
            against(&episodes, number)
        ))
        .saying_any(class.map(|class| Phrase::from("Most were of the class ").name(class).words(".")))
        .saying_any(basis)
        .with_figures(&[("per_second", episodes.level), ("usual_per_second", episodes.usual)])
        .blaming(methods, Some(source))
        .singling_out(if source == Doing::Throwing { &[] } else { &sightings })
        .advising("Mend what fails, or test for the case beforehand instead of catching it.", command);
    vec![case.with_calls(finding, &contrast, &sightings)]
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn exceptions_are_found_by_the_counter_and_placed_by_samples() {
        let recording = service(|second| {
            let thrown = 5000 * second.faulty_seconds();
            let stack = format!("{REQUEST};shop.Price.parse;java.lang.Throwable.<init>");
            second.reads("jdk.ExceptionStatistics", &[("throwables", thrown)]).in_fault(|second| second.runs(4, &stack))
        });
        says(&diagnose(&recording, "exceptions", Some(FAULT), &["shop.Price.parse"]), "taken from samples");
    }
}
