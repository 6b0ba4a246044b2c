//! Expands `*.jfr`, which the shells of Windows leave to the program.
//!
//! Only paths are expanded. PowerShell passes `--events 'shop.*'` without its quotes, and that must not become `shop.jfr`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Command;
use glob::{MatchOptions, Pattern};

/// A pattern that matches nothing stays, and is reported as a file that is missing.
pub(crate) fn expand(arguments: Vec<OsString>, command: impl FnOnce() -> Command) -> Vec<OsString> {
    if !arguments.iter().any(|argument| as_pattern(argument).is_some()) {
        return arguments;
    }
    let paths = input_paths(&arguments, command());
    let expanded = |argument: OsString| {
        let is_a_path = paths.iter().any(|path| *path == argument);
        let files = as_pattern(&argument).filter(|_| is_a_path).map(matching).unwrap_or_default();
        if files.is_empty() { vec![argument] } else { files }
    };
    arguments.into_iter().flat_map(expanded).collect()
}

fn as_pattern(argument: &OsString) -> Option<&str> {
    argument.to_str().filter(|text| text.contains(['*', '?']) && !Path::new(text).exists())
}

fn input_paths(arguments: &[OsString], command: Command) -> Vec<PathBuf> {
    // Until it is expanded, one pattern may stand where two files are needed.
    let Ok(matches) = command.ignore_errors(true).try_get_matches_from(arguments) else { return Vec::new() };
    let Some((_, matches)) = matches.subcommand() else { return Vec::new() };
    let ids = matches.ids().map(clap::Id::as_str).filter(|&id| id != "output");
    ids.filter_map(|id| matches.try_get_many::<PathBuf>(id).ok()?).flatten().cloned().collect()
}

/// In alphabetical order. Brackets are no wildcards on Windows.
fn matching(pattern: &str) -> Vec<OsString> {
    let pattern = pattern.replace('[', &Pattern::escape("["));
    let options =
        MatchOptions { case_sensitive: !cfg!(windows), require_literal_leading_dot: true, ..MatchOptions::new() };
    glob::glob_with(&pattern, options).into_iter().flatten().flatten().map(OsString::from).collect()
}
