//! Code that takes far more CPU time than otherwise, wastes it in a known way, or takes all that there is.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::words::{against, in_first, number, percent};
use crate::jvm::source::{Kind, Source};
use crate::model::doing::Doing;
use crate::model::ranked;
use crate::model::signal::Episodes;
use crate::output::document::Phrase;

/// A rise of this many CPUs is about half a thread that does nothing else.
const LEAST_RISE: f64 = 0.4;
const SURGE_FACTOR: f64 = 1.5;
/// With less than this share of the rise in samples, it was the collector's or the compiler's. A JVM's sampler misses
/// much, so this is low.
const LEAST_SAMPLED_SHARE: f64 = 0.1;
/// A site that has this share of the samples throughout is worth a note, in a program that uses this many CPUs.
const BUSY_CPUS: f64 = 0.7;
const HOT_SHARE: f64 = 0.3;
/// Known waste is worth a note if it takes so many CPUs, and is a problem in a service with the second figure.
const WASTED_CPUS: [f64; 2] = [0.08, 0.25];
/// A thread that runs for this share of the time never rests.
const CEASELESS_SHARE: f64 = 0.85;
/// With fewer samples, a share is luck.
const LEAST_SAMPLES: f64 = 20.0;

pub(super) const RULE: Rule = Rule {
    kind: "cpu",
    needs: |case| {
        let in_rust = case.rust_event(Source::CpuTime.event(), Kind::Cpu.how_to_record_in_rust());
        case.jvm_events(&Kind::Cpu.events()).or(in_rust).or(case.time_for_an_episode())
    },
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let running = case.of_any(&[Doing::Running, Doing::RunningNative]);
    let (sampled, measured) = (case.rate(&running), case.cpus_in_use());
    let in_spikes = case.spikes().and_then(|times| {
        Some(Episodes { level: sampled.mean_in(&times)?, usual: sampled.mean_outside(&times)?, times: Some(times) })
    });
    // The samples leave out the compiler's work, and show a thread that takes CPU time from the others. They miss much.
    let surges = [&sampled, &measured].map(|cpus| case.episodes(cpus, LEAST_RISE, SURGE_FACTOR));
    let mut surges =
        in_spikes.filter(|it| it.excess() >= LEAST_RISE / 2.0).into_iter().chain(surges.into_iter().flatten());
    let surge = surges.find_map(|it| surge(case, &running, &it));
    // One long episode lifts the mean.
    let is_other_code =
        |it: &Finding| surge.as_ref().is_none_or(|surge| surge.subjects != it.subjects || it.severity < surge.severity);
    let steady = measured.mean().and_then(|cpus| steady(case, &running, cpus)).filter(is_other_code);
    [surge, ceaseless(case), steady].into_iter().flatten().collect()
}

fn describe(case: &Case, title: &str, contrast: &Contrast<'_>, running: &[&Sighting], finding: Finding) -> Finding {
    let methods = contrast.methods(running);
    let site = Vec::from_iter(contrast.sites(running).first().map(|it| case.name(it.0)));
    let at_the_site =
        Vec::from_iter(running.iter().copied().filter(|it| it.site.is_some_and(|it| site.contains(&case.name(it)))));
    let finding = Finding { title: format!("{title}{}", in_first(&methods)), ..finding }
        .blaming(methods, Some(Doing::Running))
        .about(site)
        .advising("See in the flame graph what this code spends its time on.", "convert --profile cpu -o cpu.html");
    let finding = case.with_calls(
        finding,
        contrast,
        if case.waste(contrast, running).is_some() { running } else { &at_the_site },
    );
    let finding = case.with_the_pool_it_fills(finding, &at_the_site);
    let lacking_for_it = if finding.is_problem() { finding.subjects.clone() } else { Vec::new() };
    finding.explaining_all(&["starvation"], &lacking_for_it)
}

fn used(case: &Case, episodes: &Episodes) -> String {
    let cpus = case.cpus().map(|cpus| format!(" of {}", number(cpus))).unwrap_or_default();
    format!("The program used {}{cpus} CPUs{}.", number(episodes.level), against(episodes, number))
}

fn surge(case: &Case, running: &[&Sighting], episodes: &Episodes) -> Option<Finding> {
    let times = episodes.when().filter(|times| !case.opens_the_recording(times))?;
    let contrast = Contrast::new(case, Some(times));
    let &(site, _) = contrast.sites(running).first().filter(|_| contrast.count(running) >= LEAST_SAMPLES)?;
    let is_sampled =
        running.iter().map(|it| contrast.excess(it)).sum::<f64>() >= LEAST_SAMPLED_SHARE * episodes.excess();
    let [share, usual_share] = contrast.shares(running, site);
    let at_the_site = Vec::from_iter(running.iter().copied().filter(|it| it.site == Some(site)));
    let cpus = case.cpus_in_use();
    let [level, usual] = [(cpus.mean_in(times), episodes.level), (cpus.mean_outside(times), episodes.usual)]
        .map(|(measured, sampled)| measured.unwrap_or(sampled));
    let measured = Episodes { level, usual, ..episodes.clone() };
    let had = format!(" had {} of the samples, against {} otherwise.", percent(share), percent(usual_share));
    let finding = Finding::default()
        .problem_if(case.is_felt(times, &at_the_site))
        .holding_up(case, episodes)
        .saying(used(case, &measured))
        .saying(Phrase::default().name(case.name(site)).words(had))
        .with_figures(&[("cpus", level), ("usual_cpus", usual), ("share", share), ("usual_share", usual_share)]);
    (is_sampled && contrast.outgrew_the_rest(running, site))
        .then(|| describe(case, "CPU use rose", &contrast, running, finding))
}

