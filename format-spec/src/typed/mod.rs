//! Rust structs as JFR types.
//!
//! The derive lists a struct's fields in a static [`TypeInfo`](info::TypeInfo) and in one call per field. Everything
//! else is here: [`size`] bounds them, [`encode`] writes them, [`bind`] matches them to a chunk and [`decode`] reads.

// Most of this is public only for the derive, through a hidden module.
#![allow(missing_docs)]

mod bind;
mod declare;
mod decode;
mod encode;
mod info;
mod null;
mod output;
mod size;
mod text;

pub use size::{SizeBounds, SizeHeader};

pub(crate) mod private {
    pub use super::bind::{Binding, FieldPlan};
    pub use super::decode::{Decode, DecodeRecord, Decoded, Fields, Mismatch, Reader, Scalar, Source};
    pub use super::encode::{Encode, Pools, Record, encode_array, encode_record, record_capacity};
    pub use super::info::*;
    pub use super::null::encode_option;
    pub use super::output::{Output, SliceOutput, SmallOutput};
    pub use super::size::{Extent, MAX_LENGTH_ANNOTATIONS, MAX_RECORD_SIZE, MAX_TYPE_ID, SizeBounds};
    pub use super::text::{Displayed, decode_text};
}

/// A struct that is an event type. Derive it, or generate it from a metadata file; it cannot be implemented by hand.
///
/// The struct holds the event's own fields. The start time, duration, thread and stack trace are added by the writer
/// or the recorder.
///
/// ```
/// # #[cfg(feature = "derive")] {
/// use jfrkit_format_spec::{Event, SizeHeader};
///
/// #[derive(Event)]
/// #[jfr(name = "shop.Order", label = "Order", category = ["Shop"], threshold = "1 ms")]
/// struct Order {
///     order_id: u64,
///     #[jfr(max_len = 16)]
///     sku: String,
///     #[jfr(unit = "bytes")]
///     size: u32,
/// }
///
/// assert_eq!(Order::SIZE.header(), SizeHeader::OneByte);
/// assert_eq!((Order::SIZE.min(), Order::SIZE.max()), (9, Some(71)));
/// # }
/// ```
///
/// # Attributes
///
/// | On the struct | Meaning |
/// |---|---|
/// | `name = "shop.Order"` | Java identifiers joined by dots; by default the struct's name |
/// | `label`, `description`, `category = ["A", "B"]`, `experimental` | What viewers show |
/// | `omit = ["duration", "thread", "stack_trace"]` | Standard fields to leave out |
/// | `enabled`, `stack_trace`, `threshold = "1 ms"`, `period = "1 s"` | The recorder's defaults for the type |
/// | `write_only` | Derive no reading. Implied for a struct with a lifetime or a reference |
/// | `crate = path` | Where this crate is, if it was renamed |
///
/// | On a field | Meaning |
/// |---|---|
/// | `name = "orderId"` | By default the field's name in lower camel case |
/// | `label`, `description`, `experimental`, `relation`, `transition` | What viewers show |
/// | `unit = "bytes"` | `bytes`, `bits`, `bytes_per_second`, `bits_per_second`, `hertz`, `percentage`, `address`, `ticks`, `nanoseconds`, `microseconds`, `milliseconds`, `seconds`, `epoch_milliseconds` or `epoch_nanoseconds` |
/// | `pooled` | Store each distinct string or value once per chunk |
/// | `max_len = 16`, `max_item_len = 16` | Cut a longer string (in bytes) or array, or the strings in an array. The cut is marked and counted |
/// | `default` | Read as `Default::default()` from a chunk that lacks the field |
/// | `display` | Store what `Display` writes, up to a `max_len` of 1,024 by default. It implies `write_only` |
/// | `skip` | Leave the field out, and read it as `Default::default()` |
///
/// A field is a `bool`, `char`, integer, float, string, path, IP address, `Duration`, `SystemTime`, or a struct, newtype or
/// enum that derives `ValueType`; or a `Vec`, slice, `Option` or `Arc` of one. It reads back as it
/// was written.
pub trait Event: private::Record {
    /// The least and greatest size of an encoded event, and the size header that follows from them.
    const SIZE: SizeBounds;
    #[doc(hidden)]
    const OMITTED: private::Omitted;
}

/// What the decoder can read an event into: an [`Event`] struct that borrows nothing, or `Recorded` of one.
#[diagnostic::on_unimplemented(note = "a struct with a lifetime, a reference or `write_only` cannot be read")]
pub trait FromEvent: Sized {
    #[doc(hidden)]
    type Event: Event + private::DecodeRecord;

    /// The standard fields to read besides the event's own.
    #[doc(hidden)]
    type Standard: private::DecodeRecord;

    #[doc(hidden)]
    fn standard_info() -> &'static private::TypeInfo<'static>;

    #[doc(hidden)]
    fn assemble(standard: Self::Standard, event: Self::Event) -> Self;
}

impl<E: Event + private::DecodeRecord> FromEvent for E {
    type Event = E;
    type Standard = ();

    fn standard_info() -> &'static private::TypeInfo<'static> {
        static NONE: private::TypeInfo<'static> = private::TypeInfo::named("");
        &NONE
    }

    #[inline]
    fn assemble((): (), event: E) -> E {
        event
    }
}

impl private::DecodeRecord for () {
    #[inline]
    fn decode_fields<S: private::Source>(_: &mut private::Fields<'_, S>) -> private::Decoded<()> {
        Ok(())
    }
}
