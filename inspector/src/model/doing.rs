//! What a thread was doing in an activity. This is the one place that says who is idle.

use foldhash::HashMap;

use super::activity::Activity;
use super::code::Code;
use crate::ids::ById;
use crate::jvm::source::Source;
use crate::jvm::stacks::{Frame, FrameId, Origin, StackId, Stacks};
use crate::jvm::waits::{self, Manner, Want};

/// A library's own thread waits for work within this many frames of its start. A request has gone through more before
/// it waits for a connection.
const FRAMES_OF_A_BACKGROUND_LOOP: usize = 8;
/// A `main` method that stays this long in one of these calls only keeps the process alive.
pub(super) const LONG_WAIT_NANOS: u64 = 5_000_000_000;
const AWAITING_THE_END: [&str; 6] =
    ["Thread.join", "Thread.sleep", "CountDownLatch.await", ".awaitTermination", "DefaultPromise.await", "Object.wait"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Doing {
    Running,
    /// Computing in native code, as in compression, where the JVM's CPU samples do not reach.
    RunningNative,
    /// A sample of a thread that reads or writes, outside the calls that have events of their own.
    InSystemCall,
    /// Something that lies within, or around, what other events tell of.
    Overlapping,
    Allocating,
    Throwing,
    /// Waiting for work.
    Idle,
    AwaitingLock,
    /// Waiting for what another thread has or does: a connection, a permit, a result or room in a queue.
    AwaitingResource,
    Sleeping,
    AwaitingPeer,
    AwaitingFile,
    Pinned,
    /// Staying in one span on a thread of an async runtime, which meanwhile polls no other task.
    HoldingExecutor,
    Stalled,
    CallingGc,
    StartingThread,
    /// An object that is still alive was allocated.
    Surviving,
}

impl Doing {
    pub(crate) const WAITS: [Self; 7] = [
        Self::HoldingExecutor,
        Self::AwaitingLock,
        Self::AwaitingResource,
        Self::Sleeping,
        Self::AwaitingPeer,
        Self::AwaitingFile,
        Self::Stalled,
    ];

    /// As in "the thread was …".
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Running | Self::RunningNative | Self::Allocating | Self::Throwing => "running",
            Self::AwaitingLock => "waiting for a lock",
            Self::Sleeping => "sleeping",
            Self::AwaitingPeer => "waiting for a peer",
            Self::AwaitingFile => "waiting for a file",
            Self::InSystemCall => "in a system call",
            _ => "waiting",
        }
    }
}

/// For activities whose ids are those of `stacks`.
pub(crate) struct Classifier<'a> {
    pub(crate) stacks: &'a Stacks,
    pub(crate) code: &'a ById<StackId, Code>,
    verdicts: HashMap<(Source, StackId, Option<FrameId>, [bool; 2]), Doing>,
}

impl<'a> Classifier<'a> {
    pub(crate) fn new(stacks: &'a Stacks, code: &'a ById<StackId, Code>) -> Self {
        Self { stacks, code, verdicts: HashMap::default() }
    }

    /// What the thread spent a long entry into a span on, unless it computed, which samples tell of.
    pub(crate) fn wait_in_entry(&mut self, entry: &Activity) -> Option<Doing> {
        let frames = self.stacks.frames_of(entry.stack).rev();
        let frames = frames.take_while(|frame| !frame.runs_tasks());
        match waits::manner_of(frames.clone())? {
            Manner::Lock => Some(self.doing(entry)),
            Manner::Signal | Manner::Sleep => Some(Doing::Sleeping),
            // `std::io` also writes into memory.
            Manner::OtherIo if !frames.clone().any(|frame| frame.name.contains("std::sys::")) => None,
            Manner::Listen | Manner::Read | Manner::OtherIo => Some(Doing::InSystemCall),
        }
    }

    /// The frame to blame for an activity in which the thread was `doing` this, and what it was about.
    pub(crate) fn site_and_subject(&self, activity: &Activity, doing: Doing) -> [Option<FrameId>; 2] {
        let code = &self.code[activity.stack];
        let own = code.own.first().copied();
        match (activity.source, doing) {
            // The subject is the span, which does not name the lock. In a release build the task's own code is often
            // inlined into the runtime's, and only the span tells of it.
            (Source::LongEntry, Doing::AwaitingLock) => {
                [if code.is_of_the_application { own } else { activity.subject }, None]
            }
            _ => [own, activity.subject],
        }
    }

    pub(crate) fn doing(&mut self, activity: &Activity) -> Doing {
        use Source::*;
        match activity.source {
            CpuTime | Java | DatadogCpu | Timer | Running | WallRunning => Doing::Running,
            AllocationSample | RustAllocation | NewTlab | OutsideTlab | DatadogAllocation => Doing::Allocating,
            Malloc | DatadogMalloc => Doing::Allocating,
            Exception | Error => Doing::Throwing,
            OldObject | LiveObject | DatadogLiveObject | RustLive | Unfreed => Doing::Surviving,
            Pinned => Doing::Pinned,
            Stall => Doing::Stalled,
            ExplicitGc => Doing::CallingGc,
            ThreadStart => Doing::StartingThread,
            Chosen => Doing::Overlapping,
            _ => {
                let is_long = activity.amount.greatest >= LONG_WAIT_NANOS;
                let key = (activity.source, activity.stack, activity.subject, [activity.is_cut, is_long]);
                *self.verdicts.entry(key).or_insert_with(|| {
                    let frames = self.stacks.frames_of(activity.stack).rev();
                    let subject = activity.subject.map(|subject| &*self.stacks.frames[subject].name);
                    let code = &self.code[activity.stack];
                    Wait { frames: frames.collect(), code, subject, is_cut: activity.is_cut, is_long }
                        .doing(activity.source)
                })
            }
        }
    }
}

