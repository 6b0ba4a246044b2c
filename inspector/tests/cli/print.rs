//! `print`, `summary` and `chunks`.

use jfrkit_fixtures::{ChunkBuilder, Payload, jdk, program, recording, shared};

use crate::support::{Scratch, jfrkit, run};

#[test]
fn golden_recordings_in_each_form() {
    let (values, shop) = (recording("values-jdk25.jfr"), recording("shop-jdk25.jfr"));
    insta::assert_snapshot!("values-text", jfrkit!("print", values).ok());
    insta::assert_snapshot!("values-exact", jfrkit!("print", "--exact", "--events", "Units", values).ok());
    insta::assert_snapshot!("values-json", jfrkit!("print", "--json", "--stack-depth", "0", values).ok());
    insta::assert_snapshot!("values-xml", jfrkit!("print", "--xml", "--stack-depth", "0", values).ok());
    for (name, file) in [("shop-jdk25", &shop), ("shop-jdk11", &recording("shop-jdk11.jfr"))] {
        insta::assert_snapshot!(format!("{name}-text"), jfrkit!("print", file).ok());
        insta::assert_snapshot!(format!("{name}-json"), jfrkit!("print", "--json", "--events", "jdk.*", file).ok());
        insta::assert_snapshot!(format!("{name}-xml"), jfrkit!("print", "--xml", "--events", "jdk.*", file).ok());
    }
    insta::assert_snapshot!("shop-summary", jfrkit!("summary", shop).ok());
    insta::assert_snapshot!("shop-chunks", jfrkit!("chunks", shop).ok());
}

#[track_caller]
fn assert_same(ours: &str, theirs: &str, what: impl std::fmt::Debug) {
    let difference = ours.lines().zip(theirs.lines()).enumerate().find(|(_, (ours, theirs))| ours != theirs);
    assert!(ours == theirs, "{what:?} differs from the JDK's at {difference:?}");
}

const FORMS: [&[&str]; 6] =
    [&["print"], &["print", "--exact"], &["print", "--json"], &["print", "--xml"], &["summary"], &["metadata"]];

