//! Writes chunks anew from their surviving events, with only the constants that those reach.
//!
//! From one chunk to the next, the JDK keeps the old value of a key that is defined again, the old metadata if its id
//! is the same, and the first clock. So across the whole output a type id, a key and a tick each have one meaning.
//!
//! These also change, so that the JDK can read the result:
//!
//! - In events from Mission Control's writer, `startTime` and `duration` become the first fields.
//! - A field that holds a simple type inline, as Datadog writes it, is declared as the value inside.
//! - The settings of format 0.9 are repeated as `jdk.ActiveSetting` events.
//!
//! ```text
//! in order:         type ids, clock                  keys                            write
//! several at once:                  ╰> what is kept ─╯    ╰> events, stack traces ───╯
//! ```

mod field_order;
mod keys;
mod legacy_settings;
mod reach;
mod transcribe;
mod types;

use std::io::Write;
use std::sync::Arc;

use jfrkit_decoder::raw::Assembler;
use jfrkit_format_spec::wire::{Header, varint};

use self::keys::{ChunkKeys, FileKeys};
use self::transcribe::{Changes, Transcriber};
use self::types::{ChunkTypes, FileTypes};
use super::clock::{FileClock, Retime};
use super::cut::Excerpt;
use super::overwrite::SCRUBBED_METADATA_IDS;
use super::report::Rewritten;
use crate::error::Result;
use crate::input::parallel::{self, Turn};
use crate::jvm::clock;
use crate::secrets::Redactor;

/// Giving keys and writing take about a quarter of the time, so more threads would only hold more chunks.
const MAX_THREADS: usize = 4;

#[derive(Clone, Copy, Default)]
pub(super) struct Rebuild<'r> {
    pub(super) redactor: Option<&'r Redactor>,
    /// Whether all chunks get exactly the same clock and time zone.
    pub(super) one_clock: bool,
    /// Whether the output is marked as a copy that `scrub` wrote.
    pub(super) is_scrubbed: bool,
}

/// A chunk whose type ids and clock are settled.
struct Placed<'i> {
    excerpt: Excerpt<'i>,
    header: Header,
    is_of_a_new_writer: bool,
    types: Arc<ChunkTypes>,
    retime: Option<Retime>,
}

impl Placed<'_> {
    fn changes<'a>(&'a self, redactor: Option<&'a Redactor>) -> Changes<'a> {
        Changes { chunk: self.excerpt.part.chunk(), types: &self.types, retime: self.retime, redactor }
    }
}

impl Rebuild<'_> {
    pub(super) fn write<'i>(
        self,
        threads: usize,
        excerpts: impl Iterator<Item = Result<Excerpt<'i>>> + Send,
        mut out: impl Write + Send,
    ) -> Result<Rewritten> {
        let first_metadata_id = if self.is_scrubbed { SCRUBBED_METADATA_IDS.start } else { 1 };
        let mut file_types = FileTypes::new(self.one_clock, first_metadata_id);
        let (mut file_clock, mut previous) = (FileClock::new(self.one_clock), None::<Header>);
        let placed = excerpts.map(|excerpt| -> Result<_> {
            let excerpt = excerpt?;
            let (chunk, stored) = (excerpt.part.chunk(), *excerpt.part.chunk().header());
            let is_of_a_new_writer =
                !previous.replace(stored).is_some_and(|previous| clock::follows(&previous, &stored));
            let types = file_types.renumber(chunk.layouts(), self.redactor);
            let (header, retime) = file_clock.place(&stored, excerpt.span.as_ref());
            Ok(Placed { excerpt, header, is_of_a_new_writer, types, retime })
        });
        let work =
            |(): &mut (), (placed, turn): (Placed<'i>, Turn<FileKeys>), emit: &mut dyn FnMut(_) -> Result<()>| {
                let (changes, mut assembler) = (placed.changes(self.redactor), Assembler::new(placed.header));
                assembler.mark_run(placed.excerpt.part.run().id.0 as u64);
                let reached = reach::by(placed.excerpt.events(), changes);
                let keys = turn.take(|file_keys| {
                    if placed.is_of_a_new_writer {
                        file_keys.new_writer();
                    }
                    file_keys.assign(changes, reached, &mut assembler)
                })?;
                emit(self.finish(placed, keys, assembler))
            };
        let mut report = Rewritten::default();
        let sink = |(parts, of_chunk): (Vec<Vec<u8>>, Rewritten)| {
            report.add(of_chunk);
            Ok(parts.iter().try_for_each(|part| out.write_all(part))?)
        };
        let tasks = placed.zip(Turn::each(FileKeys::default())).map(|(placed, turn)| Ok((placed?, turn)));
        parallel::in_order(threads.min(MAX_THREADS), tasks, || (), work, sink)?;
        if let Some((redactor, tally)) = self.redactor.zip(report.redacted.as_mut()) {
            tally.add(file_types.redacted);
            tally.redact_names(redactor);
        }
        Ok(report)
    }

    fn finish(self, placed: Placed<'_>, keys: ChunkKeys, mut assembler: Assembler) -> (Vec<Vec<u8>>, Rewritten) {
        let Placed { excerpt, header, types, .. } = &placed;
        let (chunk, mut transcriber) = (excerpt.part.chunk(), Transcriber::new(placed.changes(self.redactor)));
        let (mut counts, mut bytes) = (vec![0; types.all.len()], Vec::new());
        assembler.reserve(chunk.bytes().len().saturating_sub(excerpt.part.census().checkpoints.bytes as usize));
        for event in excerpt.events() {
            let type_index = event.ty().index();
            counts[type_index] += 1;
            bytes.clear();
            varint::write(&mut bytes, types.all[type_index].id);
            let fields = bytes.len();
            transcriber.append(&mut bytes, &keys.new, type_index as u32, event.object().cursor().position());
            if let Some(order) = &types.all[type_index].field_order {
                field_order::apply(order, chunk.layouts(), type_index, &mut bytes[fields..]);
            }
            assembler.add_record(&bytes);
        }
        // Methods mostly keep their keys, and stack traces are then copied as they are.
        let stays = Vec::from_iter(
            (0..types.all.len() as u32).map(|index| types.plans.leaves_as_it_is(index, &keys.has_changed)),
        );
        for &(type_index, constant) in &keys.unwritten {
            let value = if stays[type_index as usize] {
                constant.bytes(chunk, type_index)
            } else {
                bytes.clear();
                transcriber.append(&mut bytes, &keys.new, type_index, constant.offset);
                &bytes
            };
            assembler.add_constant(types.all[type_index as usize].id, keys.new[constant.index as usize], value);
        }
        transcriber.redacted.add(keys.redacted);
        let mut report =
            Rewritten { chunks: 1, redacted: self.redactor.map(|_| transcriber.redacted), ..Rewritten::default() };
        let keeps_old_settings = legacy_settings::old_type(chunk.schema()).is_some_and(|old| counts[old.index()] > 0);
        if let Some(id) = types.restated_settings.filter(|_| keeps_old_settings) {
            report.restated = legacy_settings::restate(&excerpt.part, types, id, header.start_ticks, &mut assembler);
            report.events += report.restated;
        }
        report.undeclared = excerpt.part.census().undeclared.count;
        for (ty, written) in chunk.schema().types().iter().zip(counts).filter(|(ty, _)| excerpt.part.count(ty) > 0) {
            let sums = report.by_type.entry(ty.name().to_owned()).or_default();
            *sums = [sums[0] + written, sums[1] + excerpt.part.count(ty)];
            report.events += written;
        }
        (assembler.finish_in_parts(types.metadata_id, &types.metadata), report)
    }
}
