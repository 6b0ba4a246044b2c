//! Budgets on the events of a recording.
