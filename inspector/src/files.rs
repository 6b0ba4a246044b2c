//! Reading the text files that people write, and writing files whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// The text of a file in UTF-8, or in the encoding that its byte-order mark names.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|error| Error::in_file(path, error))?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        return Err(Error::in_file(
            path,
            format!("line {line} is not valid {}; save the file as UTF-8", encoding.name()),
        ));
    }
    Ok(text.into_owned())
}

pub(crate) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    toml::from_str(&read_text(path)?).map_err(|error| Error::in_file(path, error.to_string().trim_end()))
}

/// Gives `write` a temporary file beside `path`, which takes that name only if `write` succeeds.
#[doc(hidden)]
pub fn write_atomically<T>(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<T>) -> Result<T> {
    let failed = |error: std::io::Error| Error::in_file(path, error.kind());
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(256 << 10, file);
        let result = write(&mut out)?;
        out.flush()?;
        Ok(result)
    };
    // A link is followed, and a device or a pipe, such as /dev/stdout, must not be replaced.
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fill(&File::options().write(true).open(path).map_err(failed)?);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = |temporary: &Path| File::options().write(true).create_new(true).open(temporary);
    let temporary = tempfile::Builder::new().prefix(".jfrkit-").suffix(".tmp").make_in(folder, create);
    let temporary = temporary.map_err(|error| Error::in_file(path, format!("cannot write in its folder: {error}")))?;
    if let Some(existing) = existing {
        temporary.as_file().set_permissions(existing.permissions()).map_err(failed)?;
    }
    let result = fill(temporary.as_file())?;
    temporary.persist(&target).map_err(|error| failed(error.error))?;
    Ok(result)
}
