//! From the recordings that wait to be read to their chunks, one after the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use jfrkit_decoder::raw::Piece;
use jfrkit_decoder::{Chunk, Recording};

use super::parallel::lock;
use super::part::{Part, span_of};
use super::{Shared, Window};
use crate::error::{Error, Result};
use crate::jvm::run::Runs;

pub(super) enum Waiting {
    Path(PathBuf),
    Open(Box<Recording>),
    /// A stream that has been looked at ahead.
    Held(Vec<Piece>),
    /// A file that a thread of its own has begun to unpack.
    Begun(Pieces),
}

pub(super) type Pieces = Box<dyn Iterator<Item = Piece> + Send>;

impl Waiting {
    pub(super) fn pieces(self) -> Result<Pieces> {
        let mut recording = match self {
            Self::Path(path) => Recording::open(path)?,
            Self::Open(recording) => *recording,
            Self::Held(pieces) => return Ok(Box::new(pieces.into_iter())),
            Self::Begun(pieces) => return Ok(pieces),
        };
        Ok(Box::new(std::iter::from_fn(move || recording.next_piece())))
    }

    /// Has a thread unpack and frame a file, one chunk ahead of its reader. A failure is left for that reader to meet.
    fn begin(&mut self) {
        let Self::Path(path) = self else { return };
        let Some(Ok(mut pieces)) = path.is_file().then(|| Self::Path(path.clone()).pieces()) else { return };
        let (sender, receiver) = mpsc::sync_channel(0);
        if let Ok(reader) = thread::Builder::new().spawn(move || pieces.all(|piece| sender.send(piece).is_ok())) {
            let end =
                std::iter::once_with(|| reader.join().map_or_else(|panic| std::panic::resume_unwind(panic), |_| None));
            *self = Self::Begun(Box::new(receiver.into_iter().chain(end.flatten())));
        }
    }

    pub(super) fn is_followed(&self) -> bool {
        matches!(self, Self::Open(recording) if recording.is_followed())
    }

    /// The same recording, for a reading before this one. What cannot be read twice is held in memory.
    pub(super) fn again(&mut self) -> Result<Self> {
        Ok(match self {
            Self::Path(path) if path.is_file() || path.is_dir() => Self::Path(path.clone()),
            _ if self.is_followed() => {
                let cause = "a live recording cannot be read twice, as --during needs, and `site` without --app";
                return Err(Error::new(cause));
            }
            _ => {
                let pieces = Vec::from_iter(std::mem::replace(self, Self::Held(Vec::new())).pieces()?);
                *self = Self::Held(pieces.clone());
                Self::Held(pieces)
            }
        })
    }

    /// Shows `look` every readable chunk, and leaves them to be read.
    pub(super) fn look_ahead(&mut self, mut look: impl FnMut(&Chunk)) -> Result<()> {
        for piece in self.again()?.pieces()? {
            if let Piece::Chunk(chunk) = piece {
                look(&chunk);
            }
        }
        Ok(())
    }
}

/// The readable chunks of all recordings.
pub(super) struct Parts<'i> {
    waiting: VecDeque<Waiting>,
    current: Option<Open>,
    opened: usize,
    /// How many of the next files are unpacked meanwhile.
    files_ahead: usize,
    runs: Runs,
    schema: u64,
    shared: &'i Shared,
}

/// The recording that is being read.
struct Open {
    pieces: Pieces,
    file: usize,
    /// When its last chunk ends, if the time range needs to know.
    end: Option<i128>,
    /// Known from the first chunk on.
    window: Option<Window>,
    /// Errors before the first chunk. They are losses if one follows, and otherwise the first is fatal.
    early: Vec<jfrkit_decoder::Error>,
}

impl<'i> Parts<'i> {
    pub(super) fn new(waiting: VecDeque<Waiting>, threads: usize, shared: &'i Shared) -> Self {
        // To find its end, a file is read twice.
        let files_ahead = if threads == 1 || shared.filter.needs_the_end() { 0 } else { threads };
        Self { waiting, current: None, opened: 0, files_ahead, runs: Runs::default(), schema: 0, shared }
    }

    fn open(&mut self, mut recording: Waiting) -> Result<Open> {
        let mut end = None;
        if recording.is_followed() {
            end = Some(jiff::Timestamp::now().as_nanosecond());
        } else if self.shared.filter.needs_the_end() {
            recording.look_ahead(|chunk| end = end.max(Some(span_of(chunk).end)))?;
        }
        self.opened += 1;
        Ok(Open { pieces: recording.pieces()?, file: self.opened - 1, end, window: None, early: Vec::new() })
    }

    fn advance(&mut self) -> Result<Option<Part<'i>>> {
        loop {
            self.shared.check_cancelled()?;
            let Some(mut open) = self.current.take() else {
                let Some(next) = self.waiting.pop_front() else {
                    return lock(&self.shared.vocabulary).check_all_found().map(|()| None);
                };
                self.waiting.iter_mut().take(self.files_ahead).for_each(Waiting::begin);
                self.current = Some(self.open(next)?);
                continue;
            };
            if let Some(chunk) = open.next_chunk(self.shared)? {
                let part = self.part_of(chunk, &mut open)?;
                self.current = Some(open);
                return Ok(Some(part));
            }
        }
    }

    fn part_of(&mut self, chunk: Chunk, open: &mut Open) -> Result<Part<'i>> {
        let (shared, span) = (self.shared, span_of(&chunk));
        if std::mem::replace(&mut self.schema, chunk.layouts().identity) != self.schema {
            lock(&shared.names).add(&shared.filter, chunk.schema());
            lock(&shared.vocabulary).add(&shared.filter, chunk.schema())?;
        }
        let whole = Range { start: span.start, end: open.end.unwrap_or(span.end) };
        let window = open.window.map_or_else(|| shared.filter.window(&whole), Ok)?;
        open.window = Some(window);
        lock(&shared.misses).add(window, span);
        Part::new(chunk, open.file, window, &mut self.runs, shared)
    }
}

impl Open {
    fn next_chunk(&mut self, shared: &Shared) -> Result<Option<Chunk>> {
        for piece in &mut self.pieces {
            match piece {
                Piece::Damage { error, .. } if self.window.is_none() => self.early.push(error),
                Piece::Damage { error, .. } => shared.lose(self.file, error),
                Piece::Chunk(chunk) => {
                    self.early.drain(..).chain(chunk.missing()).for_each(|error| shared.lose(self.file, error));
                    return Ok(Some(*chunk));
                }
            }
        }
        self.early.drain(..).next().map_or(Ok(None), |error| Err(error.into()))
    }
}

impl<'i> Iterator for Parts<'i> {
    type Item = Result<Part<'i>>;

    /// Ends after an error.
    fn next(&mut self) -> Option<Self::Item> {
        if self.current.is_none() && self.waiting.is_empty() {
            return None;
        }
        self.advance().inspect_err(|_| (self.current, self.waiting) = Default::default()).transpose()
    }
}
