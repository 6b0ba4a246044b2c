//! Writes files whole or not at all.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
#[cfg(unix)]
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::mutex::lock;

const TEMPORARY_PREFIX: &str = ".jfrkit-";
pub(crate) const TEMPORARY_SUFFIX: &str = ".tmp";

/// The permissions that no file of this process gets.
#[cfg(unix)]
static WITHHELD: AtomicU32 = AtomicU32::new(0);

/// From now on, the group and others get no access to a file that is written unless they can read `input`.
#[doc(hidden)]
pub fn keep_as_private_as(input: &fs::Metadata) {
    #[cfg(unix)]
    for (may_read, all) in [(0o040, 0o070), (0o004, 0o007)] {
        if std::os::unix::fs::MetadataExt::mode(input) & may_read == 0 {
            WITHHELD.fetch_or(all, Ordering::Relaxed);
        }
    }
    #[cfg(not(unix))]
    let _ = input;
}

/// A new file with the usual permissions, or with those of the file that it is to replace, less what is withheld.
#[cfg(unix)]
fn create_like(path: &Path, existing: Option<fs::Permissions>) -> io::Result<File> {
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
    let mode = existing.as_ref().map_or(0o666, fs::Permissions::mode) & !WITHHELD.load(Ordering::Relaxed);
    let file = File::options().read(true).write(true).create_new(true).mode(mode).open(path)?;
    // The umask applies only to new files.
    existing.map_or(Ok(()), |_| file.set_permissions(fs::Permissions::from_mode(mode))).map(|()| file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, existing: Option<fs::Permissions>) -> io::Result<File> {
    let file = File::options().read(true).write(true).create_new(true).open(path)?;
    existing.map_or(Ok(()), |permissions| file.set_permissions(permissions)).map(|()| file)
}

/// Whether `path` is, or links to, a name for one of the process's descriptors, such as /dev/stderr or /dev/fd/3.
fn names_a_descriptor(path: &Path) -> bool {
    const MOST_LINKS: usize = 40;
    let Ok(descriptors) = fs::canonicalize("/dev/fd") else { return false };
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let mut hops = std::iter::successors(std::path::absolute(path).ok(), follow).take(MOST_LINKS);
    hops.any(|hop| hop.parent().and_then(|folder| fs::canonicalize(folder).ok()).as_ref() == Some(&descriptors))
}

/// The temporary files that exist now.
static PENDING: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());

/// For a signal handler that ends the process: gives it each temporary file, and keeps further ones from being made.
/// It neither blocks nor allocates, and gives false if the list is not to be had.
#[doc(hidden)]
pub fn abandon_pending_files(mut remove: impl FnMut(&CStr)) -> bool {
    let Some(pending) = (0..1_000_000).find_map(|_| PENDING.try_lock().ok()) else { return false };
    pending.iter().for_each(|path| remove(path));
    std::mem::forget(pending);
    true
}

/// An entry of [`PENDING`], until it is dropped.
struct Listed(CString);

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&PENDING).remove(&self.0);
    }
}

/// Gives `write` a temporary file beside `path`, which takes that name only if `write` succeeds.
#[doc(hidden)]
pub fn write_atomically<T>(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>) -> Result<T> {
    let fill = |file: &mut (dyn Write + Send)| {
        let mut out = BufWriter::with_capacity(256 << 10, file);
        let result = write(&mut out)?;
        out.flush()?;
        Ok(result)
    };
    // A device or a pipe, such as /dev/null, must not be replaced, and nor must a file that the shell has opened.
    if let Ok(existing) = fs::metadata(path)
        && (!existing.is_file() || names_a_descriptor(path))
    {
        let file = File::options().write(true).append(existing.is_file()).open(path);
        return fill(&mut file.map_err(|error| Error::io(path, error))?);
    }
    let mut file = PendingFile::new(path)?;
    let result = fill(&mut file)?;
    file.publish().map(|()| result)
}

/// A file that is written under a temporary name, and removed if it is dropped before it is published.
pub(crate) struct PendingFile {
    file: File,
    closed: ClosedFile,
}

/// A [`PendingFile`] that is complete, and no longer holds a descriptor.
pub(crate) struct ClosedFile {
    temporary: TempPath,
    target: PathBuf,
    _listed: Listed,
}

impl PendingFile {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        Self::with_prefix(path, TEMPORARY_PREFIX)
    }

    /// `prefix` starts the temporary name.
    pub(crate) fn with_prefix(path: &Path, prefix: &str) -> Result<Self> {
        // A link is followed, not replaced.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Made by hand, to get the usual permissions rather than the private ones of a temporary file.
        let create = |temporary: &Path| create_like(temporary, fs::metadata(&target).ok().map(|it| it.permissions()));
        let mut pending = lock(&PENDING);
        let made = tempfile::Builder::new().prefix(prefix).suffix(TEMPORARY_SUFFIX).make_in(folder, create);
        let (file, temporary) = made.map_err(|error| Error::cannot("write in its folder", path, error))?.into_parts();
        let name = CString::new(temporary.as_os_str().as_encoded_bytes()).unwrap_or_default();
        pending.insert(name.clone());
        Ok(Self { file, closed: ClosedFile { temporary, target, _listed: Listed(name) } })
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn as_file(&self) -> (&File, &Path) {
        (&self.file, &self.closed.temporary)
    }

    pub(crate) fn close(self) -> ClosedFile {
        self.closed
    }

    pub(crate) fn publish(self) -> Result<()> {
        self.close().publish()
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl ClosedFile {
    /// Where it is now, and where it will be.
    #[cfg(feature = "parquet")]
    pub(crate) fn paths(&self) -> (&Path, &Path) {
        (&self.temporary, &self.target)
    }

    /// Changes the name that the file will get, within its folder.
    pub(crate) fn renamed(self, name: &str) -> Self {
        Self { target: self.target.with_file_name(name), ..self }
    }

    pub(crate) fn publish(self) -> Result<()> {
        self.temporary.persist(&self.target).map_err(|error| Error::io(&self.target, error.error))
    }
}
