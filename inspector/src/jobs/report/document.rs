//! A report in words.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::Finding;
use super::rules::RULES;
use super::{Diagnosis, Report, charts, time_table, words};
use crate::jvm::waits::THREAD_DUMP;
use crate::model::accounts::State;
use crate::output::document::{Align, Document, Grid, Item, Phrase};
use crate::text::spell::{self, counted};

/// Text and Markdown name this many methods of a finding.
const METHODS_SHOWN: usize = 3;
/// With more kinds unchecked than this, finding nothing says little.
const FEW_UNCHECKED: usize = 7;

fn verdict<'f>(findings: impl Iterator<Item = &'f Finding>) -> String {
    match findings.filter(|finding| finding.is_problem()).count() {
        0 => "No problem found".to_owned(),
        problems => counted(problems, "problem"),
    }
}

impl Diagnosis {
    /// As in `app.jfr (process 4242)`.
    fn label(&self) -> String {
        let process = self.case.facts.pid.map(|pid| format!("process {pid}"));
        match (spell::listed(&self.file_names()), process) {
            (names, Some(process)) if !names.is_empty() => format!("{names} ({process})"),
            (names, None) if !names.is_empty() => names,
            (_, process) => {
                process.unwrap_or_else(|| format!("the process from {}", to_the_second(self.case.origin())))
            }
        }
    }

    fn length(&self) -> String {
        match self.case.coverage.has_only_dumps() {
            true => counted(self.case.coverage.types[THREAD_DUMP].count, "thread dump"),
            false => words::seconds(self.case.axis.recorded(&self.case.axis.whole())),
        }
    }

    pub(super) fn add_what_ran(&self, document: &mut Document) {
        let case = &self.case;
        let mut facts = vec![format!("{} from {}", self.length(), to_the_second(case.axis.start))];
        let fact = |label: &str, after: &str| case.facts.setup.get(label).map(|value| format!("{value}{after}"));
        facts.extend(fact("JVM", "").map(|jvm| words::short_jvm(&jvm)));
        facts.extend(fact("garbage collector", "").map(|_| format!("{} collector", case.collector())));
        facts.extend(fact("maximum heap size", " heap"));
        facts.extend(case.cpus().map(|cpus| counted(cpus as u64, "CPU")));
        document.sentence(format!("{}. Application: {}.", facts.join(", "), case.application));
        if self.unchecked.iter().map(|it| it.kinds.len()).sum::<usize>() > FEW_UNCHECKED {
            document.sentence("Most kinds of problem could not be checked in this recording.");
        }
    }

    pub(super) fn add_what_was_checked(&self, document: &mut Document) {
        let is_checked = |kind: &&str| self.unchecked.iter().all(|it| !it.kinds.contains(kind));
        let kinds = BTreeSet::from_iter(RULES.iter().map(|rule| rule.kind));
        let (checked, unchecked): (Vec<_>, Vec<_>) = kinds.into_iter().partition(is_checked);
        for (kinds, label, after) in
            [(checked, "Checked", ""), (unchecked, "Not checked", "; the end of the page says why")]
        {
            if !kinds.is_empty() {
                document
                    .sentence(Phrase::default().badge("kinds", label).words(format!(": {}{after}.", kinds.join(", "))));
            }
        }
    }

    fn add_series(&self, document: &mut Document) {
        let rows = Vec::from_iter(charts::of(&self.case).into_iter().map(|chart| {
            let (line, range) = charts::sparkline(&chart);
            vec![chart.label.into(), Phrase::default().name(line), range.into()]
        }));
        let columns = ["Series", "Over time", "Range"].map(|title| (title, Align::Words)).into();
        if !rows.is_empty() {
            document.gap().table(Grid { columns, rows });
        }
    }

    /// What a finding says under its title.
    pub(super) fn details(&self, finding: &Finding, with_folders: bool) -> Vec<Item> {
        let mut details = Vec::from_iter(finding.sentences.iter().cloned().map(Item::new));
        details.extend(finding.consequences.iter().map(|title| Item::new(format!("As a result: {title}."))));
        for (label, methods) in [("Code: ", &finding.methods), ("Via: ", &finding.via)] {
            let mut methods = methods.iter().take(METHODS_SHOWN);
            let first = methods.next().map(|first| Phrase::from(label).name(first));
            details.extend(first.map(|first| Item::new(methods.fold(first, |all, it| all.words(", ").name(it)))));
        }
        details.push(Item::new(format!("To do: {}", finding.advice)));
        let command = if with_folders { finding.command.clone() } else { self.command(finding, &self.file_names()) };
        details.push(Item::new(Phrase::from("More: ").name(command)));
        details
    }

    pub(super) fn add_unchecked(&self, document: &mut Document) {
        let sentences = self.unchecked.iter().map(|it| format!("{}: {}", it.kinds.join(", "), it.reason));
        let command = self.unchecked.iter().find_map(|it| it.command.as_ref());
        let recording = command.map(|command| format!("To check what a recording can show, run `{command}`."));
        document.notes("Not checked", &Vec::from_iter(sentences.chain(recording)));
    }
}

