//! Compressed streams. Each is a row of frames, with what some writers put between and after those.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use ruzstd::decoding::errors::FrameDecoderError;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::mishaps;
use super::source::Source;
use crate::limits;

const READ_BYTES: usize = 256 << 10;
/// A skippable frame, which LZ4 and zstd share, starts with a mark and the length of the rest.
pub(super) const SKIPPABLE_HEADER_BYTES: usize = 8;

type Packed = BufReader<Source>;

pub(super) fn gzip(source: Source) -> Source {
    unpacked(source, |packed| GzipMembers(Some(GzDecoder::new(packed))))
}

pub(super) fn lz4(source: Source) -> Source {
    unpacked(source, |packed| Lz4Frames(lz4_flex::frame::FrameDecoder::new(packed)))
}

pub(super) fn zstd(source: Source) -> Source {
    unpacked(source, |input| {
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(limits::ZSTD_WINDOW_BYTES);
        ZstdFrames { input, decoder }
    })
}

fn unpacked<R: Read + Send + 'static>(mut source: Source, decoder: impl FnOnce(Packed) -> R) -> Source {
    let likely_cause = mishaps::treated_as_text(source.peek(mishaps::SAMPLE_BYTES));
    Source::stream(Explained { decoder: decoder(BufReader::with_capacity(READ_BYTES, source)), likely_cause })
}

/// Gives a better cause for a decoder's failure, if one is known.
struct Explained<R> {
    decoder: R,
    likely_cause: Option<&'static str>,
}

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(out).map_err(|error| self.likely_cause.map_or(error, io::Error::other))
    }
}

/// Whether `bytes`, as far as they go, start a skippable frame.
pub(super) fn is_skippable(bytes: &[u8]) -> bool {
    matches!(bytes, [0x50..=0x5f, rest @ ..] if rest.iter().zip([0x2a, 0x4d, 0x18]).all(|(&byte, mark)| byte == mark))
}

pub(super) fn pass_skippable(input: &mut impl Read) -> io::Result<()> {
    let mut header = [0; SKIPPABLE_HEADER_BYTES];
    input.read_exact(&mut header)?;
    let [.., a, b, c, d] = header;
    let len = u32::from_le_bytes([a, b, c, d]).into();
    if !is_skippable(&header) || io::copy(&mut input.take(len), &mut io::sink())? < len {
        return Err(io::Error::other("a skippable frame is damaged or cut short"));
    }
    Ok(())
}

/// Moves to the next frame, and tells whether there is one. Tapes and block devices pad a file with zeros.
fn next_frame(input: &mut Packed) -> io::Result<bool> {
    loop {
        match input.fill_buf()? {
            [] => return Ok(false),
            ahead if ahead.iter().all(|&byte| byte == 0) => {
                let len = ahead.len();
                input.consume(len);
            }
            ahead if is_skippable(ahead) => pass_skippable(input)?,
            _ => return Ok(true),
        }
    }
}

/// `None` only while one member gives way to the next.
struct GzipMembers(Option<GzDecoder<Packed>>);

impl Read for GzipMembers {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(out)?;
            if read > 0 || out.is_empty() || !next_frame(member.get_mut())? {
                return Ok(read);
            }
            self.0 = self.0.take().map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// The crate's decoder reports an end after each frame, and joined files have several.
struct Lz4Frames(lz4_flex::frame::FrameDecoder<Packed>);

impl Read for Lz4Frames {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.0.read(out)?;
            if read > 0 || out.is_empty() || !next_frame(self.0.get_mut())? {
                return Ok(read);
            }
        }
    }
}

/// The crate's decoder reads one frame, and leaves its checksum to the caller.
struct ZstdFrames {
    input: Packed,
    decoder: FrameDecoder,
}

impl Read for ZstdFrames {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Self { input, decoder } = self;
        while decoder.can_collect() == 0 {
            if !decoder.is_finished() {
                decoder.decode_blocks(&mut *input, BlockDecodingStrategy::UptoBlocks(1)).map_err(io::Error::other)?;
                continue;
            }
            if decoder.get_checksum_from_data().is_some_and(|sum| Some(sum) != decoder.get_calculated_checksum()) {
                return Err(io::Error::other("a zstd frame does not match its checksum"));
            }
            if !next_frame(input)? {
                return Ok(0);
            }
            decoder.init(&mut *input).map_err(|error| match error {
                FrameDecoderError::WindowSizeTooBig { requested, max } => io::Error::other(format!(
                    "the zstd window is {} MiB, and the limit is {} MiB; unpack the file with `zstd -d --long=31`",
                    requested >> 20,
                    max >> 20
                )),
                other => io::Error::other(other),
            })?;
        }
        decoder.read(out)
    }
}
