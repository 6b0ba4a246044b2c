//! JUnit's XML, which most CI systems show as test results.

use super::{Document, markup};

pub(crate) struct TestCase {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) result: TestResult,
}

/// All but the first hold a message.
pub(crate) enum TestResult {
    Passed,
    Failed { kind: &'static str, message: String, details: String },
    Error(String),
    Skipped(String),
}

impl Document {
    /// One suite, with the document as its output.
    pub(crate) fn to_junit(&self, suite: &str, cases: &[TestCase]) -> String {
        let (mut elements, mut failures, mut errors, mut skipped) = (String::new(), 0, 0, 0);
        for TestCase { class, name, result } in cases {
            let inside = match result {
                TestResult::Passed => String::new(),
                TestResult::Failed { kind, message, details } => {
                    failures += 1;
                    format!("<failure type=\"{kind}\" message=\"{}\">{}</failure>", markup(message), markup(details))
                }
                TestResult::Error(message) => {
                    errors += 1;
                    format!("<error message=\"{}\"/>", markup(message))
                }
                TestResult::Skipped(message) => {
                    skipped += 1;
                    format!("<skipped message=\"{}\"/>", markup(message))
                }
            };
            let (class, name) = (markup(class), markup(name));
            elements += &format!("    <testcase classname=\"{class}\" name=\"{name}\">{inside}</testcase>\n");
        }
        let tests = cases.len();
        let counts = format!(
            "name=\"{suite}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\""
        );
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n{elements}    \
             <system-out>{}</system-out>\n  </testsuite>\n</testsuites>\n",
            markup(&self.to_text())
        )
    }
}
