//! Runs JDK 25's `jfr view` and ours on the same recordings. Each exception here is explained in docs/views.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jfrkit::decoder::Recording;
use jfrkit::view::View;
use jfrkit_fixtures::{Jdk, jdk, program, recording, shared};

use super::invent::invent;
use super::tables::{Table, parse};
use crate::support::{Scratch, jfrkit, on_one_clock, run};

const ROW_LIMIT: usize = 25;
/// The JDK's figures include allocation from before the recording.
const ALLOCATION: [&str; 3] = ["Allocation by Class", "Allocation by Thread", "Allocation by Site"];
/// The JDK counts an error up to three times.
const EXCEPTIONS: [&str; 3] = ["Exceptions by Type", "Exceptions by Message", "Exceptions by Site"];
/// The JDK does not combine the two samplers.
const HOT_METHODS: [&str; 2] =
    ["Java Methods that Execute the Most", "Java Methods that Execute the Most from CPU Time Sampler (Experimental)"];

/// The column by which a table is sorted, if the order of its rows is to be compared.
fn sorted_by(title: &str) -> Option<usize> {
    [
        ("Java Methods that", 1),
        ("Allocation by", 1),
        ("Longest Compilations", 1),
        ("Longest Class Loading", 2),
        ("Blocked by", 1),
        ("Exceptions by", 1),
        ("Contention by Thread", 4),
        ("Garbage Collections", 0),
        ("Parallel GC Phases", 5),
        ("VM Operations", 4),
        ("Latencies", 5),
        ("CPU Load", 0),
        ("Event Types by Name", 0),
    ]
    .iter()
    .find(|(start, _)| title.starts_with(start))
    .map(|&(_, column)| column)
}

/// Takes out what is meant to differ, from either tool's table.
fn without_known_differences(mut table: Table) -> Table {
    let added_up = |rows: &[Vec<String>], keys: usize| {
        let mut counts = BTreeMap::<_, u64>::new();
        for row in rows {
            *counts.entry(row[..keys].to_vec()).or_default() += row[keys].replace(',', "").parse::<u64>().unwrap();
        }
        counts.into_iter().map(|(key, count)| [key, vec![count.to_string()]].concat()).collect()
    };
    let columns = |rows: &[Vec<String>], kept: &[usize]| -> Vec<Vec<String>> {
        rows.iter().map(|row| kept.iter().map(|&at| row[at].clone()).collect()).collect()
    };
    for cell in table.rows.iter_mut().flatten() {
        *cell = cell.trim_start_matches("at least ").trim_start_matches("about ").to_owned();
    }
    for label in &mut table.labels {
        *label = label.replace("Syncronization", "Synchronization").replace("OutSide", "Outside");
    }
    match table.title.as_str() {
        "Contention by Site" => table.rows = added_up(&table.rows, 1),
        title if title == HOT_METHODS[1] => table.rows = columns(&table.rows, &[0, 1]),
        "Monitor Inflation" => table.rows = added_up(&table.rows, 2),
        "Method Calls" => {
            table.rows.iter_mut().for_each(|row| row[..2].sort());
            table.rows = added_up(&table.rows, 2);
        }
        "Contention by Monitor Address" => {
            // Both are sorted by the longest wait, so the first row of a class has that class's longest.
            let mut classes = BTreeSet::new();
            table.rows =
                columns(&table.rows, &[1, 3]).into_iter().filter(|row| classes.insert(row[0].clone())).collect();
        }
        "Deprecated Methods for Removal" => {
            for classes in table.rows.iter_mut().map(|row| &mut row[1]) {
                *classes = Vec::from_iter(BTreeSet::from_iter(classes.split(", "))).join(", ");
            }
        }
        "Command Line Flags" => {
            for value in table.rows.iter_mut().map(|row| &mut row[1]) {
                *value = value.replace(',', "").parse::<i128>().map_or(value.clone(), |wide| (wide as i64).to_string());
            }
        }
        _ => {}
    }
    table
}

/// Two clocks still round differently, which can change the last digit of a time between two chunks.
fn nearly_equal(ours: &str, theirs: &str) -> bool {
    let number = |text: &str| text.strip_suffix(" ms").or(text.strip_suffix(" s"))?.parse::<f64>().ok();
    ours == theirs || number(ours).zip(number(theirs)).is_some_and(|(a, b)| (a - b).abs() <= 0.0101 * a)
}

