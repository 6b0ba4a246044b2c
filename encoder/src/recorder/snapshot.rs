//! Makes a file of the chunks that a [`Store`](super::store::Store) had at one moment.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jfrkit_format_spec::wire::JOINED_EXTENSION;

use super::files::{Durability, behind_links, is_special, put_in_place, replace};
use super::store::{Content, StoredChunk};
use crate::error::{Error, Result};

/// A recording up to this size is copied to its file. A larger one is moved, so that it needs no room for two.
const MAX_COPIED_BYTES: u64 = 16 << 20;

/// The chunks at one moment. The thread that asked copies them, so the writer thread goes on draining.
pub(super) struct Snapshot(pub(super) Vec<Arc<StoredChunk>>);

impl Snapshot {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        if self.is_empty() {
            return Err(io::Error::other("no chunk could be saved"));
        }
        for chunk in &self.0 {
            match &chunk.content {
                Content::Memory(bytes) => out.write_all(bytes)?,
                Content::File(path) => drop(io::copy(&mut File::open(path)?, out)?),
            }
        }
        out.flush()
    }

    pub(super) fn save(&self, path: &Path) -> Result<()> {
        self.save_with(path, Durability::Synced)
    }

    /// Writes the file whole or not at all. Something that is not a file, such as a pipe, is written in place.
    fn save_with(&self, path: &Path, durability: Durability) -> Result<()> {
        let written = if is_special(path) {
            File::create(path).and_then(|mut file| self.write_to(&mut file))
        } else {
            replace(&behind_links(path), |file| self.write_to(file).and_then(|()| durability.complete(file)))
        };
        written.map_err(Error::writing(path))
    }

    /// For a process that may end meanwhile. Half a file is then in `folder`, and is removed with that.
    pub(super) fn save_by_way_of(&self, folder: &Path, path: &Path) -> Result<()> {
        let copy = folder.join("copy.tmp");
        let written = File::create(&copy).and_then(|mut file| self.write_to(&mut file));
        let placed = written.and_then(|()| put_in_place(&copy, path, Durability::Cached));
        // It is gone already if it was moved.
        let _ = fs::remove_file(copy);
        placed.map_err(Error::writing(path))
    }

    /// As [`save`](Self::save), for chunks that are not needed afterwards. After a failure the repository still has all.
    pub(super) fn save_for_good(&self, path: &Path, durability: Durability) -> Result<()> {
        let file =
            |chunk: &Arc<StoredChunk>| if let Content::File(path) = &chunk.content { Some(path.clone()) } else { None };
        let files = Vec::from_iter(self.0.iter().filter_map(file));
        if is_special(path)
            || files.is_empty()
            || self.0.iter().map(|chunk| chunk.size).sum::<u64>() <= MAX_COPIED_BYTES
        {
            return self.save_with(path, durability);
        }
        // The chunks are joined in the repository, so that after a failure the result can take the first one's name.
        let joined = files[0].with_extension(JOINED_EXTENSION);
        let moved = move_into(&joined, &files).and_then(|file| durability.complete(&file));
        let moved = moved.and_then(|()| put_in_place(&joined, path, durability));
        // The first error is the one to report.
        moved.inspect_err(|_| _ = fs::rename(&joined, &files[0])).map_err(Error::writing(path))
    }
}

/// Each file is removed once it has been appended. One that cannot be appended whole is taken out again.
fn move_into(joined: &Path, files: &[PathBuf]) -> io::Result<File> {
    fs::rename(&files[0], joined)?;
    let mut out = File::options().write(true).open(joined)?;
    for file in &files[1..] {
        let whole = out.seek(io::SeekFrom::End(0))?;
        let appended = io::copy(&mut File::open(file)?, &mut out).and_then(|_| fs::remove_file(file));
        appended.inspect_err(|_| _ = out.set_len(whole))?;
    }
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_join_that_stops_halfway_leaves_all_chunks_to_be_read() {
        let (folder, whole) =
            (tempfile::tempdir().unwrap(), fs::read(jfrkit_fixtures::recording("shop-jdk25.jfr")).unwrap());
        let files = ["0.jfr", "1.jfr", "2.jfr"].map(|name| folder.path().join(name));
        files.iter().for_each(|file| fs::write(file, &whole).unwrap());
        let chunks = || jfrkit_decoder::Recording::open(folder.path()).unwrap().chunks().flatten().count();
        let before = chunks();
        move_into(&files[0].with_extension(JOINED_EXTENSION), &files[..2]).unwrap();
        assert_eq!((chunks(), folder.path().read_dir().unwrap().count()), (before, 2));
    }
}
