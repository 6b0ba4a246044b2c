use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use jfrkit_encoder::{Capture, Event, Recorder, Settings, TracingLayer};
use tracing_subscriber::Layer;
use tracing_subscriber::prelude::*;

use crate::process::{alone, child, child_folder, dumped};
use crate::support::{chunks, read};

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

fn untyped() -> TracingLayer {
    TracingLayer::new().typed(false)
}

/// What `work` records with this layer.
fn captured(layer: TracingLayer, work: impl FnOnce()) -> Vec<u8> {
    let capture = Capture::new();
    tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || capture.run(work));
    capture.finish().unwrap()
}

#[test]
fn verbose_levels_are_left_out_unless_asked_for_and_other_layers_keep_them() {
    struct Counter(Arc<AtomicUsize>);
    impl<S: tracing::Subscriber> Layer<S> for Counter {
        fn on_event(&self, _: &tracing::Event<'_>, _: tracing_subscriber::layer::Context<'_, S>) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }
    let work = || {
        let _spans = [tracing::info_span!("outer").entered(), tracing::debug_span!("middle").entered()];
        tracing::trace!("traced");
        tracing::debug!("debugged");
        tracing::info!("informed");
        drop(tracing::info_span!("inner"));
    };
    let messages = |bytes: &[u8]| Vec::from_iter(read::<Log>(bytes).into_iter().map(|log| log.message));

    let bytes = captured(untyped(), work);
    let [inner, outer] = &read::<Span>(&bytes)[..] else { panic!("the debug span is recorded") };
    assert_eq!(messages(&bytes), ["informed"]);
    assert_eq!([inner.parent_id, read::<Log>(&bytes)[0].span_id], [outer.span_id; 2]);
    assert_eq!(chunks(&captured(TracingLayer::new(), work))[0].events().count(), 3);
    assert_eq!(messages(&captured(untyped().max_level(tracing::Level::DEBUG), work)), ["debugged", "informed"]);

    let count = Arc::new(AtomicUsize::new(0));
    let (registry, counter) = (tracing_subscriber::registry, || Counter(count.clone()));
    tracing::subscriber::with_default(registry().with(counter()).with(TracingLayer::new()), work);
    tracing::subscriber::with_default(registry().with(TracingLayer::new()).with(counter()), work);
    assert_eq!(count.load(Ordering::Relaxed), 6);
}

#[test]
fn no_secret_reaches_a_recording() {
    #[derive(Debug)]
    #[expect(dead_code, reason = "it is only formatted")]
    struct Login {
        user: &'static str,
        password: Option<&'static str>,
    }

    if child_folder().is_none() {
        let folder = tempfile::tempdir().unwrap();
        let output = child(folder.path()).env("DB_PASSWORD", "hunter2").arg("--skip=hunter2").output().unwrap();
        return assert!(output.status.success(), "{output:?}");
    }
    for layer in [TracingLayer::new(), untyped()] {
        let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(layer));
        let every_entry = Settings::new().threshold(Duration::ZERO);
        let recorder = Recorder::builder().configure_named("tracing.LongEntry", every_entry).start_in_memory().unwrap();
        let (login, late) = (Login { user: "ann", password: Some("hunter2") }, tracing::field::Empty);
        let span = tracing::info_span!("login", password = "hunter2", ?login, api_key = late, max_tokens = 4096);
        span.record("api_key", "hunter2");
        span.in_scope(|| tracing::warn!(http.authorization = %"hunter2", pin = 73_519_042, cache_key = "k7", "denied"));
        drop(span);

        let events = chunks(&dumped(&recorder)).remove(0);
        let events =
            events.events().map(|event| event.unwrap().deserialize::<serde_json::Value>().unwrap().to_string());
        let text = String::from_iter(events);
        assert!(!text.contains("hunter2") && !text.contains("73519042"), "{text}");
        // Three in the span, as many in its long entry, and two in the event.
        assert_eq!(text.matches("<redacted>").count(), 8, "{text}");
        assert!(["ann", "4096", "k7", "denied", "WARN"].iter().all(|kept| text.contains(kept)), "{text}");
        assert_eq!(text.contains("hwThreads"), cfg!(native), "the process is recorded by default");
    }
}

#[test]
fn the_settings_for_all_spans_hold_for_each_callsite() {
    alone(|_| {
        let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer::new()));
        let [long, any] = [Duration::from_secs(3600), Duration::ZERO].map(|time| Settings::new().threshold(time));
        let builder = Recorder::builder().configure_named("tracing.Span", long).configure_named("shop.kept", any);
        let recorder = builder.start_in_memory().unwrap();
        drop([tracing::info_span!(target: "shop", "brief"), tracing::info_span!(target: "shop", "kept")]);
        let chunk = chunks(&dumped(&recorder)).remove(0);
        assert_eq!(["shop.brief", "shop.kept"].map(|name| chunk.events_named(name).count()), [0, 1]);
    });
}

