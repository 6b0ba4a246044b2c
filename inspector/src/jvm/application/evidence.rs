//! What a recording shows of who started the program, and of who calls whom.

use std::collections::{BTreeMap, BTreeSet};

use jfrkit_decoder::FieldPath;

use super::well_known::{self, BENCHMARK_GLUE, is_glue, is_launcher, is_platform, is_well_known, owner};
use crate::input::Loaded;
use crate::jvm::events::JVM;
use crate::jvm::process::main_class;
use crate::jvm::resolve::{Naming, Resolver};
use crate::jvm::run::is_of_our_recorder;
use crate::jvm::stacks::Frame;
use crate::jvm::types::{is_built_in, modern_name, text};

/// How many events of each type in a chunk have their stacks looked at. They are spread evenly.
const STACKS_PER_TYPE: u64 = 64;

/// How a thread came to run code that is not well known. Later ones say more for that code being the application's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Entry {
    /// Straight from the JDK, as the background threads of libraries do too.
    Thread,
    Framework,
    Request,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    /// `package.Class.main`, or `crate.main`.
    pub(super) mains: BTreeSet<String>,
    /// A method of each class that JMH generated, as if it were in the benchmark's package.
    pub(super) benchmarks: BTreeSet<String>,
    /// The owners of the program's event types.
    pub(super) events: BTreeSet<String>,
    /// Each owner whose code ran, and whether any of that was more than a `main` method.
    pub(super) ran: BTreeMap<String, bool>,
    /// The number of stacks that enter each owner's code first.
    pub(super) entries: BTreeMap<(Entry, String), u64>,
    /// The number of stacks in which the first owner's code leads to the second's.
    pub(super) calls: BTreeMap<(String, String), u64>,
}

impl Evidence {
    pub(crate) fn add(&mut self, other: Self) {
        self.mains.extend(other.mains);
        self.benchmarks.extend(other.benchmarks);
        self.events.extend(other.events);
        other.ran.into_iter().for_each(|(owner, more)| *self.ran.entry(owner).or_default() |= more);
        other.entries.into_iter().for_each(|(entry, stacks)| *self.entries.entry(entry).or_default() += stacks);
        other.calls.into_iter().for_each(|(pair, stacks)| *self.calls.entry(pair).or_default() += stacks);
    }

    pub(super) fn calls(&self, caller: &str, callee: &str) -> u64 {
        self.calls.get(&(caller.to_owned(), callee.to_owned())).copied().unwrap_or(0)
    }

    /// Each frame comes with its owner, unless it is glue or well known. The outermost is first.
    fn add_stack(&mut self, frames: &[(&Frame, Option<&str>)], is_cut: bool) {
        for &(frame, owner) in frames {
            if let Some((package, _)) = frame.name.split_once(BENCHMARK_GLUE) {
                self.benchmarks.insert(format!("{package}.Benchmark.run"));
            }
            if let Some(owner) = owner {
                let is_more = !matches!(frame.name.rsplit('.').next(), Some("main" | "<clinit>"));
                match self.ran.get_mut(owner) {
                    Some(more) => *more |= is_more,
                    None => drop(self.ran.insert(owner.to_owned(), is_more)),
                }
            }
        }
        let outermost = frames.iter().position(|(_, owner)| owner.is_some());
        let is_main = |frame: &&Frame| frame.name.ends_with(".main") && !is_launcher(&frame.name) && !is_glue(frame);
        let start = &frames[..outermost.map_or(frames.len(), |at| at + 1)];
        self.mains
            .extend(start.iter().map(|it| it.0).find(is_main).filter(|_| !is_cut).map(|main| main.name.to_string()));

        // A server calls filters of all kinds, one within the other, before the code that handles the request.
        let dispatcher = frames.iter().rposition(|(frame, _)| well_known::dispatches(frame));
        let (before, rest) = frames.split_at(dispatcher.map_or(0, |at| at + 1));
        let Some((at, first)) = rest.iter().enumerate().find_map(|(at, (_, owner))| Some((at, (*owner)?))) else {
            return;
        };
        let is_framework =
            |(frame, _): &(&Frame, _)| !is_glue(frame) && !is_platform(&frame.name) && owner(&frame.name) != "std";
        let entry = match () {
            // A filter's own work, which may be a library's.
            _ if before.last().is_some_and(|(_, owner)| owner.is_some()) => Some(Entry::Framework),
            _ if !before.is_empty() => Some(Entry::Request),
            _ if is_cut => None,
            _ if rest[..at].iter().any(is_framework) => Some(Entry::Framework),
            _ => Some(Entry::Thread),
        };
        entry.into_iter().for_each(|entry| *self.entries.entry((entry, first.to_owned())).or_default() += 1);
        for callee in BTreeSet::from_iter(rest.iter().filter_map(|it| it.1).filter(|&owner| owner != first)) {
            *self.calls.entry((first.to_owned(), callee.to_owned())).or_default() += 1;
        }
    }
}

impl Evidence {
    /// From all events, whatever the filter says, so that every job takes the same application.
    pub(crate) fn read(part: &Loaded<'_>) -> Self {
        let (mut evidence, schema) = (Evidence::default(), part.chunk().schema());
        for event in part.unfiltered_events(|ty| modern_name(ty) == JVM) {
            let arguments = event.get("javaArguments").and_then(|arguments| arguments.as_str()).unwrap_or_default();
            evidence.mains.extend(
                main_class(&arguments).filter(|class| !is_launcher(class)).map(|class| format!("{class}.main")),
            );
        }
        // A Rust program's file is named after its crate, whose `main` is seldom on a stack in an async runtime.
        for file in part.unfiltered_events(|ty| ty.name() == "jdk.NativeLibrary" && is_of_our_recorder(schema)) {
            let name = text(file, "name").replace('-', "_");
            let main = (!name.contains('.')).then(|| format!("{name}.main"));
            evidence.mains.extend(main.filter(|main| !is_well_known(main)));
        }
        let own_types = schema.event_types().filter(|ty| part.count(ty) > 0 && !is_built_in(&modern_name(ty)));
        for method in own_types.map(|ty| format!("{}.commit", ty.name())).filter(|method| !is_well_known(method)) {
            evidence.events.insert(owner(&method).to_owned());
        }

        let mut resolver = Resolver::new(part.chunk(), Naming { normalise: true, ..Naming::default() });
        let (mut trace_of, mut cut) = (FieldPath::new("stackTrace"), BTreeMap::new());
        for event in part.some_events(STACKS_PER_TYPE, |ty| ty.field("stackTrace").is_some()) {
            let trace = trace_of.get(event).and_then(|trace| trace.as_object());
            cut.insert(resolver.stack(trace), resolver.is_cut(trace));
        }
        let stacks = resolver.finish();
        let owners = stacks
            .frames
            .map(|frame| (frame, (!is_glue(frame) && !is_well_known(&frame.name)).then(|| owner(&frame.name))));
        for (stack, &is_cut) in stacks.stacks().zip(cut.values()) {
            evidence.add_stack(&Vec::from_iter(stack.iter().map(|&frame| owners[frame])), is_cut);
        }
        evidence
    }
}
