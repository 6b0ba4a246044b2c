use jfrkit_fixtures::{ChunkBuilder, Payload, jdk, program, recording};

use super::{events_in, fixture, holds, printed};
use crate::support::{Scratch, jfrkit, run};

#[test]
#[ignore = "needs the tools of .ci/install"]
fn without_a_filter_every_value_stays() {
    let scratch = Scratch::new();
    for name in ["shop-jdk11.jfr", "shop-jdk25.jfr", "values-jdk25.jfr"] {
        let input = scratch.file(name, fixture(name));
        let said = jfrkit!("scrub", input).ok();
        let out = scratch.path(&name.replace(".jfr", "-scrubbed.jfr"));
        assert!(said.starts_with(&format!("Scrubbed recording file written to:\n{}\n", out.display())), "{said}");
        assert!(printed(&out) == printed(&input), "{name}");
        let jdk = jdk(25);
        assert!(jdk.jfr(&["print"], &out) == jdk.jfr(&["print"], &input), "{name}");
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_six_flags_keep_what_the_jdk_keeps() {
    let jdk = jdk(25);
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let cases: [&[&str]; 4] = [
        &["--include-events", "Request,jdk.G*", "--exclude-events", "GCHeapSummary"],
        &["--include-categories", "Shop,JVM", "--exclude-categories", "Heap"],
        &["--include-threads", "cl*"],
        &["--exclude-threads", "main"],
    ];
    for (number, flags) in cases.into_iter().enumerate() {
        let [ours, theirs] = ["ours", "theirs"].map(|side| scratch.path(&format!("{side}{number}.jfr")));
        run(&[&["scrub"], flags, &[shop.to_str().unwrap(), ours.to_str().unwrap()]].concat(), b"").ok();
        jdk.jfr(&[&["scrub"], flags, &[shop.to_str().unwrap()]].concat(), &theirs);
        let kept = events_in(&jdk.jfr(&["print", "--json"], &ours));
        assert!(
            (1..24).contains(&kept.len()) && kept == events_in(&jdk.jfr(&["print", "--json"], &theirs)),
            "{flags:?}"
        );
    }
}

#[test]
fn what_only_removed_events_used_is_gone_from_the_bytes() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let out = scratch.path("out.jfr");
    let said = jfrkit!("scrub", "--exclude-threads", "clerk", shop, out).ok();
    assert!(
        said.ends_with(
            "Removed events:\n  jdk.JavaMonitorEnter 1/1\nRedacted 0 strings.\nWrote 23 events in 2 chunks.\n"
        ),
        "{said}"
    );
    for gone in ["clerk", "Shop$Ledger"] {
        assert!(holds(&fixture("shop-jdk25.jfr"), gone) && !holds(&std::fs::read(&out).unwrap(), gone), "{gone}");
    }
}

#[test]
fn a_time_range_drops_the_chunks_outside_it_but_never_all() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let (out, all) = (scratch.path("out.jfr"), events_in(&printed(&shop)));
    let since = all[12]["values"]["startTime"].as_str().unwrap();
    assert!(jfrkit!("scrub", "--since", since, shop, out).ok().ends_with("Wrote 12 events in 1 chunk.\n"));
    assert!(events_in(&printed(&out)) == all[12..]);
    let missed = jfrkit!("scrub", "--since", "1h", shop, "-o", out).fails(0, "the time range misses the recording");
    assert!(missed.stdout.ends_with("Removed 24 of 24 events.\nRedacted 0 strings.\nWrote 0 events in 1 chunk.\n"));
    assert!(events_in(&printed(&out)).is_empty());
}

#[test]
fn the_input_is_never_replaced_and_a_failure_leaves_nothing() {
    let scratch = Scratch::new();
    let input = scratch.file("in.jfr", fixture("shop-jdk25.jfr"));
    let same = scratch.path("./in.jfr");
    jfrkit!("scrub", input, same).fails(2, "also an input");
    for command in ["merge", "repair", "dump", "encode"] {
        jfrkit!(command, input, "-o", same).fails(2, "also an input");
    }
    jfrkit!("assemble", scratch.path(""), same).fails(2, "also an input");
    let (text, old) = (scratch.file("text.txt", "hello\n"), scratch.file("old.out", "old"));
    jfrkit!("merge", input, text, "-o", old).fails(2, "text file");
    jfrkit!("scrub", "--redact-pattern", "(", input, old).fails(2, "the pattern `(` is not valid");
    assert!(std::fs::read(input).unwrap() == fixture("shop-jdk25.jfr") && std::fs::read(old).unwrap() == b"old");
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 3);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn secrets_of_a_real_jvm_are_gone_wherever_they_spread() {
    let scratch = Scratch::new();
    for (version, jdk) in [11, 25].into_iter().map(|version| (version, jdk(version))) {
        let (input, out) = (scratch.path("in.jfr"), scratch.path("out.jfr"));
        let mut java = jdk.command("java");
        java.env("SHOP_API_TOKEN", "env-s3cr3t-value").env("SHOP_REGION", "plain-region").env("CONN", "own-name-value");
        java.env("DATABASE_URL", "postgres://shop:url-s3cr3t@db/orders").arg("-Ddb.password=two w0rds");
        java.arg(program("Secrets.java")).arg(&input).args(["--token", "argT0ken"]);
        assert!(java.status().unwrap().success());
        let own =
            ["--redact-pattern", r"\w+@example\.com", "--redact-pattern", "Acme[A-Za-z]*", "--redact-names", "conn"];
        run(&[&["scrub"], &own[..], &[input.to_str().unwrap(), out.to_str().unwrap()]].concat(), b"").ok();

        let (before, after) = (std::fs::read(&input).unwrap(), std::fs::read(&out).unwrap());
        let secrets = ["env-s3cr3t", "url-s3cr3t", "w0rds", "argT0ken", "ada@", "AcmeVault", "own-name-value"];
        for secret in secrets.into_iter().chain((version > 11).then_some("child-secret")) {
            assert!(holds(&before, secret) && !holds(&after, secret), "JDK {version}: {secret}");
        }
        let text = jdk.jfr(&["print"], &out);
        let kept =
            ["plain-region", "postgres://shop:<redacted>@db/orders", "signed in with <redacted>", "pool-<redacted>"];
        kept.iter().for_each(|kept| assert!(text.contains(kept), "JDK {version}: {kept}"));
        assert_eq!(events_in(&printed(&out)).len(), events_in(&printed(&input)).len());
    }
}

