//! What a stack says of the work that it does, and which of its frames can be blamed.

use crate::ids::ById;
use crate::jvm::application::{Application, is_platform};
use crate::jvm::stacks::{Frame, FrameId, Origin, StackId, Stacks};
use crate::jvm::waits::{self, Want};

/// What is known of a stack.
pub(crate) struct Code {
    /// The frames that could be blamed, innermost first: the application's or, without any, those of libraries, or else
    /// the JDK's.
    pub(crate) own: Vec<FrameId>,
    pub(crate) is_of_the_application: bool,
    pub(crate) handles_a_request: bool,
    pub(crate) is_a_pools_task: bool,
    /// A pool's thread between two tasks.
    pub(crate) awaits_a_task: bool,
    pub(crate) is_the_recorders: bool,
    pub(crate) is_on_an_event_loop: bool,
    /// If it waits for other threads, and the stack says for what.
    pub(crate) want: Option<Want>,
}

/// What each frame says of a stack that has it, worked out once.
#[derive(Clone, Copy, Default)]
struct Role {
    nearness: Option<u8>,
    handles_a_request: bool,
    runs_tasks: bool,
    awaits_a_task: bool,
    is_the_recorders: bool,
    is_an_event_loop: bool,
    want: Option<Want>,
}

impl Role {
    fn or(self, other: Self) -> Self {
        Self {
            nearness: self.nearness.max(other.nearness),
            handles_a_request: self.handles_a_request | other.handles_a_request,
            runs_tasks: self.runs_tasks | other.runs_tasks,
            awaits_a_task: self.awaits_a_task | other.awaits_a_task,
            is_the_recorders: self.is_the_recorders | other.is_the_recorders,
            is_an_event_loop: self.is_an_event_loop | other.is_an_event_loop,
            want: self.want.into_iter().chain(other.want).min(),
        }
    }
}

/// How near a frame is to the application.
const APPLICATION: u8 = 2;
const LIBRARY: u8 = 1;
const PLATFORM: u8 = 0;

fn nearness(frame: &Frame, application: &Application) -> Option<u8> {
    match frame.origin {
        _ if frame.makes_a_throwable() => None,
        _ if application.holds(frame) => Some(APPLICATION),
        Origin::Method if !is_platform(&frame.name) => Some(LIBRARY),
        Origin::Method | Origin::Native if !waits::is_waiting_code(&frame.name) => Some(PLATFORM),
        _ => None,
    }
}

/// As [`Code::own`], for the methods of a thread in a dump.
pub(crate) fn own_methods(methods: &[String], application: &Application) -> Vec<String> {
    let frames = Vec::from_iter(methods.iter().map(|name| Frame::method(name)));
    let nearest = frames.iter().filter_map(|frame| nearness(frame, application)).max();
    let own = frames.iter().filter(|frame| nearest.is_some() && nearness(frame, application) == nearest);
    own.map(|frame| frame.name.to_string()).collect()
}

pub(crate) fn read_code(stacks: &Stacks, application: &Application) -> ById<StackId, Code> {
    let roles = stacks.frames.values().map(|frame| Role {
        nearness: nearness(frame, application),
        handles_a_request: frame.handles_a_request(),
        runs_tasks: frame.runs_tasks(),
        awaits_a_task: waits::awaits_a_task(frame),
        is_the_recorders: frame.is_recorder_at_work(),
        is_an_event_loop: frame.is_an_event_loop(),
        want: waits::want_of(frame),
    });
    stacks.stacks.map(|stack| {
        let all = stacks.of(stack).fold(Role::default(), |all, frame| all.or(roles[frame]));
        let nearest = all.nearness;
        let own = stacks.of(stack).rev().filter(|&frame| nearest.is_some() && roles[frame].nearness == nearest);
        Code {
            own: own.collect(),
            is_of_the_application: nearest == Some(APPLICATION),
            handles_a_request: all.handles_a_request,
            is_a_pools_task: all.runs_tasks,
            awaits_a_task: all.awaits_a_task,
            is_the_recorders: all.is_the_recorders,
            is_on_an_event_loop: all.is_an_event_loop,
            want: all.want,
        }
    })
}
