//! A report in words.

use std::path::Path;

use super::finding::{Finding, Severity};
use super::{Report, charts, words};
use crate::document::{Align, Document, Item, Phrase, Table};
use crate::input::name_of;
use crate::jvm::gc;
use crate::text::spell::{self, counted};

/// Text and Markdown name this many methods of a finding.
const METHODS_SHOWN: usize = 3;
/// With more kinds unchecked than this, finding nothing says little.
const FEW_UNCHECKED: usize = 7;
/// The commands that read a whole recording, whatever the finding's window is.
const WITHOUT_A_RANGE: [&str; 2] = ["scrub", "convert --profile live"];

impl Report {
    /// A command for a POSIX shell.
    pub(super) fn command(&self, finding: &Finding, files: &[String]) -> String {
        let mut words = Vec::from_iter(["jfrkit"].into_iter().chain(finding.command.split(' ')).map(str::to_owned));
        let takes_a_range = !WITHOUT_A_RANGE.iter().any(|start| finding.command.starts_with(start));
        if let Some(window) = finding.window().filter(|_| takes_a_range) {
            words.extend(["--since".to_owned(), format!("{}s", window.start.floor())]);
            let ends_early = finding.window.as_ref().is_some_and(|window| window.end < self.case.axis.length);
            words.extend(["--until".to_owned(), format!("{}s", window.end.ceil())].into_iter().filter(|_| ends_early));
        }
        let file = |name: &String| if name.starts_with('-') { format!("./{name}") } else { name.clone() };
        words.extend(files.iter().map(file).chain(files.is_empty().then(|| "FILE".to_owned())));
        // The quoter would also quote a list with commas, which no shell reads as anything else.
        let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,".contains(c));
        let quoted =
            |word: &String| shlex::try_quote(word).ok().filter(|_| !is_plain(word)).map_or(word.clone(), Into::into);
        Vec::from_iter(words.iter().map(quoted)).join(" ")
    }

    fn verdict(&self) -> String {
        match self.findings.iter().filter(|finding| finding.severity == Severity::Problem).count() {
            0 => "No problem found".to_owned(),
            problems => counted(problems, "problem"),
        }
    }

    /// Without their folders, for what is passed on.
    pub(super) fn file_names(&self) -> Vec<String> {
        self.files.iter().map(|file| name_of(Path::new(file)).unwrap_or_else(|| file.clone())).collect()
    }

    pub(super) fn title(&self) -> String {
        let names = spell::listed(&self.file_names());
        if names.is_empty() { self.verdict() } else { format!("{} in {names}", self.verdict()) }
    }

    pub(super) fn add_what_ran(&self, document: &mut Document) {
        let (case, axis) = (&self.case, &self.case.axis);
        let mut facts =
            vec![format!("{} from {}", words::seconds(axis.recorded(&axis.whole())), to_the_second(axis.start))];
        let fact = |label: &str, after: &str| case.setup.get(label).map(|value| format!("{value}{after}"));
        facts.extend(fact("JVM", "").map(|jvm| short_jvm(&jvm)));
        facts.extend(fact("garbage collector", "").map(|old| format!("{} collector", gc::common_name(&old))));
        facts.extend(fact("maximum heap size", " heap"));
        facts.extend(case.cpus().map(|cpus| counted(cpus as u64, "CPU")));
        document.sentence(format!("{}. Application: {}.", facts.join(", "), case.application));
        if self.unchecked.iter().map(|it| it.kinds.len()).sum::<usize>() > FEW_UNCHECKED {
            document.sentence("Most kinds of problem could not be checked in this recording.");
        }
    }

    /// What a finding says under its title.
    pub(super) fn details(&self, finding: &Finding, files: &[String]) -> Vec<Item> {
        let mut details = Vec::from_iter(finding.evidence.iter().cloned().map(Item::new));
        details.extend(finding.consequences.iter().map(|title| Item::new(format!("As a result: {title}."))));
        let mut methods = finding.methods.iter().take(METHODS_SHOWN);
        let first = methods.next().map(|first| Phrase::from("Code: ").name(first));
        details.extend(first.map(|first| Item::new(methods.fold(first, |all, method| all.words(", ").name(method)))));
        details.push(Item::new(format!("To do: {}", finding.advice)));
        details.push(Item::new(Phrase::from("More: ").name(self.command(finding, files))));
        details
    }

    pub(super) fn add_limits(&self, document: &mut Document) {
        document.notes("Not checked", &Vec::from_iter(self.unchecked.iter().map(|it| it.sentence())));
        document.notes("Warnings", &self.warnings);
    }

    pub(super) fn document(&self, files: &[String]) -> Document {
        let mut document = Document::default();
        self.add_what_ran(document.title(self.title()));
        let rows = charts::of(&self.case).into_iter().map(|chart| {
            let (line, range) = charts::sparkline(&chart);
            vec![chart.label.into(), Phrase::default().name(line), range.into()]
        });
        let table = Table {
            columns: ["Series", "Over time", "Range"].map(|title| (title, Align::Words)).into(),
            rows: rows.collect(),
        };
        if !table.rows.is_empty() {
            document.gap().table(table);
        }
        for finding in &self.findings {
            let severity = if finding.severity == Severity::Problem { "Problem" } else { "Note" };
            let heading = format!("{severity} ({}), {}: {}", finding.kind, when(finding), finding.title);
            document.gap().heading(heading).list(self.details(finding, files));
        }
        self.add_limits(&mut document);
        document
    }
}

fn when(finding: &Finding) -> String {
    let moment =
        |seconds: f64| if seconds < 60.0 { format!("{} s", spell::fixed(seconds, 1)) } else { words::seconds(seconds) };
    finding
        .window()
        .map_or("throughout".to_owned(), |window| format!("{} to {}", moment(window.start), moment(window.end)))
}

/// `JDK 21.0.2` from `OpenJDK 64-Bit Server VM (21.0.2+13) for linux-amd64 JRE (21.0.2+13)`.
fn short_jvm(description: &str) -> String {
    let version = description.rsplit_once("JRE (").and_then(|(_, rest)| rest.split([')', '+', '-']).next());
    version.map_or(description.to_owned(), |version| format!("JDK {version}"))
}

/// `2026-12-25 19:17:46 UTC`.
fn to_the_second(unix_nanos: i128) -> String {
    let exact = spell::rfc3339(unix_nanos);
    format!("{} UTC", exact.split(['.', 'Z']).next().unwrap_or(&exact).replace('T', " "))
}