impl Report {
    pub(super) fn title(&self) -> String {
        let (verdict, names) = (verdict(self.findings.iter()), spell::listed(&self.leading().file_names()));
        let with_problems = self.diagnoses.iter().filter(|it| self.has_problem_in(it)).count();
        match (self.diagnoses.len(), with_problems) {
            (1, _) if names.is_empty() => verdict,
            (1, _) => format!("{verdict} in {names}"),
            (all, 0) => format!("{verdict} in {all} processes"),
            (all, some) => format!("{verdict} in {some} of {all} processes"),
        }
    }

    /// The filter, and a row for each of several processes.
    pub(super) fn add_overview(&self, document: &mut Document) {
        if !self.filter.is_empty() {
            document.sentence(self.filter.phrase("Only ".into()).words("."));
        }
        let row = |diagnosis: &Diagnosis| {
            let problems = self.findings_of(diagnosis).filter(|it| it.is_problem());
            let kinds = Vec::from_iter(problems.map(|finding| finding.kind)).join(", ");
            let busiest = self.accounts_of(diagnosis).into_iter().find_map(|account| {
                let busy = words::percent(account.seconds_where(State::is_busy) / account.seconds_where(|_| true));
                Some(Phrase::default().name(account.group.clone()?).words(format!(", {busy} busy")))
            });
            let problems = if kinds.is_empty() { "none".to_owned() } else { kinds };
            vec![
                Phrase::default().name(diagnosis.label()),
                diagnosis.length().into(),
                problems.into(),
                busiest.unwrap_or_default(),
            ]
        };
        if self.diagnoses.len() > 1 {
            let columns =
                ["Process", "Recorded", "Problems", "Busiest threads"].map(|title| (title, Align::Words)).into();
            self.odd_ones().into_iter().for_each(|sentence| _ = document.sentence(sentence));
            document.gap().table(Grid { columns, rows: self.diagnoses.iter().map(row).collect() });
        }
    }

    /// A sentence for each kind of problem that only one of several processes has.
    fn odd_ones(&self) -> Vec<Phrase> {
        let mut having = BTreeMap::<&str, BTreeSet<usize>>::new();
        self.findings
            .iter()
            .filter(|it| it.is_problem())
            .for_each(|it| _ = having.entry(it.kind).or_default().insert(it.process));
        let odd = having.into_iter().filter(|(_, processes)| processes.len() == 1);
        let sentence = |(kind, processes): (&str, BTreeSet<usize>)| {
            let label = Phrase::from("Only ").name(self.diagnoses[*processes.first()?].label());
            Some(label.words(format!(" has a problem of the kind {kind}.")))
        };
        odd.filter_map(sentence).collect()
    }

    /// Of several processes, says which one follows.
    pub(super) fn add_heading(&self, diagnosis: &Diagnosis, document: &mut Document) {
        if self.diagnoses.len() > 1 {
            let verdict = verdict(self.findings_of(diagnosis));
            document.gap().title(Phrase::from(format!("{verdict} in ")).name(diagnosis.label()));
        }
    }

    pub(super) fn add_diagnosis(&self, diagnosis: &Diagnosis, with_folders: bool, document: &mut Document) {
        self.add_heading(diagnosis, document);
        diagnosis.add_what_ran(document);
        diagnosis.add_series(document);
        for finding in self.findings_of(diagnosis) {
            let severity = if finding.is_problem() { "Problem" } else { "Note" };
            let heading =
                format!("{severity} ({}), {}: {}", finding.kind, words::when(&finding.episodes), finding.title);
            document.gap().heading(heading).list(diagnosis.details(finding, with_folders));
        }
        if !diagnosis.case.coverage.has_only_dumps() {
            time_table::add(&self.accounts_of(diagnosis), document);
        }
        self.baseline
            .iter()
            .filter(|_| diagnosis.position == self.leading().position)
            .for_each(|it| it.add_to(document));
        diagnosis.add_unchecked(document);
    }

    /// Those that are told in full: the leading one, and the others with a problem.
    pub(super) fn told_in_full(&self) -> impl Iterator<Item = &Diagnosis> {
        self.diagnoses.iter().filter(|it| it.position == self.leading().position || self.has_problem_in(it))
    }

    pub(super) fn document(&self, with_folders: bool) -> Document {
        let mut document = Document::default();
        self.add_overview(document.title(self.title()));
        self.told_in_full().for_each(|diagnosis| self.add_diagnosis(diagnosis, with_folders, &mut document));
        document.notes("Warnings", &self.warnings);
        document
    }
}

/// `2026-12-25 19:17:46 UTC`.
fn to_the_second(unix_nanos: i128) -> String {
    let exact = spell::rfc3339(unix_nanos);
    format!("{} UTC", exact.split(['.', 'Z']).next().unwrap_or(&exact).replace('T', " "))
}
