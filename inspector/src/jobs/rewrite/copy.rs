//! Joins and splits recordings a whole chunk at a time, with the bytes as they are wherever the JDK can read those.

use std::io::Write;
use std::path::{Path, PathBuf};

use jfrkit_decoder::Chunk;
use jfrkit_decoder::raw::{Assembler, Checkpoint, PoolPart};
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, HEADER_SIZE, Header};

use super::handed_on;
use super::overwrite::Contents;
use super::report::Rewritten;
use super::scrub::merge;
use crate::error::{Error, Result};
use crate::files::PendingFile;
use crate::jvm::clock;
use crate::select::{Input, Part};

/// Joins the chunks of a JVM's repository, or the pieces that [`Disassemble`] made, and closes any open chunk. Chunks
/// that are not one writer's in a row are [merged](merge). The input's filter applies only then.
///
/// ```
/// # let repository = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut recording = Vec::new();
/// jfrkit::rewrite::assemble(&mut jfrkit::Input::open(&repository), &mut recording)?;
/// # assert!(recording == std::fs::read(repository)?);
/// # Ok::<(), jfrkit::Error>(())
/// ```
pub fn assemble(input: &mut Input, mut out: impl Write + Send) -> Result<Rewritten> {
    let (mut previous, mut in_a_row) = (None::<Header>, true);
    input.recordings.look_ahead(|chunk| {
        in_a_row &= previous.replace(*chunk.header()).is_none_or(|previous| clock::follows(&previous, chunk.header()));
    })?;
    if !in_a_row {
        let mut report = merge(input, out)?;
        report.notes.push("The chunks are not one writer's in a row, so they were merged.".to_owned());
        return Ok(report);
    }
    let mut report = Rewritten::default();
    for part in input.parts() {
        report.events += write_chunk(&part?, false, &mut out)?;
        report.chunks += 1;
    }
    Ok(report)
}

/// Splits a recording into files of a few chunks each. A new file also starts where the writer changes.
///
/// ```
/// # let (path, folder) = (jfrkit_fixtures::recording("shop-jdk25.jfr"), tempfile::tempdir()?);
/// # let folder = folder.path();
/// let files = jfrkit::rewrite::Disassemble::new().max_chunks(1).write(&mut jfrkit::Input::open(path), folder, "shop")?;
/// assert_eq!(files, [folder.join("shop_0.jfr"), folder.join("shop_1.jfr")]);
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Disassemble {
    max_chunks: Option<usize>,
    max_size: Option<u64>,
    force: bool,
}

impl Disassemble {
    /// Five chunks to a file, unless a limit is set.
    pub fn new() -> Self {
        Self::default()
    }

    /// At most this many chunks to a file.
    pub fn max_chunks(mut self, chunks: usize) -> Self {
        self.max_chunks = Some(chunks);
        self
    }

    /// At most this many bytes to a file, except that a larger chunk gets a file of its own.
    pub fn max_size(mut self, bytes: u64) -> Self {
        self.max_size = Some(bytes);
        self
    }

    /// Removes the pieces that an earlier run left, even if they are of another recording.
    pub fn force(mut self) -> Self {
        self.force = true;
        self
    }

    /// Writes `STEM_0.jfr`, `STEM_1.jfr` and so on, and gives their paths. None appears until all are written.
    ///
    /// Further pieces of an earlier run would be read with these, so they are removed. If one of them holds chunks that
    /// the input does not, that is an error, and nothing is written.
    pub fn write(&self, input: &mut Input, folder: impl AsRef<Path>, stem: &str) -> Result<Vec<PathBuf>> {
        let folder = folder.as_ref();
        let max_chunks = self.max_chunks.unwrap_or(if self.max_size.is_some() { usize::MAX } else { 5 });
        let (mut closed, mut open, mut chunks, mut size) = (Vec::new(), None::<(PendingFile, Header)>, 0, 0);
        let mut contents = Contents::default();
        for part in input.parts() {
            let part = part?;
            contents.add(part.chunk());
            let header = *part.chunk().header();
            let is_full = chunks >= max_chunks || self.max_size.is_some_and(|max| size + header.size > max);
            if let Some((file, _)) = open.take_if(|(_, previous)| is_full || !clock::follows(previous, &header)) {
                closed.push(file.close());
                (chunks, size) = (0, 0);
            }
            let mut file = match open.take() {
                Some((file, _)) => file,
                None => {
                    std::fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
                    PendingFile::new(&folder.join(format!("{stem}_")))?
                }
            };
            write_chunk(&part, chunks == 0, &mut file)?;
            (open, chunks, size) = (Some((file, header)), chunks + 1, size + header.size);
        }
        closed.extend(open.map(|(file, _)| file.close()));
        let digits = closed.len().saturating_sub(1).to_string().len();
        let names = Vec::from_iter((0..closed.len()).map(|number| piece_name(stem, number, digits)));
        let paths = Vec::from_iter(names.iter().map(|name| folder.join(name)));
        let mut left_over = pieces_in(folder, stem);
        left_over.retain(|piece| paths.binary_search(piece).is_err());
        if let Some(foreign) = left_over.iter().find(|piece| !self.force && !contents.cover(piece)) {
            let cause = "this piece of another recording would be read with the new ones; name another folder, or \
                         remove such pieces with --force";
            return Err(Error::in_file(foreign, cause));
        }
        closed.into_iter().zip(&names).try_for_each(|(file, name)| file.renamed(name).publish())?;
        left_over.iter().try_for_each(|piece| std::fs::remove_file(piece).map_err(|error| Error::io(piece, error)))?;
        Ok(paths)
    }
}

