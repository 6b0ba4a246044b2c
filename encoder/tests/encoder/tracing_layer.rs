use std::time::Duration;

use jfrkit_encoder::{Capture, Event, Recorder, TracingLayer};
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
    busy: u64,
    entries: u64,
    longest_entry: u64,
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

#[test]
fn a_span_counts_its_entries_and_its_id_fits_a_json_number() {
    let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer::new()));
    let capture = Capture::new();
    capture.run(|| {
        // A registry gives a slot that is used again an id beyond 2^53.
        (0..100).for_each(|_| drop(tracing::info_span!("brief")));
        let span = tracing::info_span!("poll");
        [1, 20, 1].into_iter().for_each(|millis| span.in_scope(|| std::thread::sleep(Duration::from_millis(millis))));
    });
    let spans = read::<Span>(&capture.finish().unwrap());
    let Span { busy, entries, longest_entry, .. } = spans[100];
    assert!(entries == 3 && longest_entry >= 19_000_000 && busy >= longest_entry + 1_900_000, "{busy} {longest_entry}");
    assert!(spans.is_sorted_by(|a, b| a.span_id < b.span_id) && spans[100].span_id < 1 << 53);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn each_callsite_can_be_a_type_with_typed_fields() {
    let _subscriber =
        tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer::new().typed(true)));
    let capture = Capture::new();
    capture.run(|| {
        for status in [Some(200), None] {
            let span = tracing::info_span!(target: "shop::new", "GET /", route = "/cart", status, duration = 1.5, cached = true);
            span.in_scope(|| tracing::info!(target: "shop", items = 3_u64, "paid"));
        }
        drop(tracing::info_span!(target: "shop::new", "GET /", other = 1));
    });
    let bytes = capture.finish().unwrap();
    let chunk = crate::support::chunks(&bytes).remove(0);
    let events = Vec::from_iter(chunk.events().map(Result::unwrap));
    let [log, span, _, without_status, rival] = events[..] else { panic!("{events:?}") };
    assert_eq!([span.name(), rival.name()], ["shop._new_.GET__", "shop._new_.GET___2"]);
    assert!(log.name().starts_with("shop.Event") && log.get("items").unwrap().as_u64() == Some(3));
    assert_eq!([span.get("route"), log.get("message")].map(|text| text.unwrap().as_str().unwrap()), ["/cart", "paid"]);
    assert_eq!([span, without_status].map(|it| it.get("status").unwrap().as_i64()), [Some(200), Some(i64::MIN)]);
    assert_eq!(
        (span.get("duration_").unwrap().as_f64(), span.get("cached").unwrap().as_bool()),
        (Some(1.5), Some(true))
    );
    assert_eq!(span.get("spanId").unwrap().as_u64(), log.get("spanId").unwrap().as_u64());
    let path = crate::support::saved(&bytes);
    for jdk in [11, 25].map(jfrkit_fixtures::jdk) {
        assert!(jdk.jfr(&["print"], &path).contains("route = \"/cart\""));
    }
}

#[test]
#[cfg(native)]
fn a_long_entry_has_the_stack_of_where_it_blocked_and_samples_have_their_span() {
    use jfrkit_encoder::{Recorded, Sampling};

    use crate::process::functions;

    #[derive(Event)]
    #[jfr(name = "tracing.LongEntry")]
    struct LongEntry {
        name: String,
    }

    #[derive(Event)]
    #[jfr(name = "jfrkit.SpanSample")]
    struct SpanSample {
        span: String,
        span_id: u64,
    }

    #[inline(never)]
    fn block() {
        std::thread::sleep(Duration::from_millis(800));
        std::hint::black_box(());
    }

    alone(|_| {
        let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer::new()));
        let long = jfrkit_encoder::Settings::new().threshold(Duration::from_millis(200));
        let builder = Recorder::builder().sampling(Sampling::default()).configure_named("tracing.LongEntry", long);
        let recorder = builder.start_in_memory().unwrap();
        tracing::info_span!("outer").in_scope(|| tracing::info_span!("inner").in_scope(block));
        let entries = read::<Recorded<LongEntry>>(&dumped(&recorder));
        assert_eq!(Vec::from_iter(entries.iter().map(|entry| &entry.event.name)), ["inner"]);
        assert!(functions(entries[0].stack_trace.as_ref().unwrap()).contains(&"block"));

        tracing::info_span!("busy").in_scope(|| crate::sampler::burn(Duration::from_millis(200)));
        recorder.stop_sampling();
        let bytes = dumped(&recorder);
        let id = read::<Span>(&bytes).pop().unwrap().span_id;
        assert!(read::<SpanSample>(&bytes).iter().filter(|it| it.span == "busy" && it.span_id == id).count() >= 5);
    });
}
