//! Reads the fixed-width values of format 0.9, and writes them in the modern encoding.

use jfrkit_format_spec::Primitive;
use jfrkit_format_spec::wire::{string_tag, varint};

use crate::cursor::Cursor;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Number {
    bytes: usize,
    unsigned: bool,
}

impl Number {
    pub(super) const U16: Self = Self { bytes: 2, unsigned: true };
    pub(super) const U32: Self = Self { bytes: 4, unsigned: true };
    pub(super) const U64: Self = Self { bytes: 8, unsigned: true };

    /// The data types 1 to 8 are the signed and unsigned integers of each width.
    pub(super) fn of(data_type: u8) -> Option<Self> {
        (1..=8)
            .contains(&data_type)
            .then(|| Self { bytes: 1 << ((data_type - 1) / 2), unsigned: data_type.is_multiple_of(2) })
    }

    pub(super) fn is_unsigned(self) -> bool {
        self.unsigned
    }

    pub(super) fn primitive(self) -> Primitive {
        [Primitive::Byte, Primitive::Short, Primitive::Int, Primitive::Long][self.bytes.ilog2() as usize]
    }

    /// The bits as they are, which is what modern writers store too.
    pub(super) fn read(self, cursor: &mut Cursor<'_>) -> u64 {
        cursor.take(self.bytes).iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}

/// How one value is converted.
pub(super) enum Recipe {
    Number(Number),
    /// A flag or a floating-point number, which both formats store alike.
    Bytes(usize),
    Utf8,
    Utf16,
    /// A key into the pool with this id.
    Key(Number, u32),
    /// The class of a class loader, which becomes a reference to the loader.
    Loader(Number, u32),
    Struct(Vec<Recipe>),
    Array(Box<Recipe>),
    /// A field that the old format lacks.
    Constant(u64),
}

/// What a key in the old format leads to.
pub(super) trait Keys {
    /// The modern key, or 0 if there is no such constant.
    fn key(&mut self, pool: u32, key: u64) -> u64;
    /// The key of the loader whose class has this modern key.
    fn loader(&mut self, class: u64) -> u64;
}

impl Recipe {
    pub(super) fn convert(&self, cursor: &mut Cursor<'_>, keys: &mut impl Keys, out: &mut Vec<u8>) {
        match self {
            Self::Number(Number { bytes: 1, .. }) => out.push(cursor.byte()),
            Self::Number(number) => varint::write(out, number.read(cursor)),
            Self::Bytes(len) => out.extend_from_slice(cursor.take(*len)),
            Self::Constant(value) => varint::write(out, *value),
            Self::Key(number, pool) => varint::write(out, keys.key(*pool, number.read(cursor))),
            Self::Loader(number, pool) => {
                let class = keys.key(*pool, number.read(cursor));
                varint::write(out, keys.loader(class));
            }
            Self::Utf8 => {
                let len = Number::U16.read(cursor);
                start_string(out, string_tag::UTF8, len);
                out.extend_from_slice(cursor.take(len as usize));
            }
            Self::Utf16 => {
                let len = Number::U32.read(cursor);
                start_string(out, string_tag::UTF16, len);
                let units = cursor.take((len as usize).saturating_mul(2)).as_chunks().0;
                units.iter().for_each(|&unit| varint::write(out, u16::from_be_bytes(unit).into()));
            }
            Self::Struct(fields) => fields.iter().for_each(|field| field.convert(cursor, keys, out)),
            Self::Array(element) => {
                let count = Number::U32.read(cursor);
                varint::write(out, count);
                for _ in 0..count {
                    let before = cursor.position();
                    element.convert(cursor, keys, out);
                    if cursor.failed() || cursor.position() == before {
                        return cursor.fail();
                    }
                }
            }
        }
    }
}

fn start_string(out: &mut Vec<u8>, tag: u8, len: u64) {
    if len == 0 {
        return out.push(string_tag::EMPTY);
    }
    out.push(tag);
    varint::write(out, len);
}
