//! Runs the commands that the manual shows.

use std::path::{Path, PathBuf};
use std::process::Command;

use jfrkit_fixtures::recording;

use crate::support::{Scratch, jfrkit};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain(["README.md", "CONTRIBUTING.md", "inspector/skills/jfrkit/SKILL.md"].map(|name| root.join(name)))
        .collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// The `sh` blocks of a page run in turn, in a folder with `recording.jfr` and the TOML files that the page names.
#[test]
fn every_shell_block_runs() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_jfrkit")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut scripts = 0;
    for page in pages() {
        let (text, scratch) = (std::fs::read_to_string(&page).unwrap(), Scratch::new());
        let sample = if page.ends_with("views.md") { "stuck-jdk25.jfr" } else { "shop-jdk25.jfr" };
        scratch.file("recording.jfr", std::fs::read(recording(sample)).unwrap());
        for (language, block) in blocks(&text) {
            let name =
                block.lines().next().and_then(|first| first.strip_prefix("# ")).filter(|name| name.ends_with(".toml"));
            if let ("toml", Some(name)) = (language, name) {
                scratch.file(name, block);
            } else if language == "sh" {
                let mut shell = Command::new("bash");
                let output =
                    shell.args(["-eu", "-c", block]).env("PATH", &path).current_dir(scratch.path("")).output().unwrap();
                assert!(output.status.success(), "{page:?}:\n{block}\n{}", String::from_utf8_lossy(&output.stderr));
                scripts += 1;
            }
        }
    }
    assert!(scripts >= 19, "only {scripts} blocks were found");
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            let slug = |heading: &str| {
                heading.trim_start_matches(['#', ' ']).to_lowercase().replace([',', '`'], "").replace(' ', "-")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_heading(), "{page:?}: {link}");
        }
    }
}

#[test]
fn every_command_has_examples_a_man_page_and_a_place_in_the_manual() {
    let (help, scratch) = (jfrkit!("--help").ok(), Scratch::new());
    let groups = help.split("Options:\n").next().unwrap().lines().filter(|line| line.starts_with("  "));
    let commands: Vec<_> = groups.clone().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(commands.len(), 28);
    let purposes: std::collections::BTreeSet<_> =
        groups.filter_map(|line| Some(line.trim().split_once(' ')?.1.trim())).collect();
    assert_eq!(purposes.len(), commands.len(), "each says what it alone does");
    jfrkit!("man", "-o", scratch.path("man1")).ok();
    assert_eq!(scratch.path("man1").read_dir().unwrap().count(), 1 + commands.len(), "each command is in a group");
    let (completions, manual) = (jfrkit!("completions", "fish").ok(), include_str!("../../../docs/commands.md"));
    for command in commands {
        assert!(jfrkit!(command, "--help").ok().contains(&format!("Examples:\n  jfrkit {command} ")), "{command}");
        assert!(scratch.path(&format!("man1/jfrkit-{command}.1")).exists(), "{command}");
        assert!(
            completions.contains(&format!("\"{command}\"")) && manual.contains(&format!("`{command}`")),
            "{command}"
        );
    }
}
