//! `snapshot`, and the library call behind it.

use jfrkit_fixtures::{recording, shared};

use crate::support::{Scratch, jfrkit};

#[test]
fn the_text_is_fixed() {
    insta::assert_snapshot!("snapshot-values", jfrkit!("snapshot", recording("values-jdk25.jfr")).ok());
    let shop = recording("shop-jdk25.jfr");
    insta::assert_snapshot!("snapshot-shop", jfrkit!("snapshot", "--events", "jdk.*", "--lines", shop).ok());
}

#[test]
#[ignore = "needs the corpus"]
fn runs_on_different_jdks_give_one_text() {
    let requests = |name| jfrkit!("snapshot", "--events", "shop.*", recording(name)).ok();
    assert_eq!(requests("shop-jdk11.jfr"), requests("shop-jdk25.jfr"));
    let Some(made) = shared("corpus/made") else { return };
    let numbers = |jdk| jfrkit!("snapshot", "--events", "edge.Numbers", made.join(format!("edge-jdk{jdk}.jfr"))).ok();
    assert!(numbers(25).contains("= -9223372036854775808\n"));
    assert_eq!((numbers(17), numbers(21)), (numbers(25), numbers(25)));
}

#[test]
fn check_shows_a_diff_and_forgives_how_the_file_was_saved() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let golden = scratch.path("golden.txt");
    let check = || jfrkit!("snapshot", "--events", "Request", shop, "--check", golden);
    check().fails(2, "make it with --update");
    jfrkit!("snapshot", "--events", "Request", shop, "--update", golden).ok();
    let text = std::fs::read_to_string(&golden).unwrap();
    scratch.file("golden.txt", format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    check().ok();
    scratch.file("golden.txt", text.replace("bytes = 19000", "bytes = 19001"));
    let diff = check().fails(1, "use --update").stdout;
    assert!(diff.contains("\n@@ ") && diff.contains("\n-  bytes = 19001\n+  bytes = 19000\n"), "{diff}");
}

#[test]
fn a_long_diff_is_cut() {
    let scratch = Scratch::new();
    let golden = scratch.file("golden.txt", "gone\n".repeat(5000));
    let diff = jfrkit!("snapshot", recording("shop-jdk25.jfr"), "--check", golden).fails(1, "use --update").stdout;
    assert_eq!(diff.lines().count(), 501);
    assert!(diff.lines().last().unwrap().contains(" more lines;"), "{diff}");
}

#[test]
fn fields_are_masked_and_stacks_dropped_on_request() {
    let shop = recording("shop-jdk25.jfr");
    let text =
        jfrkit!("snapshot", "--events", "Request", "--mask", "Request.bytes,ro*", "--stack-depth", "0", shop).ok();
    assert_eq!((text.matches("= [masked]").count(), text.contains("stackTrace")), (40, false));
    jfrkit!("snapshot", "--mask", "byets", shop).fails(0, "did you mean `bytes`?");
}

#[test]
fn the_order_of_commits_can_be_kept() {
    #[derive(jfrkit_encoder::Event)]
    #[jfr(name = "shop.Step", stack_trace = false)]
    struct Step {
        name: String,
    }

    let capture = jfrkit_encoder::Capture::new();
    capture.run(|| {
        let whole = jfrkit_encoder::Timer::start();
        ["pick", "pack", "pick"].into_iter().for_each(|name| jfrkit_encoder::commit(&Step { name: name.into() }));
        whole.commit(&Step { name: "order".into() });
    });
    let recording = capture.finish().unwrap();
    let names = |command| {
        let text = crate::support::on(&recording, command).ok();
        Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("  name = "))).join(" ").replace('"', "")
    };
    assert_eq!(names("snapshot --keep-order"), "pick pack pick order");
    assert_eq!(names("snapshot"), "order pack pick pick");
}

#[test]
fn a_snapshot_of_nothing_is_no_golden_file() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let golden = scratch.path("golden.txt");
    jfrkit!("snapshot", "--events", "shopp.*", shop, "--update", golden).fails(2, "no event type matches `shopp.*`");
    jfrkit!("snapshot", "--thread", "nobody", shop, "--update", golden).fails(2, "the snapshot has no events");
    assert!(!golden.exists());
    jfrkit!("snapshot", "--thread", "nobody", shop, "--check", scratch.file("empty.txt", "\n"))
        .fails(2, "has no events");
    jfrkit!("snapshot", "--events", "shop.*", shop, "--update", golden).ok();
    let gone = jfrkit!("snapshot", "--thread", "nobody", shop, "--check", golden).fails(1, "has no events");
    assert!(gone.stdout.contains("\n-shop.Request {"));
}

#[test]
fn identical_events_can_be_counted() {
    let made = [(3, "select"), (1, "insert"), (2, "select")]
        .into_iter()
        .fold(jfrkit_fixtures::MadeUp::jvm().declare("a.Query", &["sql: String"]), |made, (count, sql)| {
            made.events("a.Query", count, "a.App.main", |fields| fields.text(sql))
        });
    let recording = made.build();
    let counts = |options: &str| {
        let text = crate::support::on(&recording, &format!("snapshot --events Query --count {options}")).ok();
        Vec::from_iter(text.lines().filter_map(|line| line.strip_suffix(" x a.Query {"))).join(" ")
    };
    assert_eq!([counts(""), counts("--keep-order")], ["1 5", "3 1 2"]);
}
