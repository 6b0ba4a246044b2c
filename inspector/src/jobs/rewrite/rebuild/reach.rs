//! Finds the constants that a chunk's surviving events reach. That is most of the work of giving them keys, and depends
//! on no other chunk.

use std::ops::Range;

use jfrkit_decoder::Event;
use jfrkit_decoder::raw::{Constant, Pools};

use super::transcribe::Changes;
use super::types::Keying;
use crate::walk::{Guarded, Visit};

#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub(super) type_index: u32,
    pub(super) key: u64,
    pub(super) constant: Constant,
}

#[derive(Clone, Copy)]
pub(super) enum Turn {
    /// It gets the next key of its type.
    Count,
    /// It is part of a cycle, so its bytes depend on its key.
    Cycle,
    /// All that it refers to has a key, so its bytes are known.
    Write,
}

pub(super) struct Reached {
    pub(super) turns: Vec<(Turn, Reference)>,
    /// By type index: whether a reference to a constant that is not there has to become the null key.
    pub(super) has_missing: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// Waiting for the constants that it refers to.
    Open,
    Keyed,
}

enum Step {
    Enter(Reference),
    Leave(Reference),
}

struct Search<'a> {
    changes: Changes<'a>,
    pools: &'a Pools,
    /// By constant index.
    states: Vec<State>,
    steps: Vec<Step>,
    reached: Reached,
}

impl Visit for Search<'_> {
    #[inline(always)]
    fn key(&mut self, _: Range<usize>, type_index: u32, key: u64) {
        match self.pools.get(type_index, key) {
            Some(constant) if self.states[constant.index as usize] == State::Keyed => {}
            Some(constant) => self.steps.push(Step::Enter(Reference { type_index, key, constant })),
            None => {
                let index = type_index as usize;
                self.reached.has_missing[index] |= key != self.changes.types.all[index].null_key();
            }
        }
    }

    fn replaces(&mut self, field: &Guarded<'_>) -> bool {
        self.changes.redactor.is_some_and(|redactor| redactor.replacement(field).is_some())
    }
}

impl Search<'_> {
    fn settle(&mut self) {
        let Changes { chunk, types, .. } = self.changes;
        while let Some(step) = self.steps.pop() {
            let (Step::Enter(reference) | Step::Leave(reference)) = step;
            let Reference { type_index, constant, .. } = reference;
            let before = std::mem::replace(&mut self.states[constant.index as usize], State::Keyed);
            match (step, before) {
                (Step::Enter(_), State::Unseen) => {
                    if types.all[type_index as usize].keying == Keying::Counted {
                        self.reached.turns.push((Turn::Count, reference));
                    } else {
                        self.states[constant.index as usize] = State::Open;
                        self.steps.push(Step::Leave(reference));
                    }
                    types.plans.walk(chunk, type_index, constant.offset, self);
                }
                (Step::Enter(_), State::Open) => self.reached.turns.push((Turn::Cycle, reference)),
                (Step::Enter(_), State::Keyed) => {}
                (Step::Leave(_), _) => self.reached.turns.push((Turn::Write, reference)),
            }
        }
    }
}

pub(super) fn by<'a>(events: impl Iterator<Item = Event<'a>>, changes: Changes<'a>) -> Reached {
    let (Changes { chunk, types, .. }, pools) = (changes, changes.chunk.pools());
    let reached = Reached { turns: Vec::with_capacity(pools.count()), has_missing: vec![false; types.all.len()] };
    let mut search = Search { changes, pools, states: vec![State::Unseen; pools.count()], steps: Vec::new(), reached };
    // These come first: the JDK reads an empty UTF-8 string as null until it has read another.
    for type_index in (0..types.all.len() as u32).filter(|&at| types.all[at as usize].keying == Keying::Enumeration) {
        let mut entries: Vec<_> = pools.entries(type_index).collect();
        entries.sort_unstable_by_key(|&(key, _)| std::cmp::Reverse(key));
        search
            .steps
            .extend(entries.into_iter().map(|(key, constant)| Step::Enter(Reference { type_index, key, constant })));
    }
    search.settle();
    for event in events {
        types.plans.walk(chunk, event.ty().index() as u32, event.object().cursor().position(), &mut search);
        if !search.steps.is_empty() {
            search.settle();
        }
    }
    search.reached
}
