//! Virtual threads that block without giving up their carriers.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::words::{in_first, number, seconds};
use crate::jvm::waits::PINNED;
use crate::model::doing::Doing;
use crate::output::document::Phrase;

/// The mean number of pinned carriers that is worth a note.
const NOTABLE_CARRIERS: f64 = 0.05;
/// There is one carrier for each CPU. With this fraction of them pinned, other virtual threads begin to queue.
const HARMFUL_SHARE: f64 = 0.25;
const SURGE_FACTOR: f64 = 4.0;

pub(super) const RULE: Rule = Rule {
    kind: "pinning",
    // Before JDK 21 there are no virtual threads to pin.
    needs: |case| case.jvm_events(&[PINNED]).filter(|_| case.coverage.types.contains_key(PINNED)),
    may_cause: &["lock", "starvation", "io", "exceptions"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let pins = case.of_any(&[Doing::Pinned]);
    let Some(episode) = case.rate(&pins).episode(NOTABLE_CARRIERS, SURGE_FACTOR) else { return Vec::new() };
    let (window, carriers) = (episode.window.as_ref(), case.cpus().unwrap_or(1.0));
    let contrast = Contrast::new(case, window);
    let (methods, mean) = (contrast.methods(&pins), contrast.means(&pins)[0].unwrap_or(0.0));
    let title = format!("Virtual threads pinned their carriers{}", in_first(&methods));
    let reason =
        contrast.subjects(&pins).first().map(|&reason| Phrase::from("The JVM's reason: ").name(reason).words("."));
    let finding = Finding::new(Depth::Pinning, title)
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

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn pinning_blames_the_code_that_is_new_and_not_the_peer() {
        let recording = service(|second| {
            let callers = if second.is_faulty() { "shop.Vault.withToken;" } else { "" };
            let stack = format!("{REQUEST};{callers}shop.Payments.charge");
            let second = second.reads("jdk.CPUInformation", &[("hwThreads", 2)]);
            second
                .reads_a_socket(1, &stack)
                .in_fault(|second| second.waits("jdk.VirtualThreadPinned", 2, &stack, &[], |it| it))
        });
        diagnose(&recording, "pinning", Some(FAULT), &["shop.Vault.withToken", "shop.Payments.charge"]);
    }
}
