use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jfrkit_format_spec::__private::{Record, TypeInfo};
use jfrkit_format_spec::Event;

use super::Recorder;
use super::events::MonitorEnter;
use super::periodic::Hook;
use super::probe::{self, Probe};
use super::settings::{Sampling, Settings};
use crate::error::Result;
use crate::writer::DEFAULT_CHUNK_SIZE;

/// Retention drops whole chunks, so under a limit a chunk is at most this fraction of it.
const CHUNKS_PER_LIMIT: u32 = 4;
const DEFAULT_SIZE_ON_DISK: u64 = 1 << 30;
const DEFAULT_SIZE_IN_MEMORY: u64 = 64 << 20;
pub(super) const NO_LIMIT: u64 = u64::MAX;
/// In `JFRKIT_RECORD`, this stands for the process id.
pub(super) const PROCESS_ID: &str = "%p";
/// A sample in so many bytes costs a service next to nothing.
const HEAP_INTERVAL: u64 = 512 << 10;

/// Whether a sampler is to run, and how.
#[derive(Clone, Copy, Debug)]
pub(super) enum Wish<T> {
    Off,
    IfPossible(T),
    Required(T),
}

impl<T> Wish<T> {
    pub(super) fn fulfil<Started>(self, start: impl FnOnce(T) -> Result<Started>) -> Result<Option<Started>> {
        match self {
            Self::Off => Ok(None),
            Self::IfPossible(how) => Ok(start(how).ok()),
            Self::Required(how) => start(how).map(Some),
        }
    }
}

pub(super) struct Options {
    pub(super) settings: HashMap<String, Settings>,
    max_chunk_size: usize,
    max_chunk_age: Duration,
    max_size: Option<u64>,
    pub(super) max_age: Option<Duration>,
    pub(super) flush_interval: Duration,
    pub(super) buffer_size: usize,
    pub(super) lossless: bool,
    pub(super) repository: Option<PathBuf>,
    /// The file's name as it was given, if other runs have another process id in it.
    pub(super) name_pattern: Option<String>,
    pub(super) panic_dump: Option<PathBuf>,
    pub(super) panic_dump_interval: Duration,
    pub(super) wall_period: Option<Duration>,
}

impl Options {
    pub(super) fn max_size(&self) -> u64 {
        self.max_size.unwrap_or(DEFAULT_SIZE_ON_DISK)
    }

    pub(super) fn chunk_size(&self) -> usize {
        let share = usize::try_from(self.max_size() / u64::from(CHUNKS_PER_LIMIT));
        self.max_chunk_size.min(share.unwrap_or(usize::MAX))
    }

    /// Whether the oldest chunk has to go. A burst can make one chunk larger than the limit, and it then stays until
    /// there is something to take its place.
    pub(super) fn is_over_size(&self, total: u64, oldest: u64) -> bool {
        total > self.max_size() && total - oldest >= self.max_size() / u64::from(CHUNKS_PER_LIMIT)
    }

    pub(super) fn chunk_age(&self) -> Duration {
        self.max_age.map_or(self.max_chunk_age, |age| self.max_chunk_age.min(age / CHUNKS_PER_LIMIT))
    }

    /// The backlog at which the writer thread is woken before its time.
    pub(super) fn wake_size(&self) -> usize {
        (self.buffer_size / 4).min(self.chunk_size() / 2).min(1 << 20)
    }
}

/// Sets up a [`Recorder`].
///
/// ```
/// use std::time::Duration;
///
/// use jfrkit_encoder::{Recorder, Settings};
///
/// let recorder = Recorder::builder()
///     .max_age(Duration::from_secs(30))
///     .lock_threshold(Duration::from_millis(5))
///     .configure_named("jdk.ThreadDump", Settings::new().enabled(false))
///     .start_in_memory()?;
/// recorder.stop()?;
/// # Ok::<(), jfrkit_encoder::Error>(())
/// ```
#[must_use]
pub struct RecorderBuilder {
    pub(super) options: Options,
    pub(super) sampling: Wish<Sampling>,
    pub(super) heap_interval: Wish<u64>,
    pub(super) signal_dump: Option<(i32, PathBuf)>,
    pub(super) records_process: bool,
    pub(super) hooks: Vec<Hook>,
    /// Declared from the start, so that the recording shows their settings even if none is committed.
    pub(super) configured: Vec<&'static TypeInfo<'static>>,
}

