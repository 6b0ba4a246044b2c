use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;

/// A name can differ in each event, so the memory of them is emptied when it has this many.
const MOST_NAMES: usize = 10_000;
const LONGEST_NAME: usize = 200;

/// Remembers what was worked out for a name. The same few names come up in millions of events.
pub(super) struct Memo<T>(RwLock<HashMap<Box<str>, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Copy> Memo<T> {
    pub(super) fn get(&self, name: &str, work_out: impl FnOnce() -> T) -> T {
        if let Some(&known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return known;
        }
        let answer = work_out();
        if name.len() <= LONGEST_NAME {
            let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
            if known.len() >= MOST_NAMES {
                known.clear();
            }
            known.insert(name.into(), answer);
        }
        answer
    }
}
