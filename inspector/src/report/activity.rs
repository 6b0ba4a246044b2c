//! What threads were seen to do, in one form for samples and for events.

use foldhash::HashMap;

use super::signal::{Axis, Span, length, overlap};
use crate::ids::ById;
use crate::jvm::application::{Application, is_platform};
use crate::jvm::occurrences::{Occurrence, What};
use crate::jvm::samples::{Kind, Sample, SampleSet, Unit};
use crate::jvm::stacks::{FrameId, Origin, StackId, Stacks, ThreadId};
use crate::jvm::waits;

/// What a sample is taken to stand for if the recording does not say: the JVM's default period.
const ASSUMED_PERIOD_SECONDS: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Doing {
    Running,
    /// Computing in native code, as in compression, where the JVM's CPU samples do not reach.
    RunningNative,
    /// A sample of a thread in a system call. It shows that the code ran, and not for how long.
    InSystemCall,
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
    pub(super) const WAITS: [Self; 7] = [
        Self::HoldingExecutor,
        Self::AwaitingLock,
        Self::AwaitingResource,
        Self::Sleeping,
        Self::AwaitingPeer,
        Self::AwaitingFile,
        Self::Stalled,
    ];

    /// As in "the thread was …".
    pub(super) fn words(self) -> &'static str {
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

/// One or more like samples or events.
#[derive(Clone, Debug)]
pub(super) struct Activity {
    pub(super) doing: Doing,
    pub(super) stack: StackId,
    pub(super) is_cut: bool,
    /// The first of the stack's [own frames](Code::own).
    pub(super) site: Option<FrameId>,
    /// A class, a peer or a file.
    pub(super) subject: Option<FrameId>,
    pub(super) thread: ThreadId,
    pub(super) other_thread: Option<i64>,
    pub(super) span: Span,
    /// Seconds or, for allocation, bytes. What has neither weighs its count.
    pub(super) weight: f64,
    pub(super) count: f64,
}

impl Activity {
    /// The fraction of it that falls within `span`.
    pub(super) fn share_in(&self, span: &Span) -> f64 {
        match length(&self.span) {
            0.0 => f64::from(span.contains(&self.span.start)),
            whole => overlap(&self.span, span) / whole,
        }
    }
}

/// What is known of a stack.
pub(super) struct Code {
    /// The frames that could be blamed, innermost first: the application's or, without any, those of libraries, or else
    /// the JDK's.
    pub(super) own: Vec<FrameId>,
    pub(super) is_of_the_application: bool,
    pub(super) handles_a_request: bool,
    pub(super) is_a_pools_task: bool,
    /// A pool's thread between two tasks.
    pub(super) awaits_a_task: bool,
    is_the_recorders: bool,
}

/// What each frame says of a stack that has it, worked out once.
#[derive(Clone, Copy, Default)]
struct Role {
    /// 2 for the application's, 1 for a library's and 0 for the platform's.
    nearness: Option<u8>,
    handles_a_request: bool,
    runs_tasks: bool,
    awaits_a_task: bool,
    is_the_recorders: bool,
}

impl Role {
    fn or(self, other: Self) -> Self {
        Self {
            nearness: self.nearness.max(other.nearness),
            handles_a_request: self.handles_a_request | other.handles_a_request,
            runs_tasks: self.runs_tasks | other.runs_tasks,
            awaits_a_task: self.awaits_a_task | other.awaits_a_task,
            is_the_recorders: self.is_the_recorders | other.is_the_recorders,
        }
    }
}

const APPLICATION: u8 = 2;

pub(super) fn read_code(stacks: &Stacks, application: &Application) -> ById<StackId, Code> {
    let roles = stacks.frames.values().map(|frame| Role {
        nearness: match frame.origin {
            _ if frame.makes_a_throwable() => None,
            _ if application.holds(frame) => Some(APPLICATION),
            Origin::Method if !is_platform(&frame.name) => Some(1),
            Origin::Method | Origin::Native if !waits::is_waiting_code(&frame.name) => Some(0),
            _ => None,
        },
        handles_a_request: frame.handles_a_request(),
        runs_tasks: frame.runs_tasks(),
        awaits_a_task: waits::awaits_a_task(frame),
        is_the_recorders: frame.is_recorder_at_work(),
    });
    stacks.stacks.values().map(|stack| {
        let all = stack.iter().fold(Role::default(), |all, &frame| all.or(roles[frame]));
        let nearest = all.nearness;
        let own = stack.iter().rev().copied().filter(|&frame| nearest.is_some() && roles[frame].nearness == nearest);
        Code {
            own: own.collect(),
            is_of_the_application: nearest == Some(APPLICATION),
            handles_a_request: all.handles_a_request,
            is_a_pools_task: all.runs_tasks,
            awaits_a_task: all.awaits_a_task,
            is_the_recorders: all.is_the_recorders,
        }
    })
}

/// Makes activities of samples and occurrences whose ids are those of `stacks`. The recorder's own work makes none.
pub(super) struct Classifier<'a> {
    pub(super) stacks: &'a Stacks,
    pub(super) code: &'a ById<StackId, Code>,
    pub(super) application: &'a Application,
    pub(super) axis: &'a Axis,
    pub(super) verdicts: HashMap<(What, StackId, Option<FrameId>), Doing>,
}

