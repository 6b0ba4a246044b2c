//! Compares runs of two versions of a program, and says whether the second is worse, and where.
//!
//! Start at [`Diff`].

mod blame;
mod code;
mod config;
mod costs;
mod events;
mod finding;
mod layout;
mod process;
mod profiles;
mod render;
mod report;
mod run;
mod setup;
mod stats;
mod suite;
mod tally;
mod tuning;
mod verdict;
mod workload;

use std::path::Path;

use self::code::Code;
use self::config::Config;
pub use self::finding::{Change, Finding, Kind};
#[doc(hidden)]
pub use self::process::Usage;
pub use self::report::Comparison;
use self::run::{Run, Runs};
use self::setup::Comparable;
pub use self::suite::Side;
use self::verdict::Doubt;
pub use self::verdict::Verdict;
use crate::error::{Error, Result};
use crate::jvm::application::{Application, Evidence};
use crate::jvm::clock::NANOS_PER_SECOND;
use crate::jvm::stacks::{Frame, Stacks};
use crate::select::{Filter, Input, Selected};
use crate::text::pattern::{Patterns, did_you_mean};

/// A comparison, with its thresholds and ignore lists.
///
/// ```
/// use jfrkit::Input;
/// use jfrkit::diff::{Diff, Kind, Verdict};
///
/// # let [before, after] = ["base", "regex"].map(|case| jfrkit_fixtures::recording(&format!("catalog-{case}.jfr.gz")));
/// let report = Diff::new().compare(&mut [Input::open(before)], &mut [Input::open(after)])?;
/// assert_eq!(report.verdict(), Verdict::Regression);
/// let finding = report.findings().iter().find(|finding| finding.kind == Kind::Allocation).unwrap();
/// assert_eq!((&*finding.name, &*finding.callers[0]), ("Catalog.validate", "Catalog.serve"));
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Diff {
    config: Config,
    usages: Vec<Usage>,
}

