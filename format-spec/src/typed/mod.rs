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
/// # Field types
///
/// A field reads back as it was written, into a typed struct or through serde.
///
/// | Rust | In the recording |
/// |---|---|
/// | `bool`, integers up to 64 bits, `f32`, `f64` | Java's type of that width; unsigned ones are marked so |
/// | `char`, `String`, `&str`, `Cow<str>`, `Box<str>`, `Arc<str>` | A string |
/// | `u128`, `i128`, `IpAddr`, `SocketAddr`, `PathBuf`, `&Path` | Its text. Bytes of a path that are no UTF-8 become `�`, and count as cut. |
/// | An enum without data that derives `ValueType` | The name of its variant |
/// | A newtype that derives `ValueType` | What it holds |
/// | Any `Display` type, with `#[jfr(display)]` | Its text, up to `max_len` or 1,024 bytes. Read it back as a `String`. |
/// | Anything, with `#[jfr(skip)]` | Nothing. It reads back as its default. |
/// | `Duration` | Nanoseconds; `Duration::MAX` is "forever" |
/// | `SystemTime` | Milliseconds since the epoch. For a field `due`, the field `dueNanos` has the rest. |
/// | A `ValueType`, also in an `Arc` or `Box` | A struct, inline or `pooled` |
/// | `Vec<T>`, `&[T]`, `[T; N]` | An array. Unsigned integers are stored as the next wider signed ones, and a `u64` as the `long` with its bits. |
/// | `Option` of a string or a struct | Null for `None`. The struct is pooled. |
/// | `Option` of an integer or `bool` | Null for `None`. The value is pooled, which takes a look-up and, in the recorder, a lock. |
/// | `Option` of a float | For `None`, a NaN that the JDK and jfrkit show as null |
/// | `Option` of a time | "Not available" for `None` |
/// | `Option` of an array | For a field `tags`, the field `tagsAbsent` tells `None` from an empty array. |
///
/// `Option<Option<T>>` does not compile, nor does an array of optional structs that is not `pooled`. The message says
/// what to write.
///
/// # Values that are cut
///
/// A value that cannot be stored whole is marked, and counted in `cut_values()` of the `Writer`, the `Capture` or the
/// recorder's `summary()`.
///
/// | Value | Mark |
/// |---|---|
/// | A string over its `max_len` | It ends in `…`, which takes 3 of those bytes. |
/// | An array `tags` over its `max_len` | The field `tagsTruncated` is true. |
/// | A `Duration` over 292 years | It is "forever". |
/// | A `SystemTime` over 292 million years from 1970, or `Some(i64::MIN)` with a unit of time | It is "not available". |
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
