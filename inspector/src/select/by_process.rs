//! An analysis of each process by itself.

use std::collections::BTreeMap;

use super::{Analysis, Input, Part};
use crate::error::Result;
use crate::jvm::process::{Processes, Provenance};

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
