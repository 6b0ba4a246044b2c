//! Archives and compressed files, known by their first bytes.

use jfrkit_format_spec::wire::MAGIC;

use super::source::Source;
use super::{frames, tar, zip};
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
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            _ if first_bytes.starts_with(&MAGIC) => None,
            _ => first_bytes.get(TAR_MARK_OFFSET..)?.starts_with(TAR_MARK).then_some(Self::Tar),
        }
    }
}

/// The last part of an entry's path, in lower case.
fn entry_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_lowercase()
}

/// Whether an entry of an archive is to be read. A damaged recording must not be passed over in silence, but a jar or a
/// log beside it may be.
pub(super) fn is_recording(path: &str, first_bytes: &[u8]) -> bool {
    let name = entry_name(path);
    let packed = name.contains(".jfr.") && (Container::of(first_bytes).is_some() || frames::is_skippable(first_bytes));
    first_bytes.starts_with(&MAGIC) || packed || (name.ends_with(".jfr") && !name.starts_with('.'))
}

/// Whether a file is meant to be a recording, by its name alone. Names that start with a dot are side files, as macOS
/// leaves.
pub(super) fn is_named_as_recording(path: &str) -> bool {
    let (name, endings) = (entry_name(path), [".jfr", ".jfr.gz", ".jfr.zip", ".jfr.lz4", ".jfr.zst"]);
    !name.starts_with('.') && endings.iter().any(|ending| name.ends_with(ending))
}

/// Takes off one container, if there is one. `depth` containers have been taken off already.
pub(super) fn unpack(mut source: Source, depth: usize) -> Result<Contents> {
    // Only the frame after these tells LZ4 from zstd.
    while source.peek(frames::SKIPPABLE_HEADER_BYTES).first_chunk::<4>().is_some_and(|mark| frames::is_skippable(mark))
    {
        frames::pass_skippable(&mut source)?;
    }
    let Some(container) = Container::of(source.peek(Container::MARK_BYTES)) else {
        return Ok(Contents::Chunks(source));
    };
    if depth == limits::CONTAINER_DEPTH {
        return Err(Error::new(ErrorKind::Limit, format!("containers are nested more than {depth} deep")));
    }
    let unpacked = match container {
        Container::Zip => return zip::recordings(source, depth + 1).map(Contents::Files),
        Container::Tar => return tar::recordings(source, depth + 1).map(Contents::Files),
        Container::Gzip => frames::gzip(source),
        Container::Lz4 => frames::lz4(source),
        Container::Zstd => frames::zstd(source),
    };
    Ok(Contents::Files(vec![(None, unpacked)]))
}
