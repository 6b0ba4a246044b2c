//! The rules file.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use crate::error::{Error, Result};
use crate::select::plan::{Aggregate, Amount, Condition, Operator};
use crate::text::pattern::{did_you_mean, items_of};
use crate::text::quantity::{Dimension, Quantity};

const KEYS: [&str; 12] =
    ["name", "event", "field", "where", "by", "per", "as_recorded", "count", "sum", "min", "mean", "max"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RulesFile {
    #[serde(default)]
    pub(super) budget: Vec<Budget>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Budget {
    pub(super) name: Option<String>,
    pub(super) event: String,
    pub(super) field: Option<String>,
    pub(super) conditions: Vec<Condition>,
    /// The fields whose every value has the limits to itself.
    pub(super) by: Vec<String>,
    /// The event type by whose number counts and sums are divided.
    pub(super) per: Option<String>,
    pub(super) as_recorded: bool,
    pub(super) limits: Vec<Limit>,
}

#[derive(Clone, Debug)]
pub(super) struct Limit {
    /// As in the file: `count`, `p99.9`.
    pub(super) statistic: String,
    pub(super) aggregate: Aggregate,
    pub(super) operator: Operator,
    pub(super) amount: Amount,
    pub(super) typed: String,
    /// For a limit on a rate, the time in which `amount` is allowed.
    pub(super) per: Option<Period>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Period {
    pub(super) nanos: f64,
    pub(super) name: &'static str,
}

impl Period {
    /// Splits `10/s`, `5 MB/min` or `3 per hour`.
    fn split(typed: &str) -> Result<(&str, Option<Self>)> {
        let Some((amount, unit)) = typed.split_once('/').or_else(|| typed.split_once(" per ")) else {
            return Ok((typed, None));
        };
        let Quantity { value: nanos, dimension } =
            format!("1 {}", unit.trim()).parse().unwrap_or(Quantity { value: 0.0, dimension: Dimension::Number });
        let periods = [(1e9, "second"), (60e9, "minute"), (3600e9, "hour")].map(|(nanos, name)| Self { nanos, name });
        let period = periods.into_iter().find(|period| dimension == Dimension::Nanoseconds && period.nanos == nanos);
        let period = period.ok_or_else(|| Error::new(format!("`{typed}` is no rate; end it in /s, /min or /h")))?;
        Ok((amount.trim(), Some(period)))
    }
}

impl Budget {
    /// What a limit is on, in words: `p99 of jdk.GCPhasePause duration`.
    pub(super) fn subject(&self, limit: &Limit) -> String {
        let field = self.field.iter().filter(|_| limit.aggregate != Aggregate::Count).map(|field| format!(" {field}"));
        let (field, conditions) = (String::from_iter(field), Condition::spell_all(&self.conditions));
        let per = limit.per.map(|period| format!(" per {}", period.name)).unwrap_or_default();
        let each = self.divisor(limit).map(|event| format!(" per {event}")).unwrap_or_default();
        format!("{}{per} of {}{field}{conditions}{each}", limit.statistic, self.event)
    }

    /// The event type by whose number the limit's statistic is divided.
    pub(super) fn divisor(&self, limit: &Limit) -> Option<&str> {
        self.per.as_deref().filter(|_| matches!(limit.aggregate, Aggregate::Count | Aggregate::Sum))
    }

    /// Whether all that it says is that its events never happen.
    pub(super) fn forbids_its_event(&self) -> bool {
        let is_none =
            |it: &Limit| it.amount.quantity.value == 0.0 && matches!(it.operator, Operator::AtMost | Operator::Equal);
        self.limits.iter().all(|limit| limit.aggregate == Aggregate::Count && is_none(limit))
    }

    /// The fields that choose and group its events.
    pub(super) fn choosing_fields(&self) -> impl Iterator<Item = &str> {
        Condition::comparisons(&self.conditions).map(|it| &it.field).chain(&self.by).map(String::as_str)
    }

    fn set(&mut self, key: &str, value: toml::Value) -> Result<()> {
        let text = |value: &toml::Value| match value.as_str().map(str::trim) {
            Some(text) if !text.is_empty() => Ok(text.to_owned()),
            _ => Err(Error::new(format!("`{key}` takes text in quotes that is not empty"))),
        };
        match (key, value) {
            ("name", value) => self.name = Some(text(&value)?),
            ("event", value) => self.event = text(&value)?,
            ("per", value) => self.per = Some(text(&value)?),
            ("field", value) => self.field = Some(text(&value)?),
            ("where", toml::Value::Array(list)) => {
                for item in &list {
                    self.conditions.extend(Condition::all_in(&text(item)?)?);
                }
            }
            ("where", toml::Value::Table(_)) => {
                return Err(Error::new("`where` takes a list of conditions, as in [\"status >= 500\"]"));
            }
            ("where", value) => self.conditions = Condition::all_in(&text(&value)?)?,
            ("by", toml::Value::Array(list)) => list.into_iter().try_for_each(|item| self.set(key, item))?,
            ("by", value) => self.by.extend(items_of(&text(&value)?).map(str::to_owned)),
            ("as_recorded", value) => {
                self.as_recorded = value.as_bool().ok_or_else(|| Error::new("`as_recorded` takes true or false"))?;
            }
            // To TOML, the key `p99.9` is a table `p99` with a key `9`.
            (_, toml::Value::Table(decimals)) if Aggregate::percent_in(key).is_some() && !decimals.is_empty() => {
                decimals.into_iter().try_for_each(|(decimals, value)| self.set(&format!("{key}.{decimals}"), value))?;
            }
            (_, value) => self.limits.push(Limit::new(key, &value)?),
        }
        Ok(())
    }

    fn validate(&self) -> Result<()> {
        let on_field = self.limits.iter().find(|limit| limit.aggregate != Aggregate::Count);
        let is_part_of_an_event = |it: &&Limit| {
            it.aggregate == Aggregate::Count && it.per.is_none() && it.amount.quantity.value.fract() != 0.0
        };
        Err(Error::new(match (on_field, &self.field) {
            _ if self.event.is_empty() => "this budget needs an `event`, such as \"jdk.GCPhasePause\"".to_owned(),
            _ if self.event.contains(['*', '?', ',']) => "`event` takes one type, without wildcards".to_owned(),
            _ if self.limits.is_empty() => {
                "this budget sets no limit; add `count`, `sum`, `min`, `mean`, `max` or a percentile such as `p99`"
                    .into()
            }
            _ if self.per.is_some() && self.limits.iter().all(|limit| self.divisor(limit).is_none()) => {
                "`per` divides a `count` or a `sum`, and this budget has neither".to_owned()
            }
            _ if self.per.is_some() && self.limits.iter().any(|limit| limit.per.is_some()) => {
                "a limit is either a rate or `per` an event, and not both".to_owned()
            }
            _ if self.per.is_none()
                && let Some(limit) = self.limits.iter().find(is_part_of_an_event) =>
            {
                format!("`count` takes a whole number of events, and `{}` is not one", limit.typed)
            }
            (Some(limit), None) => format!("`{}` needs a `field`, such as \"duration\"", limit.statistic),
            (None, Some(_)) => "`count` counts events and does not use `field`; test a field with `where`".to_owned(),
            _ => return Ok(()),
        }))
    }
}

impl Limit {
    fn place(&self) -> f64 {
        match self.aggregate {
            Aggregate::Count => -4.0,
            Aggregate::Sum => -3.0,
            Aggregate::Min => -2.0,
            Aggregate::Mean => -1.0,
            Aggregate::Percentile(percent) => percent,
            _ => f64::INFINITY,
        }
    }

    fn new(key: &str, value: &toml::Value) -> Result<Self> {
        let aggregate = match Aggregate::named(key)? {
            Some(aggregate) => aggregate,
            None => {
                let meant = match key {
                    "rate" => return Err(Error::new("a rate is a limit on `count` or `sum`, as in count = \"100/s\"")),
                    "type" | "events" => "event",
                    "filter" | "filters" => "where",
                    "group" | "group_by" => "by",
                    other => Aggregate::our_name(other),
                };
                let (known, hint) = (KEYS.join(", "), did_you_mean(meant, KEYS.into_iter().chain(["p50", "p99"])));
                return Err(Error::new(format!("unknown key `{key}` (a budget has {known} and percentiles){hint}")));
            }
        };
        let text = match value {
            toml::Value::String(text) => text.trim().to_owned(),
            toml::Value::Integer(number) => number.to_string(),
            toml::Value::Float(number) => number.to_string(),
            _ => return Err(Error::new(format!("`{key}` takes a limit such as 10, \"20 ms\" or \">= 1\""))),
        };
        let (operator, typed) = match Operator::split(&text) {
            Some(split) => split,
            None if aggregate == Aggregate::Min => {
                return Err(Error::new(format!("`min` is ambiguous alone; write \">= {text}\" or \"<= {text}\"")));
            }
            None => (Operator::AtMost, text.as_str()),
        };
        let (amount, per) = Period::split(typed)?;
        if per.is_some() && !matches!(aggregate, Aggregate::Count | Aggregate::Sum) {
            return Err(Error::new(format!("only `count` and `sum` take a rate; write `{key}` as `{amount}`")));
        }
        let amount: Amount = amount.parse()?;
        let is_count = amount.quantity.dimension == Dimension::Number && amount.quantity.value >= 0.0;
        if aggregate == Aggregate::Count && !is_count {
            return Err(Error::new(format!("`count` takes a whole number of events, and `{typed}` is not one")));
        }
        Ok(Self { statistic: key.to_owned(), aggregate, operator, amount, typed: typed.to_owned(), per })
    }
}

// By hand, as percentiles make the set of keys open. Errors raised here get their line from the TOML parser.
impl<'de> Deserialize<'de> for Budget {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Budget {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a [[budget]] table")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            map.next_value_seed(Entry { budget: &mut self, key: &key })?;
        }
        self.validate().map_err(de::Error::custom)?;
        // The keys of a TOML table have no order.
        self.limits.sort_by(|a, b| a.place().total_cmp(&b.place()));
        Ok(self)
    }
}

struct Entry<'a> {
    budget: &'a mut Budget,
    key: &'a str,
}

impl<'de> de::DeserializeSeed<'de> for Entry<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.budget.set(self.key, toml::Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
