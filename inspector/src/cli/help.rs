//! What a newcomer meets first: the list of commands, and a recording given where a command belongs.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{Command, Parser};
use jfrkit::terminal_safe_line;

use crate::errors::Errors;

const TASKS: [(&str, &[&str]); 7] = [
    ("Find out what happened", &["report", "record", "query", "view", "locks"]),
    ("Print or convert", &["print", "convert", "summary", "metadata", "chunks"]),
    ("Check in CI", &["bench", "diff", "check", "snapshot"]),
    ("Share or mend", &["scrub", "repair", "validate", "symbolize"]),
    ("Join, split or edit", &["merge", "assemble", "disassemble", "dump", "encode"]),
    ("Work with agents and programs", &["mcp", "skill", "schema"]),
    ("Set up the shell", &["completions", "man"]),
];

/// Ends the process on a mistake, and after `--help`.
pub(crate) fn parse<Cli: Parser>(arguments: Vec<OsString>, errors: Errors) -> Cli {
    let command = Cli::command();
    let template = template(&command);
    let mut command = command.help_template(template);
    let parsed = command.try_get_matches_from_mut(arguments).and_then(|matches| Cli::from_arg_matches(&matches));
    parsed.unwrap_or_else(|error| match error.get(ContextKind::InvalidSubcommand).map(ToString::to_string) {
        _ if errors == Errors::Json && error.use_stderr() => {
            errors.tell(&jfrkit::Error::new(error.to_string().trim_start_matches("error: ").trim_end()));
            std::process::exit(error.exit_code())
        }
        Some(word) if error.kind() == ErrorKind::InvalidSubcommand && is_a_recording(&word) => {
            let file = terminal_safe_line(&word);
            let quoted = if file.contains(' ') { format!("\"{file}\"") } else { file.into_owned() };
            let advice = format!(
                "a command must come first. To see what is wrong in the recording, run\n\n  jfrkit report {quoted}"
            );
            command.error(ErrorKind::InvalidSubcommand, advice).exit()
        }
        _ => error.exit(),
    })
}

fn is_a_recording(word: &str) -> bool {
    word.to_lowercase().contains(".jfr") || Path::new(word).exists()
}

/// clap can list commands under one heading only.
fn template(command: &Command) -> String {
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let width = command.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (task, names) in TASKS {
        template += &format!("\n{heading}{task}:{heading:#}\n");
        for (name, about) in names.iter().filter_map(|&name| Some((name, command.find_subcommand(name)?.get_about()?)))
        {
            template += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
    }
    template + &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}")
}
