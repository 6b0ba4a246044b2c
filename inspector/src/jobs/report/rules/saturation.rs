//! Threads that never had time to spare, where no one thing that they did explains it.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::pools::FullPool;
use crate::jobs::report::words::threads;
use crate::jobs::report::work::Work;
use crate::jvm::waits;
use crate::output::document::Phrase;

/// Tasks that wait so long at a time are timers, or wait for the end.
const TIMER_SECONDS: f64 = 1.0;

pub(super) const RULE: Rule = Rule { kind: "starvation", needs: |case| case.jvm_events(&[waits::PARK]), find };

fn find(case: &Case) -> Vec<Finding> {
    let full = case
        .full_pools(None)
        .into_iter()
        .filter(|full| case.has_a_queue(full, None) || (case.is_a_service && full.pool.runs_tasks));
    full.filter_map(|full| describe(case, &full)).collect()
}

fn describe(case: &Case, full: &FullPool<'_>) -> Option<Finding> {
    let contrast = Contrast::new(case, None);
    let work = Work::heaviest(case, &contrast, &full.work)?;
    let has_a_queue = case.has_a_queue(full, None);
    if !has_a_queue && contrast.means(&work.sightings)[0] >= Some(TIMER_SECONDS) {
        return None;
    }
    let busy = format!(
        " kept {} of {} at work, so any further task had to queue.",
        threads(full.busy.min(full.pool.threads)),
        threads(full.pool.threads)
    );
    let finding = Finding::new(full.title())
        .problem_if(has_a_queue)
        .losing(if has_a_queue { full.busy * contrast.seconds } else { 0.0 })
        .saying(Phrase::default().name(&*full.pool.name).words(busy))
        .saying(work.sentence("More than anything else,"))
        .with_figures(&[("busy_threads", full.busy), ("threads", full.pool.threads)])
        .blaming(work.methods().collect(), Some(work.doing))
        .about([&*full.pool.name])
        .advising("Make this work shorter, or give it more threads.", "convert --profile wall -o wall.html");
    Some(case.with_calls(finding, &contrast, &work.sightings))
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_pool_without_idle_time_is_a_problem_without_a_baseline() {
        let pool = |steps: usize| {
            service(|second| {
                let second = second.on_a_listed_thread("mailer-1");
                let steps = ["render", "sign", "pack", "store"].into_iter().take(steps);
                steps.fold(second, |second, step| second.runs(24, &format!("{TASK};shop.Mail.{step}")))
            })
        };
        let found = problems(&pool(4));
        assert!(found.len() == 1 && found[0].methods[0].starts_with("shop.Mail."), "{found:#?}");
        assert!(text(&pool(4)).contains("The threads mailer-* had no time to spare"));
        assert!(problems(&pool(2)).is_empty());
    }
}
