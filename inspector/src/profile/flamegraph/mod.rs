//! The flame graph: one HTML page that holds its data, its style and its script.

use std::io::{self, Write};

use serde::Serialize;

use super::shape::Shaped;
use crate::document::Document;
use crate::ids::{ById, Id};
use crate::jvm::samples::Unit;
use crate::jvm::stacks::{Frame, FrameId, Origin};
use crate::text::spell;

/// Beyond this many boxes the thinnest are left out, so that the page still loads in a second or two.
const MAX_BOXES: usize = 1_000_000;

// Positions in the script's palette.
const APPLICATION_COLOUR: u8 = 0;
const LIBRARY_COLOUR: u8 = 1;
const NATIVE_COLOUR: u8 = 2;
const KERNEL_COLOUR: u8 = 3;
const LABEL_COLOUR: u8 = 4;

/// A stack, from the root, with its value. In a comparison that is the head's, and `before` is the base's.
pub(crate) struct Path {
    pub(crate) frames: Vec<FrameId>,
    pub(crate) value: f64,
    pub(crate) before: f64,
}

/// A tree, as the script reads it: its boxes depth first, with siblings in the order of their names.
#[derive(Serialize)]
pub(crate) struct Graph {
    label: String,
    note: String,
    unit: &'static str,
    hanging: bool,
    names: Vec<String>,
    /// The position of each name's colour in the script's palette.
    colours: Vec<u8>,
    depths: Vec<u32>,
    frames: Vec<u32>,
    values: Vec<Number>,
    befores: Option<Vec<Number>>,
}

/// Written without `.0`.
struct Number(f64);

impl Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0.round();
        if (whole == self.0 || whole >= 1e4) && whole < 1e18 {
            serializer.serialize_u64(whole as u64)
        } else {
            serializer.serialize_f32(self.0 as f32)
        }
    }
}

impl Graph {
    pub(crate) fn new(
        label: String,
        mut note: String,
        unit: Unit,
        frames: &ById<FrameId, Frame>,
        is_application: impl Fn(&Frame) -> bool,
        mut paths: Vec<Path>,
        compared: bool,
    ) -> Self {
        // Frames get new ids in the order of their names, which sorting the paths then follows.
        let mut by_name = Vec::from_iter(frames.entries());
        by_name.sort_by_key(|&(_, frame)| frame);
        let mut ranks = frames.map(|_| FrameId::from_index(0));
        by_name.iter().enumerate().for_each(|(position, &(id, _))| ranks[id] = FrameId::from_index(position));
        let frames: ById<FrameId, &Frame> = by_name.into_iter().map(|(_, frame)| frame).collect();
        paths.iter_mut().flat_map(|path| &mut path.frames).for_each(|frame| *frame = ranks[*frame]);
        paths.sort_by(|a, b| a.frames.cmp(&b.frames));

        // The least width that keeps the number of boxes within the limit.
        let total: f64 = paths.iter().map(|path| path.value.max(path.before)).sum();
        let count = |least: f64| {
            let mut boxes = 0;
            walk(&paths, least, |_, _, _, _| boxes += 1);
            boxes
        };
        let widths = std::iter::successors(Some(total / 2e6), |least| Some(least * 2.0));
        let least =
            std::iter::once(0.0).chain(widths).take(24).find(|&least| count(least) <= MAX_BOXES).unwrap_or(total);
        if least > 0.0 {
            note += &format!(" · frames below {:.4}% are left out", least / total * 100.0);
        }

        let mut graph = Self {
            label,
            note,
            unit: unit.name(),
            hanging: false,
            names: vec!["all".to_owned()],
            colours: vec![LABEL_COLOUR],
            depths: Vec::new(),
            frames: Vec::new(),
            values: Vec::new(),
            befores: compared.then(Vec::new),
        };
        let mut names = frames.map(|_| 0);
        walk(&paths, least, |depth, rank, value, before| {
            let name = rank.map_or(0, |rank| {
                if names[rank] == 0 {
                    let frame = frames[rank];
                    names[rank] = graph.names.len() as u32;
                    graph.names.push(spell::terminal_safe_line(&frame.text()).into_owned());
                    graph.colours.push(match frame.origin {
                        _ if is_application(frame) => APPLICATION_COLOUR,
                        Origin::Method | Origin::Hidden => LIBRARY_COLOUR,
                        Origin::Native => NATIVE_COLOUR,
                        Origin::Kernel => KERNEL_COLOUR,
                        Origin::Label => LABEL_COLOUR,
                    });
                }
                names[rank]
            });
            graph.depths.push(depth as u32);
            graph.frames.push(name);
            graph.values.push(Number(value));
            graph.befores.iter_mut().for_each(|befores| befores.push(Number(before)));
        });
        graph
    }
}

/// Visits the tree of sorted paths depth first, with each box's depth, frame, value and value before.
fn walk(paths: &[Path], least: f64, mut visit: impl FnMut(usize, Option<FrameId>, f64, f64)) {
    let mut pending = vec![(0, paths)];
    while let Some((depth, paths)) = pending.pop() {
        let (value, before) = paths.iter().fold((0.0, 0.0), |sum, path| (sum.0 + path.value, sum.1 + path.before));
        if depth > 0 && f64::max(value, before) < least {
            continue;
        }
        visit(depth, depth.checked_sub(1).map(|last: usize| paths[0].frames[last]), value, before);
        let deeper = &paths[paths.partition_point(|path| path.frames.len() == depth)..];
        pending
            .extend(deeper.chunk_by(|a, b| a.frames[depth] == b.frames[depth]).rev().map(|paths| (depth + 1, paths)));
    }
}

/// Writes the page. `report` goes above the graphs.
pub(crate) fn write_page(title: &str, report: &Document, graphs: &[Graph], out: &mut dyn Write) -> io::Result<()> {
    let (mut heading, report) = (Vec::new(), report.to_html());
    spell::push_markup(&mut heading, title);
    let data = serde_json::to_string(graphs)?;
    // Inside a script element only `<` can end the text, and in JSON it occurs only within strings.
    let data = data.replace('<', "\\u003c");
    for (index, piece) in include_str!("page.html").split("@@").enumerate() {
        out.write_all(match piece {
            _ if index % 2 == 0 => piece.as_bytes(),
            "title" => &heading,
            "report" => report.as_bytes(),
            "style" => include_bytes!("page.css"),
            "script" => include_bytes!("page.js"),
            _ => data.as_bytes(),
        })?;
    }
    Ok(())
}

pub(super) fn write(shaped: &Shaped, out: &mut dyn Write) -> io::Result<()> {
    let (profile, total) = (&shaped.profile, shaped.profile.total());
    let path =
        |sample| Path { frames: shaped.path(sample).collect(), value: shaped.value(sample.amount) as f64, before: 0.0 };
    let samples = shaped.merged();
    let mut note =
        format!("{} from {}", profile.counted_unit().spell(total.samples.into()), profile.events().join(" and "));
    if let cut @ 1.. = profile.cut() {
        note += &format!(" · {cut} stacks were cut short by the recorder");
    }
    note += &format!(" · application: {}", spell::terminal_safe_line(&shaped.application.to_string()));
    let (frames, paths) = (shaped.stacks.frames.values(), samples.iter().map(path).collect());
    let is_application = |frame: &Frame| shaped.application.holds(frame);
    let graph = Graph::new(shaped.title.clone(), note, shaped.unit(), frames, is_application, paths, false);
    let mut report = Document::default();
    report.notes("Warnings", &shaped.remarks);
    write_page(&shaped.title, &report, &[Graph { hanging: shaped.reverse, ..graph }], out)
}
