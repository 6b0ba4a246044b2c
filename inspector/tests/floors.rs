//! Checks that the library's imports point down, and that no job imports another.

use std::fs;
use std::path::Path;

use regex::Regex;

/// From the top. The command is a crate of its own above them, and can use only what the library exports.
const FLOORS: [&str; 14] = [
    "jobs",
    "output",
    "model",
    "select",
    "secrets",
    "walk",
    "jvm",
    "input",
    "text",
    "text_files",
    "files",
    "error",
    "ids",
    "mutex",
];

/// The paths in a file that it must not use. `module` is its own, as in `["jobs", "diff", "run"]`.
fn faults(module: &[&str], source: &str) -> Vec<String> {
    // Tests may use any public item, and comments may link to one.
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let code = Vec::from_iter(code.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
    let floor = |name: &str| FLOORS.iter().position(|floor| *floor == name);
    let own_floor = floor(module[0]).unwrap_or_else(|| panic!("give `{}` its place among the floors", module[0]));
    let is_allowed = |path: &&str| {
        let (climbs, names): (Vec<_>, Vec<_>) = path.split("::").partition(|name| ["crate", "super"].contains(name));
        let kept = if climbs[0] == "crate" { 0 } else { module.len().saturating_sub(climbs.len()) };
        match [&module[..kept], &names].concat()[..] {
            ["jobs", job, ..] => module.starts_with(&["jobs", job]),
            // A name that is no floor's is one of the crate's exports, or a list that may hold anything.
            [name, ..] => floor(name).is_some_and(|floor| floor >= own_floor),
            [] => false,
        }
    };
    let paths = Regex::new(r"\b(crate|super)(::(\w+|\{|\*))+").unwrap();
    paths.find_iter(&code).map(|found| found.as_str()).filter(|path| !is_allowed(path)).map(str::to_owned).collect()
}

fn check(folder: &Path, parent: &[&str], found: &mut Vec<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let module = [parent, if name == "mod" { &[] } else { std::slice::from_ref(&name) }].concat();
        if path.is_dir() && module != ["cli"] {
            check(&path, &module, found);
        } else if path.extension().is_some_and(|it| it == "rs") && !["lib", "tests"].contains(&name) {
            let faults = faults(&module, &fs::read_to_string(&path).unwrap());
            found.extend(faults.iter().map(|fault| format!("{} uses {fault}", path.display())));
        }
    }
}

#[test]
fn imports_point_down_and_no_job_imports_another() {
    let mut found = Vec::new();
    check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut found);
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_way_to_reach_up_or_across_is_seen() {
    let count = |module: &str, source: &str| faults(&Vec::from_iter(module.split("::")), source).len();
    assert_eq!(count("jvm::run", "use crate::input::Loaded; use super::{clock, gc};"), 0);
    assert_eq!(count("jobs::diff::run", "use crate::jobs::diff::code; use crate::model::{code, doing};"), 0);
    assert_eq!(count("jvm::run", "use crate::select::Part; crate::Input::open(); use crate::{text, model};"), 3);
    assert_eq!(
        count("jobs::diff::run", "use crate::jobs::profile::Kind; use super::super::locks; use crate::view;"),
        3
    );
}
