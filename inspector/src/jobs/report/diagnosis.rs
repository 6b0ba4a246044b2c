//! The diagnosis of one process, and how its findings name their time and their files.

use std::path::Path;

use super::case::Case;
use super::finding::Finding;
use super::unchecked::{self, Unchecked};
use crate::model::signal::Times;
use crate::output::document::Phrase;
use crate::select::name_of;
use crate::text::spell;

/// The commands that read a whole recording, whatever the finding's time is.
const WITHOUT_A_RANGE: [&str; 2] = ["scrub", "convert --profile live"];

pub(super) struct Diagnosis {
    pub(super) position: usize,
    pub(super) case: Case,
    pub(super) unchecked: Vec<Unchecked>,
    pub(super) paths: Vec<String>,
    /// Whether seconds from the start of a file are seconds from the start of the process's first recording.
    starts_with_its_file: bool,
}

impl Diagnosis {
    pub(super) fn new(position: usize, case: Case, shares_a_file: bool) -> Self {
        let paths = Vec::from_iter(case.facts.paths.iter().map(|path| path.to_string()));
        let starts_with_its_file = paths.len() <= 1 && !shares_a_file;
        Self { position, unchecked: unchecked::find(&case), case, paths, starts_with_its_file }
    }

    /// Without their folders, for what is passed on.
    pub(super) fn file_names(&self) -> Vec<String> {
        self.paths.iter().map(|path| name_of(Path::new(path)).unwrap_or_else(|| path.clone())).collect()
    }

    /// The seconds from the start of its first recording to that of its axis.
    fn offset(&self) -> f64 {
        -self.case.axis.seconds(self.case.origin())
    }

    /// Fills in what a rule does not know.
    pub(super) fn complete(&self, finding: Finding) -> Finding {
        let rounded = |seconds: f64| ((seconds + self.offset()) * 1e3).round() / 1e3;
        let finding = Finding {
            from: finding.times.as_ref().map(|times| rounded(times.hull().start)),
            to: finding.times.as_ref().map(|times| rounded(times.hull().end)),
            episodes: finding.times.iter().flat_map(Times::spans).map(|it| [it.start, it.end].map(rounded)).collect(),
            evidence: finding.sentences.iter().map(Phrase::to_text).collect(),
            process: self.position,
            recordings: self.paths.clone(),
            ..finding
        };
        Finding { command: self.command(&finding, &self.paths), ..finding }
    }

    /// A command for a POSIX shell. It shows the longest episode.
    pub(super) fn command(&self, finding: &Finding, files: &[String]) -> String {
        let mut words = Vec::from_iter(["jfrkit"].into_iter().chain(finding.arguments.split(' ')).map(str::to_owned));
        let moment = |seconds: f64| match self.starts_with_its_file {
            true => format!("{seconds}s"),
            false => spell::rfc3339(self.case.origin() + (seconds * 1e9) as i128),
        };
        if !WITHOUT_A_RANGE.iter().any(|start| finding.arguments.starts_with(start)) {
            let (longest, offset) = (finding.times.as_ref().map(Times::longest), self.offset());
            let range = [
                ("--since", longest.as_ref().map(|it| (it.start + offset).floor().max(0.0))),
                ("--until", longest.filter(|it| it.end < self.case.axis.length).map(|it| (it.end + offset).ceil())),
            ];
            words.extend(range.into_iter().filter_map(|(option, at)| Some([option.to_owned(), moment(at?)])).flatten());
        }
        let file = |name: &String| if name.starts_with('-') { format!("./{name}") } else { name.clone() };
        words.extend(files.iter().map(file).chain(files.is_empty().then(|| "FILE".to_owned())));
        // The quoter would also quote a list with commas, which no shell reads as anything else.
        let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,".contains(c));
        let quoted =
            |word: &String| shlex::try_quote(word).ok().filter(|_| !is_plain(word)).map_or(word.clone(), Into::into);
        Vec::from_iter(words.iter().map(quoted)).join(" ")
    }
}
