//! The counts of a recording's records, by type.

use std::collections::BTreeMap;
use std::io::Write;

use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, METADATA_TYPE_ID};
use serde_json::json;

use crate::error::Result;
use crate::input::{Input, Part};
use crate::spell::{self, Civil, terminal_safe_line};

/// How many records of each type a recording has, and their size. No event is decoded for it, so of the input's
/// filter only the choice of types applies.
///
/// ```
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let summary = jfrkit::Summary::read(&mut jfrkit::Input::open(path))?;
/// assert_eq!((summary.chunks(), summary.count("shop.Request")), (2, 20));
/// summary.write_text(std::io::stdout())?;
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

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    count: u64,
    bytes: u64,
}

impl Summary {
    /// Counts the records of `input`.
    pub fn read(input: &mut Input) -> Result<Self> {
        let mut total = Self::default();
        let merge = |chunk: Self| {
            if total.chunks == 0 {
                (total.version, total.start_nanos) = (chunk.version, chunk.start_nanos);
            }
            total.chunks += 1;
            total.duration_nanos += chunk.duration_nanos;
            chunk.tallies.into_iter().for_each(|(name, tally)| total.add(name, tally));
            Ok(())
        };
        input.map_chunks(|part| Ok(Self::of_chunk(part)), merge)?;
        Ok(total)
    }

    fn of_chunk(part: &Part<'_>) -> Self {
        let (chunk, layouts) = (part.chunk(), &**part.chunk().layouts());
        let types = chunk.schema().types();
        let (metadata, checkpoints, undeclared) = (types.len(), types.len() + 1, types.len() + 2);
        let (mut tallies, mut records) = (vec![Tally::default(); types.len() + 3], chunk.records());
        for record in &mut records {
            let tally = &mut tallies[match layouts.event_type(record.type_id) {
                Some(index) => index as usize,
                None if record.type_id == METADATA_TYPE_ID => metadata,
                None if record.type_id == CHECKPOINT_TYPE_ID => checkpoints,
                None => undeclared,
            }];
            tally.count += 1;
            tally.bytes += record.size() as u64;
        }
        chunk.framing_error(&records).into_iter().for_each(|error| part.lose(error));

        let mut summary = Self {
            version: chunk.version(),
            chunks: 1,
            start_nanos: chunk.start_time().unix_nanos().unwrap_or(0),
            duration_nanos: chunk.duration().nanos().unwrap_or(0),
            tallies: BTreeMap::new(),
        };
        for ty in chunk.schema().event_types().filter(|ty| part.accepts(ty)) {
            summary.add(ty.name().to_owned(), tallies[ty.index()]);
        }
        let prefix = if chunk.version().0 == 1 { "com.oracle.jdk" } else { "jdk" };
        let others = [format!("{prefix}.Metadata"), format!("{prefix}.Checkpoint"), "(undeclared)".to_owned()];
        for (name, index) in others.into_iter().zip([metadata, checkpoints, undeclared]) {
            if index != undeclared || tallies[index].count > 0 {
                summary.add(name, tallies[index]);
            }
        }
        summary
    }

    fn add(&mut self, name: String, more: Tally) {
        let tally = self.tallies.entry(name).or_default();
        tally.count += more.count;
        tally.bytes += more.bytes;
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

    /// Writes the table of the JDK's `jfr summary`.
    pub fn write_text(&self, mut out: impl Write) -> Result<()> {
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

    /// Writes the same facts as JSON.
    pub fn write_json(&self, out: impl Write) -> Result<()> {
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