impl RecorderBuilder {
    pub(super) fn new() -> Self {
        let options = Options {
            settings: HashMap::new(),
            max_chunk_size: DEFAULT_CHUNK_SIZE,
            max_chunk_age: Duration::from_secs(60),
            max_size: None,
            max_age: None,
            flush_interval: Duration::from_secs(1),
            buffer_size: 32 << 20,
            lossless: false,
            repository: None,
            name_pattern: None,
            panic_dump: None,
            panic_dump_interval: Duration::from_secs(60),
            wall_period: None,
        };
        let (sampling, heap_interval) = (Wish::IfPossible(Sampling::default()), Wish::IfPossible(HEAP_INTERVAL));
        let (signal_dump, hooks, configured) = Default::default();
        Self { options, sampling, heap_interval, signal_dump, records_process: true, hooks, configured }
    }

    /// Sets the pace of the CPU-time sampler, and makes it an error if that [cannot run](Recorder::start_sampling). By
    /// default it runs where it can.
    pub fn sampling(mut self, sampling: Sampling) -> Self {
        self.sampling = Wish::Required(sampling);
        self
    }

    /// Takes no samples of time, and leaves `SIGPROF` alone.
    pub fn without_sampling(mut self) -> Self {
        (self.sampling, self.options.wall_period) = (Wish::Off, None);
        self
    }

    /// Also samples every thread at this period, whether it runs or waits. This runs the CPU-time sampler too. A sample
    /// interrupts a wait, so a system call that cannot be restarted then fails with `EINTR`.
    pub fn wall_sampling(mut self, period: Duration) -> Self {
        self.options.wall_period = Some(period);
        match self.sampling {
            Wish::Required(_) => self,
            _ => self.sampling(Sampling::default()),
        }
    }

    /// Samples the heap once in so many bytes on average, which is at least 1 KiB. The program's global allocator must
    /// be a [`SamplingAllocator`](crate::SamplingAllocator), on Linux for x86-64 or AArch64. By default such a program
    /// is sampled once in 512 KiB.
    pub fn heap_sampling(mut self, bytes: u64) -> Self {
        self.heap_interval = Wish::Required(bytes);
        self
    }

    /// Takes no samples of the heap, whatever the allocator is.
    pub fn without_heap_sampling(mut self) -> Self {
        self.heap_interval = Wish::Off;
        self
    }

