//! The `jfrkit` command. Each module parses one command's options, makes one call to the library, and renders.
//! `bench`, `record` and `mcp` also run processes or serve requests.

mod allocator;
#[cfg(unix)]
mod bench;
mod check;
mod chunks;
mod context;
mod convert;
mod diff;
mod dumps;
mod errors;
mod follow;
mod gate;
mod generate;
mod help;
mod locks;
#[cfg(feature = "mcp")]
mod mcp;
mod metadata;
mod options;
mod output;
#[cfg(target_os = "linux")]
mod pipe;
mod print;
mod progress;
mod query;
mod record;
#[cfg(unix)]
mod recorders;
mod report;
mod rewrite;
#[cfg_attr(windows, path = "signals_windows.rs")]
mod signals;
mod snapshot;
mod streams;
mod summary;
mod view;
mod wildcards;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::context::Context;
use self::errors::Errors;
use self::options::Redacting;

/// Inspect, convert, compare and rewrite Java Flight Recorder files, without a JVM
#[derive(Parser)]
#[command(name = "jfrkit", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Do the work on this many threads; the output is the same [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 900)]
    jobs: Option<NonZeroUsize>,
}

const AFTER_HELP: &str = "\
Examples:
  jfrkit report recording.jfr
  jfrkit report --pid 4242
  jfrkit summary recording.jfr
  jfrkit print --json recording.jfr > recording.json
  jfrkit view hot-methods recording.jfr
  jfrkit query GCPhasePause recording.jfr --every 1s --show 'sum(duration)'
  jfrkit diff base.jfr head.jfr

A recording is a file (also gzip, zip, tar, LZ4 or zstd), a JVM's repository folder, or - for standard input.

Exit codes:
  0  fine
  1  a check failed
  2  bad usage, or unreadable input
  3  the input was incomplete; everything readable was used";

#[derive(Subcommand)]
enum Command {
    Report(Redacting<report::Args>),
    Record(Redacting<record::Args>),
    Print(Redacting<print::Args>),
    Summary(summary::Args),
    Metadata(metadata::Args),
    Chunks(chunks::Args),
    Query(Redacting<query::Args>),
    View(Redacting<view::Args>),
    Locks(Redacting<locks::Args>),
    Convert(Redacting<convert::Args>),
    Diff(Redacting<diff::Args>),
    #[cfg(unix)]
    Bench(Redacting<bench::Args>),
    Check(Redacting<check::Args>),
    Snapshot(Redacting<snapshot::Args>),
    Scrub(Redacting<rewrite::scrub::Args>),
    Merge(Redacting<rewrite::merge::Args>),
    Assemble(Redacting<rewrite::assemble::Args>),
    Disassemble(Redacting<rewrite::disassemble::Args>),
    Repair(Redacting<rewrite::repair::Args>),
    Symbolize(Redacting<rewrite::symbolize::Args>),
    Validate(rewrite::validate::Args),
    Dump(Redacting<rewrite::dump::Args>),
    Encode(rewrite::encode::Args),
    Completions(generate::Completions),
    Man(generate::Man),
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    Skill(generate::Skill),
    Schema(generate::Schema),
}

fn main() -> ExitCode {
    let arguments = wildcards::expand(std::env::args_os().collect(), Cli::command);
    let errors = Errors::as_asked_for(&arguments);
    let cli: Cli = help::parse(arguments, errors);
    signals::install();
    allocator::keep_freed_blocks();
    let mut context = Context::new(cli.jobs);
    let outcome = match cli.command {
        Command::Report(args) => args.run(&mut context, report::Args::run),
        Command::Record(args) => args.run(&mut context, record::Args::run),
        Command::Print(args) => args.run(&mut context, print::Args::run),
        Command::Summary(args) => args.run(&mut context),
        Command::Metadata(args) => args.run(&mut context),
        Command::Chunks(args) => args.run(&mut context),
        Command::Snapshot(args) => args.run(&mut context, snapshot::Args::run),
        Command::Query(args) => args.run(&mut context, query::Args::run),
        Command::View(args) => args.run(&mut context, view::Args::run),
        Command::Locks(args) => args.run(&mut context, locks::Args::run),
        Command::Convert(args) => args.run(&mut context, convert::Args::run),
        Command::Diff(args) => args.run(&mut context, diff::Args::run),
        #[cfg(unix)]
        Command::Bench(args) => args.run(&mut context, bench::Args::run),
        Command::Check(args) => args.run(&mut context, check::Args::run),
        Command::Scrub(args) => args.run(&mut context, rewrite::scrub::Args::run),
        Command::Merge(args) => args.run(&mut context, rewrite::merge::Args::run),
        Command::Assemble(args) => args.run(&mut context, rewrite::assemble::Args::run),
        Command::Disassemble(args) => args.run(&mut context, rewrite::disassemble::Args::run),
        Command::Repair(args) => args.run(&mut context, rewrite::repair::Args::run),
        Command::Symbolize(args) => args.run(&mut context, rewrite::symbolize::Args::run),
        Command::Validate(args) => args.run(&mut context),
        Command::Dump(args) => args.run(&mut context, rewrite::dump::Args::run),
        Command::Encode(args) => args.run(&mut context),
        Command::Completions(args) => args.run(),
        Command::Man(args) => args.run(),
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => args.run(cli.jobs),
        Command::Skill(args) => args.run(),
        Command::Schema(args) => args.run(),
    };
    context.exit(outcome, errors)
}
