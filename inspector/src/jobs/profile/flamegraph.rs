//! A profile as a flame graph.

use std::io::{self, Write};

use super::shape::Shaped;
use crate::jvm::stacks::Frame;
use crate::output::document::{Document, Phrase};
use crate::output::page::{Graph, Path, write_page};
use crate::text::spell;

/// `source` names the recordings and the filters.
pub(super) fn write(shaped: &Shaped, source: Phrase, out: &mut dyn Write) -> io::Result<()> {
    let (profile, total) = (&shaped.profile, shaped.profile.total());
    let samples = &profile.samples;
    let paths = Vec::from_iter(samples.iter().map(|it| Path::new(it, shaped.value(it.amount) as f64, 0.0)));
    let paths = (paths, |sample| shaped.roots(sample).chain(shaped.calls(sample)));
    let mut note =
        format!("{} from {}", profile.counted_unit().spell(total.samples.into()), profile.events().join(" and "));
    if let cut @ 1.. = profile.cut() {
        note += &format!(" · {} cut short by the recorder", spell::counted(cut, "stack"));
    }
    note += &format!(" · application: {}", spell::terminal_safe_line(&shaped.application.to_string()));
    let frames = shaped.stacks.frames.values();
    let is_application = |frame: &Frame| shaped.application.holds(frame);
    let mut graph = Graph::new(shaped.title.clone(), note, shaped.unit(), frames, &is_application, paths, None);
    graph.prefix = profile.accuracy.prefix();
    graph.reversed = shaped.reverse;
    graph.pinned = samples.iter().map(|sample| shaped.roots(sample).count()).min().unwrap_or(0);
    let mut report = Document::default();
    if !source.is_empty() {
        report.sentence(source);
    }
    report.notes("Warnings", &shaped.remarks);
    write_page(&shaped.title, &report, &[graph], out)
}
