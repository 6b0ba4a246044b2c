//! A process has one recorder, one panic hook and one SIGPROF handler, so each test of them gets a process.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use jfrkit_encoder::{Recorded, Recorder, StackTrace};
use jfrkit_format_spec::jdk::ActiveSetting;

use crate::support::{chunks, read};

const FOLDER: &str = "JFRKIT_TEST_FOLDER";

/// In the child process, the folder for its files.
pub(crate) fn child_folder() -> Option<PathBuf> {
    env::var_os(FOLDER).map(PathBuf::from)
}

/// Runs the calling test again.
pub(crate) fn child(folder: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args([thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"])
        .env(FOLDER, folder);
    // The harness names a test's thread only if it may use several.
    command.arg("--test-threads=2").env("RUST_BACKTRACE", "0");
    command
}

/// Runs `test` in a process of its own, with an empty folder.
pub(crate) fn alone(test: impl FnOnce(&Path)) {
    if let Some(folder) = child_folder() {
        // Without a name it would inherit the test's, and their samples could not be told apart.
        spawn_named("watchdog", || {
            thread::sleep(Duration::from_secs(600));
            eprintln!("the test hangs");
            std::process::abort();
        });
        return test(&folder);
    }
    let folder = tempfile::tempdir().unwrap();
    let output = child(folder.path()).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && stdout.contains("1 passed"), "{}\n{stdout}\n{stderr}", output.status);
}

pub(crate) fn dumped(recorder: &Recorder) -> Vec<u8> {
    let mut bytes = Vec::new();
    recorder.dump_to(&mut bytes).unwrap();
    bytes
}

pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(300), "waited in vain");
        thread::sleep(Duration::from_millis(2));
    }
}

pub(crate) fn spawn_named<T: Send + 'static>(
    name: &str,
    run: impl FnOnce() -> T + Send + 'static,
) -> thread::JoinHandle<T> {
    thread::Builder::new().name(name.into()).spawn(run).unwrap()
}

pub(crate) fn thread_name<E>(event: &Recorded<E>) -> &str {
    event.thread.as_ref().unwrap().name()
}

/// The names of a stack's functions, innermost first.
pub(crate) fn functions(stack: &StackTrace) -> Vec<&str> {
    stack.frames.iter().map(|frame| frame.method.as_ref().unwrap().name()).collect()
}

/// An event type's settings in the last chunk, as `name=value`.
pub(crate) fn settings_of(bytes: &[u8], name: &str) -> Vec<String> {
    let last = chunks(bytes).pop().unwrap();
    let id = last.schema().type_named(name).unwrap().id() as i64;
    read::<ActiveSetting>(last.bytes())
        .into_iter()
        .filter(|it| it.id == id)
        .map(|it| format!("{}={}", it.name, it.value))
        .collect()
}
