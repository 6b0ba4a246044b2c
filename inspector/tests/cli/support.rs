use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use jfrkit::decoder::Recording;
use jfrkit_format_spec::wire::HEADER_SIZE;

/// What one run of the command gave.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    /// Standard output, after checking that the run was fine and silent.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!((self.code, self.stderr.as_str()), (0, ""));
        self.stdout
    }

    /// Standard output, after checking that the run was fine and said only this on standard error: one warning for each
    /// of `warnings`, which has that text.
    #[track_caller]
    pub(crate) fn warns(self, warnings: &[&str]) -> String {
        let lines: Vec<_> = self.stderr.lines().collect();
        let as_expected = lines.len() == warnings.len()
            && lines
                .iter()
                .zip(warnings)
                .all(|(line, text)| line.starts_with("jfrkit: warning: ") && line.contains(text));
        assert!(self.code == 0 && as_expected, "exit {}: {}", self.code, self.stderr);
        self.stdout
    }

    /// Standard output, after checking that the run was fine and that standard error only says what a real recording
    /// leaves out.
    #[track_caller]
    pub(crate) fn ok_with_shortfalls(self) -> String {
        let shortfalls = ["a threshold left out", "was throttled", "jdk.DataLoss", "sampler lost", "stalls in which"];
        let is_shortfall =
            |line: &str| line.starts_with("jfrkit: warning: ") && shortfalls.iter().any(|it| line.contains(it));
        assert!(self.code == 0 && self.stderr.lines().all(is_shortfall), "exit {}: {}", self.code, self.stderr);
        self.stdout
    }

    /// Checks the exit code, and that standard error has this text.
    #[track_caller]
    pub(crate) fn fails(self, code: i32, message: &str) -> Self {
        assert!(self.code == code && self.stderr.contains(message), "exit {}: {}", self.code, self.stderr);
        self
    }
}

/// Runs `jfrkit` with arguments of any mix of string and path types.
macro_rules! jfrkit {
    ($($arg:expr),* $(,)?) => {
        crate::support::run(&[$(AsRef::<std::ffi::OsStr>::as_ref(&$arg)),*], &[])
    };
}
pub(crate) use jfrkit;

pub(crate) fn run(args: &[impl AsRef<OsStr>], stdin: &[u8]) -> Run {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    let output = command.args(args).write_stdin(stdin).timeout(Duration::from_secs(300)).output().unwrap();
    Run {
        code: output.status.code().expect("jfrkit should exit by itself"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Runs a command, with spaces between its words, on a recording in standard input. A `~` is a space within a word.
pub(crate) fn on(recording: &[u8], command: &str) -> Run {
    run(&Vec::from_iter(command.split_whitespace().chain(["-"]).map(|word| word.replace('~', " "))), recording)
}

/// A folder that is removed when dropped.
pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }
}

pub(crate) fn json_lines(text: &str) -> Vec<serde_json::Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Sets the clocks of all chunks by the first one's, for readers that know only one clock. It undoes any compression.
pub(crate) fn on_one_clock(recording: Recording) -> Vec<u8> {
    let (mut first, mut bytes) = (None, Vec::new());
    for chunk in recording.chunks().map(Result::unwrap) {
        let mut header = *chunk.header();
        let (nanos, ticks) = *first.get_or_insert((header.start_nanos, header.start_ticks));
        let passed = i128::from(header.start_ticks - ticks) * 1_000_000_000 / i128::from(header.ticks_per_second);
        header.start_nanos = nanos + passed as i64;
        bytes.extend(header.to_bytes());
        bytes.extend(&chunk.bytes()[HEADER_SIZE..]);
    }
    bytes
}

/// A recording of `Service.java` by this JDK, which is made once for all tests.
pub(crate) fn service(version: u32) -> Vec<u8> {
    static MADE: Mutex<BTreeMap<u32, Vec<u8>>> = Mutex::new(BTreeMap::new());
    let jdk = jfrkit_fixtures::jdk(version);
    let record = || {
        let (scratch, source) = (Scratch::new(), jfrkit_fixtures::program("Service.java"));
        assert!(jdk.command("javac").arg("-d").args([scratch.path(""), source]).status().unwrap().success());
        let mut java = jdk.command("java");
        assert!(
            java.args(["-cp", ".", "Service", "out.jfr"]).current_dir(scratch.path("")).status().unwrap().success()
        );
        std::fs::read(scratch.path("out.jfr")).unwrap()
    };
    MADE.lock().unwrap().entry(version).or_insert_with(record).clone()
}
