//! Matches a struct's fields to a chunk's by name, and checks that their types agree.

use foldhash::HashMap;

use super::decode::{Decoded, Mismatch};
use super::info::{FieldInfo, TypeInfo, TypeRef, integer_bits};
use crate::{Field, Primitive, Schema, TimeUnit, Type, Unit};

/// Wrappers can wrap one another without end.
const MAX_WRAPPERS: usize = 32;
/// What is stored, and what else it can be read as.
const CONVERSIONS: [(Primitive, Primitive); 2] =
    [(Primitive::Float, Primitive::Double), (Primitive::String, Primitive::Char)];

/// The plans for one schema. They refer to one another by position, since types can be recursive.
#[derive(Default)]
pub struct Binding {
    pub(super) plans: Vec<StructPlan>,
    known: HashMap<(usize, usize), usize>,
}

#[derive(Default)]
pub(super) struct StructPlan {
    /// For each stored field, whether the struct has it. `None` if the struct just wraps the stored value.
    pub(super) wanted: Option<Vec<bool>>,
    /// For each of the struct's fields; `None` if the chunk lacks it.
    pub(super) fields: Vec<Option<FieldPlan>>,
}

#[derive(Clone, Copy, Default)]
pub struct FieldPlan {
    pub(super) name: &'static str,
    /// Among the wanted stored fields.
    pub(super) position: usize,
    /// For a struct, its plan.
    pub plan: usize,
    /// For an integer, its stored width.
    pub(super) bits: u32,
    /// For a time that is read as an integer.
    pub(super) nanos_per_unit: i64,
}

impl Binding {
    /// The plan that reads values of `ty` into the struct that `info` describes.
    pub fn bind(&mut self, schema: &Schema, ty: &Type, info: &'static TypeInfo<'static>) -> Decoded<usize> {
        if let Some(&plan) = self.known.get(&(info.address(), ty.index())) {
            return Ok(plan);
        }
        let plan = self.plans.len();
        self.known.insert((info.address(), ty.index()), plan);
        self.plans.push(StructPlan::default());

        let position = |field: &FieldInfo<'_>| ty.fields().iter().position(|stored| stored.name() == field.name);
        let positions: Vec<_> = info.fields.iter().map(position).collect();
        let end = positions.iter().flatten().max().map_or(0, |last| last + 1);
        let wanted = (0..end).map(|index| positions.contains(&Some(index))).collect();
        let mut fields = Vec::new();
        for (field, &index) in info.fields.iter().zip(&positions) {
            fields.push(match index {
                Some(index) => {
                    let stored = &ty.fields()[index];
                    let position = positions.iter().flatten().filter(|&&other| other < index).count();
                    let plan = self.field(schema, stored, stored.is_array(), field, 0);
                    Some(FieldPlan { position, ..plan.map_err(|error| error.within(field.name))? })
                }
                None if field.shape.optional || field.has_default => None,
                None => {
                    let cause = format!("this recording's {} has no such field: make it an `Option`", ty.name());
                    return Err(Mismatch::new(cause).within(field.name));
                }
            });
        }
        self.plans[plan] = StructPlan { wanted: Some(wanted), fields };
        Ok(plan)
    }

    /// The decoder gives the value inside a simple type in its place, so plans look through them too.
    fn field(
        &mut self,
        schema: &Schema,
        stored: &Field,
        is_array: bool,
        field: &FieldInfo<'static>,
        wrappers: usize,
    ) -> Decoded<FieldPlan> {
        let ty = schema.type_of(stored);
        let TypeRef::Static(info) = field.ty else { unreachable!("only derived types are read") };
        let mismatch = || {
            let brackets = |is_array| if is_array { "[]" } else { "" };
            let (found, wanted) = (brackets(is_array), brackets(field.shape.array));
            Mismatch::new(format!(
                "the recording has {}{found}, which cannot be read as {}{wanted}",
                ty.name(),
                info().name
            ))
        };
        if wrappers > MAX_WRAPPERS {
            return Err(mismatch());
        }
        if is_array && field.shape.array {
            let mut element = *field;
            element.shape.array = false;
            return self.field(schema, stored, false, &element, wrappers);
        }
        let plan = FieldPlan { name: field.name, ..FieldPlan::default() };
        if let ([only], false) = (info().fields, field.shape.array) {
            let is_its_content = matches!(only.ty, TypeRef::Static(inner) if inner().name == ty.name());
            let names_it = !is_array && ty.field(only.name).is_some() && !(info().simple && is_its_content);
            if if names_it { ty.is_simple() } else { info().simple } {
                let (stored, is_array) =
                    if names_it { (&ty.fields()[0], ty.fields()[0].is_array()) } else { (stored, is_array) };
                let inner = self.field(schema, stored, is_array, only, wrappers + 1)?;
                self.plans.push(StructPlan { wanted: None, fields: vec![Some(inner)] });
                return Ok(FieldPlan { plan: self.plans.len() - 1, ..plan });
            }
        }
        if ty.is_simple() && !is_array {
            return self.field(schema, &ty.fields()[0], ty.fields()[0].is_array(), field, wrappers + 1);
        }
        match (ty.primitive(), field.shape.primitive) {
            _ if is_array || field.shape.array => Err(mismatch()),
            (None, None) => Ok(FieldPlan { plan: self.bind(schema, ty, info())?, ..plan }),
            (Some(found), Some(wanted)) => match (integer_bits(found), integer_bits(wanted)) {
                (Some(bits), Some(_)) => Ok(FieldPlan { bits, nanos_per_unit: nanos_per_unit(stored, field)?, ..plan }),
                _ if found == wanted || CONVERSIONS.contains(&(found, wanted)) => Ok(plan),
                _ => Err(mismatch()),
            },
            _ => Err(mismatch()),
        }
    }
}

/// A time is read in the struct's unit or, if it names none, in the stored one. Ticks are read as nanoseconds.
fn nanos_per_unit(stored: &Field, field: &FieldInfo<'_>) -> Decoded<i64> {
    match (field.shape.unit, stored.unit()) {
        (None, _) | (Some(Unit::Timespan(_)), Some(Unit::Timespan(_))) => {}
        (Some(Unit::Timestamp(_)), Some(Unit::Timestamp(_))) => {}
        (Some(Unit::Timespan(_)), _) => {
            return Err(Mismatch::new("the recording does not mark it as a length of time"));
        }
        _ => return Err(Mismatch::new("the recording does not mark it as a point in time")),
    }
    let time = |unit| if let Some(Unit::Timespan(unit) | Unit::Timestamp(unit)) = unit { Some(unit) } else { None };
    Ok(match time(field.unit).or(time(stored.unit())) {
        Some(TimeUnit::Microseconds) => 1_000,
        Some(TimeUnit::Milliseconds) => 1_000_000,
        Some(TimeUnit::Seconds) => 1_000_000_000,
        _ => 1,
    })
}
