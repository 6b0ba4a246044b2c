//! The rows of a query so far, in the order in which they were first met. They lie end to end, since there can be a million.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::aggregate::State;
use super::{Aggregate, Cell, Plan};

#[derive(Debug, Default)]
pub(crate) struct Groups {
    rows: usize,
    /// A cell for each key column of each row.
    keys: Vec<Cell>,
    /// One for each other column of each row.
    states: Vec<State>,
    /// By column, its place among a row's states, and at the end their number.
    places: Vec<usize>,
    /// The rows, by the hash of their keys.
    index: HashTable<u32>,
    hasher: RandomState,
    /// How many different values the rows' sets have taken in through merging.
    distinct_values: usize,
}

fn reduced(plan: &Plan<'_>) -> impl Iterator<Item = Aggregate> + Clone {
    plan.columns.iter().copied().filter(|&aggregate| aggregate != Aggregate::Key)
}

impl Groups {
    pub(crate) fn len(&self) -> usize {
        self.rows
    }

    pub(crate) fn distinct_values(&self) -> usize {
        self.distinct_values
    }

    fn width(&self) -> usize {
        self.places.last().copied().unwrap_or(0)
    }

    /// `column` is no key.
    #[inline]
    pub(super) fn state(&mut self, row: usize, column: usize) -> &mut State {
        let place = row * self.width() + self.places[column];
        &mut self.states[place]
    }

    /// Finds or adds the row of a key. A new row takes its cells.
    pub(super) fn row(&mut self, plan: &Plan<'_>, key: &mut [Cell]) -> usize {
        if self.places.is_empty() {
            let before = |column| plan.columns[..column].iter().filter(|&&it| it != Aggregate::Key).count();
            self.places = (0..=plan.columns.len()).map(before).collect();
        }
        if !plan.row_per_event {
            let Self { keys, index, hasher, .. } = self;
            let (hash, key_of) = (hasher.hash_one(&*key), |row: &u32| &keys[*row as usize * key.len()..][..key.len()]);
            let entry = index.entry(hash, |row| key_of(row) == key, |row| hasher.hash_one(key_of(row)));
            let row = *entry.or_insert(self.rows as u32).get() as usize;
            if row < self.rows {
                return row;
            }
        }
        self.keys.extend(key.iter_mut().map(std::mem::take));
        self.states.resize(self.states.len() + self.width(), State::Empty);
        self.rows += 1;
        self.rows - 1
    }

    /// Adds the table of a later chunk.
    pub(crate) fn merge(&mut self, plan: &Plan<'_>, mut later: Self) {
        let (key_len, mut states) = (later.keys.len().checked_div(later.rows).unwrap_or(0), later.states.into_iter());
        for place in 0..later.rows {
            let first = self.row(plan, &mut later.keys[place * key_len..][..key_len]) * self.width();
            for ((aggregate, state), later) in reduced(plan).zip(&mut self.states[first..]).zip(&mut states) {
                let before = state.distinct_values();
                aggregate.merge(state, later);
                self.distinct_values += state.distinct_values() - before;
            }
        }
    }

    pub(crate) fn finish(self, plan: &Plan<'_>) -> Vec<Vec<Cell>> {
        let (mut keys, mut states) = (self.keys.into_iter(), self.states.into_iter());
        let mut cell = |&aggregate: &Aggregate| match aggregate {
            Aggregate::Key => keys.next().unwrap_or_default(),
            _ => aggregate.finish(states.next().unwrap_or_default()),
        };
        (0..self.rows).map(|_| plan.columns.iter().map(&mut cell).collect()).collect()
    }

    /// The row of a query without a key, which exists even if no event did.
    pub(crate) fn finish_one(mut self, plan: &Plan<'_>) -> Vec<Cell> {
        self.row(plan, &mut []);
        self.finish(plan).swap_remove(0)
    }
}
