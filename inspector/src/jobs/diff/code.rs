//! Stacks reduced to the application's own methods, which are those that a commit can have changed.

use super::config::Config;
use super::run::{Run, Runs};
use super::tuning::NEARLY_ALL;
use crate::ids::ById;
use crate::jvm::application::Application;
use crate::jvm::stacks::{Frame, FrameId, Origin, StackId, Stacks};

const MOST_CALLERS: usize = 12;

pub(super) struct Code<'a> {
    pub(super) stacks: &'a Stacks,
    /// By stack, outermost first. It is empty for a stack that is not compared.
    paths: ById<StackId, Box<[FrameId]>>,
    own: ById<FrameId, bool>,
    ignored: ById<FrameId, bool>,
    /// By frame: whether the base and the head have it in any profile.
    seen: ById<FrameId, [bool; 2]>,
}

impl<'a> Code<'a> {
    pub(super) fn new(stacks: &'a Stacks, runs: Runs<'_>, config: &Config, application: &Application) -> Self {
        let each_frame = |test: &dyn Fn(&Frame) -> bool| stacks.frames.values().map(test);
        let own = each_frame(&|frame| config.is_application(frame, application));
        let visible = each_frame(&|frame| frame.origin != Origin::Hidden && !frame.is_process_entry());
        let is_recorders_class = |frame: &Frame| frame.origin == Origin::Label && frame.is_of_the_recorder();
        let ignored = each_frame(&|frame| config.ignore.methods.has_frame(frame) || is_recorders_class(frame));
        let recorder = each_frame(&Frame::is_recorder_at_work);
        let (harness, measured) = (each_frame(&Frame::is_of_a_harness), each_frame(&Frame::is_benchmark_loop));
        let is_benchmark = stacks.frames.values().iter().any(Frame::is_benchmark_loop);
        let path = |stack: StackId| {
            let has = |marks: &ById<FrameId, bool>| stacks.of(stack).any(|frame| marks[frame]);
            let is_set_up = is_benchmark && has(&harness) && !has(&measured);
            if has(&ignored) || has(&recorder) || is_set_up {
                return Box::default();
            }
            // With no application frame, as in a pool thread or a stack that was cut short, the library's must do.
            let kept = if has(&own) { &own } else { &visible };
            let mut path = Vec::from_iter(stacks.of(stack).filter(|&frame| kept[frame]));
            // Samples slip between an inlined closure and its function, and people look for the function.
            path.dedup_by(|inner, outer| stacks.frames[*inner].is_closure_in(&stacks.frames[*outer]));
            if path.iter().any(|&frame| stacks.frames[frame].is_of_the_recorder()) {
                Box::default()
            } else {
                path.into()
            }
        };
        let mut seen = own.map(|_| [false; 2]);
        for (side, runs) in runs.sides().into_iter().enumerate() {
            for sample in runs.iter().flat_map(Run::samples) {
                stacks.of(sample.stack).for_each(|frame| seen[frame][side] = true);
            }
        }
        let paths = stacks.stacks.map(path);
        Self { stacks, seen, paths, own, ignored }
    }

    pub(super) fn path(&self, stack: StackId) -> &[FrameId] {
        &self.paths[stack]
    }

    pub(super) fn compares(&self, stack: StackId, class: Option<FrameId>) -> bool {
        !self.path(stack).is_empty() && !class.is_some_and(|class| self.ignored[class])
    }

    /// Whether one side shows no sign of running the method.
    pub(super) fn is_new_or_gone(&self, method: FrameId) -> bool {
        self.seen[method].contains(&false)
    }

    pub(super) fn class(&self, method: FrameId) -> &str {
        self.stacks.frames[method].name.rsplit_once('.').map_or("", |(class, _)| class)
    }

    pub(super) fn name(&self, frame: FrameId) -> String {
        self.stacks.frames[frame].name.to_string()
    }

    /// The application method that `method` calls in this stack. Of a recursion, the innermost call counts.
    pub(super) fn callee(&self, stack: StackId, method: FrameId) -> Option<FrameId> {
        let path = self.path(stack);
        path.get(path.iter().rposition(|&frame| frame == method)? + 1).copied()
    }

    /// The application method that calls `method` in this stack. Of a recursion, the outermost call counts.
    pub(super) fn caller(&self, stack: StackId, method: FrameId) -> Option<FrameId> {
        let path = self.path(stack);
        path.get(path.iter().position(|&frame| frame == method)?.checked_sub(1)?).copied()
    }

    /// The library call that the application's innermost frame in this stack makes.
    pub(super) fn library_call(&self, stack: StackId) -> Option<FrameId> {
        let innermost = self.stacks.of(stack).rfind(|&frame| self.own[frame])?;
        self.stacks.callee(stack, innermost)
    }
}

/// Follows the largest part of a change outwards from `method`, and gives the callers on the way, nearest first.
/// Each site is a stack with what it adds to the change.
pub(super) fn callers(code: &Code<'_>, mut method: FrameId, mut sites: Vec<(StackId, f64)>) -> Vec<String> {
    let mut callers = Vec::new();
    while callers.len() < MOST_CALLERS {
        let by_caller = sites.iter().map(|&(stack, change)| (code.caller(stack, method), change));
        let Some((Some(caller), _)) = largest(by_caller) else { break };
        sites.retain(|&(stack, _)| code.caller(stack, method) == Some(caller));
        callers.push(code.name(caller));
        method = caller;
    }
    callers
}

/// The methods that have nearly all of a change within them, innermost first. Sites are as for [`callers`].
pub(super) fn methods_around(code: &Code<'_>, mut sites: Vec<(StackId, f64)>) -> Vec<String> {
    let (least, mut methods) = (NEARLY_ALL * sites.iter().map(|site| site.1).sum::<f64>(), Vec::new());
    loop {
        let at_depth = |stack| code.path(stack).get(methods.len()).copied().filter(|&frame| code.own[frame]);
        let chief = largest(sites.iter().map(|&(stack, change)| (at_depth(stack), change)));
        let Some((Some(method), _)) = chief.filter(|&(_, change)| change >= least) else { break };
        sites.retain(|&(stack, _)| at_depth(stack) == Some(method));
        methods.push(method);
    }
    methods.into_iter().rev().take(MOST_CALLERS).map(|method| code.name(method)).collect()
}

/// The key whose values have the largest sum, with that sum.
pub(super) fn largest<K: Ord>(values: impl Iterator<Item = (K, f64)>) -> Option<(K, f64)> {
    let mut sums = std::collections::BTreeMap::new();
    values.for_each(|(key, value)| *sums.entry(key).or_insert(0.0) += value);
    sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))
}
