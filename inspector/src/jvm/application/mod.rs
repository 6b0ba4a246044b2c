//! Which code is the application's own, and so the code to blame.

mod evidence;
mod well_known;

use std::fmt;

use jfrkit_decoder::Object;

use self::evidence::Entry;
pub(crate) use self::evidence::Evidence;
pub(super) use self::well_known::{dispatches, is_rust};
use self::well_known::{family, is_glue, is_well_known, package};
pub(crate) use self::well_known::{is_platform, owner};
use super::stacks::{Frame, Origin, StackId, Stacks};
use crate::text::pattern::{Patterns, did_you_mean};

/// Code through which fewer of the like stacks are entered is taken for a library's.
const LEAST_SHARE_OF_ENTRIES: f64 = 0.05;

#[derive(Clone, Debug)]
pub(crate) enum Application {
    Named(Patterns),
    /// If this is empty, nothing pointed to the application, and all code counts that is not well known.
    Found(Vec<Root>),
}

/// One package or crate of the application, with all within it.
#[derive(Clone, Debug)]
pub(crate) struct Root {
    name: String,
    /// Whether `name` is a package inside well-known code, and not a whole [`owner`].
    is_inner: bool,
    reason: &'static str,
}

impl Root {
    fn of(method: &str, reason: &'static str) -> Self {
        let is_inner = is_well_known(method);
        Self { name: if is_inner { package(method) } else { owner(method) }.to_owned(), is_inner, reason }
    }

    fn holds(&self, method: &str) -> bool {
        if self.is_inner {
            return is_within(method, &self.name);
        }
        // The crates of a workspace commonly share their first word.
        let is_sibling = || is_rust(method) && !self.name.is_empty() && family(owner(method)) == family(&self.name);
        (owner(method) == self.name || is_sibling()) && !is_well_known(method)
    }
}

impl Application {
    /// The application that the patterns name or, without any, the one that the evidence points to.
    pub(crate) fn of(named: &Patterns, evidence: &Evidence) -> Self {
        if named.is_empty() { Self::Found(roots(evidence)) } else { Self::Named(named.clone()) }
    }

    pub(crate) fn holds(&self, frame: &Frame) -> bool {
        match self {
            // A profiler's native frames can be named too.
            Self::Named(patterns) => {
                matches!(frame.origin, Origin::Method | Origin::Native)
                    && names(patterns, &frame.name)
                    && !frame.is_process_entry()
            }
            Self::Found(_) if is_glue(frame) => false,
            Self::Found(roots) if roots.is_empty() => !is_well_known(&frame.name),
            Self::Found(roots) => roots.iter().any(|root| root.holds(&frame.name)),
        }
    }

    /// The innermost frame of a stack that is the application's.
    pub(crate) fn site<'s>(&self, stacks: &'s Stacks, stack: StackId) -> Option<&'s Frame> {
        stacks.frames_of(stack).rev().find(|frame| self.holds(frame))
    }

    /// A warning for each pattern that names none of `frames`.
    pub(crate) fn unmatched<'a>(&self, frames: impl Iterator<Item = &'a Frame> + Clone) -> Vec<String> {
        let Self::Named(patterns) = self else { return Vec::new() };
        let unmatched =
            patterns.iter().filter(|pattern| !frames.clone().any(|frame| pattern_names(pattern, &frame.name)));
        let hint = |pattern| did_you_mean(pattern, frames.clone().map(|frame| owner(&frame.name)));
        unmatched.map(|pattern| format!("no method matches the application `{pattern}`{}", hint(pattern))).collect()
    }
}

/// Says what was taken, and why.
impl fmt::Display for Application {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = |root: &Root| match root.name.as_str() {
            "" => format!("the default package ({})", root.reason),
            name => format!("{name} ({})", root.reason),
        };
        match self {
            Self::Named(patterns) => f.write_str(&Vec::from_iter(patterns.iter()).join(", ")),
            Self::Found(roots) if roots.is_empty() => f.write_str("all code but the platform and well-known libraries"),
            Self::Found(roots) => f.write_str(&Vec::from_iter(roots.iter().map(root)).join(", ")),
        }
    }
}

