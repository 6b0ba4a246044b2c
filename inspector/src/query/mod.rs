//! The aggregation engine behind views and budgets.
