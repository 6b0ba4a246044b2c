//! Saves what it can of a chunk that is cut short, unfinished or damaged.
//!
//! A JVM writes events first, and at each flush their types and constants, then a checkpoint that marks the flush:
//! ```text
//! header | events, metadata, constants, mark | events, constants, mark | events, const
//!        |<------------------------ whole ---------------------------->|<- only those that resolve
//! ```
//! async-profiler writes its metadata first and all constants last, so its events are kept with what there is.
//! JDK 8 to 13 write metadata, constants and header when they close a chunk, so an open one borrows from the one before.

use std::sync::Arc;

use foldhash::HashSet;
use jfrkit_decoder::raw::{Assembler, Checkpoint, Layouts, PoolPart, Record, is_filled_in};
use jfrkit_decoder::{Chunk, Event, Recording};
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, HEADER_SIZE, Header, METADATA_TYPE_ID};

use super::copy::reassemble;
use crate::jvm::clock;
use crate::jvm::types::Known;
use crate::walk::{EachKey, Plans};

const FLUSH_MASK: u8 = 1;
/// Damage can spoil the newest metadata record, but trying every one would take quadratic time.
const METADATA_TRIES: usize = 8;
/// References further from an event than this are not checked. A stack trace's end within 20.
const CHECKED_DEPTH: usize = 64;

/// The chunk before, whose metadata serves one that lost its own.
pub(super) struct Earlier {
    header: Header,
    layouts: Arc<Layouts>,
    metadata: Vec<u8>,
    /// For the open chunk of JDK 8 to 13: each constant's type id, key and bytes. A JVM never reuses a key.
    constants: Vec<(u64, u64, Box<[u8]>)>,
}

impl Earlier {
    pub(super) fn of(chunk: &Chunk) -> Self {
        let metadata = chunk.metadata_record().1.to_vec();
        let stored = (chunk.header().minor == 0).then(|| chunk.pools().in_stored_order(chunk));
        let id = |type_index: u32| chunk.schema().types()[type_index as usize].id();
        let constants = stored.into_iter().flatten().map(|(ty, key, _, value)| (id(ty), key, value.into())).collect();
        Self { header: *chunk.header(), layouts: chunk.layouts().clone(), metadata, constants }
    }

    /// The header that the same JVM would have given its next chunk, if `unfilled` and its records can be that one.
    fn next_header(&self, unfilled: &Header, bytes: &[u8], records: &[Record]) -> Option<Header> {
        let own = &self.header;
        let is_alike = (own.major, own.minor, own.ticks_per_second) == (unfilled.major, 0, unfilled.ticks_per_second);
        let start_ticks = own.start_ticks.saturating_add(clock::to_ticks(own.duration_nanos, own.ticks_per_second));
        let events = Vec::from_iter(records.iter().filter(|record| record.type_id > CHECKPOINT_TYPE_ID));
        let fits = |record: &&&Record| {
            let Some(type_index) = self.layouts.event_type(record.type_id) else { return false };
            let mut cursor = record.cursor(bytes);
            let is_later = { cursor }.varint() as i64 >= own.start_ticks;
            self.layouts.types[type_index as usize]
                .slots
                .iter()
                .for_each(|&slot| self.layouts.skip_slot(slot, &mut cursor));
            is_later && !cursor.failed() && cursor.position() == record.end
        };
        // Another JVM's ids mean other types. Events of a type that is new in this chunk say nothing either way.
        let declared = events.iter().filter(|record| self.layouts.event_type(record.type_id).is_some()).count();
        let is_next = is_alike && events.iter().filter(fits).count() * 2 > declared;
        let start_nanos = own.start_nanos.saturating_add(own.duration_nanos.max(1));
        is_next.then_some(Header { start_nanos, duration_nanos: 0, start_ticks, ..*own })
    }
}

pub(super) struct Salvaged {
    pub(super) chunk: Chunk,
    pub(super) saved: u64,
    pub(super) dropped: u64,
    pub(super) unreadable_bytes: u64,
    /// Whether it was an open chunk of JDK 8 to 13.
    pub(super) was_open: bool,
}

