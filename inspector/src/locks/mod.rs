//! Who holds each lock and who waits for it, from the thread dumps and contention events of a JVM or of jfrkit's
//! recorder.
//!
//! ```
//! use jfrkit::Input;
//! use jfrkit::locks::Report;
//!
//! # let path = jfrkit_fixtures::recording("stuck-jdk25.jfr");
//! let report = Report::read(&mut Input::open(path))?;
//! assert!(report.has_deadlock());
//! report.write_text(std::io::stdout())?;
//! # Ok::<(), jfrkit::Error>(())
//! ```

mod contention;
mod document;
mod dump;
mod graph;
mod last_dump;
mod parse;
mod verdict;

use std::io::Write;

use jfrkit_decoder::Event;
use serde::Serialize;

use self::contention::Contention;
use self::dump::Dump;
pub(crate) use self::last_dump::{Deadlock, LastDump, ReadLastDump};
use crate::error::Result;
use crate::input::{Analysis, Input, Part};
use crate::jvm::application::{Application, FindApplication};
use crate::jvm::coverage::{Survey, Total};
use crate::jvm::samples::{Kind, Samples};
use crate::jvm::types::{EventSpan, is_named};
use crate::jvm::waits;
use crate::query::Plans;
use crate::text::spell;

/// The locks, blocking chains and deadlocks in each thread dump, and the waits that ended while recording.
#[derive(Clone, Debug)]
pub struct Report {
    dumps: Vec<Dump>,
    contention: Vec<Contention>,
    /// The code that was taken for the application's.
    application: String,
    /// Why there is no contention, if there is none.
    why_none: Option<String>,
    warnings: Vec<String>,
}

impl Report {
    /// Reads `jdk.ThreadDump`, `jdk.JavaMonitorEnter` and `jdk.ThreadPark`. A recording without them is not an error.
    ///
    /// ```
    /// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
    /// let mut json = Vec::new();
    /// jfrkit::locks::Report::read(&mut jfrkit::Input::open(path))?.write_json(&mut json)?;
    /// let report: serde_json::Value = serde_json::from_slice(&json)?;
    /// assert_eq!(report["contention"][0]["class"], "Shop$Ledger");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(input: &mut Input) -> Result<Self> {
        let queries = [contention::query()];
        let samples = Samples { kinds: &[Kind::Lock], ..Samples::default() };
        let (dumps, mut tables, samples, evidence, coverage) =
            input.analyse((ReadDumps, Plans(&queries), samples, FindApplication, Survey))?;
        let application = Application::of(input, &evidence);
        let contention = contention::of_rows(tables.swap_remove(0).finish(&queries[0]), &samples, &application);
        let why_none = contention.is_empty().then(|| match samples.sets[0].was_filtered {
            false if coverage.states_any(&waits::FOR_LOCKS) => coverage.why_no_samples(Kind::Lock),
            _ => coverage.why_none(input, &waits::FOR_LOCKS),
        });
        if why_none.is_none() {
            coverage.warn_of(Total::Sum, input, &waits::FOR_LOCKS);
            application.unmatched(samples.stacks.frames.values().iter()).into_iter().for_each(|it| input.warn(it));
        }
        Ok(Self {
            dumps,
            contention,
            application: application.to_string(),
            why_none,
            warnings: input.remarks_for_output(),
        })
    }

    /// Whether any thread dump shows a deadlock.
    pub fn has_deadlock(&self) -> bool {
        self.dumps.iter().any(|dump| !dump.deadlocks.is_empty())
    }

    /// Writes the report for people to read. Long lists are cut short.
    pub fn write_text(&self, mut out: impl Write) -> Result<()> {
        Ok(out.write_all(document::of(self).to_text().as_bytes())?)
    }

    /// Writes one JSON object, with all `dumps`, all `contention`, the `application` and the `warnings`.
    pub fn write_json(&self, out: impl Write) -> Result<()> {
        #[derive(Serialize)]
        struct Json<'a> {
            dumps: &'a [Dump],
            contention: &'a [Contention],
            application: &'a str,
            warnings: &'a [String],
        }
        let Self { dumps, contention, application, warnings, .. } = self;
        spell::write_json_report(out, &Json { dumps, contention, application, warnings })
    }
}

/// The report of one thread dump's text, for fuzzing and benchmarks.
#[doc(hidden)]
pub fn parse_thread_dump(text: &str) -> Report {
    let (contention, application, why_none, warnings) = Default::default();
    Report { dumps: vec![Dump::new(None, text)], contention, application, why_none, warnings }
}

/// In the order of time. A dump is of all threads, so of the filter only the time range applies.
fn dump_events<'p>(part: &'p Part<'_>) -> Vec<Event<'p>> {
    let mut events: Vec<_> =
        part.unfiltered_events(|ty| is_named(ty, waits::THREAD_DUMP) && part.accepts(ty)).collect();
    let mut span = EventSpan::new();
    events.retain(|&event| part.window().meets(&span.get(event)));
    events.sort_by_key(|event| event.end_ticks());
    events
}

struct ReadDumps;

impl Analysis for ReadDumps {
    type Piece = Vec<Dump>;
    type Total = Vec<Dump>;
    type Output = Vec<Dump>;

    fn read(&self, part: &Part<'_>) -> Result<Vec<Dump>> {
        let dumps = dump_events(part).into_iter().map(|event| {
            let text = event.get("result").and_then(|text| text.as_str()).unwrap_or_default();
            Dump::new(event.start_time().unix_nanos().map(spell::rfc3339), &text)
        });
        Ok(dumps.collect())
    }

    fn merge(&self, total: &mut Vec<Dump>, later: Vec<Dump>) {
        total.extend(later);
    }

    fn finish(&self, mut dumps: Vec<Dump>, input: &Input) -> Vec<Dump> {
        let recorded = dumps.len();
        dumps.retain(|dump| dump.threads > 0);
        if let unread @ 1.. = recorded - dumps.len() {
            input.warn(format!(
                "{unread} of {recorded} thread dumps list no thread in HotSpot's layout, and are left out"
            ));
        }
        dumps
    }
}
