//! Puts a page together, and makes links within it.

use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;

use super::Graph;
use crate::output::document::Document;
use crate::text::spell;

const STYLE: &str =
    concat!(include_str!("style/document.css"), include_str!("style/graph.css"), include_str!("style/timeline.css"),);

/// The files share one scope. Only the last does anything but declare.
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("script/dom.js"),
    include_str!("script/spell.js"),
    include_str!("script/state.js"),
    include_str!("script/profile.js"),
    include_str!("script/reverse.js"),
    include_str!("script/tree.js"),
    include_str!("script/methods.js"),
    include_str!("script/range.js"),
    include_str!("script/search.js"),
    include_str!("script/colours.js"),
    include_str!("script/view.js"),
    include_str!("script/paint.js"),
    include_str!("script/input.js"),
    include_str!("script/table.js"),
    include_str!("script/charts.js"),
    include_str!("script/lanes.js"),
    include_str!("script/threads.js"),
    include_str!("script/shares.js"),
    include_str!("script/brush.js"),
    include_str!("script/main.js"),
);

pub(super) struct Page<'a> {
    /// The class of its body.
    pub(super) class: &'static str,
    pub(super) title: &'a str,
    /// The markup before the flame graph, and after it.
    pub(super) above: String,
    pub(super) below: String,
}

impl Page<'_> {
    pub(super) fn write(&self, data: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
        let mut title = Vec::new();
        spell::push_markup(&mut title, self.title);
        // Inside a script element only `<` can end the text, and in JSON it occurs only within strings.
        let data = serde_json::to_string(data)?.replace('<', "\\u003c");
        for (index, piece) in include_str!("page.html").split("@@").enumerate() {
            out.write_all(match piece {
                _ if index % 2 == 0 => piece.as_bytes(),
                "class" => self.class.as_bytes(),
                "title" => &title,
                "above" => self.above.as_bytes(),
                "below" => self.below.as_bytes(),
                "style" => STYLE.as_bytes(),
                "script" => SCRIPT.as_bytes(),
                _ => data.as_bytes(),
            })?;
        }
        Ok(())
    }
}

/// Writes a page without a time axis. `report` goes above the graphs.
pub(crate) fn write_page(title: &str, report: &Document, graphs: &[Graph], out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Data<'a> {
        graphs: &'a [Graph],
    }
    let class = if matches!(graphs, [only] if !only.is_comparison()) { "profile" } else { "comparison" };
    let above = format!("<header>\n{}</header>", report.to_html());
    Page { class, title, above, below: String::new() }.write(&Data { graphs }, out)
}

/// What a link within a page shows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Target {
    /// The labels of a graph and of a chart.
    pub(crate) graph: Option<String>,
    pub(crate) chart: Option<String>,
    /// Seconds from the start.
    pub(crate) window: Option<Range<f64>>,
    pub(crate) frame: Option<String>,
}

impl Target {
    /// What follows `#` in its URL, as `script/state.js` reads it.
    pub(crate) fn fragment(&self) -> String {
        let pairs = [
            ("tab", self.graph.clone()),
            ("chart", self.chart.clone()),
            ("from", self.window.as_ref().map(|window| (window.start as f32).to_string())),
            ("to", self.window.as_ref().map(|window| (window.end as f32).to_string())),
            ("frame", self.frame.as_ref().map(|name| spell::terminal_safe_line(name).into_owned())),
        ];
        let pairs = pairs.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", percent_encoded(&value?))));
        Vec::from_iter(pairs).join("&")
    }
}

fn percent_encoded(text: &str) -> String {
    let encoded = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(encoded).collect()
}