/// How the tables differ, if they do.
fn difference(mut ours: Table, mut theirs: Table) -> Option<String> {
    if let Some(column) = sorted_by(&ours.title) {
        let values = |table: &Table| table.rows.iter().map(|row| row[column].clone()).collect::<Vec<_>>();
        if values(&ours) != values(&theirs) {
            return Some(format!("sorted as {:?}, but by the JDK as {:?}", values(&ours), values(&theirs)));
        }
        // Which of the rows that tie at the limit are shown is left to chance in the JDK.
        if let Some(last) = values(&ours).pop().filter(|_| ours.rows.len() == ROW_LIMIT) {
            [&mut ours, &mut theirs].into_iter().for_each(|table| table.rows.retain(|row| row[column] != last));
        }
    }
    let spans_chunks = ["Safepoints", "Platform Thread Start by Method", "Recording Information", "GC CPU Time"];
    let spans_chunks = spans_chunks.contains(&ours.title.as_str());
    theirs.rows.retain(|row| {
        let same = |other: &Vec<String>| spans_chunks && other.iter().zip(row).all(|(a, b)| nearly_equal(a, b));
        let found = ours.rows.iter().position(|other| other == row).or_else(|| ours.rows.iter().position(same));
        found.map(|at| ours.rows.swap_remove(at)).is_none()
    });
    let agree = ours.rows.is_empty() && theirs.rows.is_empty();
    (!agree).then(|| format!("only we have {:?}, and only the JDK has {:?}", ours.rows, theirs.rows))
}

/// Compares every table that the JDK has rows for, and gives their titles.
fn compare_all(jdk: &Jdk, all: &str, file: &Path, same_labels: bool, left_out: &[&str]) -> BTreeSet<String> {
    let options = ["view", "--width", "3000", "--cell-height", "1", all];
    // The JDK redacts nothing, and a fresh recording has the command lines of whatever else runs on the machine.
    let ours = run(&[&options[..], &["--no-redact", file.to_str().unwrap()]].concat(), &[]).ok_with_shortfalls();
    let ours: BTreeMap<_, _> = parse(&ours).into_iter().map(|table| (table.title.clone(), table)).collect();
    let theirs = parse(&jdk.jfr(&options, file)).into_iter().filter(|table| !table.rows.is_empty());
    let mut differences = Vec::new();
    let compare_one = |theirs: Table| {
        let title = theirs.title.replace("(Experimental) (Experimental)", "(Experimental)");
        let ours = ours.get(&title).unwrap_or_else(|| panic!("'{title}' of {} is missing", file.display()));
        let (ours, theirs) = (without_known_differences(ours.clone()), without_known_differences(theirs));
        if same_labels && ours.labels != theirs.labels {
            differences.push(format!("'{title}': we have {:?}, and the JDK has {:?}", ours.labels, theirs.labels));
        }
        differences.extend(difference(ours, theirs).map(|how| format!("'{title}': {how}")));
        title
    };
    let is_left_out = |table: &Table| {
        left_out.iter().any(|&it| table.title.replacen(" (Experimental)", "", 1) == it || table.title == it)
    };
    let compared = theirs.filter(|table| !is_left_out(table)).map(compare_one).collect();
    assert!(differences.is_empty(), "in {}:\n{}", file.display(), differences.join("\n"));
    compared
}

