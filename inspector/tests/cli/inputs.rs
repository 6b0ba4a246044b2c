//! What every command does with input that is missing, damaged or hostile, and with output that is cut off.

use std::io::Read;
use std::process::{Command, Stdio};

use jfrkit_fixtures::{ChunkBuilder, Payload, recording};

use crate::support::{Scratch, jfrkit, run};

const READERS: [&[&str]; 4] = [&["print", "--json"], &["summary"], &["metadata"], &["chunks"]];

fn with_stdin(command: &[&str], input: &[u8]) -> crate::support::Run {
    run(&[command, &["-"]].concat(), input)
}

#[test]
fn unreadable_input_is_exit_2_with_no_output() {
    let shop = std::fs::read(recording("shop-jdk25.jfr")).unwrap();
    let cases: [(&[u8], &str); 3] =
        [(b"", "is empty"), (b"hello\n", "text file"), (&shop[..5000], "chunk 1, offset 0: the chunk is cut short")];
    for command in READERS {
        for (input, cause) in cases {
            assert_eq!(with_stdin(command, input).fails(2, cause).stdout, "");
        }
    }
    jfrkit!("print", "no-such.jfr")
        .fails(2, &format!("no-such.jfr: {}", std::fs::metadata("no-such.jfr").unwrap_err()));
    jfrkit!("print", "--json", "--xml", "a.jfr").fails(2, "cannot be used with");
    jfrkit!("print", "--jobs", "0", "a.jfr").fails(2, "--jobs");
}

#[test]
fn incomplete_input_is_used_and_is_exit_3() {
    let shop = std::fs::read(recording("shop-jdk25.jfr")).unwrap();
    let mut open = shop.clone();
    open[64] = 2;
    let cases = [
        ([&shop[..], &shop[..5000]].concat(), "chunk 3, offset 241383: the chunk is cut short"),
        ([&shop[..5000], &shop].concat(), "chunk 1, offset 0"),
        ([&shop[..], b"junk"].concat(), "4 bytes that are not a chunk"),
        (open, "after its last flush are missing"),
    ];
    let whole = with_stdin(READERS[0], &shop).ok();
    for (input, loss) in cases {
        assert!(with_stdin(READERS[0], &input).fails(3, loss).stdout == whole);
        READERS[1..].iter().for_each(|command| drop(with_stdin(command, &input).fails(3, loss)));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::new();
    let file = scratch.file("large.jfr", std::fs::read(recording("shop-jdk25.jfr")).unwrap().repeat(40));
    let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    let mut child =
        command.args(["print", "--json"]).arg(file).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    let output = command
        .arg("summary")
        .arg(recording("shop-jdk25.jfr"))
        .stdout(std::fs::File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
}

/// A chunk whose one event refers to node 1, where each node refers to the two that `links` gives.
pub(crate) fn linked(count: i64, links: impl Fn(i64) -> [i64; 2]) -> Vec<u8> {
    ChunkBuilder::new()
        .value_type("Node", &["left: Node*", "right: Node*"])
        .event_type("t.E", &["root: Node*"])
        .constants("Node", (1..=count).map(|key| (key, Payload::new().int(links(key)[0]).int(links(key)[1]))))
        .event("t.E", 1, Payload::new().int(1))
        .build()
}

#[test]
fn cycles_of_constants_are_cut() {
    let cycle = linked(2, |key| [3 - key, key]);
    let json: serde_json::Value = serde_json::from_str(&with_stdin(READERS[0], &cycle).ok()).unwrap();
    let expected = serde_json::json!({"left": {"left": null, "right": null}, "right": null});
    assert_eq!(json["recording"]["events"][0]["values"]["root"], expected);
    assert_eq!(with_stdin(&["print", "--xml"], &cycle).ok().matches("xsi:nil").count(), 3);
    assert_eq!(with_stdin(&["print"], &cycle).ok().matches("N/A").count(), 3);
}

#[test]
fn wildcards_are_expanded_in_paths_and_nowhere_else() {
    let (scratch, shop) = (Scratch::new(), std::fs::read(recording("shop-jdk25.jfr")).unwrap());
    let [first, second, _] = ["shop.[1].jfr", "shop.[2].jfr", ".hidden.jfr"].map(|name| scratch.file(name, &shop));
    let in_folder = |words: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_jfrkit"));
        let output = command.args(words.split(' ')).current_dir(scratch.path("")).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let both = jfrkit!("print", "--events", "shop.*", first, second).ok();
    assert!(
        in_folder("print --events shop.* *.jfr") == both && in_folder("print --events shop.* shop.[?].jfr") == both
    );
    assert!(in_folder("diff *.jfr").starts_with("Verdict:"));
    assert!(in_folder("print *.gz").contains("error: *.gz: "));
}
