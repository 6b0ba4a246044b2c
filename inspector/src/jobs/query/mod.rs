//! `query`: a user's question, put to the engine.

mod bars;
mod column;
mod groups;
mod list;
mod options;

use std::io::Write;

use jiff::tz::TimeZone;

use self::column::{Column, Measure, Order};
pub use self::options::QueryOptions;
use crate::error::{Error, Result};
use crate::output::sheet::{Book, Encoding, Heading, Layout, MAX_WIDTH, Sheet, Table, one_line};
use crate::output::{Format, Writes, sheet};
use crate::select::Input;
use crate::select::coverage::{Coverage, Total};
use crate::select::plan::Cell;
use crate::text::pattern::items_of;
use crate::text::quantity::{Dimension, Quantity};

/// The most rows that are held in memory: groups, intervals, or events to be sorted.
const MAX_ROWS: usize = 1_000_000;

/// Groups, counts and measures events, or lists them. The input's [`Filter`](crate::Filter) chooses among them.
///
/// A field is a path such as `heapSpace.committedSize`, or one of `type`, `thread`, `method` (the top frame), `site` (the
/// nearest frame of the [application](Input::application)), `recording` (its path) and [`during.FIELD`](crate::Filter::during).
///
/// ```
/// use jfrkit::view::Value;
/// use jfrkit::{Input, Query};
///
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let by_status = Query::new("shop.Request").by("status").show("count, p99(duration)")?;
/// let table = by_status.table(&mut Input::open(path))?;
/// assert_eq!(table.rows[0][..2], [Value::Integer(200), Value::Integer(18)]);
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    events: String,
    by: Vec<String>,
    show: Vec<Column>,
    sort: Vec<Order>,
    /// In nanoseconds.
    every: Option<i64>,
    top: Option<usize>,
    format: Format,
    width: Option<usize>,
    bars: bool,
}

impl Query {
    /// Lists the events of these types, which are patterns as in a [`Filter`](crate::Filter) and are added to its own.
    pub fn new(events: &str) -> Self {
        let (by, show, sort, format) = Default::default();
        Self { events: events.to_owned(), by, show, sort, every: None, top: None, format, width: None, bars: false }
    }

    /// Makes a row for each value of these fields, which have commas between them. Further calls add to them.
    pub fn by(mut self, fields: &str) -> Self {
        for field in items_of(fields) {
            self.by.extend((!self.by.iter().any(|known| known == field)).then(|| field.to_owned()));
        }
        self
    }

    /// Adds columns, with commas between them: the fields to list, or else statistics. Those are `count`, `rate` and
    /// `share` of events, and of a field `sum`, `rate`, `share`, `mean`, `min`, `max`, `distinct` and percentiles, as
    /// in `p99.9(duration)`.
    pub fn show(mut self, columns: &str) -> Result<Self> {
        for typed in items_of(columns) {
            let is_new = self.show.iter().all(|known| known.typed != typed);
            self.show.extend(Some(typed.parse()?).filter(|_| is_new));
        }
        Ok(self)
    }

    /// Sorts by these columns, shown or not: numbers from the greatest and all else from the least, unless ` asc` or
    /// ` desc` follows a name. By default groups go by their first statistic, and events by their time.
    pub fn sort(mut self, columns: &str) -> Result<Self> {
        self.sort.extend(items_of(columns).map(str::parse).collect::<Result<Vec<_>>>()?);
        Ok(self)
    }

    /// Makes a row for each interval of this length, such as `1s`, with its start in the column `time`.
    pub fn every(self, length: &str) -> Result<Self> {
        let Quantity { value, dimension } = length.parse()?;
        if dimension != Dimension::Nanoseconds || value < 1.0 {
            return Err(Error::new(format!("`{length}` is no length of an interval, such as `1s` or `100 ms`")));
        }
        Ok(Self { every: Some(value.round() as i64), ..self })
    }

