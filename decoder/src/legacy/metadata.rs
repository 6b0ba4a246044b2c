//! The metadata record of format 0.9.

use nom::combinator::{map, verify};
use nom::multi::{length_count, length_data};
use nom::number::complete::{be_i32, be_i64, be_u16, be_u32, u8 as byte};
use nom::{IResult, Parser};

pub(super) struct Metadata {
    pub(super) producers: Vec<Producer>,
    pub(super) start_millis: i64,
    pub(super) end_millis: i64,
    pub(super) start_ticks: i64,
    pub(super) ticks_per_second: i64,
    pub(super) locale: String,
    pub(super) gmt_offset_millis: i32,
}

pub(super) struct Producer {
    pub(super) uri: String,
    /// Events, content types and fields refer to these by their index.
    pub(super) structs: Vec<Vec<Field>>,
    pub(super) events: Vec<EventType>,
    pub(super) content_types: Vec<ContentType>,
}

pub(super) struct Field {
    pub(super) id: String,
    pub(super) label: String,
    pub(super) description: String,
    pub(super) data_type: u8,
    /// A unit, or else the pool that the number is a key into.
    pub(super) content_type: u32,
    /// The struct of a struct field, or the data type of an array's elements.
    pub(super) index: u32,
}

pub(super) struct EventType {
    pub(super) id: u32,
    pub(super) label: String,
    pub(super) description: String,
    pub(super) path: String,
    pub(super) has_start_time: bool,
    pub(super) has_thread: bool,
    pub(super) has_stack_trace: bool,
    pub(super) fields: u32,
}

/// The type of a constant pool.
pub(super) struct ContentType {
    pub(super) id: u32,
    pub(super) name: String,
    pub(super) key_type: u8,
    pub(super) fields: u32,
}

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

fn text(input: &[u8]) -> Parsed<'_, String> {
    map(length_data(be_u16), |bytes| simd_cesu8::mutf8::decode_lossy(bytes).into_owned()).parse(input)
}

fn flag(input: &[u8]) -> Parsed<'_, bool> {
    map(byte, |byte| byte != 0).parse(input)
}

fn list<'a, T>(item: fn(&'a [u8]) -> Parsed<'a, T>) -> impl Fn(&'a [u8]) -> Parsed<'a, Vec<T>> {
    move |input: &'a [u8]| length_count(verify(be_u32, |&count| count as usize <= input.len()), item).parse(input)
}

fn field(input: &[u8]) -> Parsed<'_, Field> {
    let (input, (id, label, description, _transition, data_type, content_type, index, _)) =
        (text, text, text, byte, byte, be_u32, be_u32, be_u32).parse(input)?;
    Ok((input, Field { id, label, description, data_type, content_type, index }))
}

fn event_type(input: &[u8]) -> Parsed<'_, EventType> {
    let (input, (id, label, description, path)) = (be_u32, text, text, text).parse(input)?;
    let (input, (has_start_time, has_thread, has_stack_trace, _requestable, fields, _)) =
        (flag, flag, flag, flag, be_u32, be_u32).parse(input)?;
    Ok((input, EventType { id, label, description, path, has_start_time, has_thread, has_stack_trace, fields }))
}

fn content_type(input: &[u8]) -> Parsed<'_, ContentType> {
    let (input, (id, name, _description, key_type, fields)) = (be_u32, text, text, byte, be_u32).parse(input)?;
    Ok((input, ContentType { id, name, key_type, fields }))
}

fn producer(input: &[u8]) -> Parsed<'_, Producer> {
    let (input, (_id, _name, _description, uri, _relations)) = (be_u32, text, text, text, list(text)).parse(input)?;
    let (input, (structs, events, content_types)) =
        (list(|input| list(field)(input)), list(event_type), list(content_type)).parse(input)?;
    Ok((input, Producer { uri, structs, events, content_types }))
}

/// Parses the record after its size and type.
pub(super) fn parse(input: &[u8]) -> Option<Metadata> {
    let (input, producers) = list(producer)(input).ok()?;
    let (_, (start_millis, end_millis, start_ticks, ticks_per_second, _last_checkpoint, locale, gmt_offset_millis)) =
        (be_i64, be_i64, be_i64, be_i64, be_i64, text, be_i32).parse(input).ok()?;
    Some(Metadata { producers, start_millis, end_millis, start_ticks, ticks_per_second, locale, gmt_offset_millis })
}
