//! Reads events into derived or generated structs. `jfrkit-format-spec` binds and fills them; this feeds it values.

use std::borrow::Cow;

use jfrkit_format_spec::__private::{Binding, Decoded, Mismatch, Reader, Record, Scalar, Source};
use jfrkit_format_spec::FromEvent;

use crate::chunk::Chunk;
use crate::companion::completed_at;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Event;
use crate::input::Recording;
use crate::value::{self, Value};

impl Chunk {
    /// The events of `T`'s type, as `T`: a struct that derives `Event` or comes from a metadata file, or
    /// `Recorded` of one for the time, thread and stack trace as well. Both are in `jfrkit-format-spec`.
    ///
    /// Fields are matched by name, once for the chunk, so one struct reads every version of an event. The errors below
    /// are of [`ErrorKind::Mismatch`], and the iterator ends after one.
    ///
    /// | The recording has | The result |
    /// |---|---|
    /// | A field that the struct lacks | It is skipped |
    /// | No such field | `None` for an `Option`, the default for `#[jfr(default)]`, and otherwise an error |
    /// | An integer of another width | Its value, or an error if that does not fit |
    /// | A signed integer for an unsigned one of the same width, or the reverse | The same bits, since JDKs differ in what they mark as unsigned |
    /// | A time in another unit | It is converted, rounding towards zero. Ticks are read as nanoseconds. |
    /// | A time that is "not available", or a negative `Duration` | `None` for an `Option`, `i64::MIN` for "not available" in an `i64`, and otherwise an error |
    /// | A null string | `None` for an `Option`, and otherwise an empty string |
    /// | A null float | `None` for an `Option`, and otherwise NaN |
    /// | Any other null, or a reference that closes a cycle | `None` for an `Option`, and otherwise an error |
    /// | Any other type | An error that names the field and both types |
    ///
    /// One event may expand to at most 16 million values.
    pub fn typed<T: FromEvent>(&self) -> impl Iterator<Item = Result<T>> {
        let mut events = Some(self.events_named(T::Event::info().name));
        let mut typed = Typed::default();
        std::iter::from_fn(move || {
            let read = events.as_mut()?.next()?.and_then(|event| typed.read(event));
            Some(read.inspect_err(|_| events = None))
        })
    }
}

impl Recording {
    /// [`Chunk::typed`] for each chunk in turn. One chunk's events of the type are held at a time.
    ///
    /// ```
    /// use jfrkit_decoder::Recording;
    /// use jfrkit_format_spec::{Event, Recorded};
    ///
    /// #[derive(Event)]
    /// #[jfr(name = "shop.Request")]
    /// struct Request {
    ///     bytes: u64,
    ///     added_later: Option<String>,
    /// }
    ///
    /// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
    /// let requests: Vec<Recorded<Request>> = Recording::open(path)?.typed().collect::<Result<_, _>>()?;
    /// assert_eq!(requests.iter().map(|request| request.event.bytes).sum::<u64>(), 190_000);
    /// assert!(requests[0].thread.is_some() && requests[0].event.added_later.is_none());
    /// # Ok::<(), jfrkit_decoder::Error>(())
    /// ```
    pub fn typed<T: FromEvent>(self) -> impl Iterator<Item = Result<T>> {
        let all =
            self.chunks().flat_map(|chunk| chunk.map_or_else(|error| vec![Err(error)], |it| it.typed().collect()));
        all.scan(false, |failed, read| (!std::mem::replace(failed, read.is_err())).then_some(read))
    }
}

#[derive(Default)]
struct Typed<'a> {
    binding: Binding,
    /// By type index, since class loaders can each declare the name: the plans for the standard and the own fields.
    plans: Vec<Option<(usize, usize)>>,
    reader: Reader<Stored<'a>>,
}

impl<'a> Typed<'a> {
    #[inline]
    fn read<T: FromEvent>(&mut self, event: Event<'a>) -> Result<T> {
        self.try_read(event).map_err(|mismatch| locate(&mismatch, event))
    }

    #[inline]
    fn try_read<T: FromEvent>(&mut self, event: Event<'a>) -> Decoded<T> {
        let (schema, ty) = (event.object().chunk().schema(), event.ty());
        self.plans.resize(schema.types().len(), None);
        let (standard, own) = match &mut self.plans[ty.index()] {
            Some(plans) => *plans,
            unbound => {
                let standard = self.binding.bind(schema, ty, T::standard_info())?;
                *unbound.insert((standard, self.binding.bind(schema, ty, T::Event::info())?))
            }
        };
        let fields = Stored(Value::Object(event.object()));
        let standard = self.reader.event(fields, &self.binding, standard)?;
        Ok(T::assemble(standard, self.reader.event(fields, &self.binding, own)?))
    }
}

#[cold]
fn locate(mismatch: &Mismatch, event: Event<'_>) -> Error {
    let kind = if mismatch.is_limit { ErrorKind::Limit } else { ErrorKind::Mismatch };
    let error = event.object().chunk().error(kind, event.offset(), &mismatch.cause);
    mismatch.path.iter().fold(error, |error, field| error.in_field(field)).in_field(event.name())
}

#[derive(Clone, Copy)]
struct Stored<'a>(Value<'a>);

impl Source for Stored<'_> {
    #[inline]
    fn scalar(self) -> Scalar {
        match self.0 {
            Value::Null => Scalar::Null,
            Value::Bool(value) => Scalar::Bool(value),
            Value::Char(unit) => Scalar::Char(unit),
            Value::Int(value) => Scalar::Integer(value.into()),
            Value::Unsigned(value) => Scalar::Integer(value.into()),
            Value::Float(value) => Scalar::Real(value.into()),
            Value::Double(value) => Scalar::Real(value),
            Value::Timespan(span) if span.exact().is_forever() => Scalar::Forever,
            Value::Timespan(span) => span.exact().nanos().map_or(Scalar::NotAvailable, Scalar::Nanos),
            Value::Timestamp(time) => time.exact_unix_nanos().map_or(Scalar::NotAvailable, Scalar::Nanos),
            Value::Text(_) | Value::Object(_) | Value::Array(_) => Scalar::Other,
        }
    }

    #[inline]
    fn text(self) -> Option<String> {
        self.0.as_str().map(Cow::into_owned)
    }

    #[inline]
    fn constant(self) -> Option<usize> {
        self.0.as_object()?.constant_index()
    }

    /// Unwanted fields are stepped over, so that a struct without references never touches the pools.
    #[inline]
    fn push_fields(self, wanted: &[bool], out: &mut Vec<Self>) {
        let Some(object) = self.0.as_object() else { return };
        let (chunk, fields, mut cursor) = (object.chunk(), object.ty().fields(), object.cursor());
        for (index, (&slot, &is_wanted)) in object.layout().slots.iter().zip(wanted).enumerate() {
            if is_wanted {
                let has_companion = fields.get(index + 1).is_some_and(|next| next.companion().is_some());
                if has_companion {
                    out.push(Self(completed_at(object, index)));
                    chunk.layouts().skip_slot(slot, &mut cursor);
                } else {
                    out.push(Self(value::read(chunk, &slot, &mut cursor, index + 1 < wanted.len(), 0)));
                }
            } else {
                chunk.layouts().skip_slot(slot, &mut cursor);
            }
        }
    }

    #[inline]
    fn elements(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        Some(self.0.as_array()?.iter().map(Self))
    }
}
