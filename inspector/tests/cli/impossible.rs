//! Values that cannot be true are damage, for every job that gives figures.

use jfrkit_fixtures::{MadeUp, Payload};

use crate::support::{Scratch, jfrkit, on};

const MILLISECOND: i64 = 1_000_000;
const LOAD_FIELDS: [&str; 3] =
    ["jvmUser: float @Percentage", "jvmSystem: float @Percentage", "machineTotal: float @Percentage"];

fn damaged() -> Vec<u8> {
    let wait = |made: MadeUp, nanos| made.objects("jdk.JavaMonitorEnter", 1, "a.App.main;a.App.pay", "a.Ledger", nanos);
    let load = |made: MadeUp, load: f32| {
        made.events("jdk.CPULoad", 1, "", |it: Payload| it.bytes(&load.to_be_bytes().repeat(LOAD_FIELDS.len())))
    };
    let made = MadeUp::jvm().declare("jdk.CPULoad", &LOAD_FIELDS);
    let made = [20 * MILLISECOND, 1 << 62, 30 * MILLISECOND].into_iter().fold(made, wait);
    [0.25, 1e30, 0.5].into_iter().fold(made, load).build()
}

#[test]
fn queries_and_views_leave_them_out_and_say_so() {
    let (recording, wait, load) = (damaged(), "has an impossible duration", "has an impossible load");
    let rows = |command: &str, cause| {
        let table = on(&recording, &format!("{command} --format csv")).fails(3, cause).stdout;
        Vec::from_iter(table.lines().skip(1).map(str::to_owned))
    };
    assert_eq!(rows("query JavaMonitorEnter --show count,sum(duration)", wait), ["2,50000000"]);
    assert_eq!(rows("query JavaMonitorEnter --show duration", wait), ["20000000", "30000000"]);
    assert_eq!(rows("query CPULoad --show count,max(machineTotal)", load), ["2,0.5"]);
    assert_eq!(rows("view CPULoad", load).len(), 2);
    assert_eq!(rows("view JavaMonitorEnter", wait).concat().matches("a.Ledger").count(), 2);
    assert_eq!(rows("view contention-by-class", wait), ["a.Ledger,2,25000000,30000000,30000000"]);
    assert_eq!(
        on(&recording, "convert --to collapsed --profile lock").fails(3, wait).stdout,
        "a.App.main;a.App.pay;a.Ledger 50000000\n"
    );
    on(&recording, "query JavaMonitorEnter --where duration<1s").ok();
    on(&recording, "locks").fails(3, wait);
    on(&recording, "report").fails(3, wait).fails(3, load);
}

#[test]
fn copies_of_the_events_keep_them() {
    let scratch = Scratch::new();
    let (recording, copy) = (scratch.file("in.jfr", damaged()), scratch.path("out.jfr"));
    assert_eq!(jfrkit!("scrub", recording, copy).code, 0);
    let printed = jfrkit!("print", "--json", copy).ok();
    assert!(printed.contains(r#""machineTotal": 1.0E30"#) && printed.contains("PT1281023H"), "{printed}");
}