    /// Keeps only the first rows; with both fields and intervals, of each interval. Events then go by their duration.
    pub fn top(self, rows: usize) -> Self {
        Self { top: Some(rows), ..self }
    }

    /// Sets the format, which is text by default.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Sets the greatest width of text, from 1 to 10,000 characters.
    pub fn width(self, width: usize) -> Self {
        Self { width: Some(width.clamp(1, MAX_WIDTH)), ..self }
    }

    /// In text with intervals, draws the first statistic of each row as a bar.
    pub fn bars(self, bars: bool) -> Self {
        Self { bars, ..self }
    }

    /// Reads `input` and writes the table. It is an error if a type or a field is unknown, but not if no event matches.
    pub fn write(&self, input: &mut Input, mut out: impl Write) -> Result<()> {
        self.format.check::<Self>()?;
        let encoding = Encoding { format: self.format, zone: TimeZone::system(), cell_height: None };
        let book = if self.start(input)? {
            list::book(self, &encoding, input)?
        } else {
            let (mut sheet, mut rows) = groups::table(self, input)?;
            if self.bars && self.every.is_some() && self.format == Format::Text {
                bars::add(&mut sheet, &mut rows, self.by.len() + 1);
            }
            Book::of([(sheet, rows)], &encoding)?
        };
        book.write(self.format, &Layout { width: self.width, ..Layout::default() }, false, input, &mut out)?;
        let shows_sites = book.pages[0].has_rows && book.pages[0].sheet.headings.iter().any(|it| it.key == "site");
        if let Some(application) = input.application_of_sites().filter(|_| shows_sites && self.format == Format::Text) {
            writeln!(out, "\nApplication: {}", one_line(&application.to_string()))?;
        }
        Ok(out.flush()?)
    }

    /// Reads `input`, and gives the table as data. All rows are held in memory.
    pub fn table(&self, input: &mut Input) -> Result<Table> {
        let (sheet, rows) = if self.start(input)? { list::table(self, input)? } else { groups::table(self, input)? };
        Ok(Table::new(&sheet, rows, &Encoding { format: Format::Json, zone: TimeZone::UTC, cell_height: None }))
    }

    /// Tells the input what will be read. True if the rows are events, and not groups.
    fn start(&self, input: &mut Input) -> Result<bool> {
        if items_of(&self.events).next().is_none() {
            return Err(Error::new("name the event types to query; `jfrkit summary FILE` lists them"));
        }
        input.narrow(|filter| filter.events(&self.events));
        input.will_give_figures();
        let columns = || self.show.iter().chain(self.sort.iter().map(|order| &order.column));
        let is_field = |column: &Column| matches!(column.measure, Measure::Field(_));
        let is_list = self.by.is_empty() && self.every.is_none() && columns().all(is_field);
        let fields = columns().filter(|column| is_list || !is_field(column)).filter_map(|it| it.measure.field());
        self.by.iter().map(String::as_str).chain(fields).for_each(|field| {
            input.require(field);
            input.will_measure(field);
        });
        Ok(is_list)
    }

    fn sheet(&self, headings: Vec<Heading>) -> Sheet {
        let by = if self.by.is_empty() { String::new() } else { format!(" by {}", self.by.join(", ")) };
        let title = format!("{}{by}", self.events);
        Sheet { name: "query".to_owned(), title, is_snug: true, headings, ..Sheet::default() }
    }
}

/// Warns of what the figures lack and, if no event matched, gives the reason.
fn explain(coverage: &Coverage, total: Total, any_matched: bool, input: &Input) -> Result<Option<String>> {
    input.check_types_found()?;
    let chosen = coverage.chosen();
    if any_matched {
        coverage.warn_of(total, input, &chosen);
        return Ok(None);
    }
    let why = coverage.why_none(input, &chosen);
    input.warn(&why);
    Ok(Some(why))
}

type Rows = Vec<Vec<Cell>>;

impl Writes for Query {
    const FORMATS: &[Format] = sheet::FORMATS;
}
