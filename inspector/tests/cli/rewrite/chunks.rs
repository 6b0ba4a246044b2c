//! `merge`, `assemble` and `disassemble`.

use jfrkit_fixtures::{jdk, recording, shared};

use super::{events_in, first_size, fixture, printed, with_empty_pool};
use crate::support::{Scratch, jfrkit};

#[test]
#[ignore = "needs the tools of .ci/install"]
fn every_jdk_reads_merged_jvms_as_each_was_alone() {
    let scratch = Scratch::new();
    let (files, out) = (["shop-jdk25.jfr", "shop-jdk11.jfr", "shop-jdk25.jfr"].map(recording), scratch.path("out.jfr"));
    jfrkit!("merge", files[0], files[1], files[2], "-o", out).ok();
    let expected: Vec<_> = files.iter().flat_map(|file| events_in(&jfrkit!("print", "--json", file).ok())).collect();
    assert!(events_in(&jfrkit!("print", "--json", out).ok()) == expected);
    assert!(jfrkit!("validate", out).ok().starts_with("0 faults"));
    for (version, jdk) in [11, 17, 21, 25].into_iter().map(|version| (version, jdk(version))) {
        let requests = |events: &[serde_json::Value]| {
            events.iter().filter(|event| event["type"] == "shop.Request").cloned().collect::<Vec<_>>()
        };
        let read = events_in(&jdk.jfr(&["print", "--json"], &out));
        assert!(read.len() == expected.len() && requests(&read) == requests(&expected), "JDK {version}");
    }
}

#[test]
#[ignore = "needs the corpus and the tools of .ci/install"]
fn merge_mends_what_cat_made() {
    let (jdk, Some(joined)) = (jdk(25), shared("corpus/made/two-jvms.jfr")) else { return };
    let scratch = Scratch::new();
    let out = scratch.path("out.jfr");
    jfrkit!("merge", joined, "-o", out).ok();
    let print = ["print", "--json", "--events", "ExecutionSample,ThreadStart,GarbageCollection"];
    let right = jfrkit!(print[0], print[1], print[2], print[3], joined).ok();
    assert!(jdk.jfr(&print, &out) == right);
    assert!(jdk.jfr(&print, &joined) != right);
}

#[test]
fn disassemble_and_assemble_give_the_bytes_back() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let (pieces, out) = (scratch.path("new/pieces"), scratch.path("out.jfr"));
    for (flag, limit, files) in [("--max-chunks", "1", 2), ("--max-size", "1000", 2), ("--max-size", "241383", 1)] {
        let _ = std::fs::remove_dir_all(&pieces);
        assert_eq!(jfrkit!("disassemble", flag, limit, "--output", pieces, shop).ok().lines().count(), files);
        assert!(pieces.join("shop-jdk25_0.jfr").exists());
        jfrkit!("assemble", pieces, out).ok();
        assert!(std::fs::read(&out).unwrap() == fixture("shop-jdk25.jfr"));
    }
}

#[test]
fn pieces_are_numbered_to_sort_and_each_has_one_writer() {
    let scratch = Scratch::new();
    let joined = [fixture("shop-jdk25.jfr"), fixture("shop-jdk11.jfr")].concat().repeat(5);
    let input = scratch.file("all.jfr", [joined, with_empty_pool()].concat());
    assert_eq!(jfrkit!("disassemble", "-o", scratch.path("pieces"), input).ok().lines().count(), 11);
    assert!(std::fs::read(scratch.path("pieces/all_01.jfr")).unwrap() == fixture("shop-jdk11.jfr"));
    assert!(jfrkit!("validate", scratch.path("pieces/all_10.jfr")).ok().starts_with("0 faults"));
    let out = scratch.path("out.jfr");
    assert!(jfrkit!("assemble", scratch.path("pieces"), out).ok().contains("so they were merged"));
    assert!(events_in(&printed(&out)) == events_in(&printed(&input)));
}

#[test]
fn assemble_closes_the_chunk_that_a_killed_jvm_left_open() {
    let (scratch, shop) = (Scratch::new(), fixture("shop-jdk25.jfr"));
    let (first, second) = shop.split_at(first_size(&shop));
    let mut open = [second, b"unflushed"].concat();
    open[64] = 4;
    std::fs::create_dir(scratch.path("repository")).unwrap();
    scratch.file("repository/2026_01_01_00_00_00.jfr", first);
    scratch.file("repository/2026_01_01_00_00_09.jfr", open);
    jfrkit!("assemble", scratch.path("repository"), scratch.path("out.jfr")).fails(3, "never finished");
    assert!(std::fs::read(scratch.path("out.jfr")).unwrap() == shop);
}

#[test]
#[ignore = "needs the corpus and the tools of .ci/install"]
fn the_start_time_moves_to_where_the_jdk_looks_for_it() {
    let (jdk, Some(file)) = (jdk(25), shared("corpus/public/jmc-pid1.jfr")) else { return };
    let scratch = Scratch::new();
    jfrkit!("merge", file, "-o", scratch.path("out.jfr")).ok();
    assert_eq!(events_in(&jdk.jfr(&["print", "--json"], scratch.path("out.jfr"))), events_in(&printed(&file)));
}

#[test]
fn no_piece_of_an_earlier_run_stays_among_the_new() {
    let scratch = Scratch::new();
    let (input, pieces) = (scratch.file("app.jfr", fixture("shop-jdk25.jfr").repeat(6)), scratch.path("pieces"));
    let count = || std::fs::read_dir(&pieces).unwrap().count();
    jfrkit!("disassemble", "--max-chunks", "1", "-o", pieces, input).ok();
    assert_eq!(count(), 12);
    jfrkit!("disassemble", "-o", pieces, input).ok();
    assert_eq!(count(), 6);

    scratch.file("pieces/app_2026.jfr", "no piece");
    scratch.file("app.jfr", fixture("shop-jdk11.jfr"));
    jfrkit!("disassemble", "-o", pieces, input).fails(2, "app_1.jfr: this piece of another recording");
    assert!(count() == 7 && std::fs::read(pieces.join("app_0.jfr")).unwrap() == fixture("shop-jdk25.jfr"));
    jfrkit!("disassemble", "--force", "-o", pieces, input).ok();
    assert!(count() == 2 && std::fs::read(pieces.join("app_0.jfr")).unwrap() == fixture("shop-jdk11.jfr"));
}
