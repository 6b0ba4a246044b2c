//! Which commands show a recording's secrets. Each here starts with `Zq`.

use jfrkit_fixtures::{ChunkBuilder, Payload};

use crate::support::{Scratch, jfrkit, json_lines, on};

const VARIABLE: &str = "jdk.InitialEnvironmentVariable";
const IN_THE_PROCESS: [&str; 3] = ["Zq1longenough", "Zq2longenough", "Zq3longenough"];
const IN_AN_EVENT: &str = "Zq4longenough";

fn planted() -> Vec<u8> {
    let pair = |key, value| Payload::new().text(key).text(value);
    ChunkBuilder::new()
        .event_type(VARIABLE, &["key: String", "value: String"])
        .event_type("jdk.JVMInformation", &["jvmArguments: String"])
        .event_type("jdk.ProcessStart", &["command: String"])
        .event_type("a.Login", &["password: String*", "note: String"])
        .constants(
            "String",
            [(0, Payload::new().text(IN_AN_EVENT)), (7, Payload::new().text("psql --password Zq3longenough"))],
        )
        .event(VARIABLE, 1, pair("DB_PASSWORD", IN_THE_PROCESS[0]))
        .event(VARIABLE, 2, pair("BACKUP", "copy of Zq1longenough"))
        .event(VARIABLE, 3, pair("TERM_SESSION_ID", "w0t0p0:6A1F"))
        .event("jdk.JVMInformation", 4, Payload::new().text("-Xmx1g -Dapi.token=Zq2longenough"))
        .event("jdk.ProcessStart", 5, Payload::new().bytes(&[2]).int(7))
        .event("a.Login", 6, Payload::new().int(0).text("as Zq1longenough"))
        .build()
}

fn has_the_process(text: &str) -> bool {
    IN_THE_PROCESS.iter().any(|secret| text.contains(secret))
}

#[test]
fn tables_and_rows_hide_what_the_process_was_started_with() {
    for (command, names) in [
        ("view environment-variables", "DB_PASSWORD, a copy of DB_PASSWORD;"),
        ("view --json jvm-information", "api.token;"),
        ("view ProcessStart", "password;"),
        ("query jdk.*", "DB_PASSWORD, a copy of DB_PASSWORD, api.token, password;"),
        ("query InitialEnvironmentVariable --by key,value --where value=Zq*", "DB_PASSWORD;"),
        ("convert --to jsonl --events jdk.*", "DB_PASSWORD, a copy of DB_PASSWORD, api.token, password;"),
        ("convert --to csv --events Initial*", "DB_PASSWORD, a copy of DB_PASSWORD;"),
    ] {
        let text = on(&planted(), command).warns(&[&format!("secrets were redacted: {names}")]);
        assert!(!has_the_process(&text) && text.contains("<redacted>"), "{command}: {text}");
        assert!(has_the_process(&on(&planted(), &format!("{command} --no-redact")).ok()), "{command}");
    }
    let rows = json_lines(&on(&planted(), "convert --to jsonl").warns(&["redacted"]));
    let values = [&rows[1]["value"], &rows[2]["value"], &rows[3]["jvmArguments"], &rows[5]["password"]];
    assert_eq!(values, ["copy of <redacted>", "w0t0p0:6A1F", "-Xmx1g -Dapi.token=<redacted>", IN_AN_EVENT]);
    on(&planted(), "convert --to jsonl --events Login").ok();
}

#[test]
fn a_data_set_has_none_of_them_and_converting_again_replaces_its_rows() {
    let scratch = Scratch::new();
    let (file, lake) = (scratch.file("in.jfr", planted()), scratch.path("lake"));
    let variables = |switch: &[&str]| {
        let convert = ["convert", "--to", "parquet", "-o", lake.to_str().unwrap(), file.to_str().unwrap()];
        crate::support::run(&[&convert, switch].concat(), &[]).fails(0, "");
        let [only] = &Vec::from_iter(lake.join(VARIABLE).read_dir().unwrap())[..] else { panic!("not one file") };
        String::from_utf8_lossy(&std::fs::read(only.as_ref().unwrap().path()).unwrap()).into_owned()
    };
    assert!(variables(&["--no-redact"]).contains("Zq1"));
    assert!(!variables(&[]).contains("Zq1") && !variables(&["--redact"]).contains("Zq1"));
}