impl Diff {
    /// The default thresholds, and nothing ignored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads thresholds and ignore lists from a TOML file, as `jfrkit diff --config` does.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("gate.toml");
    /// std::fs::write(&path, "per = 'shop.Request'\ncpu.min-change = '20%'")?;
    /// let diff = jfrkit::diff::Diff::load(&path)?.ignore_methods("*.warmUp");
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { config: crate::files::read_toml(path.as_ref())?, usages: Vec::new() })
    }

    /// Divides the costs of each run by its number of events of this type, for runs of unequal length.
    pub fn per(mut self, event_type: impl Into<String>) -> Self {
        self.config.per = Some(event_type.into());
        self
    }

    /// Compares each method's share, for runs that did unknown amounts of work. Figures are then for one second, and
    /// totals and counts are not judged. [`per`](Self::per) goes before this.
    pub fn shares(mut self) -> Self {
        self.config.shares = true;
        self
    }

    /// Leaves out samples with one of these methods on the stack, or of one of these classes. Patterns are as in a
    /// [`Filter`], and match `package.Class.method`, `Class.method` or `method`.
    pub fn ignore_methods(mut self, patterns: &str) -> Self {
        self.config.ignore.methods.0.add(patterns);
        self
    }

    /// Makes [`Comparison::fails`] true for an inconclusive result too.
    pub fn fail_on_inconclusive(mut self, fail: bool) -> Self {
        self.config.fail_on_inconclusive = fail;
        self
    }

    /// For one of several comparisons, which together must raise no more false alarms than one.
    #[doc(hidden)]
    pub fn with_part_of_significance(&self, part: f64) -> Self {
        let mut diff = self.clone();
        diff.config.part_of_significance = Some(part);
        diff
    }

    /// Also compares what the system measured of each run, the base's first.
    #[doc(hidden)]
    pub fn with_usages(self, usages: Vec<Usage>) -> Self {
        Self { usages, ..self }
    }

    /// Compares two sets of runs. Each input is one run, and has its losses afterwards. If the first
    /// [names the application](Input::application), that holds for all.
    pub fn compare(&self, base: &mut [Input], head: &mut [Input]) -> Result<Comparison> {
        if base.is_empty() || head.is_empty() {
            return Err(Error::new("each side needs at least one recording"));
        }
        let (mut stacks, mut runs, mut per) = (Stacks::default(), Vec::new(), None);
        let (base_runs, mut evidence) = (base.len(), Evidence::default());
        for (side, inputs) in [("base", &mut *base), ("head", &mut *head)] {
            for (input, number) in inputs.iter_mut().zip(1..) {
                input.narrow(|filter| self.config.ignore.threads.0.iter().fold(filter, Filter::exclude_threads));
                let mut run = Run::read(input, &mut stacks, &mut evidence)?;
                if let Some(wanted) = per.as_ref().or(self.config.per.as_ref()) {
                    per = Some(run.count_operations(wanted, &format!("{side} run {number}"))?);
                }
                let ignores_methods = !self.config.ignore.methods.0.is_empty();
                let is_whole = !(input.chosen().chooses_times() || input.chosen().chooses_threads() || ignores_methods);
                run.usage = self.usages.get(runs.len()).copied().filter(|_| is_whole);
                runs.push(run);
            }
        }
        // Faster code does more work in a fixed time, so its totals rise.
        let is_timed =
            per.is_none() && !self.config.shares && stacks.frames.values().iter().any(Frame::is_timed_benchmark);
        let shares = per.is_none() && (self.config.shares || is_timed);
        for run in runs.iter_mut().filter(|run| shares && run.nanos > 0.0) {
            run.operations = run.nanos / NANOS_PER_SECOND as f64;
        }
        let runs = Runs { all: &runs, base: base_runs, shares };
        let application = Application::of(&base[0].named_application, &evidence);
        let mut report = self.judge(runs, &Code::new(&stacks, runs, &self.config, &application), application, per);
        if is_timed {
            report.warnings.push(
                "JMH ran for a fixed time, so shares are compared; an even slowdown shows only in its score, or with \
                 --per EVENT"
                    .to_owned(),
            );
        }
        let mut selected = [Selected::of(base), Selected::of(head)];
        selected.iter_mut().for_each(|side| side.add_patterns("stacks without", &self.config.ignore.methods.0));
        Ok(Comparison { stacks, selected, ..report })
    }

    fn judge(&self, runs: Runs<'_>, code: &Code<'_>, application: Application, per: Option<String>) -> Comparison {
        let config = &self.config;
        let mut report =
            Comparison::new(runs.base, runs.all.len() - runs.base, config.fail_on_inconclusive, application);
        setup::check_losses(runs, &mut report);
        setup::check_machines(runs, per.is_some(), &mut report);
        workload::check(runs, code, &mut report);
        self.check_patterns(runs, code.stacks, &mut report);
        if let Some(per) = &per
            && setup::recorded(per, runs, true, &mut report) != setup::Recorded::Fully
        {
            report.doubt(Doubt::OperationsMissing(per.clone()));
        }
        for kind in [Kind::Cpu, Kind::Allocation, Kind::Lock].into_iter().filter(|&kind| config.compares(kind)) {
            match setup::comparable(kind, runs, &mut report) {
                Comparable::No => {}
                comparable => profiles::compare(kind, runs, code, config, comparable == Comparable::Fully, &mut report),
            }
        }
        events::compare(runs, code, config, per.as_deref(), &mut report);
        process::compare(runs, config, &mut report);
        (report.per, report.shares) = (per, runs.shares);
        let has_cpu_time = |run: &Run| run.usage.is_some() || run.cpu.sources.iter().all(|it| it.measures_cpu_time());
        report.conclude(runs.all.iter().all(has_cpu_time));
        report
    }

    /// A mistyped pattern would ignore nothing, silently.
    fn check_patterns(&self, runs: Runs<'_>, stacks: &Stacks, report: &mut Comparison) {
        let (ignore, frames) = (&self.config.ignore, stacks.frames.values());
        report.warnings.extend(report.application.unmatched(frames.iter()));
        for pattern in ignore.methods.0.iter().filter(|pattern| !frames.iter().any(|frame| frame.matches(pattern))) {
            let hint = did_you_mean(pattern, frames.iter().map(|frame| &*frame.name));
            report.warnings.push(format!("no method to ignore matches `{pattern}`{hint}"));
        }
        let types = || runs.all.iter().flat_map(|run| run.tallies.0.keys()).map(String::as_str);
        for pattern in
            ignore.events.0.iter().filter(|pattern| !types().any(|name| Patterns::matches_type(pattern, name)))
        {
            report
                .warnings
                .push(format!("no event type to ignore matches `{pattern}`{}", did_you_mean(pattern, types())));
        }
    }
}
