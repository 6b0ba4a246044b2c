//! Code that takes far more CPU time in a window than otherwise.

use crate::document::Phrase;
use crate::report::activity::Doing;
use crate::report::blame::Contrast;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::signal::Episode;
use crate::report::words::{against, in_first, number, percent};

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

pub(super) fn find(case: &Case) -> Vec<Finding> {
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
    let finding = Finding::new(Kind::Cpu, Depth::Work, title)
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