fn assert_forms_match(jdk: &jfrkit_fixtures::Jdk, file: &std::path::Path, forms: &[&[&str]]) {
    for form in forms {
        let ours = run(&[form, &[file.to_str().unwrap()][..]].concat(), b"").ok_with_shortfalls();
        assert_same(&ours, &jdk.jfr(form, file), (file, form));
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn random_values_are_spelled_as_the_jdk_does() {
    let jdk = jdk(25);
    let scratch = Scratch::new();
    let file = scratch.path("random.jfr");
    // With `--exact`, the JDK rounds a duration of more than 104 days, and fails on one of centuries.
    let all_but_exact: Vec<_> = FORMS.into_iter().filter(|form| !form.contains(&"--exact")).collect();
    for (greatest, forms) in [(i64::MAX, &all_but_exact[..]), (8_000_000_000, &[&["print", "--exact"][..]])] {
        let mut java = jdk.command("java");
        java.arg("-Duser.timezone=America/St_Johns").arg(program("Values.java")).arg(&file);
        assert!(java.args(["1500", &greatest.to_string()]).status().unwrap().success());
        assert_forms_match(&jdk, &file, forms);
    }
}

#[test]
#[ignore = "needs the corpus and the tools of .ci/install"]
fn real_recordings_print_as_the_jdk_does() {
    let (jdk, Some(public)) = (jdk(25), shared("corpus/public")) else { return };
    assert_forms_match(&jdk, &public.join("jfrs-recording-2_1.jfr"), &FORMS);
    assert_forms_match(&jdk, &public.join("jifa-ap-wall-20.jfr"), &[&["print", "--stack-depth", "9"], &["summary"]]);
    let filters: [&[&str]; 3] = [
        &["print", "--categories", "JVM , Operating*", "--events", "jdk.C*,?hread*"],
        &["print", "--xml", "--stack-depth", "2", "--events", "JavaMonitorWait,CPULoad"],
        &["metadata", "--categories", "GC"],
    ];
    assert_forms_match(&jdk, &public.join("jfrs-recording-2_1.jfr"), &filters);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn contexts_and_leak_chains_print_as_the_jdk_does() {
    let jdk = jdk(25);
    let scratch = Scratch::new();
    let file = scratch.path("traced.jfr");
    assert!(jdk.command("java").arg(program("Traced.java")).arg(&file).status().unwrap().success());
    let ours = jfrkit!("print", file).ok();
    assert!(ours.contains("  Context: Trace.id = \"x\"\n  Context: Order.id = 7\n") && ours.contains("elementData : "));
    // Leak samples all end at one time, and with contexts about, the JDK breaks such ties in another way.
    let sorted = |text: &str| {
        let mut events: Vec<_> = text.split("\n\n").collect();
        events.sort_unstable();
        events.join("\n\n")
    };
    assert_same(&sorted(&ours), &sorted(&jdk.jfr(&["print"], &file)), "text");
    assert_forms_match(&jdk, &file, &[&["print", "--json"]]);
}

#[test]
fn no_control_character_is_written_raw() {
    let nasty = "a\u{1b}[2J\u{7}\u{9b}\rb";
    let chunk = ChunkBuilder::new()
        .value_type("java.lang.Thread", &["javaName: String", "javaThreadId: long"])
        .event_type(nasty, &[&format!("{nasty}: String"), "eventThread: java.lang.Thread*", "letter: char"])
        .constants("java.lang.Thread", [(1, Payload::new().text(nasty).int(1))])
        .event(nasty, 1, Payload::new().text(nasty).int(1).int(27))
        .build();
    let others: [&[&str]; 4] =
        [&["summary", "--json"], &["metadata", "--json"], &["chunks"], &["print", "--events", "a[2Jb"]];
    for form in FORMS.iter().chain(&others) {
        let run = run(&[form, &["-"][..]].concat(), &chunk);
        assert_eq!(run.code, 0);
        assert!(!(run.stdout + &run.stderr).contains(|c: char| c.is_control() && c != '\n'), "{form:?}");
    }
}

#[test]
fn xml_is_well_formed_whatever_the_text() {
    let xml = jfrkit!("print", "--xml", "--events", "Text", recording("values-jdk25.jfr")).ok();
    let document = roxmltree::Document::parse(&xml).unwrap();
    let texts: Vec<_> =
        document.descendants().filter(|node| node.attribute("name") == Some("text")).map(|node| node.text()).collect();
    assert_eq!(texts[4..6], [Some("café 日本 😀 \u{fffd}"), Some("</a> & \"b\" 'c' \\")]);
}

#[test]
fn the_number_of_threads_never_changes_the_output() {
    let builder = ChunkBuilder::new().event_type("t.E", &["n: int", "text: String"]);
    let event = |builder: ChunkBuilder, n: i64| {
        builder.event("t.E", n * 7919 % 1000, Payload::new().int(n).text(&"x".repeat(n as usize % 300)))
    };
    let chunk = (0..20_000).fold(builder, event).build();
    let input = [&chunk[..], &std::fs::read(recording("shop-jdk11.jfr")).unwrap(), &chunk].concat();
    let print = |threads| run(&["print", "--json", "--jobs", threads, "-"], &input).ok();
    let json = print("1");
    assert!(json == print("2") && json == print("9"));
    let document: serde_json::Value = serde_json::from_str(&json).unwrap();
    let events = document["recording"]["events"].as_array().unwrap();
    let first: Vec<_> = events[..3].iter().map(|event| event["values"]["n"].as_i64().unwrap()).collect();
    assert_eq!((events.len(), first), (40_025, vec![0, 1000, 2000]));
}

#[test]
fn a_filter_that_matches_nothing_warns_and_suggests() {
    let shop = recording("shop-jdk25.jfr");
    let run = jfrkit!("print", "--json", "--events", "GarbageColection", shop)
        .fails(0, "did you mean `jdk.GarbageCollection`?");
    assert_eq!(run.stdout, "{\n  \"recording\": {\n    \"events\": []\n  }\n}");
    jfrkit!("metadata", "--categories", "shop", shop).fails(0, "no category matches `shop`; did you mean `Shop`?");
    assert_eq!(jfrkit!("print", "--categories", "WF", shop).ok().matches("shop.Request {").count(), 20);
}

#[test]
fn summaries_merge_types_by_name_and_chunks_account_for_every_byte() {
    let joined = ["shop-jdk11.jfr", "shop-jdk25.jfr"].map(|name| std::fs::read(recording(name)).unwrap()).concat();
    let json =
        |command| serde_json::from_str::<serde_json::Value>(&run(&[command, "--json", "-"], &joined).ok()).unwrap();
    let summary = json("summary");
    assert_eq!(
        (&summary["chunks"], &summary["types"][0]["name"], &summary["types"][0]["count"]),
        (&4.into(), &"shop.Request".into(), &40.into())
    );

    let mut end = 0;
    for chunk in json("chunks")["chunks"].as_array().unwrap() {
        let records: u64 =
            chunk["records"].as_array().unwrap().iter().map(|record| record["bytes"].as_u64().unwrap()).sum();
        assert_eq!(chunk["offset"], end);
        end += 68 + records + chunk["eventBytes"].as_u64().unwrap();
    }
    assert_eq!(end, joined.len() as u64);
}

#[test]
fn long_constants_that_come_again_are_printed_whole_each_time() {
    let method = |number: usize| format!("call{number}{}", "x".repeat(1000 + number % 400));
    let stack = |event: usize| [event / 2 % 400, event / 2 * 7 % 400].map(method);
    let add =
        |made: jfrkit_fixtures::MadeUp, event| made.samples(1, &stack(event).map(|it| format!("a.B.{it}")).join(";"));
    let recording = (0..4000).fold(jfrkit_fixtures::MadeUp::jvm(), add).build();
    let expected = Vec::from_iter((0..4000).flat_map(|event| stack(event).into_iter().rev()));

    let json: serde_json::Value = serde_json::from_str(&crate::support::on(&recording, "print --json").ok()).unwrap();
    let events = json["recording"]["events"].as_array().unwrap().iter();
    let frames = events.flat_map(|event| event["values"]["stackTrace"]["frames"].as_array().unwrap());
    assert!(frames.map(|frame| frame["method"]["name"].as_str().unwrap()).eq(&expected));

    let xml = crate::support::on(&recording, "print --xml").ok();
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let methods = xml.descendants().filter(|node| node.attribute("name") == Some("method"));
    let names = methods.flat_map(|method| method.children().filter(|node| node.attribute("name") == Some("name")));
    assert!(names.map(|name| name.text().unwrap()).eq(&expected));
}
