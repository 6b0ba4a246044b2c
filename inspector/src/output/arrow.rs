//! What all Arrow tables have in common.

use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, TimeUnit};

use super::pandas;
use crate::error::Error;

pub(crate) const DURATION: DataType = DataType::Duration(TimeUnit::Nanosecond);

pub(crate) fn timestamp() -> DataType {
    DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into()))
}

pub(crate) fn schema(fields: Vec<Field>) -> SchemaRef {
    let integers = fields.iter().filter(|field| field.data_type().is_integer());
    let metadata = pandas::keeping_integers(integers.map(|it| (&**it.name(), it.data_type().is_unsigned_integer())));
    let metadata =
        std::collections::HashMap::<String, String>::from_iter(metadata.map(|(key, value)| (key.to_owned(), value)));
    Schema::new_with_metadata(fields, metadata).into()
}

pub(crate) fn failed(error: ArrowError) -> Error {
    Error::new(format!("cannot make an Arrow table: {error}"))
}
