//! Recordings that released versions wrote. Every later version must read them.

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use jfrkit_encoder::Recorded;

use crate::support::{read_file, run_example};

mod shop {
    jfrkit_encoder::include_events!("shop");
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/written").join(name)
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

/// Users keep recordings as golden files, so a change in the bytes is a change that they see.
#[test]
fn the_writer_still_gives_those_bytes() {
    let now = std::fs::read(run_example("custom_events", &[]).0).unwrap();
    assert!(now == std::fs::read(fixture("writer-0.1.jfr")).unwrap());
}
