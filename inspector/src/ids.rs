//! Small numbers that stand for values. Each kind has a type of its own, so that one cannot be used for another.

use std::borrow::Borrow;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use foldhash::HashMap;

pub(crate) trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! id_type {
    ($name:ident) => {
        /// One more than its index, so that an `Option` of it is no larger.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(std::num::NonZeroU32);

        impl $crate::ids::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}
pub(crate) use id_type;

/// For a file format that numbers things itself.
impl Id for u32 {
    fn from_index(index: usize) -> Self {
        index as Self
    }

    fn index(self) -> usize {
        self as usize
    }
}

/// A value for each id from 0 on.
#[derive(Clone, Debug)]
pub(crate) struct ById<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> ById<I, T> {
    pub(crate) fn push(&mut self, value: T) -> I {
        self.0.push(value);
        I::from_index(self.0.len() - 1)
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (I, &T)> {
        self.0.iter().enumerate().map(|(index, value)| (I::from_index(index), value))
    }

    /// Another value for each id.
    pub(crate) fn map<'a, U>(&'a self, make: impl FnMut(&'a T) -> U) -> ById<I, U> {
        self.0.iter().map(make).collect()
    }
}

impl<I, T> Default for ById<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for ById<I, T> {
    fn from_iter<Values: IntoIterator<Item = T>>(values: Values) -> Self {
        Self(Vec::from_iter(values), PhantomData)
    }
}

impl<I, T> IntoIterator for ById<I, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<I: Id, T> Index<I> for ById<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for ById<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// Gives values ids, in the order in which they first come.
pub(crate) struct Interner<I, T> {
    values: ById<I, T>,
    ids: HashMap<T, I>,
}

impl<I, T> Default for Interner<I, T> {
    fn default() -> Self {
        Self { values: ById::default(), ids: HashMap::default() }
    }
}

impl<I: Id, T: Clone + Eq + Hash> Interner<I, T> {
    pub(crate) fn intern(&mut self, value: T) -> I {
        *self.ids.entry(value).or_insert_with_key(|value| self.values.push(value.clone()))
    }

    /// As [`intern`](Self::intern), without a copy of a value that is known.
    pub(crate) fn intern_ref<'a, B: Eq + Hash + ?Sized>(&mut self, value: &'a B) -> I
    where
        T: Borrow<B> + From<&'a B>,
    {
        self.ids.get(value).copied().unwrap_or_else(|| self.intern(value.into()))
    }

    pub(crate) fn values(&self) -> &ById<I, T> {
        &self.values
    }
}

impl<I: Id, T> Index<I> for Interner<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.values[id]
    }
}
