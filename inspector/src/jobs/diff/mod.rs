//! Compares runs of two versions of a program, and says whether the second is worse, and where.
//!
//! Start at [`Diff`].
//!
//! # Method
//!
//! 1. Addresses and serial numbers are removed from generated names, also those of Clojure, Groovy, Kotlin and Scala,
//!    so that they match after an edit. Clojure's `fn__147` is `fn__N`.
//! 2. The cost of library code is charged to the method of the application that called it.
//! 3. A busy machine changes the sample counts of all methods. So the runs are scaled by the ratio that most of the
//!    cost agrees on, and each method is measured against those that did not change. Where real CPU time was recorded,
//!    a method whose time did not rise is never a regression.
//! 4. Each change gets a t-test on logarithms. A few runs say little about their own spread, so it is blended with the
//!    spread expected from sampling and the JIT compiler. Bonferroni's correction allows for the number of methods
//!    tested, and several benchmarks share one significance level. A small change, or a rise while the total falls,
//!    needs stronger evidence.
//! 5. The most certain change is traced to the callee or caller that accounts for it. Its samples are set aside and the
//!    rest is tested again, so each culprit is named once. Cost that only moved, through inlining or renaming, is not
//!    reported. Changed code also changes how the compiler treats other code. So a change of time by less than half,
//!    against a larger change the other way, is only a suspect unless its allocation changed too.
//! 6. A rise that is left over is spread over all code, and is reported under the name `total`. With scores it is named
//!    after the innermost method that holds it all.
//! 7. If a type's events now come from other methods, or their number changed greatly, they may be a different mix of
//!    operations. Their total time is then compared in place of the median and the mean.
//!
//! The samples are those of a profile, except that an allocation sample that is heavy by chance is spread over its
//! thread.

mod blame;
mod code;
mod config;
mod costs;
mod ending;
mod events;
mod finding;
mod in_step;
mod iterations;
mod join;
mod judge;
mod layout;
mod outside;
mod profiles;
mod programs;
mod render;
mod report;
mod run;
mod scores;
mod setup;
mod stats;
mod suite;
mod tally;
mod tuning;
mod verdict;
mod walk;
mod workload;

use std::path::Path;

use self::config::Config;
pub use self::finding::{Change, Finding, Kind};
#[doc(hidden)]
pub use self::outside::Usage;
pub use self::report::Comparison;
use self::run::{Run, count_operations};
use self::scores::{Fork, Score};
pub use self::suite::Side;
pub use self::verdict::Verdict;
use crate::error::Result;
#[doc(hidden)]
pub use crate::jvm::harness::JMH_FORK;
use crate::jvm::stacks::Stacks;
use crate::select::Input;

/// What costs are per, if a harness counted them.
const OPERATION: &str = "operation";

/// What a harness measured of the runs of one benchmark.
struct Harness<'a> {
    scores: &'a [Vec<Score>; 2],
    /// One for each run, the base's first.
    forks: Vec<&'a Fork>,
}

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
    is_time_boxed: bool,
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
        Ok(Self { config: crate::text_files::read_toml(path.as_ref())?, ..Self::default() })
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
    /// [`Filter`](crate::Filter), and match `package.Class.method`, `Class.method` or `method`.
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
        diff.config.part_of_significance = Some(part * self.config.part_of_significance.unwrap_or(1.0));
        diff
    }

    /// Also compares what the system measured of each run, the base's first.
    #[doc(hidden)]
    pub fn with_usages(self, usages: Vec<Usage>) -> Self {
        Self { usages, ..self }
    }

    /// For runs that were seen to last a fixed time, however much work they get done in it.
    #[doc(hidden)]
    pub fn time_boxed(self) -> Self {
        Self { is_time_boxed: true, ..self }
    }

    /// Whether it takes each run to have done the same work.
    #[doc(hidden)]
    pub fn expects_same_work(&self) -> bool {
        self.config.per.is_none() && !self.config.shares
    }

    /// Compares two sets of runs. Each input is one run, and has its losses afterwards. If the first
    /// [names the application](Input::application), that holds for all.
    pub fn compare(&self, base: &mut [Input], head: &mut [Input]) -> Result<Comparison> {
        self.compare_runs(base, head, None)
    }

    /// Fails if `input` lacks the events that costs are to be divided by.
    #[doc(hidden)]
    pub fn check_operations(&self, input: &mut Input) -> Result<()> {
        let Some(wanted) = &self.config.per else { return Ok(()) };
        count_operations(&mut Run::read(input, &mut Stacks::default())?, wanted, "the first run").map(drop)
    }
}
