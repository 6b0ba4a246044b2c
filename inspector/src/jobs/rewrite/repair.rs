use std::io::Write;

use jfrkit_decoder::raw::Piece;
use jfrkit_decoder::{Chunk, ErrorKind};

use super::copy::empty_pools;
use super::cut::Excerpt;
use super::rebuild::Rebuild;
use super::report::Rewritten;
use super::salvage::{Earlier, Salvaged, salvage};
use crate::error::{Error, Result};
use crate::select::Input;
use crate::text::spell::counted;

/// Writes all that can be saved of a damaged recording, as one that the JDK reads. It closes open chunks, drops empty
/// pools, passes over junk, and saves the front of a chunk that was cut short. The [`Rewritten`] says what was lost.
///
/// It fails if there is nothing to save.
///
/// ```
/// use jfrkit::Input;
/// use jfrkit::decoder::Recording;
///
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut bytes = std::fs::read(path)?;
/// bytes.truncate(bytes.len() - 10);
/// let mut repaired = Vec::new();
/// let report = jfrkit::rewrite::repair(&mut Input::new(Recording::from_bytes(bytes)), &mut repaired)?;
/// assert!(report.notes[0].contains("cut short"));
/// assert_eq!(report.chunks, 2);
/// # Ok::<(), jfrkit::Error>(())
/// ```
pub fn repair(input: &mut Input, out: impl Write + Send) -> Result<Rewritten> {
    let (threads, mut mender) = (input.threads, Mender::default());
    let (pieces, mut to_part) = input.pieces()?;
    let parts = pieces.filter_map(|piece| match piece {
        Ok(piece) => mender.mend(piece).map(&mut to_part),
        Err(error) => Some(Err(error)),
    });
    let mut report = Rebuild::default().write(threads, parts.map(|part| part.map(Excerpt::whole)), out)?;
    if let Some(error) = mender.first_damage.filter(|_| report.chunks == 0) {
        let is_a_recording = !matches!(error.kind(), ErrorKind::Io | ErrorKind::NotARecording);
        return Err(if is_a_recording {
            Error::new(format!("nothing can be saved: {}", mender.notes[0]))
        } else {
            error.into()
        });
    }
    if mender.notes.is_empty() {
        mender.notes.push("Nothing needed repair.".to_owned());
    }
    report.notes = mender.notes;
    Ok(report)
}

#[derive(Default)]
struct Mender {
    notes: Vec<String>,
    earlier: Option<Earlier>,
    first_damage: Option<jfrkit_decoder::Error>,
}

impl Mender {
    fn mend(&mut self, piece: Piece) -> Option<Chunk> {
        let chunk = match piece {
            Piece::Damage { error, bytes } => self.save(error, &bytes)?,
            Piece::Chunk(chunk) => {
                self.notes.extend(chunk.missing().map(|missing| format!("{missing}; the rest was kept")));
                let mut empty = empty_pools(&chunk);
                if let Some(offset) = empty.next() {
                    let cause = format!("dropped {}", counted(1 + empty.count() as u64, "empty constant pool"));
                    self.notes.push(chunk.error(ErrorKind::Corrupt, offset, cause).to_string());
                } else {
                    drop(empty);
                }
                match chunk.events().find_map(|event| event.err()) {
                    Some(error) => self.save(error, chunk.bytes())?,
                    None => *chunk,
                }
            }
        };
        self.earlier = Some(Earlier::of(&chunk));
        Some(chunk)
    }

    fn save(&mut self, error: jfrkit_decoder::Error, bytes: &[u8]) -> Option<Chunk> {
        let salvaged = salvage(bytes, self.earlier.as_ref());
        self.notes.push(match &salvaged {
            Ok(Salvaged { saved, dropped, was_open: true, .. }) => format!(
                "{}the chunk was still open; saved {}, and lost {dropped} without their types; threads and stack \
                 traces are null unless the chunk before has them",
                error.to_string().strip_suffix(error.cause()).unwrap_or_default(),
                counted(*saved, "event"),
            ),
            _ if bytes.is_empty() => error.to_string(),
            Err(why) => format!("{error}; its {} are lost, as {why}", counted(bytes.len() as u64, "byte")),
            Ok(Salvaged { saved, dropped, unreadable_bytes, .. }) => format!(
                "{error}; saved {}, and lost {} without their types or constants and {} that cannot be read",
                counted(*saved, "event"),
                dropped,
                counted(*unreadable_bytes, "byte"),
            ),
        });
        self.first_damage.get_or_insert(error);
        salvaged.ok().map(|salvaged| salvaged.chunk)
    }
}
