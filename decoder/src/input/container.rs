//! Archives and compressed files, known by their first bytes.

use std::io::{self, BufRead, BufReader, Read};

use jfrkit_format_spec::wire::MAGIC;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::source::Source;
use super::{tar, zip};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

pub(super) enum Contents {
    /// No container: these are the recording's own bytes.
    Chunks(Source),
    /// What the container holds, with names if it gives any. These may be containers too.
    Files(Vec<(Option<String>, Source)>),
}

#[derive(Clone, Copy)]
pub(super) enum Container {
    Gzip,
    Zip,
    Tar,
    Lz4,
    Zstd,
}

/// A tar archive starts with the name of its first entry, and has its own mark after that.
const TAR_MARK: &[u8] = b"ustar";
const TAR_MARK_OFFSET: usize = 257;

impl Container {
    /// How many bytes it takes to tell every kind.
    pub(super) const MARK_BYTES: usize = TAR_MARK_OFFSET + TAR_MARK.len();

    pub(super) fn of(first_bytes: &[u8]) -> Option<Self> {
        match first_bytes {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => Some(Self::Lz4),
            // The second is a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ if first_bytes.starts_with(&MAGIC) => None,
            _ => first_bytes.get(TAR_MARK_OFFSET..)?.starts_with(TAR_MARK).then_some(Self::Tar),
        }
    }
}

/// Whether an entry of an archive is to be read. A damaged recording must not be passed over in silence, but a jar or a
/// log beside it may be.
pub(super) fn is_recording(path: &str, first_bytes: &[u8]) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let packed = name.contains(".jfr.") && Container::of(first_bytes).is_some();
    first_bytes.starts_with(&MAGIC) || packed || (name.ends_with(".jfr") && !name.starts_with('.'))
}

/// Takes off one container, if there is one. `depth` containers have been taken off already.
pub(super) fn unpack(mut source: Source, depth: usize) -> Result<Contents> {
    let Some(container) = Container::of(source.peek(Container::MARK_BYTES)) else {
        return Ok(Contents::Chunks(source));
    };
    if depth == limits::CONTAINER_DEPTH {
        return Err(Error::new(ErrorKind::Limit, format!("containers are nested more than {depth} deep")));
    }
    let unpacked = match container {
        Container::Zip => return zip::recordings(source, depth + 1).map(Contents::Files),
        Container::Tar => return tar::recordings(source, depth + 1).map(Contents::Files),
        Container::Gzip => Source::stream(flate2::bufread::MultiGzDecoder::new(buffered(source))),
        Container::Lz4 => Source::stream(Lz4Frames(lz4_flex::frame::FrameDecoder::new(buffered(source)))),
        Container::Zstd => Source::stream(ZstdFrames::new(buffered(source))),
    };
    Ok(Contents::Files(vec![(None, unpacked)]))
}

fn buffered(source: Source) -> BufReader<Source> {
    BufReader::with_capacity(256 << 10, source)
}

/// The crate's decoder reports an end after each frame, and joined files have several.
struct Lz4Frames(lz4_flex::frame::FrameDecoder<BufReader<Source>>);

impl Read for Lz4Frames {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.0.read(out)?;
            if read > 0 || out.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(read);
            }
        }
    }
}

/// The crate's decoder reads one frame, and leaves its checksum to the caller.
struct ZstdFrames {
    input: BufReader<Source>,
    decoder: FrameDecoder,
}

impl ZstdFrames {
    fn new(input: BufReader<Source>) -> Self {
        let mut decoder = FrameDecoder::new();
        // As large as `zstd --long` makes it.
        decoder.set_max_window_size(128 << 20);
        Self { input, decoder }
    }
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
            if input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match decoder.init(&mut *input) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                    io::copy(&mut input.take(length.into()), &mut io::sink())?;
                }
                outcome => outcome.map_err(io::Error::other)?,
            }
        }
        decoder.read(out)
    }
}
