//! `query`, and `--where` and `--during` on the other commands.

mod duckdb;
mod during;

use jfrkit_fixtures::{ChunkBuilder, Payload, shared};
use serde_json::{Value, json};

use crate::support::{Scratch, jfrkit, on};
use jfrkit_fixtures::{HOSTILE, MadeUp};

const MILLISECOND: i64 = 1_000_000;
const DURATION: &str = "duration: long @Timespan(TICKS)";

fn service() -> MadeUp {
    MadeUp::jvm()
        .arguments("a.Shop")
        .declare("a.Request", &[DURATION, "route: String", "bytes: long @DataAmount(BYTES)"])
        .declare("a.Read", &[DURATION, "port: int"])
}

fn request(made: MadeUp, start: i64, length: i64, route: &str) -> MadeUp {
    let fields = |fields: Payload| fields.int(length * MILLISECOND).text(route).int(length);
    made.at(start).events("a.Request", 1, "a.Shop.main;a.Shop.serve", fields)
}

fn read(made: MadeUp, start: i64, length: i64, caller: &str) -> MadeUp {
    let stack = format!("a.Shop.main;a.Shop.{caller};org.h2.Driver.ask;java.net.Socket.read");
    made.at(start).events("a.Read", 1, &stack, |fields| fields.int(length * MILLISECOND).int(8080))
}

/// Three chunks of a second from 22:13:20 UTC. `/slow` is stored two chunks after the first read within it.
fn shop() -> Vec<u8> {
    let first = request(read(read(service(), 110, 5, "list"), 200, 7, "tidy"), 100, 20, "/quick");
    let first = read(read(first, 900, 50, "charge").thread("other"), 950, 11, "elsewhere");
    let last = read(read(service().in_second(2), 2000, 100, "charge"), 2150, 100, "overhang");
    let last = request(request(last, 1990, 120, "/inner"), 800, 1400, "/slow");
    [first.build(), service().in_second(1).build(), last.build()].concat()
}

/// The rows in CSV, with a space between them.
fn rows(query: &str) -> String {
    let text = on(&shop(), &format!("query {query} --format csv")).ok();
    assert_eq!(text, on(&shop(), &format!("query {query} --format csv --jobs 1")).ok());
    Vec::from_iter(text.lines().skip(1)).join(" ")
}

#[test]
fn groups_are_measured_sorted_and_cut() {
    for (query, expected) in [
        ("Request --show count,sum(bytes),max(duration),distinct(thread),rate", "3,1540,1400000000,1,1.0"),
        ("Request --by route --show sum(bytes)", "/slow,1400 /inner,120 /quick,20"),
        ("Request --by route --sort sum(bytes)~asc --top 2", "/quick,1 /inner,1"),
        ("Request --by route --sort route --show route,COUNT(*)", "/inner,1 /quick,1 /slow,1"),
        ("a.* --by type --show share,share(bytes)", "a.Read,0.6666666666666666, a.Request,0.3333333333333333,1.0"),
        ("Read --by method,site --top 1", "java.net.Socket.read,a.Shop.charge,2"),
        ("Read --by site --app org.h2", "org.h2.Driver.ask,6"),
        ("Read --where site=*.tidy~or~duration>=50ms --where thread=main --show count", "4"),
        ("Read --where duration>5ms~and~duration<50ms --by eventThread.javaName", "main,1 other,1"),
        ("Request --show route --top 2", "/slow /inner"),
        ("Request --show route --sort route~desc", "/slow /quick /inner"),
        ("Request --show route", "/quick /slow /inner"),
    ] {
        assert_eq!(rows(query), expected, "{query}");
    }
}

