//! Where the time went.

use jfrkit_fixtures::service::*;
use jfrkit_fixtures::{MadeUp, shared};
use serde_json::Value;

use super::report;
use crate::support::{Scratch, jfrkit, on};

const AWAITING_A_TASK: &str = "java.lang.Thread.run;java.util.concurrent.ThreadPoolExecutor.getTask";

#[track_caller]
fn account<'r>(report: &'r Value, name: &str) -> &'r Value {
    let found = report["accounts"].as_array().unwrap().iter().find(|it| it["group"] == name || it["route"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {:#}", report["accounts"]))
}

fn share(account: &Value, state: &str) -> f64 {
    let seconds = account["seconds"].as_object().unwrap();
    seconds[state].as_f64().unwrap() / seconds.values().map(|it| it.as_f64().unwrap()).sum::<f64>()
}

#[track_caller]
fn spends(account: &Value, expected: &[(&str, f64)]) {
    for (state, seconds) in account["seconds"].as_object().unwrap() {
        let expected = expected.iter().find(|it| it.0 == state).map_or(0.0, |it| it.1);
        assert!((seconds.as_f64().unwrap() - expected).abs() < 0.1, "{state} is not {expected}: {account:#}");
    }
}

/// The events that follow are of this thread, which lives for all of the second.
fn on_thread(second: Second, name: &str) -> Second {
    second.with(|made| {
        let made = made.declare("jdk.ThreadAllocationStatistics", &["thread: java.lang.Thread*"]).thread(name);
        let thread = made.thread_key();
        made.events("jdk.ThreadAllocationStatistics", 1, "", |it| it.int(thread))
    })
}

fn pools() -> Vec<u8> {
    program("", |second| {
        // A made-up thread's id is its key, which must be the same in each chunk.
        let names = ["pool-1-thread-1", "pool-1-thread-2", "pool-2-thread-1"];
        let second = second.with(|made| names.into_iter().fold(made, MadeUp::thread));
        let second = names[..2].iter().fold(second, |second, name| {
            let (second, stack) = (on_thread(second, name), format!("{TASK};shop.Bank.charge;org.h2.Net.read"));
            if second.is_faulty() {
                second.reads_a_socket(1, &stack)
            } else {
                second.blocks("jdk.ThreadPark", 1, AWAITING_A_TASK, "a.Condition")
            }
        });
        let second = on_thread(second, "pool-2-thread-1").runs(60, &format!("{TASK};shop.Page.render"));
        let stack = "org.apache.catalina.startup.Bootstrap.main;shop.Main.main;org.apache.catalina.core.StandardServer.await;java.lang.Thread.sleep";
        on_thread(second, "main").waits("jdk.ThreadSleep", 1, stack, &[], |it| it)
    })
}

#[test]
fn pools_stay_apart_and_what_no_event_tells_is_unexplained() {
    let report = report(&pools(), "");
    let first = account(&report, "pool-1-thread-*");
    spends(first, &[("io", 16.0), ("idle", 32.0)]);
    let site = first["sites"].as_array().unwrap().iter().find(|site| site["state"] == "io").unwrap();
    assert_eq!([&site["method"], &site["via"], &site["subject"]], ["shop.Bank.charge", "org.h2.Net.read", "bank:443"]);
    assert_eq!(first["threads"], 2);
    spends(account(&report, "pool-2-thread-*"), &[("running", 14.4), ("unexplained", 9.6)]);
    spends(account(&report, "main"), &[("idle", 24.0)]);
    let text = on(&pools(), "report").ok();
    assert!(
        text.contains("  pool-1-thread-*        2  idle 67%, io 33%              io in Bank.charge → Net.read\n"),
        "{text}"
    );
}

#[test]
fn a_filter_narrows_the_accounts() {
    let of_one = report(&pools(), "--thread pool-1-thread-2 --since 12s");
    assert_eq!(of_one["accounts"].as_array().unwrap().len(), 1);
    spends(account(&of_one, "pool-1-thread-*"), &[("io", 4.0), ("idle", 8.0)]);
    assert!(on(&pools(), "report --thread main").ok().contains("\nOnly threads main.\n"));
}

#[test]
fn a_pause_stops_the_threads_that_have_work() {
    let recording = program("", |second| {
        let second = on_thread(second, "idle-1").blocks("jdk.ThreadPark", 1, AWAITING_A_TASK, "a.Condition");
        on_thread(second, "job-1").runs(80, "shop.Job.sort").with(|made| made.thread("VM Thread")).collects(
            "G1New",
            "G1 Evacuation Pause",
            200,
            100,
        )
    });
    let report = report(&recording, "");
    spends(account(&report, "job-*"), &[("running", 19.2), ("stopped", 4.8)]);
    spends(account(&report, "idle-*"), &[("idle", 24.0)]);
}

#[test]
fn each_route_has_the_time_of_its_requests() {
    let recording = program("", |second| {
        let (second, route) =
            (on_thread(second, "http-1"), |path: String| move |it: jfrkit_fixtures::Payload| it.text(&path));
        let (number, fields) = (second.number, ["route: String"]);
        match second.is_faulty() {
            true => second
                .waits("shop.Request", 1, "", &fields, route(format!("/orders/{number}?key=1")))
                .reads_a_socket(1, REQUEST),
            false => second.waits("shop.Request", 1, "", &fields, route("/search".into())).runs(100, REQUEST),
        }
    });
    let all = report(&recording, "");
    spends(account(&all, "/orders/*"), &[("io", 8.0)]);
    spends(account(&all, "/search"), &[("running", 16.0)]);
    let scratch = Scratch::new();
    let narrowed = jfrkit!(
        "report",
        "--json",
        "--during",
        "shop.Request where route = '/search'",
        scratch.file("a.jfr", recording)
    );
    spends(account(&serde_json::from_str(&narrowed.ok()).unwrap(), "http-*"), &[("running", 16.0)]);
}

/// Four threads are always in native code, and the sampler takes one of them in each period.
#[test]
fn a_native_sample_stands_for_a_round_through_the_threads() {
    let recording = program("", |second| {
        let (start, event) = (second.number * 1000, "jdk.NativeMethodSample");
        let second = (0..4).fold(second, |second, thread| on_thread(second, &format!("client-{thread}")));
        second.with(|made| {
            let sample = |made: MadeUp, turn: i64| {
                let made = made.thread(&format!("client-{}", turn % 4)).at(start + 25 * turn);
                made.events(
                    event,
                    1,
                    "shop.Rows.load;sun.nio.ch.SocketChannelImpl.read;sun.nio.ch.SocketDispatcher.read0",
                    |it| it,
                )
            };
            (0..40).fold(made.declare(event, &[]).setting(event, "period", "25 ms"), sample)
        })
    });
    assert!(share(account(&report(&recording, ""), "client-*"), "io") > 0.95);
    let collapsed = on(&recording, "convert --to collapsed --profile wall --weight total").stdout;
    let seconds = collapsed.trim().rsplit(' ').next().unwrap().parse::<f64>().unwrap() / 1e9;
    assert!((0.95..1.02).contains(&(seconds / (4.0 * 24.0))), "{collapsed}");
}

#[test]
#[ignore = "needs the corpus"]
fn blocked_event_loops_spend_their_time_in_io() {
    let Some(path) = shared("corpus/field/gateway-blocked-loop.jfr.gz") else { return };
    let busiest = &report(&std::fs::read(path).unwrap(), "")["accounts"][0];
    assert!(busiest["threads"] == 2 && share(busiest, "io") > 0.9, "{busiest:#}");
}

#[test]
fn a_lock_in_a_task_whose_code_was_inlined_is_put_down_to_its_span() {
    const DURATION: &str = "duration: long @Timespan(TICKS)";
    const WAITING: &str = "libc.clone3;std::sys::sync::mutex::futex::Mutex.lock_contended;libc.syscall";
    let span =
        [DURATION, "spanId: long", "parentId: long", "busy: long @Timespan(TICKS)", "entries: long", "route: String"];
    let made = MadeUp::jvm().declare("shop.cart", &span).thread("tokio-runtime-worker");
    let made = made.declare("tracing.LongEntry", &[DURATION, "name: String", "target: String", "spanId: long"]);
    let made = (1..10).fold(made, |made, id| {
        let (start, nanos) = (100 * id, 80_000_000);
        let made = made
            .at(start)
            .events("shop.cart", 1, "", |it| it.int(nanos).int(id).int(0).int(nanos).int(1).text("/cart"));
        made.events("tracing.LongEntry", 1, WAITING, |it| it.int(nanos - 2000).text("cart").text("shop").int(id))
    });
    let found: Value = serde_json::from_str(&on(&made.build(), "report --json --app shop").stdout).unwrap();
    let site = &account(&found, "/cart")["sites"][0];
    assert_eq!(
        [&site["state"], &site["method"], &site["subject"]],
        [&"lock".into(), &"shop::cart".into(), &Value::Null]
    );
}
