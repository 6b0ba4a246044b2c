//! The terms in which views are declared, and their translation into a query.

use crate::jvm::source::Kind;
use crate::output::sheet::{Style, Truncate};
use crate::select::plan::{Aggregate, Condition, Operator, Plan, Select, Source};

pub(super) type Input = Select<'static>;

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    pub(super) shape: Shape,
    /// The event types of the columns that name none.
    events: &'static [&'static str],
    /// A field, and the value that it must have.
    only: Option<(&'static str, &'static str)>,
    pub(super) columns: Vec<Column>,
    pub(super) limit: Option<usize>,
    /// Whether its text needs more than the usual width to be of use.
    pub(super) is_wide: bool,
    /// If its rows are the samples of a profile, and no query's: their kind, and what they are grouped by.
    pub(super) samples: Option<(Kind, Grouping)>,
    /// Shown in place of this, if this has no rows.
    pub(super) fallback: Option<Box<Declaration>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// One value for each column, each on a line with its label.
    Form,
    /// A row for each value of the key columns.
    Groups,
    /// A row for each event.
    List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grouping {
    Method,
    Class,
    Thread,
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    /// Empty for a column that only groups, sorts or selects rows.
    pub(super) label: &'static str,
    pub(super) aggregate: Aggregate,
    /// What is read, and from which types; from the view's if none.
    pub(super) inputs: Vec<(&'static [&'static str], Input)>,
    when: Option<(&'static str, &'static str)>,
    /// Its place among the columns that sort the rows, and whether the greatest value comes first.
    pub(super) sorts: Option<(u8, bool)>,
    /// Whether only the rows with this column's greatest value are kept.
    pub(super) selects: bool,
    /// Whether its value stands in where the last shown column before it has none.
    pub(super) stands_in: bool,
    /// Whether each value is shown as its share of the column's total.
    pub(super) share: bool,
    pub(super) style: Style,
}

impl From<&'static str> for Input {
    fn from(path: &'static str) -> Self {
        Self::Field(path)
    }
}

fn declare(shape: Shape, name: &'static str, title: &'static str, events: &'static [&'static str]) -> Declaration {
    Declaration {
        name,
        title,
        shape,
        events,
        only: None,
        columns: vec![],
        limit: None,
        is_wide: false,
        samples: None,
        fallback: None,
    }
}

pub(super) fn form(name: &'static str, title: &'static str, events: &'static [&'static str]) -> Declaration {
    declare(Shape::Form, name, title, events)
}

pub(super) fn groups(name: &'static str, title: &'static str, events: &'static [&'static str]) -> Declaration {
    declare(Shape::Groups, name, title, events)
}

pub(super) fn list(name: &'static str, title: &'static str, events: &'static [&'static str]) -> Declaration {
    declare(Shape::List, name, title, events)
}

impl Declaration {
    pub(super) fn columns(mut self, columns: impl IntoIterator<Item = Column>) -> Self {
        self.columns.extend(columns);
        if self.shape == Shape::List {
            self.columns.push(last("", Select::EndTime).sort(u8::MAX, false));
        }
        self
    }

    /// Columns that each show the last value of a field.
    pub(super) fn fields(self, fields: &[(&'static str, &'static str)]) -> Self {
        self.columns(fields.iter().map(|&(label, field)| last(label, field)))
    }

    /// Keeps the rows of the last time in each run that a periodic event was emitted. All events of one emission share
    /// their time.
    pub(super) fn latest_emission(self) -> Self {
        self.columns([Column { selects: true, ..max("", Select::EndTime) }]).for_each_run()
    }

    /// Keeps apart the rows of different runs, for a view that joins events by an id or follows a counter.
    pub(super) fn for_each_run(self) -> Self {
        self.columns([key("", Select::Run)])
    }

    /// Gives the last shown column this value where it has none.
    pub(super) fn or_value(self, column: Column) -> Self {
        self.columns([Column { stands_in: true, ..column }])
    }

    /// The first column is the group. A count is that of its samples, and a sum is their weight.
    pub(super) fn of_samples(self, kind: Kind, grouping: Grouping) -> Self {
        Self { samples: Some((kind, grouping)), ..self }
    }