#[test]
fn unusual_events_among_thousands_count_once() {
    // A long key, a negative number and a duration that is not available each leave the quick path.
    let routes = ["/a", "/bb", "/a/route/that/is/too/long/to/be/looked/up/as/it/is"];
    let bytes = |number: i64| if number % 7 == 0 { -number } else { number };
    let duration = |number: i64| Some(number).filter(|number| number % 11 != 0);
    let made = (0..2000).fold(service(), |made, number| {
        made.events("a.Request", 1, "a.Shop.main", |fields| {
            fields.int(duration(number).unwrap_or(i64::MIN)).text(routes[number as usize % 3]).int(bytes(number))
        })
    });
    let query = "query Request --by route --show count,sum(bytes),p50(duration) --format csv";
    let table = on(&made.build(), query).ok();
    for (first, route) in (0..).zip(routes) {
        let numbers = Vec::from_iter((first..2000).step_by(3));
        let durations = Vec::from_iter(numbers.iter().filter_map(|&it| duration(it)));
        let (sum, median) = (numbers.iter().map(|&it| bytes(it)).sum::<i64>(), durations[(durations.len() - 1) / 2]);
        let row = format!("{route},{},{sum},{median}", numbers.len());
        assert!(table.lines().any(|line| line == row), "{row} is not in {table}");
    }
}

#[test]
fn intervals_include_the_empty_ones() {
    let times =
        |query| rows(query).replace("2023-11-14T22:13:", "").replace(".000000000Z", "").replace("00000000Z", "");
    assert_eq!(
        times("Read --every 1s --show count,sum(duration),max(port)"),
        "20,4,73000000,8080 21,0,0, 22,2,200000000,8080"
    );
    assert_eq!(times("Read --every 1s --by thread --top 1"), "20,main,3 21,,0 22,main,2");
    assert_eq!(times("Read --every 1s --show sum(duration) --top 1"), "22,200000000");
    // A rate is over the part of its interval that was read.
    assert_eq!(times("Read --every 2s --show rate"), "20,2.0 22,2.0");
    assert_eq!(times("Request --every 500ms --since 1600ms --until 2400ms"), "21.5,2 22,0");
    let apart = [read(service(), 1, 1, "early").build(), read(service().in_second(3600), 3_600_001, 1, "late").build()];
    assert_eq!(on(&apart.concat(), "query Read --every 1s --format csv").ok().lines().count(), 3);
}

#[test]
fn during_keeps_what_lies_within_on_the_same_thread() {
    let within = rows("Read --during Request --by during.route,site --show sum(duration)");
    assert_eq!(within, "/inner,a.Shop.charge,100000000 /slow,a.Shop.charge,50000000 /quick,a.Shop.list,5000000");
    assert_eq!(rows("Read --during a.Request~WHERE~duration~>~1~s --show count,max(during.bytes)"), "2,1400");
    assert_eq!(rows("Read --during Request --where during.duration<1s --show during.route"), "/quick /inner");

    // Another process has the same thread ids, at the same time.
    let twins = [request(service(), 100, 500, "/a").build(), read(service(), 200, 5, "list").build()].concat();
    assert_eq!(
        on(&twins, "query Read --during Request --show count --format csv").warns(&["none meets"]),
        "count\n0\n"
    );
    on(&shop(), "query Read --during Request~where~route=/none").warns(&["there is no event", "none meets"]);
}

#[test]
fn a_profilers_samples_lie_within_the_jvms_events() {
    let profiler =
        MadeUp::async_profiler().declare("profiler.Log", &[]).setting("jdk.ExecutionSample", "interval", "1000");
    let profiler = profiler.at(150).samples(2, "a.Shop.inside").at(700).samples(3, "a.Shop.outside");
    // The JVM declares its thread first too, so that it has the same id.
    let both = [request(service(), 100, 500, "/a").build(), profiler.build()].concat();
    assert_eq!(
        on(&both, "convert --to collapsed --during Request --by during.route").ok(),
        "[during.route=/a];a.Shop.inside 2\n"
    );
}

#[test]
fn the_other_commands_take_the_same_conditions() {
    for command in
        ["print", "snapshot", "view a.Read --cell-height 9 --width 300", "convert --to jsonl", "convert --to collapsed"]
    {
        for (options, kept) in [
            ("--where duration<10ms", &["list", "tidy"][..]),
            ("--during Request~where~route=/quick", &["list"]),
            ("--during Request --where site!=*.list", &["charge"]),
        ] {
            let text = on(&shop(), &format!("{command} --events Read {options}")).ok();
            let callers = ["list", "tidy", "charge", "elsewhere", "overhang"].into_iter();
            assert_eq!(Vec::from_iter(callers.filter(|name| text.contains(name))), kept, "{command} {options}");
        }
    }
    on(&shop(), "print --where rout=/a").fails(2, "none of the event types has a field `rout`; did you mean `route`?");
}

