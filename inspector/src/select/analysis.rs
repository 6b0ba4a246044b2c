//! The one pass over an input. Analyses in a tuple are an analysis too, so any set of them shares a read.

use super::{Input, Part};
use crate::error::Result;

/// A question that is answered for each chunk alone, on any thread, and then for all of them in order.
pub(crate) trait Analysis: Sync {
    /// What one chunk gives.
    type Piece: Send;
    /// What the chunks so far have given.
    type Total: Default + Send;
    type Output;

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece>;

    fn merge(&self, total: &mut Self::Total, later: Self::Piece);

    /// `input` takes warnings.
    fn finish(&self, total: Self::Total, input: &Input) -> Self::Output;
}

/// An analysis whose chunks each give what all of them together do.
pub(crate) trait Gather: Sync {
    type Found: Default + Send;

    fn read(&self, part: &Part<'_>) -> Self::Found;

    fn merge(&self, total: &mut Self::Found, later: Self::Found);
}

impl<G: Gather> Analysis for G {
    type Piece = G::Found;
    type Total = G::Found;
    type Output = G::Found;

    fn read(&self, part: &Part<'_>) -> Result<G::Found> {
        Ok(Gather::read(self, part))
    }

    fn merge(&self, total: &mut G::Found, later: G::Found) {
        Gather::merge(self, total, later);
    }

    fn finish(&self, total: G::Found, _: &Input) -> G::Found {
        total
    }
}

impl Input {
    pub(crate) fn analyse<A: Analysis>(&mut self, analysis: A) -> Result<A::Output> {
        self.analyse_beside(analysis, |_| Ok(()), Ok)
    }

    /// Runs `analysis` beside a job that streams: `work` runs on several chunks at once, and `sink` gets the results in
    /// the order of the chunks.
    pub(crate) fn analyse_beside<A: Analysis, R: Send>(
        &mut self,
        analysis: A,
        work: impl Fn(&Part<'_>) -> Result<R> + Sync,
        sink: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<A::Output> {
        self.analyse_beside_emitting(analysis, |part, _| work(part), sink)
    }

    /// The same for `work` that can emit results before its last.
    pub(crate) fn analyse_beside_emitting<A: Analysis, R: Send>(
        &mut self,
        analysis: A,
        work: impl Fn(&Part<'_>, &mut dyn FnMut(R) -> Result<()>) -> Result<R> + Sync,
        mut sink: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<A::Output> {
        let mut total = A::Total::default();
        self.map_chunks(
            |part, emit| Ok((Some(analysis.read(part)?), work(part, &mut |early| emit((None, early)))?)),
            |(piece, result)| {
                piece.into_iter().for_each(|piece| analysis.merge(&mut total, piece));
                sink(result)
            },
        )?;
        Ok(analysis.finish(total, self))
    }
}

macro_rules! tuple_of_analyses {
    ($($member:ident $index:tt),*) => {
        impl<$($member: Analysis),*> Analysis for ($($member,)*) {
            type Piece = ($($member::Piece,)*);
            type Total = ($($member::Total,)*);
            type Output = ($($member::Output,)*);

            fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
                Ok(($(self.$index.read(part)?,)*))
            }

            fn merge(&self, total: &mut Self::Total, later: Self::Piece) {
                $(self.$index.merge(&mut total.$index, later.$index);)*
            }

            fn finish(&self, total: Self::Total, input: &Input) -> Self::Output {
                ($(self.$index.finish(total.$index, input),)*)
            }
        }
    };
}
tuple_of_analyses!(A 0, B 1);
tuple_of_analyses!(A 0, B 1, C 2);
tuple_of_analyses!(A 0, B 1, C 2, D 3);
tuple_of_analyses!(A 0, B 1, C 2, D 3, E 4);

/// An analysis that a job needs only with some options.
impl<A: Analysis> Analysis for Option<A> {
    type Piece = Option<A::Piece>;
    type Total = A::Total;
    type Output = Option<A::Output>;

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
        self.as_ref().map(|analysis| analysis.read(part)).transpose()
    }

    fn merge(&self, total: &mut Self::Total, later: Self::Piece) {
        if let (Some(analysis), Some(later)) = (self, later) {
            analysis.merge(total, later);
        }
    }

    fn finish(&self, total: Self::Total, input: &Input) -> Self::Output {
        self.as_ref().map(|analysis| analysis.finish(total, input))
    }
}
