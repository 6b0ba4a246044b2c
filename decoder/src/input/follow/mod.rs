//! Follows a repository while its process writes it.
//!
//! A JVM appends to its open chunk and then rewrites the header, about once a second. Our recorder replaces the file
//! with one that has more events. Either way the events so far keep their offsets, so the news begin where the last
//! event that was given ends.

mod repository;
mod watch;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, HEADER_SIZE, Header, METADATA_TYPE_ID};

use self::repository::{Repository, Search, check_flushes};
use self::watch::{Arrival, NOTICES_EVERY_FILE, Watch};
use super::framing::{Framer, Piece};
use super::metadata_cache::MetadataCache;
use super::source::Source;
use super::{Chunks, Recording, name_of};
use crate::chunk::Chunk;
use crate::error::{Error, ErrorKind, Result};

/// Between two looks at the open chunk's header.
const POLL: Duration = Duration::from_millis(100);
/// A JVM flushes each second even when idle. One that seems to be gone is taken for dead after this much silence.
const SILENCE_OF_THE_DEAD: Duration = Duration::from_secs(3);
/// A chunk begins when the one before it ends, unless there were others between them or recording had stopped.
const SEAM_NANOS: i64 = 1_000_000;

pub(super) struct Follower {
    folder: PathBuf,
    should_stop: Box<dyn FnMut() -> bool + Send>,
    search: Search,
    stage: Stage,
    news: News,
}

enum Stage {
    Searching,
    Following(Files),
    /// Reading the file into which the writer has joined its chunks.
    CatchingUp(Chunks),
    Ended,
}

impl Follower {
    pub(super) fn new(folder: &Path, should_stop: Box<dyn FnMut() -> bool + Send>) -> Result<Self> {
        let located = |error: Error| error.in_file(name_of(folder));
        if !folder.metadata().map_err(|error| located(error.into()))?.is_dir() {
            let cause = "only a folder can be followed: a JVM's repository, which `jcmd PID JFR.configure` shows";
            return Err(located(Error::new(ErrorKind::NotARecording, cause)));
        }
        let mut search = Search::default();
        let stage = Stage::in_folder(folder, &mut search).map_err(located)?;
        Ok(Self { folder: folder.to_owned(), should_stop, search, stage, news: News::default() })
    }

    pub(super) fn next(&mut self) -> Option<Piece> {
        while self.news.ready.is_empty() {
            if matches!(self.stage, Stage::Ended) || (self.should_stop)() {
                self.stage = Stage::Ended;
                return None;
            }
            if let Err(error) = self.step() {
                self.news.lose(error);
                self.stage = Stage::Ended;
            }
        }
        self.news.ready.pop_front().map(|piece| match piece {
            Piece::Damage { error, bytes } if error.chunk().is_none() => {
                Piece::Damage { error: error.in_file(name_of(&self.folder)), bytes }
            }
            other => other,
        })
    }

    fn step(&mut self) -> Result<()> {
        match &mut self.stage {
            Stage::Searching => {
                std::thread::sleep(POLL);
                self.stage = Stage::in_folder(&self.folder, &mut self.search)?;
            }
            Stage::Following(files) => {
                if files.step(&mut self.news)? {
                    return Ok(());
                }
                // A JVM makes a folder and deletes it at once, to test the path.
                if self.news.last.is_none() && !self.news.has_missed && !files.repository.folder.exists() {
                    self.stage = Stage::Searching;
                    return Ok(());
                }
                let may_lack_the_end = self.news.has_missed || !NOTICES_EVERY_FILE;
                match files.repository.destination().filter(|_| may_lack_the_end && self.news.last.is_some()) {
                    Some(file) => self.stage = Stage::CatchingUp(Recording::open(file)?.chunks()),
                    None => self.end(),
                }
            }
            Stage::CatchingUp(chunks) => match chunks.next().transpose()? {
                Some(chunk) if self.news.last.is_some_and(|last| chunk.header().start_nanos < last.start_nanos) => {}
                Some(chunk) => self.news.take(chunk),
                None => self.end(),
            },
            Stage::Ended => {}
        }
        Ok(())
    }

    fn end(&mut self) {
        self.stage = Stage::Ended;
        if self.news.has_missed {
            self.news.lose(Error::new(ErrorKind::Io, "the last chunks were deleted before they could be read"));
        } else if self.news.last.is_some_and(|last| last.state != 0) {
            let cause = "the JVM ended without finishing its chunk, so the events after its last flush are missing";
            self.news.lose(Error::new(ErrorKind::Incomplete, cause));
        }
    }
}

impl Stage {
    fn in_folder(folder: &Path, search: &mut Search) -> Result<Self> {
        let Some(repository) = search.look_in(folder)? else { return Ok(Self::Searching) };
        let watch = Watch::start(repository.folder.clone())?;
        Ok(Self::Following(Files { repository, watch, current: None, next: None, last_change: Instant::now() }))
    }
}

/// The files of a repository, one after the other.
struct Files {
    repository: Repository,
    watch: Watch,
    current: Option<Open>,
    next: Option<Arrival>,
    last_change: Instant,
}

struct Open {
    path: PathBuf,
    file: File,
    /// As it was when the file was last read.
    header: Option<Header>,
}

