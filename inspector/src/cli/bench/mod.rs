mod process;
mod record;

use std::io::Write;
use std::num::NonZeroUsize;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jfrkit::diff::Usage;
use jfrkit::rewrite::Scrub;
use jfrkit::{Error, Input, Result};

use crate::context::Context;
use crate::gate::GateOptions;
use crate::signals::{Deferred, is_interrupted};

const SIDES: [&str; 2] = ["base", "head"];
const DEFAULT_MAX_RUNS: usize = 9;
/// The runs that each side gains between two looks at the result.
const FURTHER_RUNS: usize = 2;

/// Run and record two versions of a program, and tell whether the second is worse
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit bench --base 'java -jar old.jar' --head 'java -jar new.jar'
  jfrkit bench --base 'cd main && mvn -o -q test' --head 'mvn -o -q test' --app 'com.example.*'
  jfrkit bench --base ./old.sh --head ./new.sh --keep runs -o report.html

Both commands must do the same work. The recordings of all JVMs that a command starts are added up as one run.
The verdict is pass, regression or inconclusive. The exit code is 1 for a regression.")]
pub(crate) struct Args {
    /// The shell command that runs the version before the change
    #[arg(long, value_name = "COMMAND")]
    base: String,
    /// The shell command that runs the version after it
    #[arg(long, value_name = "COMMAND")]
    head: String,
    /// The runs of each side before the first verdict [default: 3]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Add runs while the result is inconclusive, up to this many a side [default: 9]
    #[arg(long, value_name = "N")]
    max_runs: Option<NonZeroUsize>,
    /// Keep the recordings without their secrets, in DIR/base and DIR/head
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Record JVMs with this .jfc file [default: jfrkit's preset for CI]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    #[command(flatten)]
    gate: GateOptions,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let (diff, looks) = (self.gate.diff(context)?, self.looks()?);
        let settings = self.settings.as_deref().map(|path| path.canonicalize().map_err(|error| Error::io(path, error)));
        let settings = settings.transpose()?;
        let redacts = context.redact.unwrap_or(true);
        // Declared first, so that it is dropped after the folder.
        let _signals = Deferred::begin();
        let scratch = record::private_scratch("jfrkit-bench-")?;
        for folder in self.keep.as_deref().into_iter().chain([scratch.path()]) {
            SIDES.iter().try_for_each(|side| make_empty_folder(&folder.join(side)))?;
        }
        self.gate.check_output(context)?;

        let mut sides: [Vec<(PathBuf, Usage)>; 2] = Default::default();
        for (look, &runs) in looks.iter().enumerate() {
            for number in sides[0].len() + 1..=runs {
                // Each side goes first in turn, so that a drift of the machine meets both alike.
                for side in [(number + 1) % 2, number % 2] {
                    let (name, script) = (format!("{} run {number}", SIDES[side]), [&self.base, &self.head][side]);
                    let place = Path::new(SIDES[side]).join(format!("run-{number}.jfr"));
                    let file = scratch.path().join(&place);
                    let usage @ Usage { cpu, wall } =
                        record::record(&name, script, settings.as_deref(), &file, redacts)?;
                    self.keep.iter().try_for_each(|kept| keep(&file, &kept.join(&place), redacts))?;
                    show(&format!("{name} of {runs}: {wall:.2?}, with {cpu:.2?} of CPU time"));
                    sides[side].push((file, usage));
                }
            }
            let open = |(file, _): &(PathBuf, Usage)| {
                Ok(self.gate.narrow(context.open(file)?.cancel_when(is_interrupted), |filter| filter))
            };
            let mut inputs = sides.iter().flatten().map(open).collect::<Result<Vec<_>>>()?;
            let usages = Vec::from_iter(sides.iter().flatten().map(|&(_, usage)| usage));
            let (base, head) = inputs.split_at_mut(runs);
            let diff = diff.with_part_of_significance(part_of_significance(look, looks.len()));
            let report = diff.with_usages(usages).compare(base, head)?;
            if look + 1 == looks.len() || !report.needs_more_runs() {
                return self.gate.write(&report, &inputs, context);
            }
            show("inconclusive so far");
        }
        Ok(())
    }

    /// After how many runs a side the result is looked at.
    fn looks(&self) -> Result<Vec<usize>> {
        const DEFAULT_RUNS: usize = 3;
        const MOST_RUNS: usize = 1000;
        let [runs, most] = [self.runs, self.max_runs].map(|runs| runs.map(NonZeroUsize::get));
        let runs = runs.unwrap_or(DEFAULT_RUNS.min(most.unwrap_or(DEFAULT_RUNS)));
        match most.unwrap_or(DEFAULT_MAX_RUNS.max(runs)) {
            most if most < runs => Err(Error::new(format!("--max-runs {most} is less than --runs {runs}"))),
            most if most > MOST_RUNS => Err(Error::new(format!("a side can have at most {MOST_RUNS} runs"))),
            most => Ok((runs..most).step_by(FURTHER_RUNS).chain([most]).collect()),
        }
    }
}

/// Each look is a chance of a false alarm, so they share the significance. The first, which settles most, gets half.
fn part_of_significance(look: usize, looks: usize) -> f64 {
    match (look, looks) {
        (_, 1) => 1.0,
        (0, _) => 0.5,
        _ => 0.5 / (looks - 1) as f64,
    }
}

/// The command line and the environment of a run are in its recording.
fn keep(recording: &Path, copy: &Path, redacts: bool) -> Result<()> {
    if !redacts {
        return jfrkit::write_atomically(copy, |out| {
            Ok(std::io::copy(&mut std::fs::File::open(recording)?, out).map(drop)?)
        });
    }
    let mut input = Input::open(recording).cancel_when(is_interrupted);
    let report = jfrkit::write_atomically(copy, |out| Scrub::new().write(&mut input, out))?;
    if let names @ [_, ..] = &report.redacted()[..] {
        show(&jfrkit::terminal_safe_line(&format!("redacted in {}: {}", copy.display(), names.join(", "))));
    }
    Ok(())
}

/// Runs from another time would be compared along with these.
fn make_empty_folder(folder: &Path) -> Result<()> {
    match std::fs::DirBuilder::new()
        .recursive(true)
        .mode(record::PRIVATE)
        .create(folder)
        .and_then(|()| folder.read_dir())
        .map(|mut entries| entries.next())
    {
        Ok(None) => Ok(()),
        Ok(Some(_)) => Err(Error::in_file(folder, "this folder is not empty; remove it, or keep the runs elsewhere")),
        Err(error) => Err(Error::io(folder, error)),
    }
}

fn show(progress: &str) {
    // The report matters, and a closed standard error must not stop it.
    let _ = writeln!(std::io::stderr(), "jfrkit: {progress}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn all_looks_together_have_the_significance_of_one() {
        for looks in 1..20 {
            let all: f64 = (0..looks).map(|look| super::part_of_significance(look, looks)).sum();
            assert!((all - 1.0).abs() < 1e-12, "{looks}: {all}");
        }
    }
}