#[test]
fn a_pattern_finds_a_string_in_each_way_that_it_is_stored() {
    let chunk = ChunkBuilder::new()
        .simple_type("jdk.types.Symbol", "string: String")
        .event_type("t.E", &["utf16: String", "latin1: String", "pooled: String", "names: jdk.types.Symbol*[]"])
        .constants("String", [(7, Payload::new().text("a com.acme b")), (8, Payload::new().text("unused"))])
        .constants(
            "jdk.types.Symbol",
            [(1, "com/acme/Till"), (2, "(Lcom/acme/Till;I)V")].map(|(key, name)| (key, Payload::new().text(name))),
        )
        .event("t.E", 1, Payload::new().bytes(b"\x04\x09com.acme\xe9\x01\x05\x09\xe9com.acme\x02\x07\x02\x01\x02"))
        .build();
    let (scratch, pattern) = (Scratch::new(), r"com\.acme[.A-Za-z]*");
    let out = scratch.path("out.jfr");
    assert!(
        run(&["scrub", "--redact-pattern", pattern, "-", out.to_str().unwrap()], &chunk)
            .ok()
            .contains("Redacted 5 strings.")
    );
    let values = &events_in(&printed(&out))[0]["values"];
    let found = ["utf16", "latin1", "pooled", "names"].map(|field| values[field].to_string()).join(" ");
    assert_eq!(found, r#""<redacted>é" "é<redacted>" "a <redacted> b" ["<redacted>","(L<redacted>;I)V"]"#);
    assert!(!holds(&std::fs::read(&out).unwrap(), "unused"));
    run(&["scrub", "--redact-pattern", "latin", "-", out.to_str().unwrap()], &chunk)
        .fails(0, "name of a type or field");
}

#[test]
fn cycles_and_long_chains_of_constants_are_kept() {
    let scratch = Scratch::new();
    let (cycle, out) =
        (scratch.file("cycle.jfr", crate::inputs::linked(3, |key| [key % 3 + 1, key])), scratch.path("out.jfr"));
    jfrkit!("scrub", cycle, out).ok();
    assert_eq!(printed(&out), printed(&cycle));
    let chain = scratch.file("chain.jfr", crate::inputs::linked(100_000, |key| [key + 1, key + 1]));
    jfrkit!("scrub", chain, out).ok();
    assert!(jfrkit!("chunks", out).ok().contains("Node, 100000 constants"));
}

#[test]
fn a_recording_in_the_place_of_the_output_is_replaced_only_by_force() {
    let scratch = Scratch::new();
    let (one, other) =
        (scratch.file("a.jfr", fixture("shop-jdk25.jfr")), scratch.file("b.jfr", fixture("shop-jdk11.jfr")));
    jfrkit!("scrub", "--redact", one, other).fails(2, "this is another recording");
    jfrkit!("assemble", one, other).fails(2, "this is another recording");
    jfrkit!("scrub", one, scratch.file("cut.jfr", &fixture("shop-jdk11.jfr")[..900])).fails(2, "another recording");
    // The shell sorts a copy before its original.
    jfrkit!("scrub", one).ok();
    let copy = scratch.path("a-scrubbed.jfr");
    jfrkit!("scrub", copy, one).fails(2, "this is another recording");
    assert!(std::fs::read(&one).unwrap() == fixture("shop-jdk25.jfr"));
    assert!(std::fs::read(&other).unwrap() == fixture("shop-jdk11.jfr"));

    jfrkit!("scrub", other, copy).ok();
    assert!(printed(&copy) == printed(&other));
    jfrkit!("scrub", one, scratch.file("same.jfr", fixture("shop-jdk25.jfr"))).ok();
    jfrkit!("scrub", "--force", one, other).ok();
    assert!(printed(&other) == printed(&one));
}
