//! Spells stored values as JSON, with nothing resolved and nothing lost.

use std::io::Write;

use jfrkit_decoder::raw::{Cursor, Layouts, Slot, Stored, StoredString};
use jfrkit_decoder::{Text, Type};
use jfrkit_format_spec::wire::{NULL_DOUBLE, NULL_FLOAT, string_tag};

use super::has_twin_fields;
use crate::text::spell::{push_integer, push_json_string, push_json_text};

/// Many programs read JSON numbers as doubles, so larger integers are written as strings.
const EXACT_IN_A_DOUBLE: u128 = 1 << 53;

pub(super) fn integer(number: impl Into<i128>) -> serde_json::Value {
    let number = number.into();
    if number.unsigned_abs() > EXACT_IN_A_DOUBLE { number.to_string().into() } else { (number as i64).into() }
}

pub(super) fn push_exact(out: &mut Vec<u8>, number: impl Into<i128>) {
    let number = number.into();
    let quote = (number.unsigned_abs() > EXACT_IN_A_DOUBLE).then_some(b'"');
    out.extend(quote);
    push_integer(out, number);
    out.extend(quote);
}

/// The output has grown past its limit. Structs without fields take no bytes, so a small value can do that.
pub(super) struct TooLong;

pub(super) struct ValueWriter<'l> {
    layouts: &'l Layouts,
    /// For each type, `"name":` for each field; `None` if the fields go in an array.
    keys: Vec<Option<Vec<Vec<u8>>>>,
}

impl<'l> ValueWriter<'l> {
    pub(super) fn new(layouts: &'l Layouts) -> Self {
        let key = |name| {
            let mut key = Vec::new();
            push_json_string(&mut key, name);
            key.push(b':');
            key
        };
        let keys =
            |ty: &'l Type| (!has_twin_fields(ty)).then(|| ty.fields().iter().map(|field| key(field.name())).collect());
        Self { layouts, keys: layouts.schema.types().iter().map(keys).collect() }
    }

    /// Appends the value at `cursor`, unless `out` would grow past `limit`.
    pub(super) fn push(
        &self,
        out: &mut Vec<u8>,
        stored: Stored,
        cursor: &mut Cursor<'_>,
        limit: usize,
    ) -> Result<(), TooLong> {
        match stored {
            Stored::Boolean => out.extend(if cursor.byte() != 0 { &b"true"[..] } else { b"false" }),
            Stored::Char => push_integer(out, cursor.varint() as u16),
            Stored::Integer { bits, unsigned, .. } => {
                let spare = 64 - u32::from(bits);
                let high = if bits == 8 { cursor.byte().into() } else { cursor.varint() } << spare;
                push_exact(out, if unsigned { i128::from(high >> spare) } else { i128::from(high as i64 >> spare) });
            }
            Stored::Float => match cursor.fixed() {
                NULL_FLOAT => out.extend(b"null"),
                bytes => {
                    let number = f32::from_be_bytes(bytes);
                    // It is read as a double first, and rounding twice can land on a neighbour.
                    let short = number.to_string().parse::<f64>().ok().filter(|&short| short as f32 == number);
                    push_double(out, short.unwrap_or(number.into()));
                }
            },
            Stored::Double => match cursor.fixed() {
                NULL_DOUBLE => out.extend(b"null"),
                bytes => push_double(out, f64::from_be_bytes(bytes)),
            },
            Stored::Pooled(_) => push_exact(out, cursor.varint()),
            Stored::String => {
                let tag = { *cursor }.byte();
                match cursor.string() {
                    StoredString::Null => out.extend(b"null"),
                    StoredString::Inline(text) => push_text(out, text, tag),
                    StoredString::Pooled(key) => {
                        out.extend(b"{\"pooled\":");
                        push_exact(out, key);
                        out.push(b'}');
                    }
                }
            }
            Stored::Inline(type_index) => {
                let keys = self.keys[type_index as usize].as_deref();
                out.push(if keys.is_some() { b'{' } else { b'[' });
                for (position, &slot) in self.layouts.types[type_index as usize].slots.iter().enumerate() {
                    out.extend((position > 0).then_some(b','));
                    out.extend_from_slice(keys.map_or(&[], |keys| &keys[position]));
                    self.push_field(out, slot, cursor, limit)?;
                }
                out.push(if keys.is_some() { b'}' } else { b']' });
            }
        }
        if out.len() > limit { Err(TooLong) } else { Ok(()) }
    }

    fn push_field(&self, out: &mut Vec<u8>, slot: Slot, cursor: &mut Cursor<'_>, limit: usize) -> Result<(), TooLong> {
        if !slot.array {
            return self.push(out, slot.stored, cursor, limit);
        }
        out.push(b'[');
        for position in 0..cursor.count() {
            out.extend((position > 0).then_some(b','));
            self.push(out, slot.stored, cursor, limit)?;
        }
        out.push(b']');
        Ok(())
    }
}

fn push_double(out: &mut Vec<u8>, number: f64) {
    match number {
        f64::INFINITY => out.extend(b"\"Infinity\""),
        f64::NEG_INFINITY => out.extend(b"\"-Infinity\""),
        _ if number.is_nan() => out.extend(b"\"NaN\""),
        _ => out.extend(ryu::Buffer::new().format_finite(number).as_bytes()),
    }
}

/// What is not valid Unicode is given as numbers, and Latin-1 too, as async-profiler stores binary data in it.
fn push_text(out: &mut Vec<u8>, text: Text<'_>, tag: u8) {
    let is_lossy = || text.to_str().contains('\u{fffd}');
    // Writing to a Vec cannot fail.
    let _ = match tag {
        _ if text.stored().is_ascii() => return push_json_text(out, text),
        string_tag::UTF16 if is_lossy() => write!(out, "{{\"utf16\":{:?}}}", text.to_utf16()),
        string_tag::UTF8 if is_lossy() => write!(out, "{{\"utf8\":{:?}}}", text.stored()),
        string_tag::LATIN1 => write!(out, "{{\"latin1\":{:?}}}", text.stored()),
        _ => return push_json_text(out, text),
    };
}
