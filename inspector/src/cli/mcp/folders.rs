//! Keeps the tools within the folders that the user gave.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use jfrkit::decoder::raw::is_chunk_file;
use jfrkit::{Error, Result};

const NAMES_OFFERED: usize = 30;

/// Without links.
pub(super) struct Folders(Vec<PathBuf>);

impl Folders {
    pub(super) fn new(given: &[PathBuf]) -> Result<Self> {
        let real = |folder: &PathBuf| {
            folder.read_dir().and_then(|_| folder.canonicalize()).map_err(|it| Error::io(folder, it))
        };
        given.iter().map(real).collect::<Result<_>>().map(Self)
    }

    pub(super) fn listed(&self) -> String {
        Vec::from_iter(self.0.iter().map(|folder| folder.display().to_string())).join(", ")
    }

    pub(super) fn hold(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.0.iter().any(|folder| real.starts_with(folder)))
    }

    /// A relative path is looked for in each folder. What is outside and what is missing get one answer, which so tells
    /// nothing of the outside.
    pub(super) fn find(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let find = |path: &PathBuf| {
            let found =
                self.0.iter().map(|folder| folder.join(path)).find(|it| self.hold(it) && (it.is_file() || it.is_dir()));
            let found = found.ok_or_else(|| self.lacking(path))?;
            self.check_contents(&found).map(|()| found)
        };
        paths.iter().map(find).collect()
    }

    fn lacking(&self, path: &Path) -> Error {
        let entries = self.0.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let names = entries.map(|entry| entry.path()).filter(|it| it.is_dir() || is_chunk_file(it));
        let names = BTreeSet::from_iter(names.filter_map(|it| Some(it.file_name()?.to_string_lossy().into_owned())));
        let some = Vec::from_iter(names.into_iter().take(NAMES_OFFERED)).join(", ");
        let cause = format!("no such file or folder is in {}, where there are: {some}", self.listed());
        Error::io(path, io::Error::new(io::ErrorKind::NotFound, cause))
    }

    /// A job that is given a folder follows its links, and would wait for ever on a pipe.
    fn check_contents(&self, path: &Path) -> Result<()> {
        let (mut pending, mut visited) = (vec![path.to_owned()], BTreeSet::new());
        while let Some(folder) = pending.pop() {
            if !folder.is_dir() || !visited.insert(folder.canonicalize().map_err(|error| Error::io(&folder, error))?) {
                continue;
            }
            for entry in folder.read_dir().map_err(|error| Error::io(&folder, error))? {
                let inner = entry.map_err(|error| Error::io(&folder, error))?.path();
                if (inner.is_symlink() && !self.hold(&inner)) || !(inner.is_file() || inner.is_dir()) {
                    return Err(Error::in_file(
                        &inner,
                        "this is no file within the folders; name the recordings one by one",
                    ));
                }
                pending.push(inner);
            }
        }
        Ok(())
    }
}