/// A service waits for its work, so a thread of it that never does is spinning or cannot keep up.
fn ceaseless(case: &Case) -> Option<Finding> {
    // A thread in a library's native code may be waiting there.
    let (contrast, running) = (Contrast::new(case, None), case.of_any(&[Doing::Running]));
    let mut threads =
        ranked(running.iter().map(|it| (it.thread, case.seconds_in(it, &contrast.times) / contrast.seconds)));
    threads.retain(|it| it.1 >= CEASELESS_SHARE && case.is_a_service);
    let theirs =
        Vec::from_iter(running.iter().copied().filter(|it| threads.iter().any(|thread| thread.0 == it.thread)));
    let ran = format!(" ran for {} of the time.", percent(threads.first()?.1.min(1.0)));
    let finding = Finding::default()
        .problem_if(true)
        .losing(threads.len() as f64 * contrast.seconds)
        .saying(Phrase::from("A thread of ").name(case.pool_of(theirs[0])).words(ran))
        .with_figures(&[("threads", threads.len() as f64)]);
    let finding = case.with_the_pool_it_fills(finding, &theirs);
    (contrast.count(&theirs) >= LEAST_SAMPLES)
        .then(|| describe(case, "A thread ran without rest", &contrast, &theirs, finding))
}

fn steady(case: &Case, running: &[&Sighting], cpus: f64) -> Option<Finding> {
    let contrast = Contrast::new(case, None);
    let &(site, _) = contrast.sites(running).first().filter(|_| contrast.count(running) >= LEAST_SAMPLES)?;
    let ([share, _], waste) = (contrast.shares(running, site), case.waste(&contrast, running));
    let threads = case.threads_in(running, &contrast.times).min(cpus);
    let wasted = waste.map_or(0.0, |waste| waste.share * threads);
    let is_hot = share >= HOT_SHARE && cpus >= BUSY_CPUS;
    let finding = Finding::default()
        .problem_if(case.is_a_service && (wasted >= WASTED_CPUS[1] || (is_hot && case.has_no_cpu_to_spare(None))))
        .losing(wasted.max(share * threads) * contrast.seconds)
        .saying(used(case, &Episodes::throughout(cpus)))
        .saying(Phrase::default().name(case.name(site)).words(format!(" had {} of the samples.", percent(share))))
        .with_figures(&[("cpus", cpus), ("share", share)]);
    (is_hot || wasted >= WASTED_CPUS[0])
        .then(|| describe(case, "Much of the CPU time is spent", &contrast, running, finding))
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn new_work_is_a_cpu_problem_and_more_traffic_is_none() {
        let stack = format!("{REQUEST};shop.Search.suggest;shop.Text.matches;java.util.regex.Pattern.match");
        let recording = service(|second| {
            second.runs(4, &format!("{REQUEST};shop.Text.matches")).in_fault(|it| it.runs(32, &stack).runs(60, &stack))
        });
        diagnose(&recording, "cpu", Some(FAULT), &["shop.Text.matches", "shop.Search.suggest"]);

        let busier = |second: Second| {
            second.runs(60, &format!("{REQUEST};shop.Catalog.find")).runs(40, &format!("{REQUEST};shop.Page.render"))
        };
        assert!(findings(&service(|second| second.in_fault(busier))).is_empty());
    }

    #[test]
    fn a_batch_job_may_use_all_that_it_gets() {
        let recording = program("", |second| {
            let stack =
                if second.is_faulty() { "shop.Main.main;shop.Job.sort" } else { "shop.Main.main;shop.Job.read" };
            let (load, left) = (if second.is_faulty() { 200 } else { 40 }, 100 + 10 * second.number);
            let second = second
                .evenly(|made| made.objects("jdk.ObjectAllocationSample", 4, stack, "byte[]", load as i64 * MEGABYTE));
            second.runs(load, stack).collects("ParallelOld", "Ergonomics", 120, left)
        });
        assert!(problems(&recording).is_empty(), "{:#?}", problems(&recording));
        assert!(findings(&recording).iter().any(|note| note.kind == "memory-leak"));
    }

    #[test]
    fn known_waste_is_a_problem_throughout_and_names_its_call() {
        let stack = format!("{REQUEST};shop.Dates.parse;java.text.SimpleDateFormat.<init>;java.util.Calendar.create");
        let found = diagnose(&service(|second| second.runs(40, &stack)), "cpu", None, &["shop.Dates.parse"]);
        assert_eq!(
            (&found.via[..], &*found.advice),
            (&["java.text.SimpleDateFormat.<init>".to_owned()][..], "Build it once, and use it for every call.")
        );
    }

    #[test]
    fn a_job_in_the_background_may_use_what_is_spare() {
        let job =
            |second: Second| second.with(|made| made.thread("nightly")).runs(80, &format!("{TASK};shop.Index.merge"));
        let found = findings(&service(|second| second.in_fault(job)));
        assert!(matches!(&found[..], [note] if note.kind == "cpu" && !note.is_problem()), "{found:#?}");
    }
}
