//! The page of a report: findings, charts on one time axis, and flame graphs of any range of it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;

use super::assemble::{Page, Target};
use super::graph::Number;
use super::pack::{Packed, pack};
use super::tree::Ranking;
use crate::ids::ById;
use crate::jvm::stacks::{Frame, FrameId};
use crate::model::accounts::State;
use crate::model::activity::Unit;
use crate::output::document::{Document, markup};
use crate::text::accuracy::Accuracy;
use crate::text::spell;

/// What the profiles may take together, which leaves room for the threads' names and all else in a page of 10 MB.
const MAX_PROFILE_BYTES: usize = 8_000_000;
/// A sample's time is given in so many parts of a slot, which is finer than a pixel.
pub(crate) const PARTS_OF_A_SLOT: usize = 16;
const NANOS_PER_MILLISECOND: i128 = 1_000_000;

pub(crate) struct Timeline<'a> {
    /// Nanoseconds since the Unix epoch at which slot 0 starts.
    pub(crate) start: i128,
    /// Seconds in a slot.
    pub(crate) step: f64,
    /// Seconds. There are `ceil(length / step)` slots, at most 512.
    pub(crate) length: f64,
    pub(crate) charts: Vec<Chart>,
    /// For each slot, the share of its time for which all threads stood still.
    pub(crate) pauses: Vec<Option<f64>>,
    pub(crate) lanes: Lanes,
    pub(crate) marks: Vec<Mark>,
    pub(crate) frames: &'a ById<FrameId, Frame>,
    pub(crate) is_application: &'a dyn Fn(&Frame) -> bool,
    pub(crate) profiles: Vec<TimedProfile>,
}

