//! Byte-level pieces of the format. Shared between jfrkit's crates, and not part of the stable API.
//!
//! `layout.md`, beside this file, describes the format.

mod element_tree;
mod header;
mod metadata;
pub mod varint;

pub use header::{HEADER_SIZE, Header, MAGIC};
pub use metadata::{Region, metadata_faults, parse_metadata, write_metadata};

use crate::typed::private::Output;

/// The type id of a metadata record.
pub const METADATA_TYPE_ID: u64 = 0;
/// The type id of a checkpoint record, which holds constant pools.
pub const CHECKPOINT_TYPE_ID: u64 = 1;

/// The `float` that our writer stores for `None`: a NaN that no arithmetic gives. The JDK prints any NaN as null.
pub const NULL_FLOAT: [u8; 4] = *b"\x7f\xceon";
/// The same as a `double`.
pub const NULL_DOUBLE: [u8; 8] = *b"\x7f\xf8\0\0None";

/// The first byte of a string, which says how the rest is stored.
pub mod string_tag {
    pub const NULL: u8 = 0;
    pub const EMPTY: u8 = 1;
    pub const POOLED: u8 = 2;
    pub const UTF8: u8 = 3;
    pub const UTF16: u8 = 4;
    pub const LATIN1: u8 = 5;
}

/// Appends a string as UTF-8, or with the tag for null or empty.
#[inline]
pub fn write_string(out: &mut impl Output, text: Option<&str>) {
    match text {
        None => out.byte(string_tag::NULL),
        Some("") => out.byte(string_tag::EMPTY),
        Some(text) => write_joined(out, [text]),
    }
}

/// Appends the parts as one string of UTF-8, which must not be empty.
#[inline(always)]
pub(crate) fn write_joined<const N: usize>(out: &mut impl Output, parts: [&str; N]) {
    out.byte(string_tag::UTF8);
    out.varint(parts.iter().map(|part| part.len() as u64).sum());
    parts.iter().for_each(|part| out.bytes(part.as_bytes()));
}

/// Appends a record with the shortest size header. `body` starts with the type id.
pub fn write_record(out: &mut Vec<u8>, body: &[u8]) {
    let mut width = 1;
    while varint::len((body.len() + width) as u64) > width {
        width += 1;
    }
    varint::write(out, (body.len() + width) as u64);
    out.extend_from_slice(body);
}

/// How the file ends in which our recorder joins its chunks as it stops. It is read as any other if the process is killed
/// then, but it is no news to a reader that has been following the folder.
pub const JOINED_EXTENSION: &str = "joined.jfr";
