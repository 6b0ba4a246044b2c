//! Finds the constants that a chunk's surviving events reach, and gives each a key that means nothing else in the file.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::Event;
use jfrkit_decoder::raw::{Assembler, Constant, Pools};

use super::transcribe::{Changes, Transcriber};
use super::types::{Keying, Renumbered};
use crate::rewrite::guarded::Guarded;
use crate::rewrite::redact::{Redactor, Tally};
use crate::rewrite::walk::Visit;

/// In [`ChunkKeys::new`]: not reached so far.
const UNSEEN: u64 = u64::MAX;
/// In [`ChunkKeys::new`]: reached, and waiting for the keys of the constants that it refers to.
const OPEN: u64 = u64::MAX - 1;

pub(super) struct ChunkKeys {
    /// The new key of each constant, by its index.
    pub(super) new: Vec<u64>,
    /// The constants with counted keys and their type indexes. They are the bulk, and are left to the parallel stage.
    pub(super) unwritten: Vec<(u32, Constant)>,
    pub(super) redacted: Tally,
}

#[derive(Default)]
pub(super) struct FileKeys {
    /// By new type id.
    pools: HashMap<u64, Pool>,
    writer: u32,
}

#[derive(Default)]
struct Pool {
    /// Keys from 1 up to this one are all in use.
    counter: u64,
    /// Keys in use besides those.
    kept: HashSet<u64>,
    /// By the bytes as written.
    by_content: HashMap<Box<[u8]>, Claim>,
    /// The keys of constants that equal another of their writer, as two class loaders can: by that other's key, the
    /// writer and their own old key.
    twins: HashMap<(u64, u32, u64), u64>,
}

struct Claim {
    key: u64,
    writer: u32,
    old_key: u64,
}

impl Pool {
    fn fresh(&mut self, ty: &Renumbered) -> u64 {
        self.counter += 1;
        while self.counter == ty.null_key() || self.kept.contains(&self.counter) {
            self.counter += 1;
        }
        self.counter
    }

    fn keep_or_replace(&mut self, ty: &Renumbered, old_key: u64) -> u64 {
        let free = old_key != ty.null_key() && old_key < OPEN && !(1..=self.counter).contains(&old_key);
        if free && self.kept.insert(old_key) { old_key } else { self.fresh(ty) }
    }

    fn key_for(&mut self, ty: &Renumbered, content: &[u8], writer: u32, old_key: u64) -> u64 {
        let Some(claim) = self.by_content.get_mut(content) else {
            // Nobody looks at the keys of symbols, and counted ones are shorter.
            let key = if ty.keying == Keying::Wrapper { self.fresh(ty) } else { self.keep_or_replace(ty, old_key) };
            self.by_content.insert(content.into(), Claim { key, writer, old_key });
            return key;
        };
        if claim.writer != writer || ty.keying == Keying::Wrapper {
            (claim.writer, claim.old_key) = (writer, old_key);
        }
        if claim.old_key == old_key {
            return claim.key;
        }
        let twin = (claim.key, writer, old_key);
        let key = self.twins.get(&twin).copied().unwrap_or_else(|| self.keep_or_replace(ty, old_key));
        self.twins.insert(twin, key);
        key
    }
}

#[derive(Clone, Copy)]
struct Reference {
    type_index: u32,
    key: u64,
    constant: Constant,
}

enum Step {
    Enter(Reference),
    /// All that the constant refers to has its key, so its bytes are known.
    Leave(Reference),
}

/// Collects the references that have no key yet.
struct Unsettled<'a> {
    pools: &'a Pools,
    redactor: Option<&'a Redactor>,
    new: Vec<u64>,
    steps: Vec<Step>,
}

impl Visit for Unsettled<'_> {
    #[inline]
    fn key(&mut self, _: Range<usize>, type_index: u32, key: u64) {
        if let Some(constant) = self.pools.get(type_index, key)
            && self.new[constant.index as usize] >= OPEN
        {
            self.steps.push(Step::Enter(Reference { type_index, key, constant }));
        }
    }

    fn replaces(&mut self, field: &Guarded<'_>) -> bool {
        self.redactor.is_some_and(|redactor| redactor.replacement(field).is_some())
    }
}

impl FileKeys {
    /// The next chunks have keys of their own, which say nothing about those before.
    pub(super) fn new_writer(&mut self) {
        self.writer += 1;
    }

    /// Also writes the constants whose keys depend on their bytes.
    pub(super) fn assign<'a>(
        &mut self,
        changes: Changes<'a>,
        events: impl Iterator<Item = Event<'a>>,
        assembler: &mut Assembler,
    ) -> ChunkKeys {
        let Changes { chunk, types, redactor, .. } = changes;
        let pools = chunk.pools();
        let mut found = Unsettled { pools, redactor, new: vec![UNSEEN; pools.count()], steps: Vec::new() };
        // These come first: the JDK reads an empty UTF-8 string as null until it has read another.
        for type_index in (0..types.all.len() as u32).filter(|&at| types.all[at as usize].keying == Keying::Enumeration)
        {
            let mut entries: Vec<_> = pools.entries(type_index).collect();
            entries.sort_unstable_by_key(|&(key, _)| std::cmp::Reverse(key));
            found.steps.extend(
                entries.into_iter().map(|(key, constant)| Step::Enter(Reference { type_index, key, constant })),
            );
        }
        let (mut transcriber, mut unwritten, mut bytes) = (Transcriber::new(changes), Vec::new(), Vec::new());
        let mut written = HashSet::default();
        let mut settle = |found: &mut Unsettled<'_>| {
            while let Some(step) = found.steps.pop() {
                let (Step::Enter(reference) | Step::Leave(reference)) = step;
                let Reference { type_index, key, constant } = reference;
                let (ty, index) = (&types.all[type_index as usize], constant.index as usize);
                let pool = self.pools.entry(ty.id).or_default();
                match (step, found.new[index]) {
                    (Step::Enter(_), UNSEEN) => {
                        if ty.keying == Keying::Counted {
                            found.new[index] = pool.fresh(ty);
                            unwritten.push((type_index, constant));
                        } else {
                            found.new[index] = OPEN;
                            found.steps.push(Step::Leave(reference));
                        }
                        types.plans.walk(chunk, type_index, constant.offset, found);
                    }
                    // It is part of a cycle, so its bytes depend on its key.
                    (Step::Enter(_), OPEN) => found.new[index] = pool.keep_or_replace(ty, key),
                    (Step::Enter(_), _) => {}
                    (Step::Leave(_), state) => {
                        bytes.clear();
                        transcriber.append(&mut bytes, &found.new, type_index, constant.offset);
                        if state == OPEN {
                            found.new[index] = pool.key_for(ty, &bytes, self.writer, key);
                        }
                        if written.insert((ty.id, found.new[index])) {
                            assembler.add_constant(ty.id, found.new[index], &bytes);
                        }
                    }
                }
            }
        };
        settle(&mut found);
        for event in events {
            types.plans.walk(chunk, event.ty().index() as u32, event.object().cursor().position(), &mut found);
            if !found.steps.is_empty() {
                settle(&mut found);
            }
        }
        ChunkKeys { new: found.new, unwritten, redacted: transcriber.redacted }
    }
}
