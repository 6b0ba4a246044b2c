//! How values are spelled as text.

mod escape;
mod float;
mod human;
mod iso;
mod java;

pub(crate) use escape::{push_json_string, push_json_text, push_markup, spreadsheet_safe, write_json_report};
pub use escape::{terminal_safe, terminal_safe_line};
pub(crate) use float::{fixed, push_java_float};
pub(crate) use human::{amount, clock_time, duration, exact_duration, scalar};
pub(crate) use iso::{Civil, push_java_duration, push_java_time, push_rfc3339, rfc3339};
pub(crate) use java::{class_name, method_name, method_signature, parameters, thread_name, type_name};

#[inline]
pub(crate) fn push_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}
