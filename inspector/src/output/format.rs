//! The formats of all results, and the one way to write one.

use std::io::Write;
use std::path::Path;

use crate::error::{Error, Result};

/// How a result is written. Each job [`Writes`] some of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For people, with rounded figures.
    #[default]
    Text,
    /// Text, with times and amounts in full precision.
    Exact,
    /// One JSON document, with exact values.
    Json,
    /// One JSON object for each event.
    JsonLines,
    /// One table, with exact values.
    Csv,
    /// For a ticket or a pull request.
    Markdown,
    /// One page, which needs no network.
    Html,
    /// One XML document.
    Xml,
    /// JUnit's XML, for a CI server.
    Junit,
    /// A metadata file, from which `jfrkit-codegen` generates Rust types.
    Toml,
    /// Each event type's least and greatest encoded size, and its size header.
    Sizes,
    /// A folder with a table for each event type.
    Parquet,
    /// A line for each stack: its frames from the outermost, with semicolons between them, then a space and a number.
    Collapsed,
    /// A call tree in text, with the share of each frame.
    Tree,
    /// An interactive flame graph in one page.
    FlameGraph,
    /// The gzipped protocol buffer that `go tool pprof` reads.
    Pprof,
    /// The JSON that the Firefox Profiler reads, with a track for each thread.
    Firefox,
    /// The protocol buffer that Perfetto reads: the threads' states over time, with requests, samples and counters.
    Perfetto,
}

/// Each format with its name, and the extensions of its files.
const NAMES: [(Format, &str, &[&str]); 18] = [
    (Format::Text, "text", &[]),
    (Format::Exact, "exact", &[]),
    (Format::Json, "json", &["json"]),
    (Format::JsonLines, "jsonl", &["jsonl", "ndjson"]),
    (Format::Csv, "csv", &["csv"]),
    (Format::Markdown, "markdown", &["md", "markdown"]),
    (Format::Html, "html", &["html", "htm"]),
    (Format::Xml, "xml", &["xml"]),
    (Format::Junit, "junit", &["xml", "junit"]),
    (Format::Toml, "toml", &["toml"]),
    (Format::Sizes, "sizes", &[]),
    (Format::Parquet, "parquet", &["parquet"]),
    (Format::Collapsed, "collapsed", &["collapsed", "folded"]),
    (Format::Tree, "tree", &[]),
    (Format::FlameGraph, "flamegraph", &["html", "htm"]),
    (Format::Pprof, "pprof", &["pprof", "pb.gz"]),
    (Format::Firefox, "firefox", &["firefox.json"]),
    (Format::Perfetto, "perfetto", &["pftrace", "perfetto-trace"]),
];

impl Format {
    fn names(self) -> (&'static str, &'static [&'static str]) {
        NAMES.iter().find(|it| it.0 == self).map(|&(_, name, extensions)| (name, extensions)).unwrap_or_default()
    }

    /// What `--format` calls it.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// Those of its files, without the dot.
    pub fn extensions(self) -> &'static [&'static str] {
        self.names().1
    }

    /// The one among `formats` that a file's extension names, if any. It is an error if that names another.
    pub fn of_file(path: &Path, formats: &[Self]) -> Result<Option<Self>> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extension = |format: Self| format.extensions().iter().find(|it| name.ends_with(&format!(".{it}")));
        match (formats.iter().find(|&&it| extension(it).is_some()), NAMES.iter().find_map(|it| extension(it.0))) {
            (None, Some(extension)) => Err(Error::in_file(
                path,
                format!("this command writes no {extension}; choose among {} with --format", listed(formats)),
            )),
            (format, _) => Ok(format.copied()),
        }
    }

    pub(crate) fn check<Job: Writes>(self) -> Result<()> {
        if Job::FORMATS.contains(&self) { Ok(()) } else { Err(self.refusal::<Job>()) }
    }

    /// The error of a job that does not write this format.
    pub(crate) fn refusal<Job: Writes>(self) -> Error {
        Error::new(format!("this job writes no {}; choose among {}", self.name(), listed(Job::FORMATS)))
    }
}

fn listed(formats: &[Format]) -> String {
    Vec::from_iter(formats.iter().map(|format| format.name())).join(", ")
}

/// A job or a result that is written in some formats.
pub trait Writes {
    /// Any other is an error.
    const FORMATS: &[Format];
}

/// A result that has been read whole, and can be written any number of times.
pub trait Output: Writes {
    /// Names from a recording stay text in every format.
    fn write(&self, format: Format, out: impl Write) -> Result<()>;
}
