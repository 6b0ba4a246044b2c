//! One JSON object for each event.

use std::sync::Arc;

use jfrkit_decoder::Event;
use jfrkit_decoder::raw::Budget;

use super::Job;
use super::columns::Columns;
use super::json::JsonWriter;
use super::quick_fields::{Line, QuickField};
use crate::error::Result;
use crate::input::PerType;
use crate::secrets::Masks;
use crate::select::{Part, Render};
use crate::text::spell::{Snippet, push_json_string};

pub(super) struct JsonLines<'j> {
    writer: JsonWriter<'j>,
    templates: PerType<Option<Template>>,
    line: Line,
    masks: Arc<Masks>,
    /// In JSON.
    recording: Vec<u8>,
}

/// The text between the values of one event type.
struct Template {
    columns: Columns,
    /// `{"type":"shop.Request"`
    start: Snippet,
    /// `,"route":`
    keys: Vec<Snippet>,
    quick: Option<Vec<QuickField>>,
}

impl Template {
    fn new(event: &Event<'_>, job: &Job) -> Self {
        let around = |before: &str, text: &str, after: &str| {
            let mut out = before.as_bytes().to_vec();
            push_json_string(&mut out, text);
            [&out, after.as_bytes()].concat()
        };
        let columns = Columns::of(event.object().chunk().schema(), event.ty(), job.names_recordings);
        let keys: Vec<_> = columns.list.iter().map(|column| around(",", &column.name, ":")).collect();

        Self {
            start: Snippet::new(&[&around("{\"type\":", event.name(), "")]),
            quick: QuickField::all(&columns, &keys, event.object()),
            keys: keys.iter().map(|key| Snippet::new(&[key])).collect(),
            columns,
        }
    }
}

impl<'j> JsonLines<'j> {
    pub(super) fn new(job: &'j Job, cache_bytes: usize) -> Self {
        Self {
            writer: JsonWriter::new(job, cache_bytes),
            templates: PerType::new(),
            line: Line::new(),
            masks: Arc::default(),
            recording: Vec::new(),
        }
    }
}

impl Render for JsonLines<'_> {
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        self.writer.start_chunk(part.chunk());
        (self.masks, self.recording) = (part.masks().clone(), Vec::new());
        push_json_string(&mut self.recording, part.recording());
        self.templates.update(part.chunk(), |_| None);
        let quick = self.templates.entries_mut().iter_mut().flatten().filter_map(|template| template.quick.as_mut());
        quick.flatten().for_each(QuickField::forget);
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()> {
        let template = self.templates.entries_mut()[event.object().type_index()]
            .get_or_insert_with(|| Template::new(&event, self.writer.job));
        let budget = Budget::for_event(&event);
        let mut value = |value, out: &mut Vec<u8>| self.writer.value(value, &budget.trail(), out);
        template.start.push(out);
        match &mut template.quick {
            Some(fields) => {
                self.line.push_fields::<true>(fields, event.object(), out, |_, found, out| value(found, out))?
            }
            None => template.columns.visit(event, &self.masks, |index, found| {
                template.keys[index].push(out);
                value(found, out)
            })?,
        }
        if let Some(key) = template.columns.recording().and(template.keys.last()) {
            key.push(out);
            out.extend_from_slice(&self.recording);
        }
        out.extend_from_slice(b"}\n");
        Ok(())
    }
}
