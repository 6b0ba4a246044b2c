//! The thresholds and ignore lists of a comparison, as its TOML file has them.

use serde::{Deserialize, Deserializer, de};

use super::{Kind, tuning};
use crate::jvm::application::Application;
use crate::jvm::stacks::Frame;
use crate::text::pattern::Patterns;
use crate::text::quantity::{Dimension, Quantity};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Config {
    pub(super) per: Option<String>,
    pub(super) shares: bool,
    #[serde(alias = "fail_on_inconclusive")]
    pub(super) fail_on_inconclusive: bool,
    significance: Option<Significance>,
    library: List,
    application: List,
    pub(super) ignore: Ignore,
    cpu: Floors,
    allocation: Floors,
    lock: Floors,
    gc: Floors,
    event: Floors,
    /// The part of the significance that this comparison may use, if it is one of several.
    #[serde(skip)]
    pub(super) part_of_significance: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Ignore {
    pub(super) kinds: Vec<Kind>,
    pub(super) methods: List,
    pub(super) events: List,
    pub(super) threads: List,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Floors {
    #[serde(alias = "min_change")]
    min_change: Option<Percentage>,
    #[serde(alias = "min_share")]
    min_share: Option<Percentage>,
}

impl Config {
    pub(super) fn significance(&self) -> f64 {
        self.significance.map_or(tuning::SIGNIFICANCE, |significance| significance.0)
            * self.part_of_significance.unwrap_or(1.0)
    }

    pub(super) fn compares(&self, kind: Kind) -> bool {
        !self.ignore.kinds.contains(&kind)
    }

    /// The least change, as a fraction of the thing that changed.
    pub(super) fn min_change(&self, kind: Kind) -> f64 {
        let usual = match kind {
            Kind::Cpu | Kind::Allocation | Kind::Event => tuning::MIN_CHANGE,
            Kind::Gc => tuning::MIN_GC_CHANGE,
            Kind::Lock => tuning::MIN_LOCK_CHANGE,
        };
        self.floors(kind).min_change.map_or(usual, |least| least.0)
    }

    /// The least change, as a fraction of all CPU time or allocation or, for waits and pauses, of the run's length.
    /// `runs` is that of the smaller side.
    pub(super) fn min_share(&self, kind: Kind, runs: usize) -> f64 {
        let usual = match kind {
            Kind::Cpu | Kind::Allocation => (tuning::MIN_SHARE_OF_ONE_RUN / runs as f64).max(tuning::MIN_SHARE),
            Kind::Lock => tuning::MIN_BLOCKED_SHARE,
            Kind::Gc | Kind::Event => tuning::MIN_TIME_SHARE,
        };
        self.floors(kind).min_share.map_or(usual, |least| least.0)
    }

    fn floors(&self, kind: Kind) -> Floors {
        match kind {
            Kind::Cpu => self.cpu,
            Kind::Allocation => self.allocation,
            Kind::Lock => self.lock,
            Kind::Gc => self.gc,
            Kind::Event => self.event,
        }
    }

    /// The lists of the file go before the application that was found or named.
    pub(super) fn is_application(&self, frame: &Frame, application: &Application) -> bool {
        self.application.has_frame(frame) || (application.holds(frame) && !self.library.has_frame(frame))
    }
}

/// Patterns, written as an array of strings or as one string.
#[derive(Clone, Debug, Default)]
pub(super) struct List(pub(super) Patterns);

impl List {
    pub(super) fn has_frame(&self, frame: &Frame) -> bool {
        self.0.iter().any(|pattern| frame.matches(pattern))
    }

    pub(super) fn has_type(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| Patterns::matches_type(pattern, name))
    }
}

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let mut patterns = Patterns::default();
        for item in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            patterns.add(item.as_str().ok_or_else(|| de::Error::custom("expected names in quotes"))?);
        }
        Ok(Self(patterns))
    }
}

fn quantity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Quantity, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text.parse(),
        other => other.to_string().parse(),
    }
    .map_err(de::Error::custom)
}

#[derive(Clone, Copy, Debug)]
struct Percentage(f64);

impl<'de> Deserialize<'de> for Percentage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match quantity(deserializer)? {
            Quantity { value, dimension: Dimension::Fraction } if value >= 0.0 => Ok(Self(value)),
            Quantity { value: 0.0, dimension: Dimension::Number } => Ok(Self(0.0)),
            Quantity { dimension: Dimension::Number, .. } => {
                Err(de::Error::custom("a bare number could be a fraction or a percentage; write it as in \"5%\""))
            }
            _ => Err(de::Error::custom("expected a percentage of zero or more, such as \"5%\"")),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Significance(f64);

impl<'de> Deserialize<'de> for Significance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match quantity(deserializer)? {
            Quantity { value: value @ 1e-9..=0.2, dimension: Dimension::Fraction | Dimension::Number } => {
                Ok(Self(value))
            }
            _ => Err(de::Error::custom(
                "expected the chance of a false alarm, above 0 and at most 20%, such as 0.01 or \"1%\"",
            )),
        }
    }
}