impl Classifier<'_> {
    fn activity(&self, doing: Doing, sample: &Sample, end: i64, weight: f64) -> Option<Activity> {
        let code = &self.code[sample.stack];
        (!code.is_the_recorders).then(|| Activity {
            doing,
            stack: sample.stack,
            is_cut: sample.is_cut,
            site: code.own.first().copied(),
            subject: sample.class,
            thread: sample.thread,
            other_thread: None,
            span: self.axis.seconds(sample.time)..self.axis.seconds(end),
            weight,
            count: sample.amount.samples as f64,
        })
    }

    pub(super) fn of_samples(&self, set: &SampleSet) -> impl Iterator<Item = Activity> {
        let (doing, scale) = match (set.kind, set.unit) {
            (Kind::Cpu, Unit::Nanoseconds) => (Doing::Running, 1e-9),
            (Kind::Cpu, _) => (Doing::Running, ASSUMED_PERIOD_SECONDS),
            (Kind::Allocation, _) => (Doing::Allocating, 1.0),
            _ => (Doing::Throwing, 1.0),
        };
        set.samples.iter().filter_map(move |it| self.activity(doing, it, it.time, it.amount.weight as f64 * scale))
    }

    pub(super) fn of_occurrence(
        &mut self,
        Occurrence { what, sample, end, other_thread }: &Occurrence,
    ) -> Option<Activity> {
        let key = (*what, sample.stack, sample.class);
        let doing = self.verdicts.get(&key).copied().unwrap_or_else(|| self.doing(*what, sample));
        self.verdicts.insert(key, doing);
        let scale = match what {
            What::InNative => ASSUMED_PERIOD_SECONDS,
            _ if what.lasts() => 1e-9,
            _ => 1.0,
        };
        let activity = self.activity(doing, sample, *end, sample.amount.weight as f64 * scale)?;
        Some(Activity { other_thread: *other_thread, ..activity })
    }

    fn doing(&self, what: What, sample: &Sample) -> Doing {
        let frames = Vec::from_iter(self.stacks.stacks[sample.stack].iter().map(|&frame| &self.stacks.frames[frame]));
        let class = sample.class.map_or("", |class| &self.stacks.frames[class].name);
        let code = &self.code[sample.stack];
        let has_left_the_runtime = || frames.iter().any(|frame| frame.name.contains("block_in_place"));
        match what {
            What::MonitorEnter | What::Park if code.awaits_a_task => Doing::Idle,
            What::MonitorEnter => Doing::AwaitingLock,
            What::Park if waits::is_lock_class(class) && !waits::is_semaphore(class) => Doing::AwaitingLock,
            _ if sample.may_be_idle && waits::is_idle(&frames, sample, self.application) => Doing::Idle,
            // A virtual thread parks inside its I/O, which has an event of its own.
            What::Park if frames.iter().any(|frame| frame.name.starts_with("sun.nio.ch.")) => Doing::InSystemCall,
            What::Park if class.is_empty() => Doing::Sleeping,
            What::Park | What::MonitorWait => Doing::AwaitingResource,
            What::Sleep => Doing::Sleeping,
            // A server's thread that waits for the next request on a connection.
            What::Socket if !code.is_of_the_application && !sample.is_cut => Doing::Idle,
            What::Socket => Doing::AwaitingPeer,
            // Standard input and pipes have no path, and are read to wait for the next line.
            What::File if sample.class.is_none() && frames.iter().any(|frame| frame.name.ends_with(".read")) => {
                Doing::Idle
            }
            What::File => Doing::AwaitingFile,
            What::LongEntry if frames.iter().any(|frame| frame.polls_tasks()) && !has_left_the_runtime() => {
                Doing::HoldingExecutor
            }
            // Off an executor's thread, a long entry into a span holds up no other task.
            What::LongEntry => Doing::InSystemCall,
            What::Pinned => Doing::Pinned,
            What::Stall => Doing::Stalled,
            What::ExplicitGc => Doing::CallingGc,
            What::InNative if frames.last().is_some_and(|top| waits::blocks_in_native(top)) => Doing::InSystemCall,
            What::InNative => Doing::RunningNative,
            What::ThreadStart => Doing::StartingThread,
            What::OldObject => Doing::Surviving,
        }
    }
}
