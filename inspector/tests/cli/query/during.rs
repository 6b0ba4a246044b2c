//! `--during` among several processes, and among async tasks.

use jfrkit_format_spec::wire::{HEADER_SIZE, Header};

use crate::support::{Scratch, jfrkit, on};
use jfrkit_fixtures::MadeUp;

const MILLISECOND: i64 = 1_000_000;
const DURATION: &str = "duration: long @Timespan(TICKS)";
const BY_ROUTE: [&str; 6] = ["--during", "a.Request", "--by", "during.route,method", "--format", "csv"];

/// Of a process whose clock began `ticks` earlier than others', and which began the chunk `later` milliseconds later.
fn moved(made: MadeUp, later: i64, ticks: i64) -> Vec<u8> {
    let mut bytes = made.build();
    let mut header = Header::parse(&bytes).unwrap();
    header.start_nanos += later * MILLISECOND;
    header.start_ticks += ticks;
    bytes[..HEADER_SIZE].copy_from_slice(&header.to_bytes());
    bytes
}

fn request(made: MadeUp, start: i64, milliseconds: i64, route: &str) -> MadeUp {
    let made = made.declare("a.Request", &[DURATION, "route: String"]).at(start);
    made.events("a.Request", 1, "", |fields| fields.int(milliseconds * MILLISECOND).text(route))
}

/// The chunks of a JVM and of its profiler. Their thread has the same id in every container.
fn container(name: &str, later: i64) -> [Vec<u8>; 2] {
    let profiler = MadeUp::async_profiler().at(500).samples(3, &format!("a.{name}.work"));
    [request(MadeUp::jvm(), 0, 900, name), profiler].map(|made| moved(made, later, 0))
}

fn rows(files: &[impl AsRef<std::ffi::OsStr>]) -> crate::support::Run {
    let words = ["query", "ExecutionSample"].into_iter().chain(BY_ROUTE).map(std::ffi::OsStr::new);
    crate::support::run(&Vec::from_iter(words.chain(files.iter().map(AsRef::as_ref))), &[])
}

#[test]
fn a_profilers_samples_are_joined_to_the_requests_of_its_own_jvm() {
    let (scratch, [a, b]) = (Scratch::new(), [container("A", 0), container("B", 200)]);
    let files = [scratch.file("a.jfr", a.concat()), scratch.file("b.jfr", b.concat())];
    let (joined, merged) = (scratch.file("both.jfr", [a.concat(), b.concat()].concat()), scratch.path("merged.jfr"));
    jfrkit!("merge", files[0], files[1], "-o", merged).ok();
    for files in [&files[..], &[joined], &[merged]] {
        assert_eq!(rows(files).ok(), "during.route,method,count\nA,a.A.work,3\nB,a.B.work,3\n", "{files:?}");
    }

    let [jvm, profiler] = [0, 1].map(|at| scratch.file(&format!("a-{at}.jfr"), &a[at]));
    assert_eq!(rows(&[&jvm, &profiler]).ok(), "during.route,method,count\nA,a.A.work,3\n");
    assert_eq!(rows(&[&files[1], &profiler]).ok(), "during.route,method,count\nB,a.B.work,3\n");
    rows(&[jvm, scratch.file("b-0.jfr", &b[0]), profiler]).fails(2, "cannot tell which JVM");
}

#[test]
fn one_clock_does_not_make_two_jvms_one() {
    let scratch = Scratch::new();
    let sampled = |name: &str| MadeUp::jvm().at(950).samples(1, &format!("a.{name}.work"));
    // A's request is written in its second chunk. B rotates 20 ms after A, and C starts when A has ended.
    let files = [
        ("a0", moved(sampled("A"), 0, 0)),
        ("b0", moved(sampled("B"), 20, 0)),
        ("a1", moved(request(MadeUp::jvm().in_second(1), 900, 1900, "A"), 0, 0)),
        ("b1", moved(MadeUp::jvm().in_second(1), 20, 0)),
        ("c0", moved(MadeUp::jvm().at(9100).samples(1, "a.C.work"), 2001, 9000 * MILLISECOND)),
    ]
    .map(|(name, bytes)| scratch.file(name, bytes));
    let (merged, scrubbed) = (scratch.path("merged.jfr"), scratch.path("scrubbed.jfr"));
    jfrkit!("merge", files[0], files[1], files[2], files[3], files[4], "-o", merged).ok();
    jfrkit!("scrub", merged, scrubbed).ok();
    for files in [&files[..], &[merged], &[scrubbed]] {
        assert_eq!(rows(files).ok(), "during.route,method,count\nA,a.A.work,1\n", "{files:?}");
    }
}

/// On one thread, `request` awaits its child `charge`, and `other` runs meanwhile. Later `plain` runs without awaiting.
fn tasks() -> Vec<u8> {
    let span = |made: MadeUp, name: &str, [id, parent]: [i64; 2], start, [whole, busy]: [i64; 2], entries| {
        made.at(start).events("tracing.Span", 1, "", |fields| {
            fields.int(whole * MILLISECOND).text(name).int(id).int(parent).int(busy * MILLISECOND).int(entries)
        })
    };
    let sample = |made: MadeUp, at, stack, span: i64| {
        let made = made.at(at).events("jdk.CPUTimeSample", 1, stack, |fields| fields.int(1000));
        made.at(at).events("jfrkit.SpanSample", (span != 0).into(), stack, |fields| fields.int(span))
    };
    let busy = "busy: long @Timespan(TICKS)";
    let made = MadeUp::jvm()
        .declare("tracing.Span", &[DURATION, "name: String", "spanId: long", "parentId: long", busy, "entries: long"])
        .declare("tracing.LongEntry", &[DURATION, "spanId: long"])
        .declare("jfrkit.SpanSample", &["spanId: long"])
        .declare("a.Note", &[]);
    let made = span(span(made, "request", [1, 0], 0, [500, 30], 4), "charge", [2, 1], 5, [490, 25], 3);
    let made = span(span(made, "other", [3, 0], 1, [600, 400], 9), "plain", [4, 0], 700, [100, 100], 1);
    let made = sample(sample(sample(made, 2, "a.B.parse", 1), 10, "a.B.sign", 2), 200, "a.B.render", 3);
    let made =
        sample(made, 300, "a.B.poll", 0).at(6).events("tracing.LongEntry", 1, "", |it| it.int(20 * MILLISECOND).int(2));
    [(12, "a.B.sign"), (210, "a.B.render"), (750, "a.B.plain")]
        .into_iter()
        .fold(made, |made, (at, stack)| made.at(at).events("a.Note", 1, stack, |fields| fields))
        .build()
}

#[test]
fn an_async_span_gets_only_what_ran_inside_it() {
    let query = |events: &str, spans: &str| {
        on(&tasks(), &format!("query {events} --during {spans} --by during.name,method --format csv"))
    };
    assert_eq!(
        query("CPUTimeSample", "Span").ok(),
        "during.name,method,count\ncharge,a.B.sign,1\nother,a.B.render,1\nrequest,a.B.parse,1\n"
    );
    assert_eq!(
        query("CPUTimeSample", "Span~where~name=request").ok(),
        "during.name,method,count\nrequest,a.B.parse,1\nrequest,a.B.sign,1\n"
    );
    assert_eq!(
        query("Note", "Span").warns(&["events of a.Note do not name their span"]),
        "during.name,method,count\ncharge,a.B.sign,1\nplain,a.B.plain,1\n"
    );
}
