//! Stack profiles and their exports.

pub(crate) mod normalise;
