//! Random types and events, through the writer and the decoder.

use std::sync::atomic::{AtomicUsize, Ordering};

use jfrkit_decoder::{Field, Value as Read};
use jfrkit_encoder::{Context, FieldDefinition, FieldType, SizeBounds, TypeDefinition, TypeHandle, Value, Writer};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{cases, chunks};

#[derive(Clone, Debug)]
struct RandomField {
    ty: FieldType,
    array: bool,
    pooled: bool,
    optional: bool,
    values: BoxedStrategy<Value<'static>>,
}

fn plain<T: Into<Value<'static>> + Arbitrary + 'static>(ty: FieldType) -> RandomField {
    RandomField { ty, array: false, pooled: false, optional: false, values: any::<T>().prop_map_into().boxed() }
}

fn define(is_event: bool, fields: &[RandomField]) -> (TypeHandle, BoxedStrategy<Vec<Value<'static>>>) {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let name = format!("random.Type{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let mut definition = if is_event { TypeDefinition::event(name) } else { TypeDefinition::value_type(name) };
    for (index, field) in fields.iter().enumerate() {
        let mut defined = FieldDefinition::new(format!("field{index}"), field.ty.clone());
        defined = if field.array { defined.array() } else { defined };
        defined = if field.optional { defined.optional() } else { defined };
        definition = definition.field(if field.pooled { defined.pooled() } else { defined });
    }
    (definition.build().unwrap(), fields.iter().map(|field| field.values.clone()).collect::<Vec<_>>().boxed())
}

#[test]
fn a_definition_leaves_out_the_standard_fields_that_it_omits() {
    let omissions = [TypeDefinition::omit_duration, TypeDefinition::omit_thread, TypeDefinition::omit_stack_trace];
    let standard = ["startTime", "duration", "eventThread", "stackTrace"];
    for (omit, omitted) in omissions.into_iter().zip(&standard[1..]) {
        let mut writer = jfrkit_encoder::Writer::new(Vec::new());
        let tick = omit(TypeDefinition::event("test.Tick")).build().unwrap();
        writer.write_values(&tick, &[], jfrkit_encoder::Context::at_unix_nanos(1)).unwrap();
        let chunk = jfrkit_decoder::Recording::from_bytes(writer.finish().unwrap()).chunks().next().unwrap().unwrap();
        let event = chunk.events().next().unwrap().unwrap();
        assert!(event.fields().map(|(field, _)| field.name()).eq(standard.into_iter().filter(|name| name != omitted)));
    }
}

fn varied(field: RandomField, [array, pooled, optional]: [bool; 3]) -> RandomField {
    use FieldType::{String, Struct, U8, U16, U32, U64};
    let pooled = pooled && matches!(field.ty, String | Struct(_));
    let array = array && !matches!(field.ty, U8 | U16 | U32 | U64);
    let nullable = pooled || matches!(field.ty, String);
    let or_null = |values| prop_oneof![1 => Just(Value::Null), 4 => values].boxed();
    let one = if nullable { or_null(field.values) } else { field.values };
    let values = if array { vec(one, 0..4).prop_map(Value::Array).boxed() } else { one };
    let values = if optional { or_null(values) } else { values };
    RandomField { ty: field.ty, array, pooled, optional, values }
}

fn field() -> impl Strategy<Value = RandomField> {
    let scalars = proptest::sample::select(vec![
        plain::<bool>(FieldType::Bool),
        plain::<char>(FieldType::Char),
        plain::<i8>(FieldType::I8),
        plain::<i16>(FieldType::I16),
        plain::<i32>(FieldType::I32),
        plain::<i64>(FieldType::I64),
        plain::<u8>(FieldType::U8),
        plain::<u16>(FieldType::U16),
        plain::<u32>(FieldType::U32),
        plain::<u64>(FieldType::U64),
        plain::<f32>(FieldType::F32),
        plain::<f64>(FieldType::F64),
        plain::<String>(FieldType::String),
        plain::<String>(FieldType::String),
    ]);
    let vary = |(field, options)| varied(field, options);
    (scalars, any::<[bool; 3]>()).prop_map(vary).prop_recursive(3, 12, 3, move |inner| {
        let structs = vec(inner, 1..4).prop_map(|fields| {
            let (ty, values) = define(false, &fields);
            RandomField {
                ty: FieldType::Struct(ty),
                array: false,
                pooled: false,
                optional: false,
                values: values.prop_map(Value::Struct).boxed(),
            }
        });
        (structs, any::<[bool; 3]>()).prop_map(vary)
    })
}

fn events() -> impl Strategy<Value = Vec<(TypeHandle, Vec<Value<'static>>, i32)>> {
    vec(vec(field(), 0..7), 1..4).prop_flat_map(|types| {
        let defined = types.iter().map(|fields| define(true, fields));
        vec(proptest::strategy::Union::new(defined.map(|(ty, values)| (Just(ty), values, any::<i32>()))), 1..12)
    })
}

fn as_written(value: Read<'_>) -> Value<'static> {
    match value {
        Read::Null => Value::Null,
        Read::Bool(value) => value.into(),
        Read::Int(value) => value.into(),
        Read::Unsigned(value) => value.into(),
        Read::Float(value) => value.into(),
        Read::Double(value) => value.into(),
        Read::Text(text) => text.to_str().into_owned().into(),
        Read::Object(object) => Value::Struct(all_as_written(object.fields())),
        Read::Array(array) => Value::Array(array.iter().map(as_written).collect()),
        other => panic!("{other:?} was not written"),
    }
}

/// An array that is marked as absent was written as null.
fn all_as_written<'a>(fields: impl Iterator<Item = (&'a Field, Read<'a>)>) -> Vec<Value<'static>> {
    let mut values = Vec::new();
    for (field, value) in fields {
        match (field.name().ends_with("Absent"), value.as_bool()) {
            (true, Some(true)) => {
                assert_eq!(std::mem::replace(values.last_mut().unwrap(), Value::Null), Value::Array(vec![]))
            }
            (true, _) => {}
            (false, _) => values.push(as_written(value)),
        }
    }
    values
}

/// A character is stored as a string.
fn with_characters_as_text(value: &Value<'static>) -> Value<'static> {
    match value {
        Value::Char(letter) => letter.to_string().into(),
        Value::Struct(values) => Value::Struct(values.iter().map(with_characters_as_text).collect()),
        Value::Array(values) => Value::Array(values.iter().map(with_characters_as_text).collect()),
        other => other.clone(),
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn round_trip(events in events(), chunk_size in 1..2000_usize) {
        let mut writer = Writer::new(Vec::new()).max_chunk_size(chunk_size);
        for (ty, values, start) in &events {
            writer.write_values(ty, values, Context::at_unix_nanos((*start).into())).unwrap();
        }
        let mut expected = events.iter();
        for chunk in chunks(&writer.finish().unwrap()) {
            for event in chunk.events() {
                let (event, (ty, values, start)) = (event.unwrap(), expected.next().unwrap());
                prop_assert_eq!(event.name(), ty.name());
                prop_assert_eq!(event.start_time().unix_nanos(), Some((*start).into()));
                let values = Vec::from_iter(values.iter().map(with_characters_as_text));
                prop_assert_eq!(all_as_written(event.fields().skip(4)), values);

                let size = chunk.records().find(|record| record.start == event.offset()).unwrap().size();
                let bounds = SizeBounds::of_declared(chunk.schema(), event.ty());
                prop_assert!(bounds.min() <= size && size <= bounds.max().unwrap_or(usize::MAX));
            }
        }
        prop_assert!(expected.next().is_none());
    }
}
