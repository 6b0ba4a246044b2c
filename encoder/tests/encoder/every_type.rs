//! Events with every field type at its extremes.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jfrkit_encoder::{Class, Event, Thread, ValueType};

use crate::support::{START, read, written};

#[derive(Clone, Debug, PartialEq, Event)]
#[jfr(name = "test.Scalars", label = "Größen 日本", description = "All\nof them", category = ["Test", "Types"], experimental)]
pub(crate) struct Scalars {
    flag: bool,
    letter: char,
    byte: i8,
    short: i16,
    int: i32,
    long: i64,
    unsigned_byte: u8,
    unsigned_short: u16,
    unsigned_int: u32,
    unsigned_long: u64,
    float: f32,
    double: f64,
    text: Option<String>,
    #[jfr(pooled)]
    pooled_text: Option<String>,
    span: Option<Duration>,
    at: Option<SystemTime>,
    #[jfr(unit = "microseconds")]
    micros: i64,
    #[jfr(unit = "epoch_nanoseconds")]
    exact: i64,
    #[jfr(unit = "bytes_per_second", relation = "test.Link", transition = "to")]
    rate: i32,
    point: Point,
    #[jfr(pooled)]
    shared: Option<Arc<Point>>,
    #[jfr(pooled)]
    owner: Option<Arc<Thread>>,
    #[jfr(pooled)]
    class: Option<Arc<Class>>,
}

#[derive(Clone, Debug, PartialEq, ValueType)]
#[jfr(name = "test.Point")]
pub(crate) struct Point {
    x: i32,
    y: f64,
}

pub(crate) const AWKWARD: &str = "café 日本 😀 \"\\/\n\t\0";

pub(crate) fn scalars() -> [Scalars; 3] {
    let least = Scalars {
        flag: false,
        letter: '\0',
        byte: i8::MIN,
        short: i16::MIN,
        int: i32::MIN,
        long: i64::MIN,
        unsigned_byte: 0,
        unsigned_short: 0,
        unsigned_int: 0,
        unsigned_long: 0,
        float: f32::MIN,
        double: f64::MIN,
        text: None,
        pooled_text: None,
        span: None,
        at: None,
        micros: -1,
        exact: START - 1,
        rate: 0,
        point: Point { x: -1, y: -0.5 },
        shared: None,
        owner: None,
        class: None,
    };
    let greatest = Scalars {
        flag: true,
        letter: '\u{ffff}',
        byte: i8::MAX,
        short: i16::MAX,
        int: i32::MAX,
        long: i64::MAX,
        unsigned_byte: u8::MAX,
        unsigned_short: u16::MAX,
        unsigned_int: u32::MAX,
        unsigned_long: u64::MAX,
        float: f32::MAX,
        double: f64::MAX,
        text: Some("x".repeat(70_000)),
        pooled_text: Some(AWKWARD.into()),
        span: Some(Duration::new(90_061, 1)),
        at: Some(UNIX_EPOCH + Duration::from_millis(1_700_000_000_120)),
        micros: 1_500,
        exact: START + 123_456_789,
        rate: 2048,
        point: Point { x: 1, y: 0.5 },
        shared: Some(Arc::new(Point { x: 7, y: 8.0 })),
        owner: Some(Thread::new("worker-😀", 12)),
        class: Some(Class::new("shop::Vault")),
    };
    let small = Scalars {
        letter: 'é',
        byte: -1,
        short: -1,
        int: -1,
        long: -1,
        float: f32::from_bits(1),
        double: f64::from_bits(1),
        text: Some(AWKWARD.into()),
        pooled_text: Some(String::new()),
        span: Some(Duration::ZERO),
        at: Some(UNIX_EPOCH - Duration::from_millis(1)),
        ..least.clone()
    };
    [least, greatest, small]
}

#[derive(Clone, Debug, Default, PartialEq, Event)]
#[jfr(name = "test.Arrays")]
pub(crate) struct Arrays {
    flags: Vec<bool>,
    letters: Vec<char>,
    bytes: Vec<i8>,
    shorts: Vec<i16>,
    ints: Vec<i32>,
    longs: Vec<i64>,
    floats: Vec<f32>,
    doubles: Vec<f64>,
    texts: Vec<Option<String>>,
    #[jfr(pooled)]
    pooled_texts: Vec<String>,
    points: Vec<Point>,
    #[jfr(pooled)]
    shared: Vec<Arc<Point>>,
}

