//! Every value of every type that the derive accepts reads back as it was written.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jfrkit_encoder::{Capture, Context, Event, Recorded, Recorder, ValueType, Writer, commit};
use jfrkit_format_spec::wire::{NULL_DOUBLE, NULL_FLOAT};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::bounds::measure;
use crate::process::alone;
use crate::support::{START, YEAR, cases, chunks, read, read_file, written};

/// A type whose values are drawn with a liking for its edges, and for what `None` could be taken for.
trait Drawn: Sized + std::fmt::Debug + 'static {
    fn drawn() -> BoxedStrategy<Self>;
}

macro_rules! drawn {
    ($($([$($parameters:tt)*])? $ty:path => $strategy:expr;)*) => {$(
        impl$(<$($parameters)*>)? Drawn for $ty {
            fn drawn() -> BoxedStrategy<Self> {
                $strategy.boxed()
            }
        }
    )*};
}

fn or_edges<T: Clone + std::fmt::Debug + 'static>(
    any: impl Strategy<Value = T> + 'static,
    edges: &[T],
) -> BoxedStrategy<T> {
    prop_oneof![any, proptest::sample::select(edges.to_vec())].boxed()
}

macro_rules! integers {
    ($($ty:ident),*) => {
        drawn!($($ty => or_edges(any::<$ty>(), &[0, 1, $ty::MIN, $ty::MAX, $ty::MAX / 2 + 1]);)*);
    };
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

/// Windows has no times before 1601 or after 30828, and counts in steps of 100 ns.
fn time(is_before: bool, distance: Duration) -> Option<SystemTime> {
    if is_before { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) }
}

const LONGEST_NANOS: u64 = i64::MAX as u64 - 1;

drawn! {
    bool => any::<bool>();
    char => or_edges(any::<char>(), &['\0', '\u{ffff}', '\u{10000}', char::MAX]);
    f32 => or_edges(any::<f32>(), &[0.0, -0.0, f32::NAN, f32::NEG_INFINITY, f32::from_be_bytes(NULL_FLOAT)]);
    f64 => or_edges(any::<f64>(), &[0.0, -0.0, f64::NAN, f64::NEG_INFINITY, f64::from_be_bytes(NULL_DOUBLE)]);
    String => or_edges(any::<String>(), &[String::new()]);
    Duration => or_edges(
        (0..=LONGEST_NANOS).prop_map(Duration::from_nanos),
        &[Duration::ZERO, Duration::from_nanos(LONGEST_NANOS), Duration::MAX],
    );
    SystemTime => (any::<bool>(), prop_oneof![Just(0), 0..1_u64 << 32, 0..1_u64 << 53], 0..1_000_000_000_u32)
        .prop_map(|(is_before, seconds, nanos)| time(is_before, Duration::new(seconds, nanos)).unwrap_or(UNIX_EPOCH));
    [T: Drawn] Option<T> => option::of(T::drawn());
    [T: Drawn] Vec<T> => vec(T::drawn(), 0..4);
    [T: Drawn] Box<T> => T::drawn().prop_map(Box::new);
    [T: Drawn] Arc<T> => T::drawn().prop_map(Arc::new);
}

impl<T: Drawn> Drawn for [T; 2] {
    fn drawn() -> BoxedStrategy<Self> {
        [T::drawn(), T::drawn()].boxed()
    }
}

/// Nests the strategies in pairs, since tuples end at twelve.
macro_rules! paired {
    () => { Just(()) };
    ($first:ty $(, $rest:ty)*) => { (<$first>::drawn(), paired!($($rest),*)).boxed() };
}

macro_rules! unpaired {
    () => { () };
    ($first:ident $(, $rest:ident)*) => { ($first, unpaired!($($rest),*)) };
}

