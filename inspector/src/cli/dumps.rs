//! Takes thread dumps in text or JSON where a recording belongs.

use std::io::{self, Cursor, IsTerminal, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jfrkit::decoder::Recording;
use jfrkit::{Error, Input, Result};

use crate::context::Context;

/// A recording, and every container of one, has a NUL or another control character within so many bytes.
const TELLING_BYTES: u64 = 512;

fn as_text(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes)
}

fn is_text(start: &[u8]) -> bool {
    let mut text = String::new();
    let is_binary = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace() && c != '\x1b';
    as_text(start).read_to_string(&mut text).is_ok_and(|length| length > 0) && !text.contains(is_binary)
}

impl Context {
    /// As [`open_all`](Self::open_all).
    pub(crate) fn open_with_dumps(&mut self, paths: &[PathBuf]) -> Result<Input> {
        let (mut inputs, mut texts) = (Vec::new(), Vec::new());
        for path in paths {
            let is_stdin = path == Path::new("-");
            if path.is_dir() || (is_stdin && io::stdin().is_terminal()) {
                inputs.push(self.open(path)?);
                continue;
            }
            let ((name, mut rest), mut start) = (self.open_text(path)?, Vec::new());
            rest.by_ref().take(TELLING_BYTES).read_to_end(&mut start).map_err(|error| Error::io(path, error))?;
            let (is_text, whole) = (is_text(&start), Cursor::new(start).chain(rest));
            match () {
                _ if is_text => {
                    texts.push((name, io::read_to_string(as_text(whole)).map_err(|error| Error::io(path, error))?))
                }
                _ if !is_stdin && path.is_file() => inputs.push(self.open(path)?),
                _ => inputs.push(self.set_up(Input::new(Recording::from_reader(&name, whole)))),
            }
        }
        if !texts.is_empty() {
            inputs.push(self.set_up(Input::thread_dumps(texts)?));
        }
        inputs.into_iter().reduce(Input::chain).ok_or_else(|| Error::new("name at least one recording"))
    }
}
