//! From values to text and back: spelling, escaping, patterns and quantities.

pub(crate) mod accuracy;
pub(crate) mod insertions;
pub(crate) mod pattern;
pub(crate) mod quantity;
pub(crate) mod spell;
