//! Compares the accounts with what real threads measured. It is a program of its own, so that no other test takes the CPUs.

use std::collections::BTreeMap;

use jfrkit::Input;
use jfrkit::report::Report;
use jfrkit_fixtures::{jdk, program};

/// By group, the most points by which the share of a state is off in one run.
fn errors(version: u32, mode: &str, seconds: &str) -> BTreeMap<String, f64> {
    let folder = tempfile::tempdir().unwrap();
    let (mut java, path) = (jdk(version).command("java"), folder.path().join("shares.jfr"));
    let run = java.arg(program("Shares.java")).arg(mode).arg(&path).arg(seconds).output().unwrap();
    assert!(run.status.success() && !run.stdout.is_empty(), "{run:?}");
    let mut truth = BTreeMap::<&str, BTreeMap<&str, f64>>::new();
    for line in str::from_utf8(&run.stdout).unwrap().lines() {
        let [group, state, seconds] = Vec::from_iter(line.split(' '))[..] else { panic!("{line}") };
        truth.entry(group).or_default().insert(state, seconds.parse().unwrap());
    }
    let report = Report::read(&mut Input::open(path)).unwrap();
    let points = |(group, measured): (&str, BTreeMap<&str, f64>)| {
        let account = report.accounts().iter().find(|account| account.group.as_deref() == Some(group)).unwrap();
        let (whole, measured_whole) = (account.seconds.values().sum::<f64>(), measured.values().sum::<f64>());
        let error = |(state, seconds): (_, &f64)| {
            (seconds / whole - measured.get(&*format!("{state}")).unwrap_or(&0.0) / measured_whole).abs()
        };
        (group.to_owned(), 100.0 * account.seconds.iter().map(error).fold(0.0, f64::max))
    };
    truth.into_iter().map(points).collect()
}

/// Short waits are known from two thread dumps, which are a small sample. So the median of three runs is judged.
#[test]
#[ignore = "needs JDK 11 and 25"]
fn the_shares_of_each_state_are_within_ten_points() {
    for (version, mode, seconds) in [(11, "waits", "20"), (25, "waits", "20"), (11, "stops", "6"), (25, "stops", "6")] {
        let runs = [(); 3].map(|()| errors(version, mode, seconds));
        for group in runs[0].keys() {
            let mut points = runs.each_ref().map(|run| run[group]);
            points.sort_by(f64::total_cmp);
            println!("JDK {version}, {group}: {points:.1?} points");
            assert!(points[1] <= 10.0, "JDK {version}, {group}: {points:?}");
        }
    }
}