#[test]
fn spans_and_events_are_recorded() {
    alone(|_| {
        let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(untyped()));
        let recorder = Recorder::builder().start_in_memory().unwrap();
        let outer = tracing::info_span!("checkout", order = 7, total = tracing::field::Empty).entered();
        tracing::info_span!("pay").in_scope(|| tracing::warn!(provider = "card", "declined {} times", 2));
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
    let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(untyped()));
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
fn each_callsite_is_a_type_with_typed_fields() {
    let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer::new()));
    let capture = Capture::new();
    capture.run(|| {
        for status in [Some(200), None] {
            let span = tracing::info_span!(target: "shop::new", "GET /", route = "/cart", status, duration = 1.5, cached = true);
            span.in_scope(|| tracing::info!(target: "shop", items = 3_u64, "paid"));
        }
        drop(tracing::info_span!(target: "shop::new", "GET /", other = 1));
    });
    let bytes = capture.finish().unwrap();
    let chunk = chunks(&bytes).remove(0);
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
    assert_eq!(log.get("level").unwrap().as_str().unwrap(), "INFO");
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
        let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(untyped()));
        let long = Settings::new().threshold(Duration::from_millis(200));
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

#[test]
fn a_value_that_comes_late_or_changes_its_type_is_kept_under_the_same_name() {
    let bytes = captured(TracingLayer::new(), || {
        let values: [&dyn tracing::Value; 5] = [&tracing::field::Empty, &200, &7_u64, &2.5, &"none"];
        values
            .into_iter()
            .for_each(|value| _ = tracing::info_span!("late", status = tracing::field::Empty).record("status", value));
    });
    let chunk = chunks(&bytes).remove(0);
    let spans = Vec::from_iter(chunk.events().map(Result::unwrap));
    assert!(spans.iter().all(|span| span.name() == "encoder.tracing_layer.late"));
    let status = |position: usize| spans[position].get("status").unwrap();
    assert!(spans[0].get("status").is_none() && status(4).as_str().unwrap() == "none");
    assert_eq!((status(1).as_i64(), status(2).as_i64(), status(3).as_f64()), (Some(200), Some(7), Some(2.5)));
}

#[test]
#[cfg(native)]
fn by_default_a_long_entry_gets_its_stack_and_a_wait_with_a_time_limit_is_not_interrupted() {
    use std::io::{ErrorKind, Read};

    #[derive(Event)]
    #[jfr(name = "tracing.LongEntry")]
    struct LongEntry;

    #[inline(never)]
    fn ask_the_peer() -> ErrorKind {
        let (mut socket, _peer) = std::os::unix::net::UnixStream::pair().unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(800))).unwrap();
        socket.read(&mut [0]).unwrap_err().kind()
    }

    alone(|_| {
        let _subscriber = tracing::subscriber::set_default(tracing_subscriber::registry().with(TracingLayer::new()));
        let recorder = Recorder::builder().start_in_memory().unwrap();
        assert_eq!(tracing::info_span!("waiting").in_scope(ask_the_peer), ErrorKind::WouldBlock);
        tracing::info_span!("busy").in_scope(|| crate::sampler::burn(Duration::from_millis(300)));
        let entries = read::<jfrkit_encoder::Recorded<LongEntry>>(&dumped(&recorder));
        let [waiting, busy] = [0, 1].map(|at| crate::process::functions(entries[at].stack_trace.as_ref().unwrap()));
        assert!(waiting.contains(&"ask_the_peer") && busy.contains(&"burn"), "{waiting:?} {busy:?}");
    });
}

#[test]
fn a_probe_tells_how_long_a_ready_task_waited() {
    #[derive(Event)]
    #[jfr(name = "jfrkit.ReadyTask")]
    struct ReadyTask;

    alone(|_| {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let (tasks, (spawned, probes)) = (runtime.handle().clone(), std::sync::mpsc::channel());
        let builder = Recorder::builder().probe_runtime(move |probe| spawned.send(tasks.spawn(probe)));
        let (recorder, first) = (builder.start_in_memory().unwrap(), probes.recv().unwrap());
        std::thread::sleep(Duration::from_millis(300));
        runtime.block_on(first).unwrap();
        let waits = read::<jfrkit_encoder::Recorded<ReadyTask>>(&dumped(&recorder));
        assert!(waits[0].duration >= Duration::from_millis(290), "{:?}", waits[0].duration);
    });
}
