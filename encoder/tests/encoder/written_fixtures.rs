//! Recordings that released versions wrote. Every later version must read them.
//!
//! Each is the output of an example's release build: `custom_events` for `writer`, `cpu_profile` for `sampler`,
//! `contention` for `locks`, and `flight`. Those named `values` come from a `Writer` too, with the events that their tests
//! show.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jfrkit_encoder::{Event, Recorded, ValueType};
use jfrkit_fixtures::jdk;
use jfrkit_format_spec::jdk::{CPUTimeSample, ExecutionSample, JavaMonitorEnter, ThreadDump};
use serde_json::Value;

use crate::every_type::{OptionalArrays, Optionals, optional_arrays, optionals};
use crate::process::{functions, thread_name};
use crate::support::{JDKS, chunks, printed_by, read_file, run_example};

mod shop {
    jfrkit_encoder::include_events!("shop");
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/written").join(name)
}

fn has_absolute_path(value: &Value) -> bool {
    match value {
        Value::String(text) => text.split([' ', '(', '"']).any(|word| word.starts_with('/')),
        Value::Array(items) => items.iter().any(has_absolute_path),
        Value::Object(fields) => fields.values().any(has_absolute_path),
        _ => false,
    }
}

/// Every field of every event, through all its references.
fn read_whole(path: &Path) -> Vec<Value> {
    let chunks = chunks(&std::fs::read(path).unwrap());
    chunks.iter().flat_map(|chunk| chunk.events().map(|event| event.unwrap().deserialize().unwrap())).collect()
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn each_reads_whole_here_and_in_the_jdk_and_names_no_folder() {
    for kind in ["writer", "sampler", "locks", "flight", "values"] {
        let path = fixture(&format!("{kind}-0.1.jfr"));
        let events = read_whole(&path);
        assert!(!events.iter().any(has_absolute_path), "{kind}");
        // The other kinds meet every JDK in the tests of their examples.
        for jdk in JDKS.into_iter().filter(|&version| kind == "flight" || version == 25).map(jdk) {
            assert_eq!(printed_by(&jdk, &path).len(), events.len(), "{kind}");
        }
    }
}

#[test]
fn the_samplers_recording() {
    let path = fixture("sampler-0.1.jfr");
    let samples = read_file::<Recorded<CPUTimeSample>>(&path);
    let tenths_in = |name| {
        let inside =
            samples.iter().filter(|it| functions(it.stack_trace.as_ref().unwrap()).starts_with(&[name, "work"]));
        (inside.map(|it| it.event.sampling_period).sum::<u64>() as f64 / 1e8).round()
    };
    assert_eq!([tenths_in("heavy"), tenths_in("light")], [30.0, 10.0]);
    assert_eq!(read_file::<ExecutionSample>(&path).len(), samples.len());
}

#[test]
fn the_locks_recording() {
    let path = fixture("locks-0.1.jfr");
    let [blocked] = &read_file::<Recorded<JavaMonitorEnter>>(&path)[..] else { panic!("there is one wait") };
    assert_eq!((thread_name(blocked), blocked.event.previous_owner.as_ref().unwrap().name()), ("waiter", "holder"));
    assert_eq!(functions(blocked.stack_trace.as_ref().unwrap())[0], "wait");
    let waiting = format!("- waiting to lock <{:#018x}> (a Mutex<contention::Vault>)", blocked.event.address);
    assert!(read_file::<ThreadDump>(&path)[0].result.contains(&waiting));
}

#[test]
fn the_flight_dump_and_a_new_one() {
    #[derive(Event)]
    #[jfr(name = "shop.Sale")]
    struct Sale {
        left_in_stock: u32,
    }
    #[derive(Event)]
    #[jfr(name = "rust.Panic")]
    struct Panic {
        message: String,
    }

    let stock_in = |path: &Path| {
        let [panic] = &read_file::<Recorded<Panic>>(path)[..] else { panic!("there is one panic") };
        assert_eq!((thread_name(panic), &*panic.event.message), ("seller", "the stock has run out"));
        let sales = read_file::<Sale>(path);
        assert!(sales.iter().rev().map(|sale| sale.left_in_stock).eq(0..sales.len() as u32));
        sales.len()
    };
    assert!((1_000..5_000).contains(&stock_in(&fixture("flight-0.1.jfr"))), "the oldest were dropped");
    assert!(stock_in(&run_example("flight", &[]).0) > 500);
}

#[test]
fn the_writers_recording() {
    let orders = read_file::<Recorded<shop::Order>>(fixture("writer-0.1.jfr"));
    assert!(orders.iter().map(|order| order.event.order_id).eq(1..=1000));
    let last = &orders[999];
    assert_eq!(last.start_time, UNIX_EPOCH + Duration::from_millis(1_700_000_004_995));
    assert_eq!((&*last.event.sku, last.duration), ("SKU-039", Duration::from_micros(150)));
    assert_eq!(last.event.customer.as_ref().unwrap().name, "Corner Café");
    assert_eq!(last.thread.as_ref().unwrap().name(), "checkout-2");
    assert_eq!(last.stack_trace.as_ref().unwrap().frames[1].method.as_ref().unwrap().name(), "post_order");
}

/// Release 0.1 stored `None` as zero, times in milliseconds and `char` in 16 bits, and did not mark a cut. These are the
/// values that it read back itself.
#[test]
fn values_as_the_first_release_stored_them() {
    #[derive(Debug, PartialEq, ValueType)]
    #[jfr(name = "test.Size")]
    struct Size {
        width: i32,
    }
    #[derive(Debug, PartialEq, Event)]
    #[jfr(name = "test.Parcel")]
    struct Parcel {
        count: Option<u32>,
        weight: Option<f64>,
        fragile: Option<bool>,
        grade: char,
        sent: SystemTime,
        due: Option<SystemTime>,
        #[jfr(unit = "milliseconds")]
        wait: Option<u32>,
        size: Option<Size>,
        #[jfr(max_len = 2)]
        stops: Option<Vec<i32>>,
        #[jfr(max_len = 8)]
        note: String,
    }

    let sent = UNIX_EPOCH + Duration::from_millis(1_700_000_000_123);
    let full = Parcel {
        count: Some(u32::MAX),
        weight: Some(1.5),
        fragile: Some(true),
        grade: 'é',
        sent,
        due: Some(sent),
        wait: Some(20),
        size: Some(Size { width: 3 }),
        stops: Some(vec![1, 2]),
        note: "handle w".into(),
    };
    let zeros = Parcel {
        count: Some(0),
        weight: Some(0.0),
        fragile: Some(false),
        grade: char::REPLACEMENT_CHARACTER,
        sent,
        due: None,
        wait: Some(0),
        size: Some(Size { width: 0 }),
        stops: Some(Vec::new()),
        note: "ok".into(),
    };
    assert_eq!(read_file::<Parcel>(fixture("values-0.1.jfr")), [full, zeros]);
}

#[test]
fn values_as_the_second_release_stored_them() {
    assert_eq!(read_file::<Optionals>(fixture("values-0.2.jfr")), optionals());
    assert_eq!(read_file::<OptionalArrays>(fixture("values-0.2.jfr")), optional_arrays());
}

/// Users keep recordings as golden files, so a change in the bytes is a change that they see.
#[test]
fn the_writer_still_gives_those_bytes() {
    let now = std::fs::read(run_example("custom_events", &[]).0).unwrap();
    assert!(now == std::fs::read(fixture("writer-0.2.jfr")).unwrap());
    assert_eq!(read_whole(&fixture("writer-0.2.jfr")), read_whole(&fixture("writer-0.1.jfr")));
}