impl serde::Serialize for Application {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Whether one of the patterns names the method, or a package, class or crate that holds it.
pub(crate) fn names(patterns: &Patterns, method: &str) -> bool {
    patterns.iter().any(|pattern| pattern_names(pattern, method))
}

fn pattern_names(pattern: &str, method: &str) -> bool {
    let scope = pattern.trim_end_matches(['*', '.', ':']);
    Patterns::matches(pattern, method)
        || is_within(method, scope)
        || (is_rust(method) && Patterns::matches(scope, owner(method)))
}

fn is_within(method: &str, scope: &str) -> bool {
    method.trim_start_matches('<').strip_prefix(scope).is_some_and(|rest| rest.starts_with(['.', ':', '$']))
}

/// The application as the JDK's views take it: the bootstrap loader did not load the method or, where loaders are not
/// recorded, it is not in the platform's packages.
pub(crate) fn is_outside_the_jdk(method: &Object<'_>) -> bool {
    if let Some(loader) = method.get("type.classLoader").and_then(|loader| loader.as_object()) {
        return loader.get("type").is_some_and(|class| !class.is_null());
    }
    !is_platform(&method.get("type.name").and_then(|class| class.as_str()).unwrap_or_default().replace('/', "."))
}

fn roots(evidence: &Evidence) -> Vec<Root> {
    let mains = evidence
        .mains
        .iter()
        .map(|main| Root::of(main, if is_rust(main) { "the program's crate" } else { "main class" }));
    let benchmarks = evidence.benchmarks.iter().map(|method| Root::of(method, "JMH benchmark"));
    let events =
        evidence.events.iter().map(|name| Root { name: name.clone(), is_inner: false, reason: "its event types" });
    // A name alone proves nothing: an event type can be called anything, and a main class may only start threads.
    let has_run = |root: &Root| root.is_inner || evidence.ran.contains_key(&root.name);
    let mut roots = Vec::new();
    mains.chain(benchmarks).chain(events).filter(has_run).for_each(|root| add(&mut roots, root));

    let only_starts = |root: &Root| !root.is_inner && evidence.ran.get(&root.name) == Some(&false);
    let is_settled = !roots.iter().all(only_starts);
    let started = roots.iter().filter(|_| !is_settled).filter_map(|root| {
        let callees = evidence.calls.iter().filter(|((caller, _), _)| *caller == root.name);
        let ((_, callee), _) = callees.max_by_key(|&(_, stacks)| stacks)?;
        Some(Root { name: callee.clone(), is_inner: false, reason: "called by main" })
    });
    for root in Vec::from_iter(started) {
        add(&mut roots, root);
    }

    add_entries(evidence, Entry::Request, "handles requests", &mut roots);
    for (entry, reason) in [(Entry::Framework, "called by a framework"), (Entry::Thread, "threads start in it")] {
        if roots.iter().all(only_starts) {
            add_entries(evidence, entry, reason, &mut roots);
        }
    }
    roots
}

/// Adds the code that is entered in this way. Code that others call more than it calls them is a library, and code that
/// leads to what is already known for the application's is a framework.
fn add_entries(evidence: &Evidence, entry: Entry, reason: &'static str, roots: &mut Vec<Root>) {
    let entered = || {
        evidence.entries.iter().filter(move |((how, _), _)| *how == entry).map(|((_, name), &stacks)| (name, stacks))
    };
    let all: u64 = entered().map(|(_, stacks)| stacks).sum();
    let known = roots.len();
    let callers =
        Vec::from_iter(roots.iter().map(|root| root.name.clone()).chain(entered().map(|(name, _)| name.clone())));
    for (name, _) in entered().filter(|&(_, stacks)| stacks as f64 >= LEAST_SHARE_OF_ENTRIES * all as f64) {
        let is_library = callers.iter().any(|caller| evidence.calls(caller, name) > evidence.calls(name, caller));
        let is_framework = callers[..known].iter().any(|root| evidence.calls(name, root) > 0);
        if !is_library && !is_framework {
            add(roots, Root { name: name.clone(), is_inner: false, reason });
        }
    }
}

fn add(roots: &mut Vec<Root>, root: Root) {
    if roots.iter().all(|known| known.name != root.name) {
        roots.push(root);
    }
}
