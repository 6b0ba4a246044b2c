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
mod dump;
mod graph;
mod parse;
mod text;
mod verdict;

use std::io::Write;

use serde::Serialize;

use self::contention::Contention;
use self::dump::Dump;
use crate::error::Result;
use crate::input::{Input, Part};
use crate::query::{self, Table};
use crate::spell;

/// The locks, blocking chains and deadlocks in each thread dump, and the waits that ended while recording.
#[derive(Clone, Debug)]
pub struct Report {
    dumps: Vec<Dump>,
    contention: Vec<Contention>,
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
        let (mut dumps, mut waits) = (Vec::new(), Table::default());
        input.map_chunks(
            |part| Ok((dumps_of(part), query::scan(&queries, part))),
            |(later_dumps, tables)| {
                dumps.extend(later_dumps);
                tables.into_iter().for_each(|table| waits.merge(&queries[0], table));
                Ok(())
            },
        )?;
        let recorded = dumps.len();
        dumps.retain(|dump| dump.threads > 0);
        if dumps.len() < recorded {
            let unread = recorded - dumps.len();
            input.warn(format!(
                "{unread} of {recorded} thread dumps list no thread in HotSpot's layout, and are left out"
            ));
        }
        Ok(Self { dumps, contention: contention::of_rows(waits.finish(&queries[0])) })
    }

    /// Whether any thread dump shows a deadlock.
    pub fn has_deadlock(&self) -> bool {
        self.dumps.iter().any(|dump| !dump.deadlocks.is_empty())
    }

    /// Writes the report for people to read. Long lists are cut short.
    pub fn write_text(&self, mut out: impl Write) -> Result<()> {
        Ok(text::write(self, &mut out)?)
    }

    /// Writes one JSON object, with all `dumps` and all `contention`.
    pub fn write_json(&self, out: impl Write) -> Result<()> {
        #[derive(Serialize)]
        struct Json<'a> {
            dumps: &'a [Dump],
            contention: &'a [Contention],
        }
        spell::write_json_report(out, &Json { dumps: &self.dumps, contention: &self.contention })
    }
}

/// The report of one thread dump's text, for fuzzing and benchmarks.
#[doc(hidden)]
pub fn parse_thread_dump(text: &str) -> Report {
    Report { dumps: vec![Dump::new(None, text)], contention: Vec::new() }
}

fn dumps_of(part: &Part<'_>) -> Vec<Dump> {
    let mut events: Vec<_> = part.events_where(|ty| query::is_named(ty, "jdk.ThreadDump")).collect();
    events.sort_by_key(|event| event.end_ticks());
    let dumps = events.into_iter().map(|event| {
        let text = event.get("result").and_then(|text| text.as_str()).unwrap_or_default();
        Dump::new(event.start_time().unix_nanos().map(spell::rfc3339), &text)
    });
    dumps.collect()
}

/// Whether a frame, spelled from its class on, is part of how threads wait, and so says nothing of who does.
fn is_waiting_code(frame: &str) -> bool {
    const PREFIXES: [&str; 8] = [
        "java.lang.Object.wait",
        "java.lang.System$",
        "java.lang.VirtualThread.park",
        "java.util.concurrent.Semaphore",
        "java.util.concurrent.locks.",
        "jdk.internal.misc.Unsafe.park",
        "jdk.internal.misc.VirtualThreads.park",
        "sun.misc.Unsafe.park",
    ];
    PREFIXES.iter().any(|prefix| frame.starts_with(prefix))
}
