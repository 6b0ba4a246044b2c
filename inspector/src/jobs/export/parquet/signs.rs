//! Keeps an integer column signed, or unsigned, in all files of a folder.
//!
//! Spark reads an unsigned column as a decimal, and cannot merge that with a signed one. JDKs disagree on some fields,
//! so a new file follows those that are there. Both kinds are stored alike, and only the file's footer differs.

use std::fs::File;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::statistics::Statistics;

use super::group::as_closed;
use super::lake::{self, Lake};
use super::{Finished, failed, naming, schema};
use crate::error::{Error, Result};
use crate::files::{ClosedFile, PendingFile};
use crate::jobs::export::columns::{Column, ColumnKind};
use crate::select::Input;

/// Signed in JDK 11 or 17 and unsigned later. They start out signed, since the old values can be negative and the new
/// are never that large.
const ONCE_SIGNED: [&str; 3] = ["safepointId", "certificateId", "freedMemory"];

pub(super) fn is_integer(column: &Column) -> bool {
    matches!(column.kind, ColumnKind::Integer | ColumnKind::Unsigned)
}

pub(super) fn footer(path: &Path) -> ParquetResult<(File, ParquetMetaData)> {
    let file = File::open(path)?;
    ParquetMetaDataReader::new().parse_and_finish(&file).map(|footer| (file, footer))
}

/// What the files of one folder say. The first that has a column decides, and later ones are read only if need be.
struct Folder {
    kinds: HashMap<String, ColumnKind>,
    unread: std::vec::IntoIter<PathBuf>,
}

impl Folder {
    fn kind_of(&mut self, name: &str) -> Option<ColumnKind> {
        while !self.kinds.contains_key(name) {
            let path = self.unread.find(|path| naming::stem_of(path).is_some())?;
            // A file that cannot be read is no guide.
            let Ok((_, footer)) = footer(&path) else { continue };
            let columns = footer.file_metadata().schema_descr().columns();
            for column in columns.iter().filter(|column| column.physical_type() == Physical::INT64) {
                let is_unsigned = column.converted_type() == ConvertedType::UINT_64;
                let kind = if is_unsigned { ColumnKind::Unsigned } else { ColumnKind::Integer };
                self.kinds.entry(column.name().to_owned()).or_insert(kind);
            }
        }
        self.kinds.get(name).copied()
    }
}

/// Use it only during one [turn](Lake::take_turn).
#[derive(Default)]
pub(super) struct Signs(HashMap<String, Folder>);

impl Signs {
    /// The file, or a copy whose columns agree with its folder's.
    pub(super) fn conform(&mut self, finished: Finished, lake: &mut Lake<'_>, input: &Input) -> Result<ClosedFile> {
        let Finished { table, file } = finished;
        let folder = self.0.entry(table.name.clone()).or_insert_with(|| Folder {
            kinds: HashMap::default(),
            unread: lake::entries(&lake.folder_of(&table.name)).into_iter(),
        });
        let mut columns = table.columns.list.clone();
        for column in columns.iter_mut().filter(|column| is_integer(column)) {
            let was_signed = table.name.starts_with("jdk.") && ONCE_SIGNED.contains(&column.name.as_str());
            let first = if was_signed { ColumnKind::Integer } else { column.kind };
            column.kind = folder.kind_of(&column.name).unwrap_or(first);
            folder.kinds.insert(column.name.clone(), column.kind);
        }
        if columns == table.columns.list {
            return Ok(file);
        }
        let (temporary, target) = file.paths();
        let (source, footer) = footer(temporary).map_err(|error| Error::in_file(temporary, error))?;
        for (index, (column, own)) in columns.iter_mut().zip(&table.columns.list).enumerate() {
            if column != own && !footer.row_groups().iter().all(|group| fits_both(group.column(index))) {
                column.kind = own.kind;
                input.warn(format!(
                    "{}.{} is signed in some files of the data set and unsigned in others, since its values fit only \
                     one kind; Spark's mergeSchema fails on that",
                    table.name, column.name
                ));
            }
        }
        Ok(copy(&source, &footer, &table.name, &columns, lake.pending(target)?).map_err(failed)?.close())
    }
}

/// Whether each value is the same number, read as signed or as unsigned.
fn fits_both(column: &ColumnChunkMetaData) -> bool {
    let Some(Statistics::Int64(range)) = column.statistics() else { return false };
    range.min_opt().into_iter().chain(range.max_opt()).all(|&bits| bits >= 0)
}

fn copy(
    source: &File,
    footer: &ParquetMetaData,
    name: &str,
    columns: &[Column],
    out: PendingFile,
) -> ParquetResult<PendingFile> {
    let mut writer = schema::writer(name, columns, out)?;
    let descriptions = writer.schema_descr().columns().to_vec();
    for stored in footer.row_groups() {
        let mut group = writer.next_row_group()?;
        for (old, description) in stored.columns().iter().zip(&descriptions) {
            let new = ColumnChunkMetaData::builder(description.clone())
                .set_compression(old.compression())
                .set_encodings_mask(*old.encodings_mask())
                .set_num_values(old.num_values())
                .set_total_compressed_size(old.compressed_size())
                .set_total_uncompressed_size(old.uncompressed_size())
                .set_data_page_offset(old.data_page_offset())
                .set_dictionary_page_offset(old.dictionary_page_offset());
            let new = old.statistics().into_iter().fold(new, |new, statistics| new.set_statistics(statistics.clone()));
            group.append_column(source, as_closed(new.build()?, stored.num_rows()))?;
        }
        group.close()?;
    }
    writer.into_inner()
}