#[test]
fn a_condition_does_not_make_a_later_allocation_sample_the_first() {
    let sample =
        |made: MadeUp, class, weight| made.objects("jdk.ObjectAllocationSample", 1, "a.Shop.main", class, weight);
    let made = (0..9).fold(MadeUp::jvm(), |made, _| sample(made, "a.Small", 10));
    let made = (0..9).fold(sample(made, "a.Large", 9000), |made, _| sample(made, "a.Large", 10)).build();
    let large = on(&made, "convert --to collapsed --profile alloc --weight total --where objectClass=a.Large").ok();
    assert_eq!(large, "a.Shop.main;a.Large 9090\n");
    let queried = on(&made, "query ObjectAllocationSample --format csv --show sum(weight) --where objectClass=a.Large");
    assert_eq!(queried.ok(), "sum(weight)\n9090\n");
}

#[test]
fn mistakes_name_the_nearest_right_word() {
    for (query, message) in [
        ("Reqest --by route", "no event type matches `Reqest`; did you mean `a.Request`?"),
        ("Reqest", "did you mean `a.Request`?"),
        ("Request --by rout", "did you mean `route`?"),
        ("Request --show rout", "did you mean `route`?"),
        ("Request --by eventThread.javaNam", "did you mean `eventThread.javaName`?"),
        ("Request --by sight", "did you mean `site`?"),
        ("Request --where rout!=x", "did you mean `route`?"),
        ("Request --where duration>200", "takes a duration"),
        ("Request --show avg(bytes)", "did you mean `mean`?"),
        ("Request --show p99", "needs a field"),
        ("Request --show p101(bytes)", "no percentile"),
        ("Request --show sum(route)", "`route` is not a number"),
        ("Request --show count,route", "group by it with --by"),
        ("Request --by route --sort cuont", "did you mean `count`?"),
        ("Request --every 5", "no length"),
        ("Request --every 1ns", "use a longer --every"),
        ("JVMInformation --by site", "has no stack trace"),
        ("Read --by during.route", "needs --during"),
        ("Read --during Reqest", "--during: no event type matches `Reqest`; did you mean `a.Request`?"),
        ("Read --during Request --by during.rout", "did you mean `route`?"),
        ("Read --during Request --where during.duration>1", "takes a duration"),
        ("Read --during Request~duration>1s", "as in `shop.Request where"),
        ("Read --during ExecutionSample", "has no field `duration`"),
    ] {
        assert_eq!(on(&shop(), &format!("query {query}")).fails(2, message).stdout, "", "{query}");
    }
}

#[test]
fn an_events_own_fields_come_before_ours() {
    let made = MadeUp::jvm().declare("a.Http", &["method: String", "type: int"]);
    let made = made.events("a.Http", 1, "a.Shop.serve", |fields| fields.text("GET").int(7)).build();
    assert!(
        on(&made, "query Http --by method,type,stackTrace.method --format csv")
            .ok()
            .ends_with("GET,7,a.Shop.serve,1\n")
    );
}

#[test]
fn formats_keep_names_as_typed_and_text_as_text() {
    let table: Value =
        serde_json::from_str(&on(&shop(), "query Request --by route --show P99.9(~duration) --top 1 --json").ok())
            .unwrap();
    assert_eq!(table["rows"], json!([{"route": "/slow", "P99.9( duration)": 1_400_000_000}]));
    assert_eq!(table["columns"][1]["unit"], "nanoseconds");
    let text = on(&shop(), "query Read --by port,site --show count,sum(duration) --top 1").ok();
    let expected = "port site          count sum(duration)\n---- ------------- ----- -------------\n\
                    8080 a.Shop.charge     2        150 ms\n\nApplication: a (main class)\n";
    assert_eq!(text, expected);
    let list = on(&shop(), "query a.* --format csv").ok();
    assert!(list.starts_with("startTime,duration,type,thread,route,bytes,port,site\n"), "{list}");

    let hostile = request(request(service(), 1, 1, HOSTILE[2]), 5, 1, "=1+1").build();
    for format in ["text", "csv", "markdown", "json"] {
        let text = on(&hostile, &format!("query Request --by route --format {format}")).ok();
        assert!(!text.contains('\u{1b}') && (format != "csv" || !text.contains("\n=1")), "{text}");
    }
}

