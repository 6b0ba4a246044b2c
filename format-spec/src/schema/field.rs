use std::sync::Arc;

use super::annotation::{self, Annotation};
use super::companion::Companion;

/// What a time field counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeUnit {
    /// Ticks of the chunk's clock.
    Ticks,
    /// Nanoseconds.
    Nanoseconds,
    /// Microseconds.
    Microseconds,
    /// Milliseconds.
    Milliseconds,
    /// Seconds.
    Seconds,
}

impl TimeUnit {
    fn parse(text: &str) -> Option<Self> {
        match text.strip_suffix("_SINCE_EPOCH").unwrap_or(text) {
            "TICKS" => Some(Self::Ticks),
            "NANOSECONDS" => Some(Self::Nanoseconds),
            "MICROSECONDS" => Some(Self::Microseconds),
            "MILLISECONDS" => Some(Self::Milliseconds),
            "SECONDS" => Some(Self::Seconds),
            _ => None,
        }
    }
}

/// What a numeric field means, as its annotations say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// A point in time: ticks, or a count since the Unix epoch.
    Timestamp(TimeUnit),
    /// A length of time.
    Timespan(TimeUnit),
    /// An amount of data in bytes.
    Bytes,
    /// An amount of data in bits.
    Bits,
    /// A data rate in bytes.
    BytesPerSecond,
    /// A data rate in bits.
    BitsPerSecond,
    /// A frequency.
    Hertz,
    /// A fraction, where 1.0 is 100%.
    Percentage,
    /// A memory address.
    Address,
}

/// A field of an event or of a value type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    #[doc(hidden)]
    pub name: Arc<str>,
    #[doc(hidden)]
    pub type_id: u64,
    #[doc(hidden)]
    pub pooled: bool,
    #[doc(hidden)]
    pub array: bool,
    #[doc(hidden)]
    pub annotations: Vec<Annotation>,
    pub(super) type_index: usize,
    type_name: Arc<str>,
    unit: Option<Unit>,
    unsigned: bool,
    companion: Option<Companion>,
}

impl Field {
    #[doc(hidden)]
    pub fn new(name: impl Into<Arc<str>>, type_id: u64) -> Self {
        Self {
            name: name.into(),
            type_id,
            pooled: false,
            array: false,
            annotations: Vec::new(),
            type_index: 0,
            type_name: Arc::default(),
            unit: None,
            unsigned: false,
            companion: None,
        }
    }

    pub(super) fn link(&mut self, type_index: usize, type_name: Arc<str>) {
        self.type_index = type_index;
        self.type_name = type_name;
        self.unsigned = self.annotation("jdk.jfr.Unsigned").is_some();
        self.unit = self.annotated_unit();
        let suffix = annotation::text(&self.annotations, Companion::ANNOTATION);
        self.companion = Companion::ALL.into_iter().find(|companion| Some(companion.suffix()) == suffix);
    }

    fn annotated_unit(&self) -> Option<Unit> {
        let value = |name, default| self.annotation(name).map(|found| found.value("value").unwrap_or(default));
        if let Some(unit) = value("jdk.jfr.Timespan", "NANOSECONDS") {
            return TimeUnit::parse(unit).map(Unit::Timespan);
        }
        if let Some(unit) = value("jdk.jfr.Timestamp", "MILLISECONDS") {
            return TimeUnit::parse(unit).map(Unit::Timestamp);
        }
        let has = |name| self.annotation(name).is_some();
        match (value("jdk.jfr.DataAmount", "BYTES"), has("jdk.jfr.Frequency")) {
            _ if has("jdk.jfr.Percentage") => Some(Unit::Percentage),
            (Some("BYTES"), false) => Some(Unit::Bytes),
            (Some("BYTES"), true) => Some(Unit::BytesPerSecond),
            (Some("BITS"), false) => Some(Unit::Bits),
            (Some("BITS"), true) => Some(Unit::BitsPerSecond),
            _ if has("jdk.jfr.MemoryAddress") => Some(Unit::Address),
            (_, true) => Some(Unit::Hertz),
            _ => None,
        }
    }

    /// The field's name, such as `startTime`.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The full name of the field's type, or of its elements if it is an array.
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Whether the field holds any number of values.
    pub fn is_array(&self) -> bool {
        self.array
    }

    /// Whether the field stores a key into a constant pool, rather than its value.
    pub fn is_pooled(&self) -> bool {
        self.pooled
    }

    /// Whether an integer field is read without a sign.
    pub fn is_unsigned(&self) -> bool {
        self.unsigned
    }

    /// What the field's number means.
    #[inline]
    pub fn unit(&self) -> Option<Unit> {
        self.unit
    }

    /// What the field says about the one before it.
    #[doc(hidden)]
    #[inline]
    pub fn companion(&self) -> Option<Companion> {
        self.companion
    }

    /// A name for people, such as "Start Time".
    pub fn label(&self) -> Option<&str> {
        annotation::text(&self.annotations, "jdk.jfr.Label")
    }

    /// The longer explanation, if the writer gave one.
    pub fn description(&self) -> Option<&str> {
        annotation::text(&self.annotations, "jdk.jfr.Description")
    }

    /// All annotations, in the order of their declaration.
    pub fn annotations(&self) -> &[Annotation] {
        &self.annotations
    }

    /// The annotation whose type has this full name.
    pub fn annotation(&self, name: &str) -> Option<&Annotation> {
        annotation::find(&self.annotations, name)
    }
}
