//! Reads the text files that people write.

use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// The text of a file in UTF-8, or in the encoding that its byte-order mark names.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|error| Error::io(path, error))?;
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
    parse_toml(&read_text(path)?).map_err(|error| Error::in_file(path, error))
}

/// An error names what is hard to see in the line, as after copying from a web page.
pub(crate) fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let number = error.span().and_then(|span| text.get(..span.start)).map(|before| before.matches('\n').count());
        let hint = match number.and_then(|number| text.lines().nth(number)).unwrap_or_default() {
            line if line.starts_with("```") => "\nthis line is Markdown; remove it",
            line if line.contains(['“', '”', '‘', '’']) => {
                "\nthe line has curly quotes; TOML needs straight ones"
            }
            line if line.contains('\u{a0}') => "\nthe line has a no-break space; TOML needs plain ones",
            _ => "",
        };
        Error::new(format!("{}{hint}", error.to_string().trim_end()))
    })
}
