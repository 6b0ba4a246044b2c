//! Tables that answer common questions about a recording, with the names and the rows of the JDK's `jfr view`.
//!
//! ```
//! use jfrkit::view::View;
//! use jfrkit::{Format, Input};
//!
//! # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
//! let mut table = Vec::new();
//! View::new("contention-by-class").format(Format::Csv).write(&mut Input::open(path), &mut table)?;
//! assert!(table.starts_with(b"Lock Class,Count,Avg.,P90,Max.\nShop$Ledger,1,"));
//! # Ok::<(), jfrkit::Error>(())
//! ```

mod catalog;
mod caveats;
mod declaration;
mod declared;
mod events;
mod runs;
mod sampled;
mod types;

use std::io::Write;

use jiff::tz::TimeZone;

use self::declaration::Declaration;
use crate::error::{Error, Result};
use crate::output::sheet::{Book, Encoding, Layout, MAX_WIDTH};
pub use crate::output::sheet::{Column, Table, Truncate, Value};
use crate::output::{Format, Writes, sheet};
use crate::select::Input;

const TYPES: &str = "types";
const ALL_VIEWS: &str = "all-views";
const ALL_EVENTS: &str = "all-events";
const SPECIAL_NAMES: [&str; 3] = [TYPES, ALL_VIEWS, ALL_EVENTS];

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
        self.format.check::<Self>()?;
        input.will_give_figures();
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
        let Self { width, truncate, cell_height, verbose, .. } = *self;
        book.write(self.format, &Layout { width, truncate, cell_height, verbose }, several, input, &mut out)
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
    /// assert_eq!((&*tables[0].columns[2].name, tables[0].columns[2].unit), ("Avg.", Some("nanoseconds")));
    /// assert_eq!(tables[0].rows[0][..2], [Value::Text("Shop$Ledger".into()), Value::Integer(1)]);
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn tables(&self, input: &mut Input) -> Result<Vec<Table>> {
        input.will_give_figures();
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
}

impl Writes for View {
    const FORMATS: &[Format] = sheet::FORMATS;
}
