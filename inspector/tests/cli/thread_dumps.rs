//! `locks` and `report` on thread dumps in text and JSON.

use serde_json::{Value, json};

use crate::support::{Scratch, jfrkit, run};

/// One thread holds a till, which `clerks` others wait for. `address` tells processes apart.
fn dump(second: u32, clerks: u32, address: u32) -> String {
    let thread = |id: u32, name: &str, state: &str, frames: &str| {
        format!(
            "\"{name}\" #{id} prio=5 tid=0x{address}{id} nid={id} runnable\n   java.lang.Thread.State: {state}\n{frames}\n"
        )
    };
    let waiting = "\tat shop.Till.pay(Till.java:4)\n\t- waiting to lock <0x10> (a shop.Till)\n\tat shop.Clerk.run(Clerk.java:9)\n";
    let holding = format!(
        "\tat shop.Bank.ask(Bank.java:{second})\n\tat shop.Till.pay(Till.java:5)\n\t- locked <0x10> (a shop.Till)\n\t- locked <0x20> (a shop.Unwanted)\n"
    );
    let idle = "\tat java.util.concurrent.ThreadPoolExecutor.getTask(ThreadPoolExecutor.java:1)\n";
    let threads = [thread(1, "Reference Handler", "WAITING (parking)", idle), thread(2, "owner", "RUNNABLE", &holding)];
    let clerks = (3..3 + clerks).map(|id| thread(id, &format!("clerk-{id}"), "BLOCKED (on object monitor)", waiting));
    let threads = String::from_iter(threads.into_iter().chain(clerks));
    format!(
        "2026-03-01 12:00:{second:02}\nFull thread dump OpenJDK 64-Bit Server VM (21.0.2+13 mixed mode):\n\n{threads}"
    )
}

fn json_of(command: &str, bytes: &[u8]) -> Value {
    serde_json::from_str(&run(&[command, "--json", "-"], bytes).ok()).unwrap()
}

#[test]
fn identical_stacks_are_grouped_and_those_that_stay_are_named() {
    let log = format!("INFO started\n{}INFO slow request\n{}", dump(1, 6, 7), dump(11, 8, 7));
    let locks = json_of("locks", log.as_bytes());
    let last = &locks["dumps"][1];
    let groups = last["stacks"].as_array().unwrap().iter().map(|it| json!([it["count"], it["idle"]]));
    assert_eq!(Value::from_iter(groups), json!([[8, false], [1, false], [1, true]]));
    let text = run(&["locks", "-"], log.as_bytes()).ok();
    assert!(text.contains("\n  shop.Till <") && !text.contains("Unwanted") && !text.contains("ontention"), "{text}");
    let stuck = locks["stuck"].as_array().unwrap().iter().map(|it| json!([it["count"], it["dumps"], it["frames"][0]]));
    assert_eq!(Value::from_iter(stuck), json!([[6, 2, "shop.Till.pay(Till.java:4)"]]));

    let windows = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    for saved in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(json_of("locks", &saved), locks);
    }
}

#[test]
fn a_queue_that_lasts_is_a_problem_of_its_own_process() {
    let scratch = Scratch::new();
    let files = [(1, 6, 7), (11, 8, 7), (2, 9, 8), (12, 0, 8)];
    let [a, b, c, d] =
        files.map(|(second, clerks, address)| scratch.file(&format!("{second}.txt"), dump(second, clerks, address)));
    let report: Value = serde_json::from_str(&jfrkit!("report", "--json", a, c, b, d).ok()).unwrap();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!([&finding["kind"], &finding["methods"][1]], ["lock", "shop.Bank.ask"]);
    assert_eq!((&finding["recordings"], report["processes"].as_array().unwrap().len()), (&json!([a, b]), 2));
    assert_eq!(report["unchecked"][0]["command"], "jfrkit record PID");
}

#[test]
fn like_virtual_threads_are_counted_and_not_kept() {
    let stack = [
        "java.base/java.util.concurrent.locks.LockSupport.park(LockSupport.java:1)",
        "java.base/java.util.concurrent.Semaphore.acquire(Semaphore.java:2)",
        "app//shop.Bank.ask(Bank.java:3)",
        "java.base/java.lang.VirtualThread.run(VirtualThread.java:4)",
    ];
    let container = |first: u32| json!({ "threads": Vec::from_iter((first..first + 500).map(|id| json!({ "tid": id.to_string(), "name": "", "stack": stack }))) });
    let dump =
        json!({ "threadDump": { "processId": "42", "threadContainers": [container(0), container(500)] } }).to_string();
    let group = &json_of("locks", dump.as_bytes())["dumps"][0]["stacks"][0];
    assert_eq!([&group["count"], &group["frames"][2]], [&json!(1000), &json!("shop.Bank.ask(Bank.java:3)")]);
    assert!(group["threads"].as_array().unwrap().len() < 100);
    let report = json_of("report", dump.as_bytes());
    assert_eq!(report["findings"][0]["title"], "Virtual threads queued for a permit in Bank.ask");
    assert_eq!(report["unchecked"][0]["command"], "jfrkit record 42");
    run(&["locks", "-"], &dump.as_bytes()[..900]).fails(2, "it is no thread dump: EOF");
    run(&["report", "-"], b"Dear reader,").fails(2, "neither a recording nor a thread dump");
}
