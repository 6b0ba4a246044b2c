use std::collections::BTreeSet;
use std::path::Path;
use std::thread;
use std::time::Duration;

use jfrkit::locks::parse_thread_dump;
use jfrkit::{Format, Output};
use jfrkit_encoder::Recorder;
use jfrkit_encoder::sync::{Condvar, Mutex, RwLock, thread_dump};
use jfrkit_fixtures::{ChunkBuilder, Payload, jdk, program, recording, shared};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Scratch, jfrkit};

fn report(file: &Path) -> Value {
    serde_json::from_str(&jfrkit!("locks", "--format", "json", file).ok()).unwrap()
}

fn last_dump(report: &Value) -> &Value {
    list(&report["dumps"]).last().unwrap()
}

fn analyse(text: &str) -> Value {
    let mut json = Vec::new();
    parse_thread_dump(text).write(Format::Json, &mut json).unwrap();
    serde_json::from_slice::<Value>(&json).unwrap()["dumps"][0].take()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn threads(parties: &Value) -> Vec<&str> {
    list(parties).iter().map(|party| text(&party["thread"])).collect()
}

fn lock<'a>(dump: &'a Value, class: &str) -> &'a Value {
    list(&dump["locks"]).iter().find(|lock| lock["class"] == class).expect(class)
}

/// The holders, the waiters and those in `wait()`.
fn roles(lock: &Value) -> [Vec<&str>; 3] {
    ["holders", "waiters", "in_wait"].map(|role| threads(&lock[role]))
}

fn waiters(chain: &Value) -> Vec<&str> {
    list(&chain["links"]).iter().map(|link| text(&link["waiter"]["thread"])).collect()
}

fn deadlocks(dump: &Value) -> BTreeSet<Vec<&str>> {
    let members = |cycle| {
        let mut names = waiters(cycle);
        names.sort_unstable();
        names
    };
    list(&dump["deadlocks"]).iter().map(members).collect()
}

/// A thread that is blocked on `awaited`, if any, and holds `held`.
fn block(name: &str, awaited: Option<usize>, held: &[usize]) -> String {
    let state = if awaited.is_some() { "BLOCKED (on object monitor)" } else { "RUNNABLE" };
    let awaited = awaited.map(|lock| format!("\tat A.take(A.java:1)\n\t- waiting to lock <{lock:#x}> (a L{lock})\n"));
    let held = held.iter().map(|lock| format!("\tat A.hold(A.java:2)\n\t- locked <{lock:#x}> (a L{lock})\n"));
    let frames: String = awaited.into_iter().chain(held).collect();
    format!("\"{name}\" #1 prio=5 tid=0x1 nid=1\n   java.lang.Thread.State: {state}\n{frames}\n")
}

fn with_dump(text: &str) -> Vec<u8> {
    let chunk = ChunkBuilder::new().event_type("jdk.ThreadDump", &["result: String"]);
    chunk.event("jdk.ThreadDump", 0, Payload::new().text(text)).build()
}

