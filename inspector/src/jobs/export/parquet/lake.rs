//! The folder of a data set, which other processes may be adding to.
//!
//! A process that is killed leaves its temporary files. So each holds the lock of a file of its own while it runs, and
//! names its temporary files after that. Those whose owner's lock is free can go.
//! ```text
//! lake/.jfrkit-owner_a1B2c3.tmp                     the owner
//! lake/jdk.CPULoad/.jfrkit-owner_a1B2c3-x9Y8z7.tmp  one of its files
//! ```

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::files::{PendingFile, TEMPORARY_SUFFIX};
use crate::jobs::export::file_name::{create_folder, escape};

const OWNER_PREFIX: &str = ".jfrkit-owner_";
/// Turns are short, so a wait is worth a word only beyond this.
const SILENT_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

pub(super) struct Lake<'l> {
    pub(super) folder: &'l Path,
    on_wait: fn(&Path),
    /// The locked file, and the start of the temporary names. Made with the first file.
    owner: Option<(PendingFile, String)>,
}

/// The files in a folder, by name. One that cannot be listed has none.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    paths
}

impl<'l> Lake<'l> {
    pub(super) fn new(folder: &'l Path, on_wait: fn(&Path)) -> Self {
        Self { folder, on_wait, owner: None }
    }

    pub(super) fn stacks_folder(&self) -> PathBuf {
        self.folder.join("stacks")
    }

    pub(super) fn folder_of(&self, type_name: &str) -> PathBuf {
        self.folder.join(escape(type_name))
    }

    /// Starts the file that will be at `path`.
    pub(super) fn pending(&mut self, path: &Path) -> Result<PendingFile> {
        create_folder(path.parent().unwrap_or(self.folder))?;
        let owner = match self.owner.take() {
            Some(owner) => owner,
            None => self.sign_in()?,
        };
        PendingFile::with_prefix(path, &self.owner.insert(owner).1)
    }

    fn sign_in(&self) -> Result<(PendingFile, String)> {
        self.remove_abandoned();
        loop {
            let owner = PendingFile::with_prefix(&self.folder.join(OWNER_PREFIX), OWNER_PREFIX)?;
            let (file, path) = owner.as_file();
            file.lock().map_err(|error| Error::cannot("lock a file in this folder", self.folder, error))?;
            // Until it was locked, another process could take it for abandoned.
            if path.exists() {
                let prefix = format!("{}-", path.file_stem().unwrap_or_default().to_string_lossy());
                return Ok((owner, prefix));
            }
        }
    }

    /// What cannot be removed, such as another user's files, does no harm to a reader.
    fn remove_abandoned(&self) {
        let top = entries(self.folder);
        for path in top.iter().flat_map(|folder| entries(folder)).chain(top.iter().cloned()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let ids = name.strip_suffix(TEMPORARY_SUFFIX).and_then(|stem| stem.strip_prefix(OWNER_PREFIX));
            let Some(id) = ids.and_then(|ids| ids.split('-').next()) else { continue };
            // The owner's lock, if it is to be had, is held until the file is gone.
            let opened =
                File::options().write(true).open(self.folder.join(format!("{OWNER_PREFIX}{id}{TEMPORARY_SUFFIX}")));
            let is_abandoned = match &opened {
                Ok(owner) => owner.try_lock().is_ok(),
                Err(error) => error.kind() == std::io::ErrorKind::NotFound,
            };
            if is_abandoned {
                let _ = fs::remove_file(&path);
            }
        }
    }

    /// Waits until no other process has its turn. The turn lasts until the file is dropped.
    pub(super) fn take_turn(&self) -> Result<File> {
        create_folder(&self.stacks_folder())?;
        let path = self.stacks_folder().join(".lock");
        let failed = |error| Error::io(&path, error);
        // Windows locks no file that is open only for appending.
        let (file, start) =
            (File::options().read(true).append(true).create(true).open(&path).map_err(failed)?, Instant::now());
        while start.elapsed() < SILENT_WAIT {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        (self.on_wait)(&path);
        file.lock().map_err(failed).map(|()| file)
    }
}
