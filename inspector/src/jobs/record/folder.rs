//! Files in a process's folder for temporary files. We may be root and it may not, so no link there is followed.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{AtFlags, Dir, Mode, OFlags};
use rustix::process::{Gid, Uid};

use super::process::Process;

const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

pub(super) fn open_file(folder: impl AsFd, name: &str) -> io::Result<File> {
    // Opening a pipe would wait for its writer.
    let file = File::from(rustix::fs::openat(folder, name, NO_LINK | OFlags::NONBLOCK, Mode::empty())?);
    let metadata = file.metadata()?;
    let is_plain = metadata.is_file() && std::os::unix::fs::MetadataExt::nlink(&metadata) == 1;
    if is_plain { Ok(file) } else { Err(io::Error::other(format!("{name} is no plain file"))) }
}

pub(super) fn create_file(folder: impl AsFd, name: &str, owner: (Uid, Gid)) -> io::Result<File> {
    let flags = NO_LINK | OFlags::CREATE | OFlags::EXCL | OFlags::WRONLY;
    Ok(give(rustix::fs::openat(folder, name, flags, Mode::RUSR | Mode::WUSR)?, owner)?.into())
}

fn give(file: OwnedFd, (user, group): (Uid, Gid)) -> io::Result<OwnedFd> {
    if rustix::process::geteuid() != user {
        rustix::fs::fchown(&file, Some(user), Some(group))?;
    }
    Ok(file)
}

/// A folder that only the process's user can read. Dropping it removes it.
pub(super) struct Folder {
    parent: OwnedFd,
    pub(super) inside: OwnedFd,
    name: String,
    /// As the process knows it.
    path: String,
}

impl Folder {
    pub(super) fn make(process: &Process, name: &str) -> io::Result<Self> {
        rustix::fs::mkdirat(&process.temporary, name, Mode::RWXU)?;
        let folder = Self::open(process, name)?;
        give(folder.inside.try_clone()?, process.owner)?;
        Ok(folder)
    }

    pub(super) fn open(process: &Process, name: &str) -> io::Result<Self> {
        let inside = rustix::fs::openat(&process.temporary, name, NO_LINK | OFlags::DIRECTORY, Mode::empty())?;
        let path = process.own_temporary.join(name).to_string_lossy().into_owned();
        Ok(Self { parent: process.temporary.try_clone()?, inside, name: name.to_owned(), path })
    }

    /// For the process.
    pub(super) fn path_of(&self, file: &str) -> String {
        format!("{}/{file}", self.path)
    }

    /// Opens a file that the process wrote, and takes its name away.
    pub(super) fn take(&self, name: &str) -> io::Result<File> {
        let file = open_file(&self.inside, name)?;
        rustix::fs::unlinkat(&self.inside, name, AtFlags::empty())?;
        Ok(file)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        for entry in Dir::read_from(&self.inside).into_iter().flatten().flatten() {
            let _ = rustix::fs::unlinkat(&self.inside, entry.file_name(), AtFlags::empty());
        }
        let _ = rustix::fs::unlinkat(&self.parent, &self.name, AtFlags::REMOVEDIR);
    }
}
