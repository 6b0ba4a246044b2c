//! Records a running program.
//!
//! ```text
//! commit ─▶ switchboard ─▶ producer ─▶ block ─▶ backlog ─▶ drain ─▶ open_chunk ─▶ store
//!           is it on?      │ per thread                    writer thread │
//! sampler ─────────────────┘ └─▶ stack_pool, of the pinned generation ───┘
//!
//! stop, or ending (a signal, an exit, an abort) ─▶ output: the store's chunks become the file
//! ```

mod backlog;
mod block;
mod builder;
mod capture;
pub(crate) mod clock;
pub(crate) mod commit;
mod drain;
mod dumps;
mod earlier;
mod ending;
mod environment;
pub(crate) mod events;
mod files;
#[cfg(unix)]
mod fork;
mod generation;
mod lent;
mod open_chunk;
mod output;
mod periodic;
#[cfg_attr(native, path = "linux/mod.rs")]
#[cfg_attr(not(native), path = "portable.rs")]
pub(crate) mod platform;
mod probe;
pub(crate) mod producer;
mod session;
mod settings;
mod snapshot;
#[cfg(any(native, feature = "tracing"))]
pub(crate) mod span_mark;
mod stack;
mod stack_pool;
mod store;
mod summary;
pub(crate) mod switchboard;
mod symbols;

/// The lock-free modules take these from their parent, so that tests can give them loom's.
mod atomics {
    pub(super) use std::sync::Mutex;
    pub(super) use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering, fence};
    pub(super) use std::thread::yield_now;
}

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};
use std::{fmt, fs, io};

use jfrkit_format_spec::__private::Record;

pub use builder::RecorderBuilder;
pub use capture::Capture;
pub use commit::{Timer, commit, is_enabled};
#[cfg(unix)]
pub(crate) use fork::watch_forks;
pub use probe::Probe;
pub use settings::{Period, Sampling, Settings};
pub use summary::Summary;

use self::builder::NO_LIMIT;
use self::drain::Request;
use self::dumps::SignalDump;
use self::ending::{Keeper, Notices};
use self::events::{ActiveRecording, ActiveSetting, DataLoss, ExpiredChunks, MonitorEnter, Shutdown, ThreadDump};
use self::files::Durability;
use self::output::Output;
use self::platform::heap::Unsampled;
use self::platform::{HeapSampler, Sampler};
use self::session::Session;
use self::snapshot::Snapshot;
use self::store::Store;
use self::switchboard::Claim;
use crate::error::{Error, Result};
use crate::sync::unpoisoned;

#[cfg(not(unix))]
pub(crate) fn watch_forks() {}

/// A running recording of this process: what any thread [commits](commit()), CPU samples and lock contention. One runs
/// at a time.
///
/// End it with [`stop`](Self::stop). Dropping it does the same, but can report a failure only on standard error, and so
/// does the end of the process. In a forked child it records nothing and its methods fail; the child can start a recorder
/// of its own.
///
/// ```
/// use jfrkit_encoder::{Event, Recorder};
///
/// #[derive(Event)]
/// #[jfr(name = "app.Ready")]
/// struct Ready {
///     port: u16,
/// }
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("app.jfr");
/// let recorder = Recorder::builder().start(&path)?;
/// jfrkit_encoder::commit(&Ready { port: 8080 });
/// let summary = recorder.stop()?;
/// assert!(path.exists() && summary.dropped_events() == 0);
/// # Ok::<(), jfrkit_encoder::Error>(())
/// ```
///
/// # Loss and errors
///
/// | When | What happens |
/// |---|---|
/// | More than `buffer_size` (32 MiB) of events wait to be written | Further events are dropped, and counted in `jdk.DataLoss` and `summary()`. With `lossless(true)`, the commit waits. |
/// | More than 4 MiB of distinct stacks wait to be written | New stacks are recorded as empty and `truncated`. With `lossless(true)`, the commit waits. |
/// | There is no room for a sample | It is counted in `jdk.CPUTimeSamplesLost` and `summary()`. |
/// | A chunk cannot be written | It is counted in `jdk.DataLoss`, and recording goes on. Each later `flush`, `dump` and `stop` does what it can, and returns the error. |
/// | The chunks' folder is deleted | It is created again, and the lost chunks are counted in `jdk.DataLoss`. |
/// | Two types have the same name, or a hook panics | That type or hook is left out, and `stop` returns the error. |
/// | The final file cannot be written | `stop` returns the error, and the folder stays. |
#[must_use = "the recording ends when this is dropped"]
pub struct Recorder {
    session: Arc<Session>,
    /// `None` once stopped.
    writer: Option<JoinHandle<()>>,
    sampler: Arc<Mutex<Option<Sampler>>>,
    /// `None` for a recording in memory, which has no keeper either.
    output: Option<Arc<Output>>,
    keeper: Option<Keeper>,
    claim: Claim,
}