fn piece_name(stem: &str, number: usize, digits: usize) -> String {
    format!("{stem}_{number:0digits$}.jfr")
}

/// The files that are numbered from 0 as pieces are. `STEM_2026.jfr` alone is none.
fn pieces_in(folder: &Path, stem: &str) -> Vec<PathBuf> {
    const MOST_DIGITS: u32 = 9;
    let series = |digits: u32| {
        let paths = (0..10_usize.pow(digits)).map(move |number| folder.join(piece_name(stem, number, digits as usize)));
        paths.take_while(|path| path.is_file())
    };
    (1..=MOST_DIGITS).flat_map(series).collect()
}

/// Writes the chunk as a finished one, and gives the number of its events.
fn write_chunk(part: &Part<'_>, starts_a_piece: bool, out: &mut impl Write) -> Result<u64> {
    let chunk = part.chunk();
    let (added, surplus) =
        if starts_a_piece { (handed_on::lacking(part), 0) } else { (Vec::new(), handed_on::surplus(part)) };
    let end = chunk.bytes().len() - surplus;
    let (mut count, mut is_damaged) = (0, false);
    for event in chunk.events() {
        match event {
            Ok(event) => count += u64::from(event.offset() < end),
            Err(error) => {
                is_damaged = true;
                part.lose(error);
            }
        }
    }
    let mended = (is_damaged || empty_pools(chunk).next().is_some()).then(|| {
        let events = chunk.events().flatten().filter(|event| event.offset() < end);
        let records = events.map(|event| &chunk.bytes()[event.offset()..][..event.size()]);
        chunk.with_contents(reassemble(chunk, *chunk.header(), records, |_| true))
    });
    let (header, bytes) =
        mended.as_ref().map_or((chunk.header(), &chunk.bytes()[..end]), |it| (it.header(), it.bytes()));
    out.write_all(&Header { state: 0, size: (bytes.len() + added.len()) as u64, ..*header }.to_bytes())?;
    out.write_all(&bytes[HEADER_SIZE..])?;
    out.write_all(&added)?;
    Ok(count)
}

/// The offset of each pool without entries. JDK 17 and later fail on those.
pub(super) fn empty_pools(chunk: &Chunk) -> impl Iterator<Item = usize> {
    chunk.records().filter(|record| record.type_id == CHECKPOINT_TYPE_ID).flat_map(|record| {
        let mut empty = Vec::new();
        // Damage is the business of whoever reads the pools.
        let _ = Checkpoint::new(chunk.bytes(), record).walk(chunk.layouts(), |found| {
            if let PoolPart::Pool { start, count: 0, .. } = found {
                empty.push(start);
            }
        });
        empty
    })
}

/// A chunk with these event records, and with the metadata of `chunk` and those of its constants that `keep` accepts,
/// by constant index. No id or key changes.
pub(super) fn reassemble<'a>(
    chunk: &Chunk,
    header: Header,
    events: impl Iterator<Item = &'a [u8]>,
    keep: impl Fn(u32) -> bool,
) -> Vec<u8> {
    let mut assembler = Assembler::new(header);
    assembler.mark_run(chunk.run_mark());
    events.for_each(|record| assembler.copy_record(record));
    for (type_index, key, constant, value) in chunk.pools().in_stored_order(chunk) {
        if keep(constant.index) {
            assembler.add_constant(chunk.schema().types()[type_index as usize].id(), key, value);
        }
    }
    let (id, body) = chunk.metadata_record();
    assembler.finish(id, body)
}
