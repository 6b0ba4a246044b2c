//! Which files the standard streams are, under whatever names they are given.

use std::fs::Metadata;
use std::io;
use std::path::Path;

/// Equal for all names of one file. Only Unix has one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    #[cfg(unix)]
    pub(crate) fn of(file: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self { device: file.dev(), inode: file.ino() })
    }

    #[cfg(not(unix))]
    pub(crate) fn of(_: &Metadata) -> Option<Self> {
        None
    }

    pub(crate) fn at(path: &Path) -> Option<Self> {
        Self::of(&path.metadata().ok()?)
    }
}

#[cfg(unix)]
fn metadata(stream: impl std::os::fd::AsFd) -> Option<Metadata> {
    std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()
}

#[cfg(not(unix))]
fn metadata<Stream>(_: Stream) -> Option<Metadata> {
    None
}

pub(crate) fn stdin() -> Option<Metadata> {
    metadata(io::stdin())
}

pub(crate) fn stdout() -> Option<Metadata> {
    metadata(io::stdout())
}

/// Whether `path` is `-`, or another name for what standard output writes to.
pub(crate) fn is_stdout(path: &Path) -> bool {
    let own = stdout().and_then(|file| FileId::of(&file));
    // With both going nowhere, there is no data for a message to spoil.
    let is_discarded = || own == FileId::at(Path::new("/dev/null"));
    path == Path::new("-") || (own.is_some() && FileId::at(path) == own && !is_discarded())
}
