//! From the recordings that wait to be read to their chunks, one after the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use jfrkit_decoder::raw::Piece;
use jfrkit_decoder::{Chunk, Recording};

use super::loaded::span_of;
use super::origin::Origin;
use super::{Loaded, Remarks, TimeRange, Window};
use crate::error::{Error, Result};
use crate::mutex::lock;

/// They can be read once.
pub(crate) struct Recordings {
    waiting: VecDeque<Waiting>,
    /// By [`Loaded::file`].
    origins: Vec<Origin>,
}

impl Recordings {
    pub(crate) fn at(path: &Path) -> Self {
        Self { waiting: [Waiting::Path(path.to_owned())].into(), origins: vec![Origin::at(path)] }
    }

    pub(crate) fn of(recording: Recording) -> Self {
        Self { waiting: [Waiting::Open(Box::new(recording))].into(), origins: vec![Origin::default()] }
    }

    pub(crate) fn standing_for(path: &Path, recording: Recording) -> Self {
        Self { origins: vec![Origin::at(path)], ..Self::of(recording) }
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.waiting.extend(other.waiting);
        self.origins.extend(other.origins);
    }

    /// As they were given.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.origins.iter().filter_map(|origin| origin.path.as_deref())
    }

    /// Whether rows need the field `recording` to be told apart.
    pub(crate) fn are_several(&self) -> bool {
        self.origins.len() > 1 || self.origins.iter().any(|origin| origin.is_several)
    }

    /// Whether events come as a process flushes them, so that output must not wait for more.
    pub(crate) fn are_followed(&self) -> bool {
        self.waiting.iter().any(Waiting::is_followed)
    }

    /// The same recordings, for a reading before this one. What cannot be read twice is held in memory.
    pub(crate) fn again(&mut self) -> Result<Self> {
        let waiting = self.waiting.iter_mut().map(Waiting::again).collect::<Result<_>>()?;
        Ok(Self { waiting, origins: self.origins.clone() })
    }

    /// Shows `look` every readable chunk, and leaves them to be read.
    pub(crate) fn look_ahead(&mut self, mut look: impl FnMut(&Chunk)) -> Result<()> {
        self.waiting.iter_mut().try_for_each(|waiting| waiting.look_ahead(&mut look))
    }

    pub(crate) fn check_unread(&self) -> Result<()> {
        if self.waiting.is_empty() { Err(Error::new("this input has been read already")) } else { Ok(()) }
    }

    /// Chunks and damage as they come, for jobs that are about the damage.
    pub(crate) fn pieces(&mut self) -> impl Iterator<Item = Result<Piece>> + Send + use<> {
        std::mem::take(&mut self.waiting).into_iter().flat_map(|recording| -> Box<dyn Iterator<Item = _> + Send> {
            match recording.pieces() {
                Ok(pieces) => Box::new(pieces.map(Ok)),
                Err(error) => Box::new([Err(error)].into_iter()),
            }
        })
    }

    /// Loads the chunks that a job has made of its [`pieces`](Self::pieces).
    pub(crate) fn loader<'i>(
        &self,
        range: TimeRange,
        remarks: &'i Remarks,
    ) -> impl FnMut(Chunk) -> Result<Loaded<'i>> + Send + use<'i> {
        let (origin, mut first_window) = (self.origins[0].clone(), None);
        move |chunk| {
            remarks.check_cancelled()?;
            let window = first_window.map_or_else(|| range.window(&span_of(&chunk)), Ok)?;
            Ok(Loaded::new(chunk, 0, &origin, *first_window.insert(window), remarks))
        }
    }

    /// Every readable chunk. With several `threads`, the next files are unpacked meanwhile.
    pub(crate) fn chunks<'i>(&mut self, range: TimeRange, threads: usize, remarks: &'i Remarks) -> Chunks<'i> {
        // To find its end, a file is read twice.
        let files_ahead = if threads == 1 || range.needs_the_end() { 0 } else { threads };
        let (waiting, origins) = (std::mem::take(&mut self.waiting), self.origins.clone());
        Chunks { waiting, origins, current: None, opened: 0, files_ahead, range, remarks }
    }
}

enum Waiting {
    Path(PathBuf),
    Open(Box<Recording>),
    /// A stream that has been looked at ahead.
    Held(Vec<Piece>),
    /// A file that a thread of its own has begun to unpack.
    Begun(Pieces),
}

type Pieces = Box<dyn Iterator<Item = Piece> + Send>;

impl Waiting {
    fn pieces(self) -> Result<Pieces> {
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

    fn is_followed(&self) -> bool {
        matches!(self, Self::Open(recording) if recording.is_followed())
    }

    fn again(&mut self) -> Result<Self> {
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

    fn look_ahead(&mut self, mut look: impl FnMut(&Chunk)) -> Result<()> {
        for piece in self.again()?.pieces()? {
            if let Piece::Chunk(chunk) = piece {
                look(&chunk);
            }
        }
        Ok(())
    }
}

pub(crate) struct Chunks<'i> {
    waiting: VecDeque<Waiting>,
    origins: Vec<Origin>,
    current: Option<Open>,
    opened: usize,
    /// How many of the next files are unpacked meanwhile.
    files_ahead: usize,
    range: TimeRange,
    remarks: &'i Remarks,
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

impl<'i> Chunks<'i> {
    fn open(&mut self, mut recording: Waiting) -> Result<Open> {
        let mut end = None;
        if recording.is_followed() {
            end = Some(jiff::Timestamp::now().as_nanosecond());
        } else if self.range.needs_the_end() {
            recording.look_ahead(|chunk| end = end.max(Some(span_of(chunk).end)))?;
        }
        self.opened += 1;
        Ok(Open { pieces: recording.pieces()?, file: self.opened - 1, end, window: None, early: Vec::new() })
    }

    pub(crate) fn next(&mut self) -> Result<Option<Loaded<'i>>> {
        loop {
            self.remarks.check_cancelled()?;
            let Some(mut open) = self.current.take() else {
                let Some(next) = self.waiting.pop_front() else { return Ok(None) };
                self.waiting.iter_mut().take(self.files_ahead).for_each(Waiting::begin);
                self.current = Some(self.open(next)?);
                continue;
            };
            if let Some(chunk) = open.next_chunk(self.remarks)? {
                let loaded = self.load(chunk, &mut open)?;
                self.current = Some(open);
                return Ok(Some(loaded));
            }
        }
    }

    fn load(&mut self, chunk: Chunk, open: &mut Open) -> Result<Loaded<'i>> {
        let span = span_of(&chunk);
        let whole = Range { start: span.start, end: open.end.unwrap_or(span.end) };
        let window = open.window.map_or_else(|| self.range.window(&whole), Ok)?;
        open.window = Some(window);
        lock(&self.remarks.misses).add(window, span);
        Ok(Loaded::new(chunk, open.file, &self.origins[open.file], window, self.remarks))
    }
}

impl Open {
    fn next_chunk(&mut self, remarks: &Remarks) -> Result<Option<Chunk>> {
        for piece in &mut self.pieces {
            match piece {
                Piece::Damage { error, .. } if self.window.is_none() => self.early.push(error),
                Piece::Damage { error, .. } => remarks.lose(self.file, error),
                Piece::Chunk(chunk) => {
                    self.early.drain(..).chain(chunk.missing()).for_each(|error| remarks.lose(self.file, error));
                    return Ok(Some(*chunk));
                }
            }
        }
        self.early.drain(..).next().map_or(Ok(None), |error| Err(error.into()))
    }
}
