//! Tables that answer common questions about a recording, with the names and the rows of the JDK's `jfr view`.
//!
//! ```
//! use jfrkit::Input;
//! use jfrkit::view::{Format, View};
//!
//! # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
//! let mut table = Vec::new();
//! View::new("contention-by-class").format(Format::Csv).write(&mut Input::open(path), &mut table)?;
//! assert!(table.starts_with(b"Lock Class,Count,Avg.,P90,Max.\nShop$Ledger,1,"));
//! # Ok::<(), jfrkit::Error>(())
//! ```

mod catalog;
mod caveats;
mod data;
mod declaration;
mod declared;
mod events;
mod sampled;
mod sheet;
mod spool;
mod text;
mod types;

use std::io::Write;
use std::sync::Arc;

use jiff::tz::TimeZone;

pub use self::data::{Column, Table, Value};
use self::declaration::Declaration;
use self::sheet::{Encoding, Sheet};
use self::spool::Spool;
use self::text::Layout;
use crate::document::Document;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::query::Cell;

const TYPES: &str = "types";
const ALL_VIEWS: &str = "all-views";
const ALL_EVENTS: &str = "all-events";
const SPECIAL_NAMES: [&str; 3] = [TYPES, ALL_VIEWS, ALL_EVENTS];
const MAX_WIDTH: usize = 10_000;

/// How a view is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned and rounded, for a terminal. Times of day are in the system's time zone.
    #[default]
    Text,
    /// An object with exact values; for `all-views` and `all-events`, an array of them.
    Json,
    /// One table with exact values.
    Csv,
    /// Rounded as text is, but never cut short.
    Markdown,
}

/// Which end of a text is left out if it does not fit its cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Truncate {
    /// Keeps the end.
    Beginning,
    /// Keeps the beginning.
    #[default]
    End,
}

/// A view, and how to write it.
#[derive(Clone, Debug)]
#[must_use]
pub struct View {
    name: String,
    format: Format,
    width: Option<usize>,
    truncate: Option<Truncate>,
    cell_height: Option<usize>,
    verbose: bool,
}

impl View {
    /// One of the [`names`](Self::names), an event type's full or short name, `types`, `all-views` or `all-events`.
    pub fn new(name: impl Into<String>) -> Self {
        let (format, truncate) = (Format::Text, None);
        Self { name: name.into(), format, width: None, truncate, cell_height: None, verbose: false }
    }

