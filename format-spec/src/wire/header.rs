//! The fixed-size header that starts every chunk.

use byteorder::{BigEndian, ByteOrder};
use nom::bytes::complete::tag;
use nom::number::complete::{be_i64, be_u16, be_u64, u8 as byte};
use nom::{IResult, Parser};

/// The first bytes of every chunk.
pub const MAGIC: [u8; 4] = *b"FLR\0";
/// The size of a chunk header in formats 1.0 and later.
pub const HEADER_SIZE: usize = 68;

/// A chunk header. Offsets count from the start of the chunk, and 0 means "not written".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub major: u16,
    pub minor: u16,
    /// Includes the header.
    pub size: u64,
    /// The newest checkpoint, which links back to the others.
    pub checkpoint_offset: u64,
    pub metadata_offset: u64,
    pub start_nanos: i64,
    pub duration_nanos: i64,
    pub start_ticks: i64,
    pub ticks_per_second: i64,
    /// 0 once the chunk is finished; otherwise the flush generation, or [`Header::REWRITING`].
    pub state: u8,
    pub flags: u16,
}

impl Header {
    /// The state while a JVM is updating the other fields.
    pub const REWRITING: u8 = 255;
    /// The flag of the chunk that a JVM finishes as it exits.
    pub const LAST_OF_ITS_JVM: u16 = 2;
    /// The flag that says that integers are varints.
    pub const COMPRESSED_INTEGERS: u16 = 1;

    /// The header of a finished chunk, for its writer to complete with the size and offsets.
    pub fn new(start_nanos: i64, duration_nanos: i64, start_ticks: i64, ticks_per_second: i64) -> Self {
        Self {
            major: 2,
            minor: 1,
            size: 0,
            checkpoint_offset: 0,
            metadata_offset: 0,
            start_nanos,
            duration_nanos,
            start_ticks,
            ticks_per_second,
            state: 0,
            flags: Self::COMPRESSED_INTEGERS,
        }
    }

    /// `None` if `bytes` is too short or lacks the magic.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        fields(bytes).ok().map(|(_, header)| header)
    }

    pub fn to_bytes(&self) -> [u8; HEADER_SIZE] {
        let mut bytes = [0; HEADER_SIZE];
        bytes[..4].copy_from_slice(&MAGIC);
        BigEndian::write_u16_into(&[self.major, self.minor], &mut bytes[4..8]);
        BigEndian::write_u64_into(&[self.size, self.checkpoint_offset, self.metadata_offset], &mut bytes[8..32]);
        let clock = [self.start_nanos, self.duration_nanos, self.start_ticks, self.ticks_per_second];
        BigEndian::write_i64_into(&clock, &mut bytes[32..64]);
        bytes[64] = self.state;
        BigEndian::write_u16(&mut bytes[66..], self.flags);
        bytes
    }
}

fn fields(input: &[u8]) -> IResult<&[u8], Header, ()> {
    let (input, (_, major, minor)) = (tag(&MAGIC[..]), be_u16, be_u16).parse(input)?;
    let (input, (size, checkpoint_offset, metadata_offset)) = (be_u64, be_u64, be_u64).parse(input)?;
    let (input, (start, duration, start_ticks, ticks_per_second)) = (be_i64, be_i64, be_i64, be_i64).parse(input)?;
    let (input, (state, _, flags)) = (byte, byte, be_u16).parse(input)?;
    let clock = Header::new(start, duration, start_ticks, ticks_per_second);
    Ok((input, Header { major, minor, size, checkpoint_offset, metadata_offset, state, flags, ..clock }))
}
