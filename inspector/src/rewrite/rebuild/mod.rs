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
use super::redact::Redactor;
use super::report::Report;
use crate::error::Result;
use crate::input::Part;
use crate::input::parallel;
use crate::jvm::clock;

/// The serial stage takes about a third of the time, so more threads would only hold more chunks.
const MAX_THREADS: usize = 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Rebuild<'r> {
    pub(super) redactor: Option<&'r Redactor>,
    /// Whether all chunks get exactly the same clock and time zone.
    pub(super) one_clock: bool,
    /// Whether chunks that are left without events are dropped. One stays if all are.
    pub(super) drop_empty_chunks: bool,
}

/// A chunk whose numbers are settled, and whose small constants are written.
struct Prepared<'i> {
    part: Part<'i>,
    types: Arc<ChunkTypes>,
    retime: Option<Retime>,
    keys: ChunkKeys,
    assembler: Assembler,
}

impl Rebuild<'_> {
    pub(super) fn write<'i>(
        self,
        threads: usize,
        parts: impl Iterator<Item = Result<Part<'i>>> + Send,
        mut out: impl Write + Send,
    ) -> Result<Report> {
        let (mut file_types, mut file_keys) = (FileTypes::new(self.one_clock), FileKeys::default());
        let (mut file_clock, mut previous) = (FileClock::new(self.one_clock), None::<Header>);
        let prepared = parts.map(|part| {
            let part = part?;
            let chunk = part.chunk();
            if !previous.replace(*chunk.header()).is_some_and(|previous| clock::follows(&previous, chunk.header())) {
                file_keys.new_writer();
            }
            let types = file_types.renumber(chunk.layouts(), self.redactor);
            let (header, retime) = file_clock.place(chunk.header());
            let mut assembler = Assembler::new(header);
            let changes = Changes { chunk, types: &types, retime, redactor: self.redactor };
            let keys = file_keys.assign(changes, part.events(), &mut assembler);
            Ok(Prepared { part, types, retime, keys, assembler })
        });
        let (mut report, mut spare) = (Report::default(), None);
        let sink = |(bytes, mut of_chunk): (Vec<u8>, Report)| {
            if self.drop_empty_chunks && of_chunk.events == 0 {
                of_chunk.chunks = 0;
                spare.get_or_insert(bytes);
            } else {
                out.write_all(&bytes)?;
            }
            report.add(of_chunk);
            Ok(())
        };
        let work = |(): &mut (), prepared, emit: &mut dyn FnMut(_) -> Result<()>| emit(self.finish(prepared));
        parallel::in_order(threads.min(MAX_THREADS), prepared, || (), work, sink)?;
        if let Some(bytes) = spare.filter(|_| report.chunks == 0) {
            out.write_all(&bytes)?;
            report.chunks = 1;
        }
        Ok(report)
    }

    fn finish(self, prepared: Prepared<'_>) -> (Vec<u8>, Report) {
        let Prepared { part, types, retime, keys, mut assembler } = prepared;
        let chunk = part.chunk();
        let mut transcriber = Transcriber::new(Changes { chunk, types: &types, retime, redactor: self.redactor });
        let (mut counts, mut bytes) = (vec![[0; 2]; types.all.len()], Vec::new());
        assembler.reserve(chunk.bytes().len());
        for event in part.events() {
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
        let redacted = self.redactor.map(|_| keys.redacted + transcriber.redacted);
        let mut report = Report { chunks: 1, redacted, ..Report::default() };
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
