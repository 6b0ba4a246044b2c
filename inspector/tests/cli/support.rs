use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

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
