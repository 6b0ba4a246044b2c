//! Text → model → checks → Rust.

mod from_toml;
mod from_xml;
mod rust;
mod rust_names;
mod validate;

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

pub use rust::to_rust;

use crate::model::{Metadata, Offset};

/// Why a metadata file gave no code: the file, the line and the cause.
pub struct Error {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl Error {
    fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), line: None, cause: cause.to_string() }
    }

    fn at(path: &Path, before: &[u8], cause: impl ToString) -> Self {
        Self { line: Some(before.iter().filter(|&&byte| byte == b'\n').count() + 1), ..Self::new(path, cause) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.path.display(), self.cause)
    }
}

/// The same as `Display`, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// A cause, and where in the text it lies.
type Fault = (Offset, String);

/// Generates the types that a metadata file declares, for `include_events!("STEM")` to bring in, where `STEM` is the
/// file's name without its extension. Call it from a build script; Cargo reruns that when the file changes.
///
/// A file whose name ends in `.xml` is read as HotSpot's dialect, any other as TOML.
///
/// ```no_run
/// fn main() -> Result<(), jfrkit_codegen::Error> {
///     jfrkit_codegen::generate("shop.toml")
/// }
/// ```
pub fn generate(path: impl AsRef<Path>) -> Result<(), Error> {
    let path = path.as_ref();
    println!("cargo::rerun-if-changed={}", path.display());
    let code = to_rust(&load(path)?, false);
    let directory = env::var_os("OUT_DIR").ok_or_else(|| Error::new(path, "call `generate` from a build script"))?;
    let target = Path::new(&directory).join(path.with_extension("rs").file_name().unwrap_or_default());
    fs::write(&target, code).map_err(|error| Error::new(&target, error))
}

/// Reads and checks a metadata file.
pub fn load(path: &Path) -> Result<Metadata, Error> {
    let bytes = fs::read(path).map_err(|error| Error::new(path, error))?;
    let text = str::from_utf8(&bytes)
        .map_err(|error| Error::at(path, &bytes[..error.valid_up_to()], "this is not UTF-8: save the file as UTF-8"))?;
    parse(path, text)
}

/// Checks the text of a metadata file.
pub fn parse(path: &Path, text: &str) -> Result<Metadata, Error> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let is_xml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"));
    let parsed = if is_xml { from_xml::parse(&text) } else { from_toml::parse(&text) };
    parsed
        .and_then(validate::validate)
        .map_err(|(Offset(at), cause)| Error::at(path, &text.as_bytes()[..at.min(text.len())], cause))
}
