mod profile;

use std::path::{Path, PathBuf};

use jfrkit::table::Export;
use jfrkit::{Error, Input, Result};

use crate::context::{Context, warn, write_to};
use crate::follow::{self, FollowOption};
use crate::options::EventOptions;
use crate::progress::Progress;

/// Convert to JSON Lines, CSV, Parquet, a flame graph or another profile format
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit convert --to jsonl --events 'shop.*' recording.jfr | jq .route
  jfrkit convert --events GarbageCollection -o pauses.csv recording.jfr
  jfrkit convert --to parquet -o lake monday/*.jfr
  jfrkit convert -o flames.html --since 30s recording.jfr
  jfrkit convert --events SocketRead --weight bytesRead -o io.html recording.jfr
  jfrkit convert --profile wait --during shop.Request --by during.route -o waits.html recording.jfr
  jfrkit convert --to pprof --profile alloc -o alloc.pb.gz recording.jfr")]
pub(crate) struct Args {
    /// The format to write [default: by the extension of --output]
    #[arg(long, value_name = "FORMAT", visible_alias = "format")]
    to: Option<Format>,
    /// Write to this file, or folder for Parquet and for CSV of several types [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    events: EventOptions,
    #[command(flatten)]
    follow: FollowOption,
    /// In jsonl, csv and parquet, keep this many frames of each stack trace [default: all]
    #[arg(long, value_name = "N")]
    stack_depth: Option<usize>,
    #[command(flatten, next_help_heading = "Options for collapsed, flamegraph, pprof and firefox")]
    profile: profile::Options,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// One JSON object for each event (.jsonl, .ndjson)
    Jsonl,
    /// A table of one event type (.csv)
    Csv,
    /// A folder with a table for each event type (.parquet)
    Parquet,
    /// One line for each stack, with its weight (.collapsed, .folded)
    Collapsed,
    /// An interactive flame graph in one page (.html)
    Flamegraph,
    /// For `go tool pprof` (.pprof, .pb.gz)
    Pprof,
    /// For the Firefox Profiler (.firefox.json)
    Firefox,
}

const EXTENSIONS: [(&str, Format); 11] = [
    (".jsonl", Format::Jsonl),
    (".ndjson", Format::Jsonl),
    (".csv", Format::Csv),
    (".parquet", Format::Parquet),
    (".collapsed", Format::Collapsed),
    (".folded", Format::Collapsed),
    (".html", Format::Flamegraph),
    (".htm", Format::Flamegraph),
    (".pprof", Format::Pprof),
    (".pb.gz", Format::Pprof),
    (".firefox.json", Format::Firefox),
];

fn format_of(output: &Path) -> Option<Format> {
    let name = output.file_name()?.to_string_lossy().to_lowercase();
    EXTENSIONS.into_iter().find_map(|(extension, format)| name.ends_with(extension).then_some(format))
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let output = self.output.as_deref().filter(|&output| output != Path::new("-"));
        let format = self.to.or_else(|| format_of(output?)).ok_or_else(|| {
            Error::new(
                "say which format to write, with --to jsonl, csv, parquet, collapsed, flamegraph, pprof or firefox",
            )
        })?;
        self.profile.check(format)?;
        if self.stack_depth.is_some() && !matches!(format, Format::Jsonl | Format::Csv | Format::Parquet) {
            return Err(Error::new("--stack-depth is for jsonl, csv and parquet; a profile has whole stacks"));
        }
        if self.follow.follow && format != Format::Jsonl {
            return Err(Error::new("--follow is for jsonl; the other formats are whole only at their end"));
        } else if self.follow.follow {
            return follow::run(&self.events, context, |input, out| self.rows().write_json_lines(input, out));
        }
        let input = self.events.open(context, output)?;
        let (progress, mut input) = Progress::watch(input, &self.events.files, output.is_none());
        let written = self.write(format, &mut input, output);
        drop(progress);
        context.report(&input);
        written
    }

    fn rows(&self) -> Export {
        Export::new().stack_depth(self.stack_depth.unwrap_or(usize::MAX))
    }

    fn write(&self, format: Format, input: &mut Input, output: Option<&Path>) -> Result<()> {
        let export = self.rows();
        let is_folder = |path: &Path| path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        match (format, output) {
            (Format::Jsonl, _) => write_to(output, |out| export.write_json_lines(input, out)),
            (Format::Csv, Some(folder)) if is_folder(folder) => export.write_csv_folder(input, folder),
            (Format::Csv, _) => write_to(output, |out| export.write_csv(input, out)),
            (Format::Parquet, Some(folder)) => {
                let say = |lock: &Path| warn(format!("waiting for another process to release {}", lock.display()));
                export.on_wait(say).write_parquet(input, folder)
            }
            (Format::Parquet, None) => Err(Error::new("Parquet is written to a folder; name it with -o")),
            (Format::Pprof, None) if std::io::IsTerminal::is_terminal(&std::io::stdout()) => {
                Err(Error::new("pprof is a binary format; name a file with -o"))
            }
            (kind, _) => write_to(output, |out| self.profile.write(kind, input, out)),
        }
    }
}
