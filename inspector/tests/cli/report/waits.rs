//! Findings about threads that wait.

use jfrkit_fixtures::recording;

use super::service::*;
use crate::profiles::made_up::MadeUp;
use crate::support::on;

const LOCK: &str = "java.util.concurrent.locks.ReentrantLock$NonfairSync";
const FUTURE: &str = "java.util.concurrent.FutureTask";
const PEER: [&str; 2] = ["host: String", "port: int"];

fn reads_a_socket(second: Second, threads: u64, stack: &str) -> Second {
    second.waits("jdk.SocketRead", threads, stack, &PEER, |fields| fields.text("bank").int(443))
}

#[test]
fn a_queue_for_a_lock_blames_the_holder_and_takes_in_its_cpu_time() {
    let recording = service(|second| {
        second.in_fault(|second| {
            let second = second.blocks("jdk.ThreadPark", 6, &format!("{REQUEST};shop.Stock.reserve"), LOCK);
            second.with(|made| made.thread("nightly")).runs(96, &format!("{TASK};shop.Nightly.run;shop.Stock.recount"))
        })
    });
    let found =
        diagnose(&recording, "lock", Some(FAULT), &["shop.Stock.recount", "shop.Nightly.run", "shop.Stock.reserve"]);
    says(&found, "the thread nightly, running in shop.Stock.recount");
    assert_eq!(found["figures"]["waiting_threads"].as_f64().unwrap().round(), 6.0);
}

#[test]
fn idle_threads_and_a_hiccup_are_no_problem() {
    let recording = service(|second| {
        let (idle, hiccup) = (if second.is_faulty() { 50 } else { 2 }, if second.number == 5 { 20 } else { 0 });
        let second =
            second.blocks("jdk.JavaMonitorEnter", hiccup, &format!("{REQUEST};shop.Stock.reserve"), "shop.Stock");
        let second = second.blocks(
            "jdk.ThreadPark",
            idle,
            &format!("{TASK};java.util.concurrent.ThreadPoolExecutor.getTask"),
            "a.Condition",
        );
        let second = second.waits("jdk.FileRead", 1, "shop.Main.main;java.io.FileInputStream.read", &[], |it| it);
        reads_a_socket(second, idle, "java.lang.Thread.run;shop.Feed.listen")
    });
    assert_eq!(findings(&recording), [] as [serde_json::Value; 0]);
}

#[test]
fn a_used_up_pool_blames_who_holds_it() {
    let recording = service(|second| {
        second.in_fault(|second| {
            let second = second.blocks("jdk.ThreadPark", 9, &format!("{REQUEST};shop.Cart.price;{FUTURE}.get"), FUTURE);
            second.with(|made| made.thread("worker-1")).waits(
                "jdk.ThreadSleep",
                3,
                &format!("{TASK};shop.Feed.await"),
                &[],
                |it| it,
            )
        })
    });
    says(
        &diagnose(&recording, "starvation", Some(FAULT), &["shop.Feed.await", "shop.Cart.price"]),
        "3 threads worker-N",
    );
}

#[test]
fn a_peer_that_slows_down_is_the_cause_of_the_pool_that_it_fills() {
    let recording = service(|second| {
        let stack = format!("{REQUEST};shop.Payments.charge");
        second.runs(4, &stack).in_fault(|second| {
            let waiting = format!("{REQUEST};shop.Orders.save;com.zaxxer.hikari.pool.HikariPool.getConnection");
            reads_a_socket(second, 4, &stack).blocks("jdk.ThreadPark", 9, &waiting, "a.Queue")
        })
    });
    let found = diagnose(&recording, "io", Some(FAULT), &["shop.Payments.charge"]);
    says(&found, "waited for bank:443");
    says(&found, "used up a pool");
}

#[test]
fn a_slow_file_is_named() {
    let stack = format!("{REQUEST};shop.Audit.append");
    let writes =
        |second: Second| second.waits("jdk.FileForce", 2, &stack, &["path: String"], |it| it.text("logs/audit-17.log"));
    says(
        &diagnose(&service(|second| second.in_fault(writes)), "io", Some(FAULT), &["shop.Audit.append"]),
        "logs/audit-N.log",
    );
}

#[test]
fn pinning_blames_the_code_that_is_new_and_not_the_peer() {
    let recording = service(|second| {
        let callers = if second.is_faulty() { "shop.Vault.withToken;" } else { "" };
        let stack = format!("{REQUEST};{callers}shop.Payments.charge");
        let second = second.reads("jdk.CPUInformation", &[("hwThreads", 2)]);
        reads_a_socket(second, 1, &stack)
            .in_fault(|second| second.waits("jdk.VirtualThreadPinned", 2, &stack, &[], |it| it))
    });
    diagnose(&recording, "pinning", Some(FAULT), &["shop.Vault.withToken", "shop.Payments.charge"]);
}

#[test]
fn a_real_deadlock_is_found() {
    let found = problems(&std::fs::read(recording("stuck-jdk25.jfr")).unwrap());
    assert_eq!(found[0]["kind"], "deadlock");
    assert!(found[0]["methods"][0].as_str().unwrap().starts_with("Stuck"), "{:#}", found[0]);
}

#[test]
fn waits_that_never_end_are_taken_from_the_last_thread_dump() {
    let recording = service(|second| {
        let is_last = second.number == 23;
        let (mut second, mut dump) = (second, String::new());
        for name in ["http-2", "http-3", "http-4"] {
            second = second.with(|made| made.thread(name));
            dump += &format!(
                "\"{name}\" #{} prio=5 tid=0x1 nid=1 waiting for monitor entry\n   java.lang.Thread.State: BLOCKED (on object monitor)\n\
                 \tat shop.Stock.reserve(Stock.java:9)\n\t- waiting to lock <0x01> (a shop.Stock)\n\tat shop.Router.serve(Router.java:3)\n\n",
                second.made.thread_key()
            );
            if second.number < 10 {
                second = second.runs(4, &format!("{REQUEST};shop.Catalog.find"));
            }
        }
        let dumps = |made: MadeUp| made.at(23_990).events("jdk.ThreadDump", is_last.into(), "", |it| it.text(&dump));
        second.with(|made| dumps(made.declare("jdk.ThreadDump", &["result: String"])))
    });
    diagnose(&recording, "lock", Some(10..24), &["shop.Stock.reserve"]);
    assert!(!on(&recording, "report").ok().contains("deadlock"));
}

#[test]
fn threads_that_wait_on_throttled_sockets_are_at_least_so_many() {
    for (throttle, figure) in [("off", "On average 12 threads"), ("100/s", "On average at least 12 threads")] {
        let recording = service(|second| {
            second.in_fault(|second| {
                let second = reads_a_socket(second, 12, &format!("{REQUEST};shop.Bank.charge"));
                second.with(|made| made.setting("jdk.SocketRead", "throttle", throttle))
            })
        });
        says(&diagnose(&recording, "io", Some(FAULT), &["shop.Bank.charge"]), figure);
    }
}
