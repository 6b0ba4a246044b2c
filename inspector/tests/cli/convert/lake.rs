//! A Parquet data set over time: more JDKs, growing recordings, killed processes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use jfrkit_fixtures::{ChunkBuilder, Payload, recording, tool};
use serde_json::json;

use super::python;
use crate::support::{Scratch, jfrkit};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn temporary_files(lake: &Path) -> Vec<PathBuf> {
    files(lake).into_iter().filter(|path| path.extension().is_some_and(|ending| ending == "tmp")).collect()
}

fn start_converting(lake: &Path, input: &Path) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    command.args(["convert", "--to", "parquet", "--jobs", "1", "-o"]).args([lake, input]);
    command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// A recording with one event, whose one field is signed or not.
fn with_number(scratch: &Scratch, ty: &str, field: &str, is_unsigned: bool, number: i64) -> PathBuf {
    let field = format!("{field}: long{}", if is_unsigned { " @Unsigned" } else { "" });
    let chunk = ChunkBuilder::new().event_type(ty, &[&field, "note: String"]);
    scratch.file("in.jfr", chunk.event(ty, 1, Payload::new().int(number).text("kept")).build())
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn spark_merges_columns_that_are_signed_in_one_jdk_and_unsigned_in_another() {
    let scratch = Scratch::new();
    let lake = scratch.path("lake");
    let convert = |ty, field, is_unsigned, number| {
        jfrkit!("convert", "--to", "parquet", "-o", lake, with_number(&scratch, ty, field, is_unsigned, number))
    };
    for (ty, field, is_unsigned, number) in [
        ("jdk.X509Certificate", "certificateId", true, 7),
        ("jdk.X509Certificate", "certificateId", false, -8),
        ("t.SignedFirst", "id", false, 1),
        ("t.SignedFirst", "id", true, 2),
        ("t.UnsignedFirst", "id", true, -1),
        ("t.UnsignedFirst", "id", false, 3),
        // Version 0.1 wrote such a folder for JDK 21.
        ("t.Old", "safepointId", true, 4),
    ] {
        convert(ty, field, is_unsigned, number).ok();
    }
    fs::rename(lake.join("t.Old"), lake.join("jdk.SafepointBegin")).unwrap();
    convert("jdk.SafepointBegin", "safepointId", true, 5).ok();
    convert("jdk.SafepointBegin", "safepointId", false, 6).ok();
    convert("t.Clash", "id", false, -1).ok();
    convert("t.Clash", "id", true, -1).fails(0, "t.Clash.id is signed in some files");
    let clash = "sql(\"select id from read_parquet('t.Clash/*.parquet', union_by_name = true) order by id\")";
    assert_eq!(python(&lake, clash), json!([[-1], [u64::MAX]]));

    let (python, java_home) = (tool("python/bin/python"), tool("jdk-21/lib/jvm"));
    let script = "from pyspark.sql import SparkSession\n\
        spark = SparkSession.builder.master('local[1]').config('spark.ui.enabled', 'false').getOrCreate()\n\
        for name in 'jdk.X509Certificate', 't.SignedFirst', 't.UnsignedFirst', 'jdk.SafepointBegin':\n    \
            print(*sorted(row[1] for row in spark.read.parquet(name, mergeSchema=True).where('note = \"kept\"').collect()))";
    let mut spark = Command::new(python);
    spark.env("JAVA_HOME", java_home).env("SPARK_LOCAL_IP", "127.0.0.1").current_dir(&lake);
    let output = spark.args(["-c", script]).output().unwrap();
    let expected = format!("-8 7\n1 2\n3 {}\n4 5 6\n", u64::MAX);
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_repository_that_grows_and_is_pruned_has_each_row_once() {
    let (scratch, shop) = (Scratch::new(), fs::read(recording("shop-jdk25.jfr")).unwrap());
    let (first, second) = shop.split_at(u64::from_be_bytes(shop[8..16].try_into().unwrap()) as usize);
    let open = |chunk: &[u8], generation: u8| [&chunk[..64], &[generation], &chunk[65..]].concat();
    let (lake, run) = (scratch.path("lake"), scratch.path("run"));
    let rows_after = |flags: &[&str]| {
        let convert = ["convert", "--to", "parquet", "-o", lake.to_str().unwrap(), run.to_str().unwrap()];
        assert!(matches!(crate::support::run(&[&convert, flags].concat(), b"").code, 0 | 3));
        python(&lake, "sql(\"select count(*), count(distinct startTime) from 'shop.Request/*.parquet'\")[0]")
    };
    fs::create_dir(&run).unwrap();
    for (name, bytes, rows) in [
        ("run/1.jfr", open(first, 1), 10),
        ("run/1.jfr", open(first, 2), 10),
        ("run/1.jfr", first.to_vec(), 10),
        ("run/2.jfr", open(second, 1), 20),
        ("run/2.jfr", second.to_vec(), 20),
    ] {
        scratch.file(name, bytes);
        assert_eq!(rows_after(&[]), json!([rows, rows]), "{name}");
    }
    // A time range leaves the rows outside it alone.
    assert_eq!(rows_after(&["--since", "1h"]), json!([20, 20]));

    // Version 0.1 gave a folder one file, named as this one is.
    fs::remove_dir_all(&lake).unwrap();
    jfrkit!("convert", "--to", "parquet", "-o", lake, scratch.file("1.jfr", &shop)).ok();
    assert!(lake.join("shop.Request/1-c96d91584fc01f83.parquet").exists());
    assert_eq!(rows_after(&[]), json!([20, 20]));
    fs::remove_file(run.join("1.jfr")).unwrap();
    assert_eq!(rows_after(&[]), json!([20, 20]));
}

#[test]
fn the_temporary_files_of_a_killed_conversion_go_and_those_of_a_running_one_stay() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let lake = scratch.path("lake");
    let mut stalled = start_converting(&lake, Path::new("-"));
    stalled.stdin.as_mut().unwrap().write_all(&fs::read(&shop).unwrap().repeat(4)).unwrap();
    let has_begun = || (temporary_files(&lake).len() > 1).then_some(()).ok_or(Duration::from_millis(20));
    assert!((0..3000).any(|_| has_begun().map_err(std::thread::sleep).is_ok()));
    let running = temporary_files(&lake);
    jfrkit!("convert", "--to", "parquet", "-o", lake, shop).ok();
    assert!(running.iter().all(|file| file.exists()));

    stalled.kill().and_then(|()| stalled.wait()).unwrap();
    jfrkit!("convert", "--to", "parquet", "-o", lake, shop).ok();
    assert_eq!(temporary_files(&lake), [] as [PathBuf; 0]);
}

#[test]
fn waiting_for_the_lock_is_said_while_it_lasts() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("lake/stacks")).unwrap();
    let lock = File::create(scratch.path("lake/stacks/.lock")).unwrap();
    lock.lock().unwrap();
    let (mut waiting, mut said) =
        (start_converting(&scratch.path("lake"), &recording("shop-jdk25.jfr")), String::new());
    BufReader::new(waiting.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
    drop(lock);
    assert!(waiting.wait().unwrap().success() && said.contains("waiting for another process to release"), "{said}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs the tools of .ci/install"]
fn converting_again_mends_a_folder_that_has_both_kinds_of_column() {
    let scratch = Scratch::new();
    // Through a link, the data set has two paths.
    let (lake, folder) = (scratch.path("link/lake"), scratch.path("real/lake/t.E"));
    fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(scratch.path("real"), scratch.path("link")).unwrap();
    let convert = |lake: &Path, is_unsigned| {
        jfrkit!("convert", "--to", "parquet", "-o", lake, with_number(&scratch, "t.E", "id", is_unsigned, 1)).ok()
    };
    for is_unsigned in [false, true] {
        convert(&scratch.path("alone"), is_unsigned);
        let file = files(&scratch.path("alone/t.E")).remove(0);
        fs::rename(&file, folder.join(file.file_name().unwrap())).unwrap();
    }
    let kinds = "len({str(pyarrow.parquet.read_schema(f)) for (f,) in sql(\"select * from glob('*.parquet')\")})";
    assert_eq!(python(&folder, kinds), 2);
    [false, true].into_iter().for_each(|is_unsigned| drop(convert(&lake, is_unsigned)));
    assert_eq!(files(&folder).len(), 2);
    assert_eq!(python(&folder, kinds), 1);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn an_older_data_set_gains_the_column_of_recordings() {
    let (scratch, released) = (Scratch::new(), recording("../written/lake-0.1"));
    let lake = scratch.path("lake");
    for file in files(&released) {
        let copy = lake.join(file.strip_prefix(&released).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::copy(file, copy)).unwrap();
    }
    let rows = |columns: &str, condition: &str| {
        let tables = "'shop.Request/*.parquet' join 'stacks/*.parquet' on stackTrace = id";
        python(&lake, &format!("sql(\"select {columns} from {tables} where {condition} order by startTime\")"))
    };
    let old_columns = "epoch_us(startTime), duration, eventThread, route, status, bytes, cached, frames";
    let before = rows(old_columns, "true");
    assert_eq!(before.as_array().unwrap().len(), 20);

    // Its file comes first, and so gives DuckDB the columns that all must have.
    let new = scratch.file("a.jfr", fs::read(recording("shop-jdk11.jfr")).unwrap());
    jfrkit!("convert", "--to", "parquet", "--events", "shop.Request", "-o", lake, new).ok();
    assert_eq!(rows(old_columns, "recording is null"), before);
    assert_eq!(rows("recording", "recording is not null"), json!(vec![[&new]; 20]));
    let tables = "[pyarrow.parquet.read_table(f) for (f,) in sql(\"from glob('shop.Request/*')\")]";
    assert_eq!(python(&lake, &format!("pyarrow.concat_tables({tables}).num_rows")), 40);
}
