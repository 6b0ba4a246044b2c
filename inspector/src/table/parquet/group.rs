//! One row group: its rows as they are gathered, and then encoded.

use std::borrow::Cow;
use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashSet;
use jfrkit_decoder::{Object, Value};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, FloatType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::RowGroupMetaDataPtr;
use parquet::file::writer::SerializedFileWriter;

use super::schema::Table;
use crate::table::columns::Kind;

pub(super) enum Cell<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f32),
    Double(f64),
    Text(Cow<'a, str>),
    Shared(ByteArray),
}

enum Values {
    Boolean(Vec<bool>),
    Integer(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    /// With one copy of each string, since most repeat.
    Text(Vec<ByteArray>, HashSet<Bytes>),
}

pub(super) struct Rows {
    table: Arc<Table>,
    /// For each column, the values that are not null, and 1 or 0 for each row as it has one or not.
    columns: Vec<(Values, Vec<i16>)>,
}

impl Rows {
    pub(super) fn new(table: Table) -> Self {
        let values = |kind| match kind {
            Kind::Boolean => Values::Boolean(Vec::new()),
            Kind::Float => Values::Float(Vec::new()),
            Kind::Double => Values::Double(Vec::new()),
            Kind::Text | Kind::Json => Values::Text(Vec::new(), HashSet::default()),
            Kind::Integer | Kind::Unsigned | Kind::Timestamp | Kind::Duration | Kind::Stack => {
                Values::Integer(Vec::new())
            }
        };
        Self {
            columns: table.columns.list.iter().map(|column| (values(column.kind), Vec::new())).collect(),
            table: Arc::new(table),
        }
    }

    /// Adds an event, and gives roughly the memory that it takes.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        event: Object<'a>,
        mut cell: impl FnMut(Kind, Value<'a>) -> crate::Result<Cell<'a>>,
    ) -> crate::Result<usize> {
        let mut bytes = 10 * self.columns.len();
        self.table.columns.visit(
            event,
            #[inline(always)]
            |index, value| {
                let (values, present) = &mut self.columns[index];
                let mut is_present = true;
                match (values, cell(self.table.columns.list[index].kind, value)?) {
                    (Values::Boolean(values), Cell::Boolean(value)) => values.push(value),
                    (Values::Integer(values), Cell::Integer(value)) => values.push(value),
                    (Values::Float(values), Cell::Float(value)) => values.push(value),
                    (Values::Double(values), Cell::Double(value)) => values.push(value),
                    (Values::Text(values, _), Cell::Shared(value)) => {
                        bytes += size_of::<ByteArray>() + value.len();
                        values.push(value);
                    }
                    (Values::Text(values, known), Cell::Text(text)) => {
                        bytes += size_of::<ByteArray>();
                        let shared = known.get(text.as_bytes()).cloned().unwrap_or_else(|| {
                            bytes += 3 * size_of::<ByteArray>() + text.len();
                            let shared = Bytes::from(text.into_owned());
                            known.insert(shared.clone());
                            shared
                        });
                        values.push(shared.into());
                    }
                    _ => is_present = false,
                }
                present.push(is_present.into());
                Ok(())
            },
        )?;
        Ok(bytes)
    }

    pub(super) fn encode(self) -> Result<EncodedGroup> {
        let mut file = self.table.writer(Vec::new())?;
        let mut group = file.next_row_group()?;
        for (values, present) in self.columns {
            let (Some(mut column), present) = (group.next_column()?, Some(&present[..])) else { break };
            match values {
                Values::Boolean(values) => column.typed::<BoolType>().write_batch(&values, present, None),
                Values::Integer(values) => column.typed::<Int64Type>().write_batch(&values, present, None),
                Values::Float(values) => column.typed::<FloatType>().write_batch(&values, present, None),
                Values::Double(values) => column.typed::<DoubleType>().write_batch(&values, present, None),
                Values::Text(values, _) => column.typed::<ByteArrayType>().write_batch(&values, present, None),
            }?;
            column.close()?;
        }
        let metadata = group.close()?;
        Ok(EncodedGroup { table: self.table, bytes: file.into_inner()?.into(), metadata })
    }
}

/// A file in memory with one row group.
pub(super) struct EncodedGroup {
    pub(super) table: Arc<Table>,
    bytes: Bytes,
    metadata: RowGroupMetaDataPtr,
}

impl EncodedGroup {
    pub(super) fn copy_to(self, file: &mut SerializedFileWriter<impl Write + Send>) -> Result<()> {
        let mut group = file.next_row_group()?;
        for column in self.metadata.columns() {
            let encoded = ColumnCloseResult {
                bytes_written: column.compressed_size() as u64,
                rows_written: self.metadata.num_rows() as u64,
                metadata: column.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            group.append_column(&self.bytes, encoded)?;
        }
        group.close().map(drop)
    }
}
