//! From files, folders, buffers and streams to chunks.

mod container;
mod folder;
mod follow;
mod frames;
mod framing;
mod mapped;
mod metadata_cache;
mod mishaps;
mod order;
mod source;
mod stream;
mod tar;
mod zip;

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::iter::FusedIterator;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use self::container::Contents;
pub use self::folder::{holds_several_recordings, is_chunk_file};
use self::follow::Follower;
use self::framing::Framer;
pub use self::framing::{Piece, is_filled_in};
pub(crate) use self::mapped::Pages;
use self::metadata_cache::MetadataCache;
use self::source::Source;
use crate::chunk::Chunk;
use crate::error::{Error, Result};

/// A recording that is ready to be read, a chunk at a time.
///
/// Gzip, zip, tar, LZ4 and zstd containers are known by their content, and unpacked on the way. The files of a folder
/// or an archive are read in the order of their start times, except that a folder of numbered pieces keeps its order.
///
/// ```
/// use jfrkit_decoder::Recording;
///
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let bytes = std::fs::read(path)?;
/// let joined = [bytes.clone(), bytes].concat();
/// assert_eq!(Recording::from_bytes(joined).chunks().flatten().count(), 4);
/// # Ok::<(), jfrkit_decoder::Error>(())
/// ```
pub struct Recording {
    waiting: VecDeque<Part>,
    current: Option<Framer>,
    metadata: MetadataCache,
    chunks_seen: usize,
    follower: Option<Box<Follower>>,
}

/// One file of a recording, not yet looked into. Folders and archives have several.
enum Part {
    Path(PathBuf),
    Open { name: Option<Arc<str>>, source: Source, containers: usize },
}