/// What `Stuck.java` sets up.
fn assert_stuck(report: &Value, names_initialisers: bool) {
    let dump = last_dump(report);
    let mut expected = vec![vec!["left", "right \"hand\" #7"], vec!["twin", "twin"], vec!["say \"hi\"", "two\nlines"]];
    expected.extend(names_initialisers.then(|| vec!["egg", "hen"]));
    assert_eq!(deadlocks(dump), BTreeSet::from_iter(expected));
    for links in list(&dump["deadlocks"]).iter().map(|cycle| list(&cycle["links"])) {
        assert_eq!(links[0]["holder"]["id"], links[1]["waiter"]["id"]);
        assert_eq!(links[1]["holder"]["id"], links[0]["waiter"]["id"]);
        assert_ne!(links[0]["waiter"]["id"], links[1]["waiter"]["id"]);
    }
    assert_eq!(waiters(&dump["chains"][0]), ["latecomer", "guest"]);

    let fork = lock(dump, "Stuck$Fork");
    assert_eq!(threads(&fork["holders"]), ["left"]);
    assert_eq!(fork["holders"][0]["frame"], "Stuck.takeFirst(Stuck.java:43)");
    assert_eq!(fork["waiters"][0]["frame"], "Stuck.takeSecond(Stuck.java:47)");
    assert_eq!(roles(lock(dump, "Stuck$Bell")), [["ringer"], ["woken"], ["sleeper"]]);
    assert_eq!(roles(lock(dump, "Stuck$Door")), [vec!["sleeper"], vec![], vec![]]);
    let unowned = lock(dump, "java.util.concurrent.locks.ReentrantReadWriteLock$NonfairSync");
    assert_eq!(roles(unowned), [vec![], vec!["reader"], vec![]]);
    assert!(text(&unowned["waiters"][0]["frame"]).starts_with("Stuck.lambda$unknownOwner"));

    let at = |site: &str| list(&report["contention"]).iter().find(|row| row["site"] == site).expect(site);
    let (till, safe) = (at("Stuck.takeSecond(Object)"), at("Stuck.open(Lock)"));
    assert_eq!(json!([till["kind"], till["class"], till["count"]]), json!(["monitor", "Stuck$Till", 1]));
    assert_eq!(json!([till["waiters"], till["holders"]]), json!([["clerk"], ["main"]]));
    assert_eq!(json!([safe["kind"], safe["waiters"], safe["holders"]]), json!(["park", ["cashier"], []]));
    assert!(safe["total"].as_i64().unwrap() > 25_000_000);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn deadlocks_of_every_jvm_are_found() {
    assert_stuck(&report(&recording("stuck-jdk25.jfr")), true);
    let (oldest, scratch) = (jdk(8), Scratch::new());
    let classes = scratch.path("");
    assert!(oldest.command("javac").arg("-d").arg(&classes).arg(program("Stuck.java")).status().unwrap().success());
    for version in [8, 11, 17, 21, 25] {
        let (jdk, file) = (jdk(version), scratch.path("stuck.jfr"));
        let output = jdk.command("java").arg("-cp").arg(&classes).arg("Stuck").arg(&file).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_stuck(&report(&file), version >= 17);
    }
}

#[test]
fn the_text_report_is_stable() {
    insta::assert_snapshot!(jfrkit!("locks", recording("stuck-jdk25.jfr")).ok());
}

#[test]
#[ignore = "needs the corpus"]
fn a_class_lock_is_named_by_its_class() {
    for version in [8, 11, 17, 21, 25] {
        let Some(file) = shared(&format!("corpus/made/edge-jdk{version}.jfr")) else { return };
        let report = report(&file);
        let contended = |dump: &&Value| !list(&dump["chains"]).is_empty();
        let dump = list(&report["dumps"]).iter().find(contended).unwrap();
        assert_eq!(roles(lock(dump, "java.lang.Class for Edge")), [vec!["holder"], vec!["waiter"], vec![]]);
        assert!(deadlocks(dump).is_empty());
    }
}

#[test]
fn our_recorder_is_understood() {
    struct Fork;
    struct Knife;
    static FORK: Mutex<Fork> = Mutex::new(Fork);
    static KNIFE: RwLock<Knife> = RwLock::new(Knife);
    static TILL: Mutex<u8> = Mutex::new(0);
    static ALL: std::sync::Barrier = std::sync::Barrier::new(3);
    let spawn = |name: &str, run: fn()| thread::Builder::new().name(name.into()).spawn(run).unwrap();
    let until = |text: &str, count: usize| {
        while thread_dump().matches(text).count() < count {
            thread::sleep(Duration::from_millis(1));
        }
    };
    let scratch = Scratch::new();
    let file = scratch.path("own.jfr");
    let recorder = Recorder::builder().lock_threshold(Duration::ZERO).start(&file).unwrap();

    let till = TILL.lock();
    let clerk = spawn("clerk", || drop(TILL.lock()));
    until("waiting to lock", 1);
    drop(till);
    clerk.join().unwrap();

    spawn("left", || drop((FORK.lock(), ALL.wait(), KNIFE.write())));
    spawn("right", || drop((KNIFE.read(), ALL.wait(), FORK.lock())));
    spawn("sleeper", || drop(Condvar::new().wait_while(Mutex::new(true).lock().unwrap(), |asleep| *asleep)));
    let _second_reader = (KNIFE.read(), ALL.wait());
    until("waiting to lock", 2);
    until("waiting on", 1);
    recorder.stop().unwrap();

    let report = report(&file);
    let dump = last_dump(&report);
    assert_eq!(deadlocks(dump), [vec!["left", "right"]].into());
    let knife = lock(dump, &format!("RwLock<{}>", std::any::type_name::<Knife>()));
    assert_eq!((list(&knife["holders"]).len(), threads(&knife["waiters"])), (2, vec!["left"]));
    assert!(text(&knife["waiters"][0]["frame"]).starts_with("locks.write(locks.rs:"));
    assert_eq!(roles(lock(dump, "Mutex<bool>")), [vec![], vec![], vec!["sleeper"]]);
    let till = &report["contention"][0];
    assert_eq!(json!([till["class"], till["count"], till["waiters"]]), json!(["Mutex<u8>", 1, ["clerk"]]));
}

#[test]
fn a_compiled_wait_gives_up_its_monitor_too() {
    for unnamed in ["", "\t- waiting on <no object reference available>\n"] {
        let sleeper = format!(
            "\"sleeper\" #2 tid=0x2 nid=2 in Object.wait()\n   java.lang.Thread.State: WAITING (on object monitor)\n\
             \tat java.lang.Object.wait(Native Method)\n{unnamed}\
             \tat A.inner(A.java:1)\n\t- locked <0x1> (a L1)\n\tat A.outer(A.java:2)\n\t- locked <0x2> (a L2)\n\n"
        );
        let alone = analyse(&sleeper);
        assert_eq!(roles(lock(&alone, "L1")), [vec![], vec![], vec!["sleeper"]]);
        assert_eq!(roles(lock(&alone, "L2")), [vec!["sleeper"], vec![], vec![]]);

        let with_owner = analyse(&(sleeper + &block("owner", None, &[2])));
        assert_eq!(roles(lock(&with_owner, "L1")), [vec!["sleeper"], vec![], vec![]]);
        assert_eq!(roles(lock(&with_owner, "L2")), [vec!["owner"], vec![], vec!["sleeper"]]);
    }
}

#[test]
fn a_wait_for_work_is_not_a_wait_for_a_lock() {
    let idle = "\"idle\" #2 tid=0x2 nid=2\n\tat jdk.internal.misc.Unsafe.park(Native Method)\n\t- parking to wait for  \
                <0x1> (a java.util.concurrent.locks.AbstractQueuedSynchronizer$ConditionObject)\n";
    let dump = analyse(idle);
    assert_eq!(json!([dump["threads"], dump["locks"], dump["chains"]]), json!([1, [], []]));
}

#[test]
fn a_long_chain_is_followed_to_its_end() {
    const LENGTH: usize = 20_000;
    let chain: String = (0..LENGTH).map(|at| block(&at.to_string(), Some(at + 1), &[at])).collect();
    assert!(parse_thread_dump(&(chain.clone() + &block("last", Some(0), &[LENGTH]))).has_deadlock());
    let open = analyse(&(chain + &block("last", None, &[LENGTH])));
    assert_eq!((list(&open["chains"]).len(), list(&open["deadlocks"]).len()), (1, 0));
    assert_eq!(open["chains"][0]["links"][LENGTH - 1]["holder"]["thread"], "last");
}

#[test]
fn what_is_missing_is_said_and_names_stay_text() {
    let scratch = Scratch::new();
    let none = jfrkit!("locks", recording("values-jdk25.jfr")).ok();
    assert!(none.contains("No thread dumps") && none.contains("No contention events"), "{none}");
    jfrkit!("locks", scratch.file("other.jfr", with_dump("===== FULL THREAD DUMP =====")))
        .fails(0, "1 of 1 thread dumps");

    let dump = block("\u{1b}[31m\u{9b}red", None, &[1]);
    let file = scratch.file("red.jfr", with_dump(&dump));
    for format in ["text", "json"] {
        assert!(jfrkit!("locks", "--format", format, file).ok().contains("\"\\u001b[31m\\u009bred\""));
    }
    assert_eq!(analyse(&dump.replace('\n', "\r\n")), analyse(&dump));
    jfrkit!("locks", "-o", file, file).fails(2, "also an input");
}

proptest! {
    /// Thread `n` holds lock `n`, so the waits are a function from thread to thread, which is easy to follow by hand.
    #[test]
    fn cycles_and_chains_match_a_plain_walk(waits in prop::collection::vec(prop::option::weighted(0.8, 0..9usize), 9)) {
        let text: String = waits.iter().enumerate().map(|(at, &wait)| block(&at.to_string(), wait, &[at])).collect();
        let dump = analyse(&text);
        let walk = |from: usize| std::iter::successors(waits[from], |&at| waits[at]).take(waits.len());
        let in_cycle = |thread: usize| walk(thread).any(|at| at == thread);
        let found: BTreeSet<usize> = deadlocks(&dump).iter().flatten().map(|name| name.parse().unwrap()).collect();
        prop_assert_eq!(&found, &(0..waits.len()).filter(|&at| in_cycle(at)).collect());

        let outside = || (0..waits.len()).filter(|&at| waits[at].is_some() && !in_cycle(at));
        let length = |from| 1 + walk(from).take_while(|&at| waits[at].is_some() && !in_cycle(at)).count();
        let chains = list(&dump["chains"]);
        prop_assert_eq!(chains.first().map(|chain| waiters(chain).len()), outside().map(length).max());
        let blocked: u64 = chains.iter().map(|chain| chain["blocked"].as_u64().unwrap()).sum();
        prop_assert_eq!(blocked, outside().count() as u64);
    }
}
