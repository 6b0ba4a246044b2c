//! Who wrote a chunk, and which chunks one writer wrote in a row. Settings hold within such a run, and never beyond it.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use jfrkit_decoder::{Chunk, Schema};
use jfrkit_format_spec::wire::Header;

use super::clock;
use super::settings::Settings;
use crate::input::Loaded;

/// How many runs may take turns in one input, as the chunks of several processes in a folder do.
const OPEN_RUNS: usize = 64;

/// Who wrote a chunk. Where two cover the same time, the first in this order is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Writer {
    Datadog,
    /// Also inside JetBrains' IDEs.
    AsyncProfiler,
    /// A JVM, or anything that uses its event types as it does, such as our recorder.
    Jvm,
}

impl Writer {
    pub(crate) fn how_to_keep_deeper_stacks(self) -> &'static str {
        match self {
            Self::Datadog => "raise dd.profiling.stackdepth",
            Self::AsyncProfiler => "raise async-profiler's `--jstackdepth`",
            Self::Jvm => "start a JVM with -XX:FlightRecorderOptions:stackdepth=2048",
        }
    }

    fn of(schema: &Schema) -> Self {
        let has = |name| schema.type_named(name).is_some();
        if has("datadog.ExecutionSample") || has("datadog.MethodSample") {
            Self::Datadog
        } else if ["profiler.Log", "profiler.WallClockSample", "profiler.WallClockSleeping", "profiler.Malloc"]
            .into_iter()
            .any(has)
        {
            Self::AsyncProfiler
        } else {
            Self::Jvm
        }
    }
}

/// Our recorder writes the JVM's types, and is told from it by the label that every release has given this one.
pub(crate) fn is_of_our_recorder(schema: &Schema) -> bool {
    schema.type_named("jdk.ActiveSetting").is_some_and(|ty| ty.label() == Some("Setting"))
}

/// The runs of an input are numbered from 0, in the order in which they begin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RunId(pub(crate) usize);

/// The place of one chunk.
pub(crate) struct Run {
    pub(crate) id: RunId,
    pub(crate) writer: Writer,
    /// Whether a chunk of the same run came before this one.
    pub(crate) is_continued: bool,
    earlier_settings: Option<Arc<Settings>>,
    settings: OnceLock<Arc<Settings>>,
}

impl Run {
    /// What `part` states or, if it states nothing, what was handed on to it.
    pub(crate) fn settings(&self, part: &Loaded<'_>) -> &Arc<Settings> {
        self.settings.get_or_init(|| match (Settings::read(part), &self.earlier_settings) {
            (own, Some(earlier)) if own.is_empty() => earlier.clone(),
            (own, _) => Arc::new(own),
        })
    }
}

/// The last chunk so far of a run.
struct Latest {
    id: RunId,
    writer: Writer,
    header: Header,
    mark: u64,
    settings: Option<Arc<Settings>>,
}

/// Sorts chunks into runs as they come.
#[derive(Default)]
pub(crate) struct Runs {
    /// The most recent first.
    open: VecDeque<Latest>,
    begun: usize,
}

impl Runs {
    pub(crate) fn place(&mut self, chunk: &Chunk) -> Run {
        let (writer, header, mark) = (Writer::of(chunk.schema()), *chunk.header(), chunk.run_mark());
        let is_before = |latest: &Latest| match chunk.is_continued() {
            true => latest.header.start_nanos == header.start_nanos,
            false => (latest.writer, latest.mark) == (writer, mark) && clock::follows(&latest.header, &header),
        };
        // Processes that were started together have like clocks, and rotate at nearly the same time.
        let candidates = self.open.iter().enumerate().filter(|(_, latest)| is_before(latest));
        let continued =
            candidates.min_by_key(|(_, latest)| clock::gap(&latest.header, &header).abs()).map(|(at, _)| at);
        let latest = match continued.and_then(|at| self.open.remove(at)) {
            Some(latest) => Latest { header, ..latest },
            None => {
                self.begun += 1;
                Latest { id: RunId(self.begun - 1), writer, header, mark, settings: None }
            }
        };
        let run = Run {
            id: latest.id,
            writer,
            is_continued: continued.is_some(),
            earlier_settings: latest.settings.clone(),
            settings: OnceLock::new(),
        };
        self.open.truncate(OPEN_RUNS - 1);
        self.open.push_front(latest);
        run
    }

    /// async-profiler states its settings in its first chunk alone, and its events cannot be weighed without them. A JVM
    /// repeats its own in each chunk, so those are left for the threads to read. `part` is the chunk that was just placed.
    pub(crate) fn hand_on_settings(&mut self, run: &Run, part: &Loaded<'_>) {
        if let Some(latest) = self.open.front_mut().filter(|latest| latest.writer == Writer::AsyncProfiler) {
            latest.settings = Some(run.settings(part).clone());
        }
    }
}