    /// The event types that it reads, and that its fallbacks do.
    pub(super) fn event_types(&self) -> Vec<&'static str> {
        let own = self.columns.iter().flat_map(|column| self.inputs_of(column)).map(|(event, _)| event);
        let mut types = Vec::from_iter(own.chain(self.fallback.iter().flat_map(|fallback| fallback.event_types())));
        let mut seen = std::collections::BTreeSet::new();
        types.retain(|&event| seen.insert(event));
        types
    }

    /// Whether a column shows the application's method.
    pub(super) fn blames(&self) -> bool {
        self.columns.iter().any(|column| matches!(column.inputs[0].1, Select::Application))
    }

    /// The position of the column that keeps runs apart.
    pub(super) fn run_column(&self) -> Option<usize> {
        self.columns.iter().position(|column| matches!(column.inputs[0].1, Select::Run))
    }

    pub(super) fn only(self, field: &'static str, value: &'static str) -> Self {
        Self { only: Some((field, value)), ..self }
    }

    pub(super) fn limit(self, rows: usize) -> Self {
        Self { limit: Some(rows), ..self }
    }

    pub(super) fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    pub(super) fn or_else(self, fallback: Self) -> Self {
        Self { fallback: Some(Box::new(fallback)), ..self }
    }

    /// Each event type that `column` reads, and what it reads.
    pub(super) fn inputs_of<'a>(&'a self, column: &'a Column) -> impl Iterator<Item = (&'static str, Input)> + 'a {
        column.inputs.iter().flat_map(|&(events, input)| {
            if events.is_empty() { self.events } else { events }.iter().map(move |&event| (event, input))
        })
    }

    pub(super) fn conditions_of(&self, column: &Column) -> Vec<Condition> {
        let equal = |(field, value)| Condition::new(field, Operator::Equal, value);
        self.only.into_iter().chain(column.when).map(equal).collect()
    }

    pub(super) fn query(&self) -> Plan<'static> {
        // There is a source for each event type and condition, and each reads the key.
        let mut sources: Vec<(_, Source<'static>)> = Vec::new();
        let only_keys = self.columns.iter().all(|column| column.aggregate == Aggregate::Key);
        for column in self.columns.iter().filter(|column| only_keys || column.aggregate != Aggregate::Key) {
            for (event, _) in self.inputs_of(column) {
                if !sources.iter().any(|(when, source)| (*when, source.event) == (column.when, event)) {
                    sources
                        .push((column.when, Source { event, conditions: self.conditions_of(column), inputs: vec![] }));
                }
            }
        }
        for (when, source) in &mut sources {
            for (at, column) in self.columns.iter().enumerate() {
                let mut inputs = self.inputs_of(column).filter(|&(event, _)| event == source.event);
                if column.aggregate == Aggregate::Key {
                    source.inputs.push((at, inputs.next().map_or(column.inputs[0].1, |(_, input)| input)));
                } else if column.when == *when {
                    source.inputs.extend(inputs.map(|(_, input)| (at, input)));
                }
            }
        }
        sources.retain(|_| self.samples.is_none());
        Plan {
            sources: sources.into_iter().map(|(_, source)| source).collect(),
            columns: self.columns.iter().map(|column| column.aggregate).collect(),
            row_per_event: self.shape == Shape::List,
        }
    }
}

pub(super) fn column(label: &'static str, aggregate: Aggregate, input: impl Into<Input>) -> Column {
    let (inputs, style) = (vec![(&[][..], input.into())], Style::default());
    Column { label, aggregate, inputs, when: None, sorts: None, selects: false, stands_in: false, share: false, style }
}

macro_rules! columns {
    ($($name:ident => $aggregate:ident),*) => {$(
        pub(super) fn $name(label: &'static str, input: impl Into<Input>) -> Column {
            column(label, Aggregate::$aggregate, input)
        }
    )*};
}
columns!(key => Key, first => First, last => Last, sum => Sum, mean => Mean, min => Min, max => Max, change => Change);

pub(super) fn count(label: &'static str) -> Column {
    column(label, Aggregate::Count, Select::One)
}

pub(super) fn percentile(label: &'static str, percent: f64) -> Column {
    column(label, Aggregate::Interpolated(percent), "duration")
}

impl Column {
    /// Reads these event types, and not the view's.
    pub(super) fn of(mut self, events: &'static [&'static str]) -> Self {
        self.inputs[0].0 = events;
        self
    }

    /// Reads this as well.
    pub(super) fn and(mut self, events: &'static [&'static str], input: impl Into<Input>) -> Self {
        self.inputs.push((events, input.into()));
        self
    }

    pub(super) fn when(self, field: &'static str, value: &'static str) -> Self {
        Self { when: Some((field, value)), ..self }
    }

    pub(super) fn sort(self, place: u8, descending: bool) -> Self {
        Self { sorts: Some((place, descending)), ..self }
    }

    pub(super) fn ascending(self) -> Self {
        self.sort(0, false)
    }

    pub(super) fn descending(self) -> Self {
        self.sort(0, true)
    }

    pub(super) fn share(self) -> Self {
        Self { share: true, ..self }
    }

    pub(super) fn missing(self, text: &'static str) -> Self {
        Self { style: Style { missing: Some(text), ..self.style }, ..self }
    }

    pub(super) fn left(self) -> Self {
        Self { style: Style { left: true, ..self.style }, ..self }
    }

    pub(super) fn height(self, lines: usize) -> Self {
        Self { style: Style { height: Some(lines), ..self.style }, ..self }
    }

    /// For paths and names, whose ends tell them apart.
    pub(super) fn keep_ends(self) -> Self {
        Self { style: Style { truncate: Truncate::Beginning, ..self.style }, ..self }
    }

    pub(super) fn stretched(self) -> Self {
        Self { style: Style { stretches: true, ..self.style }, ..self }
    }

    pub(super) fn lines(self) -> Self {
        Self { style: Style { lines: true, ..self.style }, ..self }
    }

    pub(super) fn milliseconds(self) -> Self {
        Self { style: Style { milliseconds: true, ..self.style }, ..self }
    }
}
