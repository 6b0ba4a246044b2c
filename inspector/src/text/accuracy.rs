/// How far a figure can be trusted, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Accuracy {
    #[default]
    Exact,
    /// Scaled up from the events that were kept.
    Estimate,
    /// Events are missing, and nothing says how many.
    AtLeast,
}

impl Accuracy {
    /// What data formats call it, unless it is exact.
    pub(crate) fn name(self) -> Option<&'static str> {
        match self {
            Self::Exact => None,
            Self::Estimate => Some("estimate"),
            Self::AtLeast => Some("at least"),
        }
    }

    /// What stands before the figure.
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Exact => "",
            Self::Estimate => "about ",
            Self::AtLeast => "at least ",
        }
    }
}
