use jfrkit_format_spec::{Schema, Type};

use crate::layout::{Layouts, Slot, Step};
use crate::limits;
use crate::object::Object;
use crate::value::{self, Value};

/// A field, or a path of fields such as `eventThread.javaName`, that is looked up by name once for each type and
/// schema. One path serves any number of types, chunks and recordings.
///
/// ```
/// # use jfrkit_decoder::{FieldPath, Recording};
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let (mut frames, mut method) = (FieldPath::new("stackTrace.frames"), FieldPath::new("method.name"));
/// for chunk in Recording::open(path)?.chunks() {
///     for event in chunk?.events_named("shop.Request") {
///         let frames = frames.get(event?).and_then(|frames| frames.as_array()).unwrap();
///         let top = frames.iter().next().and_then(|frame| frame.as_object()).unwrap();
///         assert_eq!(method.get(top).and_then(|name| name.as_str()).unwrap(), "serve");
///     }
/// }
/// # Ok::<(), jfrkit_decoder::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FieldPath {
    path: String,
    schema_identity: u64,
    by_type: Vec<Binding>,
}

#[derive(Clone, Debug)]
enum Binding {
    Unbound,
    NoSuchField,
    Hops(Vec<Hop>),
}

#[derive(Clone, Debug)]
struct Hop {
    earlier_fields: Vec<Step>,
    slot: Slot,
}

impl FieldPath {
    /// A path of field names with dots between them. A field's own name may contain dots too.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), schema_identity: 0, by_type: Vec::new() }
    }

    /// The value in an event or object.
    ///
    /// It is `None` if the type has no such field, and [`Value::Null`] if a reference on the way is null.
    #[inline]
    pub fn get<'a>(&mut self, from: impl Into<Object<'a>>) -> Option<Value<'a>> {
        let mut object = from.into();
        let (chunk, layouts) = (object.chunk(), &**object.chunk().layouts());
        if self.schema_identity != layouts.identity || matches!(self.by_type[object.type_index()], Binding::Unbound) {
            self.bind(layouts, object.ty());
        }
        let Binding::Hops(hops) = &self.by_type[object.type_index()] else { return None };
        let mut value = Value::Null;
        for (index, hop) in hops.iter().enumerate() {
            if index > 0 {
                let Value::Object(inner) = value else { return Some(Value::Null) };
                object = inner;
            }
            let mut cursor = object.cursor();
            layouts.skip(&hop.earlier_fields, &mut cursor);
            value = value::read(chunk, &hop.slot, &mut cursor, false, 0);
        }
        Some(value)
    }

    #[cold]
    fn bind(&mut self, layouts: &Layouts, ty: &Type) {
        if self.schema_identity != layouts.identity {
            self.schema_identity = layouts.identity;
            self.by_type = vec![Binding::Unbound; layouts.types.len()];
        }
        self.by_type[ty.index()] = hops(layouts, ty, &self.path).map_or(Binding::NoSuchField, Binding::Hops);
    }
}

fn hops(layouts: &Layouts, ty: &Type, path: &str) -> Option<Vec<Hop>> {
    let (mut hops, mut next) = (Vec::new(), Some((ty, path)));
    while let Some((ty, path)) = next {
        let index;
        (index, next) = first_field(&layouts.schema, ty, path)?;
        let slots = &layouts.types[ty.index()].slots;
        hops.push(Hop { slot: *slots.get(index)?, earlier_fields: layouts.steps_over(&slots[..index]) });
    }
    Some(hops)
}

/// The index of the field of `ty` that starts `path` and, if the path goes on, the field's type and the rest.
#[doc(hidden)]
pub fn first_field<'s, 'p>(
    schema: &'s Schema,
    ty: &Type,
    path: &'p str,
) -> Option<(usize, Option<(&'s Type, &'p str)>)> {
    if let Some(index) = ty.fields().iter().position(|field| field.name() == path) {
        return Some((index, None));
    }
    ty.fields().iter().enumerate().find_map(|(index, mut field)| {
        let rest = path.strip_prefix(field.name())?.strip_prefix('.')?;
        for _ in 0..limits::INLINE_DEPTH {
            match schema.type_of(field) {
                _ if field.is_array() => break,
                wrapper if wrapper.is_simple() => field = &wrapper.fields()[0],
                inner => return Some((index, Some((inner, rest)))),
            }
        }
        None
    })
}
