use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

/// The output of a script in `tests/browser`.
fn run(script: &str, args: &[&OsStr]) -> Vec<u8> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser").join(script);
    let output = Command::new(jfrkit_fixtures::tool("python/bin/python")).arg(script).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// What `flamegraph.py` saw in Chromium when it searched for `query`.
pub(crate) fn explore(page: &Path, query: &str) -> serde_json::Value {
    let output = run("flamegraph.py", &[page.as_ref(), query.as_ref()]);
    let seen: serde_json::Value = serde_json::from_slice(&output).unwrap();
    assert_eq!(seen["incidents"], serde_json::json!([]));
    seen
}

/// Runs a script's checks on the pages in a folder.
pub(crate) fn check(script: &str, folder: &Path) {
    run(script, &[folder.as_ref()]);
}
