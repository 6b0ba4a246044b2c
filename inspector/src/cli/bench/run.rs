//! One recorded run of a command.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use jfrkit::Result;
use jfrkit::diff::Usage;

use super::jmh;
use super::process::Processes;
use super::script::Script;
use super::server::{Server, ServerOptions};
use super::time_box::Brake;
use crate::recorders::{JAVA_OPTIONS, Plan, Recorders, Recordings, entries};

/// With JMH's three decimals, a quick operation takes "≈ 10⁻⁶ s".
const JMH_DECIMALS: &str = "-Djmh.scorePrecision=12";

pub(super) struct Runner<'a> {
    /// The contents of a `.jfc` file.
    pub(super) settings: &'a [u8],
    pub(super) server: &'a ServerOptions,
}

pub(super) struct Run {
    pub(super) usage: Usage,
    /// One recording of all its processes or, if it has scores, what `diff` reads of those and their recordings.
    pub(super) files: Vec<PathBuf>,
    pub(super) has_scores: bool,
}

impl Runner<'_> {
    /// Writes `place` with `.jfr` added or, for a benchmark with scores, a folder. `name` is for messages.
    pub(super) fn run(&self, name: &str, script: &Script, place: &Path, brake: Option<Brake>) -> Result<Run> {
        let (mut command, mut output) = script.command()?;
        let plan = Plan { settings: self.settings, java_options: JMH_DECIMALS, max_bytes: 0, rust_period: "2ms" };
        let recorders = Recorders::switch_on(&mut command, &plan)?;
        let criterion = recorders.path("criterion");
        command.env("CRITERION_HOME", &criterion);
        let (mut processes, start) = (Processes::new(), Instant::now());
        let group = processes.start(&mut command)?;
        let usage = if self.server.are_given() {
            let server =
                Server { name, group, output: &mut output, processes: &mut processes, redacts: script.redacts };
            let usage = self.server.measure(server, brake)?;
            processes.finish();
            usage
        } else {
            let meanwhile = || {
                brake.iter().for_each(|brake| brake.apply(group, start.elapsed()));
                true
            };
            let (status, wall) = (processes.wait(group, meanwhile)?, start.elapsed());
            let cpu = Some(processes.finish());
            if let Some(status) = status.filter(|status| !status.success()) {
                return Err(output.error(name, &format!("failed with {status}")));
            }
            Usage { cpu, wall, window: None, lost_a_process: false }
        };

        let Recordings { files: mut recordings, lost_a_process } = recorders.collect()?;
        let results = jmh::Results::read(output.reader()?, |text| script.shown(text).unwrap_or_default())?;
        if let Some(benchmark) = results.failed() {
            return Err(output.error(name, &format!("gave no whole score for {benchmark}")));
        }
        let mut files = Vec::new();
        take_criterions(&criterion, &place.join("criterion"), &mut files)?;
        if !results.is_empty() {
            take_jmhs(&results, &mut recordings, place, &mut files)?;
        }
        let has_scores = !files.is_empty();
        if !recordings.is_empty() {
            let file = if has_scores { place.join("all.jfr") } else { place.with_extension("jfr") };
            jfrkit::write_atomically(&file, |out| {
                Ok(recordings.iter().try_for_each(|path| io::copy(&mut File::open(path)?, out).map(drop))?)
            })?;
            files.push(file);
        }
        let fault = match files.is_empty() {
            false => return Ok(Run { usage: Usage { lost_a_process, ..usage }, files, has_scores }),
            true if lost_a_process => "left an empty recording, as a JVM does that is halted or killed".to_owned(),
            true => format!(
                "recorded nothing; it must start a JVM that sees {JAVA_OPTIONS} and exits normally, or record to the \
                 file in JFRKIT_RECORD"
            ),
        };
        Err(output.error(name, &fault))
    }
}

fn take(from: &Path, to: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(&to))?;
    fs::rename(from, &to).map(|()| files.push(to))
}

/// Moves the scores, and none of the plots.
fn take_criterions(from: &Path, to: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for path in entries(from).unwrap_or_default() {
        let to = to.join(path.file_name().unwrap_or_default());
        if path.is_dir() {
            take_criterions(&path, &to, files)?;
        } else if path.ends_with("new/sample.json") || path.ends_with("new/benchmark.json") {
            take(&path, to, files)?;
        }
    }
    Ok(())
}

/// Lays the forks out as JMH's profiler does, and drops the launcher. If the recordings cannot be told apart, they stay.
fn take_jmhs(
    results: &jmh::Results,
    recordings: &mut Vec<PathBuf>,
    to: &Path,
    files: &mut Vec<PathBuf>,
) -> io::Result<()> {
    let file = to.join("jmh-result.json");
    fs::create_dir_all(to)?;
    fs::write(&file, format!("{:#}\n", results.to_json()))?;
    files.push(file);
    let (forks, places) =
        (Vec::from_iter(recordings.iter().filter(|it| jmh::is_of_a_fork(it)).cloned()), results.places());
    if forks.len() == places.len() {
        recordings.clear();
        for (fork, place) in forks.iter().zip(places) {
            place.into_iter().try_for_each(|place| take(fork, to.join(place), files))?;
        }
    }
    Ok(())
}
