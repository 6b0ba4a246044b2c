mod base_tree;
mod jmh;
mod process;
mod run;
mod script;
mod server;
mod time_box;

use std::num::NonZeroUsize;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jfrkit::diff::{Comparison, Diff, Usage};
use jfrkit::rewrite::Scrub;
use jfrkit::{Error, Filter, Input, Result};

use self::base_tree::BaseTree;
use self::process::Processes;
use self::run::{Run, Runner};
use self::script::Script;
use self::server::ServerOptions;
use self::time_box::Brake;
use crate::context::Context;
use crate::gate::GateOptions;
use crate::progress::say;
use crate::recorders;
use crate::signals::{Deferred, is_interrupted};

const PRESET: &[u8] = include_bytes!("ci.jfc");
const SIDES: [&str; 2] = ["base", "head"];
const DEFAULT_MAX_RUNS: usize = 9;
/// The runs that each side gains between two looks at the result.
const FURTHER_RUNS: usize = 2;

/// Run and record two versions of a program, and tell whether the second is worse
#[derive(clap::Args)]
#[command(
    override_usage = "jfrkit bench [OPTIONS] --base <COMMAND> --head <COMMAND>\n       jfrkit bench [OPTIONS] --against <REVISION> -- <COMMAND>...",
    after_help = "\
Examples:
  jfrkit bench --base 'java -jar old.jar' --head 'java -jar new.jar'
  jfrkit bench --against main --build 'mvn -q package' -- java -jar target/benchmarks.jar -f 1
  jfrkit bench --against main --build 'mvn -q test-compile' -- mvn -o -q surefire:test
  jfrkit bench --base ./old.sh --head ./new.sh --ready 'curl -fs localhost:8080' --load 'ab -n 50000 localhost:8080/'

Both commands must do the same work, unless they run JMH or criterion, whose scores are compared.
The verdict is pass, regression or inconclusive. The exit code is 1 for a regression."
)]
pub(crate) struct Args {
    /// The shell command that runs the version before the change
    #[arg(long, value_name = "COMMAND", required_unless_present = "against", conflicts_with = "against")]
    base: Option<String>,
    /// The shell command that runs the version after it
    #[arg(long, value_name = "COMMAND", required_unless_present = "against", conflicts_with = "against")]
    head: Option<String>,
    /// Run COMMAND here and in a work tree of this Git revision
    #[arg(long, value_name = "REVISION", requires = "command")]
    against: Option<String>,
    /// With --against, a shell command to run once on each side first
    #[arg(long, value_name = "COMMAND", requires = "against")]
    build: Option<String>,
    /// With --against, a program and its arguments, or one shell command
    #[arg(last = true, requires = "against")]
    command: Vec<String>,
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
    #[command(flatten)]
    server: ServerOptions,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let (mut diff, looks) = (self.gate.diff(context)?, self.looks()?);
        let settings = self.settings.as_deref().map(|path| std::fs::read(path).map_err(|error| Error::io(path, error)));
        let settings = settings.transpose()?;
        let runner = Runner { settings: settings.as_deref().unwrap_or(PRESET), server: &self.server };
        // Declared first, so that it is dropped after the folders.
        let _signals = Deferred::begin();
        let scratch = recorders::private_scratch("jfrkit-bench-")?;
        let scratch = scratch.path();
        for folder in self.keep.as_deref().into_iter().chain([scratch]) {
            SIDES.iter().try_for_each(|side| make_empty_folder(&folder.join(side)))?;
        }
        self.gate.check_output(context)?;
        let tree =
            self.against.as_deref().map(|revision| BaseTree::make(revision, scratch.join("tree"))).transpose()?;
        let scripts = self.build(tree.as_ref(), context.redact.unwrap_or(true))?;

