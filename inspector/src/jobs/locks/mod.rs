//! Who holds each lock and who waits for it, from the thread dumps and contention events of a JVM or of jfrkit's
//! recorder.
//!
//! ```
//! use jfrkit::Input;
//! use jfrkit::locks::Locks;
//!
//! # use jfrkit::{Format, Output};
//! # let path = jfrkit_fixtures::recording("stuck-jdk25.jfr");
//! let report = Locks::read(&mut Input::open(path))?;
//! assert!(report.has_deadlock());
//! report.write(Format::Text, std::io::stdout())?;
//! # Ok::<(), jfrkit::Error>(())
//! ```
//!
//! # JSON
//!
//! | Object | Keys |
//! |---|---|
//! | Dump | `time`, `threads` and `virtual_threads` (counts), `deadlocks`, `chains` (the longest first), `locks` (the most waiters first), `stacks` |
//! | Stack | `count`, the names of `threads`, `state`, `frames` (the innermost first), `idle`. In `stuck` it also has `dumps`, a count. |
//! | Deadlock, chain | `blocked` (a count of all threads that it holds up), `links` |
//! | Link | `waiter`, `lock` (with `class` and `address`), `holder` (`null` if unknown) |
//! | Lock | `class`, `address` (`null` for a class's initialisation), `holders`, `waiters`, `in_wait` |
//! | Waiter, holder | `thread`, `id`, `state`, `frame`; all but the first can be `null` |
//! | Contention | `kind` (`monitor` or `park`), `class`, `site`, `callers`, `count`, `total`, `longest`, and the names of `waiters` and `holders` |

mod contention;
mod document;
mod dump;
mod stacks;

use std::io::Write;

use serde::Serialize;

use self::contention::Contention;
use self::dump::Dump;
use self::stacks::Stuck;
use crate::error::Result;
use crate::jvm::application::Application;
use crate::jvm::resolve::Naming;
use crate::jvm::source::Kind;
use crate::jvm::types::text;
use crate::jvm::waits;
use crate::model::activity::ReadActivities;
use crate::model::dumps::{dump_events, is_in_range};
use crate::output::{Format, Output, Writes};
use crate::select::coverage::{Survey, Total};
use crate::select::{ByProcess, FindApplication, Gather, Input, Part};
use crate::text::spell;

/// The locks, blocking chains and deadlocks in each thread dump, and the waits that ended while recording.
#[derive(Clone, Debug, Serialize)]
pub struct Locks {
    dumps: Vec<Dump>,
    stuck: Vec<Stuck>,
    contention: Vec<Contention>,
    /// The code that was taken for the application's.
    application: String,
    /// Why a recording has no contention, if it has none.
    #[serde(skip)]
    why_none: Option<String>,
    warnings: Vec<String>,
}

impl Locks {
    /// Reads `jdk.ThreadDump`, `jdk.JavaMonitorEnter` and `jdk.ThreadPark`. A recording without them is not an error.
    pub fn read(input: &mut Input) -> Result<Self> {
        let naming = Naming { signatures: true, ..Naming::default() };
        let waits = ReadActivities { kinds: &[Kind::Lock], naming, threads: true, ..ReadActivities::default() };
        input.will_give_figures();
        let (by_process, samples, evidence, coverage) =
            input.analyse((ByProcess(ListDumps), waits, FindApplication, Survey))?;
        let stuck = by_process.iter().flat_map(|dumps| stacks::stuck(&dump::comparable(dumps))).collect();
        let mut dumps = by_process.concat();
        let recorded = dumps.len();
        dumps.retain(|dump| dump.threads > 0);
        if let unread @ 1.. = recorded - dumps.len() {
            input.warn(format!(
                "{unread} of {recorded} thread dumps list no thread in HotSpot's layout, and are left out"
            ));
        }
        let application = Application::of(&input.named_application, &evidence);
        let contention = contention::of(&samples, &application);
        let why_none =
            (contention.is_empty() && !coverage.has_only_dumps()).then(|| match samples.sets[0].was_filtered {
                false if coverage.states_any(&waits::FOR_LOCKS) => coverage.why_no_samples(Kind::Lock),
                _ => coverage.why_none(input, &waits::FOR_LOCKS),
            });
        if !contention.is_empty() {
            coverage.warn_of(Total::Weight, input, &waits::FOR_LOCKS);
            application.unmatched(samples.stacks.frames.values().iter()).into_iter().for_each(|it| input.warn(it));
        }
        Ok(Self {
            dumps,
            stuck,
            contention,
            application: application.to_string(),
            why_none,
            warnings: input.remarks_for_output(),
        })
    }

    fn last_dump(&self) -> Option<&Dump> {
        dump::comparable(&self.dumps).pop()
    }

    /// Whether any thread dump shows a deadlock.
    pub fn has_deadlock(&self) -> bool {
        self.dumps.iter().any(|dump| !dump.deadlocks.is_empty())
    }
}

impl Writes for Locks {
    const FORMATS: &[Format] = &[Format::Text, Format::Json];
}

impl Output for Locks {
    fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        match format {
            Format::Text => Ok(out.write_all(document::of(self).to_text().as_bytes())?),
            Format::Json => spell::write_json_report(out, self),
            _ => Err(format.refusal::<Self>()),
        }
    }
}

/// The report of one thread dump's text, for fuzzing and benchmarks.
#[doc(hidden)]
pub fn parse_thread_dump(text: &str) -> Locks {
    let (stuck, contention, application, why_none, warnings) = Default::default();
    Locks { dumps: vec![Dump::new(None, text)], stuck, contention, application, why_none, warnings }
}

struct ListDumps;

impl Gather for ListDumps {
    type Found = Vec<Dump>;

    fn read(&self, part: &Part<'_>) -> Vec<Dump> {
        let events = dump_events(part).into_iter().filter(|&event| is_in_range(part, event));
        events
            .map(|event| Dump::new(event.start_time().unix_nanos().map(spell::rfc3339), &text(event, "result")))
            .collect()
    }

    fn merge(&self, total: &mut Vec<Dump>, later: Vec<Dump>) {
        total.extend(later);
    }
}
