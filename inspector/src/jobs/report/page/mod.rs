//! A report as one page, with charts, lanes of threads and flame graphs on one time axis.

mod cards;
mod graphs;
mod lanes;

use std::io::{self, Write};

use self::graphs::Graphs;
use self::lanes::Roll;
use super::{Report, charts, time_table};
use crate::output::document::Document;
use crate::output::page::timeline::{self, Timeline};

impl Report {
    /// The charts and graphs are of the leading process.
    pub(super) fn write_page(&self, out: &mut dyn Write) -> io::Result<()> {
        let (diagnosis, case) = (self.leading(), &self.leading().case);
        let (findings, roll) = (Vec::from_iter(self.findings_of(diagnosis)), Roll::new(case));
        let (graphs, charts) = (Graphs::new(case, &roll, &findings), charts::for_a_page(case, &findings));
        let marks = findings.iter().map(|finding| cards::mark(diagnosis, finding, &graphs, &charts)).collect();
        let timeline = Timeline {
            start: case.axis.start,
            step: case.axis.step,
            length: case.axis.length,
            charts,
            pauses: charts::pauses(case),
            lanes: roll.lanes,
            marks,
            frames: &graphs.frames,
            is_application: &|frame| case.application.holds(frame),
            profiles: graphs.profiles,
        };
        let [mut above, mut accounts, mut below] = <[Document; 3]>::default();
        self.add_overview(&mut above);
        self.add_heading(diagnosis, &mut above);
        diagnosis.add_what_ran(&mut above);
        diagnosis.add_what_was_checked(&mut above);
        time_table::add(&self.accounts_of(diagnosis), &mut accounts);
        self.baseline.iter().for_each(|baseline| baseline.add_to(&mut below));
        diagnosis.add_unchecked(&mut below);
        self.told_in_full().skip(1).for_each(|other| self.add_diagnosis(other, false, &mut below));
        below.notes("Warnings", &self.warnings);
        timeline::write_page(&self.title(), &above, timeline, [&accounts, &below], out)
    }
}
