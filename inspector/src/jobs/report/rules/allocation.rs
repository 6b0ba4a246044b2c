//! Code that allocates far more in a window than otherwise.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::words::{against, byte_rate, in_first, percent};
use crate::jvm::source::Kind;
use crate::model::doing::Doing;
use crate::model::vitals::Vital;
use crate::output::document::Phrase;

const MEGABYTE: f64 = 1024.0 * 1024.0;
/// A collector takes a smaller rise in its stride.
const LEAST_RISE: f64 = 150.0 * MEGABYTE;
const SURGE_FACTOR: f64 = 3.0;
/// A rate that is worth a note if it is there throughout.
const STEADY_RATE: f64 = 500.0 * MEGABYTE;
/// Ordinary Java code allocates a few hundred megabytes in a second of CPU time. Code that reaches this does little else.
const STORM_BYTES_PER_CPU_SECOND: f64 = 1000.0 * MEGABYTE;
/// If pauses take this much more of the time, the garbage costs more than the work that makes it.
const STORM_PAUSE_SHARE: f64 = 0.05;

pub(super) const RULE: Rule = Rule {
    kind: "allocation",
    needs: |case| case.jvm_events(&Kind::Allocation.events()).or(case.rust_heap()).or(case.time_for_a_window()),
    may_cause: &["gc", "cpu", "allocation", "starvation", "memory-leak"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let allocations = case.of_any(&[Doing::Allocating]);
    let episode = case.allocation().episode(LEAST_RISE, SURGE_FACTOR);
    let Some(episode) = episode.filter(|episode| match &episode.window {
        Some(window) => !case.opens_the_recording(window),
        None => episode.level >= STEADY_RATE,
    }) else {
        return Vec::new();
    };
    let (window, span) = (episode.window.as_ref(), case.span(episode.window.as_ref()));
    let contrast = Contrast::new(case, window);
    let pauses = case.axis.rate_of([case.vitals.get(&Vital::Pauses)]);
    let [more_cpus, more_pauses] = [&case.cpus_in_use(), &pauses]
        .map(|it| it.mean_in(&span).unwrap_or(0.0) - it.mean_outside(&span).unwrap_or(0.0));
    let is_storm = episode.excess() >= STORM_BYTES_PER_CPU_SECOND * more_cpus || more_pauses >= STORM_PAUSE_SHARE;
    let (methods, pause_share) = (contrast.methods(&allocations), pauses.mean_in(&span).unwrap_or(0.0));
    let title =
        format!("{}{}", if window.is_some() { "Allocation rose" } else { "Much is allocated" }, in_first(&methods));
    let class = contrast
        .subjects(&allocations)
        .first()
        .map(|&class| Phrase::from("The class with the most was ").name(class).words("."));
    let finding = Finding::new(if is_storm && window.is_some() { Depth::Storm } else { Depth::Symptom }, title)
        .problem_if(case.is_a_service && window.is_some_and(|window| !case.wakes_it_up(window, &allocations)))
        .during(window)
        .saying(format!("The program allocated {}{}.", byte_rate(episode.level), against(&episode, byte_rate)))
        .saying_any(class)
        .saying_any(
            (pause_share > 0.0).then(|| format!("Pauses for collection took {} of the time.", percent(pause_share))),
        )
        .with_figures(&[
            ("bytes_per_second", episode.level),
            ("usual_bytes_per_second", episode.usual),
            ("pause_share", pause_share),
        ])
        .blaming(methods, Some(Doing::Allocating))
        .advising(
            "Reuse or stream what this code builds, or build less of it.",
            "convert --profile alloc -o allocation.html",
        );
    vec![finding]
}

#[cfg(test)]
mod tests {
    use jfrkit_decoder::Recording;

    use crate::jobs::report::rules::trial::*;
    use crate::report::Report;
    use crate::{Format, Input, Output};

    #[test]
    fn a_storm_of_garbage_is_the_cause_of_its_pauses() {
        let recording = service(|second| {
            let (site, megabytes, pause) =
                if second.is_faulty() { ("Export.copy", 100, 200) } else { ("Page.render", 1, 2) };
            let stack = format!("{REQUEST};shop.{site}");
            let second = second
                .evenly(|made| made.objects("jdk.ObjectAllocationSample", 4, &stack, "byte[]", megabytes * MEGABYTE));
            second.collects("G1New", "G1 Evacuation Pause", pause, 100)
        });
        diagnose(&recording, "allocation", Some(FAULT), &["shop.Export.copy"]);
    }

    #[test]
    fn a_long_recording_is_thinned_and_keeps_its_figures_on_any_number_of_threads() {
        let recording = service(|second| {
            let number = second.number;
            second.with(|made| {
                (0..1000).fold(made, |made, at| {
                    let site = if FAULT.contains(&number) && at % 10 != 0 { "Export.copy" } else { "Page.render" };
                    let bytes = if FAULT.contains(&number) { MEGABYTE } else { MEGABYTE / 10 };
                    let made = made.at(number * 1000 + at);
                    made.objects("jdk.ObjectAllocationSample", 3, &format!("{REQUEST};shop.{site}"), "byte[]", bytes)
                })
            })
        });
        let found = diagnose(&recording, "allocation", Some(FAULT), &["shop.Export.copy"]);
        for (figure, megabytes) in [("bytes_per_second", 3000.0), ("usual_bytes_per_second", 300.0)] {
            let ratio = found.figures[figure] / MEGABYTE as f64 / megabytes;
            assert!((0.99..1.01).contains(&ratio), "{figure}: {ratio}");
        }
        let json = |jobs| {
            let (input, mut json) = (Input::new(Recording::from_bytes(recording.clone())), Vec::new());
            Report::read(&mut input.jobs(jobs)).unwrap().write(Format::Json, &mut json).unwrap();
            json
        };
        assert_eq!(json(1), json(5));
    }
}
