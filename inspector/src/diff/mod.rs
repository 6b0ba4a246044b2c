//! Compares recordings.