impl Recording {
    /// Opens a file, or the folder in which a JVM keeps its chunks (its repository).
    ///
    /// A regular file is mapped into memory. Appending to it is harmless, but if another process truncates it while
    /// it is read, this process gets `SIGBUS`. Use [`from_reader`](Self::from_reader) where that can happen.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            let mut files = folder::chunk_files(path).map_err(|error| error.in_file(name_of(path)))?;
            if !folder::are_pieces(&files) {
                files = order::by_start_time(files, 0, |file| open_file(file).ok());
            }
            files.sort_by_key(|file| folder::is_open_chunk(&file.to_string_lossy()));
            return Ok(Self::of(files.into_iter().map(Part::Path)));
        }
        Ok(Self::of([Part::Open { name: name_of(path), source: open_file(path)?, containers: 0 }]))
    }

    /// Reads bytes that are already in memory, without copying them.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self::of([Part::Open { name: None, source: Source::memory(Bytes::from_owner(bytes)), containers: 0 }])
    }

    /// Reads a stream, such as standard input, holding one chunk at a time. `name` is for error messages.
    pub fn from_reader(name: &str, reader: impl Read + Send + 'static) -> Self {
        Self::of([Part::Open { name: Some(name.into()), source: Source::stream(reader), containers: 0 }])
    }

    /// Follows the repository of a running JVM (14 and later) or of jfrkit's recorder, as `tail -f` follows a file.
    /// `folder` may be the one above it, and the repository need not be there yet.
    ///
    /// The chunks that are there come first. After that, reading waits for the next flush, and gives the open chunk again
    /// with only its new events. It ends when the process does, or once `should_stop` says so, which is asked several
    /// times a second.
    ///
    /// Read it with [`chunks_past_damage`](Self::chunks_past_damage). An error of the kind [`Io`](crate::ErrorKind::Io)
    /// stands for chunks that were deleted before they could be read. One of the kind
    /// [`Incomplete`](crate::ErrorKind::Incomplete) comes last if the process was killed.
    ///
    /// ```no_run
    /// let live = jfrkit_decoder::Recording::follow("/var/tmp/jfr", || false)?;
    /// for chunk in live.chunks_past_damage() {
    ///     println!("{} more requests", chunk?.events_named("shop.Request").count());
    /// }
    /// # Ok::<(), jfrkit_decoder::Error>(())
    /// ```
    pub fn follow(folder: impl AsRef<Path>, should_stop: impl FnMut() -> bool + Send + 'static) -> Result<Self> {
        let follower = Follower::new(folder.as_ref(), Box::new(should_stop))?;
        Ok(Self { follower: Some(Box::new(follower)), ..Self::of([]) })
    }

    /// Whether it comes from [`follow`](Self::follow).
    #[doc(hidden)]
    pub fn is_followed(&self) -> bool {
        self.follower.is_some()
    }

    fn of(parts: impl IntoIterator<Item = Part>) -> Self {
        let (waiting, metadata) = (parts.into_iter().collect(), MetadataCache::default());
        Self { waiting, current: None, metadata, chunks_seen: 0, follower: None }
    }

    /// The chunks, in stored order. If the tail is cut off, the whole chunks come first and then an error of the kind
    /// [`Incomplete`](crate::ErrorKind::Incomplete). The iterator ends after its first error.
    ///
    /// The open chunk of a live or killed JVM is no error: see [`Chunk::missing`].
    pub fn chunks(self) -> Chunks {
        Chunks { recording: Some(self), past_damage: false }
    }

    /// As [`chunks`](Self::chunks), but after an error it looks for the next readable chunk. Each error stands for
    /// bytes that were passed over, so this too ends.
    pub fn chunks_past_damage(self) -> Chunks {
        Chunks { recording: Some(self), past_damage: true }
    }

    /// The next chunk, or stretch of damage.
    #[doc(hidden)]
    pub fn next_piece(&mut self) -> Option<Piece> {
        if let Some(follower) = &mut self.follower {
            return follower.next();
        }
        loop {
            if let Some(piece) = self.current.as_mut().and_then(|file| file.next(self.chunks_seen, &mut self.metadata))
            {
                self.chunks_seen += usize::from(piece.is_a_chunk());
                return Some(piece);
            }
            self.current = None;
            let part = self.waiting.pop_front()?;
            if let Err(error) = self.start(part) {
                return Some(Piece::Damage { error, bytes: Bytes::new() });
            }
        }
    }

    fn start(&mut self, part: Part) -> Result<()> {
        let (name, source, containers) = match part {
            Part::Path(path) => (name_of(&path), open_file(&path)?, 0),
            Part::Open { name, source, containers } => (name, source, containers),
        };
        match container::unpack(source, containers).map_err(|error| error.in_file(name.clone()))? {
            Contents::Chunks(source) => self.current = Some(Framer::new(name, source, containers > 0)),
            Contents::Files(files) => {
                for (entry, source) in files.into_iter().rev() {
                    let name = match (&name, entry) {
                        (Some(outer), Some(entry)) => Some(format!("{outer}: {entry}").into()),
                        (outer, entry) => entry.map(Arc::from).or(outer.clone()),
                    };
                    self.waiting.push_front(Part::Open { name, source, containers: containers + 1 });
                }
            }
        }
        Ok(())
    }
}

fn name_of(path: &Path) -> Option<Arc<str>> {
    Some(path.to_string_lossy().into())
}

fn open_file(path: &Path) -> Result<Source> {
    File::open(path).and_then(Source::file).map_err(|error| Error::from(error).in_file(name_of(path)))
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("chunks_seen", &self.chunks_seen).finish_non_exhaustive()
    }
}

/// The chunks of a [`Recording`].
#[derive(Debug)]
pub struct Chunks {
    recording: Option<Recording>,
    past_damage: bool,
}

impl Iterator for Chunks {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        match self.recording.as_mut()?.next_piece()? {
            Piece::Chunk(chunk) => Some(Ok(*chunk)),
            Piece::Damage { error, .. } => {
                self.recording.take_if(|_| !self.past_damage);
                Some(Err(error))
            }
        }
    }
}

impl FusedIterator for Chunks {}
