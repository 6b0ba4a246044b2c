//! JUnit's XML, which most CI systems show as test results.

use std::collections::BTreeSet;

use super::wording;
use crate::diff::{Report, Verdict};
use crate::document::markup;

pub(super) fn render(report: &Report) -> String {
    let case = |class: &str, name: &str, inside: &str| {
        format!("    <testcase classname=\"jfrkit.diff.{class}\" name=\"{}\">{inside}</testcase>\n", markup(name))
    };
    let mut cases = Vec::new();
    let worse = || report.findings.iter().filter(|finding| finding.is_worse());
    for finding in worse() {
        let (message, details) =
            (markup(&wording::sentence(finding)), markup(wording::outline(finding).to_text().trim_end()));
        let failure = format!("<failure type=\"regression\" message=\"{message}\">{details}</failure>");
        cases.push(case(&finding.kind.to_string(), &format!("{}: {}", finding.name, finding.change.measure), &failure));
    }
    let (mut failures, mut skipped) = (cases.len(), 0);
    let judged: BTreeSet<_> =
        report.totals.iter().filter(|total| total.detectable.is_some()).map(|total| total.kind).collect();
    for kind in judged.into_iter().filter(|&kind| !worse().chain(&report.suspects).any(|finding| finding.kind == kind))
    {
        cases.push(case(&kind.to_string(), "no regression", ""));
    }
    if report.verdict == Verdict::Inconclusive {
        let (element, count) = if report.fails() { ("failure", &mut failures) } else { ("skipped", &mut skipped) };
        *count += 1;
        let message = markup(&format!("inconclusive: {}", report.advice.join("; ")));
        cases.push(case("verdict", "conclusive", &format!("<{element} message=\"{message}\"/>")));
    }
    let counts = format!(
        "name=\"jfrkit diff\" tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\"",
        cases.len()
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n{}    <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n",
        cases.concat(),
        markup(&wording::narrow(report).to_text())
    )
}