#[test]
fn the_switch_hides_or_shows_all_in_every_command() {
    let in_text = ["print", "print --json", "dump", "convert --to jsonl", "query *", "view all-events --width 200"];
    for command in in_text.into_iter().chain(["snapshot"]) {
        let text = on(&planted(), &format!("{command} --redact")).warns(&["DB_PASSWORD"]);
        assert!(!text.contains("Zq") && text.contains("w0t0p0:6A1F"), "{command}: {text}");
        let text = on(&planted(), &format!("{command} --redact --no-redact")).ok();
        assert!(has_the_process(&text) && text.contains(IN_AN_EVENT), "{command}: {text}");
    }
    assert!(has_the_process(&on(&planted(), "print").ok()));
    assert!(!on(&planted(), "snapshot").warns(&["DB_PASSWORD"]).contains("Zq"));
    on(&planted(), "snapshot --events Login").warns(&["redacted: a copy of DB_PASSWORD, password;"]);

    let scratch = Scratch::new();
    let (file, out) = (scratch.file("in.jfr", planted()), scratch.path("out.jfr"));
    let holds_any = || String::from_utf8_lossy(&std::fs::read(&out).unwrap()).contains("Zq");
    for command in ["scrub", "merge", "repair"] {
        jfrkit!(command, file, "-o", out).ok();
        assert_eq!(holds_any(), command != "scrub", "{command}");
        let run = jfrkit!(command, "--redact", file, "-o", out).fails(0, "");
        assert!(!holds_any() && (run.stdout + &run.stderr).contains("DB_PASSWORD"), "{command}");
        jfrkit!(command, "--no-redact", file, "-o", out).ok();
        assert!(holds_any(), "{command}");
    }
    jfrkit!("assemble", "--redact", file, out).warns(&["DB_PASSWORD"]);
    assert!(!holds_any() && jfrkit!("print", out).ok().contains("password = N/A"));
    jfrkit!("scrub", "--no-redact", "--anonymise", file).fails(2, "cannot be switched off");
}

#[cfg(target_os = "linux")]
#[test]
fn bench_keeps_and_repeats_none() {
    let scratch = Scratch::new();
    let (modes, kept) = (scratch.path("modes"), scratch.path("kept"));
    let script = format!(
        "to=${{JFRKIT_RECORD%%,*}}; stat -c %a \"${{to%/*/*}}\" > '{}'; cp '{}' \"$to\"",
        modes.display(),
        scratch.file("in.jfr", planted()).display()
    );
    jfrkit!("bench", "--base", script, "--head", script, "--max-runs", "1", "--keep", kept).fails(0, "DB_PASSWORD");
    assert_eq!(std::fs::read_to_string(modes).unwrap(), "700\n");
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&kept.join("base").metadata().unwrap()) & 0o777, 0o700);
    let printed = jfrkit!("print", kept.join("head/run-1.jfr")).ok();
    assert!(printed.contains("DB_PASSWORD") && !printed.contains("Zq"), "{printed}");

    let failing = "echo \"cannot log in with $SHOP_TOKEN, nor with Zq6longenough\"; false -Ddb.password=Zq6longenough";
    let mut bench = std::process::Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    let output = bench.args(["bench", "--base", failing, "--head", "true"]).env("SHOP_TOKEN", "Zq5longenough").output();
    let said = String::from_utf8(output.unwrap().stderr).unwrap();
    assert!(said.contains("cannot log in with <redacted>") && !said.contains("Zq"), "{said}");
}
