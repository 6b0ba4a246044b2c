//! No value breaks its type's size bounds, above all where one header gives way to the other.

use jfrkit_encoder::{Context, Event, SizeBounds, SizeHeader, ValueType, Writer};
use jfrkit_format_spec::FromEvent;
use proptest::prelude::*;

use crate::support::{cases, chunks, read};

macro_rules! bounded {
    ($($name:ident: $len:literal),*) => {$(
        /// At most 1 + 2 + 9 bytes of header, type and time, and 2 more than the text.
        #[derive(Debug, PartialEq, Event)]
        #[jfr(omit = ["duration", "thread", "stack_trace"])]
        struct $name {
            #[jfr(max_len = $len)]
            text: String,
        }
    )*};
}

bounded!(UpTo126: 112, UpTo127: 113, UpTo128: 114);

#[derive(Debug, PartialEq, Event)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct Unbounded {
    text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueType)]
struct Bytes24 {
    a: f64,
    b: f64,
    c: f64,
}

/// At least 1 + 1 + 1 + 124 bytes.
#[derive(Debug, Default, PartialEq, Event)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct From127 {
    a: Bytes24,
    b: Bytes24,
    c: Bytes24,
    d: Bytes24,
    e: Bytes24,
    f: f32,
}

#[derive(Debug, Default, PartialEq, ValueType)]
struct Bytes124 {
    a: Bytes24,
    b: Bytes24,
    c: Bytes24,
    d: Bytes24,
    e: Bytes24,
    f: f32,
}

#[derive(Debug, Default, PartialEq, Event)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct From128 {
    most: Bytes124,
    one_more: bool,
}

#[derive(Debug, PartialEq, Event)]
struct Mixed {
    #[jfr(max_len = 3, max_item_len = 4)]
    words: Vec<String>,
    #[jfr(max_len = 4)]
    numbers: Vec<i64>,
    #[jfr(pooled, max_len = 5)]
    pooled: String,
    letter: char,
    short: i16,
    int: i32,
}

/// Writes the event with its time at nine bytes and its type id at two, if `widest`. Gives the record's size and
/// what reads back.
pub(crate) fn measure<E: Event + FromEvent>(event: &E, widest: bool) -> (usize, E) {
    let mut writer = Writer::new(Vec::new());
    for index in 0..if widest { 130 } else { 0 } {
        let filler = jfrkit_encoder::TypeDefinition::event(format!("Filler{index}")).build().unwrap();
        writer.write_values(&filler, &[], Context::at_unix_nanos(1)).unwrap();
    }
    writer.write(event, Context::at_unix_nanos(0)).unwrap();
    let bytes = writer.finish().unwrap();
    let chunk = chunks(&bytes).remove(0);
    let last = chunk.events().last().unwrap().unwrap();
    let size = chunk.header().checkpoint_offset as usize - last.offset();
    assert_eq!(bytes[last.offset()] < 0x80, size <= 127, "a record of {size} bytes has the wrong header");
    assert!(E::SIZE.min() <= size && size <= E::SIZE.max().unwrap_or(usize::MAX), "{size} is outside {:?}", E::SIZE);
    assert_eq!(SizeBounds::of_declared(chunk.schema(), last.ty()), E::SIZE);
    (size, read(&bytes).remove(0))
}

#[test]
fn the_class_changes_between_127_and_128_bytes() {
    let class = |size: SizeBounds| (size.header(), size.min(), size.max());
    assert_eq!(class(UpTo126::SIZE), (SizeHeader::OneByte, 4, Some(126)));
    assert_eq!(class(UpTo127::SIZE), (SizeHeader::OneByte, 4, Some(127)));
    assert_eq!(class(UpTo128::SIZE), (SizeHeader::RunTime, 4, Some(131)));
    assert_eq!(class(Unbounded::SIZE), (SizeHeader::RunTime, 4, None));
    assert_eq!(class(From127::SIZE), (SizeHeader::RunTime, 127, Some(139)));
    assert_eq!(class(From128::SIZE), (SizeHeader::FourBytes, 131, Some(140)));
    assert_eq!(Mixed::SIZE.header(), SizeHeader::OneByte);
}

#[test]
fn the_bounds_are_reached() {
    let text = || "x".repeat(500);
    assert_eq!(measure(&UpTo126 { text: text() }, true).0, 126);
    assert_eq!(measure(&UpTo127 { text: text() }, true).0, 127);
    assert_eq!(measure(&UpTo128 { text: text() }, true).0, 131);
    assert_eq!(measure(&UpTo128 { text: String::new() }, false).0, 4);
    assert_eq!(measure(&From127::default(), false).0, 127);
    assert_eq!(measure(&From127::default(), true).0, 139);
    assert_eq!(measure(&From128::default(), false), (131, From128::default()));
    assert_eq!(measure(&From128::default(), true), (140, From128::default()));
}

#[test]
fn every_length_around_the_edge_reads_back() {
    for (len, widest) in (100..140).flat_map(|len| [(len, false), (len, true)]) {
        let event = Unbounded { text: "x".repeat(len) };
        assert_eq!(measure(&event, widest).1, event);
    }
}

fn cut(text: &str, len: usize) -> String {
    let before_the_mark = text.char_indices().take_while(|(at, c)| at + c.len_utf8() + "…".len() <= len);
    if text.len() <= len { text.into() } else { before_the_mark.map(|(_, c)| c).chain(['…']).collect() }
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn long_strings_are_cut_at_a_character(head in "x{104,114}", tail in "[aé日😀]{0,8}", widest: bool) {
        let text = head + &tail;
        prop_assert_eq!(measure(&UpTo126 { text: text.clone() }, widest).1.text, cut(&text, 112));
        prop_assert_eq!(measure(&UpTo127 { text: text.clone() }, widest).1.text, cut(&text, 113));
        prop_assert_eq!(measure(&UpTo128 { text: text.clone() }, widest).1.text, cut(&text, 114));
    }

    #[test]
    fn long_arrays_are_cut(words: Vec<String>, numbers: Vec<i64>, pooled: String, letter: char, short: i16, int: i32) {
        let expected = Mixed {
            words: words.iter().take(3).map(|word| cut(word, 4)).collect(),
            numbers: numbers.iter().take(4).copied().collect(),
            pooled: cut(&pooled, 5),
            letter,
            short,
            int,
        };
        prop_assert_eq!(measure(&Mixed { words, numbers, pooled, letter, short, int }, false).1, expected);
    }
}
