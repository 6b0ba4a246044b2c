//! The types that a recording declares.
