//! Writes chunks anew from their surviving events, with only the constants that those reach.
//!
//! From one chunk to the next, the JDK keeps the old value of a key that is defined again, the old metadata if its id
//! is the same, and the first clock. So across the whole output a type id, a key and a tick each have one meaning.
//!
//! ```text
//! one chunk at a time:  type ids, clock, keys  ──>  several at once:  events, stack traces  ──>  in order: write
//! ```

mod field_order;
mod keys;
mod legacy_settings;
mod transcribe;
mod types;

use std::io::Write;
use std::sync::Arc;

use jfrkit_decoder::raw::Assembler;
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, Header, varint};

use self::keys::{ChunkKeys, FileKeys};
use self::transcribe::{Changes, Transcriber};
use self::types::{ChunkTypes, FileTypes};
use super::clock::{FileClock, Retime};
use super::cut::Excerpt;
use super::overwrite::SCRUBBED_METADATA_IDS;
use super::redact::Redactor;
use super::report::Report;
use crate::error::Result;
use crate::input::parallel;
use crate::jvm::clock;

/// The serial stage takes about a third of the time, so more threads would only hold more chunks.
const MAX_THREADS: usize = 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Rebuild<'r> {
    pub(super) redactor: Option<&'r Redactor>,
    /// Whether all chunks get exactly the same clock and time zone.
    pub(super) one_clock: bool,
    /// Whether the output is marked as a copy that `scrub` wrote.
    pub(super) is_scrubbed: bool,
}

/// A chunk whose numbers are settled, and whose small constants are written.
struct Prepared<'i> {
    excerpt: Excerpt<'i>,
    start_ticks: i64,
    types: Arc<ChunkTypes>,
    retime: Option<Retime>,
    keys: ChunkKeys,
    assembler: Assembler,
}

impl Rebuild<'_> {
    pub(super) fn write<'i>(
        self,
        threads: usize,
        excerpts: impl Iterator<Item = Result<Excerpt<'i>>> + Send,
        mut out: impl Write + Send,
    ) -> Result<Report> {
        let first_metadata_id = if self.is_scrubbed { SCRUBBED_METADATA_IDS.start } else { 1 };
        let (mut file_types, mut file_keys) = (FileTypes::new(self.one_clock, first_metadata_id), FileKeys::default());
        let (mut file_clock, mut previous) = (FileClock::new(self.one_clock), None::<Header>);
        let prepared = excerpts.map(|excerpt| {
            let excerpt = excerpt?;
            let chunk = excerpt.part.chunk();
            if !previous.replace(*chunk.header()).is_some_and(|previous| clock::follows(&previous, chunk.header())) {
                file_keys.new_writer();
            }
            let types = file_types.renumber(chunk.layouts(), self.redactor);
            let (header, retime) = file_clock.place(chunk.header(), excerpt.span.as_ref());
            let mut assembler = Assembler::new(header);
            let changes = Changes { chunk, types: &types, retime, redactor: self.redactor };
            let keys = file_keys.assign(changes, excerpt.events(), &mut assembler);
            Ok(Prepared { excerpt, start_ticks: header.start_ticks, types, retime, keys, assembler })
        });
        let mut report = Report::default();
        let sink = |(bytes, of_chunk): (Vec<u8>, Report)| {
            report.add(of_chunk);
            Ok(out.write_all(&bytes)?)
        };
        let work = |(): &mut (), prepared, emit: &mut dyn FnMut(_) -> Result<()>| emit(self.finish(prepared));
        parallel::in_order(threads.min(MAX_THREADS), prepared, || (), work, sink)?;
        if let Some((redactor, tally)) = self.redactor.zip(report.redacted.as_mut()) {
            tally.add(file_types.redacted);
            tally.redact_names(redactor);
        }
        Ok(report)
    }

    fn finish(self, prepared: Prepared<'_>) -> (Vec<u8>, Report) {
        let Prepared { excerpt, start_ticks, types, retime, keys, mut assembler } = prepared;
        let chunk = excerpt.part.chunk();
        let mut transcriber = Transcriber::new(Changes { chunk, types: &types, retime, redactor: self.redactor });
        let (mut counts, mut bytes) = (vec![[0; 2]; types.all.len()], Vec::new());
        assembler.reserve(chunk.bytes().len());
        for event in excerpt.events() {
            let type_index = event.ty().index();
            counts[type_index][0] += 1;
            bytes.clear();
            varint::write(&mut bytes, types.all[type_index].id);
            let fields = bytes.len();
            transcriber.append(&mut bytes, &keys.new, type_index as u32, event.object().cursor().position());
            if let Some(order) = &types.all[type_index].field_order {
                field_order::apply(order, chunk.layouts(), type_index, &mut bytes[fields..]);
            }
            assembler.add_record(&bytes);
        }
        for &(type_index, constant) in &keys.unwritten {
            bytes.clear();
            transcriber.append(&mut bytes, &keys.new, type_index, constant.offset);
            assembler.add_constant(types.all[type_index as usize].id, keys.new[constant.index as usize], &bytes);
        }
        transcriber.redacted.add(keys.redacted);
        let mut report =
            Report { chunks: 1, redacted: self.redactor.map(|_| transcriber.redacted), ..Report::default() };
        let keeps_old_settings =
            legacy_settings::old_type(chunk.schema()).is_some_and(|old| counts[old.index()][0] > 0);
        if let Some(id) = types.restated_settings.filter(|_| keeps_old_settings) {
            report.restated = legacy_settings::restate(&excerpt.part, &types, id, start_ticks, &mut assembler);
            report.events += report.restated;
        }
        for record in chunk.records().filter(|record| record.type_id > CHECKPOINT_TYPE_ID) {
            match chunk.layouts().event_type(record.type_id) {
                Some(type_index) => counts[type_index as usize][1] += 1,
                None => report.undeclared += 1,
            }
        }
        for (ty, [written, read]) in chunk.schema().types().iter().zip(counts).filter(|(_, [_, read])| *read > 0) {
            let sums = report.by_type.entry(ty.name().to_owned()).or_default();
            *sums = [sums[0] + written, sums[1] + read];
            report.events += written;
        }
        (assembler.finish(types.metadata_id, &types.metadata), report)
    }
}
