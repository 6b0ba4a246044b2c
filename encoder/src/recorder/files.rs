//! Puts a file in place whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::earlier;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A file is written through a symbolic link, not over it, even while there is nothing at the link's end.
pub(super) fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

/// Whether something other than a file is there, such as a pipe.
pub(super) fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// A recording that its owner has made private stays so, also from one run to the next.
fn take_the_place(new: &Path, old: &Path) -> io::Result<()> {
    if let Some(existing) = old.metadata().ok().or_else(|| earlier::last_set_aside(old)?.metadata().ok()) {
        // Some file systems have no permissions to set.
        let _ = fs::set_permissions(new, existing.permissions());
    }
    fs::rename(new, old)
}

pub(super) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    // Not `.part`, which in a JVM's repository is the open chunk, so that readers take it in.
    let part = with_suffix(path, &format!(".{}-{}.tmp", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)));
    let written = File::create(&part).and_then(|mut file| write(&mut file)).and_then(|()| take_the_place(&part, path));
    // The first error is the one to report.
    written.inspect_err(|_| _ = fs::remove_file(&part))
}

/// Whether a file must be on the disk before it gets its name.
#[derive(Clone, Copy)]
pub(super) enum Durability {
    Synced,
    /// For a process that should not be kept waiting. What it has written outlives it, though not a power cut.
    Cached,
}

impl Durability {
    pub(super) fn complete(self, file: &File) -> io::Result<()> {
        match self {
            Self::Synced => file.sync_all(),
            Self::Cached => Ok(()),
        }
    }
}

/// Moves the file, or copies it if `path` is on another file system.
pub(super) fn put_in_place(file: &Path, path: &Path, durability: Durability) -> io::Result<()> {
    let path = behind_links(path);
    match take_the_place(file, &path) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            replace(&path, |copy| io::copy(&mut File::open(file)?, copy).and_then(|_| durability.complete(copy)))
        }
        renamed => renamed,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_private_file_stays_private() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        replace(&path, |file| file.write_all(b"new")).unwrap();
        assert_eq!(
            (fs::read(&path).unwrap(), path.metadata().unwrap().permissions().mode() & 0o777),
            (b"new".into(), 0o600)
        );
    }
}
