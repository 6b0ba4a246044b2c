//! Says what is wrong in a recording, when it was, which code did it, and where the time went.
//!
//! ```
//! use jfrkit::report::Report;
//! use jfrkit::{Format, Input, Output};
//!
//! # let path = jfrkit_fixtures::recording("stuck-jdk25.jfr");
//! let report = Report::read(&mut Input::open(path))?;
//! assert!(report.has_problem());
//! assert_eq!(report.findings()[0].kind, "deadlock");
//! report.write(Format::Text, std::io::stdout())?;
//! # Ok::<(), jfrkit::Error>(())
//! ```

// one pass ──> a case for each process ──rules──> findings ──links──> one for each fault ──> document, json, page
mod advice;
mod baseline;
mod blame;
mod case;
mod charts;
mod diagnosis;
mod document;
mod finding;
mod growth;
mod harm;
mod json;
mod links;
mod load;
mod mechanism;
mod page;
mod pools;
mod queues;
mod rules;
mod sighting;
mod time_table;
mod unchecked;
mod words;
mod work;

use std::fmt;
use std::io::Write;

use foldhash::HashMap;

use self::baseline::Baseline;
use self::case::Case;
use self::diagnosis::Diagnosis;
pub use self::finding::{Finding, Severity};
use crate::error::{Error, ErrorKind, Result};
pub use crate::model::accounts::{Account, Site, State};
use crate::model::process::{Process, read_processes};
use crate::output::{Format, Output, Writes};
use crate::select::{Input, Selected};
use crate::text::spell;

/// The diagnosis of each process in some recordings.
pub struct Report {
    /// There is at least one.
    diagnoses: Vec<Diagnosis>,
    findings: Vec<Finding>,
    accounts: Vec<Account>,
    baseline: Option<Baseline>,
    filter: Selected,
    warnings: Vec<String>,
}

impl Report {
    /// Reads the input once, in memory that does not grow with its length.
    pub fn read(input: &mut Input) -> Result<Self> {
        let filter = Selected::of(std::slice::from_ref(input)).without_names();
        let mut processes = read_processes(input)?;
        if processes.iter().any(|process| process.facts.recorded.nanos() > 0) {
            processes.retain(|process| process.facts.recorded.nanos() > 0);
        }
        if let Some(cause) = input.remarks.missed_range().or(processes.is_empty().then(|| "there is no chunk".into())) {
            return Err(Error::of_kind(ErrorKind::NoEvents, cause));
        }
        let has_nothing = |it: &Process| {
            // Those of thread dumps are there whatever the filter says.
            let mut threads = it.activities.stacks.threads.values().iter();
            let is_named = threads.any(|thread| input.chosen().accepts_thread_named(Some(&thread.name)));
            !is_named && !it.facts.has_chosen_threads
        };
        if input.chosen().chooses_threads() && processes.iter().all(has_nothing) {
            let cause = "no event is of a thread that matches; a report without --thread names the groups";
            return Err(Error::of_kind(ErrorKind::NoEvents, cause));
        }
        let mut in_file = HashMap::<_, usize>::default();
        processes.iter().for_each(|it| *in_file.entry(it.facts.paths.first().cloned()).or_default() += 1);
        let (mut diagnoses, mut findings, mut accounts) = (Vec::new(), Vec::new(), Vec::new());
        for (position, mut process) in processes.into_iter().enumerate() {
            process.accounts.iter_mut().for_each(|account| account.process = position);
            accounts.extend(process.accounts.iter().cloned());
            let shares_a_file = in_file[&process.facts.paths.first().cloned()] > 1;
            let diagnosis = Diagnosis::new(position, Case::of_process(process), shares_a_file);
            diagnosis.case.lack_of_names().into_iter().for_each(|warning| input.warn(warning));
            findings.extend(links::find_and_link(&diagnosis.case).into_iter().map(|it| diagnosis.complete(it)));
            diagnoses.push(diagnosis);
        }
        findings.sort_by_key(|finding| finding.severity);
        Ok(Self { diagnoses, findings, accounts, baseline: None, filter, warnings: input.remarks_for_output() })
    }

    /// Adds what changed since the recordings of `baseline`, which may differ in length, traffic and JDK.
    #[must_use]
    pub fn with_baseline(self, baseline: &Self) -> Self {
        Self { baseline: Some(Baseline::new(baseline, &self)), ..self }
    }

    /// The problems and then the notes, those of each process by the time that they lost.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// For each process, its groups of threads and then its routes, each the busiest first.
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    /// Whether any finding is a [problem](Severity::Problem).
    pub fn has_problem(&self) -> bool {
        self.findings.iter().any(Finding::is_problem)
    }

    /// The first process with a problem, or else the first.
    fn leading(&self) -> &Diagnosis {
        &self.diagnoses[self.findings.iter().find(|it| it.is_problem()).map_or(0, |it| it.process)]
    }

    fn findings_of(&self, diagnosis: &Diagnosis) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.process == diagnosis.position)
    }

    fn has_problem_in(&self, diagnosis: &Diagnosis) -> bool {
        self.findings_of(diagnosis).any(Finding::is_problem)
    }

    fn accounts_of(&self, diagnosis: &Diagnosis) -> Vec<&Account> {
        self.accounts.iter().filter(|account| account.process == diagnosis.position).collect()
    }
}

impl Writes for Report {
    const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Markdown, Format::Html];
}

impl Output for Report {
    fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        match format {
            Format::Text => Ok(out.write_all(self.document(true).to_text().as_bytes())?),
            Format::Markdown => Ok(out.write_all(self.document(false).to_markdown().as_bytes())?),
            Format::Json => spell::write_json_report(out, &self.to_json()),
            Format::Html => Ok(self.write_page(&mut out)?),
            _ => Err(format.refusal::<Self>()),
        }
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").field("findings", &self.findings).finish_non_exhaustive()
    }
}
