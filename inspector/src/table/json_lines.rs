//! One JSON object for each event.

use std::cell::OnceCell;

use jfrkit_decoder::Event;
use jfrkit_decoder::raw::Budget;

use super::Job;
use super::columns::Columns;
use super::json::JsonWriter;
use crate::error::Result;
use crate::input::{Part, PerType, Render};
use crate::spell::{Snippet, push_json_string};

pub(super) struct JsonLines<'j> {
    writer: JsonWriter<'j>,
    templates: PerType<OnceCell<Template>>,
}

/// The text between the values of one event type.
struct Template {
    columns: Columns,
    /// `{"type":"shop.Request"`
    start: Snippet,
    /// `,"route":`
    keys: Vec<Snippet>,
}

impl Template {
    fn new(event: &Event<'_>) -> Self {
        let around = |before: &str, text: &str, after: &str| {
            let mut out = before.as_bytes().to_vec();
            push_json_string(&mut out, text);
            Snippet::new(&[&out, after.as_bytes()])
        };
        let columns = Columns::of(event.object().chunk().schema(), event.ty());
        let keys = columns.list.iter().map(|column| around(",", &column.name, ":")).collect();
        Self { start: around("{\"type\":", event.name(), ""), keys, columns }
    }
}

impl<'j> JsonLines<'j> {
    pub(super) fn new(job: &'j Job, cache_bytes: usize) -> Self {
        Self { writer: JsonWriter::new(job, cache_bytes), templates: PerType::new() }
    }
}

impl Render for JsonLines<'_> {
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        self.writer.start_chunk(part.chunk());
        self.templates.update(part.chunk(), |_| OnceCell::new());
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()> {
        let template = self.templates.entries()[event.object().type_index()].get_or_init(|| Template::new(&event));
        let budget = Budget::for_event(&event);
        let trail = budget.trail();
        template.start.push(out);
        template.columns.visit(
            event.object(),
            #[inline(always)]
            |index, value| {
                template.keys[index].push(out);
                self.writer.value(value, &trail, out)
            },
        )?;
        out.extend_from_slice(b"}\n");
        Ok(())
    }
}
