//! The page of a report: findings, charts on one time axis, and flame graphs of any range of it.

use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;

use super::assemble::{Page, Target};
use super::graph::Number;
use super::pack::{Packed, pack};
use super::tree::Ranking;
use crate::ids::ById;
use crate::jvm::stacks::{Frame, FrameId};
use crate::model::activity::Unit;
use crate::output::document::{Document, markup};
use crate::text::accuracy::Accuracy;
use crate::text::spell;

/// What the profiles may take together, which leaves ample room for all else in a page of 10 MB.
const MAX_PROFILE_BYTES: usize = 9_000_000;
const NANOS_PER_MILLISECOND: i128 = 1_000_000;

pub(crate) struct Timeline<'a> {
    /// Nanoseconds since the Unix epoch at which slot 0 starts.
    pub(crate) start: i128,
    /// Seconds in a slot.
    pub(crate) step: f64,
    /// Seconds. There are `ceil(length / step)` slots, at most 512.
    pub(crate) length: f64,
    pub(crate) charts: Vec<Chart>,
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

/// A finding. Its card is on top of the page, and its window is marked on the charts.
pub(crate) struct Mark {
    /// If not, it is a note.
    pub(crate) is_problem: bool,
    /// As in `lock` or `memory-leak`.
    pub(crate) kind: &'static str,
    pub(crate) title: String,
    /// The evidence, the methods, the advice and the command.
    pub(crate) body: Document,
    /// What its link shows, in seconds from the start; `None` for the whole recording.
    pub(crate) window: Option<Range<f64>>,
    /// Each time that it happened.
    pub(crate) episodes: Vec<Range<f64>>,
    /// The position of the profile that shows it.
    pub(crate) profile: Option<usize>,
    /// The method to blame, as in [`Frame::name`].
    pub(crate) frame: Option<String>,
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
    pub(crate) slot: usize,
    pub(crate) value: u64,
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
    charts: Vec<Chart>,
    /// One for each card.
    marks: Vec<Band>,
    /// The graph that the page opens on.
    first: usize,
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

/// `above` says what ran (and that all is well, if so); `below` what could not be checked, and warnings.
pub(crate) fn write_page(
    title: &str,
    above: &Document,
    timeline: Timeline<'_>,
    below: &Document,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Timeline { start, step, length, charts, marks, frames, is_application, profiles } = timeline;
    let cards: String = marks.iter().zip(1..).map(|(mark, number)| card(mark, number, &profiles)).collect();
    let overview = include_str!("timeline.html").replace("@@cards@@", &cards);
    let above = format!("<header>\n{}</header>\n{overview}", above.to_html());
    let below = format!("<footer>\n{}</footer>", below.to_html());

    let slots = ((length / step).ceil() as usize).max(1);
    let (ranking, room) = (Ranking::new(frames, is_application), MAX_PROFILE_BYTES / profiles.len().max(1));
    let graph = |TimedProfile { label, note, unit, accuracy, samples }| {
        let Packed { text, remarks } = pack(samples, slots, &ranking, room)?;
        let notes = Vec::from_iter([note].into_iter().chain(remarks).filter(|note| !note.is_empty()));
        let note = spell::terminal_safe_line(&notes.join(" · ")).into_owned();
        Ok(PackedGraph { label, note, unit: Unit::name(unit), prefix: Accuracy::prefix(accuracy), packed: text })
    };
    let graphs = profiles.into_iter().map(graph).collect::<io::Result<_>>()?;
    let band = |mark: &Mark| Band {
        problem: mark.is_problem,
        window: mark.window.clone().map(|it| [it.start, it.end]),
        episodes: mark.episodes.iter().map(|it| [it.start, it.end]).collect(),
    };
    let timeline = Axis {
        start: (start / NANOS_PER_MILLISECOND) as i64,
        step,
        length,
        slots,
        charts,
        marks: marks.iter().map(band).collect(),
        first: marks.iter().filter(|mark| mark.is_problem).find_map(|mark| mark.profile).unwrap_or(0),
    };
    Page { class: "report", title, above, below }.write(&Data { timeline, graphs }, out)
}

/// Only the first card is open, and only if it is a problem, so that the charts and the graph stay in sight.
fn card(mark: &Mark, number: usize, profiles: &[TimedProfile]) -> String {
    let graph = mark.profile.and_then(|at| profiles.get(at)).map(|profile| &*profile.label);
    let target = Target { graph, window: mark.window.clone(), frame: graph.and(mark.frame.as_deref()) };
    let link = match target.fragment() {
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