/// The error is why nothing can be saved.
pub(super) fn salvage(bytes: &[u8], earlier: Option<&Earlier>) -> Result<Salvaged, &'static str> {
    let header = Header::parse(bytes).filter(|header| matches!(header.major, 1 | 2) && header.ticks_per_second > 0);
    let header = header.ok_or("it has no usable header of format 1.0 or later")?;
    let scan = Scan::new(bytes, &header);
    let metadata = scan.records.iter().rev().filter(|record| record.type_id == METADATA_TYPE_ID).take(METADATA_TRIES);
    let mut own = metadata.map(|record| record.metadata_body(bytes));
    let own = own.find_map(|body| Some((Arc::new(Layouts::parse(body).ok()?), body)));
    let open = earlier.filter(|_| own.is_none() && !is_filled_in(&header));
    let open = open.and_then(|earlier| Some((earlier, earlier.next_header(&header, bytes, &scan.records)?)));
    let header = open.map_or(header, |(_, header)| header);
    let (layouts, metadata) = own
        .or_else(|| {
            let earlier = earlier.filter(|earlier| clock::follows(&earlier.header, &header))?;
            Some((earlier.layouts.clone(), &earlier.metadata[..]))
        })
        .ok_or("none of its metadata survives")?;

    let (mut assembler, mut found, mut whole_events) = (Assembler::new(header), 0, 0);
    for &record in &scan.records {
        match record.type_id {
            METADATA_TYPE_ID => {}
            CHECKPOINT_TYPE_ID => {
                let checkpoint = Checkpoint::new(bytes, record);
                let walked = checkpoint.walk(&layouts, |part| {
                    if let PoolPart::Entry { type_index, key, value, end } = part {
                        assembler.add_constant(
                            layouts.schema.types()[type_index as usize].id(),
                            key,
                            &bytes[value..end],
                        );
                    }
                });
                assembler.end_checkpoint();
                if walked.is_ok() && header.minor >= 1 && checkpoint.mask & FLUSH_MASK != 0 {
                    whole_events = assembler.position();
                }
            }
            _ => {
                assembler.copy_record(&bytes[record.start..record.end]);
                found += 1;
            }
        }
    }
    // Of two constants with one key, the one in the earlier checkpoint counts.
    for (type_id, key, value) in open.iter().flat_map(|(earlier, _)| &earlier.constants) {
        assembler.add_constant(*type_id, *key, value);
    }
    let constants_come_last =
        scan.records.first().is_some_and(|first| first.type_id == METADATA_TYPE_ID) && header.minor == 0;
    if constants_come_last || open.is_some() || scan.reached_last_checkpoint {
        whole_events = usize::MAX;
    }
    let all = read_back(assembler.finish(0, metadata))?;

    let plans = Plans::new(&layouts);
    let mut resolver = Resolver { chunk: &all, plans: &plans, verdicts: vec![None; all.pools().count()] };
    let is_whole = |event: &Event<'_>| {
        event.offset() < whole_events
            || resolver.resolves(event.ty().index() as u32, event.object().cursor().position(), 0)
    };
    let events: Vec<_> = all.events().flatten().filter(is_whole).collect();
    if events.is_empty() {
        return Err("none of its events survives with its type and constants");
    }
    // The JDK fails on a frame without its method, and copes with an event without its stack trace.
    let stack_types = layouts.schema.types().iter().filter(|ty| Known::of(ty) == Some(Known::StackTrace));
    let stacks =
        stack_types.flat_map(|ty| all.pools().entries(ty.index() as u32).map(|(key, at)| (ty.index() as u32, key, at)));
    let broken: HashSet<_> =
        stacks.filter(|&(ty, key, _)| !resolver.key_resolves(ty, key, 0)).map(|(.., at)| at.index).collect();

    let last_end =
        events.iter().filter_map(|event| Some(event.start_time().unix_nanos()? + event.duration().nanos()?)).max();
    let lasted = last_end.and_then(|end| i64::try_from(end - i128::from(header.start_nanos)).ok()).unwrap_or(0).max(0);
    let duration_nanos = match header.duration_nanos {
        declared @ 1.. if scan.reached_last_checkpoint && header.state == 0 => declared,
        declared @ 1.. if header.state == 0 => declared.min(lasted),
        _ => lasted,
    };
    let records = events.iter().map(|event| &all.bytes()[event.offset()..][..event.size()]);
    let chunk = reassemble(&all, Header { duration_nanos, ..header }, records, |index| !broken.contains(&index));
    let saved = events.len() as u64;
    let (unreadable_bytes, was_open) = (scan.unreadable as u64, open.is_some());
    Ok(Salvaged { chunk: read_back(chunk)?, saved, dropped: found - saved, unreadable_bytes, was_open })
}

