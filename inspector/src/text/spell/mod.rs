//! How values are spelled as text.

mod digits;
mod escape;
mod float;
mod human;
mod iso;
mod scalars;
mod snippet;

pub(crate) use digits::{nine_digits, push_integer, short_number};
pub(crate) use escape::{
    code_span, copy_if_short_csv, push_csv_text, push_json_string, push_json_text, push_markup, quote_if_short,
    write_json_report,
};
pub use escape::{terminal_safe, terminal_safe_line};
pub(crate) use float::{fixed, push_java_float};
pub(crate) use human::{amount, counted, duration, exact_duration, listed};
pub(crate) use iso::{Civil, TimeWriter, push_java_duration, rfc3339};
pub(crate) use scalars::Scalars;
pub(crate) use snippet::Snippet;
