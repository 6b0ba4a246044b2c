//! The hooks of periodic events, which the writer thread runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use jfrkit_format_spec::__private::TypeInfo;
use jfrkit_format_spec::Event;

use super::commit::commit_without_stack_trace;
use super::session::Session;
use super::settings::Period;
use crate::error::Error;

const MIN_INTERVAL: Duration = Duration::from_millis(1);

pub(super) struct Hook {
    pub(super) info: &'static TypeInfo<'static>,
    run: Box<dyn FnMut() + Send>,
}

impl Hook {
    pub(super) fn new(info: &'static TypeInfo<'static>, run: impl FnMut() + Send + 'static) -> Self {
        Self { info, run: Box::new(run) }
    }

    /// Commits what `make` returns.
    pub(super) fn committing<E: Event, I: IntoIterator<Item = E>>(
        mut make: impl FnMut() -> I + Send + 'static,
    ) -> Self {
        Self::new(E::info(), move || make().into_iter().for_each(|event| commit_without_stack_trace(&event)))
    }
}

struct Scheduled {
    hook: Hook,
    period: Period,
    due: Option<Instant>,
}

pub(super) struct Schedule(Vec<Scheduled>);

impl Schedule {
    pub(super) fn new(hooks: Vec<Hook>, session: &Session) -> Self {
        let schedule = |hook: Hook| {
            let settings = session.settings_of(hook.info);
            let period = settings.period.unwrap_or(Period::EveryChunk);
            settings.enabled.then(|| Scheduled {
                hook,
                period,
                due: matches!(period, Period::Every(_)).then(Instant::now),
            })
        };
        Self(hooks.into_iter().filter_map(schedule).collect())
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.0.iter().filter_map(|scheduled| scheduled.due).min()
    }

    /// Turns that were missed are skipped, not made up for.
    pub(super) fn run_due(&mut self, session: &Session) {
        let now = Instant::now();
        self.run(session, |scheduled| {
            let (Period::Every(interval), Some(due)) = (scheduled.period, scheduled.due.filter(|&due| due <= now))
            else {
                return false;
            };
            let after = |time: Instant| time.checked_add(interval.max(MIN_INTERVAL));
            scheduled.due = after(due).filter(|&next| next > now).or_else(|| after(now));
            true
        });
    }

    /// `edge` is `BeginChunk` or `EndChunk`.
    pub(super) fn run_at(&mut self, edge: Period, session: &Session) {
        self.run(session, |scheduled| scheduled.period == edge || scheduled.period == Period::EveryChunk);
    }

    /// A hook that panics is not run again.
    fn run(&mut self, session: &Session, mut is_due: impl FnMut(&mut Scheduled) -> bool) {
        self.0.retain_mut(|scheduled| {
            let panicked = is_due(scheduled) && catch_unwind(AssertUnwindSafe(&mut scheduled.hook.run)).is_err();
            if panicked {
                session.fail_at_the_stop(Error::invalid(format!(
                    "the periodic hook for {} panicked",
                    scheduled.hook.info.name
                )));
            }
            !panicked
        });
    }
}
