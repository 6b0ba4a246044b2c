//! Every command on input that is damaged or made to exhaust it, under caps on memory and processor time.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use jfrkit_fixtures::{ChunkBuilder, Payload, recording};

use crate::inputs::linked;
use crate::support::{Run, Scratch};

/// With 1 GiB of address space and 60 s of processor time, which is room for a debug build.
fn capped(command: &str, input: &Path, scratch: &Scratch) -> Run {
    let script = format!("ulimit -v 1048576 -t 60; exec \"$0\" {command} --jobs 1 \"$1\" >/dev/null");
    let mut shell = Command::new("bash");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_jfrkit")])
        .arg(input)
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    Run {
        code: output.status.code().unwrap_or_else(|| panic!("{command}: {}: {stderr}", output.status)),
        stdout: String::new(),
        stderr,
    }
}

const EXPANDERS: [&str; 5] = ["print --json", "print --xml", "print", "convert --to jsonl", "snapshot"];

#[test]
fn constants_that_multiply_or_nest_are_refused() {
    let scratch = Scratch::new();
    let doubling = scratch.file("doubling.jfr", linked(60, |key| [key + 1, key + 1]));
    let deep = scratch.file("deep.jfr", linked(50_000, |key| [key + 1, 0]));
    for command in EXPANDERS {
        capped(command, &doubling, &scratch).fails(2, "expand to more than 64 MiB");
        capped(command, &deep, &scratch).fails(2, "nested more than 512 deep");
    }
    for command in ["summary", "validate", "dump", "repair -o out.jfr"] {
        capped(command, &doubling, &scratch).ok();
        capped(command, &deep, &scratch).ok();
    }
}

#[test]
fn values_without_fields_cannot_multiply() {
    let cells: Vec<_> = (0..10_000).map(|number| format!("{}{number}: Empty", "cell".repeat(25))).collect();
    let rows = ChunkBuilder::new()
        .value_type("Row", &["n: byte"])
        .value_type("Row", &cells)
        .event_type("t.E", &["rows: Row[]"]);
    let scratch = Scratch::new();
    let file = scratch.file("in.jfr", rows.event("t.E", 1, Payload::new().int(20_000).bytes(&[0; 20_000])).build());
    capped("print --json", &file, &scratch).fails(2, "expand to more than 64 MiB");
    capped("dump", &file, &scratch).fails(2, "too large for one line");
    capped("repair -o out.jfr", &file, &scratch).ok();
}

#[test]
fn declarations_past_the_limits_are_refused() {
    let nested = |levels, fields: &[&str]| {
        let level = |builder: ChunkBuilder, level: u32| {
            let fields: Vec<_> = fields.iter().map(|name| format!("{name}: T{}", level + 1)).collect();
            builder.value_type(&format!("T{level}"), &fields)
        };
        (0..levels).fold(ChunkBuilder::new(), level).build()
    };
    let scratch = Scratch::new();
    let cases = [
        (nested(40, &["a"]), "nested more than 32 deep"),
        (nested(30, &["a", "b"]), "holds more than 16384 fields"),
        (ChunkBuilder::new().event_type(&"x".repeat(17 << 20), &[]).build(), "larger than 16 MiB"),
    ];
    for (chunk, cause) in cases {
        capped("print --json", &scratch.file("in.jfr", chunk), &scratch).fails(2, cause);
    }
}

#[test]
fn a_small_container_cannot_claim_a_huge_chunk() {
    let mut header = ChunkBuilder::new().build()[..68].to_vec();
    header[8..16].copy_from_slice(&(3u64 << 30).to_be_bytes());
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let scratch = Scratch::new();
    let bomb = scratch.file("bomb.jfr", [gzip(&header), gzip(&[0; 1 << 20]).repeat(8)].concat());
    capped("summary", &bomb, &scratch).fails(2, "limited to 2 GiB");
    let onion = scratch.file("onion.jfr", (0..6).fold(header, |bytes, _| gzip(&bytes)));
    capped("summary", &onion, &scratch).fails(2, "more than 4");
}

#[test]
fn a_file_that_shrinks_while_it_is_read_gets_a_message() {
    let scratch = Scratch::new();
    let file = scratch.file("in.jfr", std::fs::read(recording("shop-jdk25.jfr")).unwrap().repeat(200));
    let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    let mut child =
        command.args(["print", "--json"]).arg(&file).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The full pipe holds the command back, with the file mapped.
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 10]).unwrap();
    std::fs::File::create(&file).unwrap();
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && stderr.contains("truncated while it was being read"), "{stderr}");
}

#[test]
fn an_interrupted_command_leaves_no_file() {
    let scratch = Scratch::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    let mut child =
        command.args(["merge", "-", "-o"]).arg(scratch.path("out.jfr")).stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the command is at work once this returns.
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(&std::fs::read(recording("shop-jdk25.jfr")).unwrap()).unwrap();
    let files = || std::fs::read_dir(scratch.path("")).unwrap().count();
    assert_eq!(files(), 1);
    assert!(Command::new("bash").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap().success());
    assert_eq!((child.wait().unwrap().code(), files()), (None, 0));
}

#[test]
fn a_tar_header_cannot_ask_for_memory() {
    let scratch = Scratch::new();
    // A long name, a long link, and extended attributes, each said to have 3 GiB.
    for kind in *b"LKx" {
        let mut header = [0; 512];
        for (at, text) in [(0, "a"), (124, "30000000000"), (148, "        "), (257, "ustar  ")] {
            header[at..at + text.len()].copy_from_slice(text.as_bytes());
        }
        header[156] = kind;
        let checksum = format!("{:06o}\0", header.iter().map(|&byte| u32::from(byte)).sum::<u32>());
        header[148..155].copy_from_slice(checksum.as_bytes());
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(&[&header[..], &[b'A'; 2 << 20]].concat()).unwrap();
        capped("summary", &scratch.file("a.tar.gz", packed.finish().unwrap()), &scratch)
            .fails(2, "exceed the limit of 1 MiB");
    }
}
