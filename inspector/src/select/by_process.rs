//! An analysis of each process, or each program, by itself.

use std::collections::BTreeMap;

use super::{Analysis, Input, Part};
use crate::error::Result;
use crate::jvm::process::{Processes, Provenance, program};

/// Its outputs are in the order in which the processes first come.
pub(crate) struct ByProcess<A>(pub(crate) A);

impl<A: Analysis> Analysis for ByProcess<A> {
    type Piece = (Provenance, A::Piece);
    type Total = (Processes, BTreeMap<usize, A::Total>);
    type Output = Vec<A::Output>;

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
        Ok((Provenance::of(part), self.0.read(part)?))
    }

    fn merge(&self, (processes, totals): &mut Self::Total, (provenance, piece): Self::Piece) {
        if let Some(process) = processes.place(provenance) {
            self.0.merge(totals.entry(process).or_default(), piece);
        }
    }

    fn finish(&self, (_, totals): Self::Total, input: &Input) -> Self::Output {
        totals.into_values().map(|total| self.0.finish(total, input)).collect()
    }
}

/// Adds up the processes that have the same [`program`]. There is at least one output, and they are in the order in which
/// the programs began.
pub(crate) struct ByProgram<A>(pub(crate) A);

#[derive(Default)]
pub(crate) struct Programs<T> {
    processes: Processes,
    names: BTreeMap<usize, String>,
    /// Each with the start of its first chunk.
    totals: BTreeMap<String, (i128, T)>,
}

impl<A: Analysis> Analysis for ByProgram<A> {
    type Piece = (Provenance, String, i128, A::Piece);
    type Total = Programs<A::Total>;
    type Output = Vec<(String, A::Output)>;

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
        Ok((Provenance::of(part), program(part), part.span().start, self.0.read(part)?))
    }

    fn merge(&self, total: &mut Self::Total, (provenance, name, start, piece): Self::Piece) {
        if let Some(process) = total.processes.place(provenance) {
            // A profiler's chunk may not name the program that the JVM's beside it does.
            let known = total.names.entry(process).or_default();
            let name = if name.is_empty() { known.clone() } else { name };
            known.clone_from(&name);
            self.0.merge(&mut total.totals.entry(name).or_insert_with(|| (start, Default::default())).1, piece);
        }
    }

    fn finish(&self, total: Self::Total, input: &Input) -> Self::Output {
        let mut totals = Vec::from_iter(total.totals);
        totals.extend(totals.is_empty().then(Default::default));
        totals.sort_by_key(|(_, (start, _))| *start);
        totals.into_iter().map(|(name, (_, total))| (name, self.0.finish(total, input))).collect()
    }
}