#[test]
fn bars_draw_the_first_statistic() {
    let mut input = jfrkit::Input::new(jfrkit::decoder::Recording::from_bytes(shop()));
    let mut text = Vec::new();
    jfrkit::Query::new("Read").every("1s").unwrap().bars(true).write(&mut input, &mut text).unwrap();
    let bars = Vec::from_iter(String::from_utf8(text).unwrap().lines().skip(2).map(|line| line.matches('█').count()));
    assert_eq!(bars, [30, 0, 15]);
}

#[test]
fn too_many_groups_are_refused() {
    let chunk = ChunkBuilder::new().event_type("a.Id", &["id: long"]);
    let ids = (0..1_000_001).fold(chunk, |chunk, id| chunk.event("a.Id", 0, Payload::new().int(id))).build();
    on(&ids, "query Id --by id").fails(2, "more than 1000000 rows; group by fields with fewer values");
    assert_eq!(on(&ids, "query Id --show id --sort id --top 1 --format csv").ok(), "id\n1000000\n");
}

#[test]
fn a_budget_holds_each_group_to_its_limits() {
    let scratch = Scratch::new();
    let file = scratch.file("shop.jfr", shop());
    let check = |keys: &str| {
        let rules = scratch.file("rules.toml", format!("[[budget]]\nas_recorded = true\n{keys}"));
        let run = jfrkit!("check", "--json", "--rules", rules, file);
        let report: Value = serde_json::from_str(&run.stdout).unwrap();
        let outcomes = report["outcomes"].as_array().unwrap().iter().map(|it| json!([it["group"], it["status"]]));
        (run.code, Value::from_iter(outcomes), report["outcomes"][0]["subject"].clone())
    };
    let (code, outcomes, subject) = check("event = 'Request'\nby = 'route'\nfield = 'duration'\nmax = '1 s'");
    assert_eq!((code, subject), (1, json!("max of Request duration for route = /inner")));
    assert_eq!(
        outcomes,
        json!([[{"route": "/inner"}, "holds"], [{"route": "/quick"}, "holds"], [{"route": "/slow"}, "broken"]])
    );
    let (_, outcomes, _) =
        check("event = 'Read'\nby = ['site', 'port']\nwhere = 'site = *.list or site = *.none'\ncount = 1");
    assert_eq!(outcomes, json!([[{"site": "a.Shop.list", "port": 8080}, "holds"]]));
    assert_eq!(check("event = 'Read'\nby = 'port'\nwhere = 'port = 1'\ncount = '>= 1'").1, json!([[null, "broken"]]));
    assert_eq!(check("event = 'Read'\nby = 'prot'\ncount = 9").1, json!([[null, "undecided"]]));
}

#[test]
#[ignore = "needs the corpus"]
fn slow_requests_are_found_waiting_for_the_payment_peer() {
    let Some(file) = shared("corpus/incidents/slow-peer-jdk25-g1-default.jfr.gz") else { return };
    let during = "shop.Request where duration > 200 ms";
    let query = jfrkit!(
        "query",
        "ThreadPark,SocketRead",
        file,
        "--during",
        during,
        "--by",
        "during.route,site",
        "--show",
        "sum(duration)",
        "--json"
    );
    let first = serde_json::from_str::<Value>(&query.ok_with_shortfalls()).unwrap()["rows"][0].take();
    assert_eq!((&first["during.route"], &first["site"]), (&json!("/checkout"), &json!("shop.PaymentClient.charge")));
}
