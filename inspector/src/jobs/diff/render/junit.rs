//! A report as test cases.

use std::collections::BTreeSet;

use super::wording;
use crate::jobs::diff::{Comparison, Verdict};
use crate::output::document::{TestCase, TestResult};

const SUITE: &str = "jfrkit.diff";

pub(super) fn render(report: &Comparison) -> String {
    let mut cases = cases_of(report, SUITE);
    cases.extend(report.benchmarks.iter().flat_map(|it| cases_of(&it.report, &format!("{SUITE}.{}", it.name))));
    if report.verdict == Verdict::Inconclusive {
        let message = format!("inconclusive: {}", report.advice.join("; "));
        let result = match report.fails() {
            true => TestResult::Failed { kind: "inconclusive", message, details: String::new() },
            false => TestResult::Skipped(message),
        };
        cases.push(TestCase { class: format!("{SUITE}.verdict"), name: "conclusive".to_owned(), result });
    }
    wording::narrow(report).to_junit("jfrkit diff", &cases)
}

/// A failure for each regression, and a pass for each kind of cost that has none. A benchmark's are left to it.
fn cases_of(report: &Comparison, class: &str) -> Vec<TestCase> {
    let worse = || report.findings.iter().filter(|finding| finding.is_worse() && finding.benchmark.is_none());
    let failures = worse().map(|finding| TestCase {
        class: format!("{class}.{}", finding.kind),
        name: format!("{}: {}", finding.name, finding.change.measure),
        result: TestResult::Failed {
            kind: "regression",
            message: wording::sentence(finding),
            details: wording::outline(finding).to_text().trim_end().to_owned(),
        },
    });
    let judged = BTreeSet::from_iter(
        report
            .totals
            .iter()
            .filter(|it| it.detectable.is_some())
            .map(|it| it.kind)
            .chain(report.sensitivity.iter().map(|it| it.kind)),
    );
    let clean = judged.into_iter().filter(|&kind| !worse().chain(&report.suspects).any(|finding| finding.kind == kind));
    let passes = clean.map(|kind| TestCase {
        class: format!("{class}.{kind}"),
        name: "no regression".to_owned(),
        result: TestResult::Passed,
    });
    failures.chain(passes).collect()
}
