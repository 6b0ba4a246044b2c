//! Code that allocates far more in some episodes than otherwise.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{against, byte_rate, in_first, percent};
use crate::jvm::source::Kind;
use crate::model::doing::Doing;
use crate::model::signal::Episodes;
use crate::model::vitals::Vital;
use crate::output::document::Phrase;

const MEGABYTE: f64 = 1024.0 * 1024.0;
/// A collector takes a smaller rise in its stride.
const LEAST_RISE: f64 = 150.0 * MEGABYTE;
const SURGE_FACTOR: f64 = 3.0;
/// A rate that is worth a note if it is there throughout.
const STEADY_RATE: f64 = 500.0 * MEGABYTE;
/// A site with this share of it throughout is to blame for the pauses.
const HOT_SHARE: f64 = 0.6;
/// Known waste is worth a note at any rate if it has this share of it, in so many samples.
const WASTED_SHARE: f64 = 0.4;
const LEAST_SAMPLES: f64 = 200.0;
/// Ordinary Java code allocates a few hundred megabytes in a second of CPU time. Code that reaches this does little else.
const STORM_BYTES_PER_CPU_SECOND: f64 = 1000.0 * MEGABYTE;
/// If pauses take this much more of the time, the garbage costs more than the work that makes it.
const STORM_PAUSE_SHARE: f64 = 0.05;

pub(super) const RULE: Rule = Rule {
    kind: "allocation",
    needs: |case| case.jvm_events(&Kind::Allocation.events()).or(case.rust_heap()).or(case.time_for_an_episode()),
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let (allocations, rate) = (case.of_any(&[Doing::Allocating]), case.allocation());
    // Allocation is sampled far more often than a program with little to do is seen running.
    let is_wasteful = || {
        let contrast = Contrast::new(case, None);
        case.waste(&contrast, &allocations)
            .is_some_and(|it| it.share >= WASTED_SHARE && contrast.count(&it.sightings) >= LEAST_SAMPLES)
    };
    let surge = case
        .episodes(&rate, LEAST_RISE, SURGE_FACTOR)
        .filter(|it| it.when().is_some_and(|it| !case.opens_the_recording(it)));
    let steady = rate.mean().filter(|&mean| mean >= STEADY_RATE || is_wasteful()).map(Episodes::throughout);
    surge.iter().chain(&steady).find_map(|episodes| describe(case, &allocations, episodes)).into_iter().collect()
}

fn describe(case: &Case, allocations: &[&Sighting], episodes: &Episodes) -> Option<Finding> {
    let (when, contrast) = (episodes.when(), Contrast::new(case, episodes.when()));
    let &(site, _) = contrast
        .sites(allocations)
        .first()
        .filter(|it| when.is_none() || contrast.outgrew_the_rest(allocations, it.0))?;
    let at_the_site = Vec::from_iter(allocations.iter().copied().filter(|it| it.site == Some(site)));
    let pauses = case.share(&Vital::Pauses);
    let [more_cpus, more_pauses] = [&case.cpus_in_use(), &pauses]
        .map(|it| it.mean_in(&contrast.times).unwrap_or(0.0) - it.mean_outside(&contrast.times).unwrap_or(0.0));
    let is_storm = episodes.excess() >= STORM_BYTES_PER_CPU_SECOND * more_cpus || more_pauses >= STORM_PAUSE_SHARE;
    let is_problem = match when {
        Some(times) => case.is_felt(times, &at_the_site),
        None => {
            case.is_a_service && more_pauses >= STORM_PAUSE_SHARE && contrast.shares(allocations, site)[0] >= HOT_SHARE
        }
    };
    let (methods, pause_share) = (contrast.methods(allocations), pauses.mean_in(&contrast.times).unwrap_or(0.0));
    let title =
        format!("{}{}", if when.is_some() { "Allocation rose" } else { "Much is allocated" }, in_first(&methods));
    let class = contrast
        .subjects(allocations)
        .first()
        .map(|&class| Phrase::from("The class with the most was ").name(class).words("."));
    let finding = Finding::new(title)
        .problem_if(is_problem)
        .during(when)
        .losing(more_pauses.max(0.0) * contrast.seconds)
        .saying(format!("The program allocated {}{}.", byte_rate(episodes.level), against(episodes, byte_rate)))
        .saying_any(class)
        .saying_any(
            (pause_share > 0.0).then(|| format!("Pauses for collection took {} of the time.", percent(pause_share))),
        )
        .with_figures(&[
            ("bytes_per_second", episodes.level),
            ("usual_bytes_per_second", episodes.usual),
            ("pause_share", pause_share),
        ])
        .blaming(methods, Some(Doing::Allocating))
        .about([case.name(site)])
        .advising(
            "Reuse or stream what this code builds, or build less of it.",
            "convert --profile alloc -o allocation.html",
        );
    let is_waste = case.waste(&contrast, allocations).is_some();
    let finding = case.with_calls(finding, &contrast, if is_waste { allocations } else { &at_the_site });
    let site = Some(case.name(site));
    Some(if is_storm && (when.is_some() || is_problem) {
        finding.explaining("gc", site).explaining("cpu", site)
    } else {
        finding
    })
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
