use jfrkit_fixtures::{ChunkBuilder, Payload, jdk, program, shared};

use super::{events_in, first_size, fixture, printed, with_empty_pool};
use crate::support::{Scratch, jfrkit};

#[test]
#[ignore = "needs the corpus and the tools of .ci/install"]
fn the_jdk_prints_what_it_refused_before() {
    let (jdk, Some(corpus)) = (jdk(25), shared("corpus")) else { return };
    let scratch = Scratch::new();
    let cases =
        [("made/killed-jvm.jfr", 213, "never finished"), ("public/jfrs-profiler-lock.jfr", 75, "empty constant pool")];
    for (name, events, note) in cases {
        let out = scratch.path("out.jfr");
        assert!(jfrkit!("repair", corpus.join(name), "-o", out).ok().contains(note));
        let json = jdk.jfr(&["print", "--json"], &out);
        assert!(json == jfrkit!("print", "--json", corpus.join(name)).stdout && events_in(&json).len() == events);
        jdk.jfr(&["print"], &out);
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_front_of_a_cut_chunk_is_saved_whole() {
    let jdk = jdk(25);
    let scratch = Scratch::new();
    let (whole, out) = (scratch.path("whole.jfr"), scratch.path("out.jfr"));
    assert!(jdk.command("java").arg(program("Ticker.java")).arg(&whole).arg("6").status().unwrap().success());
    let (bytes, all) = (std::fs::read(&whole).unwrap(), events_in(&printed(&whole)));
    let mut saved = Vec::new();
    for percent in [50, 70, 99] {
        let cut = scratch.file("cut.jfr", &bytes[..bytes.len() * percent / 100]);
        jfrkit!("print", cut).fails(2, "`jfrkit repair` may save some of it");
        assert!(jfrkit!("repair", cut, "-o", out).ok().contains("cut short"));
        let events = events_in(&jdk.jfr(&["print", "--json", "--stack-depth", "64"], &out));
        assert!(events == all[..events.len()], "{percent}%");
        saved.push(events.len());
    }
    assert!(saved[0] > 0 && saved.is_sorted() && saved[2] > all.len() / 2, "{saved:?}");
}

#[test]
#[ignore = "needs the corpus and the tools of .ci/install"]
fn an_unfinished_profiler_chunk_keeps_its_events() {
    let (jdk, Some(file)) = (jdk(25), shared("corpus/public/jfrs-profiler-lock.jfr")) else { return };
    let (scratch, mut bytes) = (Scratch::new(), std::fs::read(file).unwrap());
    let constants = u64::from_be_bytes(bytes[16..24].try_into().unwrap()) as usize;
    bytes[8..32].fill(0);
    bytes[8..16].copy_from_slice(&(1u64 << 30).to_be_bytes());
    bytes[40..48].fill(0);
    for end in [constants, (constants + bytes.len()) / 2] {
        let (cut, out) = (scratch.file("cut.jfr", &bytes[..end]), scratch.path("out.jfr"));
        assert!(jfrkit!("repair", cut, "-o", out).ok().contains("saved 75 events"));
        assert_eq!(jdk.jfr(&["print"], &out).matches("\n  startTime = ").count(), 75);
    }
}

#[test]
fn damage_is_passed_over_and_reported() {
    let (scratch, shop) = (Scratch::new(), fixture("shop-jdk25.jfr"));
    let (first, second) = shop.split_at(first_size(&shop));
    let (input, out) =
        (scratch.file("in.jfr", [first, &[0xfe; 300], second, &first[..90]].concat()), scratch.path("out.jfr"));
    let said = jfrkit!("repair", input, "-o", out).ok();
    assert!(said.contains("300 bytes that are not a chunk") && said.contains("its 90 bytes are lost"), "{said}");
    assert!(printed(&out) == printed(scratch.file("shop.jfr", &shop)));

    assert!(jfrkit!("repair", scratch.file("in.jfr", with_empty_pool()), "-o", out).ok().contains("dropped 1 empty"));
    assert!(jfrkit!("repair", scratch.path("shop.jfr"), "-o", out).ok().contains("Nothing needed repair."));
}

#[test]
fn records_after_damage_are_found_through_the_checkpoints() {
    let text = |text| Payload::new().text(text);
    let chunk = ChunkBuilder::new().event_type("t.E", &["text: String"]).event("t.E", 1, text("before")).raw(&[0; 9]);
    let chunk = chunk.constants("String", [(1, text("after"))]).event("t.E", 2, Payload::new().bytes(&[2, 1]));
    let scratch = Scratch::new();
    let said = jfrkit!("repair", scratch.file("in.jfr", chunk.build()), "-o", scratch.path("out.jfr")).ok();
    assert!(said.contains("saved 2 events") && said.contains("9 bytes that cannot be read"), "{said}");
    assert_eq!(events_in(&printed(scratch.path("out.jfr")))[1]["values"]["text"], "after");
}

#[test]
fn with_nothing_to_save_no_file_is_written() {
    let scratch = Scratch::new();
    let out = scratch.path("out.jfr");
    jfrkit!("repair", scratch.file("cut.jfr", &fixture("shop-jdk11.jfr")[..500]), "-o", out)
        .fails(2, "none of its metadata survives");
    jfrkit!("repair", scratch.file("empty.jfr", ""), "-o", out).fails(2, "the file is empty");
    assert!(!out.exists());
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_open_chunk_of_a_killed_jdk_11_is_saved_with_the_types_of_the_chunk_before() {
    let (old, new) = (jdk(11), jdk(25));
    let scratch = Scratch::new();
    let (repository, out) = (scratch.path("repository"), scratch.path("out.jfr"));
    let mut java = old.command("java");
    java.arg(format!("-XX:FlightRecorderOptions=repository={},memorysize=1m", repository.display()));
    let mut jvm = java.arg(program("Unfinished.java")).stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(jvm.stdout.as_mut().unwrap(), &mut [0; "ready".len()]).unwrap();
    let live = jfrkit!("summary", repository);
    jvm.kill().and_then(|()| jvm.wait()).unwrap();
    assert_eq!(live.fails(3, "the open chunk of a JVM that is still running").stderr.lines().count(), 1);

    assert!(jfrkit!("repair", repository, "-o", out).ok().contains("the chunk was still open; saved"));
    assert!(jfrkit!("validate", out).ok().contains("0 faults"));
    let ticks = events_in(&new.jfr(&["print", "--json", "--events", "Tick"], &out));
    let numbers = Vec::from_iter(ticks.iter().map(|tick| tick["values"]["number"].as_u64().unwrap()));
    // The buffers that the JVM had not written yet leave gaps.
    assert!(numbers.len() > 30_000 && numbers.is_sorted_by(|a, b| a < b) && numbers[numbers.len() - 1] < 60_000);
    let last = &ticks[ticks.len() - 1]["values"];
    assert_eq!(last["eventThread"]["javaName"], "main");
    assert_eq!(last["startTime"].as_str().unwrap()[..4], ticks[0]["values"]["startTime"].as_str().unwrap()[..4]);
}

#[test]
fn an_open_chunk_borrows_no_types_from_another_jvm() {
    let (scratch, mut open) = (Scratch::new(), fixture("shop-jdk25.jfr"));
    open.truncate(3000);
    open[7] = 0;
    open[8..56].fill(0xfa);
    let input = scratch.file("in.jfr", fixture("shop-jdk11.jfr"));
    std::fs::create_dir(scratch.path("run")).unwrap();
    std::fs::copy(&input, scratch.path("run/a.jfr")).unwrap();
    scratch.file("run/b.part", open);
    let said = jfrkit!("repair", scratch.path("run"), "-o", scratch.path("out.jfr")).ok();
    assert!(said.contains("its 3000 bytes are lost") && printed(scratch.path("out.jfr")) == printed(input), "{said}");
}