/// Compares the views of one event type, in a copy that has no other.
fn compare_alone(jdk: &Jdk, event: &str, file: &Path) -> BTreeSet<String> {
    let copy = file.with_file_name(format!("{event}.jfr"));
    jfrkit!("scrub", "--include-events", event, file, copy).ok();
    compare_all(jdk, "all-views", &copy, true, &[])
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn views_agree_on_a_fresh_recording() {
    let jdk = jdk(25);
    let scratch = Scratch::new();
    let (busy, classes) = (scratch.path("busy.jfr"), scratch.path(""));
    assert!(jdk.command("javac").arg("-d").arg(&classes).arg(program("Busy.java")).status().unwrap().success());
    let mut java = jdk.command("java");
    java.env_clear().env("SHOP", "open").args(["-XX:+UseG1GC", "-Xmx96m", "-XX:NativeMemoryTracking=summary", "-cp"]);
    let output = java.arg(&classes).arg("Busy").args([&busy, &classes]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let busy = scratch.file("timed.jfr", on_one_clock(Recording::open(busy).unwrap()));

    // Other programs' command lines can hold anything. The invented events cover that view.
    let left_out = [&["System Processes"][..], &ALLOCATION, &EXCEPTIONS, &HOT_METHODS].concat();
    let compared = compare_all(&jdk, "all-views", &busy, true, &left_out);
    assert!(compared.len() >= 57 && compared.contains("Active Settings"), "{compared:?}");
    assert!(compare_alone(&jdk, "ExecutionSample", &busy).contains(HOT_METHODS[0]));
    let calls = jfrkit!("view", "--format", "csv", "method-calls", busy).ok();
    assert!(calls.contains("\nBusy.spin(long),Busy.main(String[]),1\n"), "{calls}");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn every_view_agrees_on_invented_events() {
    let jdk = jdk(25);
    let scratch = Scratch::new();
    let chunk = Recording::open(recording("shop-jdk25.jfr")).unwrap().chunks().last().unwrap().unwrap();
    let invented = scratch.file("invented.jfr", invent(&chunk, 40, 1));
    let left_out = [&["JDK Agents"][..], &EXCEPTIONS, &HOT_METHODS].concat();
    let mut compared = compare_all(&jdk, "all-views", &invented, true, &left_out);
    for event in ["ExecutionSample", "CPUTimeSample", "JavaExceptionThrow"] {
        compared.extend(compare_alone(&jdk, event, &invented));
    }
    // All but the agents and the settings, which are compared on real files, and our own biased-lock-revocations.
    assert_eq!(compared.len(), View::names().len() - 3, "{compared:?}");

    // The JDK leaves out a structure if an earlier field has the same type.
    let cut_short = ["Metaspace Summary", "Parallel Scavenge Heap Summary", "Module Require"];
    let few = scratch.file("few.jfr", invent(&chunk, 3, 2));
    assert!(compare_all(&jdk, "all-events", &few, true, &cut_short).len() > 180);
}

#[test]
#[ignore = "needs the corpus and the tools of .ci/install"]
fn views_agree_on_recordings_of_other_jvms_and_profilers() {
    let jdk = jdk(25);
    // The JDK makes one row of the settings in older recordings, and one of all types that have no label.
    let older = ["Active Settings"];
    // It also takes its own HTTP server for the application.
    let of_grafana =
        ["Event Types by Count (Experimental)", "Event Types by Name (Experimental)", "Memory Leak Candidates by Site"];
    let scratch = Scratch::new();
    for (name, left_out, least) in [
        ("jmc-jdk21.jfr", &ALLOCATION[..], 38),
        ("jmc-hotmethods.jfr", &older, 30),
        ("jmc-allocation_10s_before.jfr", &older, 23),
        ("grafana-uint64-ref-id.jfr.gz", &of_grafana, 34),
        // The JDK counts wall samples of sleeping threads as execution.
        ("jfrs-profiler-multichunk.jfr", &["Java Methods that Execute the Most"], 10),
    ] {
        let Some(file) = shared(&format!("corpus/public/{name}")) else { return };
        let file = scratch.file(&name.replace(".gz", ""), on_one_clock(Recording::open(&file).unwrap()));
        let compared = compare_all(&jdk, "all-views", &file, false, left_out);
        assert!(compared.len() >= least, "{name}: {compared:?}");
        if name.starts_with("jfrs") {
            let sum = |text: String, column| {
                text.lines().filter_map(|line| line.rsplit([' ', ',']).nth(column)?.parse::<u64>().ok()).sum::<u64>()
            };
            let hot = sum(jfrkit!("view", "--format", "csv", "hot-methods", file).ok(), 1);
            assert_eq!([hot, sum(jfrkit!("convert", "--to", "collapsed", file).ok(), 0)], [673; 2]);
        }
        assert_eq!(compared.contains("JDK Agents"), name.starts_with("grafana"));
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn layout_agrees_to_the_byte() {
    let jdk = jdk(25);
    let shop = recording("shop-jdk25.jfr");
    for options in [
        "view gc",
        "view recording",
        "view --width 30 contention-by-class",
        "view --width 70 --truncate beginning shop.Request",
        "view --width 60 --cell-height 3 GarbageCollection",
    ] {
        let options: Vec<_> = options.split(' ').collect();
        assert_eq!(run(&[&options[..], &[shop.to_str().unwrap()]].concat(), &[]).ok(), jdk.jfr(&options, &shop));
    }
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<BTreeSet<_>>();
    assert!(words(&jfrkit!("view", "types", shop).ok()).is_superset(&words(&jdk.jfr(&["view", "types"], &shop))));

    let help = jdk.jfr(&["help"], "view");
    let listed = help.split_once("machine views:").unwrap().1.split_once("The <view>").unwrap().0;
    let listed: Vec<_> = listed.lines().filter(|line| !line.ends_with(':')).flat_map(str::split_whitespace).collect();
    assert!(listed.len() >= 79 && listed.iter().all(|name| View::names().contains(name)), "{listed:?}");
}