impl Files {
    /// Reads what is new, or else moves on to the next file, or else waits a little. False once no more can come.
    fn step(&mut self, news: &mut News) -> Result<bool> {
        // Whatever would end the current file is looked at before the file is, so that its last events are not missed.
        let mut is_over = self.last_change.elapsed() > SILENCE_OF_THE_DEAD && !self.repository.may_be_running();
        if self.next.is_none() {
            let arrival = self.watch.arrivals.try_recv();
            is_over |= matches!(arrival, Err(TryRecvError::Disconnected));
            self.next = arrival.ok();
        }
        // A JVM makes the next file before it finishes this one.
        let writer_has_moved_on = self
            .next
            .as_ref()
            .is_some_and(|next| next.file.as_ref().map_or(true, |file| flushed_header(file).is_some()));
        if let Some(open) = &mut self.current
            && open.read_on(news)?
        {
            self.last_change = Instant::now();
            return Ok(true);
        }
        let header = self.current.as_ref().and_then(|open| open.header);
        let is_finished = header.is_some_and(|header| header.state == 0);
        let may_move_on = self.current.is_none() || is_finished || writer_has_moved_on || is_over;
        match self.next.take_if(|_| may_move_on) {
            Some(Arrival { path, file: Ok(file) }) => {
                check_flushes(&path)?;
                self.current = Some(Open { path, file, header: None });
            }
            Some(Arrival { file: Err(error), .. }) if error.kind() == std::io::ErrorKind::NotFound => {
                news.has_missed = true;
            }
            Some(Arrival { file: Err(error), .. }) => return Err(error.into()),
            None if is_over || (is_finished && header.is_some_and(|it| it.flags & Header::LAST_OF_ITS_JVM != 0)) => {
                return Ok(false);
            }
            None if self.next.is_some() => std::thread::sleep(POLL),
            None => match self.watch.arrivals.recv_timeout(POLL) {
                Ok(arrival) => self.next = Some(arrival),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {}
            },
        }
        Ok(true)
    }
}

impl Open {
    /// Whether the file had changed.
    fn read_on(&mut self, news: &mut News) -> Result<bool> {
        let Some(header) = flushed_header(&self.file).filter(|&header| Some(header) != self.header) else {
            return Ok(false);
        };
        let mut framer = Framer::new(name_of(&self.path), Source::file(self.file.try_clone()?)?, false);
        let piece = framer.next(news.index_of(&header), &mut news.metadata);
        // A header that was read while it was being rewritten differs from the readings before and after it.
        if flushed_header(&self.file) == Some(header) {
            self.header = Some(header);
            match piece {
                Some(Piece::Chunk(chunk)) => news.take(*chunk),
                damage => news.ready.extend(damage),
            }
        }
        Ok(true)
    }
}

/// The header, unless it is being rewritten or there has been no flush yet.
fn flushed_header(mut file: &File) -> Option<Header> {
    let mut bytes = [0; HEADER_SIZE];
    file.rewind().and_then(|()| file.read_exact(&mut bytes)).ok()?;
    Header::parse(&bytes).filter(|header| header.state != Header::REWRITING && header.metadata_offset != 0)
}

/// What has been given so far, and what is ready to be.
#[derive(Default)]
struct News {
    ready: VecDeque<Piece>,
    last: Option<Header>,
    /// The number of chunks begun.
    chunks: usize,
    /// The end of the last event that was given, in the last chunk.
    given_until: usize,
    /// Whether a file has gone unread since the last chunk.
    has_missed: bool,
    metadata: MetadataCache,
}

impl News {
    fn continues(&self, header: &Header) -> bool {
        self.last.is_some_and(|last| last.start_nanos == header.start_nanos)
    }

    fn index_of(&self, header: &Header) -> usize {
        self.chunks - usize::from(self.continues(header))
    }

    fn lose(&mut self, error: Error) {
        self.ready.push_back(Piece::Damage { error, bytes: Bytes::new() });
    }

    /// Takes the next state of the last chunk, or a later chunk.
    fn take(&mut self, mut chunk: Chunk) {
        let (header, has_missed) = (*chunk.header(), std::mem::take(&mut self.has_missed));
        if !self.continues(&header) {
            let end = |last: Header| last.start_nanos.saturating_add(last.duration_nanos);
            let gap = self.last.map(|last| header.start_nanos.saturating_sub(end(last)));
            let cause = match gap.map(|nanos| (nanos > SEAM_NANOS, nanos as f64 / 1e9)) {
                None if has_missed => Some("the first chunks were deleted before they could be read".to_owned()),
                Some((true, seconds)) if has_missed => {
                    Some(format!("the chunks of {seconds:.3} s were deleted before they could be read"))
                }
                Some((true, seconds)) if !NOTICES_EVERY_FILE => Some(format!(
                    "for {seconds:.3} s nothing was recorded, or chunks were deleted before they could be read"
                )),
                _ => None,
            };
            cause.into_iter().for_each(|cause| self.lose(chunk.error(ErrorKind::Io, 0, cause)));
            (self.chunks, self.given_until) = (self.chunks + 1, HEADER_SIZE);
        }
        self.last = Some(header);
        (chunk.news_from, chunk.is_continued) = (Some(self.given_until), self.given_until > HEADER_SIZE);
        let events = chunk.records().filter(|record| ![METADATA_TYPE_ID, CHECKPOINT_TYPE_ID].contains(&record.type_id));
        if let Some(last) = events.last() {
            self.given_until = last.end;
            self.ready.push_back(Piece::Chunk(Box::new(chunk)));
        }
    }
}
