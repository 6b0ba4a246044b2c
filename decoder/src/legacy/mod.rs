//! Format 0.9, of Oracle JDK 7 and 8 and of JRockit.
//!
//! Each chunk is converted to the modern format in memory, so nothing else has to know of this one.

mod convert;
mod metadata;
mod names;
mod schema;
mod values;

use jfrkit_format_spec::wire::MAGIC;
use nom::Parser;
use nom::bytes::complete::tag;
use nom::number::complete::be_u64;

pub(crate) use self::convert::convert;

pub(crate) const VERSION: (u16, u16) = (0, 9);
pub(crate) const HEADER_SIZE: usize = 16;

/// If `bytes` start with a 0.9 header, the offset of the metadata record, which is the last of its chunk.
pub(crate) fn metadata_offset(bytes: &[u8]) -> Option<u64> {
    let parsed: nom::IResult<_, _, ()> = (tag(&MAGIC[..]), tag(&[0, 0, 0, 9][..]), be_u64).parse(bytes);
    parsed.ok().map(|(_, (_, _, offset))| offset)
}
