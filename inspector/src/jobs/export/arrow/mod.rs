//! Events as Arrow's record batches: one table with the columns of all chosen types, in all their declarations.

mod batch;
mod texts;

use std::collections::BTreeSet;

use arrow_array::RecordBatch;
use arrow_schema::{Field, SchemaRef};
use foldhash::HashMap;
use jfrkit_decoder::{Schema, Type};

use self::batch::Batch;
use super::Export;
use super::Job;
use super::columns::{Column, ColumnKind, Columns};
use super::json::JsonWriter;
use crate::error::{Error, Result};
use crate::output::arrow;
use crate::select::coverage::Survey;
use crate::select::{Input, Part};

/// A batch ends once it has about this size. A few for each thread are in memory at a time.
const BATCH_BYTES: usize = 8 << 20;
const CACHE_BYTES: usize = 4 << 20;
const TYPE: &str = "type";

/// The table that [`Export::arrow`] has laid out.
///
/// ```
/// use jfrkit::{Filter, Input, export::Export};
///
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let (mut input, mut rows) = (Input::open(path).filter(Filter::new().events("shop.Request")), 0);
/// let batches = Export::new().arrow(&mut input)?;
/// batches.read(&mut input, |batch| Ok(rows += batch.num_rows()))?;
/// assert!(rows == 20 && batches.schema().field_with_name("route").is_ok());
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Batches {
    export: Export,
    schema: SchemaRef,
    kinds: Vec<ColumnKind>,
    places: HashMap<String, usize>,
}

/// The kind that holds the values of both.
fn widest(one: ColumnKind, other: ColumnKind) -> ColumnKind {
    use ColumnKind::*;
    match (one, other) {
        _ if one == other => one,
        // JDKs disagree on which integers are unsigned.
        (Integer | Unsigned, Integer | Unsigned) => Integer,
        (Integer | Unsigned | Float | Double, Integer | Unsigned | Float | Double) => Double,
        _ => Text,
    }
}

impl Export {
    /// Lays out one table for the event types that the input's filter chooses, and leaves the input to be read. With
    /// several types, its first column is `type`.
    pub fn arrow(self, input: &mut Input) -> Result<Batches> {
        let (mut types, mut columns, mut places) = (BTreeSet::new(), Vec::<Column>::new(), HashMap::default());
        let names_recordings = input.recordings.are_several();
        input.look_at_types(|schema, ty| {
            types.insert(ty.name().to_owned());
            for column in Columns::of(schema, ty, names_recordings).list {
                let place = *places.entry(column.name.clone()).or_insert(columns.len());
                match columns.get_mut(place) {
                    Some(known) => known.kind = widest(known.kind, column.kind),
                    None => columns.push(column),
                }
            }
        })?;
        if types.len() > 1 {
            columns.insert(0, Column { name: TYPE.to_owned(), kind: ColumnKind::Text, unit: None });
        }
        let fields = columns.iter().map(|column| Field::new(&column.name, batch::data_type(column.kind), true));
        Ok(Batches {
            export: self,
            schema: arrow::schema(fields.collect()),
            kinds: columns.iter().map(|column| column.kind).collect(),
            places: columns.into_iter().enumerate().map(|(place, column)| (column.name, place)).collect(),
        })
    }
}

/// Where the columns of one declaration go.
struct Placing {
    columns: Columns,
    places: Vec<usize>,
    /// The columns that only other declarations have.
    lacking: Vec<usize>,
}

impl Batches {
    /// That of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Reads the input that it was laid out for, or one like it. Events come chunk by chunk, in the order in which they
    /// are stored.
    pub fn read(&self, input: &mut Input, mut sink: impl FnMut(RecordBatch) -> Result<()> + Send) -> Result<()> {
        self.export.run_for_years("1678 to 2261", input, |input, job| {
            let sink = |batch: RecordBatch| if batch.num_rows() > 0 { sink(batch) } else { Ok(()) };
            input
                .analyse_beside_emitting(Survey, |part, emit| self.read_chunk(part, job, emit), sink)?
                .warn_of_listing(input);
            Ok(())
        })
    }

    fn placing(&self, schema: &Schema, ty: &Type, job: &Job) -> Result<Placing> {
        let columns = Columns::of(schema, ty, job.names_recordings);
        let place = |it: &Column| {
            self.places.get(&it.name).copied().filter(|&at| widest(self.kinds[at], it.kind) == self.kinds[at])
        };
        let places = Option::<Vec<_>>::from_iter(columns.list.iter().map(place))
            .ok_or_else(|| Error::new(format!("{} has other fields than when the table was laid out", ty.name())))?;
        let lacking =
            (0..self.kinds.len()).filter(|at| !places.contains(at) && self.places.get(TYPE) != Some(at)).collect();
        Ok(Placing { columns, places, lacking })
    }

    /// Gives the last batch.
    fn read_chunk(
        &self,
        part: &Part<'_>,
        job: &Job,
        emit: &mut dyn FnMut(RecordBatch) -> Result<()>,
    ) -> Result<RecordBatch> {
        let (chunk, masks, type_place) = (part.chunk(), &**part.masks(), self.places.get(TYPE));
        let mut placings = Vec::from_iter(chunk.schema().types().iter().map(|_| None));
        let mut json = JsonWriter::new(job, CACHE_BYTES);
        json.start_chunk(chunk);
        let mut batch = Batch::new(&self.kinds, json);
        for event in part.events() {
            let Placing { columns, places, lacking } = match &mut placings[event.object().type_index()] {
                Some(placing) => placing,
                unknown => unknown.insert(self.placing(chunk.schema(), event.ty(), job)?),
            };
            let budget = jfrkit_decoder::raw::Budget::for_event(&event);
            let visited = columns.visit(
                event,
                masks,
                #[inline(always)]
                |index, value| batch.push(places[index], value, &budget.trail()),
            );
            visited.map_err(|error| error.at(&event))?;
            lacking.iter().for_each(|&place| batch.push_null(place));
            type_place.into_iter().for_each(|&place| batch.push_label(place, event.ty().name()));
            places
                .last()
                .filter(|_| job.names_recordings)
                .into_iter()
                .for_each(|&place| batch.push_label(place, part.recording()));
            if batch.end_row() >= BATCH_BYTES {
                emit(batch.take(&self.schema)?)?;
            }
        }
        batch.take(&self.schema)
    }
}
