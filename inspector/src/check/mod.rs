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

mod fit;
mod judge;
mod report;
mod rules;
mod scope;

use std::path::Path;
use std::str::FromStr;

use jiff::tz::TimeZone;

use self::judge::{Counts, Seen};
pub use self::report::{Outcome, Report, Status};
use self::rules::{Budget, RulesFile};
use self::scope::FindScopes;
use crate::error::{Error, Result};
use crate::files;
use crate::input::Input;
use crate::jvm::coverage::{Recorded, Survey};
use crate::jvm::facts::FindFacts;
use crate::query::{Aggregate, Cell, Queries, Query, Select, Source};

/// The rules of a budgets file, from [`load`](Self::load) or from its text with [`parse`](str::parse).
#[derive(Clone, Debug)]
pub struct Budgets(Vec<Budget>);

impl FromStr for Budgets {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let file: RulesFile = files::parse_toml(text).map_err(|error| {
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
        files::read_text(path)?.parse().map_err(|error| Error::in_file(path, error))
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
    /// assert!(report.outcomes()[0].cause().unwrap().contains("no event type `shop.Refund`"));
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn check(&self, name: &str, input: &mut Input) -> Result<Report> {
        let queries: Vec<_> = self.0.iter().map(query_of).collect();
        let has_rates = self.0.iter().flat_map(|budget| &budget.limits).any(|limit| limit.per.is_some());
        let (tables, scopes, coverage, facts) =
            input.analyse((Queries(&queries), FindScopes(&self.0), Survey, has_rates.then_some(FindFacts)))?;
        let length = facts.map_or(0, |facts| facts.length()) as f64;

        let (mut outcomes, unknown) = (Vec::new(), Recorded::default());
        for ((budget, query), (table, scope)) in self.0.iter().zip(&queries).zip(tables.into_iter().zip(&scopes)) {
            let recorded = scope.types.first().and_then(|name| coverage.types.get(name)).unwrap_or(&unknown);
            let seen = Seen { scope, recorded, coverage: &coverage };
            let cells = table.finish_one(query);
            let count = |column: usize| cells[column].as_integer().unwrap_or(0) as u64;
            let counts = Counts {
                recorded: count(RECORDED),
                with_stack: needs_stack(budget).then(|| count(WITH_STACK)),
                matching: count(MATCHING),
                any_negative: cells[LEAST].as_f64().is_some_and(|least| least < 0.0),
            };
            let obstacle = judge::obstacle(budget, &seen, &counts);
            if obstacle.is_none() && !budget.as_recorded && !recorded.was_on && !recorded.was_off {
                let event = &budget.event;
                input.warn(format!(
                    "{name} does not hold the settings of {event}, so a threshold may have left some out; \
                     record jdk.ActiveSetting too, or set `as_recorded = true`"
                ));
            }
            for (limit, measured) in budget.limits.iter().zip(&cells[FIRST_LIMIT..]) {
                let has_no_length = limit.per.is_some() && length <= 0.0;
                let obstacle = obstacle
                    .clone()
                    .or_else(|| has_no_length.then(|| "a rate needs a recording that lasts some time".to_owned()));
                let measured = match limit.aggregate {
                    _ if obstacle.is_some() => Cell::Null,
                    Aggregate::Sum if counts.matching == 0 => Cell::Int(0, None),
                    _ => measured.clone(),
                };
                let measured = match limit.per.zip(measured.as_f64()) {
                    Some((period, all)) => measured.with_number(all * period.nanos / length),
                    None => measured,
                };
                let (status, cause) = match obstacle {
                    Some(cause) => (Status::Undecided, Some(cause)),
                    None => judge::judge(budget, limit, &measured, &seen, &counts),
                };
                let near_limit = limit.amount.order_of(&measured).is_some_and(|order| order.is_ne())
                    && measured.with_number(limit.amount.quantity.value).spelled(&TimeZone::UTC)
                        == measured.spelled(&TimeZone::UTC);
                outcomes.push(Outcome {
                    recording: name.to_owned(),
                    name: budget.name.clone(),
                    subject: budget.subject(limit),
                    operator: limit.operator.to_string(),
                    limit: limit.amount.quantity.value,
                    typed_limit: limit.typed.clone(),
                    measured,
                    events: counts.matching,
                    status,
                    cause,
                    near_limit,
                });
            }
        }
        let warnings = input.remarks_for_output();
        Ok(Report { outcomes, warnings })
    }
}

// The columns of a budget's query.
const RECORDED: usize = 0;
const WITH_STACK: usize = 1;
const MATCHING: usize = 2;
const LEAST: usize = 3;
const FIRST_LIMIT: usize = 4;

fn needs_stack(budget: &Budget) -> bool {
    budget.conditions.iter().any(|condition| condition.field.split('.').next() == Some("stackTrace"))
}

fn query_of(budget: &Budget) -> Query<'_> {
    let field = budget.field.as_deref().map(Select::Field);
    let mut columns = vec![Aggregate::Count, Aggregate::Count, Aggregate::Count, Aggregate::Min];
    let mut of_all = vec![(RECORDED, Select::One)];
    of_all.extend(needs_stack(budget).then_some((WITH_STACK, Select::TopMethod)));
    let mut of_matching = vec![(MATCHING, Select::One)];
    let has_sum = budget.limits.iter().any(|limit| limit.aggregate == Aggregate::Sum);
    of_matching.extend(field.filter(|_| has_sum).map(|field| (LEAST, field)));
    for limit in &budget.limits {
        of_matching.push((columns.len(), field.filter(|_| limit.aggregate != Aggregate::Count).unwrap_or(Select::One)));
        columns.push(limit.aggregate);
    }
    let source = |conditions, inputs| Source { event: &budget.event, conditions, inputs };
    let sources = vec![source(Vec::new(), of_all), source(budget.conditions.clone(), of_matching)];
    Query { sources, columns, row_per_event: false }
}
