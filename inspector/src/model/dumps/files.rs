//! Thread dumps as people have them: the text of `jstack`, also within a log, and the JSON of `Thread.dump_to_file`.

use std::io::Cursor;
use std::path::Path;

use jfrkit_decoder::Recording;
use jiff::tz::TimeZone;

use super::events::{TakenDump, chunk_of};
use super::json::JsonDump;
use super::parse;
use crate::error::{Error, Result};
use crate::select::Input;

const HEADING: &str = "Full thread dump ";
/// Dumps that state the same second, or none, are taken to be this many nanoseconds apart.
const APART: i64 = 1_000_000;
/// No dump is older, and adding to a time before this cannot overflow.
const TIMES: std::ops::Range<i128> = 0..1 << 62;

struct Found {
    time: Option<i64>,
    text: String,
    pid: Option<u64>,
    /// What is the same in all dumps of one process, and in no other's.
    identity: String,
    /// Of its oldest thread, in seconds.
    age: f64,
}

fn nanos(time: jiff::Timestamp) -> Option<i64> {
    Some(time.as_nanosecond()).filter(|nanos| TIMES.contains(nanos)).map(|nanos| nanos as i64)
}

fn in_json(text: &str) -> Result<Vec<Found>> {
    let dump = JsonDump::read(text.as_bytes())?;
    let time = dump.time.as_ref().and_then(|time| nanos(time.parse().ok()?));
    Ok(vec![Found { time, text: dump.to_text(), pid: dump.pid(), identity: format!("{:?}", dump.pid()), age: 0.0 }])
}

fn in_text(text: &str) -> Vec<Found> {
    let starts = Vec::from_iter(text.match_indices(HEADING).map(|(at, _)| at));
    // Someone may have copied only the threads.
    let starts = if starts.is_empty() { vec![0] } else { starts };
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    let found = starts.iter().zip(ends).filter_map(|(&start, end)| {
        // Before the heading stand the local time and, from `jcmd`, the process.
        let mut before = text[..start].lines().rev().map(str::trim);
        let time = before.next().and_then(|line| line.parse::<jiff::civil::DateTime>().ok());
        let time = time.and_then(|time| nanos(TimeZone::system().to_timestamp(time).ok()?));
        let pid = before.next().and_then(|line| line.strip_suffix(':')?.parse().ok());
        let threads = parse::threads(&text[start..end]);
        let permanent = threads.iter().find(|thread| thread.name == "Reference Handler").or(threads.first())?;
        let age = threads.iter().filter_map(|thread| Some(thread.cpu_and_age()?[1])).fold(0.0, f64::max);
        Some(Found { time, text: text[start..end].to_owned(), pid, identity: permanent.native_ids(), age })
    });
    found.collect()
}

impl Input {
    /// The thread dumps in some texts, each with its file's name, for [`Locks`](crate::locks::Locks) and
    /// [`Report`](crate::report::Report). A text is what `jstack` or `jcmd Thread.print` wrote, a log with such dumps in
    /// it, or the JSON of `Thread.dump_to_file`.
    ///
    /// ```
    /// let text = "\"main\" #1 prio=5 tid=0x1 nid=0x2 runnable\n\tat Shop.main(Shop.java:3)\n";
    /// let mut input = jfrkit::Input::thread_dumps([("dump.txt", text)])?;
    /// assert!(!jfrkit::locks::Locks::read(&mut input)?.has_deadlock());
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn thread_dumps(texts: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>) -> Result<Self> {
        let mut processes = Vec::<Vec<(std::path::PathBuf, Found)>>::new();
        for (path, text) in texts {
            let (path, text) = (path.as_ref(), text.as_ref().replace("\r\n", "\n"));
            let is_json = text.trim_start().starts_with('{') && text.contains("\"threadDump\"");
            let dumps =
                if is_json { in_json(&text).map_err(|error| Error::in_file(path, error))? } else { in_text(&text) };
            if dumps.is_empty() {
                return Err(Error::in_file(
                    path,
                    "this is neither a recording nor a thread dump of HotSpot in text or JSON",
                ));
            }
            for dump in dumps {
                let at =
                    processes.iter().position(|known| known[0].1.identity == dump.identity).unwrap_or(processes.len());
                processes.resize_with(processes.len().max(at + 1), Vec::new);
                processes[at].push((path.to_owned(), dump));
            }
        }
        let mut inputs = Vec::new();
        for (number, mut dumps) in (0..).zip(processes) {
            dumps.sort_by_key(|(_, dump)| dump.time);
            let (first, pid) = (&dumps[0].1, dumps.iter().find_map(|(_, dump)| dump.pid));
            // The start tells processes apart, so no two may have the same.
            let started = first.time.unwrap_or(0).saturating_sub((first.age * 1e9) as i64).max(0) + number;
            let (mut time, mut files) = (-APART, Vec::<(_, Vec<_>)>::new());
            for (path, dump) in dumps {
                time = dump.time.unwrap_or(0).max(time + 2 * APART);
                files.extend(files.last().is_none_or(|(last, _)| *last != path).then_some((path, Vec::new())));
                files.last_mut().into_iter().for_each(|(_, own)| own.push(TakenDump { time, text: dump.text.clone() }));
            }
            inputs.extend(files.iter().map(|(path, dumps)| {
                let chunk = Cursor::new(chunk_of(dumps, started, pid));
                Self::standing_for(path, Recording::from_reader(&path.to_string_lossy(), chunk))
            }));
        }
        inputs.into_iter().reduce(Self::chain).ok_or_else(|| Error::new("name at least one thread dump"))
    }
}