impl Recorder {
    /// A recorder's options, all at their defaults.
    pub fn builder() -> RecorderBuilder {
        RecorderBuilder::new()
    }

    /// The one line in `main` that lets `JFRKIT_RECORD` switch recording on. See [`RecorderBuilder::start_from_env`].
    ///
    /// ```
    /// let _recorder = jfrkit_encoder::Recorder::from_env()?;
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn from_env() -> Result<Option<Self>> {
        Self::builder().start_from_env()
    }

    fn start(builder: RecorderBuilder, destination: Option<&Path>) -> Result<Self> {
        let RecorderBuilder {
            mut options,
            sampling,
            heap_interval,
            signal_dump,
            records_process,
            mut hooks,
            configured,
        } = builder;
        let (claim, _unsampled) = (Claim::new()?, Unsampled::new());
        // The program may change its directory later.
        let absolute = |path: &Path| std::path::absolute(path).map_err(Error::writing(path));
        options.panic_dump = options.panic_dump.as_deref().map(absolute).transpose()?;
        options.repository = options.repository.as_deref().map(absolute).transpose()?;
        let destination = destination.map(absolute).transpose()?;
        let notices = destination.is_some().then(|| Notices::new(signal_dump.as_ref().map(|it| it.0)));
        let signal = signal_dump.map(|(signal, path)| SignalDump::new(signal, absolute(&path)?)).transpose()?;

        let (sender, requests) = mpsc::channel();
        let (session, pools) = Session::new(claim.serial, options, sender);
        hooks.push(periodic::Hook::new(ThreadDump::info(), crate::sync::record_thread_dump_if_used));
        hooks.extend(records_process.then(platform::process_hooks).into_iter().flatten());
        let own = [
            ActiveRecording::info(),
            ActiveSetting::info(),
            DataLoss::info(),
            ExpiredChunks::info(),
            MonitorEnter::info(),
            Shutdown::info(),
        ];
        for info in own.into_iter().chain(hooks.iter().map(|hook| hook.info)).chain(configured) {
            session.declare(info)?;
        }
        dumps::install_panic_hook();

        let repository =
            destination.as_ref().map(|path| earlier::create_repository(path, &session.options)).transpose()?;
        let description = describe(&session, destination.as_deref());
        let (store, ticks) = (Arc::new(Mutex::new(Store::new(repository.clone()))), session.clock.now());
        let output = destination.clone().zip(repository).map(|(file, folder)| Output::new(file, folder, store.clone()));
        let (sampler, output) = (Arc::default(), output.map(Arc::new));
        let mut recorder = Self { session: session.clone(), writer: None, sampler, output, keeper: None, claim };
        recorder.claim.connect(Some(session.clone()));
        let started = sampling.fulfil(|sampling| recorder.start_sampling(sampling)).and_then(|_| {
            destination.iter().try_for_each(|path| earlier::make_way(path, &session.options))?;
            if let Some((output, notices)) = recorder.output.clone().zip(notices) {
                let recording =
                    ending::Recording { session: session.clone(), sampler: recorder.sampler.clone(), output };
                recorder.keeper = Some(Keeper::start(recording, notices)?);
            }
            let heap = heap_interval.fulfil(|interval| HeapSampler::start(session.clone(), interval))?;
            let start = drain::Start { session, pools, store, notices, heap, signal, hooks, description, ticks };
            spawn("writer", move || drain::run(start, requests))
        });
        match started {
            Ok(writer) => recorder.writer = Some(writer),
            Err(error) => {
                recorder.session.end();
                // It is empty, and the first error is the one to report.
                let _ = recorder.repository().map(fs::remove_dir);
                return Err(error);
            }
        }
        Ok(recorder)
    }

