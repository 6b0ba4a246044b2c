use jfrkit_encoder::{Event, Recorder, TracingLayer};
use tracing_subscriber::prelude::*;

use crate::process::{alone, dumped};
use crate::support::read;

#[derive(Event)]
#[jfr(name = "tracing.Span")]
struct Span {
    name: String,
    fields: String,
    span_id: u64,
    parent_id: u64,
}

#[derive(Event)]
#[jfr(name = "tracing.Event")]
struct Log {
    message: String,
    level: String,
    fields: String,
    span_id: u64,
}

#[test]
fn spans_and_events_are_recorded() {
    alone(|_| {
        let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer::new()));
        let recorder = Recorder::builder().start_in_memory().unwrap();
        let outer = tracing::info_span!("checkout", order = 7, total = tracing::field::Empty).entered();
        tracing::debug_span!("pay").in_scope(|| tracing::warn!(provider = "card", "declined {} times", 2));
        outer.record("total", 1.5);
        drop(outer);

        let bytes = dumped(&recorder);
        let ([inner, outer], [log]) = (&read::<Span>(&bytes)[..], &read::<Log>(&bytes)[..]) else {
            panic!("wrong counts")
        };
        assert_eq!([&inner.name, &outer.name, &outer.fields], ["pay", "checkout", "order=7 total=1.5"]);
        assert_eq!((inner.parent_id, outer.parent_id, log.span_id), (outer.span_id, 0, inner.span_id));
        assert_eq!([&log.message, &log.level, &log.fields], ["declined 2 times", "WARN", "provider=\"card\""]);
    });
}
