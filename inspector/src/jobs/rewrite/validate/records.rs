//! Checks the header, events and constants of one chunk.

use std::ops::Range;

use foldhash::HashSet;
use jfrkit_decoder::Value;
use jfrkit_decoder::raw::{Checkpoint, PoolPart, Record};
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, Header};

use super::{Finding, Findings};
use crate::jobs::rewrite::copy::empty_pools;
use crate::jvm::types::{Known, modern_name};
use crate::walk::{EachKey, Plans, Visit};

/// Gives the number of events.
pub(super) fn check(plans: &Plans, found: &mut Findings<'_>) -> u64 {
    let chunk = found.chunk;
    if chunk.version().0 == 0 {
        found.note(0, "the JDK does not read format 0.9; `jfrkit repair` writes it in today's format");
    }
    if chunk.was_unpacked() {
        found.note(0, "the recording is compressed, and the JDK reads it only once it is unpacked");
    }
    if chunk.header().flags & Header::COMPRESSED_INTEGERS == 0 {
        found.fault(66, "the flag for variable-length integers is clear, so Mission Control misreads the chunk");
    }
    if chunk.header().checkpoint_offset == 0 {
        found.note(16, "the chunk has no checkpoint, which async-profiler's converter needs");
    }
    found.list.extend(chunk.missing().iter().chain(&chunk.pools().damage).map(Finding::of));
    check_checkpoints(found);
    check_constants(plans, found);
    check_events(plans, found)
}

fn check_checkpoints(found: &mut Findings<'_>) {
    let chunk = found.chunk;
    let (mut chained, mut offset) = (HashSet::default(), chunk.header().checkpoint_offset);
    while let Some(record) =
        Record::expect(chunk.bytes(), offset, CHECKPOINT_TYPE_ID).filter(|at| chained.insert(at.start))
    {
        offset = offset.wrapping_add_signed(Checkpoint::new(chunk.bytes(), record).delta);
    }
    for record in chunk.records().filter(|record| record.type_id == CHECKPOINT_TYPE_ID) {
        if !chained.contains(&record.start) {
            found.fault(record.start, "a checkpoint is not in the chain, so its constants are not read");
        } else if Checkpoint::new(chunk.bytes(), record)
            .walk(chunk.layouts(), |_: PoolPart| {})
            .is_ok_and(|end| end < record.end)
        {
            found.fault(record.start, "a checkpoint has bytes after its pools, which the JDK refuses");
        }
    }
    for offset in empty_pools(chunk) {
        found.fault(offset, "a constant pool is empty, which JDK 17 and later refuse; `jfrkit repair` drops it");
    }
}

/// Looks at the references of one constant.
struct References<'f, 'c> {
    found: &'f mut Findings<'c>,
    /// For each type, whether a reader fails when such a constant is missing here.
    needed: &'f [bool],
    from: &'c str,
}

impl Visit for References<'_, '_> {
    fn key(&mut self, at: Range<usize>, type_index: u32, key: u64) {
        let chunk = self.found.chunk;
        if chunk.layouts().string_type == Some(type_index) {
            self.found.note(at.start, "a constant refers to a pooled string, which JDK 11 can fail on");
        } else if self.needed[type_index as usize] && chunk.pools().get(type_index, key).is_none() {
            let missing = chunk.schema().types()[type_index as usize].name();
            let message =
                format!("a {} lacks its {missing}; `jfr print` and Mission Control can fail on it", self.from);
            self.found.note(at.start, message);
        }
    }
}

fn check_constants(plans: &Plans, found: &mut Findings<'_>) {
    let (chunk, types) = (found.chunk, found.chunk.schema().types());
    let among = |names: &[&str]| types.iter().map(|ty| names.contains(&&*modern_name(ty))).collect::<Vec<_>>();
    let by_frames = among(&["jdk.types.Method", "jdk.types.FrameType"]);
    let (by_methods, by_others) = (among(&["java.lang.Class", "jdk.types.Symbol"]), among(&[]));
    let known: Vec<_> = types.iter().map(Known::of).collect();
    for (type_index, key, constant, _) in chunk.pools().in_stored_order(chunk) {
        if known[type_index as usize] == Some(Known::Class)
            && is_shorter_than_package(Value::constant(chunk, type_index, key))
        {
            found.fault(
                constant.offset,
                "a class's name is no longer than its package's, which Mission Control fails on",
            );
        }
        let needed = match known[type_index as usize] {
            Some(Known::StackTrace) => &by_frames,
            Some(Known::Method) => &by_methods,
            _ => &by_others,
        };
        let from = types[type_index as usize].name();
        plans.walk(chunk, type_index, constant.offset, &mut References { found, needed, from });
    }
}

fn is_shorter_than_package(class: Value<'_>) -> bool {
    let len = |path| Some(class.as_object()?.get(path)?.as_str()?.len());
    len("name").zip(len("package.name")).is_some_and(|(name, package)| package > 0 && name <= package)
}

fn check_events(plans: &Plans, found: &mut Findings<'_>) -> u64 {
    let (chunk, mut count) = (found.chunk, 0);
    let is_stack: Vec<_> = chunk.schema().types().iter().map(|ty| Known::of(ty) == Some(Known::StackTrace)).collect();
    for event in chunk.events() {
        let event = match event {
            Ok(event) => event,
            Err(error) if chunk.pools().damage.as_ref().is_some_and(|known| known.cause() == error.cause()) => break,
            Err(error) => {
                found.list.push(Finding::of(&error));
                break;
            }
        };
        count += 1;
        let mut lacks_stack = false;
        let mut visit = EachKey(|type_index: u32, key| {
            lacks_stack |=
                key != 0 && is_stack[type_index as usize] && Value::constant(chunk, type_index, key).is_null();
        });
        let end = plans.walk(chunk, event.ty().index() as u32, event.object().cursor().position(), &mut visit);
        if lacks_stack {
            found.note(event.offset(), "an event's stack trace is not in its chunk, and reads as null");
        }
        if end < event.offset() + event.size() {
            let message = format!("a {} has bytes after its fields, which JDK 11 misreads", event.name());
            found.note(event.offset(), message);
        }
    }
    for record in chunk.records().filter(|record| record.type_id > CHECKPOINT_TYPE_ID) {
        if chunk.layouts().event_type(record.type_id).is_none() {
            found.note(record.start, "an event has a type that is not declared, so readers pass over it");
        }
    }
    count
}
