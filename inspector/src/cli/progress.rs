//! Progress, on standard error.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use jfrkit::Input;

const QUIET_FOR: Duration = Duration::from_millis(500);

/// Clears the bar when dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// Follows the reading of `input`. Nothing shows unless standard error is a terminal that the output is not on.
    pub(crate) fn watch(input: Input, files: &[PathBuf], to_stdout: bool) -> (Self, Input) {
        let bar = ProgressBar::hidden();
        if !io::stderr().is_terminal() || (to_stdout && io::stdout().is_terminal()) {
            return (Self(bar), input);
        }
        let total: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        bar.set_length(total);
        let shown = bar.clone();
        let advance = move |bytes| {
            shown.inc(bytes);
            // The size of a stream, or of what a container holds, is not known.
            let template =
                if shown.position() > total { "{spinner} {bytes} read" } else { "{wide_bar} {bytes} of {total_bytes}" };
            shown.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
            if shown.is_hidden() && shown.elapsed() > QUIET_FOR {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                shown.tick();
            }
        };
        (Self(bar), input.on_progress(advance))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// The result matters, and a closed standard error must not stop it.
pub(crate) fn say(progress: &str) {
    let _ = io::Write::write_all(
        &mut io::stderr(),
        format!("jfrkit: {}\n", jfrkit::terminal_safe_line(progress)).as_bytes(),
    );
}

/// A bar for work that takes a known time or, without a terminal, one line.
#[cfg(unix)]
pub(crate) struct Countdown(Progress);

#[cfg(unix)]
impl Countdown {
    pub(crate) fn start(what: String, length: Duration) -> Self {
        say(&format!("{what} for {length:?}; Ctrl-C saves what there is"));
        let style =
            ProgressStyle::with_template("{wide_bar} {elapsed}").unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(Progress(ProgressBar::new(length.as_millis() as u64).with_style(style)))
    }

    pub(crate) fn show(&self, elapsed: Duration) {
        self.0.0.set_position(elapsed.as_millis() as u64);
    }
}
