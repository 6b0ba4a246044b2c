//! Writes tracks, slices and samples as packets.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::io::{self, Write};
use std::ops::Range;

use prost::Message;

use super::packets::{
    Counter, CounterUnit, Event, EventKind, FORGETS_INTERNED, Frame, Interned, Mapping, NEEDS_INTERNED, Name, Note,
    Packet, Process, Sample, Stack, Thread, Trace, Track,
};
use crate::ids::Id;
use crate::jvm::stacks::{StackId, Stacks};
use crate::text::spell::terminal_safe_line;

/// Linux gives out no id from here on.
const FIRST_MADE_UP_ID: u32 = 1 << 22;
const ONLY_MAPPING: u64 = 1;

pub(super) struct Slice {
    pub(super) name: String,
    /// Nanoseconds since the Unix epoch.
    pub(super) span: Range<i64>,
    pub(super) notes: Vec<(&'static str, String)>,
    pub(super) stack: Option<StackId>,
}

impl Slice {
    pub(super) fn new(name: String, span: Range<i64>) -> Self {
        Self { name, span, notes: Vec::new(), stack: None }
    }
}

pub(super) struct Writer<'a> {
    out: &'a mut dyn Write,
    tracks: u64,
    /// Of processes and threads. Perfetto would take two with one id for the same.
    ids: BTreeSet<u32>,
    /// The process and the thread that were begun last. Each process is a sequence, with interned values of its own.
    pid: u32,
    tid: u32,
    sequence: u32,
}

fn safe(text: &str) -> String {
    terminal_safe_line(text).into_owned()
}

fn interned_id(id: impl Id) -> u64 {
    id.index() as u64 + 1
}

impl<'a> Writer<'a> {
    pub(super) fn new(out: &'a mut dyn Write) -> Self {
        Self { out, tracks: 0, ids: BTreeSet::new(), pid: 0, tid: 0, sequence: 1 }
    }

    fn write(&mut self, time: Option<i64>, packet: Packet) -> io::Result<()> {
        let packet = Packet { time: time.map(|time| time.max(0) as u64), sequence: self.sequence, ..packet };
        self.out.write_all(&Trace { packet: Some(packet) }.encode_to_vec())
    }

    fn track(&mut self, track: Track) -> io::Result<u64> {
        self.tracks += 1;
        self.write(None, Packet { track: Some(Track { id: self.tracks, ..track }), ..Packet::default() })?;
        Ok(self.tracks)
    }

    fn event(&mut self, time: i64, kind: EventKind, event: Event) -> io::Result<()> {
        let event = Some(Event { kind: Some(kind.into()), ..event });
        self.write(Some(time), Packet { event, flags: NEEDS_INTERNED, ..Packet::default() })
    }

    /// The one that was recorded, if it is still free.
    fn take_id(&mut self, recorded: u64) -> u32 {
        let free =
            u32::try_from(recorded).ok().filter(|id| (1..FIRST_MADE_UP_ID).contains(id) && !self.ids.contains(id));
        let id = free.unwrap_or(FIRST_MADE_UP_ID + self.ids.len() as u32);
        self.ids.insert(id);
        id
    }

    pub(super) fn process(&mut self, pid: Option<u64>, name: &str, stacks: &Stacks) -> io::Result<u64> {
        (self.pid, self.sequence) = (self.take_id(pid.unwrap_or(0)), self.sequence + 1);
        let frames = || stacks.frames.values().entries().map(|(id, frame)| (interned_id(id), frame));
        let interned = Interned {
            names: frames().map(|(id, frame)| Name { id, text: safe(&frame.name) }).collect(),
            frames: frames().map(|(id, _)| Frame { id, name: id, mapping: ONLY_MAPPING }).collect(),
            stacks: Vec::from_iter(
                stacks.stacks.map(|id| Stack { id: interned_id(id), frames: stacks.of(id).map(interned_id).collect() }),
            ),
            mappings: vec![Mapping { id: ONLY_MAPPING }],
        };
        self.write(None, Packet { interned: Some(interned), flags: FORGETS_INTERNED, ..Packet::default() })?;
        self.track(Track { process: Some(Process { pid: self.pid, name: safe(name) }), ..Track::default() })
    }

    pub(super) fn thread(&mut self, system_id: u64, name: &str) -> io::Result<u64> {
        self.tid = self.take_id(system_id);
        self.track(Track {
            thread: Some(Thread { pid: self.pid, tid: self.tid, name: safe(name) }),
            ..Track::default()
        })
    }

    pub(super) fn counter(
        &mut self,
        parent: u64,
        name: &str,
        unit: Option<CounterUnit>,
        mut readings: impl Iterator<Item = (i64, f64)>,
    ) -> io::Result<()> {
        let counter = Some(Counter { unit: unit.map(Into::into) });
        let track = self.track(Track { parent, name: name.to_owned(), counter, ..Track::default() })?;
        readings.try_for_each(|(time, value)| {
            self.event(time, EventKind::Counter, Event { track, value: Some(value), ..Event::default() })
        })
    }

    /// Those of a track must not overlap.
    pub(super) fn slice(&mut self, track: u64, Slice { name, span, notes, stack }: Slice) -> io::Result<()> {
        let notes = notes.into_iter().map(|(name, text)| Note { name: name.to_owned(), text: safe(&text) }).collect();
        let begin = Event { track, name: safe(&name), notes, stack: stack.map_or(0, interned_id), ..Event::default() };
        self.event(span.start, EventKind::Begin, begin)?;
        self.event(span.end.max(span.start), EventKind::End, Event { track, ..Event::default() })
    }

    /// Spreads them over as many tracks as it takes. Perfetto shows tracks of one name as one.
    pub(super) fn overlapping(&mut self, parent: u64, name: &str, mut slices: Vec<Slice>) -> io::Result<()> {
        slices.sort_by_key(|slice| slice.span.start);
        let mut free_from = BinaryHeap::<Reverse<(i64, u64)>>::new();
        for slice in slices {
            let track = match free_from.peek().copied().filter(|first| first.0.0 <= slice.span.start) {
                Some(_) => free_from.pop().map_or(0, |Reverse((_, track))| track),
                None => self.track(Track { parent, name: name.to_owned(), ..Track::default() })?,
            };
            free_from.push(Reverse((slice.span.end.max(slice.span.start), track)));
            self.slice(track, slice)?;
        }
        Ok(())
    }

    /// Of the thread that was begun last.
    pub(super) fn sample(&mut self, time: i64, stack: StackId) -> io::Result<()> {
        let sample = Some(Sample { pid: self.pid, tid: self.tid, stack: interned_id(stack) });
        self.write(Some(time), Packet { sample, flags: NEEDS_INTERNED, ..Packet::default() })
    }
}
