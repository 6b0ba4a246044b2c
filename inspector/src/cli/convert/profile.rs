use std::io::Write;

use jfrkit::profile::{self, Export, Kind};
use jfrkit::{Error, Input, Result};

use super::Format;
use crate::options::ApplicationOption;

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "profile-options")]
pub(super) struct Options {
    /// What to measure [default: cpu]
    #[arg(long, value_enum, ignore_case = true, value_name = "KIND")]
    profile: Option<Profile>,
    /// The number of a stack [default: samples for collapsed, and otherwise total]
    #[arg(long, value_enum)]
    weight: Option<Weight>,
    /// Start each stack with a frame for its thread
    #[arg(long)]
    by_thread: bool,
    /// Keep the lines of a method apart
    #[arg(long)]
    lines: bool,
    /// Take addresses and serial numbers out of the names of lambdas, proxies and threads
    #[arg(long, alias = "normalize")]
    normalise: bool,
    /// Only stacks with one of these frames: names with commas between them; * and ? are wildcards
    #[arg(long, value_name = "FILTER")]
    include: Vec<String>,
    /// No stacks with one of these frames
    #[arg(long, value_name = "FILTER")]
    exclude: Vec<String>,
    /// Turn stacks over, to start at the running method and lead to its callers
    #[arg(long)]
    reverse: bool,
    #[command(flatten)]
    pub(super) application: ApplicationOption,
    /// The heading of a flame graph, or the name of a Firefox profile
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Profile {
    Cpu,
    Wall,
    #[value(alias = "allocation")]
    Alloc,
    Lock,
    #[value(alias = "nativemem")]
    NativeMemory,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Weight {
    /// How many samples had the stack
    Samples,
    /// What they stand for, in nanoseconds or bytes
    Total,
}

impl Options {
    /// Refuses these options with a format that would ignore them.
    pub(super) fn check(&self, format: Format) -> Result<()> {
        if *self == Self::default() { Ok(()) } else { profile_format(format).map(drop) }
    }

    pub(super) fn write(&self, format: Format, input: &mut Input, out: &mut (dyn Write + Send)) -> Result<()> {
        let mut export = Export::new(profile_format(format)?).kind(match self.profile.unwrap_or(Profile::Cpu) {
            Profile::Cpu => Kind::Cpu,
            Profile::Wall => Kind::Wall,
            Profile::Alloc => Kind::Allocation,
            Profile::Lock => Kind::Lock,
            Profile::NativeMemory => Kind::NativeMemory,
        });
        export = match self.weight {
            Some(Weight::Samples) => export.weight(profile::Weight::Samples),
            Some(Weight::Total) => export.weight(profile::Weight::Total),
            None => export,
        };
        export = self.include.iter().fold(export, |export, patterns| export.include(patterns));
        export = self.exclude.iter().fold(export, |export, patterns| export.exclude(patterns));
        export = self.title.iter().fold(export, Export::title);
        export
            .by_thread(self.by_thread)
            .lines(self.lines)
            .normalise(self.normalise)
            .reverse(self.reverse)
            .write(input, out)
    }
}

fn profile_format(format: Format) -> Result<profile::Format> {
    match format {
        Format::Collapsed => Ok(profile::Format::Collapsed),
        Format::Flamegraph => Ok(profile::Format::FlameGraph),
        Format::Pprof => Ok(profile::Format::Pprof),
        Format::Firefox => Ok(profile::Format::Firefox),
        _ => Err(Error::new(
            "--profile and its options are for collapsed, flamegraph, pprof and firefox; choose events with --events",
        )),
    }
}
