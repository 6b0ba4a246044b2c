//! Turns events into text on all threads, even within one chunk, and writes it in order.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use jfrkit_decoder::Event;

use super::order::{Stretch, Stretches, WholeOrder};
use super::{Analysis, Input, Part};
use crate::error::Result;
use crate::input::parallel;
use crate::mutex::lock;
use crate::text::insertions::Insertions;

/// The text of one batch should stay in a core's cache.
const BATCH_BYTES: usize = 256 << 10;
/// For the caches of all threads together.
const CACHE_BYTES: usize = 40 << 20;
/// Sorting a chunk of small events takes up to a third of the time of rendering it.
const RENDERERS_FOR_A_SORTER: usize = 3;
const EVENTS_AHEAD: usize = 8;

/// One thread's writer of events.
pub(crate) trait Render {
    /// If the events are to come in another order than that of a stable sort by their ends.
    const ORDER: Option<WholeOrder> = None;

    /// Called before the first event that this thread renders of each chunk.
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()>;

    /// `out` is empty, or as the last call left it.
    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()>;

    /// Called when `out` is handed on. A renderer that has left texts out of it gives them.
    fn end_buffer(&mut self) -> Insertions {
        Insertions::default()
    }
}

impl Input {
    /// Renders the events chunk by chunk, and within a chunk by their end time. `renderer` is called once on each
    /// thread, with the bytes that it may spend on caches. `write` gets whole events. `analysis` shares the pass.
    pub(crate) fn render<A: Analysis, R: Render>(
        &mut self,
        analysis: A,
        renderer: impl Fn(usize) -> R + Sync,
        write: impl FnMut(&[u8], &Insertions) -> Result<()> + Send,
    ) -> Result<A::Output> {
        // A thread that waits for the next flush would not notice that the output has been closed.
        let (threads, mut total) = (if self.recordings.are_followed() { 1 } else { self.threads }, A::Total::default());
        let prepare = |part| Ok((analysis.read(&part)?, Stretches::new(part, R::ORDER)));
        // The next chunks are unpacked and sorted while this one is rendered.
        let sorters = if threads == 1 { 0 } else { threads.div_ceil(RENDERERS_FOR_A_SORTER) };
        parallel::ahead(sorters, self.parts(), prepare, |chunks| {
            let stretches = chunks.enumerate().flat_map(|(number, chunk)| {
                let (stretches, error) = match chunk {
                    Ok((piece, stretches)) => {
                        analysis.merge(&mut total, piece);
                        (Some(stretches), None)
                    }
                    Err(error) => (None, Some(Err(error))),
                };
                stretches.into_iter().flatten().map(move |stretch| Ok((number, stretch))).chain(error)
            });
            render_stretches(threads, stretches, renderer, write)
        })?;
        Ok(analysis.finish(total, self))
    }
}

/// Each stretch comes with the number of its chunk.
fn render_stretches<'i, R: Render>(
    threads: usize,
    stretches: impl Iterator<Item = Result<(usize, Stretch<'i>)>> + Send,
    renderer: impl Fn(usize) -> R + Sync,
    mut write: impl FnMut(&[u8], &Insertions) -> Result<()> + Send,
) -> Result<()> {
    let events_per_batch = &AtomicUsize::new(16);
    let spare_buffers = Mutex::new(Vec::new());
    let new_buffer = || lock(&spare_buffers).pop().unwrap_or_else(|| Vec::with_capacity(2 * BATCH_BYTES));

    let batches = stretches.flat_map(|stretch| {
        let (mut stretch, mut start) = (Some(stretch.map(|(chunk, stretch)| (chunk, Arc::new(stretch)))), 0);
        std::iter::from_fn(move || {
            let (chunk, current) = match stretch.take()? {
                Ok(current) => current,
                Err(error) => return Some(Err(error)),
            };
            let end = current.events.len().min(start + events_per_batch.load(Ordering::Relaxed));
            stretch = (end < current.events.len()).then(|| Ok((chunk, current.clone())));
            Some(Ok((chunk, current, std::mem::replace(&mut start, end)..end)))
        })
    });
    let work = |(renderer, last_chunk): &mut (R, Option<usize>),
                (chunk, stretch, range): (usize, Arc<Stretch<'i>>, Range<usize>),
                emit: &mut dyn FnMut((Vec<u8>, Insertions)) -> Result<()>| {
        if last_chunk.replace(chunk) != Some(chunk) {
            renderer.start_chunk(&stretch.part)?;
        }
        let (mut out, mut emitted) = (new_buffer(), 0);
        for index in range.clone() {
            // The bytes may still be in the cache of the core that sorted them.
            stretch.events.get(index + EVENTS_AHEAD).inspect(|&&(_, offset)| stretch.part.chunk().prefetch(offset));
            let Some(event) = Event::at(stretch.part.chunk(), stretch.events[index].1) else { continue };
            let whole_events = out.len();
            if let Err(error) = renderer.event(event, &mut out) {
                out.truncate(whole_events);
                return emit((out, renderer.end_buffer())).and(Err(error.at(&event)));
            }
            if out.len() > 4 * BATCH_BYTES {
                emitted += out.len();
                emit((std::mem::replace(&mut out, new_buffer()), renderer.end_buffer()))?;
            }
        }
        if let Some(fitting) = (BATCH_BYTES * range.len()).checked_div(emitted + out.len()) {
            events_per_batch.store(fitting.clamp(1, 1 << 14), Ordering::Relaxed);
        }
        emit((out, renderer.end_buffer()))
    };
    let sink = |(mut text, insertions): (Vec<u8>, Insertions)| {
        if !text.is_empty() {
            write(&text, &insertions)?;
        }
        text.clear();
        text.shrink_to(8 * BATCH_BYTES);
        lock(&spare_buffers).push(text);
        Ok(())
    };
    parallel::in_order(threads, batches, || (renderer(CACHE_BYTES / threads), None), work, sink)
}
