//! The guard for code that follows every reference of an event. Constants can refer to one another in a cycle, or
//! so often that a small file would expand without end.

use std::cell::Cell;

use crate::error::{Error, ErrorKind, Result};
use crate::events::Event;
use crate::limits;
use crate::object::{Array, Object};

/// What one event may still expand to.
pub struct Budget {
    left: Cell<usize>,
    cycles_cut: Cell<usize>,
}

impl Budget {
    /// The budget for a value on its own.
    pub fn for_value() -> Self {
        Self { left: Cell::new(limits::EXPANDED_BYTES), cycles_cut: Cell::new(0) }
    }

    /// What an event stores itself is no expansion, so a large event gets a larger budget.
    #[inline]
    pub fn for_event(event: &Event<'_>) -> Self {
        Self {
            left: Cell::new(limits::EXPANDED_BYTES.saturating_add(event.size().saturating_mul(64))),
            cycles_cut: Cell::new(0),
        }
    }

    #[inline]
    pub fn trail(&self) -> Trail<'_> {
        Trail { outer: None, constant: None, depth: 0, budget: self }
    }
}

/// The values that enclose the one being expanded, as a list on the call stack.
#[derive(Clone, Copy)]
pub struct Trail<'t> {
    outer: Option<&'t Trail<'t>>,
    constant: Option<usize>,
    depth: u32,
    budget: &'t Budget,
}

impl Trail<'_> {
    /// The trail for the fields of `object`; `None` if it encloses itself, in which case it should read as null.
    #[inline]
    pub fn enter(&self, object: &Object<'_>) -> Result<Option<Trail<'_>>> {
        if self.closes_cycle(object) {
            return Ok(None);
        }
        let layout = object.layout();
        self.deeper(object.constant_index(), layout.text_size + (layout.slots.len() + 1) * 2 * self.depth as usize)
            .map(Some)
    }

    /// Whether `object` encloses itself, and so should read as null.
    #[inline]
    pub fn closes_cycle(&self, object: &Object<'_>) -> bool {
        let constant = object.constant_index();
        let closes =
            constant.is_some() && std::iter::successors(Some(self), |t| t.outer).any(|t| t.constant == constant);
        self.budget.cycles_cut.update(|count| count + usize::from(closes));
        closes
    }

    /// The trail for the elements of `array`.
    #[inline]
    pub fn enter_array(&self, array: &Array<'_>) -> Result<Trail<'_>> {
        self.deeper(None, array.len().saturating_mul(16 + 2 * self.depth as usize))
    }

    #[inline]
    fn deeper(&self, constant: Option<usize>, size: usize) -> Result<Trail<'_>> {
        if self.depth >= limits::REFERENCE_DEPTH {
            return Err(too_deep());
        }
        self.spend(size)?;
        Ok(Trail { outer: Some(self), constant, depth: self.depth + 1, budget: self.budget })
    }

    /// Accounts for a string, or for text taken from a cache.
    #[inline]
    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.budget.left.set(self.budget.left.get().checked_sub(bytes).ok_or_else(too_large)?);
        Ok(())
    }

    #[inline]
    pub fn depth(&self) -> u32 {
        self.depth
    }

    /// The budget as it stands, for [`spent_since`](Self::spent_since).
    #[inline]
    pub fn mark(&self) -> Mark {
        Mark { left: self.budget.left.get(), cycles_cut: self.budget.cycles_cut.get() }
    }

    /// What was spent after `mark`, so that text from a cache can be charged the same. It is `None` if a cycle was
    /// cut meanwhile: such text depends on what encloses it, and must not be cached.
    #[inline]
    pub fn spent_since(&self, mark: Mark) -> Option<usize> {
        (mark.cycles_cut == self.budget.cycles_cut.get()).then(|| mark.left - self.budget.left.get())
    }
}

#[derive(Clone, Copy)]
pub struct Mark {
    left: usize,
    cycles_cut: usize,
}

#[cold]
fn too_deep() -> Error {
    Error::new(ErrorKind::Limit, format!("an event's references are nested more than {} deep", limits::REFERENCE_DEPTH))
}

#[cold]
fn too_large() -> Error {
    Error::new(
        ErrorKind::Limit,
        format!("an event's references expand to more than {} MiB", limits::EXPANDED_BYTES >> 20),
    )
}
