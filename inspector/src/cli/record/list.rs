//! The JVMs on this machine.

use jfrkit::{Result, terminal_safe_line, without_secrets};

use crate::context::Context;
use crate::output::write_to;

/// A class path can fill a screen.
const MOST_CHARS: usize = 160;

pub(super) fn write(context: &Context) -> Result<()> {
    let jvms = jfrkit::record::jvms();
    if jvms.is_empty() {
        crate::progress::say("no JVM runs here");
        return Ok(());
    }
    write_to(None, |out| {
        writeln!(out, "{:>7}  Program", "PID")?;
        for jvm in jvms {
            let command = if context.redact == Some(false) { jvm.command } else { without_secrets(&jvm.command, [])? };
            let shown = String::from_iter(command.trim().chars().take(MOST_CHARS));
            let obstacle = jvm.obstacle.map(|reason| format!("  (cannot attach: {reason})")).unwrap_or_default();
            writeln!(out, "{:>7}  {}", jvm.pid, terminal_safe_line(&(shown + &obstacle)))?;
        }
        Ok(())
    })
}
