//! The commands on what the recorder writes. The encoder's examples are the programs.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jfrkit_fixtures::example;
use serde_json::Value;

use crate::support::{Scratch, jfrkit};

fn recorded_by(program: &Path, scratch: &Scratch) -> PathBuf {
    let output = Command::new(program).arg(scratch.path("app.jfr")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    scratch.path("app.jfr")
}

fn collapsed(recording: &Path, kind: &str) -> String {
    jfrkit!("convert", "--to", "collapsed", "--profile", kind, "--weight", "total", recording).ok()
}

fn weight_in(collapsed: &str, method: &str) -> f64 {
    let lines = collapsed.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.filter(|it| it.0.split(';').any(|frame| frame == method)).map(|it| it.1.parse::<f64>().unwrap()).sum()
}

fn objcopy(arguments: &[&str], scratch: &Scratch) {
    assert!(Command::new("objcopy").args(arguments).current_dir(scratch.path("")).status().unwrap().success());
}

/// `app` without symbols, and `app.debug` with them.
fn stripped(name: &str) -> Scratch {
    let (scratch, program) = (Scratch::new(), example(name));
    objcopy(&["--only-keep-debug", program.to_str().unwrap(), "app.debug"], &scratch);
    objcopy(&["--strip-all", program.to_str().unwrap(), "app"], &scratch);
    scratch
}

#[test]
fn the_heap_gives_profiles_of_allocation_and_of_live_memory() {
    let scratch = Scratch::new();
    let recording = recorded_by(&example("heap_profile"), &scratch);
    let [allocated, live] = ["alloc", "live"].map(|kind| collapsed(&recording, kind));
    assert!((810e6..990e6).contains(&weight_in(&allocated, "heap_profile.churn")), "{allocated}");
    for profile in [&allocated, &live] {
        assert!((90e6..110e6).contains(&weight_in(profile, "heap_profile.hoard")), "{profile}");
    }
    assert!(!live.contains("churn"));
    let wall = jfrkit!("convert", "--to", "collapsed", "--profile", "wall", recording);
    assert!(
        wall.stdout.is_empty() && wall.stderr.contains("wall_sampling") && !wall.stderr.contains("JVM"),
        "{wall:?}"
    );
}

#[test]
fn a_recording_whose_start_was_dropped_says_so() {
    let scratch = Scratch::new();
    let run = jfrkit!("query", "shop.Sale", recorded_by(&example("flight"), &scratch));
    assert!(run.code == 0 && run.stderr.contains("the start of the run is missing"), "{run:?}");
}

#[test]
fn cpu_time_samples_are_read_as_the_jdks() {
    let scratch = Scratch::new();
    let recording = recorded_by(&example("cpu_profile"), &scratch);
    assert!(jfrkit!("view", "cpu-time-hot-methods", recording).ok().contains("cpu_profile.heavy"));
    let periods = jfrkit!("query", "jdk.CPUTimeSample", recording, "--show", "count", "--format", "csv").ok();
    assert!(periods.lines().last().unwrap().parse::<u32>().unwrap() > 100, "{periods}");
    assert!((3.6e9..4.4e9).contains(&weight_in(&collapsed(&recording, "cpu"), "cpu_profile.work")));
}

#[test]
fn the_route_that_blocks_the_executor_is_found() {
    let scratch = Scratch::new();
    let recording = recorded_by(&example("async_service"), &scratch);
    let report: Value = serde_json::from_str(&jfrkit!("report", "--json", recording).ok()).unwrap();
    let first = &report["findings"][0];
    assert_eq!([&first["kind"], &first["severity"]], ["blocking", "problem"], "{report}");
    assert_eq!(first["methods"][0], "async_service::blocking_route");
    assert!(!report["findings"].to_string().contains("waiting_route"), "waiting is not blocking: {report}");

    let wall = collapsed(&recording, "wall");
    assert!(weight_in(&wall, "async_service::blocking_route") > 0.0 && !wall.contains(".{{closure}}"), "{wall}");
    let routes = jfrkit!("query", "async_service.request", recording, "--by", "route", "--format", "csv").ok();
    assert!(routes.contains("/blocking,30"), "{routes}");
}

#[test]
fn a_service_with_no_options_has_its_slow_peer_its_lock_and_its_leak_diagnosed() {
    const REQUESTS_A_SECOND: u32 = 45;
    let scratch = Scratch::new();
    let (mut command, recording) = (Command::new(example("troubled_service")), scratch.path("app.jfr"));
    let mut service = command.env("JFRKIT_RECORD", &recording).stdout(Stdio::piped()).spawn().unwrap();
    let port: u16 = BufReader::new(service.stdout.take().unwrap()).lines().next().unwrap().unwrap().parse().unwrap();
    let began = Instant::now();
    std::thread::scope(|scope| {
        for number in 0..15 * REQUESTS_A_SECOND {
            std::thread::sleep((Duration::from_secs(1) * number / REQUESTS_A_SECOND).saturating_sub(began.elapsed()));
            scope.spawn(move || {
                let path =
                    ["/checkout".into(), "/cart".into(), format!("/items/{number}")][number as usize % 3].clone();
                let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
                socket.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
                assert!(std::io::read_to_string(socket).unwrap().contains("200 OK"));
            });
        }
    });
    assert!(Command::new("kill").arg(service.id().to_string()).status().unwrap().success());
    assert_eq!(service.wait().unwrap().code(), None, "the signal ends it");

    let report: Value = serde_json::from_str(&jfrkit!("report", "--json", recording).ok()).unwrap();
    let findings = report["findings"].as_array().unwrap();
    for (kind, culprit) in [("waiting", "charge_card"), ("lock", "cart"), ("memory-leak", "remember_view")] {
        let is_it =
            |it: &&Value| it["kind"] == kind && it["methods"][0].as_str().is_some_and(|it| it.ends_with(culprit));
        assert_eq!(findings.iter().find(is_it).map(|it| &it["severity"]), Some(&"problem".into()), "{kind}: {report}");
    }
    assert_eq!(report["application"], "troubled_service (the program's crate)");
    let late =
        jfrkit!("query", "troubled_service.cart", recording, "--where", "total > 1", "--show", "min(total)").ok();
    assert_eq!(late.split_whitespace().last(), Some("2"), "{late}");
    let accounts = report["accounts"].as_array().unwrap();
    for (route, state, site) in [("/cart", "lock", "::cart"), ("/checkout", "waiting", "::charge_card")] {
        let largest = &accounts.iter().find(|it| it["route"] == route).unwrap()["sites"][0];
        assert!(largest["state"] == state && largest["method"].as_str().unwrap().ends_with(site), "{largest}");
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_stripped_program_is_named_afterwards() {
    let scratch = stripped("heap_profile");
    let (recording, named) = (recorded_by(&scratch.path("app"), &scratch), scratch.path("named.jfr"));
    let before = collapsed(&recording, "live");
    assert!(before.contains("app.0x") && !before.contains("hoard"), "{before}");

    jfrkit!("symbolize", recording, "--debug", example("flight"), "-o", named).fails(2, "needs those of app (build id");
    jfrkit!("symbolize", recording, "--debug", recording, "-o", named).fails(2, "no ELF file");
    assert!(!named.exists());

    assert_eq!(jfrkit!("symbolize", recording, "--debug", scratch.path("app.debug"), "-o", named).code, 0);
    let after = collapsed(&named, "live");
    assert!((90e6..110e6).contains(&weight_in(&after, "heap_profile.hoard")), "{after}");
    assert!(!after.contains("app.0x") && !after.contains("jfrkit_encoder::recorder"), "{after}");
    assert_eq!(jfrkit!("validate", named).code, 0);
    assert_eq!([&recording, &named].map(|it| jfrkit!("report", it).stderr.contains("was stripped")), [true, false]);
    for [first, second] in [["app", "app.debug"], ["app.debug", "app"]].map(|files| files.map(|it| scratch.path(it))) {
        let again = scratch.path("again.jfr");
        assert_eq!(jfrkit!("symbolize", recording, "--debug", first, "--debug", second, "-o", again).code, 0);
        assert_eq!(collapsed(&again, "live"), after);
    }
    for jdk in [11, 25].map(jfrkit_fixtures::jdk) {
        let printed = jdk.jfr(&["print", "--stack-depth", "20", "--events", "LiveMemory"], &named);
        assert!(printed.contains("heap_profile.hoard()"), "{printed}");
    }
}

#[test]
fn a_debug_link_is_followed_unless_it_leads_to_another_build() {
    let scratch = stripped("heap_profile");
    objcopy(&["--add-gnu-debuglink=app.debug", "app"], &scratch);
    let live = || collapsed(&recorded_by(&scratch.path("app"), &scratch), "live");
    assert!(live().contains("heap_profile.hoard"));

    std::fs::copy(stripped("flight").path("app.debug"), scratch.path("app.debug")).unwrap();
    let unnamed = live();
    assert!(unnamed.contains("app.0x") && !unnamed.contains("::"), "{unnamed}");
}

#[test]
fn validate_notes_a_pooled_struct_that_mission_control_would_split() {
    let scratch = Scratch::new();
    let run = jfrkit!("validate", recorded_by(&example("custom_events"), &scratch));
    assert!(run.code == 0 && run.stdout.contains("shop.Order.customer is a pooled struct"), "{run:?}");
    assert!(!jfrkit!("validate", recorded_by(&example("contention"), &scratch)).stdout.contains("pooled struct"));
}

#[test]
fn naming_in_two_steps_gives_no_key_two_meanings() {
    let [first, second] = ["contention", "heap_profile"].map(stripped);
    let [early, late] = [&first, &second].map(|it| std::fs::read(recorded_by(&it.path("app"), it)).unwrap());
    let (both, half, whole) =
        (first.file("both.jfr", [early, late].concat()), first.path("half.jfr"), first.path("whole.jfr"));
    assert_eq!(jfrkit!("symbolize", both, "--debug", second.path("app.debug"), "-o", half).code, 0);
    assert_eq!(jfrkit!("symbolize", half, "--debug", first.path("app.debug"), "-o", whole).code, 0);
    let keys_of = |chunk: &jfrkit::decoder::Chunk| {
        let symbols = chunk.schema().type_named("jdk.types.Symbol").unwrap().index() as u32;
        Vec::from_iter(chunk.pools().entries(symbols).map(|(key, _)| key).filter(|&key| key >= 1 << 30))
    };
    let chunks = Vec::from_iter(jfrkit::decoder::Recording::open(&whole).unwrap().chunks().flatten());
    let [early, late] = [&chunks[0], &chunks[chunks.len() - 1]].map(keys_of);
    assert!(!early.is_empty() && !late.is_empty() && early.iter().all(|key| !late.contains(key)));
}
