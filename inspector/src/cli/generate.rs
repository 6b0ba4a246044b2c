use std::path::PathBuf;

use clap::CommandFactory;
use jfrkit::{Error, Result};

use crate::Cli;
use crate::output::write_to;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit completions bash > ~/.local/share/bash-completion/completions/jfrkit
  jfrkit completions zsh > ~/.zfunc/_jfrkit
  jfrkit completions fish > ~/.config/fish/completions/jfrkit.fish")]
pub(crate) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Result<()> {
        // Into memory first, as the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "jfrkit", &mut script);
        write_to(None, |out| Ok(out.write_all(&script)?))
    }
}

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit man -o ~/.local/share/man/man1
  jfrkit man | man -l -")]
pub(crate) struct Man {
    /// The folder to write to [default: the main page, on standard output]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

impl Man {
    pub(crate) fn run(self) -> Result<()> {
        let Some(folder) = self.output else {
            return write_to(None, |out| Ok(clap_mangen::Man::new(Cli::command()).render(out)?));
        };
        let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
        written.map_err(|error| Error::io(&folder, error))
    }
}

/// Print the skill that tells a coding agent how to use jfrkit
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit skill > .agents/skills/jfrkit/SKILL.md")]
pub(crate) struct Skill {}

impl Skill {
    pub(crate) fn run(self) -> Result<()> {
        write_to(None, |out| Ok(out.write_all(include_bytes!("../../skills/jfrkit/SKILL.md"))?))
    }
}

/// Print the JSON Schema of a command's JSON
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit schema report > report.schema.json")]
pub(crate) struct Schema {
    /// The command; `bench` writes the same as `diff`
    command: Described,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Described {
    Report,
    Diff,
}

impl Schema {
    pub(crate) fn run(self) -> Result<()> {
        let schema = match self.command {
            Described::Report => jfrkit::report::Report::json_schema(),
            Described::Diff => jfrkit::diff::Comparison::json_schema(),
        };
        write_to(None, |out| Ok(out.write_all(schema.as_bytes())?))
    }
}
