//! Tables whose rows are all encoded, and which are ready to be written.

use std::io::Write;
use std::sync::Arc;

use super::spool::Spool;
use super::{Encoding, Layout, Sheet, text};
use crate::error::Result;
use crate::output::Format;
use crate::output::document::Document;
use crate::select::Input;
use crate::select::plan::Cell;

#[derive(Default)]
pub(crate) struct Book {
    pub(crate) pages: Vec<Page>,
    /// The pages to write.
    pub(crate) order: Vec<usize>,
    spool: Spool,
}

pub(crate) struct Page {
    pub(crate) sheet: Arc<Sheet>,
    /// What each column needs, in text.
    widths: Vec<usize>,
    pub(crate) has_rows: bool,
}

impl Page {
    pub(crate) fn new(sheet: Arc<Sheet>) -> Self {
        Self { sheet, widths: Vec::new(), has_rows: false }
    }
}

impl Book {
    pub(crate) fn of(tables: impl IntoIterator<Item = (Sheet, Vec<Vec<Cell>>)>, encoding: &Encoding) -> Result<Self> {
        let mut book = Self::default();
        for (table, (sheet, rows)) in tables.into_iter().enumerate() {
            book.pages.push(Page::new(Arc::new(sheet)));
            book.order.push(table);
            book.add_cells(table, rows, encoding)?;
        }
        Ok(book)
    }

    fn add_cells(&mut self, table: usize, rows: Vec<Vec<Cell>>, encoding: &Encoding) -> Result<()> {
        let mut encoded = Vec::new();
        rows.into_iter().try_for_each(|mut row| {
            encoded.clear();
            encoding.row(&self.pages[table].sheet, &mut row, &mut encoded)?;
            self.add(table, &encoded, encoding)
        })
    }

    pub(crate) fn add(&mut self, table: usize, row: &[u8], encoding: &Encoding) -> Result<()> {
        let page = &mut self.pages[table];
        page.has_rows = true;
        if encoding.format == Format::Text {
            text::measure(&page.sheet, row, &mut page.widths);
        }
        self.spool.push(table, row)
    }

    /// In JSON, `several` tables are an array. The formats that have room for them get the remarks of `input`.
    pub(crate) fn write(
        &self,
        format: Format,
        layout: &Layout,
        several: bool,
        input: &Input,
        out: &mut dyn Write,
    ) -> Result<()> {
        let holds_remarks = format == Format::Markdown || (format == Format::Json && !several);
        let remarks = if holds_remarks { input.remarks_for_output() } else { Vec::new() };
        let [before, between, after] = match format {
            Format::Json if several => ["[", ",\n", "]\n"],
            Format::Json => ["", "", "\n"],
            Format::Markdown => ["", "\n", ""],
            _ => [""; 3],
        };
        out.write_all(before.as_bytes())?;
        for (position, &table) in self.order.iter().enumerate() {
            out.write_all(if position == 0 { b"" } else { between.as_bytes() })?;
            let Page { sheet, widths, has_rows } = &self.pages[table];
            let rows = &mut |each: &mut dyn FnMut(&[u8]) -> Result<()>| self.spool.rows(table, each);
            match format {
                Format::Json => sheet.write_json(rows, &remarks, out)?,
                Format::Csv => sheet.write_csv(rows, out)?,
                Format::Markdown => sheet.write_markdown(rows, !has_rows, out)?,
                _ => layout.write(sheet, widths, rows, out)?,
            }
        }
        if format == Format::Markdown && !remarks.is_empty() {
            write!(out, "\n{}", Document::default().notes("Warnings", &remarks).to_markdown())?;
        }
        Ok(out.write_all(after.as_bytes())?)
    }
}
