//! Stack profiles and their exports.
