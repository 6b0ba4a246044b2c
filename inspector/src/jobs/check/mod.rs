//! Absolute budgets on the events of a recording.
//!
//! ```
//! use jfrkit::Input;
//! use jfrkit::check::{Budgets, Status};
//!
//! let budgets: Budgets = r#"
//!     [[budget]]
//!     event = "shop.Request"
//!     where = ["status >= 500"]
//!     count = 0
//! "#
//! .parse()?;
//! # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
//! let report = budgets.check("shop.jfr", &mut Input::open(path))?;
//! assert_eq!(report.status(), Status::Broken);
//! assert_eq!(report.outcomes()[0].measured(), Some(2.0));
//! # Ok::<(), jfrkit::Error>(())
//! ```

mod judge;
mod measure;
mod operations;
mod report;
mod rules;
mod scope;

use std::path::Path;
use std::str::FromStr;

use self::judge::Seen;
use self::measure::Measured;
pub use self::report::{Judgement, Outcome, Status};
use self::rules::{Budget, RulesFile};
use self::scope::FindScopes;
use crate::error::{Error, Result};
use crate::model::facts::FindFacts;
use crate::select::Input;
use crate::select::coverage::{Recorded, Survey};
use crate::select::plan::Plans;
use crate::text::pattern::did_you_mean;
use crate::text_files;

/// The rules of a budgets file, from [`load`](Self::load) or from its text with [`parse`](str::parse).
#[derive(Clone, Debug)]
pub struct Budgets(Vec<Budget>);

impl FromStr for Budgets {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let file: RulesFile = text_files::parse_toml(text).map_err(|error| {
            let message = error.to_string();
            let hint = if message.contains("expected a sequence") {
                "\nbegin each budget with [[budget]], in double brackets"
            } else if message.contains("duplicate key") || message.contains("dotted key") {
                "\na key can stand once in a budget; beside p99, write \"p99.9\" in quotes"
            } else {
                ""
            };
            Error::new(message + hint)
        })?;
        if file.budget.is_empty() {
            return Err(Error::new("there is no [[budget]], so nothing would be checked"));
        }
        Ok(Self(file.budget))
    }
}

impl Budgets {
    /// Reads a rules file, in UTF-8 or in the encoding that its byte-order mark names.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("budgets.toml");
    /// std::fs::write(&path, "[[budget]]\nevent = 'jdk.JavaErrorThrow'\ncuont = 0")?;
    /// let error = jfrkit::check::Budgets::load(&path).unwrap_err();
    /// assert!(error.to_string().contains("did you mean `count`?"));
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        text_files::read_text(path)?.parse().map_err(|error| Error::in_file(path, error))
    }

    /// Judges all of `input` as one run, which the report calls `name`.
    ///
    /// A budget that the recording cannot answer does not make this fail: its limits are [`Status::Undecided`].
    ///
    /// ```
    /// use jfrkit::Input;
    /// use jfrkit::check::{Budgets, Status};
    ///
    /// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
    /// let budgets: Budgets = "[[budget]]\nevent = 'shop.Refund'\ncount = 0".parse()?;
    /// let report = budgets.check("shop.jfr", &mut Input::open(path))?;
    /// assert_eq!(report.status(), Status::Undecided);
    /// assert!(report.outcomes()[0].cause.as_ref().unwrap().contains("no event type `shop.Refund`"));
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn check(&self, name: &str, input: &mut Input) -> Result<Judgement> {
        input.will_give_figures();
        self.0.iter().flat_map(Budget::choosing_fields).for_each(|field| input.will_read(field));
        self.0.iter().filter_map(|budget| budget.field.as_deref()).for_each(|field| input.will_measure(field));
        let plans =
            Vec::from_iter(self.0.iter().flat_map(|budget| {
                measure::plans(budget).into_iter().chain(budget.per.as_deref().map(operations::plan))
            }));
        let has_rates = self.0.iter().flat_map(|budget| &budget.limits).any(|limit| limit.per.is_some());
        let (tables, scopes, coverage, facts) =
            input.analyse((Plans(&plans), FindScopes(&self.0), Survey, has_rates.then_some(FindFacts)))?;
        let length = facts.map_or(0, |facts| facts.recorded.nanos()) as f64;

        let (mut outcomes, unknown) = (Vec::new(), Recorded::default());
        let mut tables = plans.iter().zip(tables);
        for (budget, scope) in self.0.iter().zip(&scopes) {
            let Some((all, matching)) = tables.next().zip(tables.next()) else { break };
            let recorded = scope.types.first().and_then(|name| coverage.types.get(name)).unwrap_or(&unknown);
            let seen = Seen { scope, recorded, coverage: &coverage, chooses_threads: input.chosen().chooses_threads() };
            let counted = budget.per.as_ref().and_then(|_| tables.next());
            let operations = counted.map(|(plan, counted)| operations::count(budget, plan, counted, &coverage));
            let measured = Measured::new(budget, &seen, all, matching, operations);
            if measured.obstacle.is_none() && scope.types.is_empty() {
                let hint = did_you_mean(&budget.event, coverage.types.keys().map(String::as_str));
                input.warn(format!("{name} has no event type `{}`, so it never happened{hint}", budget.event));
            }
            if measured.obstacle.is_none() && !budget.as_recorded && !recorded.was_on && !recorded.was_off {
                let event = &budget.event;
                input.warn(format!(
                    "{name} does not hold the settings of {event}, so a threshold may have left some out; \
                     record jdk.ActiveSetting too, or set `as_recorded = true`"
                ));
            }
            outcomes.extend(measured.outcomes(name, length));
        }
        let warnings = input.remarks_for_output();
        Ok(Judgement { outcomes, warnings })
    }
}
