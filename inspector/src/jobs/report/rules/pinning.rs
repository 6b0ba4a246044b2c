//! Virtual threads that block without giving up their carriers.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::words::{in_first, number, seconds};
use crate::jvm::waits::PINNED;
use crate::model::doing::Doing;
use crate::output::document::Phrase;

/// The mean number of pinned carriers that is worth a note.
const NOTABLE_CARRIERS: f64 = 0.05;
/// There is one carrier for each CPU. With this fraction of them pinned, other virtual threads begin to queue.
const HARMFUL_SHARE: f64 = 0.25;
/// From this JDK on, a monitor does not pin.
const UNPINNED_MONITORS: u32 = 24;
const SURGE_FACTOR: f64 = 4.0;

pub(super) const RULE: Rule = Rule {
    kind: "pinning",
    // Before JDK 21 there are no virtual threads to pin.
    needs: |case| case.jvm_events(&[PINNED]).filter(|_| case.coverage.types.contains_key(PINNED)),
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    let pins = case.of_any(&[Doing::Pinned]);
    let Some(episodes) = case.episodes(&case.rate(&pins), NOTABLE_CARRIERS, SURGE_FACTOR) else { return Vec::new() };
    let (when, carriers) = (episodes.when(), case.cpus().unwrap_or(1.0));
    let contrast = Contrast::new(case, when);
    let (methods, mean) = (contrast.methods(&pins), contrast.means(&pins)[0].unwrap_or(0.0));
    let title = format!("Virtual threads pinned their carriers{}", in_first(&methods));
    let reason =
        contrast.subjects(&pins).first().map(|&reason| Phrase::from("The JVM's reason: ").name(reason).words("."));
    let finding = Finding::new(title)
        .problem_if(episodes.level >= HARMFUL_SHARE * carriers || case.slowdown(when).is_some())
        .holding_up(case, &episodes)
        .explaining_all(&["io", "lock", "waiting", "starvation"], &case.sites(&pins))
        .about(case.sites(&pins))
        .saying(format!(
            "On average {} carriers were pinned, on {} CPUs, for {} at a time.",
            number(episodes.level),
            number(carriers),
            seconds(mean)
        ))
        .saying_any(reason)
        .with_figures(&[("pinned_carriers", episodes.level), ("cpus", carriers), ("mean_wait", mean)])
        .blaming(methods, Some(Doing::Pinned))
        .advising(
            match case.coverage.jdk.is_at_least(UNPINNED_MONITORS) {
                true => "Do not block inside a class's initialiser, or in code that native code calls.",
                false => {
                    "Do not block inside `synchronized` or native code. Use a ReentrantLock there, or JDK 24 or later."
                }
            },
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
            second.runs(4, &stack).in_fault(|second| {
                second.reads_a_socket(2, &stack).waits("jdk.VirtualThreadPinned", 2, &stack, &[], |it| it)
            })
        });
        diagnose(&recording, "pinning", Some(FAULT), &["shop.Vault.withToken", "shop.Payments.charge"]);
    }
}
