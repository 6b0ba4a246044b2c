/// A field that our writer adds after another, for what the format's own types cannot hold. To other readers it is a
/// field like any other.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Companion {
    /// The nanoseconds past a timestamp's millisecond. The JDK's only finer unit is ticks, which end in 2262.
    Nanos,
    /// Whether an array was cut at its `max_len`.
    Truncated,
    /// Whether an empty array stands for `None`.
    Absent,
}

impl Companion {
    /// The annotation that marks a companion. Its value is the [`suffix`](Self::suffix).
    pub const ANNOTATION: &str = "jfrkit.Companion";
    /// In the order in which they follow their field.
    pub const ALL: [Self; 3] = [Self::Nanos, Self::Truncated, Self::Absent];

    /// What its name has after that of its field.
    pub const fn suffix(self) -> &'static str {
        match self {
            Self::Nanos => "Nanos",
            Self::Truncated => "Truncated",
            Self::Absent => "Absent",
        }
    }
}
