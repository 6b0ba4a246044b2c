use std::path::Path;
use std::process::Command;

/// What `tests/browser/flamegraph.py` saw in Chromium when it searched for `query`; `None` if the tools are absent.
pub(crate) fn explore(page: &Path, query: &str) -> Option<serde_json::Value> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/flamegraph.py");
    let output =
        Command::new(jfrkit_fixtures::tool("python/bin/python")?).arg(script).arg(page).arg(query).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let seen: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(seen["incidents"], serde_json::json!([]));
    Some(seen)
}
