//! One event's record. Every `match` on a size header here is on a constant, so only one arm is compiled.

use jfrkit_format_spec::__private::{Extent, MAX_RECORD_SIZE, Omitted, Output, Pools, SliceOutput, SmallOutput};
use jfrkit_format_spec::{Event, SizeHeader};

use crate::error::{Error, ErrorKind};

const MAX_SMALL_SIZE: usize = 127;
pub(crate) const LARGE_HEADER: usize = 4;

/// What comes before an event's own fields. Times are in ticks.
#[derive(Clone, Copy)]
pub(crate) struct Prefix {
    pub(crate) type_id: u64,
    pub(crate) start: i64,
    pub(crate) duration: i64,
    pub(crate) thread: u64,
    pub(crate) stack_trace: u64,
}

impl Prefix {
    #[inline(always)]
    pub(crate) fn encode(self, out: &mut impl Output, omitted: Omitted) {
        out.varint(self.type_id);
        out.varint(self.start as u64);
        if !omitted.duration {
            out.varint(self.duration as u64);
        }
        if !omitted.thread {
            out.varint(self.thread);
        }
        if !omitted.stack_trace {
            out.varint(self.stack_trace);
        }
    }
}

/// The space that [`encode`] needs; `None` if the event may be too large for the format.
#[inline(always)]
pub(crate) fn capacity<E: Event>(event: &E) -> Option<usize> {
    match const { E::SIZE.header() } {
        SizeHeader::OneByte => Some(256),
        _ => {
            let capacity =
                event.fields_capacity().saturating_add(const { LARGE_HEADER + Extent::of_prefix(E::OMITTED).max });
            (capacity <= MAX_RECORD_SIZE).then_some(capacity)
        }
    }
}

#[cold]
pub(crate) fn too_large(name: &str) -> Error {
    Error::new(ErrorKind::Limit, format!("an event of the type {name} is larger than the format's 256 MiB"))
}

/// Encodes the record at the start of `space`, whose length is what [`capacity`] gave, and returns its size.
#[inline(always)]
pub(crate) fn encode<E: Event>(space: &mut [u8], prefix: Prefix, event: &E, pools: &mut dyn Pools) -> usize {
    let header = const { E::SIZE.header() };
    if header == SizeHeader::OneByte {
        let mut out = SmallOutput { buffer: space.first_chunk_mut().expect("the capacity is 256"), at: 1 };
        prefix.encode(&mut out, E::OMITTED);
        event.encode_fields(&mut out, pools);
        out.buffer[0] = out.at;
        return out.at.into();
    }
    // The capacity is an upper bound, so a small one settles the header before anything is encoded.
    let is_small = header == SizeHeader::RunTime && space.len() < MAX_SMALL_SIZE + LARGE_HEADER;
    let mut out = SliceOutput { buffer: space, at: if is_small { 1 } else { LARGE_HEADER } };
    prefix.encode(&mut out, E::OMITTED);
    event.encode_fields(&mut out, pools);
    let size = out.at;
    if is_small {
        space[0] = size as u8;
        size
    } else if header == SizeHeader::FourBytes {
        put_large_header(space, size)
    } else {
        choose_header(space, size)
    }
}

/// Completes a record that was encoded after a gap of four bytes. A short one moves down; none is encoded twice.
#[inline]
pub(crate) fn choose_header(space: &mut [u8], size_if_large: usize) -> usize {
    let size_if_small = size_if_large - (LARGE_HEADER - 1);
    if size_if_small > MAX_SMALL_SIZE {
        return put_large_header(space, size_if_large);
    }
    space.copy_within(LARGE_HEADER..size_if_large, 1);
    space[0] = size_if_small as u8;
    size_if_small
}

#[inline]
fn put_large_header(space: &mut [u8], size: usize) -> usize {
    let group = |shift: u32| (size >> shift) as u8 | 0x80;
    space[..LARGE_HEADER].copy_from_slice(&[group(0), group(7), group(14), (size >> 21) as u8]);
    size
}