    /// What has been lost so far. It is cheap enough to read for each scrape of a metrics endpoint.
    pub fn summary(&self) -> Summary {
        Summary::of(&self.session)
    }

    /// The folder that holds the chunks until the recorder stops, unless it records into memory. It outlives a process
    /// that is killed, and its `.jfr` files, joined in name order, are then the recording.
    pub fn repository(&self) -> Option<&Path> {
        self.output.as_ref().map(|output| &*output.repository)
    }

    /// Starts the CPU-time sampler, or restarts it with other options. After a failure it is not running.
    ///
    /// It fails with [`Unsupported`](crate::ErrorKind::Unsupported) except on Linux for x86-64 and AArch64, and with
    /// [`Busy`](crate::ErrorKind::Busy) if other code handles `SIGPROF`.
    ///
    /// ```
    /// use jfrkit_encoder::{ErrorKind, Recorder, Sampling};
    ///
    /// let recorder = Recorder::builder().start_in_memory()?;
    /// match recorder.start_sampling(Sampling::Rate(500)) {
    ///     Err(error) if error.kind() == ErrorKind::Unsupported => eprintln!("no profile: {error}"),
    ///     other => other?,
    /// }
    /// recorder.stop_sampling();
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    ///
    /// # Limits
    ///
    /// - Its handler stays installed after it stops. A thread that blocks the signal gets no samples.
    /// - A wall-clock sample can make a system call fail with `EINTR`, and on older kernels a CPU sample rarely can. A
    ///   wait that is interrupted for the stack of a long entry is resumed, and its time limit starts again.
    /// - A new thread is found at its first commit, or within 20 ms (200 ms among thousands of threads). A thread that
    ///   exits sooner is not sampled, and a dump lacks the samples of that last interval.
    /// - If a thread never commits an event, only the first 15 bytes of its name are known.
    pub fn start_sampling(&self, sampling: Sampling) -> Result<()> {
        self.check_process()?;
        let (mut sampler, _unsampled) = (unpoisoned(&self.sampler), Unsampled::new());
        *sampler = None;
        *sampler = Some(Sampler::start(self.session.clone(), sampling)?);
        Ok(())
    }

    /// Stops the sampler, if it is running. Its samples stay in the recording.
    pub fn stop_sampling(&self) {
        if !self.session.is_inherited() {
            *unpoisoned(&self.sampler) = None;
        }
    }

    fn check_process(&self) -> Result<()> {
        match self.session.is_inherited() {
            true => Err(Error::invalid("this recorder belongs to the parent process: start one after the fork")),
            false => Ok(()),
        }
    }

    /// Returns once every event that was committed before the call is in the repository, where it outlives the
    /// process. If something has failed since the start, that failure is returned.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("app.jfr");
    /// let recorder = jfrkit_encoder::Recorder::builder().start(&path)?;
    /// recorder.flush()?;
    /// assert!(recorder.repository().unwrap().join("0000000000.jfr").exists());
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn flush(&self) -> Result<()> {
        self.ask(Request::Flush)?;
        self.session.check()
    }

    /// Writes all that is retained to a file, and goes on recording. If something has failed since the start, the file
    /// is still written, and that failure is returned.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("incident.jfr");
    /// let recorder = jfrkit_encoder::Recorder::builder().start_in_memory()?;
    /// recorder.dump(&path)?;
    /// assert!(path.exists());
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn dump(&self, path: impl AsRef<Path>) -> Result<()> {
        self.snapshot()?.save(path.as_ref())?;
        self.session.check()
    }

