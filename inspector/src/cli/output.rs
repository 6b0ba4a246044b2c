//! Where a command's result goes: a file, a terminal, or whatever else standard output is.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use jfrkit::{Result, terminal_safe};

use crate::streams;

const BUFFER_BYTES: usize = 64 << 10;

/// Gives `write` the file at `path`, written whole or not at all, or else standard output.
pub(crate) fn write_to<T>(path: Option<&Path>, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>) -> Result<T> {
    if let Some(path) = path.filter(|&path| !streams::is_stdout(path)) {
        return jfrkit::write_atomically(path, write);
    }
    let mut out = stdout()?;
    let result = write(&mut out)?;
    out.flush()?;
    Ok(result)
}

fn stdout() -> io::Result<Box<dyn Write + Send>> {
    if io::stdout().is_terminal() {
        return Ok(Box::new(BufWriter::with_capacity(BUFFER_BYTES, Terminal)));
    }
    let out = BufWriter::with_capacity(BUFFER_BYTES, unbuffered_stdout()?);
    #[cfg(target_os = "linux")]
    let out = match crate::pipe::Pipe::new(out) {
        Ok(pipe) => return Ok(Box::new(pipe)),
        Err(out) => out,
    };
    Ok(Box::new(out))
}

/// Data formats keep some control characters as they are: CSV all of them, and the JDK's JSON DEL. On a terminal,
/// they are spelled out too.
struct Terminal;

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write_all(terminal_safe(&String::from_utf8_lossy(bytes)).as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// `Stdout` would search every block for its last line end, and write it in two parts.
#[cfg(unix)]
fn unbuffered_stdout() -> io::Result<File> {
    std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
fn unbuffered_stdout() -> io::Result<File> {
    std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned().map(File::from)
}
