//! What a recording cannot tell, and how to record it.

use jfrkit_format_spec::native::offset_of;
use schemars::JsonSchema;
use serde::Serialize;

use super::advice::PROFILE_SETTINGS;
use super::case::Case;
use super::rules::{RULES, Rule};
use crate::jvm::events::{CPU_LOAD, RUST_HEAP};
use crate::jvm::source::Kind;
use crate::jvm::stacks::Origin;
use crate::jvm::waits;
use crate::model::dumps::Dump;

/// With more events off than this, the JDK's own settings are the shorter advice.
const SETTINGS_SPELLED: usize = 3;
/// An episode needs some seconds, and as many beside it.
const SECONDS_FOR_AN_EPISODE: f64 = 5.0;
/// A recording that is too short is advised to be this many times as long.
const LONGER: f64 = 10.0;
const SHOWN_BY_DUMPS: [&str; 3] = ["deadlock", "lock", "starvation"];

/// What a rule needs and a recording lacks.
pub(super) enum Lack {
    /// The setting that would have a JVM record it.
    Setting(String),
    /// Why it takes a longer recording.
    Time(String),
    /// A reason, and what to do.
    Other(String),
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Unchecked {
    pub(super) kinds: Vec<&'static str>,
    pub(super) reason: String,
    /// Makes a recording that has what is lacking, if the process is a JVM.
    pub(super) command: Option<String>,
}

impl Case {
    /// A JVM's recording needs one of these.
    pub(super) fn jvm_events(&self, events: &[&str]) -> Option<Lack> {
        let declared = Vec::from_iter(events.iter().filter_map(|&name| Some((name, self.coverage.types.get(name)?))));
        // A dump is taken only now and then, so its being on is not enough.
        let is_there = declared.iter().any(|&(name, it)| it.count > 0 || (it.was_on && name != waits::THREAD_DUMP));
        Some(match declared.iter().find(|(_, recorded)| recorded.is_of_a_jvm()) {
            _ if is_there || self.coverage.is_of_our_recorder => return None,
            Some((name, recorded)) if recorded.was_on => Lack::Other(format!(
                "the recording has no thread dump; record with {}",
                self.coverage.jdk.setting(&[name], "period=endChunk")
            )),
            Some((name, _)) => Lack::Setting(format!("{name}#enabled=true")),
            None => {
                Lack::Other("the profiler that wrote this does not record what these need, or was not asked to".into())
            }
        })
    }

    /// A Rust program's recording needs this.
    pub(super) fn rust_event(&self, event: &str, advice: Option<&str>) -> Option<Lack> {
        let is_missing = self.coverage.is_of_our_recorder && !self.coverage.types.contains_key(event);
        advice.filter(|_| is_missing).map(|advice| Lack::Other(advice.to_owned()))
    }

    pub(super) fn waits_of_virtual_threads(&self) -> Option<Lack> {
        let reason = "a virtual thread that parks leaves no event and is in none of the JVM's own thread dumps";
        let are_unseen =
            self.pools.all.iter().any(|pool| pool.is_virtual) && !self.dumps.in_range().any(Dump::has_virtual_threads);
        are_unseen.then(|| Lack::Other(reason.to_owned()))
    }

    /// The warning for a Rust program that ran stripped. The system's libraries mostly are, and do not count.
    pub(super) fn lack_of_names(&self) -> Option<&'static str> {
        let frames =
            self.stacks.frames.values().iter().filter(|it| it.origin == Origin::Method && !it.name.contains(".so."));
        let is_unnamed = |name: &str| name.rsplit_once('.').is_some_and(|(_, method)| offset_of(method, 0).is_some());
        let balance = || frames.map(|frame| if is_unnamed(&frame.name) { 1 } else { -1 }).sum::<i64>();
        (self.coverage.is_of_our_recorder && balance() > 0).then_some(
            "the program was stripped, so its functions have no names; use `jfrkit symbolize`, or build with `strip = false`",
        )
    }

    pub(super) fn rust_heap(&self) -> Option<Lack> {
        self.rust_event(RUST_HEAP, Kind::Allocation.how_to_record_in_rust())
    }

    pub(super) fn rust_load(&self) -> Option<Lack> {
        self.rust_event(CPU_LOAD, Some("record on Linux, without `record_process(false)` or process=false"))
    }

    pub(super) fn time_for_an_episode(&self) -> Option<Lack> {
        let reason = "the recording is too short to show when something changed; record for longer";
        (self.axis.length < SECONDS_FOR_AN_EPISODE).then(|| Lack::Time(reason.to_owned()))
    }
}

/// Kinds that lack the same are named together.
pub(super) fn find(case: &Case) -> Vec<Unchecked> {
    let lack_of = |rule: &Rule| match case.coverage.has_only_dumps() {
        true => {
            (!SHOWN_BY_DUMPS.contains(&rule.kind)).then(|| Lack::Other("thread dumps cannot show these".to_owned()))
        }
        false => (rule.needs)(case),
    };
    let mut lacks = Vec::from_iter(RULES.iter().filter_map(|rule| Some((rule.kind, lack_of(rule)?))));
    lacks.dedup_by_key(|(kind, _)| *kind);
    lacks.sort_by_key(|(kind, lack)| (!matches!(lack, Lack::Setting(_)), *kind));
    let mut settings = Vec::from_iter(
        lacks.iter().filter_map(|it| if let Lack::Setting(it) = &it.1 { Some(it.clone()) } else { None }),
    );
    settings.sort();
    settings.dedup();
    let settings = if settings.len() > SETTINGS_SPELLED {
        PROFILE_SETTINGS.to_string()
    } else {
        case.coverage.jdk.settings(&settings)
    };
    let pid = case.facts.pid.map_or("PID".to_owned(), |pid| pid.to_string());
    let length = match lacks.iter().any(|(_, lack)| matches!(lack, Lack::Time(_))) {
        true => format!(" --for {}m", (LONGER * case.axis.length / 60.0).ceil().max(1.0)),
        false => String::new(),
    };
    let command = (!case.coverage.is_of_our_recorder).then(|| format!("jfrkit record {pid}{length}"));
    let mut unchecked = Vec::<Unchecked>::new();
    for (kind, lack) in lacks {
        let reason = match lack {
            Lack::Setting(_) => format!("the events were off; record with {settings}"),
            Lack::Time(reason) | Lack::Other(reason) => reason,
        };
        match unchecked.iter_mut().find(|known| known.reason == reason) {
            Some(known) => known.kinds.push(kind),
            None => unchecked.push(Unchecked { kinds: vec![kind], reason, command: command.clone() }),
        }
    }
    unchecked
}
