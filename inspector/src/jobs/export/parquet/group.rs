//! One row group: its rows as they are gathered, and then encoded.

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use jfrkit_decoder::{Event, Value};
use parquet::column::writer::{ColumnCloseResult, ColumnWriterImpl};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, FloatType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaDataPtr};
use parquet::file::writer::SerializedFileWriter;

use super::schema::FileSchema;
use super::strings::Strings;
use crate::jobs::export::columns::ColumnKind;
use crate::secrets::Masks;

pub(super) enum Cell {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f32),
    Double(f64),
    /// The number of a string in [`Strings`].
    Text(u32),
}

enum Values {
    Boolean(Vec<bool>),
    Integer(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Text(Vec<u32>),
}

pub(super) struct Rows {
    table: Arc<FileSchema>,
    /// For each column, the values that are not null, and 1 or 0 for each row as it has one or not.
    columns: Vec<(Values, Vec<i16>)>,
    len: usize,
}

impl Rows {
    pub(super) fn new(table: FileSchema) -> Self {
        let values = |kind| match kind {
            ColumnKind::Boolean => Values::Boolean(Vec::new()),
            ColumnKind::Float => Values::Float(Vec::new()),
            ColumnKind::Double => Values::Double(Vec::new()),
            ColumnKind::Text | ColumnKind::Json => Values::Text(Vec::new()),
            ColumnKind::Integer
            | ColumnKind::Unsigned
            | ColumnKind::Timestamp
            | ColumnKind::Duration
            | ColumnKind::Stack => Values::Integer(Vec::new()),
        };
        Self {
            columns: table.columns.list.iter().map(|column| (values(column.kind), Vec::new())).collect(),
            table: Arc::new(table),
            len: 0,
        }
    }

    /// Adds an event, and gives roughly the memory that it takes.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        event: Event<'a>,
        masks: &'a Masks,
        mut cell: impl FnMut(ColumnKind, Value<'a>) -> crate::error::Result<Cell>,
    ) -> crate::error::Result<usize> {
        self.table.columns.visit(
            event,
            masks,
            #[inline(always)]
            |index, value| {
                let (values, present) = &mut self.columns[index];
                let mut is_present = true;
                match (values, cell(self.table.columns.list[index].kind, value)?) {
                    (Values::Boolean(values), Cell::Boolean(value)) => values.push(value),
                    (Values::Integer(values), Cell::Integer(value)) => values.push(value),
                    (Values::Float(values), Cell::Float(value)) => values.push(value),
                    (Values::Double(values), Cell::Double(value)) => values.push(value),
                    (Values::Text(values), Cell::Text(number)) => values.push(number),
                    _ => is_present = false,
                }
                present.push(is_present.into());
                Ok(())
            },
        )?;
        self.len += 1;
        Ok(10 * self.columns.len())
    }

    /// `recording` is the number of its name among the `strings`.
    pub(super) fn encode(mut self, strings: &Strings, recording: u32) -> Result<EncodedGroup> {
        if let Some(last) = self.columns.last_mut() {
            *last = (Values::Text(vec![recording; self.len]), vec![1; self.len]);
        }
        let mut file = self.table.writer(Vec::new())?;
        let mut group = file.next_row_group()?;
        for (values, present) in self.columns {
            let Some(mut column) = group.next_column()? else { break };
            match values {
                Values::Boolean(values) => column.typed::<BoolType>().write_batch(&values, Some(&present), None),
                Values::Integer(values) => column.typed::<Int64Type>().write_batch(&values, Some(&present), None),
                Values::Float(values) => column.typed::<FloatType>().write_batch(&values, Some(&present), None),
                Values::Double(values) => column.typed::<DoubleType>().write_batch(&values, Some(&present), None),
                Values::Text(values) => write_strings(column.typed(), &values, &present, strings),
            }?;
            column.close()?;
        }
        let metadata = group.close()?;
        Ok(EncodedGroup { table: self.table, bytes: file.into_inner()?.into(), metadata })
    }
}

/// Hands the strings over in batches that stay in the cache. Cloning one is an atomic operation, so a place in the batch
/// that holds the right string already is left as it is.
fn write_strings(
    column: &mut ColumnWriterImpl<'_, ByteArrayType>,
    mut numbers: &[u32],
    present: &[i16],
    strings: &Strings,
) -> Result<usize> {
    const BATCH: usize = 1024;
    let room = numbers.len().min(BATCH);
    let (mut batch, mut held) = (vec![ByteArray::new(); room], vec![None; room]);
    for present in present.chunks(BATCH) {
        let now = numbers.split_off(..present.iter().filter(|&&level| level > 0).count()).unwrap_or_default();
        for ((place, held), &number) in batch.iter_mut().zip(&mut held).zip(now) {
            if held.replace(number) != Some(number) {
                *place = strings.get(number).clone();
            }
        }
        column.write_batch(&batch[..now.len()], Some(present), None)?;
    }
    Ok(present.len())
}

/// A file in memory with one row group.
pub(super) struct EncodedGroup {
    pub(super) table: Arc<FileSchema>,
    bytes: Bytes,
    metadata: RowGroupMetaDataPtr,
}

impl EncodedGroup {
    pub(super) fn copy_to(self, file: &mut SerializedFileWriter<impl Write + Send>) -> Result<()> {
        let mut group = file.next_row_group()?;
        for column in self.metadata.columns() {
            group.append_column(&self.bytes, as_closed(column.clone(), self.metadata.num_rows()))?;
        }
        group.close().map(drop)
    }
}

/// What a writer needs to copy a column that is encoded already.
pub(super) fn as_closed(metadata: ColumnChunkMetaData, rows: i64) -> ColumnCloseResult {
    ColumnCloseResult {
        bytes_written: metadata.compressed_size() as u64,
        rows_written: rows as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    }
}
