//! Takes thread dumps of a running JVM, as whole as they can be had without a long pause.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use jfrkit_decoder::Recording;

use super::attach::Attached;
use super::folder::Folder;
use super::major_version;
use crate::error::Result;
use crate::jvm::options::Jdk;
use crate::jvm::waits::{is_lock_class, is_semaphore};
use crate::model::dumps::events::{self, TakenDump};
use crate::model::dumps::json::JsonDump;
use crate::model::dumps::parse::{self, Wait};

const FIRST_WITH_VIRTUAL_THREADS: u32 = 21;
/// To find the owners of `java.util.concurrent` locks, the JVM stops and walks its heap. That is brief up to this size.
const SMALL_PROCESS_BYTES: u64 = 1 << 30;
/// A search for owners that took longer is not made again.
const BRIEF: Duration = Duration::from_millis(200);
/// Listing virtual threads stops none, but takes a core. If it took longer, it is not done again.
const QUICK: Duration = Duration::from_secs(3);
const MOST_DUMPS: usize = 6;

/// The latest thread dumps of one JVM.
pub struct Dumper {
    pub(super) jvm: Attached,
    pub(super) jdk: Jdk,
    pub(super) folder: Folder,
    insists_on_owners: bool,
    finds_owners: bool,
    lists_virtual_threads: bool,
    dumps: Vec<TakenDump>,
}

impl Dumper {
    /// `name` is for a folder beside the process. With `lock_owners`, those are found however long that pauses it.
    pub fn attach(pid: u32, name: &str, lock_owners: bool) -> Result<Self> {
        let jvm = Attached::to(pid)?;
        let version = jvm.run("VM.version")?;
        let major = version.rsplit_once("JDK ").and_then(|(_, it)| major_version(it));
        Ok(Self {
            folder: Folder::make(&jvm.0, name).map_err(|error| jvm.failure("mkdir", &error.to_string()))?,
            insists_on_owners: lock_owners,
            finds_owners: jvm.0.resident_bytes.is_some_and(|bytes| bytes <= SMALL_PROCESS_BYTES),
            lists_virtual_threads: Jdk(major).is_at_least(FIRST_WITH_VIRTUAL_THREADS),
            jdk: Jdk(major),
            jvm,
            dumps: Vec::new(),
        })
    }

    /// Takes one more.
    pub fn take(&mut self) -> Result<()> {
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
        let mut text = self.jvm.run(if self.insists_on_owners { "Thread.print -l" } else { "Thread.print" })?;
        let lacks_an_owner = |thread: &parse::Thread<'_>| {
            thread
                .wait
                .is_some_and(|(wait, it)| wait == Wait::Parked && is_lock_class(it.class) && !is_semaphore(it.class))
        };
        if self.finds_owners && !self.insists_on_owners && parse::threads(&text).iter().any(lacks_an_owner) {
            let start = Instant::now();
            text = self.jvm.run("Thread.print -l")?;
            self.finds_owners = start.elapsed() <= BRIEF;
        }
        // Without carriers there are no virtual threads.
        if self.lists_virtual_threads && text.contains("\"ForkJoinPool-") | text.contains("\"VirtualThread-") {
            const FILE: &str = "threads.json";
            let (command, start) =
                (format!("Thread.dump_to_file -format=json {}", self.folder.path_of(FILE)), Instant::now());
            let answer = self.jvm.run(&command)?;
            text = JsonDump::read(self.folder.take(FILE).map_err(|_| self.jvm.failure(&command, &answer))?)?
                .add_virtual_threads(&text);
            self.lists_virtual_threads = start.elapsed() <= QUICK;
        }
        self.dumps.drain(..(self.dumps.len() + 1).saturating_sub(MOST_DUMPS));
        self.dumps.push(TakenDump { time, text });
        Ok(())
    }

    /// Copies the JVM's recording, with each dump in the chunk of its time.
    pub fn write(&self, recording: File, mut out: impl Write) -> Result<()> {
        let mut chunks = Recording::from_reader("the JVM's recording", recording).chunks().peekable();
        let mut dumps = &self.dumps[..];
        while let Some(chunk) = chunks.next().transpose()? {
            let (header, is_last) = (chunk.header(), chunks.peek().is_none());
            let due = dumps.partition_point(|dump| is_last || dump.time < header.start_nanos + header.duration_nanos);
            let mut bytes = chunk.bytes().to_vec();
            events::append(&mut bytes, chunk.schema(), &dumps[..due]);
            out.write_all(&bytes)?;
            dumps = &dumps[due..];
        }
        Ok(())
    }
}