    /// The names of the predefined views, in alphabetical order.
    ///
    /// ```
    /// assert!(jfrkit::view::View::names().contains(&"hot-methods"));
    /// ```
    pub fn names() -> Vec<&'static str> {
        catalog::all().iter().map(|view| view.name).collect()
    }

    /// The names under their headings, for `--help`.
    #[doc(hidden)]
    pub fn sections() -> [(&'static str, Vec<&'static str>); 3] {
        catalog::sections().map(|(heading, views)| (heading, views.iter().map(|view| view.name).collect()))
    }

    /// Sets the format, which is text by default.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Sets the width of text, from 1 to 10,000 characters. By default it suits the contents, up to about 120.
    pub fn width(self, width: usize) -> Self {
        Self { width: Some(width.clamp(1, MAX_WIDTH)), ..self }
    }

    /// Sets which end of a long text is left out. For most views it is the end by default.
    pub fn truncate(self, truncate: Truncate) -> Self {
        Self { truncate: Some(truncate), ..self }
    }

    /// Sets the most lines that a cell may take, and so the most frames of a stack trace.
    pub fn cell_height(self, lines: usize) -> Self {
        Self { cell_height: Some(lines.max(1)), ..self }
    }

    /// Adds to text where each column comes from, and how the rows are chosen.
    pub fn verbose(self, verbose: bool) -> Self {
        Self { verbose, ..self }
    }

    /// Reads `input` and writes the view. A view without rows is not an error, but an unknown name is.
    ///
    /// ```
    /// use jfrkit::Input;
    /// use jfrkit::view::{Truncate, View};
    ///
    /// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
    /// let mut text = Vec::new();
    /// let requests = View::new("shop.Request").width(200).cell_height(2).truncate(Truncate::Beginning);
    /// requests.write(&mut Input::open(path), &mut text)?;
    /// assert!(String::from_utf8_lossy(&text).contains("Shop.main(String[])"));
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn write(&self, input: &mut Input, mut out: impl Write) -> Result<()> {
        let name = self.name.as_str();
        let several = [ALL_VIEWS, ALL_EVENTS].contains(&name);
        if several && self.format == Format::Csv {
            return Err(Error::new(format!("CSV holds one table, and `{name}` has many; name one, or use JSON")));
        }
        let encoding = Encoding { format: self.format, zone: TimeZone::system(), cell_height: self.cell_height };
        let views = self.declarations();
        let book = match name {
            TYPES if self.format == Format::Text => return types::write_text(&types::count(input)?, &mut out),
            TYPES => Book::of([types::as_table(types::count(input)?)], &encoding)?,
            ALL_EVENTS => events::run(None, &encoding, input)?,
            _ if !views.is_empty() => Book::of(declared::run(&views, input)?, &encoding)?,
            _ => self.of_event_type(&encoding, input)?,
        };
        let holds_remarks = self.format == Format::Markdown || (self.format == Format::Json && !several);
        let remarks = if holds_remarks { input.remarks_for_output() } else { Vec::new() };
        self.write_book(&book, several, &remarks, &mut out)
    }

    /// Reads `input`, and gives the view's tables as data: one, unless the name stands for several. All rows are held in
    /// memory. Of the options, only [`cell_height`](Self::cell_height) applies.
    ///
    /// ```
    /// use jfrkit::Input;
    /// use jfrkit::view::{Value, View};
    ///
    /// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
    /// let tables = View::new("contention-by-class").tables(&mut Input::open(path))?;
    /// assert_eq!((tables[0].columns()[2].name(), tables[0].columns()[2].unit()), ("Avg.", Some("nanoseconds")));
    /// assert_eq!(tables[0].rows()[0][..2], [Value::Text("Shop$Ledger".into()), Value::Integer(1)]);
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn tables(&self, input: &mut Input) -> Result<Vec<Table>> {
        let encoding = Encoding { format: Format::Json, zone: TimeZone::UTC, cell_height: self.cell_height };
        let views = self.declarations();
        let tables = match self.name.as_str() {
            TYPES => vec![types::as_table(types::count(input)?)],
            ALL_EVENTS => events::read(None, &encoding, input)?,
            _ if !views.is_empty() => declared::run(&views, input)?,
            name => events::read(Some(name), &encoding, input)?,
        };
        Ok(tables.into_iter().map(|(sheet, rows)| Table::new(&sheet, rows, &encoding)).collect())
    }

    fn declarations(&self) -> Vec<Declaration> {
        let mut views = catalog::all();
        views.retain(|view| self.name == ALL_VIEWS || view.name.eq_ignore_ascii_case(&self.name));
        views
    }

    fn of_event_type(&self, encoding: &Encoding, input: &mut Input) -> Result<Book> {
        let name = &self.name;
        let book = events::run(Some(name), encoding, input)?;
        if book.order.len() > 1 && matches!(self.format, Format::Csv | Format::Json) {
            let types: Vec<_> = book.order.iter().map(|&table| book.pages[table].sheet.name.as_str()).collect();
            return Err(Error::new(format!(
                "`{name}` makes several tables, of types that differ in name or fields ({}); \
                 give a full name, or use `all-events` with `--events`",
                types.join(", ")
            )));
        }
        Ok(book)
    }

    fn write_book(&self, book: &Book, several: bool, remarks: &[String], out: &mut dyn Write) -> Result<()> {
        let [before, between, after] = match self.format {
            Format::Json if several => ["[", ",\n", "]\n"],
            Format::Json => ["", "", "\n"],
            Format::Markdown => ["", "\n", ""],
            Format::Text | Format::Csv => [""; 3],
        };
        out.write_all(before.as_bytes())?;
        for (position, &table) in book.order.iter().enumerate() {
            out.write_all(if position == 0 { b"" } else { between.as_bytes() })?;
            let Page { sheet, widths, has_rows } = &book.pages[table];
            let rows = &mut |each: &mut dyn FnMut(&[u8]) -> Result<()>| book.spool.rows(table, each);
            match self.format {
                Format::Json => sheet.write_json(rows, remarks, out)?,
                Format::Csv => sheet.write_csv(rows, out)?,
                Format::Markdown => sheet.write_markdown(rows, !has_rows, out)?,
                Format::Text => {
                    let Self { width, truncate, cell_height, verbose, .. } = *self;
                    Layout { width, truncate, cell_height, verbose }.write(sheet, widths, rows, out)?;
                }
            }
        }
        if self.format == Format::Markdown && !remarks.is_empty() {
            write!(out, "\n{}", Document::default().notes("Warnings", remarks).to_markdown())?;
        }
        Ok(out.write_all(after.as_bytes())?)
    }
}

/// Tables that are ready to be written.
#[derive(Default)]
struct Book {
    pages: Vec<Page>,
    /// The pages to write.
    order: Vec<usize>,
    spool: Spool,
}

struct Page {
    sheet: Arc<Sheet>,
    /// What each column needs, in text.
    widths: Vec<usize>,
    has_rows: bool,
}

impl Page {
    fn new(sheet: Arc<Sheet>) -> Self {
        Self { sheet, widths: Vec::new(), has_rows: false }
    }
}

impl Book {
    fn of(tables: impl IntoIterator<Item = (Sheet, Vec<Vec<Cell>>)>, encoding: &Encoding) -> Result<Self> {
        let (mut book, mut encoded) = (Self::default(), Vec::new());
        for (table, (sheet, rows)) in tables.into_iter().enumerate() {
            book.pages.push(Page::new(Arc::new(sheet)));
            book.order.push(table);
            for mut row in rows {
                encoded.clear();
                encoding.row(&book.pages[table].sheet, &mut row, &mut encoded)?;
                book.add(table, &encoded, encoding)?;
            }
        }
        Ok(book)
    }

    fn add(&mut self, table: usize, row: &[u8], encoding: &Encoding) -> Result<()> {
        let page = &mut self.pages[table];
        page.has_rows = true;
        if encoding.format == Format::Text {
            text::measure(&page.sheet, row, &mut page.widths);
        }
        self.spool.push(table, row)
    }
}
