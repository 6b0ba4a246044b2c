//! Turns events into text on all threads, even within one chunk, and writes it in order.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use jfrkit_decoder::{Chunk, Event};

use super::{Analysis, Input, Part};
use crate::error::Result;
use crate::input::parallel::{self, lock};

/// The text of one batch should stay in a core's cache.
const BATCH_BYTES: usize = 256 << 10;
/// For the caches of all threads together.
const CACHE_BYTES: usize = 48 << 20;

/// One thread's writer of events.
pub(crate) trait Render {
    /// A chance to change the order of a chunk's events, given as their end ticks and offsets in sorted order.
    fn reorder(_chunk: &Chunk, _events: &mut [(i64, usize)]) {}

    /// Called before the first event that this thread renders of each chunk.
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()>;

    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()>;
}

/// A chunk, and the end time and offset of each event, in the JDK's order.
struct Sorted<'i> {
    number: usize,
    part: Part<'i>,
    events: Vec<(i64, usize)>,
}

impl<'i> Sorted<'i> {
    fn new<R: Render>(number: usize, part: Part<'i>) -> Self {
        // Growing would copy. Pages that are never written cost nothing.
        let mut events = Vec::with_capacity((part.chunk().bytes().len() / 24).min(1 << 20));
        for event in part.events() {
            events.push((event.end_ticks(), event.offset()));
        }
        // Each thread's events are stored in runs that are in order already, which the stable sort makes use of.
        events.sort_by_key(|&(end, _)| end);
        R::reorder(part.chunk(), &mut events);
        if !events.is_empty() {
            part.chunk().pools();
        }
        Self { number, part, events }
    }
}

impl Input {
    /// Renders the events chunk by chunk, and within a chunk by their end time. `renderer` is called once on each
    /// thread, with the bytes that it may spend on caches. `write` gets whole events. `analysis` shares the pass.
    pub(crate) fn render<A: Analysis, R: Render>(
        &mut self,
        analysis: A,
        renderer: impl Fn(usize) -> R + Sync,
        write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<A::Output> {
        // A thread that waits for the next flush would not notice that the output has been closed.
        let (threads, mut total) = (if self.is_followed() { 1 } else { self.threads }, A::Total::default());
        let chunks = self.parts().enumerate().map(|(number, part)| {
            let part = part?;
            analysis.merge(&mut total, analysis.read(&part)?);
            Ok(Sorted::new::<R>(number, part))
        });
        if threads == 1 {
            render_sorted(threads, chunks, renderer, write)?;
        } else {
            std::thread::scope(|scope| {
                // The next chunk is unpacked and sorted while this one is rendered.
                let (sender, receiver) = mpsc::sync_channel(0);
                scope.spawn(move || { chunks }.all(|chunk| sender.send(chunk).is_ok()));
                render_sorted(threads, receiver.into_iter(), renderer, write)
            })?;
        }
        Ok(analysis.finish(total, self))
    }
}

fn render_sorted<'i, R: Render>(
    threads: usize,
    chunks: impl Iterator<Item = Result<Sorted<'i>>> + Send,
    renderer: impl Fn(usize) -> R + Sync,
    mut write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<()> {
    let events_per_batch = &AtomicUsize::new(16);
    let spare_buffers = Mutex::new(Vec::new());
    let new_buffer = || lock(&spare_buffers).pop().unwrap_or_else(|| Vec::with_capacity(2 * BATCH_BYTES));

    let batches = chunks.flat_map(|chunk| {
        let (mut chunk, mut start) = (Some(chunk.map(Arc::new)), 0);
        std::iter::from_fn(move || {
            let current = match chunk.take()? {
                Ok(current) => current,
                Err(error) => return Some(Err(error)),
            };
            let end = current.events.len().min(start + events_per_batch.load(Ordering::Relaxed));
            chunk = (end < current.events.len()).then(|| Ok(current.clone()));
            Some(Ok((current, std::mem::replace(&mut start, end)..end)))
        })
    });
    let work = |(renderer, last_chunk): &mut (R, Option<usize>),
                (chunk, range): (Arc<Sorted<'i>>, Range<usize>),
                emit: &mut dyn FnMut(Vec<u8>) -> Result<()>| {
        if last_chunk.replace(chunk.number) != Some(chunk.number) {
            renderer.start_chunk(&chunk.part)?;
        }
        let (mut out, mut emitted) = (new_buffer(), 0);
        for &(_, offset) in &chunk.events[range.clone()] {
            let Some(event) = Event::at(chunk.part.chunk(), offset) else { continue };
            let whole_events = out.len();
            if let Err(error) = renderer.event(event, &mut out) {
                out.truncate(whole_events);
                return emit(out).and(Err(error.at(&event)));
            }
            if out.len() > 4 * BATCH_BYTES {
                emitted += out.len();
                emit(std::mem::replace(&mut out, new_buffer()))?;
            }
        }
        if let Some(fitting) = (BATCH_BYTES * range.len()).checked_div(emitted + out.len()) {
            events_per_batch.store(fitting.clamp(1, 1 << 14), Ordering::Relaxed);
        }
        emit(out)
    };
    let sink = |mut text: Vec<u8>| {
        if !text.is_empty() {
            write(&text)?;
        }
        text.clear();
        text.shrink_to(8 * BATCH_BYTES);
        lock(&spare_buffers).push(text);
        Ok(())
    };
    parallel::in_order(threads, batches, || (renderer(CACHE_BYTES / threads), None), work, sink)
}
