//! The counts of a recording's records, by type.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::json;

use crate::error::Result;
use crate::input::Tally;
use crate::output::{Format, Output, Writes};
use crate::select::coverage::Survey;
use crate::select::{Gather, Input, Part};
use crate::text::spell::{self, Civil, terminal_safe_line};

/// How many records of each type a recording has, and their size. With a time range, the start and the duration are
/// those of the part within it.
///
/// ```
/// # use jfrkit::{Format, Output};
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let summary = jfrkit::Summary::read(&mut jfrkit::Input::open(path))?;
/// assert_eq!((summary.chunks(), summary.count("shop.Request")), (2, 20));
/// summary.write(Format::Text, std::io::stdout())?;
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Summary {
    version: (u16, u16),
    chunks: usize,
    start_nanos: i128,
    duration_nanos: i128,
    /// By name, since an id holds within one chunk only.
    tallies: BTreeMap<String, Tally>,
}

struct CountRecords;

impl Gather for CountRecords {
    type Found = Summary;

    fn read(&self, part: &Part<'_>) -> Summary {
        let (chunk, census) = (part.chunk(), part.census());
        census.damage.iter().for_each(|error| part.lose(error.clone()));
        let mut events = census.events.clone();
        if part.tests_events() {
            events.fill(Tally::default());
            part.events()
                .for_each(|event| events[event.ty().index()].add(Tally { count: 1, bytes: event.size() as u64 }));
        }
        let span = part.window().clip(&part.span());
        let duration_nanos =
            if part.window().is_set() { span.end - span.start } else { chunk.duration().nanos().unwrap_or(0) };
        let mut summary = Summary {
            version: chunk.version(),
            chunks: 1,
            start_nanos: span.start,
            duration_nanos,
            tallies: BTreeMap::new(),
        };
        for ty in chunk.schema().event_types().filter(|ty| part.accepts(ty)) {
            summary.add(ty.name().to_owned(), events[ty.index()]);
        }
        let prefix = if chunk.version().0 == 1 { "com.oracle.jdk" } else { "jdk" };
        summary.add(format!("{prefix}.Metadata"), census.metadata);
        summary.add(format!("{prefix}.Checkpoint"), census.checkpoints);
        if census.undeclared.count > 0 {
            summary.add("(undeclared)".to_owned(), census.undeclared);
        }
        summary
    }

    fn merge(&self, total: &mut Summary, later: Summary) {
        if total.chunks == 0 {
            (total.version, total.start_nanos) = (later.version, later.start_nanos);
        }
        total.chunks += later.chunks;
        total.duration_nanos += later.duration_nanos;
        later.tallies.into_iter().for_each(|(name, tally)| total.add(name, tally));
    }
}

impl Summary {
    /// Counts the records of `input`.
    pub fn read(input: &mut Input) -> Result<Self> {
        let (summary, coverage) = input.analyse((CountRecords, Survey))?;
        coverage.warn_of_listing(input);
        Ok(summary)
    }

    fn add(&mut self, name: String, more: Tally) {
        self.tallies.entry(name).or_default().add(more);
    }

    /// The number of readable chunks.
    pub fn chunks(&self) -> usize {
        self.chunks
    }

    /// The number of events of the type with this full name.
    pub fn count(&self, name: &str) -> u64 {
        self.tallies.get(name).map_or(0, |tally| tally.count)
    }

    /// The most frequent first, and then by name.
    fn rows(&self) -> Vec<(&String, &Tally)> {
        let mut rows: Vec<_> = self.tallies.iter().collect();
        rows.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.count));
        rows
    }

    fn write_text(&self, mut out: impl Write) -> Result<()> {
        let Civil { year, month, day, hour, minute, second, .. } = Civil::new(self.start_nanos, 0);
        writeln!(out, "\n Version: {}.{}\n Chunks: {}", self.version.0, self.version.1, self.chunks)?;
        writeln!(out, " Start: {year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02} (UTC)")?;
        writeln!(out, " Duration: {} s\n", (self.duration_nanos + 500_000_000) / 1_000_000_000)?;

        let rows: Vec<_> = self.rows().into_iter().map(|(name, tally)| (terminal_safe_line(name), tally)).collect();
        let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0).min(1000);
        writeln!(out, "{:width$}      Count  Size (bytes) \n{}", " Event Type", "=".repeat(width + 26))?;
        for (name, tally) in rows {
            writeln!(out, " {name:width$}{:10}  {:12}", tally.count, tally.bytes)?;
        }
        Ok(())
    }

    fn write_json(&self, out: impl Write) -> Result<()> {
        let row = |(name, tally): (&String, &Tally)| json!({"name": name, "count": tally.count, "bytes": tally.bytes});
        let report = json!({
            "version": format!("{}.{}", self.version.0, self.version.1),
            "chunks": self.chunks,
            "start": spell::rfc3339(self.start_nanos),
            "durationNanos": self.duration_nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64,
            "types": self.rows().into_iter().map(row).collect::<Vec<_>>(),
        });
        spell::write_json_report(out, &report)
    }
}

impl Writes for Summary {
    const FORMATS: &[Format] = &[Format::Text, Format::Json];
}

impl Output for Summary {
    fn write(&self, format: Format, out: impl Write) -> Result<()> {
        match format {
            Format::Text => self.write_text(out),
            Format::Json => self.write_json(out),
            _ => Err(format.refusal::<Self>()),
        }
    }
}
