//! The messages of Perfetto's trace format that are written, with the fields that are set.

use prost::{Enumeration, Message};

/// Traces that follow each other merge into one.
#[derive(Message)]
pub(super) struct Trace {
    #[prost(message, optional, tag = "1")]
    pub(super) packet: Option<Packet>,
}

/// The bits of [`Packet::flags`].
pub(super) const FORGETS_INTERNED: u32 = 1;
pub(super) const NEEDS_INTERNED: u32 = 2;

#[derive(Message)]
pub(super) struct Packet {
    #[prost(uint64, optional, tag = "8")]
    pub(super) time: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub(super) sequence: u32,
    #[prost(message, optional, tag = "11")]
    pub(super) event: Option<Event>,
    #[prost(message, optional, tag = "12")]
    pub(super) interned: Option<Interned>,
    #[prost(uint32, tag = "13")]
    pub(super) flags: u32,
    #[prost(message, optional, tag = "60")]
    pub(super) track: Option<Track>,
    #[prost(message, optional, tag = "66")]
    pub(super) sample: Option<Sample>,
}

#[derive(Message)]
pub(super) struct Track {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(message, optional, tag = "3")]
    pub(super) process: Option<Process>,
    #[prost(message, optional, tag = "4")]
    pub(super) thread: Option<Thread>,
    #[prost(uint64, tag = "5")]
    pub(super) parent: u64,
    #[prost(message, optional, tag = "8")]
    pub(super) counter: Option<Counter>,
}

#[derive(Message)]
pub(super) struct Process {
    #[prost(uint32, tag = "1")]
    pub(super) pid: u32,
    #[prost(string, tag = "6")]
    pub(super) name: String,
}

#[derive(Message)]
pub(super) struct Thread {
    #[prost(uint32, tag = "1")]
    pub(super) pid: u32,
    #[prost(uint32, tag = "2")]
    pub(super) tid: u32,
    #[prost(string, tag = "5")]
    pub(super) name: String,
}

#[derive(Clone, Copy, Debug, Enumeration)]
#[repr(i32)]
pub(super) enum CounterUnit {
    Count = 2,
    Bytes = 3,
}

#[derive(Message)]
pub(super) struct Counter {
    #[prost(enumeration = "CounterUnit", optional, tag = "3")]
    pub(super) unit: Option<i32>,
}

#[derive(Clone, Copy, Debug, Enumeration)]
#[repr(i32)]
pub(super) enum EventKind {
    Begin = 1,
    End = 2,
    Counter = 4,
}

#[derive(Message)]
pub(super) struct Event {
    #[prost(message, repeated, tag = "4")]
    pub(super) notes: Vec<Note>,
    #[prost(enumeration = "EventKind", optional, tag = "9")]
    pub(super) kind: Option<i32>,
    #[prost(uint64, tag = "11")]
    pub(super) track: u64,
    #[prost(string, tag = "23")]
    pub(super) name: String,
    #[prost(double, optional, tag = "44")]
    pub(super) value: Option<f64>,
    #[prost(uint64, tag = "56")]
    pub(super) stack: u64,
}

#[derive(Message)]
pub(super) struct Note {
    #[prost(string, tag = "6")]
    pub(super) text: String,
    #[prost(string, tag = "10")]
    pub(super) name: String,
}

#[derive(Message)]
pub(super) struct Sample {
    #[prost(uint32, tag = "2")]
    pub(super) pid: u32,
    #[prost(uint32, tag = "3")]
    pub(super) tid: u32,
    #[prost(uint64, tag = "4")]
    pub(super) stack: u64,
}

/// Ids start at 1.
#[derive(Message)]
pub(super) struct Interned {
    #[prost(message, repeated, tag = "5")]
    pub(super) names: Vec<Name>,
    #[prost(message, repeated, tag = "6")]
    pub(super) frames: Vec<Frame>,
    #[prost(message, repeated, tag = "7")]
    pub(super) stacks: Vec<Stack>,
    #[prost(message, repeated, tag = "19")]
    pub(super) mappings: Vec<Mapping>,
}

#[derive(Message)]
pub(super) struct Name {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
    #[prost(string, tag = "2")]
    pub(super) text: String,
}

#[derive(Message)]
pub(super) struct Frame {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
    #[prost(uint64, tag = "2")]
    pub(super) name: u64,
    #[prost(uint64, tag = "3")]
    pub(super) mapping: u64,
}

#[derive(Message)]
pub(super) struct Stack {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
    /// From the root.
    #[prost(uint64, repeated, packed = "false", tag = "2")]
    pub(super) frames: Vec<u64>,
}

/// Every frame needs one.
#[derive(Message)]
pub(super) struct Mapping {
    #[prost(uint64, tag = "1")]
    pub(super) id: u64,
}
