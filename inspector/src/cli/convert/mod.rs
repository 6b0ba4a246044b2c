mod profile;

use std::path::{Path, PathBuf};

use jfrkit::export::Export;
use jfrkit::{Error, Format, Input, Result};

use crate::context::{Context, warn};
use crate::follow::{self, FollowOption};
use crate::options::{EventOptions, format_among};
use crate::output::write_to;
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
  jfrkit convert --to pprof --profile alloc -o alloc.pb.gz recording.jfr
  jfrkit convert --to perfetto -o timeline.pftrace recording.jfr

Extensions: .jsonl, .ndjson, .csv, .parquet (a folder), .collapsed, .folded, .html, .pprof, .pb.gz, .firefox.json, .pftrace")]
pub(crate) struct Args {
    /// The format to write [default: by the extension of --output]
    #[arg(long, value_name = "FORMAT", visible_alias = "format", value_parser = format_among(FORMATS))]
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
    #[command(flatten, next_help_heading = "Options for collapsed, tree, flamegraph, pprof and firefox")]
    profile: profile::Options,
}

const FORMATS: &[Format] = &[
    Format::JsonLines,
    Format::Csv,
    Format::Parquet,
    Format::Collapsed,
    Format::Tree,
    Format::FlameGraph,
    Format::Pprof,
    Format::Firefox,
    Format::Perfetto,
];

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let output = crate::options::unless_a_dash(self.output.as_deref());
        let format = self.to.or_else(|| Format::of_file(output?, FORMATS).ok()?).ok_or_else(|| {
            Error::new(
                "say which format to write, with --to jsonl, csv, parquet, collapsed, tree, flamegraph, pprof, firefox or perfetto",
            )
        })?;
        self.profile.check(format)?;
        if self.stack_depth.is_some() && !matches!(format, Format::JsonLines | Format::Csv | Format::Parquet) {
            return Err(Error::new("--stack-depth is for jsonl, csv and parquet; a profile has whole stacks"));
        }
        if self.follow.follow && format != Format::JsonLines {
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
            (Format::JsonLines, _) => write_to(output, |out| export.write_json_lines(input, out)),
            (Format::Csv, Some(folder)) if is_folder(folder) => export.write_csv_folder(input, folder),
            (Format::Csv, _) => write_to(output, |out| export.write_csv(input, out)),
            (Format::Parquet, Some(folder)) => {
                let say = |lock: &Path| warn(format!("waiting for another process to release {}", lock.display()));
                export.on_wait(say).write_parquet(input, folder)
            }
            (Format::Parquet, None) => Err(Error::new("Parquet is written to a folder; name it with -o")),
            (Format::Pprof | Format::Perfetto, None) if std::io::IsTerminal::is_terminal(&std::io::stdout()) => {
                Err(Error::new(format!("{} is a binary format; name a file with -o", format.name())))
            }
            (Format::Perfetto, _) => write_to(output, |out| jfrkit::trace::write_perfetto(input, out)),
            (kind, _) => write_to(output, |out| self.profile.write(kind, input, out)),
        }
    }
}
