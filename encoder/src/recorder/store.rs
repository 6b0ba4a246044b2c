//! Where finished chunks are kept: in memory, or one to a file in a repository folder.
//!
//! A file gets its name only once it is complete, so whenever the process dies, every `.jfr` file there is whole.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use super::files::replace;
use super::session::Session;
use super::snapshot::Snapshot;
use crate::chunk::write_parts;
use crate::error::{Error, Result};

/// Enough for a few chunks that say that the disk was full.
const RESERVE_BYTES: usize = 64 << 10;

pub(super) struct StoredChunk {
    pub(super) content: Content,
    pub(super) size: u64,
    ended: Instant,
    /// Its file goes once no dump is reading it.
    expired: AtomicBool,
}

pub(super) enum Content {
    Memory(Vec<u8>),
    File(PathBuf),
}

impl Drop for StoredChunk {
    fn drop(&mut self) {
        if let (Content::File(path), true) = (&self.content, *self.expired.get_mut()) {
            // A file that stays is only older data.
            let _ = fs::remove_file(path);
        }
    }
}

pub(super) struct Store {
    repository: Option<PathBuf>,
    /// Tells a reader that follows the folder that this process lives.
    _lock: Option<File>,
    /// A file without a name, which holds some of the disk until it is closed.
    reserve: Option<File>,
    chunks: VecDeque<Arc<StoredChunk>>,
    /// The open chunk as it was last saved.
    open: Option<Arc<StoredChunk>>,
    size: u64,
    sealed: u64,
}

impl Store {
    pub(super) fn new(repository: Option<PathBuf>) -> Self {
        let (_lock, reserve) = (repository.as_deref().and_then(locked), repository.as_deref().and_then(reserve_in));
        Self { repository, _lock, reserve, chunks: VecDeque::new(), open: None, size: 0, sealed: 0 }
    }

    pub(super) fn free_reserve(&mut self) {
        self.reserve = None;
    }

    /// Counts as lost the chunks that something else has removed, such as a cleaner of temporary files.
    pub(super) fn forget_removed(&mut self, session: &Session) {
        let before = self.size;
        self.chunks.retain(|chunk| !matches!(&chunk.content, Content::File(path) if !path.exists()));
        self.size = self.chunks.iter().map(|chunk| chunk.size).sum();
        if let (lost @ 1.., Some(repository)) = (before - self.size, &self.repository) {
            session.count_dropped(0, lost as usize);
            let cause = io::Error::new(io::ErrorKind::NotFound, "something else has removed some");
            session.fail(Error::io(format_args!("keep the chunks in {}", repository.display()), cause));
        }
    }

    pub(super) fn is_on_disk(&self) -> bool {
        self.repository.is_some()
    }

    /// Saves the open chunk as it is so far, in place of its last version.
    pub(super) fn save(&mut self, parts: &[&[u8]], session: &Session) -> Result<()> {
        if let Some(repository) = self.repository.as_ref().filter(|repository| !repository.exists()) {
            fs::create_dir_all(repository).map_err(Error::writing(repository))?;
            self._lock = locked(repository);
            self.forget_removed(session);
        }
        let content = match &self.repository {
            None => Content::Memory(parts.concat()),
            Some(repository) => {
                let path = repository.join(format!("{:010}.jfr", self.sealed));
                replace(&path, |file| write_parts(file, parts)).map_err(Error::writing(&path))?;
                Content::File(path)
            }
        };
        let (size, expired) = (size_of_parts(parts), AtomicBool::new(false));
        self.open = Some(Arc::new(StoredChunk { content, size, ended: Instant::now(), expired }));
        Ok(())
    }

    /// Makes the last version that was saved final. If there is none, the next chunk takes its place.
    pub(super) fn seal(&mut self) {
        let Some(chunk) = self.open.take() else { return };
        self.size += chunk.size;
        self.chunks.push_back(chunk);
        self.sealed += 1;
    }

    /// Drops the oldest chunks that pass a limit once another of this size is sealed. Gives whether there were any.
    pub(super) fn make_room(&mut self, size: u64, session: &Session) -> bool {
        let (options, before) = (&session.options, self.chunks.len());
        while let Some(oldest) = self.chunks.pop_front_if(|oldest| {
            options.is_over_size(self.size + size, oldest.size)
                || options.max_age.is_some_and(|age| oldest.ended.elapsed() > age)
        }) {
            self.size -= oldest.size;
            oldest.expired.store(true, Ordering::Relaxed);
            session.expired_bytes.fetch_add(oldest.size, Ordering::Relaxed);
        }
        self.chunks.len() < before
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot(self.chunks.iter().chain(&self.open).cloned().collect())
    }

    /// Hands over all chunks, and touches the repository no more. A process that is ending may still commit and flush
    /// for a moment, which then goes to memory.
    pub(super) fn give_up_repository(&mut self) -> Snapshot {
        (self.repository, self.reserve, self.size) = (None, None, 0);
        Snapshot(self.chunks.drain(..).chain(self.open.take()).collect())
    }
}

pub(super) fn size_of_parts(parts: &[&[u8]]) -> u64 {
    parts.iter().map(|part| part.len() as u64).sum()
}

fn locked(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

fn reserve_in(folder: &Path) -> Option<File> {
    let path = folder.join("reserve.tmp");
    let mut file = File::create(&path).ok()?;
    fs::remove_file(path).and_then(|()| file.write_all(&vec![u8::MAX; RESERVE_BYTES])).ok().map(|()| file)
}
