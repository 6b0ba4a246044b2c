//! Format 0.9 under the commands.

use jfrkit_fixtures::{jdk, legacy_recording, shared};
use serde_json::json;

use crate::support::{Scratch, jfrkit, json_lines, run};

#[test]
fn events_have_modern_names_and_the_constants_of_their_time() {
    let rows = json_lines(&run(&["convert", "--to", "jsonl", "-"], &legacy_recording()).ok());
    let stack = json!(["shop.Till.add:20", "shop.Till.main:5"]);
    let sample = |time, thread| json!({"type": "jdk.ExecutionSample", "startTime": time, "sampledThread": thread, "stackTrace": stack});
    assert_eq!(
        rows[..2],
        [sample("2014-05-13T16:53:20.001000000Z", "first"), sample("2014-05-13T16:53:20.020000000Z", "second")]
    );
    assert_eq!(
        (&rows[2]["type"], &rows[2]["duration"], &rows[2]["time"]),
        (&json!("jdk.ThreadSleep"), &json!(5_000_000), &json!(5_000_000))
    );
    assert_eq!(
        run(&["convert", "--to", "collapsed", "-"], &legacy_recording()).ok(),
        "shop.Till.main;shop.Till.add 2\n"
    );
}

#[test]
fn chunks_join_and_a_cut_one_is_a_loss() {
    let chunk = legacy_recording();
    let input = [&chunk[..], &chunk, &chunk[..200]].concat();
    assert_eq!(run(&["convert", "--to", "jsonl", "-"], &input).fails(3, "chunk 3").stdout.lines().count(), 6);
}

#[test]
#[ignore = "needs the corpus and the tools of .ci/install"]
fn the_jdk_reads_real_old_recordings_once_they_are_rewritten() {
    let (jdk, Some(public)) = (jdk(25), shared("corpus/public")) else { return };
    let scratch = Scratch::new();
    // The numbers of settings are those that Mission Control finds in the originals.
    for (name, events, settings) in
        [("jmc-7u40.jfr", 290, 255), ("jmc-8u60.jfr", 281, 281), ("jmc-transitions_R28.2.jfr", 2911, 0)]
    {
        let out = scratch.path("modern.jfr");
        jfrkit!("repair", public.join(name), "-o", out).ok();
        let events_of = |json: &str| -> Vec<serde_json::Value> {
            serde_json::from_value(
                serde_json::from_str::<serde_json::Value>(json).unwrap()["recording"]["events"].take(),
            )
            .unwrap()
        };
        let (restated, own): (Vec<_>, Vec<_>) = events_of(&jdk.jfr(&["print", "--json"], &out))
            .into_iter()
            .partition(|event| event["type"] == "jdk.ActiveSetting");
        assert_eq!((own.len(), restated.len()), (events, settings), "{name}");
        // JRockit's events have arrays, which the JDK prints as text in no file.
        if !name.contains("R28") {
            assert!(own == events_of(&jfrkit!("print", "--json", public.join(name)).ok()), "{name}");
            assert!(jdk.jfr(&["print"], &out) == jfrkit!("print", out).ok(), "{name}");
            let settings = jdk.jfr(&["view", "--width", "200", "active-settings"], &out);
            assert!(
                settings.lines().any(|line| line.contains("Method Profiling Sample") && line.contains("0 ms")),
                "{settings}"
            );
        }
    }
}
