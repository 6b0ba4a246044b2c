//! A table as an Arrow record batch.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{
    ArrayRef, BooleanArray, DurationNanosecondArray, Float64Array, Int64Array, RecordBatch, RecordBatchOptions,
    StringArray, TimestampNanosecondArray, UInt64Array,
};
use arrow_schema::Field;

use super::{Column, Table, Value};
use crate::error::Result;
use crate::output::arrow;
use crate::select::plan::CellKind;

impl Value {
    fn integer<T: TryFrom<i128>>(&self) -> Option<T> {
        if let Self::Integer(number) = *self { number.try_into().ok() } else { None }
    }

    fn float(&self) -> Option<f64> {
        if let Self::Float(number) = *self { Some(number) } else { self.integer::<i128>().map(|it| it as f64) }
    }

    fn text(&self) -> Option<String> {
        match self {
            Self::Null => None,
            Self::Bool(flag) => Some(flag.to_string()),
            Self::Integer(number) => Some(number.to_string()),
            Self::Float(number) => Some(number.to_string()),
            Self::Text(text) => Some(text.clone()),
            Self::List(items) => Some(format!("[{}]", Vec::from_iter(items.iter().filter_map(Self::text)).join(", "))),
        }
    }
}

/// Of the narrowest type that holds every value.
fn array(kind: CellKind, values: &[&Value]) -> ArrayRef {
    let all = |fits: fn(&Value) -> bool| values.iter().all(|&value| *value == Value::Null || fits(value));
    let (values, is_number) = (values.iter(), matches!(kind, CellKind::Number(_)));
    let (are_signed, has_a_list) = (all(|it| it.integer::<i64>().is_some()), !all(|it| !matches!(it, Value::List(_))));
    match kind {
        CellKind::Span if are_signed => Arc::new(DurationNanosecondArray::from_iter(values.map(|it| it.integer()))),
        CellKind::Time if are_signed => Arc::new(
            TimestampNanosecondArray::from_iter(values.map(|it| it.integer())).with_data_type(arrow::timestamp()),
        ),
        CellKind::Bool if all(|it| matches!(it, Value::Bool(_))) => Arc::new(BooleanArray::from_iter(
            values.map(|&it| (*it != Value::Null).then_some(*it == Value::Bool(true))),
        )),
        _ if is_number && are_signed => Arc::new(Int64Array::from_iter(values.map(|it| it.integer::<i64>()))),
        _ if is_number && all(|it| it.integer::<u64>().is_some()) => {
            Arc::new(UInt64Array::from_iter(values.map(|it| it.integer::<u64>())))
        }
        _ if is_number && all(|it| it.float().is_some()) => {
            Arc::new(Float64Array::from_iter(values.map(|it| it.float())))
        }
        _ if (kind == CellKind::Stack || has_a_list) && all(|it| matches!(it, Value::List(_))) => {
            let mut lists = ListBuilder::new(StringBuilder::new());
            lists.extend(
                values.map(|it| if let Value::List(items) = it { Some(items.iter().map(Value::text)) } else { None }),
            );
            Arc::new(lists.finish())
        }
        _ => Arc::new(StringArray::from_iter(values.map(|it| it.text()))),
    }
}

impl Table {
    /// Times are timestamps, durations are durations, and stacks are lists. A column's unit and accuracy are in its field's
    /// metadata.
    pub fn to_arrow(&self) -> Result<RecordBatch> {
        let convert = |(place, column): (usize, &Column)| {
            let array = array(column.kind, &Vec::from_iter(self.rows.iter().map(|row| &row[place])));
            let notes = [("unit", column.unit), ("accuracy", column.accuracy)];
            let notes = notes.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned())));
            (
                Field::new(&column.name, array.data_type().clone(), true)
                    .with_metadata(HashMap::<String, String>::from_iter(notes)),
                array,
            )
        };
        let (fields, arrays) = self.columns.iter().enumerate().map(convert).unzip();
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows.len()));
        RecordBatch::try_new_with_options(arrow::schema(fields), arrays, &options).map_err(arrow::failed)
    }
}
