//! Code that allocates far more in a window than otherwise.

use crate::document::Phrase;
use crate::jvm::vitals::Vital;
use crate::report::activity::Doing;
use crate::report::blame::Contrast;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::words::{against, byte_rate, in_first, percent};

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

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let allocations = case.of_any(&[Doing::Allocating]);
    let episode = case.rate(&allocations).episode(LEAST_RISE, SURGE_FACTOR);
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
    let finding =
        Finding::new(Kind::Allocation, if is_storm && window.is_some() { Depth::Storm } else { Depth::Symptom }, title)
            .problem_if(case.is_a_service && window.is_some_and(|window| !case.wakes_it_up(window, &allocations)))
            .during(window)
            .saying(format!("The program allocated {}{}.", byte_rate(episode.level), against(&episode, byte_rate)))
            .saying_any(class)
            .saying_any(
                (pause_share > 0.0)
                    .then(|| format!("Pauses for collection took {} of the time.", percent(pause_share))),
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
