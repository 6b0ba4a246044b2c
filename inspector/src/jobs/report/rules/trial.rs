//! Tries the rules on a made-up service.

use std::ops::Range;

pub(super) use jfrkit_fixtures::service::*;

use crate::jobs::report::{Finding, Report};
use crate::select::Input;

fn report(recording: &[u8]) -> Report {
    Report::read(&mut Input::new(jfrkit_decoder::Recording::from_bytes(recording.to_vec()))).unwrap()
}

pub(super) fn findings(recording: &[u8]) -> Vec<Finding> {
    report(recording).findings
}

pub(super) fn text(recording: &[u8]) -> String {
    report(recording).document(false).to_text()
}

pub(super) fn problems(recording: &[u8]) -> Vec<Finding> {
    findings(recording).into_iter().filter(Finding::is_problem).collect()
}

/// Checks that there is one problem, of this kind, in this window to within a second, whose methods begin with these.
#[track_caller]
pub(super) fn diagnose(recording: &[u8], kind: &str, window: Option<Range<i64>>, methods: &[&str]) -> Finding {
    let [problem] = &problems(recording)[..] else { panic!("not one problem: {:#?}", findings(recording)) };
    let is_near = |found: Option<f64>, expected: Option<i64>| match (found, expected) {
        (Some(found), Some(expected)) => (found - expected as f64).abs() <= 1.0,
        (found, expected) => found.is_none() && expected.is_none(),
    };
    let in_window =
        is_near(problem.from, window.as_ref().map(|it| it.start)) && is_near(problem.to, window.map(|it| it.end));
    let named = Vec::from_iter(problem.methods.iter().map(String::as_str));
    assert!(problem.kind == kind && in_window && named.starts_with(methods), "{problem:#?}");
    problem.clone()
}

#[track_caller]
pub(super) fn says(finding: &Finding, text: &str) {
    assert!(finding.evidence.iter().chain(&finding.consequences).any(|it| it.contains(text)), "{finding:#?}");
}