        let mut sides: [Vec<Run>; 2] = Default::default();
        for (look, &runs) in looks.iter().enumerate() {
            for number in sides[0].len() + 1..=runs {
                // Each side goes first in turn, so that a drift of the machine meets both alike.
                for side in [(number + 1) % 2, number % 2] {
                    let name = format!("{} run {number}", SIDES[side]);
                    let run = runner.run(
                        &name,
                        &scripts[side],
                        &scratch.join(SIDES[side]).join(format!("run-{number}")),
                        None,
                    )?;
                    self.keep.iter().try_for_each(|kept| keep(&run, scratch, kept, scripts[side].redacts))?;
                    let cpu = run.usage.cpu.map(|cpu| format!(", with {cpu:.2?} of CPU time")).unwrap_or_default();
                    say(&format!("{name} of {runs}: {:.2?}{cpu}", run.usage.wall));
                    if let ([file], true) = (&run.files[..], sides[0].is_empty() && !run.has_scores) {
                        diff.check_operations(&mut self.open(context, file)?)?;
                    }
                    sides[side].push(run);
                }
            }
            if look == 0 && diff.expects_same_work() && is_time_boxed(&runner, &scripts[1], &sides, scratch) {
                diff = diff.time_boxed();
            }
            let diff = diff.with_part_of_significance(part_of_significance(look, looks.len()));
            let (report, inputs) = self.compare(diff, &sides, scratch, context)?;
            if look + 1 == looks.len() || !report.needs_more_runs() {
                if sides.iter().flatten().any(|run| run.usage.lost_a_process) {
                    context.mark_incomplete();
                }
                return self.gate.write(&report, &inputs, context);
            }
            say("inconclusive so far");
        }
        Ok(())
    }

    /// Builds each side, if there is a step for that, and gives the scripts that run them.
    fn build(&self, tree: Option<&BaseTree>, redacts: bool) -> Result<[Script; 2]> {
        let trees = [tree.map(|tree| tree.folder.clone()), None];
        let script = |side: usize, text: &str| Script { text: text.to_owned(), tree: trees[side].clone(), redacts };
        for (side, build) in (0..2).zip(self.build.iter().cycle()) {
            say(&format!("building the {}", SIDES[side]));
            script(side, build).run(&format!("the build of the {}", SIDES[side]), &mut Processes::new(), || {})?;
        }
        let command = match &self.command[..] {
            [script] => script.clone(),
            words => shlex::try_join(words.iter().map(String::as_str)).map_err(Error::new)?,
        };
        Ok([0, 1].map(|side| script(side, [&self.base, &self.head][side].as_ref().unwrap_or(&command))))
    }

    fn open(&self, context: &mut Context, file: &Path) -> Result<Input> {
        Ok(self.gate.narrow(context.open(file)?.cancel_when(is_interrupted), |filter| filter))
    }

    fn compare(
        &self,
        diff: Diff,
        sides: &[Vec<Run>; 2],
        scratch: &Path,
        context: &mut Context,
    ) -> Result<(Comparison, Vec<Input>)> {
        let runs = || sides.iter().flatten();
        if runs().any(|run| run.has_scores) {
            let [base, head] = SIDES.map(|side| [scratch.join(side)]);
            return diff.compare_paths(&base, &head, |_, file| self.open(context, file));
        }
        let mut inputs = runs().map(|run| self.open(context, &run.files[0])).collect::<Result<Vec<_>>>()?;
        let (base, head) = inputs.split_at_mut(sides[0].len());
        Ok((diff.with_usages(runs().map(|run| run.usage).collect()).compare(base, head)?, inputs))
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

fn is_time_boxed(runner: &Runner<'_>, head: &Script, sides: &[Vec<Run>; 2], scratch: &Path) -> bool {
    let usages = sides.each_ref().map(|runs| Vec::<Usage>::from_iter(runs.iter().map(|run| run.usage)));
    let has_scores = sides.iter().flatten().any(|run| run.has_scores);
    let Some(brake) = Brake::worth_trying([&usages[0], &usages[1]]).filter(|_| !has_scores) else { return false };
    say("all runs took as long, so one more is slowed down to see whether they last a fixed time");
    // A program that cannot stand the pauses tells nothing.
    let usage = |name: &str, brake| Some(runner.run(name, head, &scratch.join(name), brake).ok()?.usage);
    let shows_it = |name, brake: Brake| usage(name, Some(brake)).is_some_and(|it| brake.shows_a_time_box(it));
    // A machine that has just got faster looks the same, until a plain run ends sooner too.
    let once_more = || Brake::worth_trying([&usages[1], &[usage("the plain run", None)?]]);
    shows_it("the slowed run", brake) && once_more().is_some_and(|brake| shows_it("the second slowed run", brake))
}

/// Copies a run's files from under `scratch`. The command line and the environment of a run are in its recordings.
fn keep(run: &Run, scratch: &Path, kept: &Path, redacts: bool) -> Result<()> {
    for file in &run.files {
        let copy = kept.join(file.strip_prefix(scratch).unwrap_or(file));
        let folder = copy.parent().unwrap_or(kept);
        std::fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
        if file.extension().is_some_and(|it| it == "json") || (!redacts && run.usage.window.is_none()) {
            jfrkit::write_atomically(&copy, |out| Ok(std::io::copy(&mut std::fs::File::open(file)?, out)?))?;
            continue;
        }
        let mut input =
            Input::open(file).redact(redacts).cancel_when(is_interrupted).filter(run.usage.narrow(Filter::new()));
        let report = jfrkit::write_atomically(&copy, |out| Scrub::new().write(&mut input, out))?;
        if let names @ [_, ..] = &report.redacted()[..] {
            say(&format!("redacted in {}: {}", copy.display(), names.join(", ")));
        }
    }
    Ok(())
}

/// Runs from another time would be compared along with these.
fn make_empty_folder(folder: &Path) -> Result<()> {
    match std::fs::DirBuilder::new()
        .recursive(true)
        .mode(recorders::PRIVATE)
        .create(folder)
        .and_then(|()| folder.read_dir())
        .map(|mut entries| entries.next())
    {
        Ok(None) => Ok(()),
        Ok(Some(_)) => Err(Error::in_file(folder, "this folder is not empty; remove it, or keep the runs elsewhere")),
        Err(error) => Err(Error::io(folder, error)),
    }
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
