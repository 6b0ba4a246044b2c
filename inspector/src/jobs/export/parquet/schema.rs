//! The Parquet schema of an event type.

use std::io::Write;
use std::sync::Arc;

use jfrkit_decoder::{Schema, Type, Unit};
use parquet::basic::{Compression, Encoding, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type as Node};

use crate::jobs::export::columns::{Column, ColumnKind, Columns};
use crate::output::pandas;

/// The key in a file's metadata that names its event type.
pub(super) const TYPE_KEY: &str = "jfrkit.type";
/// The key that names its column of recordings, which is the last.
pub(super) const RECORDING_KEY: &str = "jfrkit.recording";

pub(super) struct FileSchema {
    pub(super) name: String,
    pub(super) columns: Columns,
}

impl PartialEq for FileSchema {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.columns.list == other.columns.list
    }
}

pub(super) fn properties() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
}

impl FileSchema {
    pub(super) fn new(schema: &Schema, ty: &Type) -> Self {
        Self { name: ty.name().to_owned(), columns: Columns::of(schema, ty, true) }
    }

    pub(super) fn writer<W: Write + Send>(&self, out: W) -> Result<SerializedFileWriter<W>> {
        writer(&self.name, &self.columns.list, out)
    }
}

pub(super) fn writer<W: Write + Send>(name: &str, columns: &[Column], out: W) -> Result<SerializedFileWriter<W>> {
    let schema =
        Node::group_type_builder("event").with_fields(columns.iter().map(node).collect::<Result<_>>()?).build()?;
    let units = columns.iter().filter_map(|column| Some((column.name.clone(), unit_name(column)?.into())));
    let metadata = [
        (TYPE_KEY, name.to_owned()),
        ("jfrkit.units", serde_json::Value::Object(units.collect()).to_string()),
        (RECORDING_KEY, columns.last().map(|column| column.name.clone()).unwrap_or_default()),
    ];
    let stack_ids = columns.iter().filter(|column| column.kind == ColumnKind::Stack).map(|it| (&*it.name, false));
    let metadata = metadata.into_iter().chain(pandas::keeping_integers(stack_ids));
    let metadata = metadata.map(|(key, value)| KeyValue::new(key.to_owned(), value));
    let mut properties = properties().set_key_value_metadata(Some(metadata.collect()));
    // Measurements rarely repeat, so a dictionary would only cost time.
    for column in columns.iter().filter(|column| {
        matches!(column.kind, ColumnKind::Timestamp | ColumnKind::Duration | ColumnKind::Integer | ColumnKind::Unsigned)
    }) {
        let path = ColumnPath::new(vec![column.name.clone()]);
        properties = properties
            .set_column_dictionary_enabled(path.clone(), false)
            .set_column_encoding(path, Encoding::DELTA_BINARY_PACKED);
    }
    SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties.build()))
}

pub(super) fn node(column: &Column) -> Result<Arc<Node>> {
    let (physical, logical) = match column.kind {
        ColumnKind::Boolean => (Physical::BOOLEAN, None),
        ColumnKind::Integer | ColumnKind::Duration | ColumnKind::Stack => (Physical::INT64, None),
        ColumnKind::Unsigned => (Physical::INT64, Some(LogicalType::integer(64, false))),
        ColumnKind::Float => (Physical::FLOAT, None),
        ColumnKind::Double => (Physical::DOUBLE, None),
        // Spark has no finer timestamps.
        ColumnKind::Timestamp => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        ColumnKind::Text | ColumnKind::Json => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let builder = Node::primitive_type_builder(&column.name, physical).with_repetition(Repetition::OPTIONAL);
    builder.with_logical_type(logical).build().map(Arc::new)
}

fn unit_name(column: &Column) -> Option<&'static str> {
    Some(match (column.kind, column.unit) {
        (ColumnKind::Duration, _) => "nanoseconds",
        (ColumnKind::Stack, _) => "stack id",
        (ColumnKind::Json, _) => "json",
        (_, Some(Unit::Bytes)) => "bytes",
        (_, Some(Unit::Bits)) => "bits",
        (_, Some(Unit::BytesPerSecond)) => "bytes per second",
        (_, Some(Unit::BitsPerSecond)) => "bits per second",
        (_, Some(Unit::Hertz)) => "hertz",
        (_, Some(Unit::Percentage)) => "fraction",
        (_, Some(Unit::Address)) => "address",
        _ => return None,
    })
}
