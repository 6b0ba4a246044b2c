//! Code that takes far more CPU time in a window than otherwise.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::words::{against, in_first, number, percent};
use crate::jvm::source::{Kind, Source};
use crate::model::doing::Doing;
use crate::model::signal::Episode;
use crate::output::document::Phrase;

/// A rise of this many CPUs is about half a thread that does nothing else.
const LEAST_RISE: f64 = 0.4;
const SURGE_FACTOR: f64 = 1.5;
/// With less than this share of the rise in samples, it was the collector's or the compiler's. A JVM's sampler misses
/// much, so this is low.
const LEAST_SAMPLED_SHARE: f64 = 0.1;
/// A site is to blame if its share of the samples is this many times its usual share. More traffic raises all alike.
const SHARE_FACTOR: f64 = 2.0;
/// A site that has this share of the samples throughout is worth a note, in a program that uses this many CPUs.
const BUSY_CPUS: f64 = 0.7;
const HOT_SHARE: f64 = 0.3;
/// With fewer samples, a share is luck.
const LEAST_SAMPLES: f64 = 20.0;

pub(super) const RULE: Rule = Rule {
    kind: "cpu",
    needs: |case| {
        let in_rust = case.rust_event(Source::CpuTime.event(), Kind::Cpu.how_to_record_in_rust());
        case.jvm_events(&Kind::Cpu.events()).or(in_rust).or(case.time_for_a_window())
    },
    may_cause: &["gc", "cpu", "allocation", "starvation", "memory-leak"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let running = case.of_any(&[Doing::Running, Doing::RunningNative]);
    // The measured load is more reliable, but only the samples show a thread that takes CPU time from the others.
    let episodes = [case.cpus_in_use(), case.rate(&running)].map(|cpus| cpus.episode(LEAST_RISE, SURGE_FACTOR));
    let (surges, steady): (Vec<_>, Vec<_>) = episodes.into_iter().flatten().partition(|it| it.window.is_some());
    surges.iter().chain(&steady).find_map(|episode| describe(case, episode)).into_iter().collect()
}

fn describe(case: &Case, episode: &Episode) -> Option<Finding> {
    let (window, running) = (episode.window.as_ref(), case.of_any(&[Doing::Running, Doing::RunningNative]));
    let contrast = Contrast::new(case, window);
    let &(site, _) = contrast.sites(&running).first().filter(|_| contrast.count(&running) >= LEAST_SAMPLES)?;
    let sums = |is_counted: &dyn Fn(Option<_>) -> bool| {
        let counted = running.iter().filter(|it| is_counted(it.site));
        counted.fold((0.0, 0.0), |sum, it| (sum.0 + contrast.inside(it), sum.1 + contrast.elsewhere(it)))
    };
    let ((own, own_elsewhere), (all, all_elsewhere)) = (sums(&|it| it == Some(site)), sums(&|_| true));
    let (share, usual_share) = (own / all, own_elsewhere / all_elsewhere.max(f64::MIN_POSITIVE));
    let is_to_blame = match window {
        Some(window) => {
            let is_sampled = all - all_elsewhere >= LEAST_SAMPLED_SHARE * episode.excess();
            // Where one site has most of the samples at all times, the others tell whether there was more traffic.
            let outgrew_the_rest = own * (all_elsewhere - own_elsewhere) >= SHARE_FACTOR * own_elsewhere * (all - own);
            is_sampled && outgrew_the_rest && !case.opens_the_recording(window)
        }
        None => share >= HOT_SHARE && episode.level >= BUSY_CPUS,
    };
    let methods = contrast.methods(&running);
    let title = match window {
        Some(_) => format!("CPU use rose{}", in_first(&methods)),
        None => format!("Much of the CPU time is spent{}", in_first(&methods)),
    };
    let cpus = case.cpus().map(|cpus| format!(" of {}", number(cpus))).unwrap_or_default();
    let usually = window.map(|_| format!(", against {} otherwise", percent(usual_share))).unwrap_or_default();
    let finding = Finding::new(Depth::Work, title)
        .problem_if(case.is_a_service && window.is_some_and(|window| !case.wakes_it_up(window, &running)))
        .during(window)
        .saying(format!("The program used {}{cpus} CPUs{}.", number(episode.level), against(episode, number)))
        .saying(
            Phrase::default().name(case.name(site)).words(format!(" had {} of the samples{usually}.", percent(share))),
        )
        .with_figures(&[
            ("cpus", episode.level),
            ("usual_cpus", episode.usual),
            ("share", share),
            ("usual_share", usual_share),
        ])
        .blaming(methods, Some(Doing::Running))
        .advising("See in the flame graph what this code spends its time on.", "convert --profile cpu -o cpu.html");
    is_to_blame.then_some(finding)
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
}