/// What the values of a chart are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Scale {
    Fraction,
    Bytes,
    BytesPerSecond,
    Nanoseconds,
    Count,
    CountPerSecond,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Chart {
    pub(crate) label: String,
    pub(crate) scale: Scale,
    pub(crate) lines: Vec<Line>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Line {
    pub(crate) label: String,
    /// One for each slot; `None` where there is no reading.
    #[serde(serialize_with = "write_readings")]
    pub(crate) values: Vec<Option<f64>>,
}

fn write_readings<S: serde::Serializer>(values: &[Option<f64>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().map(|value| value.map(Number)))
}

/// The names that [`Whose`] refers to.
#[derive(Default, Serialize)]
pub(crate) struct Lanes {
    pub(crate) groups: Vec<Group>,
    /// Group by group.
    pub(crate) threads: Vec<String>,
    pub(crate) routes: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Group {
    pub(crate) name: String,
    /// How many of [`Lanes::threads`] are its own.
    pub(crate) size: usize,
    /// The mean number that were alive, or 0 if the recording does not tell.
    pub(crate) alive: f64,
}

/// A finding. Its card is on top of the page, and its window is marked on the charts.
pub(crate) struct Mark {
    /// If not, it is a note.
    pub(crate) is_problem: bool,
    /// As in `lock` or `memory-leak`.
    pub(crate) kind: &'static str,
    pub(crate) title: String,
    /// The evidence, the methods, the advice and the command.
    pub(crate) body: Document,
    /// Each time that it happened, in seconds from the start.
    pub(crate) episodes: Vec<Range<f64>>,
    /// Where its link leads.
    pub(crate) target: Target,
}

pub(crate) struct TimedProfile {
    pub(crate) label: String,
    pub(crate) note: String,
    pub(crate) unit: Unit,
    pub(crate) accuracy: Accuracy,
    pub(crate) samples: Vec<TimedSample>,
}

pub(crate) struct TimedSample {
    /// From the root. The last may be a label for a class or a peer.
    pub(crate) frames: Vec<FrameId>,
    /// Its start and its end, in [parts of slots](PARTS_OF_A_SLOT). They are the same for an instant.
    pub(crate) time: [usize; 2],
    pub(crate) value: u64,
    pub(crate) whose: Whose,
}

/// Positions in the [`Lanes`]. The lanes are drawn from the one profile whose samples have states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Whose {
    pub(crate) thread: Option<usize>,
    pub(crate) state: Option<State>,
    /// The thread that last owned the lock.
    pub(crate) owner: Option<usize>,
    pub(crate) route: Option<usize>,
}

#[derive(Serialize)]
struct Data {
    timeline: Axis,
    graphs: Vec<PackedGraph>,
}

#[derive(Serialize)]
struct Axis {
    /// Milliseconds since the Unix epoch.
    start: i64,
    step: f64,
    length: f64,
    slots: usize,
    parts: usize,
    charts: Vec<Chart>,
    #[serde(serialize_with = "write_readings")]
    pauses: Vec<Option<f64>>,
    lanes: Lanes,
    /// One for each card.
    marks: Vec<Band>,
    /// The label of the graph that the page opens on.
    first: Option<String>,
}

#[derive(Serialize)]
struct Band {
    problem: bool,
    window: Option<[f64; 2]>,
    episodes: Vec<[f64; 2]>,
}

#[derive(Serialize)]
struct PackedGraph {
    label: String,
    note: String,
    unit: &'static str,
    prefix: &'static str,
    packed: String,
}

/// `above` says what ran and what was checked, `accounts` where all the time went, and `below` all else.
pub(crate) fn write_page(
    title: &str,
    above: &Document,
    timeline: Timeline<'_>,
    [accounts, below]: [&Document; 2],
    out: &mut dyn Write,
) -> io::Result<()> {
    let Timeline { start, step, length, charts, pauses, lanes, marks, frames, is_application, profiles } = timeline;
    let cards: String = marks.iter().zip(1..).map(|(mark, number)| card(mark, number)).collect();
    let overview = include_str!("timeline.html").replace("@@cards@@", &cards);
    let above = format!("<header>\n{}</header>\n{overview}", above.to_html());
    let below = format!(
        "<footer>\n<div id=\"accounts\">{}</div><div id=\"shares\" hidden></div>\n{}</footer>",
        accounts.to_html(),
        below.to_html()
    );

    let slots = ((length / step).ceil() as usize).max(1);
    let graphs = pack_all(profiles, slots, &Ranking::new(frames, is_application))?;
    let band = |mark: &Mark| Band {
        problem: mark.is_problem,
        window: mark.target.window.clone().map(|it| [it.start, it.end]),
        episodes: mark.episodes.iter().map(|it| [it.start, it.end]).collect(),
    };
    let timeline = Axis {
        start: (start / NANOS_PER_MILLISECOND) as i64,
        step,
        length,
        slots,
        parts: PARTS_OF_A_SLOT,
        charts,
        pauses,
        lanes,
        marks: marks.iter().map(band).collect(),
        first: marks.iter().filter(|mark| mark.is_problem).find_map(|mark| mark.target.graph.clone()),
    };
    Page { class: "report", title, above, below }.write(&Data { timeline, graphs }, out)
}

/// The smallest go first, and leave to the others what room they do not need.
fn pack_all(profiles: Vec<TimedProfile>, slots: usize, ranking: &Ranking<'_>) -> io::Result<Vec<PackedGraph>> {
    let (mut waiting, mut graphs) = (Vec::from_iter(profiles.into_iter().enumerate()), BTreeMap::new());
    waiting.sort_by_key(|(_, profile)| std::cmp::Reverse(profile.samples.len()));
    let mut room = MAX_PROFILE_BYTES;
    while let Some((position, TimedProfile { label, note, unit, accuracy, samples })) = waiting.pop() {
        let Packed { text, remarks } = pack(samples, slots, ranking, room / (waiting.len() + 1))?;
        room = room.saturating_sub(text.len());
        let notes = Vec::from_iter([note].into_iter().chain(remarks).filter(|note| !note.is_empty()));
        let note = spell::terminal_safe_line(&notes.join(" · ")).into_owned();
        graphs
            .insert(position, PackedGraph { label, note, unit: unit.name(), prefix: accuracy.prefix(), packed: text });
    }
    Ok(graphs.into_values().collect())
}

/// Only the first card is open, and only if it is a problem, so that the charts and the graph stay in sight.
fn card(mark: &Mark, number: usize) -> String {
    let link = match mark.target.fragment() {
        fragment if fragment.is_empty() => fragment,
        fragment => format!(" <a class=\"jump\" href=\"#{}\">Show</a>", markup(&fragment)),
    };
    let severity = if mark.is_problem { "problem" } else { "note" };
    let open = if number == 1 && mark.is_problem { " open" } else { "" };
    let (kind, title, body) = (mark.kind, markup(&spell::terminal_safe_line(&mark.title)), mark.body.to_html());
    format!(
        "<details class=\"card {severity}\"{open}><summary><span class=\"tag\">{number}</span>\
         <span class=\"kind\">{severity} · {kind}</span>{link}<span class=\"title\">{title}</span></summary>\n\
         <div>{body}</div></details>\n"
    )
}
