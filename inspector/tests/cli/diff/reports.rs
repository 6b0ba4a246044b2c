//! The formats of a report.

use serde_json::json;

use super::{diff, doubled, profile, report, unchanged};
use crate::profiles::browser::{check, explore};
use crate::support::Scratch;
use jfrkit_fixtures::{HOSTILE, MadeUp};

/// A regression in which the culprit, its callers and an event type have hostile names.
fn hostile(options: &[&str]) -> crate::support::Run {
    let made = |count| {
        let made = unchanged().samples(count, &HOSTILE.iter().rev().copied().collect::<Vec<_>>().join(";"));
        let other = made.samples(500, &format!("{};a.App.other", HOSTILE[3])).declare(HOSTILE[2], &[]);
        other.events(HOSTILE[2], count, "", |fields| fields).version(if count > 500 { HOSTILE[2] } else { HOSTILE[0] })
    };
    let run = diff([made(500)], [made(1500)], options);
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
    assert!(!run.stdout.contains('\u{1b}'), "{}", run.stdout);
    run
}

#[test]
fn text_and_markdown_read_well() {
    for format in ["text", "markdown"] {
        let run = diff([unchanged()], [doubled("rank")], &["--format", format]);
        insta::assert_snapshot!(format, run.stdout);
    }
}

#[test]
fn names_stay_text_in_a_terminal_and_in_json() {
    assert!(hostile(&[]).stdout.contains("a.B.x\\u001b[2J\\u000ay"));
    let report = report(hostile(&["--format", "json"]));
    assert_eq!(report["findings"][0]["name"], HOSTILE[0]);
    assert_eq!(report["findings"][0]["callers"], json!(HOSTILE[1..]));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn names_stay_text_in_markdown() {
    let python = jfrkit_fixtures::tool("python/bin/python");
    let render = "import sys, markdown_it; print(markdown_it.MarkdownIt().enable('table').render(sys.stdin.read()))";
    let mut parser = assert_cmd::Command::new(python);
    let output =
        parser.args(["-X", "utf8", "-c", render]).write_stdin(hostile(&["--format", "md"]).stdout).assert().success();
    let html = format!("<body>{}</body>", String::from_utf8_lossy(&output.get_output().stdout));
    let page = roxmltree::Document::parse(&html).unwrap();
    let ours = "body h3 p strong code table thead tbody tr th td ul li details summary";
    assert!(
        page.descendants()
            .filter(|node| node.is_element())
            .all(|node| ours.split(' ').any(|tag| node.has_tag_name(tag))),
        "{html}"
    );
    let mentions: Vec<_> =
        page.descendants().filter(|node| node.is_text() && node.text().unwrap().contains("@team")).collect();
    assert!(!mentions.is_empty() && mentions.iter().all(|text| text.parent().unwrap().has_tag_name("code")), "{html}");
    assert!(page.descendants().any(|node| node.text() == Some(HOSTILE[0])), "{html}");
    assert!(html.contains("|`@team ![i](u)</code> ← <code>a.B.é"), "a cell was cut at a bar: {html}");
}

#[test]
fn junit_has_a_failure_for_each_regression() {
    let xml = hostile(&["--format", "junit"]).stdout;
    let suites = roxmltree::Document::parse(&xml).unwrap();
    let failed: Vec<_> = suites.descendants().filter(|node| node.has_tag_name("failure")).collect();
    assert_eq!((failed.len(), suites.root_element().attribute("failures")), (2, Some("2")));
    assert_eq!(failed[0].parent().unwrap().attribute("name").unwrap(), format!("{}: CPU time", HOSTILE[0]));
    let passed = diff([unchanged()], [unchanged()], &["--format", "junit"]).ok();
    assert!(passed.contains("failures=\"0\"") && passed.contains("diff.cpu\" name=\"no regression"), "{passed}");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_page_has_the_report_and_a_differential_flame_graph() {
    let scratch = Scratch::new();
    hostile(&["-o", scratch.path("report.html").to_str().unwrap()]);
    let seen = explore(&scratch.path("report.html"), "onerror");
    assert!(
        ["regression", HOSTILE[0], HOSTILE[1]].iter().all(|text| seen["text"].as_str().unwrap().contains(text)),
        "{seen}"
    );
    assert_eq!((&seen["foreign"], &seen["painted"]), (&json!(0), &json!(true)));
    assert_eq!(seen["found"][0], format!("{} · 500 ms → 1.5 s (+200.00%)", HOSTILE[0]));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_page_colours_and_links_its_findings() {
    let page = |rank| {
        let noisy = move |stack: &str| match stack {
            _ if stack.contains("rank") => rank,
            _ if stack.contains("parse") => 103,
            _ if stack.contains("audit") => 97,
            _ => 100,
        };
        let runs = |make: &dyn Fn() -> MadeUp| [(); 3].map(|()| make().samples(100, "...;a.App.cut"));
        diff(runs(&unchanged), runs(&|| profile(noisy)), &["--format", "html", "--thread", "main"]).stdout
    };
    let (scratch, regression) = (Scratch::new(), page(200));
    let base =
        "<p>Base: <code>6.jfr</code>, <code>7.jfr</code>, <code>8.jfr</code> &#183; threads <code>main</code></p>";
    assert!(regression.contains(base));
    scratch.file("regression.html", regression);
    scratch.file("pass.html", page(100));
    check("comparison.py", &scratch.path(""));
}