fn read_back(chunk: Vec<u8>) -> Result<Chunk, &'static str> {
    Recording::from_bytes(chunk).chunks().next().and_then(Result::ok).ok_or("what survives is not a readable chunk")
}

/// The records that can be found from the front, and after damage from the places that the header leads to.
struct Scan {
    records: Vec<Record>,
    unreadable: usize,
    reached_last_checkpoint: bool,
}

impl Scan {
    fn new(bytes: &[u8], header: &Header) -> Self {
        let (mut anchors, mut offset) = (Vec::new(), header.checkpoint_offset);
        while let Some(record) = Record::expect(bytes, offset, CHECKPOINT_TYPE_ID) {
            anchors.push(record.start);
            let delta = Checkpoint::new(bytes, record).delta;
            offset = if delta < 0 { offset.wrapping_add_signed(delta) } else { 0 };
        }
        let mut scan = Self { records: Vec::new(), unreadable: 0, reached_last_checkpoint: !anchors.is_empty() };
        anchors.extend(Record::expect(bytes, header.metadata_offset, METADATA_TYPE_ID).map(|record| record.start));
        anchors.push(bytes.len());
        anchors.sort_unstable();
        let mut position = HEADER_SIZE;
        for anchor in anchors {
            while let Some(record) = Record::at(&bytes[..anchor], position) {
                scan.records.push(record);
                position = record.end;
            }
            // Of a checkpoint that the end cuts off, the front is still good.
            let cut = Record::cut_off(bytes, position).filter(|_| anchor == bytes.len());
            scan.records.extend(cut.filter(|record| record.type_id == CHECKPOINT_TYPE_ID));
            scan.unreadable += anchor - position;
            position = anchor;
        }
        scan
    }
}

/// Finds out whether all that a value refers to is there.
struct Resolver<'c> {
    chunk: &'c Chunk,
    plans: &'c Plans,
    /// By constant index.
    verdicts: Vec<Option<bool>>,
}

impl Resolver<'_> {
    fn resolves(&mut self, type_index: u32, offset: usize, depth: usize) -> bool {
        let (chunk, plans, mut whole) = (self.chunk, self.plans, true);
        let mut check = |type_index, key| whole = whole && self.key_resolves(type_index, key, depth);
        plans.walk(chunk, type_index, offset, &mut EachKey(&mut check as &mut dyn FnMut(u32, u64)));
        whole
    }

    fn key_resolves(&mut self, type_index: u32, key: u64, depth: usize) -> bool {
        let Some(constant) = self.chunk.pools().get(type_index, key) else {
            // async-profiler leaves out packages even in whole files.
            return key == 0 || Known::of(&self.chunk.schema().types()[type_index as usize]) == Some(Known::Package);
        };
        let index = constant.index as usize;
        if self.verdicts[index].is_none() && depth < CHECKED_DEPTH {
            self.verdicts[index] = Some(true);
            self.verdicts[index] = Some(self.resolves(type_index, constant.offset, depth + 1));
        }
        self.verdicts[index] != Some(false)
    }
}