/// A wait, or a sample of a thread that may be waiting.
struct Wait<'a> {
    /// Innermost first.
    frames: Vec<&'a Frame>,
    code: &'a Code,
    subject: Option<&'a str>,
    is_cut: bool,
    is_long: bool,
}

impl Wait<'_> {
    fn has(&self, part: &str) -> bool {
        self.frames.iter().any(|frame| frame.name.contains(part))
    }

    fn doing(&self, source: Source) -> Doing {
        use Source::*;
        let shown = || waits::manner_of(self.frames.iter().copied().take_while(|frame| !frame.runs_tasks()));
        let manner = match source {
            Monitor => Manner::Lock,
            Park if !self.subject.is_some_and(waits::is_semaphore) => Manner::Lock,
            // A virtual thread parks inside its I/O, which has an event of its own.
            OtherPark if self.has("sun.nio.ch.Poller.") => return Doing::Overlapping,
            OtherPark if self.subject.is_none() => Manner::Sleep,
            Park | OtherPark | MonitorWait => Manner::Signal,
            Sleep => Manner::Sleep,
            SocketRead => Manner::Read,
            // Standard input and pipes have no path, and are read to wait for the next line.
            FileRead if self.subject.is_none() && self.has("InputStream.read") => return Doing::Idle,
            SocketWrite | FileRead | FileWrite | FileForce => Manner::OtherIo,
            // Our own locks have an event, which knows more.
            LongEntry if self.has("jfrkit_encoder::sync::") && shown() == Some(Manner::Lock) => {
                return Doing::Overlapping;
            }
            LongEntry if shown() == Some(Manner::Lock) => Manner::Lock,
            LongEntry if self.frames.iter().any(|it| it.polls_tasks()) && !self.has("block_in_place") => {
                return Doing::HoldingExecutor;
            }
            // Off an executor's thread, a long entry into a span holds up no other task.
            LongEntry => return Doing::Overlapping,
            Native if !self.frames.first().is_some_and(|top| waits::blocks_in_native(top)) => {
                return Doing::RunningNative;
            }
            Native => shown().filter(|it| !matches!(it, Manner::Lock | Manner::Signal)).unwrap_or(Manner::OtherIo),
            // These do not say whether the thread slept.
            DatadogWall | RustWall => match shown().filter(|&it| it != Manner::OtherIo || self.has("write")) {
                Some(manner) => manner,
                None => return Doing::Running,
            },
            _ => shown().unwrap_or(Manner::Signal),
        };
        match (manner, source) {
            _ if self.is_idle(manner) => Doing::Idle,
            (Manner::Lock, _) => Doing::AwaitingLock,
            (Manner::Signal, _) => Doing::AwaitingResource,
            (Manner::Sleep, _) => Doing::Sleeping,
            (_, SocketRead | SocketWrite) => Doing::AwaitingPeer,
            (_, FileRead | FileWrite | FileForce) => Doing::AwaitingFile,
            _ => Doing::InSystemCall,
        }
    }

    /// Whether the thread has no work to do.
    fn is_idle(&self, manner: Manner) -> bool {
        let is_known = !self.is_cut && self.frames.iter().any(|frame| frame.origin != Origin::Label);
        match manner {
            // This holds for a lock too: threads without a task contend for that of their queue.
            _ if self.code.awaits_a_task || self.frames.iter().any(|frame| waits::keeps_a_server_alive(frame)) => true,
            Manner::Listen => !self.code.handles_a_request,
            Manner::Lock | Manner::OtherIo => false,
            // A server's thread that waits for the next request on a connection.
            Manner::Read => is_known && !self.code.is_of_the_application,
            Manner::Signal | Manner::Sleep => is_known && self.awaits_work(),
        }
    }

    fn awaits_work(&self) -> bool {
        let beyond_the_jdk = self.frames.iter().filter(|it| it.is_beyond_the_jdk());
        let (beyond_the_jdk, is_main) =
            (beyond_the_jdk.count(), self.frames.iter().any(|it| it.name.ends_with(".main")));
        // A thread of the application's that only takes from a queue. A pool's task that does so may lack a resource.
        let takes = self.code.want == Some(Want::Item);
        match self.code.is_of_the_application {
            false => beyond_the_jdk <= FRAMES_OF_A_BACKGROUND_LOOP,
            true if is_main => self.is_long && AWAITING_THE_END.iter().any(|call| self.has(call)),
            true => beyond_the_jdk == 1 && takes && !self.code.is_a_pools_task,
        }
    }
}
