//! What stands for the secrets in the events that describe a process. No other event pays for it, and nothing is worked
//! out until one of those is shown.

use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use jfrkit_decoder::{Chunk, Event};

use super::learn::Found;
use super::{Redactor, Tally};
use crate::mutex::lock;
use crate::walk::{Guard, Guarded};

struct Mask {
    field: String,
    text: String,
    /// What the secrets in it are called, until it has been shown.
    unsaid: Mutex<Tally>,
}

/// For one chunk. The default masks nothing.
#[derive(Default)]
pub(crate) struct Masks {
    /// Of the events that describe the process.
    offsets: Vec<usize>,
    by_offset: OnceLock<HashMap<usize, Vec<Mask>>>,
    shown: Arc<Mutex<Tally>>,
}

impl Masks {
    pub(super) fn new(offsets: Vec<usize>, shown: Arc<Mutex<Tally>>) -> Self {
        Self { offsets, by_offset: OnceLock::new(), shown }
    }

    /// What to show for a field of an event that describes the process, if not its own value.
    pub(crate) fn get(&self, event: Event<'_>, field: &str) -> Option<&str> {
        let all = self.by_offset.get_or_init(|| find(event.object().chunk(), &self.offsets));
        let mask = all.get(&event.offset())?.iter().find(|mask| mask.field == field)?;
        lock(&self.shown).add(std::mem::take(&mut lock(&mask.unsaid)));
        Some(&mask.text)
    }
}

fn find(chunk: &Chunk, offsets: &[usize]) -> HashMap<usize, Vec<Mask>> {
    let (plain, mut found) = (Redactor::plain(), Found::default());
    let events = Vec::from_iter(offsets.iter().filter_map(|&offset| Event::at(chunk, offset)));
    let mut guards = HashMap::<usize, Vec<Guard>>::default();
    for ty in events.iter().map(Event::ty) {
        let of_type = || (0..ty.fields().len()).filter_map(|field| plain.guard(chunk.layouts(), ty, field)).collect();
        guards.entry(ty.index()).or_insert_with(of_type);
    }
    let guarded = Vec::from_iter(events.iter().map(|event| {
        let (object, ty) = (event.object(), event.ty().index());
        let field =
            |guard| Guarded::new(chunk, ty as u32, guard, object.cursor().position(), object.cursor_at(guard.field));
        Vec::from_iter(guards[&ty].iter().map(field))
    }));
    events.iter().zip(&guarded).for_each(|(&event, guarded)| found.read_setting(&plain, event, guarded));
    // With too many secrets to search for their copies, each still goes from where it gives itself away.
    let redactor = plain.knowing(&found).unwrap_or_else(|_| Redactor::plain());
    let masks =
        events.iter().zip(&guarded).map(|(&event, guarded)| (event.offset(), masks_of(event, guarded, &redactor)));
    masks.filter(|(_, masks)| !masks.is_empty()).collect()
}

fn masks_of(event: Event<'_>, guarded: &[Guarded<'_>], redactor: &Redactor) -> Vec<Mask> {
    let masks = event.object().fields().enumerate().filter_map(|(at, (field, value))| {
        let (stored, mut tally) = (value.as_str()?, Tally::default());
        let whole = guarded.iter().find(|guarded| guarded.field == at).and_then(|it| redactor.replacement(it));
        let text = match whole.inspect(|whole| whole.count_in(&mut tally)) {
            Some(whole) => whole.text.into_owned(),
            None => redactor.redact_and_count(&stored, false, &mut tally)?,
        };
        tally.redact_names(redactor);
        Some(Mask { field: field.name().to_owned(), text, unsaid: Mutex::new(tally) })
    });
    masks.collect()
}
