//! A work tree of another revision, which is gone again afterwards.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jfrkit::{Error, Result};

pub(super) struct BaseTree {
    root: PathBuf,
    /// Its counterpart of the current folder.
    pub(super) folder: PathBuf,
}

fn git(folder: &Path, args: &[&dyn AsRef<OsStr>]) -> Result<String> {
    let mut command = Command::new("git");
    let done = command.current_dir(folder).args(args.iter().map(AsRef::as_ref)).stdin(Stdio::null()).output();
    let done = done.map_err(|error| Error::new(format!("--against needs git: {error}")))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if done.status.success() { Ok(text(&done.stdout)) } else { Err(Error::new(format!("git: {}", text(&done.stderr)))) }
}

impl BaseTree {
    pub(super) fn make(revision: &str, root: PathBuf) -> Result<Self> {
        let here = Path::new(".");
        let prefix = git(here, &[&"rev-parse", &"--show-prefix"])?;
        // A checkout for CI has the other branches only as the remote's.
        let commit = [revision.to_owned(), format!("origin/{revision}")].into_iter().find_map(|name| {
            git(here, &[&"rev-parse", &"--verify", &"--quiet", &"--end-of-options", &format!("{name}^{{commit}}")]).ok()
        });
        let commit = commit.ok_or_else(|| Error::new(format!("git knows no `{revision}`; fetch it first")))?;
        git(here, &[&"worktree", &"add", &"--quiet", &"--detach", &root, &commit])?;
        let tree = Self { folder: root.join(&prefix), root };
        if tree.root.join(".gitmodules").exists() {
            git(&tree.root, &[&"submodule", &"update", &"--init", &"--recursive"])?;
        }
        match tree.folder.is_dir() {
            true => Ok(tree),
            false => Err(Error::new(format!("`{revision}` has no folder {prefix}"))),
        }
    }
}

impl Drop for BaseTree {
    fn drop(&mut self) {
        if let Err(error) = git(Path::new("."), &[&"worktree", &"remove", &"--force", &self.root]) {
            crate::context::warn(format!("{error}; `git worktree prune` forgets the base's work tree"));
        }
    }
}
