//! Events as rows, for analysts' tools: JSON Lines, CSV and Parquet.
//!
//! All three have the same columns. Threads, classes and methods are given by name, and the fields of other nested
//! values become columns of their own, such as `heapSpace.committedSize`. In Parquet, and in the rows of several
//! recordings, the last column is `recording`.
//!
//! ```
//! use jfrkit::{Filter, Input, export::Export};
//!
//! # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
//! let mut input = Input::open(path).filter(Filter::new().events("shop.Request"));
//! let mut lines = Vec::new();
//! Export::new().write_json_lines(&mut input, &mut lines)?;
//! assert!(lines.starts_with(br#"{"type":"shop.Request","startTime":"#));
//! # Ok::<(), jfrkit::Error>(())
//! ```

#[cfg(feature = "arrow")]
mod arrow;
mod columns;
mod csv;
mod file_name;
mod json;
mod json_lines;
#[cfg(feature = "parquet")]
mod parquet;
mod quick_fields;

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(feature = "arrow")]
pub use self::arrow::Batches;
use crate::error::Result;
use crate::select::Input;
use crate::select::coverage::Survey;

/// Writes the events of an [`Input`] as rows.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Export {
    stack_depth: usize,
    #[cfg(feature = "parquet")]
    on_wait: fn(&Path),
}

impl Default for Export {
    fn default() -> Self {
        Self {
            stack_depth: usize::MAX,
            #[cfg(feature = "parquet")]
            on_wait: |_| {},
        }
    }
}

impl Export {
    /// An export with whole stacks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only this many frames of each stack, innermost first.
    pub fn stack_depth(self, stack_depth: usize) -> Self {
        Self { stack_depth, ..self }
    }

    /// Calls `report` with the lock file of a Parquet data set, if another process holds that for long.
    #[cfg(feature = "parquet")]
    pub fn on_wait(self, report: fn(&Path)) -> Self {
        Self { on_wait: report, ..self }
    }

    /// Writes one JSON object on each line: `"type"`, and then the event's columns.
    pub fn write_json_lines(self, input: &mut Input, mut out: impl Write + Send) -> Result<()> {
        self.run(input, |input, job| {
            let renderer = |cache| json_lines::JsonLines::new(job, cache);
            let is_followed = input.recordings.are_followed();
            let write = |lines: &[u8], _: &_| {
                out.write_all(lines)?;
                Ok(if is_followed { out.flush() } else { Ok(()) }?)
            };
            input.render(Survey, renderer, write)?.warn_of_listing(input);
            Ok(out.flush()?)
        })
    }

    /// Writes one CSV table. It is an error if the input's filter lets events of more than one type through.
    pub fn write_csv(self, input: &mut Input, out: impl Write + Send) -> Result<()> {
        self.run(input, |input, job| csv::write_table(input, job, out))
    }

    /// Writes `TYPE.csv` into `folder` for each type that has events.
    pub fn write_csv_folder(self, input: &mut Input, folder: impl AsRef<Path>) -> Result<()> {
        self.run(input, |input, job| csv::write_folder(input, job, folder.as_ref()))
    }

    /// Adds to the Parquet data set in `folder`: `TYPE/*.parquet` for events, and `stacks/*.parquet` for their stacks.
    /// Several processes can do so at once.
    #[cfg(feature = "parquet")]
    pub fn write_parquet(self, input: &mut Input, folder: impl AsRef<Path>) -> Result<()> {
        self.run(input, |input, job| parquet::write(input, job, folder.as_ref(), self.on_wait))
    }

    fn run(self, input: &mut Input, write: impl FnOnce(&mut Input, &Job) -> Result<()>) -> Result<()> {
        self.run_for_years("1 to 9999", input, write)
    }

    /// `years` are those that the format holds.
    fn run_for_years(
        self,
        years: &str,
        input: &mut Input,
        write: impl FnOnce(&mut Input, &Job) -> Result<()>,
    ) -> Result<()> {
        let job = Job {
            stack_depth: self.stack_depth,
            names_recordings: input.recordings.are_several(),
            far_times: AtomicBool::new(false),
        };
        write(input, &job)?;
        if job.far_times.into_inner() {
            input.warn(format!("times outside the years {years} were written as null"));
        }
        Ok(())
    }
}

/// What the threads of one export share.
struct Job {
    stack_depth: usize,
    /// Whether JSON Lines and CSV have the column `recording`. Parquet always has.
    names_recordings: bool,
    far_times: AtomicBool,
}

impl Job {
    /// Nanoseconds since the epoch, if the time is one that RFC 3339 and databases can hold.
    #[inline]
    fn unix_nanos(&self, time: jfrkit_decoder::Timestamp) -> Option<i128> {
        let nanos = time.unix_nanos()?;
        let usable = (-62_135_596_800_000_000_000..253_402_300_800_000_000_000).contains(&nanos);
        if !usable {
            self.far_times.store(true, Ordering::Relaxed);
        }
        usable.then_some(nanos)
    }

    #[cfg(feature = "arrow")]
    #[inline]
    fn nanos_in_64_bits(&self, time: jfrkit_decoder::Timestamp) -> Option<i64> {
        time.unix_nanos()?.try_into().inspect_err(|_| self.far_times.store(true, Ordering::Relaxed)).ok()
    }
}

/// A duration as a 64-bit column holds it. Forever is the greatest value.
#[inline]
fn span_nanos(span: jfrkit_decoder::Timespan) -> Option<i64> {
    let nanos = span.nanos().map(|nanos| nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
    nanos.or(span.is_forever().then_some(i64::MAX))
}
