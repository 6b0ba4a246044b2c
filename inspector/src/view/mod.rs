//! Tables that answer common questions.