    /// Records for how long a task that is ready waits for a thread of an async runtime, as `jfrkit.ReadyTask`. Ten times
    /// a second, `spawn` is given a task that only notes when it is first polled.
    ///
    /// ```
    /// let runtime = tokio::runtime::Runtime::new()?;
    /// let tasks = runtime.handle().clone();
    /// let _recorder = jfrkit_encoder::Recorder::builder().probe_runtime(move |it| tasks.spawn(it)).start_in_memory()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn probe_runtime<Task>(mut self, spawn: impl FnMut(Probe) -> Task + Send + 'static) -> Self {
        self.hooks.push(probe::hook(spawn));
        self
    }

    /// Whether to record the process's CPU load, resident memory and threads each second, and its machine and the names of
    /// its libraries. That is the default, on Linux only. Its command line and environment are never recorded.
    pub fn record_process(mut self, records: bool) -> Self {
        self.records_process = records;
        self
    }

    /// Changes an event type's settings.
    pub fn configure<E: Event>(mut self, settings: Settings) -> Self {
        self.configured.push(E::info());
        self.configure_named(E::info().name, settings)
    }

    /// Changes the settings of the type with this full name, such as `jdk.ThreadDump`. Types are met only as they
    /// are committed, so a name that none has had is not an error. The stop says so on standard error.
    pub fn configure_named(mut self, name: &str, settings: Settings) -> Self {
        let known = self.options.settings.entry(name.to_owned()).or_default();
        *known = settings.or(*known);
        self
    }

    /// Records waits for the locks in [`sync`](crate::sync) that last at least this long; 1 ms by default.
    pub fn lock_threshold(self, threshold: Duration) -> Self {
        self.configure_named(MonitorEnter::info().name, Settings::new().threshold(threshold))
    }

    /// Commits what `hook` returns at the type's [`Period`](crate::Period), or else as each chunk begins and ends.
    ///
    /// The hook runs on the writer thread, so it must be quick, and must not wait for a thread that uses the recorder.
    ///
    /// ```
    /// use jfrkit_encoder::{Event, Recorder};
    ///
    /// #[derive(Event)]
    /// #[jfr(name = "app.Queue", period = "1 s")]
    /// struct Queue {
    ///     length: u32,
    /// }
    ///
    /// Recorder::builder().periodic(|| Queue { length: 0 }).start_in_memory()?.stop()?;
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn periodic<E: Event>(mut self, mut hook: impl FnMut() -> E + Send + 'static) -> Self {
        self.hooks.push(Hook::committing(move || [hook()]));
        self
    }

    /// Ends a chunk once it has about this many bytes; 12 MiB by default. On disk, a flush ends one that has 256 KiB.
    /// A chunk also ends at a quarter of the [size](Self::max_size) or the [age](Self::max_age) that is kept.
    pub fn max_chunk_size(mut self, bytes: usize) -> Self {
        self.options.max_chunk_size = bytes;
        self
    }

    /// Ends a chunk once it is this old; a minute by default.
    pub fn max_chunk_age(mut self, age: Duration) -> Self {
        self.options.max_chunk_age = age;
        self
    }

    /// Drops the oldest chunks to stay within this many bytes: by default 1 GiB on disk and 64 MiB in memory.
    /// `u64::MAX` is no limit. A chunk that a burst has made too large stays until the newer ones hold a quarter of it.
    pub fn max_size(mut self, bytes: u64) -> Self {
        self.options.max_size = Some(bytes);
        self
    }

    /// Drops the chunks that ended longer ago than this.
    pub fn max_age(mut self, age: Duration) -> Self {
        self.options.max_age = Some(age);
        self
    }

    /// How often events reach the disk; every second by default.
    pub fn flush_interval(mut self, interval: Duration) -> Self {
        self.options.flush_interval = interval;
        self
    }

    /// How many bytes of events may wait for the writer thread, over all threads; 32 MiB by default. Memory is taken
    /// only as it is needed.
    pub fn buffer_size(mut self, bytes: usize) -> Self {
        self.options.buffer_size = bytes;
        self
    }

    /// Whether a commit waits for the writer thread when that is behind. By default an event that finds the buffer full
    /// is dropped and counted in `jdk.DataLoss`, and a new stack that finds its pool full is left empty and truncated.
    pub fn lossless(mut self, lossless: bool) -> Self {
        self.options.lossless = lossless;
        self
    }

    /// The folder in which [`start`](Self::start) makes its [repository](Recorder::repository); by default that of the
    /// recording.
    pub fn repository_in(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.repository = Some(folder.into());
        self
    }

    /// At every panic, even one that is caught, dumps the recording to this file, at most once in the
    /// [interval](Self::panic_dump_interval). The panic hook that was set before still runs.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("app.jfr");
    /// let _recorder = jfrkit_encoder::Recorder::builder().dump_on_panic(&path).start_in_memory()?;
    /// std::thread::spawn(|| panic!("out of stock")).join().unwrap_err();
    /// assert!(path.exists());
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn dump_on_panic(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.panic_dump = Some(path.into());
        self
    }

    /// The least time between two dumps for panics; a minute by default. A panic that comes sooner is in the dump at the
    /// end of the interval, or at the stop. If panics abort, each is dumped at once.
    pub fn panic_dump_interval(mut self, interval: Duration) -> Self {
        self.options.panic_dump_interval = interval;
        self
    }

    /// Dumps the recording to this file when the process gets `signal`, such as `SIGUSR2`. It needs Unix. After the stop,
    /// the signal does nothing.
    pub fn dump_on_signal(mut self, signal: i32, path: impl Into<PathBuf>) -> Self {
        self.signal_dump = Some((signal, path.into()));
        self
    }

    /// Starts recording if the variable `JFRKIT_RECORD` is set, as in `app.jfr,sampling=10ms,heap=512k`. What it says goes
    /// before this builder's options. The manual lists its keys, and so does the error for a wrong one.
    ///
    /// ```
    /// let _recorder = jfrkit_encoder::Recorder::builder().start_from_env()?;
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn start_from_env(self) -> Result<Option<Recorder>> {
        super::environment::start(self)
    }

    /// Whether [`start_from_env`](Self::start_from_env) would take this text. For the fuzzer, which must start nothing.
    #[doc(hidden)]
    pub fn accepts_from_env(self, text: &str) -> bool {
        super::environment::parse(self, text).is_ok()
    }

    /// Starts recording to disk, into the file at `path`, which is `app.jfr` below.
    ///
    /// # When the process ends
    ///
    /// The file is written even if `stop` is never called, and the process ends with the status that it would have had.
    ///
    /// | End | `app.jfr` |
    /// |---|---|
    /// | `main` returns or panics, `process::exit`, or any abort, such as a stack overflow | Has all events, and a `jdk.Shutdown` if a panic or an abort ended it |
    /// | SIGTERM, SIGINT, SIGHUP or SIGQUIT | Has all events. Other threads run on while it is written. |
    /// | One of those signals that the program handles, or that comes to a container's PID 1 | Is a copy, made before the handler runs. Recording goes on, and the copy is renewed each second, or less often if it is large. If the process still runs a minute later, the copy is removed. |
    /// | `kill -9`, a segmentation fault, `_exit` or `exec` | Is missing, unless there is such a copy. The folder has everything up to the last flush. jfrkit reads it as it is, and `cat app.jfr.chunks/*.jfr > app.jfr` makes a file of it. |
    ///
    /// The recorder puts its own handler in front of each of those signals and SIGABRT, unless the signal is ignored.
    /// It finds a handler that the program installs later within 100 ms. Until then, one that ends the process at once
    /// leaves only the folder.
    ///
    /// - Code that tests for a signal's default action sees the recorder's handler. So call `ctrlc::try_set_handler`
    ///   before the start, or use `ctrlc::set_handler`.
    /// - If the writer thread is stuck, as in a hook, the file gets what was flushed. A program's handler waits at most
    ///   3 s, and the end of the process at most 20 s.
    ///
    /// At its start, a run moves an earlier `app.jfr` to `app.jfr.earlier/app.jfr.1`, `.2` and so on. If an earlier
    /// folder is there, it uses `app.jfr.chunks.2` and so on, and the highest number is the latest. Of these files and
    /// folders, also those with another `%p`, it keeps up to 32 within twice `max_size`: always the newest, then the
    /// largest, then the next newest. Processes that run at the same time need paths of their own.
    ///
    /// On Windows, the file is written when `main` returns, at a panic that aborts, and at Ctrl-C or the close of the
    /// console, unless a handler that was added later takes that event. `process::exit` and `process::abort` leave only
    /// the folder, as a kill does, so call `stop` first. This code has only been type-checked.
    pub fn start(self, path: impl AsRef<Path>) -> Result<Recorder> {
        Recorder::start(self, Some(path.as_ref()))
    }

    /// Starts recording into memory, for [`Recorder::dump`] or a panic to write out. Without a
    /// [`max_size`](Self::max_size), the last 64 MiB are kept.
    pub fn start_in_memory(mut self) -> Result<Recorder> {
        self.options.max_size.get_or_insert(DEFAULT_SIZE_IN_MEMORY);
        Recorder::start(self, None)
    }
}

impl fmt::Debug for RecorderBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecorderBuilder").field("sampling", &self.sampling).finish_non_exhaustive()
    }
}