pub(crate) fn arrays() -> [Arrays; 2] {
    let full = Arrays {
        flags: vec![true, false],
        letters: vec!['a', '日'],
        bytes: vec![i8::MIN, i8::MAX],
        shorts: vec![i16::MIN, i16::MAX],
        ints: vec![i32::MIN, i32::MAX],
        longs: vec![i64::MIN, i64::MAX],
        floats: vec![0.25],
        doubles: vec![0.125; 200],
        texts: vec![None, Some(String::new()), Some("é".into())],
        pooled_texts: vec!["a".into(), "a".into()],
        points: vec![Point { x: 1, y: 2.0 }],
        shared: vec![Arc::new(Point { x: 3, y: 4.0 })],
    };
    [Arrays::default(), full]
}

/// What the format has no plain place for.
#[derive(Clone, Debug, Default, PartialEq, Event)]
#[jfr(name = "test.Optionals")]
pub(crate) struct Optionals {
    flag: Option<bool>,
    letter: Option<char>,
    byte: Option<i8>,
    count: Option<u32>,
    #[jfr(unit = "bytes")]
    size: Option<u64>,
    #[jfr(unit = "hertz")]
    rate: Option<u16>,
    #[jfr(unit = "milliseconds")]
    wait: Option<u32>,
    float: Option<f32>,
    double: Option<f64>,
    at: Option<SystemTime>,
    extent: Option<Extent>,
    id: OrderId,
    #[jfr(max_len = 8)]
    note: String,
}

#[derive(Clone, Debug, Default, PartialEq, ValueType)]
#[jfr(name = "test.Extent")]
struct Extent {
    width: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, ValueType)]
#[jfr(name = "test.OrderId", simple)]
struct OrderId {
    id: i64,
}

/// Nothing, zeros, and other values.
pub(crate) fn optionals() -> [Optionals; 3] {
    let zeros = Optionals {
        flag: Some(false),
        letter: Some('\0'),
        byte: Some(0),
        count: Some(0),
        size: Some(0),
        rate: Some(0),
        wait: Some(0),
        float: Some(0.0),
        double: Some(0.0),
        at: Some(UNIX_EPOCH),
        extent: Some(Extent { width: None }),
        ..Optionals::default()
    };
    let others = Optionals {
        flag: Some(true),
        letter: Some('😀'),
        byte: Some(-128),
        count: Some(u32::MAX),
        size: Some(2048),
        rate: Some(50),
        wait: Some(1500),
        float: Some(0.25),
        double: Some(-1.5),
        // The last instant of the year 9999 that Windows has too.
        at: Some(UNIX_EPOCH + Duration::new(253_402_300_799, 999_999_900)),
        extent: Some(Extent { width: Some(3) }),
        id: OrderId { id: 7 },
        note: "fragile".into(),
    };
    [Optionals::default(), zeros, others]
}

#[derive(Clone, Debug, Default, PartialEq, Event)]
#[jfr(name = "test.OptionalArrays")]
pub(crate) struct OptionalArrays {
    #[jfr(max_len = 2)]
    pub(crate) stops: Option<Vec<Option<i32>>>,
    pub(crate) loads: Vec<Option<f64>>,
}

pub(crate) fn optional_arrays() -> [OptionalArrays; 2] {
    [OptionalArrays::default(), OptionalArrays { stops: Some(vec![None, Some(0)]), loads: vec![None, Some(0.5)] }]
}

#[test]
fn every_type_reads_back_as_written() {
    assert_eq!(read::<Scalars>(&written(&scalars())), scalars());
    assert_eq!(read::<Arrays>(&written(&arrays())), arrays());
}

#[test]
fn borrowed_fields_write_what_owned_ones_do() {
    #[derive(Event)]
    #[jfr(name = "test.Holder")]
    struct Borrowed<'a> {
        text: &'a str,
        numbers: &'a [i32],
        cow: std::borrow::Cow<'a, str>,
        #[jfr(pooled)]
        point: &'a Point,
    }
    #[derive(Event)]
    #[jfr(name = "test.Holder")]
    struct Owned {
        text: Arc<str>,
        numbers: [i32; 2],
        cow: Box<str>,
        #[jfr(pooled)]
        point: Box<Point>,
    }
    let point = Point { x: 1, y: 2.0 };
    let borrowed = written(&[Borrowed { text: "a", numbers: &[1, 2], cow: "b".into(), point: &point }]);
    assert_eq!(written(&read::<Owned>(&borrowed)), borrowed);
}
