//! The distinct strings of the rows that wait to be encoded. Most repeat, so a row holds only a number.

use bytes::Bytes;
use foldhash::HashMap;
use jfrkit_decoder::Object;
use parquet::data_type::ByteArray;

#[derive(Default)]
pub(super) struct Strings {
    list: Vec<ByteArray>,
    by_text: HashMap<Bytes, u32>,
    /// The names of constants, by their index.
    by_constant: HashMap<usize, Option<u32>>,
    /// Roughly the memory that all this takes.
    pub(super) bytes: usize,
}

impl Strings {
    #[inline]
    pub(super) fn number(&mut self, text: &[u8]) -> u32 {
        self.by_text.get(text).copied().unwrap_or_else(|| self.add(Bytes::copy_from_slice(text)))
    }

    fn add(&mut self, text: Bytes) -> u32 {
        self.bytes += 4 * size_of::<ByteArray>() + text.len();
        self.by_text.insert(text.clone(), self.list.len() as u32);
        self.list.push(text.into());
        self.list.len() as u32 - 1
    }

    #[inline]
    pub(super) fn name(&mut self, object: &Object<'_>, name: impl FnOnce() -> Option<String>) -> Option<u32> {
        if let Some(&known) = object.constant_index().and_then(|index| self.by_constant.get(&index)) {
            return known;
        }
        let number = name().map(|name| self.number(name.as_bytes()));
        self.by_constant.extend(object.constant_index().map(|index| (index, number)));
        number
    }

    pub(super) fn get(&self, number: u32) -> &ByteArray {
        &self.list[number as usize]
    }
}