macro_rules! structs {
    ($($(#[$about:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$about])*
        #[derive(Debug)]
        struct $name {
            $($(#[$attribute])* $field: $ty,)*
        }

        drawn!($name => paired!($($ty),*).prop_map(|unpaired!($($field),*)| Self { $($field),* }););
    )*};
}

structs! {
    #[derive(ValueType)]
    Inner { count: Option<u32>, ratio: Option<f64>, at: SystemTime, letters: Option<Vec<char>>, }

    #[derive(ValueType)]
    #[jfr(simple)]
    Id { value: u64, }

    #[derive(ValueType)]
    #[jfr(simple)]
    MaybeName { value: Option<String>, }

    #[derive(ValueType)]
    #[jfr(simple)]
    Wrapped { value: Named, }

    #[derive(ValueType)]
    Named { value: i8, }

    #[derive(ValueType)]
    #[jfr(simple)]
    Deadline { value: SystemTime, }

    #[derive(Event)]
    Plain {
        flag: bool, letter: char, a: i8, b: u8, c: i16, d: u16, e: i32, f: u32, g: i64, h: u64, i: isize, j: usize,
        single: f32, double: f64, text: String, span: Duration, at: SystemTime, at_nanos: u8,
    }

    #[derive(Event)]
    Optional {
        flag: Option<bool>, letter: Option<char>, a: Option<i8>, b: Option<u8>, c: Option<i16>, d: Option<u16>,
        e: Option<i32>, f: Option<u32>, g: Option<i64>, h: Option<u64>, i: Option<isize>, j: Option<usize>,
        single: Option<f32>, double: Option<f64>, text: Option<String>, span: Option<Duration>, at: Option<SystemTime>,
        boxed_span: Option<Box<Duration>>, shared_at: Option<Arc<SystemTime>>, boxed: Box<Option<u32>>,
        #[jfr(pooled)] pooled: Option<String>,
    }

    #[derive(Event)]
    #[jfr(omit = ["duration", "thread", "stack_trace"])]
    Smallest { flag: Option<bool>, single: Option<f32>, letter: char, }

    #[derive(Event)]
    WithUnits {
        #[jfr(unit = "bytes")] size: Option<u64>,
        #[jfr(unit = "bytes")] small_size: Option<u16>,
        #[jfr(unit = "address")] address: Option<usize>,
        #[jfr(unit = "percentage")] load: Option<f32>,
        #[jfr(unit = "hertz")] rates: Vec<Option<i32>>,
        #[jfr(unit = "milliseconds")] wait: Option<u32>,
        #[jfr(unit = "seconds")] short_wait: Option<i8>,
        #[jfr(unit = "seconds")] long_wait: u64,
        #[jfr(unit = "ticks")] ticks: i64,
        #[jfr(unit = "epoch_milliseconds")] coarse: i64,
        #[jfr(unit = "epoch_nanoseconds")] fine: i64,
    }

    #[derive(Event)]
    Nested {
        inner: Inner,
        optional: Option<Inner>,
        shared: Option<Arc<Inner>>,
        #[jfr(pooled)] pooled: Inner,
        inners: Vec<Inner>,
        #[jfr(pooled)] holes: Vec<Option<Arc<Inner>>>,
        id: Id, optional_id: Option<Id>, ids: Vec<Id>,
        name: MaybeName, optional_name: Option<MaybeName>,
        wrapped: Wrapped, deadline: Option<Deadline>,
        numbers: Option<Vec<Option<i64>>>,
        flags: Vec<Option<bool>>,
        doubles: Vec<Option<f64>>,
        letters: Vec<Option<char>>,
        pair: Option<[Option<i16>; 2]>,
        #[jfr(pooled)] texts: Option<Vec<Option<String>>>,
        #[jfr(max_len = 3)] bounded: Option<Vec<i32>>,
    }
}

/// Unlike `==`, this tells 0.0 from -0.0 and takes NaN for NaN.
#[track_caller]
fn assert_same<T: std::fmt::Debug>(read: &[T], written: &[T]) {
    assert_eq!(read.len(), written.len());
    read.iter().zip(written).for_each(|(read, written)| assert_eq!(format!("{read:?}"), format!("{written:?}")));
}

fn sample<T: Drawn>() -> Vec<T> {
    vec(T::drawn(), 300).new_tree(&mut TestRunner::new(cases(1))).unwrap().current()
}

macro_rules! through_each {
    ($($module:ident: $ty:ty),*) => {$(
        mod $module {
            use super::*;

            proptest! {
                #![proptest_config(cases(100))]

                #[test]
                fn through_a_writer(events in vec(<$ty>::drawn(), 1..8), chunk_size in 1..1000_usize) {
                    let mut writer = Writer::new(Vec::new()).max_chunk_size(chunk_size);
                    events.iter().for_each(|event| writer.write(event, Context::at_unix_nanos(START)).unwrap());
                    prop_assert_eq!(writer.cut_values(), 0);
                    assert_same(&read(&writer.finish().unwrap()), &events);
                }

                #[test]
                fn within_the_size_bounds(event in <$ty>::drawn()) {
                    assert_same(&[measure(&event, false).1], &[event]);
                }
            }

            #[test]
            fn through_the_recorder_and_a_capture() {
                alone(|folder| {
                    let (events, path, capture) = (sample::<$ty>(), folder.join("a.jfr"), Capture::new());
                    let recorder = Recorder::builder().lossless(true).max_chunk_size(4096).start(&path).unwrap();
                    capture.run(|| events.iter().for_each(commit));
                    assert_eq!((recorder.stop().unwrap().cut_values(), capture.cut_values()), (0, 0));
                    assert_same(&read_file(&path), &events);
                    assert_same(&read(&capture.finish().unwrap()), &events);
                });
            }
        }
    )*};
}

through_each!(plain: Plain, optional: Optional, smallest: Smallest, with_units: WithUnits, nested: Nested);

proptest! {
    #![proptest_config(cases(100))]

    /// The JDK converts ticks through a `double`, which drops nanoseconds from 104 days on.
    #[test]
    fn start_and_duration_keep_their_nanoseconds(start in 1 - i64::MAX..i64::MAX, duration in Duration::drawn()) {
        let event = Smallest { flag: None, single: None, letter: 'a' };
        let mut writer = Writer::new(Vec::new());
        writer.write(&event, Context::at_unix_nanos(START)).unwrap();
        writer.write(&Timed, Context::at_unix_nanos(start).duration(duration)).unwrap();
        let read = read::<Recorded<Timed>>(&writer.finish().unwrap()).remove(0);
        let start = time(start < 0, Duration::from_nanos(start.unsigned_abs())).unwrap();
        prop_assert_eq!((read.start_time, read.duration), (start, duration));
    }
}

#[derive(Event)]
struct Timed;

#[test]
fn serde_reads_the_same_values() {
    #[derive(Debug, PartialEq, Event, serde::Deserialize)]
    struct Both {
        count: Option<u32>,
        ratio: Option<f32>,
        letter: char,
        at: SystemTime,
        limit: Option<Duration>,
        #[jfr(max_len = 4)]
        stops: Option<Vec<Option<i32>>>,
    }
    let at = UNIX_EPOCH + 500 * YEAR + Duration::from_nanos(123_456_700);
    let events = [
        Both { count: None, ratio: None, letter: '😀', at, limit: None, stops: None },
        Both { count: Some(0), ratio: Some(0.0), letter: '\0', at, limit: Some(Duration::MAX), stops: Some(vec![]) },
        Both { count: Some(7), ratio: Some(0.5), letter: 'a', at, limit: Some(YEAR), stops: Some(vec![None, Some(0)]) },
    ];
    let chunk = chunks(&written(&events)).remove(0);
    assert_eq!(Vec::from_iter(chunk.events().map(|event| event.unwrap().deserialize::<Both>().unwrap())), events);
}
