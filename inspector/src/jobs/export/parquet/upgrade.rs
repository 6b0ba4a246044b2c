//! Gives the files of an older data set the column `recording`, with nulls. Several readers refuse a folder whose files
//! differ in their columns.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parquet::data_type::ByteArrayType;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{KeyValue, ParquetMetaData};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Node;

use super::group::as_closed;
use super::lake::{self, Lake};
use super::schema::{self, RECORDING_KEY, TYPE_KEY};
use super::{failed, naming, signs};
use crate::error::{Error, Result};
use crate::files::PendingFile;
use crate::jobs::export::columns::{Column, tell_apart};
use crate::select::Input;

/// Beside the lock file once all files have the column, so that the next writer need not look at each.
const DONE: &str = ".has-recording-column";

pub(super) fn older_files(lake: &mut Lake<'_>, input: &Input) -> Result<()> {
    let done = lake.stacks_folder().join(DONE);
    if done.exists() {
        return Ok(());
    }
    let _turn = lake.take_turn()?;
    let files = lake::entries(lake.folder).into_iter().flat_map(|folder| lake::entries(&folder));
    let failures = files.filter(|file| naming::stem_of(file).is_some()).filter_map(|file| upgrade(&file, lake).err());
    match Vec::from_iter(failures).first() {
        None => lake.pending(&done)?.publish(),
        Some(failure) => {
            input.warn(format!("older files lack the column `recording`, so read with union_by_name: {failure}"));
            Ok(())
        }
    }
}

fn upgrade(path: &Path, lake: &mut Lake<'_>) -> Result<()> {
    let (source, footer) = signs::footer(path).map_err(|error| Error::in_file(path, error))?;
    let has = |key| footer.file_metadata().key_value_metadata().into_iter().flatten().any(|pair| pair.key == key);
    if !has(TYPE_KEY) || has(RECORDING_KEY) {
        return Ok(());
    }
    let out = lake.pending(path)?;
    // Those who could read it still can, however private the new recording is.
    out.as_file().0.set_permissions(source.metadata()?.permissions())?;
    copy_with_column(&source, &footer, out).map_err(failed)?.publish()
}

fn copy_with_column(source: &File, footer: &ParquetMetaData, out: PendingFile) -> ParquetResult<PendingFile> {
    let (root, mut added) = (footer.file_metadata().schema(), Column::of_recordings());
    let mut names = Vec::from_iter(root.get_fields().iter().map(|field| field.name().to_owned()));
    tell_apart(names.iter_mut().chain([&mut added.name]));
    let fields = root.get_fields().iter().cloned().chain([schema::node(&added)?]).collect();
    let root = Node::group_type_builder(root.name()).with_fields(fields).build()?;
    let mut metadata = footer.file_metadata().key_value_metadata().cloned().unwrap_or_default();
    metadata.push(KeyValue::new(RECORDING_KEY.to_owned(), added.name));
    let properties = schema::properties().set_key_value_metadata(Some(metadata)).build();
    let mut writer = SerializedFileWriter::new(out, Arc::new(root), Arc::new(properties))?;
    for stored in footer.row_groups() {
        let mut group = writer.next_row_group()?;
        for column in stored.columns() {
            group.append_column(source, as_closed(column.clone(), stored.num_rows()))?;
        }
        if let Some(mut column) = group.next_column()? {
            column.typed::<ByteArrayType>().write_batch(&[], Some(&vec![0; stored.num_rows() as usize]), None)?;
            column.close()?;
        }
        group.close()?;
    }
    writer.into_inner()
}
