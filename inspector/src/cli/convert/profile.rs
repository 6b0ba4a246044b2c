use std::io::Write;

use jfrkit::profile::{self, Export, Kind};
use jfrkit::{Error, Format, Input, Result, Writes};

#[derive(clap::Args, Default, PartialEq)]
#[group(id = "profile-options")]
pub(super) struct Options {
    /// What to measure [default: cpu, or the events that --events chooses]
    #[arg(long, value_enum, ignore_case = true, value_name = "KIND")]
    profile: Option<Profile>,
    /// The number of a stack: samples (or count), total, or a field of the events, such as duration [default: total,
    /// or for collapsed samples if each stands for the same time]
    #[arg(long)]
    weight: Option<String>,
    /// Start each stack with a frame for each of these fields, such as thread, as in `jfrkit query`; in pprof they are labels
    #[arg(long, value_name = "FIELDS")]
    by: Vec<String>,
    /// Leave out these frames, so that their cost is their caller's
    #[arg(long, value_enum, value_name = "FRAMES", value_delimiter = ',')]
    fold: Vec<Fold>,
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
    Wait,
    #[value(alias = "exception")]
    Exceptions,
    Live,
    Events,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Fold {
    /// Those that the compiler inlined
    Inlined,
    /// Those that are not the application's
    #[value(alias = "libraries")]
    Library,
}

impl From<Profile> for Kind {
    fn from(profile: Profile) -> Self {
        match profile {
            Profile::Cpu => Self::Cpu,
            Profile::Wall => Self::Wall,
            Profile::Alloc => Self::Allocation,
            Profile::Lock => Self::Lock,
            Profile::NativeMemory => Self::NativeMemory,
            Profile::Wait => Self::Wait,
            Profile::Exceptions => Self::Exceptions,
            Profile::Live => Self::Live,
            Profile::Events => Self::Events,
        }
    }
}

impl Options {
    /// Refuses these options with a format that would ignore them.
    pub(super) fn check(&self, format: Format) -> Result<()> {
        let cause = "--profile and its options are for collapsed, tree, flamegraph, pprof and firefox; choose events with --events";
        if *self == Self::default() || Export::FORMATS.contains(&format) { Ok(()) } else { Err(Error::new(cause)) }
    }

    pub(super) fn write(&self, format: Format, input: &mut Input, out: &mut (dyn Write + Send)) -> Result<()> {
        if format == Format::FlameGraph {
            // It needs the most memory after the reading.
            crate::allocator::give_back_large_blocks();
        }
        let mut export = self.profile.map(Kind::from).into_iter().fold(Export::new(format), Export::kind);
        export = match self.weight.as_deref() {
            Some("samples" | "count") => export.weight(profile::Weight::Samples),
            Some("total") => export.weight(profile::Weight::Total),
            Some(field) => export.weight(profile::Weight::Field(field.to_owned())),
            None => export,
        };
        export = self.by.iter().fold(export, |export, fields| export.by(fields));
        export = self.include.iter().fold(export, |export, patterns| export.include(patterns));
        export = self.exclude.iter().fold(export, |export, patterns| export.exclude(patterns));
        export = self.title.iter().fold(export, Export::title);
        export
            .lines(self.lines)
            .normalise(self.normalise)
            .reverse(self.reverse)
            .fold_inlined(self.fold.contains(&Fold::Inlined))
            .fold_libraries(self.fold.contains(&Fold::Library))
            .write(input, out)
    }
}
