//! Opens each file of a repository as soon as it appears. An open file can be read after it has been deleted, and the
//! last chunk of a JVM lives for only some milliseconds.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::thread;

use jfrkit_format_spec::wire::JOINED_EXTENSION;

use self::changes::Changes;
use crate::input::{is_chunk_file, open_file, order};

/// Files that are held open for a slow reader. It is well below the usual limit of a process, which is 256 on macOS.
const FILES_HELD: usize = 128;

/// Whether a file that comes and goes between two looks at the folder is still noticed.
pub(super) const NOTICES_EVERY_FILE: bool = cfg!(target_os = "linux");

pub(super) struct Arrival {
    pub(super) path: PathBuf,
    pub(super) file: io::Result<File>,
}

/// The files come in the order of time. They end when the folder is gone.
pub(super) struct Watch {
    pub(super) arrivals: Receiver<Arrival>,
    /// Dropping this ends the thread.
    _wanted: Arc<()>,
}

impl Watch {
    pub(super) fn start(folder: PathBuf) -> io::Result<Self> {
        let ((sender, arrivals), wanted) = (sync_channel(FILES_HELD), Arc::new(()));
        let is_wanted = Arc::downgrade(&wanted);
        thread::Builder::new().name("jfrkit-follow".to_owned()).spawn(move || watch(&folder, &sender, &is_wanted))?;
        Ok(Self { arrivals, _wanted: wanted })
    }
}

fn watch(folder: &Path, sender: &SyncSender<Arrival>, is_wanted: &Weak<()>) {
    let (changes, mut known, mut created) = (Changes::of(folder), BTreeSet::new(), BTreeSet::new());
    while is_wanted.strong_count() > 0 {
        let entries = fs::read_dir(folder).map(|entries| entries.flatten().map(|it| (it.path(), version(&it))));
        let is_gone = entries.is_err();
        let listed = BTreeSet::from_iter(entries.into_iter().flatten());
        // What was made and deleted since the last look is sent too, and fails to open.
        created.retain(|path: &PathBuf| !listed.iter().any(|(listed, _)| listed == path));
        created.extend(listed.difference(&known).map(|(path, _)| path.clone()));
        let new = Vec::from_iter(
            created.into_iter().filter(|path| is_news(path) || (known.is_empty() && is_chunk_file(path))),
        );
        for path in order::by_start_time(new, 0, |path| open_file(path).ok()) {
            if sender.send(Arrival { file: File::open(&path), path }).is_err() {
                return;
            }
        }
        if is_gone {
            // The last word on what was made.
            let mut late = changes.wait(folder).into_iter().filter(|path| is_news(path));
            let _ = late.try_for_each(|path| sender.send(Arrival { file: File::open(&path), path }));
            return;
        }
        (known, created) = (listed, changes.wait(folder));
    }
}

fn is_news(path: &Path) -> bool {
    is_chunk_file(path) && !path.to_string_lossy().ends_with(JOINED_EXTENSION)
}

/// Our recorder replaces the open chunk's file at each flush, under the same name.
#[cfg(unix)]
fn version(entry: &DirEntry) -> u64 {
    std::os::unix::fs::DirEntryExt::ino(entry)
}

#[cfg(not(unix))]
fn version(entry: &DirEntry) -> u64 {
    entry.metadata().map_or(0, |file| file.len())
}

#[cfg(target_os = "linux")]
mod changes {
    use std::collections::BTreeSet;
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    /// A network file system tells of no changes.
    const LONGEST_WAIT: Duration = Duration::from_millis(200);
    /// Room for any one notice, whose name has at most 255 bytes.
    const NOTICE_BYTES: usize = 4096;

    /// `None` if the user has no watches left.
    pub(super) struct Changes(Option<OwnedFd>);

    impl Changes {
        pub(super) fn of(folder: &Path) -> Self {
            let wanted = WatchFlags::CREATE | WatchFlags::MOVED_TO | WatchFlags::DELETE_SELF;
            let notices = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
            Self(notices.filter(|notices| inotify::add_watch(notices, folder, wanted).is_ok()))
        }

        /// Waits until the folder may have changed, and gives the files that have appeared.
        pub(super) fn wait(&self, folder: &Path) -> BTreeSet<PathBuf> {
            let Some(notices) = &self.0 else {
                std::thread::sleep(LONGEST_WAIT);
                return BTreeSet::new();
            };
            // A wait that fails has only been short.
            let _ = poll(&mut [PollFd::new(notices, PollFlags::IN)], LONGEST_WAIT.try_into().ok().as_ref());
            let (mut buffer, mut created) = ([MaybeUninit::uninit(); NOTICE_BYTES], BTreeSet::new());
            let mut reader = inotify::Reader::new(notices, &mut buffer);
            while let Ok(notice) = reader.next() {
                created.extend(notice.file_name().map(|name| folder.join(OsStr::from_bytes(name.to_bytes()))));
            }
            created
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod changes {
    use std::collections::BTreeSet;
    use std::path::{Path, PathBuf};
    use std::time::Duration;

    const WAIT: Duration = Duration::from_millis(20);

    pub(super) struct Changes;

    impl Changes {
        pub(super) fn of(_: &Path) -> Self {
            Self
        }

        pub(super) fn wait(&self, _: &Path) -> BTreeSet<PathBuf> {
            std::thread::sleep(WAIT);
            BTreeSet::new()
        }
    }
}