    /// As [`dump`](Self::dump), to any destination.
    ///
    /// ```
    /// let recorder = jfrkit_encoder::Recorder::builder().start_in_memory()?;
    /// let mut bytes = Vec::new();
    /// recorder.dump_to(&mut bytes)?;
    /// assert!(bytes.starts_with(b"FLR\0"));
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn dump_to(&self, mut out: impl Write) -> Result<()> {
        self.snapshot()?.write_to(&mut out).map_err(|error| Error::io("write the recording", error))?;
        self.session.check()
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let snapshot = self.ask(Request::Snapshot)?;
        if snapshot.is_empty() {
            self.session.check()?;
        }
        Ok(snapshot)
    }

    fn ask<T>(&self, request: impl FnOnce(mpsc::Sender<T>) -> Request) -> Result<T> {
        self.check_process()?;
        if producer::IS_WRITER_THREAD.get() {
            return Err(Error::invalid("a periodic hook cannot flush or dump: it runs on the thread that does that"));
        }
        let _unsampled = Unsampled::new();
        self.session.ask(request, Duration::MAX).ok_or_else(writer_died)
    }

    /// Ends the recording, writes its file and removes the repository. If something has failed since the start, what
    /// was saved is still written, and that failure is returned.
    pub fn stop(mut self) -> Result<Summary> {
        self.check_process()?;
        self.finish().map(|()| self.summary())
    }

    fn finish(&mut self) -> Result<()> {
        let _unsampled = Unsampled::new();
        self.stop_sampling();
        let Some(writer) = self.writer.take() else { return Ok(()) };
        // If the thread has died, joining it says so.
        let _ = self.session.requests.send(Request::Stop);
        let joined = writer.join();
        self.claim.connect(None);
        joined.map_err(|_| writer_died())?;
        self.warn_of_unmatched_names();
        self.output.iter().try_for_each(|output| output.write_for_good(&self.session, Durability::Synced))?;
        self.session.check_at_the_stop()
    }

    fn warn_of_unmatched_names(&self) {
        let catalogue = unpoisoned(&self.session.catalogue);
        let names = self.session.options.settings.keys().filter(|name| !catalogue.types.has(name));
        for name in std::collections::BTreeSet::from_iter(names) {
            dumps::say(format_args!(
                "settings were given for {name:?}, but the recording met no event type of that name"
            ));
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if self.session.is_inherited() {
            // The threads are not there to be joined, and the repository is the parent's.
            let sampler = std::mem::take(&mut self.sampler);
            std::mem::forget((self.writer.take(), self.keeper.take(), sampler, self.session.clone()));
            return;
        }
        if std::thread::panicking() {
            commit::commit_without_stack_trace(&Shutdown::PANIC);
        }
        self.finish().unwrap_or_else(dumps::say);
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("repository", &self.repository()).finish_non_exhaustive()
    }
}

/// How the names of the recorder's threads begin. They are left out of the samples of the heap and of the wall clock.
const OWN_THREADS: &str = "jfrkit-";

/// Returns once the thread runs. One that had yet to start at a stack overflow never would.
fn spawn<T: Send + 'static>(name: &str, run: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    let (starting, started) = mpsc::channel::<()>();
    let spawned = ending::without_ending_signals(|| {
        std::thread::Builder::new().name([OWN_THREADS, name].concat()).spawn(|| {
            platform::heap::ignore_this_thread();
            drop(starting);
            run()
        })
    });
    let _ = started.recv();
    spawned.map_err(|error| Error::io("start a thread", error))
}

fn writer_died() -> Error {
    Error::io("go on recording", io::Error::other("the writer thread has panicked"))
}

fn describe(session: &Session, destination: Option<&Path>) -> ActiveRecording {
    let millis = |span: Option<Duration>| span.and_then(|span| span.as_millis().try_into().ok()).unwrap_or(i64::MAX);
    ActiveRecording {
        id: session.serial.into(),
        name: "jfrkit".into(),
        // Recordings get passed around, so the folder is left out.
        destination: destination.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()),
        disk: destination.is_some(),
        max_age: millis(session.options.max_age),
        flush_interval: millis(Some(session.options.flush_interval)),
        max_size: Some(session.options.max_size())
            .filter(|&size| size != NO_LIMIT)
            .map_or(0, |size| size.try_into().unwrap_or(i64::MAX)),
        recording_start: millis(SystemTime::UNIX_EPOCH.elapsed().ok()),
        recording_duration: i64::MAX,
    }
}
