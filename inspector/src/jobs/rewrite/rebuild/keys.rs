//! Gives each constant that is kept a key that means nothing else in the file.

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::raw::{Assembler, Constant};

use super::reach::{Reached, Reference, Turn};
use super::transcribe::{Changes, Transcriber};
use super::types::{Keying, Renumbered};
use crate::secrets::Tally;

/// In [`ChunkKeys::new`]: no key so far.
const UNSET: u64 = u64::MAX;

pub(super) struct ChunkKeys {
    /// The new key of each constant, by its index.
    pub(super) new: Vec<u64>,
    /// By type index: whether any reference to such a constant is written differently.
    pub(super) has_changed: Vec<bool>,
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
        let free = old_key != ty.null_key() && old_key < UNSET && !(1..=self.counter).contains(&old_key);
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

impl FileKeys {
    /// The next chunks have keys of their own, which say nothing about those before.
    pub(super) fn new_writer(&mut self) {
        self.writer += 1;
    }

    /// Also writes the constants whose keys depend on their bytes.
    pub(super) fn assign(&mut self, changes: Changes<'_>, reached: Reached, assembler: &mut Assembler) -> ChunkKeys {
        let (mut new, mut has_changed) = (vec![UNSET; changes.chunk.pools().count()], reached.has_missing);
        let (mut transcriber, mut unwritten, mut bytes) = (Transcriber::new(changes), Vec::new(), Vec::new());
        let mut written = HashSet::default();
        for (turn, Reference { type_index, key, constant }) in reached.turns {
            let (ty, index) = (&changes.types.all[type_index as usize], constant.index as usize);
            let pool = self.pools.entry(ty.id).or_default();
            match turn {
                Turn::Count => {
                    new[index] = pool.fresh(ty);
                    unwritten.push((type_index, constant));
                }
                Turn::Cycle => new[index] = pool.keep_or_replace(ty, key),
                Turn::Write => {
                    bytes.clear();
                    transcriber.append(&mut bytes, &new, type_index, constant.offset);
                    if new[index] == UNSET {
                        new[index] = pool.key_for(ty, &bytes, self.writer, key);
                    }
                    if written.insert((ty.id, new[index])) {
                        assembler.add_constant(ty.id, new[index], &bytes);
                    }
                }
            }
            has_changed[type_index as usize] |= new[index] != key;
        }
        ChunkKeys { new, has_changed, unwritten, redacted: transcriber.redacted }
    }
}
