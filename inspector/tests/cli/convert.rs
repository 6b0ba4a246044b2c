//! `convert` to JSON Lines, CSV and Parquet, read back by the programs that analysts use.

mod lake;
mod perfetto;

use std::path::Path;
use std::process::Command;

use jfrkit_fixtures::{ChunkBuilder, Payload, recording, tool};
use serde_json::{Value, json};

use crate::support::{Scratch, jfrkit, json_lines, run};

const FAR_TIMES: &str = "times outside the years 1 to 9999 were written as null";

/// What a Python expression gives, as JSON. `sql(...)` runs DuckDB in `folder`.
pub(crate) fn python(folder: &Path, expression: &str) -> Value {
    let script = format!(
        "import duckdb, json, pyarrow.json, pyarrow.parquet\n\
         sql = lambda query: duckdb.sql(query).fetchall()\n\
         print(json.dumps({expression}, default=str))"
    );
    let output = Command::new(tool("python/bin/python")).current_dir(folder).args(["-c", &script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn json_lines_are_flat_with_real_nulls() {
    let values = jfrkit!("convert", "--to", "jsonl", recording("values-jdk25.jfr")).fails(0, FAR_TIMES);
    insta::assert_snapshot!("values-jsonl", values.stdout);
    let shop = recording("shop-jdk25.jfr");
    insta::assert_snapshot!("shop-jsonl", jfrkit!("convert", "--to", "jsonl", "--events", "jdk.*", shop).ok());
    let clash = ChunkBuilder::new().event_type("t.E", &["type: int", "Type: int"]).event(
        "t.E",
        0,
        Payload::new().int(1).int(2),
    );
    let row = json_lines(&run(&["convert", "--to", "jsonl", "-"], &clash.build()).ok()).remove(0);
    assert_eq!((&row["type"], &row["type_"], row.as_object().unwrap().len()), (&json!("t.E"), &json!(1), 4));
}

/// Flat events take a quicker path, which copies from earlier rows. One nested field turns it off.
#[test]
fn flat_events_are_spelled_as_all_others_are() {
    let names: Vec<_> = (0..40).map(|number| format!("text{number}: String")).collect();
    let fields = ["span: long @Timespan(TICKS)", "n: int", "big: long", "on: boolean", "thread: java.lang.Thread*"];
    let fields: Vec<_> = fields.into_iter().chain(names.iter().map(String::as_str)).collect();
    let chunk = |thread: &str, last: &[&str]| {
        let threads = [(1, Payload::new().text(thread)), (2, Payload::new().text(&"long ".repeat(9)))];
        let builder =
            ChunkBuilder::new().value_type("java.lang.Thread", &["javaName: String"]).value_type("Inner", &["x: byte"]);
        let builder = builder.event_type("t.E", &[&fields, last].concat()).constants("java.lang.Thread", threads);
        let event = |builder: ChunkBuilder, n: i64| {
            let number = (n - 20).pow(5) * (n % 7);
            let values = Payload::new().int(number).int(number).int(number).int(n % 2).int(n / 3 % 3);
            let text = |at: i64| &"abcdefghijklmnopq\"stuvwxyz01234"[(at % 9) as usize..][..((n + at) % 23) as usize];
            let values = (0..40).fold(values, |values, at| values.text(text(at)));
            builder.event("t.E", (n - 5) * 249_999_999, values.bytes(&vec![7; last.len()]))
        };
        (0..100).fold(builder, event).build()
    };
    let rows = |last| {
        run(&["convert", "--to", "jsonl", "--jobs", "1", "-"], &[chunk("a", last), chunk("b", last)].concat()).ok()
    };
    let flat = rows(&[]);
    assert!(flat.lines().count() == 200 && flat == rows(&["inner: Inner"]).replace(r#","inner.x":7"#, ""));
}

#[test]
fn filters_choose_by_type_thread_and_time() {
    let shop = recording("shop-jdk25.jfr");
    let rows = |flags: &[&str]| {
        json_lines(&run(&[&["convert", "--to", "jsonl", shop.to_str().unwrap()], flags].concat(), b"").ok())
    };
    let all = rows(&["--categories", "Shop", "--stack-depth", "1"]);
    assert_eq!((all.len(), &all[0]["stackTrace"]), (20, &json!(["Shop.serve:25"])));
    assert_eq!(
        rows(&["--thread", "cl?rk"]).iter().map(|row| &row["type"]).collect::<Vec<_>>(),
        ["jdk.JavaMonitorEnter"]
    );
    jfrkit!("convert", "--to", "collapsed", "--stack-depth", "1", shop).fails(2, "a profile has whole stacks");
    let time = |index: usize| all[index]["startTime"].as_str().unwrap();
    assert!(rows(&["--since", time(5), "--until", time(15), "--stack-depth", "1"]) == all[5..15]);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn duckdb_and_pyarrow_read_json_lines() {
    let scratch = Scratch::new();
    jfrkit!("convert", "--events", "Request", "-o", scratch.path("rows.jsonl"), recording("shop-jdk25.jfr")).ok();
    let query = "select sum(bytes)::int, year(min(startTime::timestamp)), max(stackTrace[1]), typeof(max(duration)) from 'rows.jsonl'";
    let found = python(&scratch.path(""), &format!("[sql({query:?}), pyarrow.json.read_json('rows.jsonl').num_rows]"));
    assert_eq!(found, json!([[[190_000, 2026, "Shop.serve:25", "BIGINT"]], 20]));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn csv_is_one_type_to_a_table_and_formulas_stay_text() {
    let (scratch, values) = (Scratch::new(), recording("values-jdk25.jfr"));
    jfrkit!("convert", "-o", scratch.path("all.csv"), values).fails(2, "--events");
    assert!(!scratch.path("all.csv").exists());
    jfrkit!("convert", "--to", "csv", "-o", scratch.path("tables/"), values).fails(0, FAR_TIMES);
    let expression = "[sql(\"select text from 'tables/values.Text.csv'\")[-3:], sql(\"select min(l) from 'tables/values.Numbers.csv'\")]";
    let found = python(&scratch.path(""), expression);
    let texts = json!([["</a> & \"b\" 'c' \\"], ["tab\tline\nreturn\rescape\u{1b}[31m\0\u{7f}\u{9b}"], ["'=1+1"]]);
    assert_eq!(found, json!([texts, [[i64::MIN]]]));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn separate_processes_fill_one_parquet_data_set() {
    let scratch = Scratch::new();
    let lake = &scratch.path("lake");
    // Converting a recording again replaces its files, so a retried job counts nothing twice.
    std::thread::scope(|scope| {
        for name in ["shop-jdk11.jfr", "shop-jdk25.jfr", "shop-jdk25.jfr", "values-jdk25.jfr"] {
            scope.spawn(move || assert_eq!(jfrkit!("convert", "--to", "parquet", "-o", lake, recording(name)).code, 0));
        }
    });
    let joined = "select count(*), sum(bytes)::int, count(distinct stackTrace), max(frames[1]), typeof(max(startTime)) \
                  from 'shop.Request/*.parquet' join 'stacks/*.parquet' on id = stackTrace";
    let extremes = "select min(l), max(unsignedLong), min(b), max(d) = 'nan' from 'values.Numbers/*.parquet'";
    let units = "json.loads(pyarrow.parquet.read_schema(pyarrow.parquet.ParquetDataset('shop.Request').files[0]).metadata[b'jfrkit.units'])";
    let rows = "pyarrow.parquet.read_table('shop.Request').num_rows";
    let found = python(lake, &format!("[sql({joined:?}), sql({extremes:?}), {units}, {rows}]"));
    assert_eq!(found[0], json!([[40, 380_000, 2, "Shop.serve", "TIMESTAMP WITH TIME ZONE"]]));
    assert_eq!(found[1], json!([[i64::MIN, u64::MAX, -1, true]]));
    assert_eq!(
        (&found[2]["bytes"], &found[2]["duration"], &found[3]),
        (&json!("bytes"), &json!("nanoseconds"), &json!(40))
    );
}

#[test]
fn a_type_name_cannot_lead_outside_the_folder() {
    let names = ["../up", "/root", "..", "stacks", "a\\b", "t.E", "t.e", "CON"];
    let add = |builder: ChunkBuilder, name: &&str| builder.event_type(name, &[]).event(name, 1, Payload::new());
    let (scratch, chunk) = (Scratch::new(), names.iter().fold(ChunkBuilder::new(), add).build());
    for format in ["parquet", "csv"] {
        let folder = scratch.path(&format!("{format}/out/"));
        run(&["convert", "--to", format, "-o", folder.to_str().unwrap(), "-"], &chunk).ok();
        assert_eq!(std::fs::read_dir(scratch.path(format)).unwrap().count(), 1);
        // Where the file system does not tell cases apart, `t.E` and `t.e` have their files in one folder.
        let shared_folders = usize::from(format == "parquet" && folder.join("T.E").exists());
        let stacks = usize::from(format == "parquet");
        assert_eq!(std::fs::read_dir(&folder).unwrap().count() + shared_folders, names.len() + stacks, "{format}");
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn spark_gives_each_jvm_a_verdict_and_names_the_odd_one() {
    let scratch = Scratch::new();
    let recordings = [("a.jfr", "shop-jdk25.jfr"), ("b.jfr", "stuck-jdk25.jfr")]
        .map(|(name, fixture)| scratch.file(name, std::fs::read(jfrkit_fixtures::recording(fixture)).unwrap()));
    let output = fleet_job(&scratch).arg("--report").args(recordings).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && stdout.contains("b.jfr has a problem of the kind deadlock.\n"), "{output:?}");
    assert_eq!(stdout.lines().filter(|line| line.contains(".jfr\t")).count(), 2, "{stdout}");
}

fn fleet_job(scratch: &Scratch) -> Command {
    let (python, java_home) = (tool("python/bin/python"), tool("jdk-21/lib/jvm"));
    let mut job = Command::new(&python);
    job.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../spark/fleet.py")).current_dir(scratch.path(""));
    job.env("JAVA_HOME", java_home).env("PYSPARK_PYTHON", &python).env("SPARK_LOCAL_IP", "127.0.0.1");
    job.args(["--master", "local[2]", "--ship", "--jfrkit", env!("CARGO_BIN_EXE_jfrkit")]);
    job
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn spark_converts_on_its_executors_and_queries_the_data_set() {
    let scratch = Scratch::new();
    let recordings = ["one.jfr", "two.jfr"].map(|name| scratch.file(name, jfrkit_fixtures::legacy_recording()));
    let mut job = fleet_job(&scratch);
    job.args(["--lake", "lake"]).args(recordings);
    let output = job.arg(scratch.file("broken.jfr", "hello")).output().unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!((output.status.code(), &stdout[..]), (Some(3), "4\t100.0%\tshop.Till.add\n"), "{stderr}");
    assert!(stderr.contains("broken.jfr: this is a text file"), "{stderr}");
}
