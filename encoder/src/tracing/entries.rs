//! The spans that this thread is in, and for how long.

use std::cell::RefCell;

use jfrkit_format_spec::__private::Record;

use super::SpanEvent;
use crate::recorder::clock::CLOCK;
use crate::recorder::commit::{wants, with_presence};
use crate::recorder::events::LongEntry;
use crate::recorder::is_enabled;
use crate::recorder::platform::Presence;
use crate::recorder::span_mark::SpanMark;

struct Open {
    mark: SpanMark,
    entered_at: i64,
    /// How much of the clock the long entries within this one took. They are told of by themselves.
    explained: i64,
    /// From while it lasted, if the sampler looked.
    stack: Option<Vec<u64>>,
}

thread_local!(static OPEN: RefCell<Vec<Open>> = const { RefCell::new(Vec::new()) });

pub(super) struct Ended {
    pub(super) readings: (i64, i64),
    pub(super) is_long: bool,
    pub(super) stack: Option<Vec<u64>>,
}

fn with_open<R>(work: impl FnOnce(&mut Vec<Open>) -> Option<R>) -> Option<R> {
    OPEN.try_with(|open| work(&mut *open.try_borrow_mut().ok()?)).ok().flatten()
}

/// Tells the sampler which span is innermost, and gives the stacks that it has taken meanwhile.
fn announce(innermost: Option<&Open>) -> Vec<(i64, Vec<u64>)> {
    let (mark, entered_at) = innermost.map_or((0, 0), |open| (open.mark.0, open.entered_at));
    let stacks = RefCell::new(Vec::new());
    let exchange = |presence: &Presence| {
        presence.set(mark, entered_at);
        stacks.borrow_mut().extend(std::iter::from_fn(|| presence.take_stack()));
    };
    with_presence(if is_enabled::<LongEntry<'_>>() { LongEntry::info() } else { SpanEvent::info() }, exchange);
    stacks.into_inner()
}

fn hand_out<'a>(stacks: Vec<(i64, Vec<u64>)>, entries: impl Iterator<Item = &'a mut Open>) {
    for entry in entries.take_while(|_| !stacks.is_empty()) {
        if let Some((_, stack)) = stacks.iter().find(|it| it.0 == entry.entered_at) {
            entry.stack.get_or_insert_with(|| stack.clone());
        }
    }
}

pub(super) fn enter(mark: SpanMark) {
    with_open(|open| {
        open.push(Open { mark, entered_at: CLOCK.read(), explained: 0, stack: None });
        hand_out(announce(open.last()), open.iter_mut());
        Some(())
    });
}

/// Spans may be left in any order.
pub(super) fn exit(mark: SpanMark) -> Option<Ended> {
    with_open(|open| {
        let position = open.iter().rposition(|entry| entry.mark == mark)?;
        let mut entry = open.remove(position);
        let readings = (entry.entered_at, CLOCK.read().max(entry.entered_at));
        hand_out(announce(open.last()), open.iter_mut().chain([&mut entry]));
        let is_long = wants(LongEntry::info(), ((readings.0 + entry.explained).min(readings.1), readings.1));
        if let Some(outer) = open[..position].last_mut() {
            outer.explained += if is_long { readings.1 - readings.0 } else { entry.explained };
        }
        Some(Ended { readings, is_long, stack: entry.stack })
    })
}
