//! Virtual threads that block without giving up their carriers.

use crate::document::Phrase;
use crate::report::activity::Doing;
use crate::report::blame::Contrast;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::words::{in_first, number, seconds};

/// The mean number of pinned carriers that is worth a note.
const NOTABLE_CARRIERS: f64 = 0.05;
/// There is one carrier for each CPU. With this fraction of them pinned, other virtual threads begin to queue.
const HARMFUL_SHARE: f64 = 0.25;
const SURGE_FACTOR: f64 = 4.0;

pub(super) fn find(case: &Case) -> Vec<Finding> {
    let pins = case.of_any(&[Doing::Pinned]);
    let Some(episode) = case.rate(&pins).episode(NOTABLE_CARRIERS, SURGE_FACTOR) else { return Vec::new() };
    let (window, carriers) = (episode.window.as_ref(), case.cpus().unwrap_or(1.0));
    let contrast = Contrast::new(case, window);
    let (methods, mean) = (contrast.methods(&pins), contrast.means(&pins)[0].unwrap_or(0.0));
    let title = format!("Virtual threads pinned their carriers{}", in_first(&methods));
    let reason =
        contrast.subjects(&pins).first().map(|&reason| Phrase::from("The JVM's reason: ").name(reason).words("."));
    let finding = Finding::new(Kind::Pinning, Depth::Pinning, title)
        .problem_if(episode.level >= HARMFUL_SHARE * carriers || case.slowdown(window).is_some())
        .during(window)
        .saying(format!(
            "On average {} carriers were pinned, on {} CPUs, for {} at a time.",
            number(episode.level),
            number(carriers),
            seconds(mean)
        ))
        .saying_any(reason)
        .with_figures(&[("pinned_carriers", episode.level), ("cpus", carriers), ("mean_wait", mean)])
        .blaming(methods, Some(Doing::Pinned))
        .advising(
            "Do not block inside `synchronized` or native code. Use a ReentrantLock there, or JDK 24 or later.",
            "query VirtualThreadPinned --by site --show count,sum(duration)",
        );
    vec![finding]
}
