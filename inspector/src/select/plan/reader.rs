//! Reads what a [`Select`] names from the events of one type.

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath, Object, Schema, Type, Value};

use super::names::{Declared, Names};
use super::{Cell, CellKind, Select, type_label};
use crate::jvm::application;
use crate::jvm::description::describes_the_process;
use crate::jvm::names::{method_name, without_closures};
use crate::jvm::types::{exact_span, modern_name};
use crate::select::first_weights::FirstWeights;

/// Keys are remembered in their stored form to save reading them. Where a chunk has more, few of them come again.
pub(super) const MOST_KNOWN_KEYS: usize = 1 << 16;

/// Stands for a value within one chunk, and is cheaper to get and to hash than its cell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Token<'c> {
    Null,
    Constant(usize),
    Number(i64),
    Ascii(&'c [u8]),
}

impl<'c> Token<'c> {
    #[inline]
    pub(super) fn of(value: &Value<'c>) -> Option<Self> {
        match *value {
            Value::Null => Some(Self::Null),
            Value::Object(object) => object.constant_index().map(Self::Constant),
            Value::Int(number) => Some(Self::Number(number)),
            Value::Unsigned(number) => Some(Self::Number(number as i64)),
            Value::Bool(value) => Some(Self::Number(value.into())),
            Value::Text(text) => text.stored().is_ascii().then(|| Self::Ascii(text.stored())),
            _ => None,
        }
    }
}

/// Why a field is not always shown as it is stored. Conditions test what is stored.
enum Amendment {
    FirstWeight,
    /// The field of this name may hold a secret.
    Mask(String),
}

/// A [`Select`] that is bound to one event type of one chunk.
pub(crate) struct Reader<'q> {
    select: Select<'q>,
    path: FieldPath,
    declared: Declared,
    /// Whether threads and methods that are spelled alike are one value.
    by_name: bool,
    amendment: Option<Amendment>,
    /// Whether each method met so far passes the test of [`Select::Frame`].
    passes: HashMap<usize, bool>,
    /// The constant that was chosen from each stack met so far, if any.
    chosen: HashMap<usize, Option<usize>>,
}

impl<'q> Reader<'q> {
    pub(crate) fn new(select: Select<'q>, schema: &Schema, ty: &Type) -> Self {
        let (by_name, select) = (matches!(select, Select::Named(_)), select.within(schema, ty));
        Self { by_name, ..Self::bind(select, select.path().unwrap_or_default(), schema, ty) }
    }

    /// As [`Select::Field`], for a path that does not outlive the reader.
    pub(crate) fn of_field(path: &str, schema: &Schema, ty: &Type) -> Self {
        Self::bind(Select::Field(""), path, schema, ty)
    }

    fn bind(select: Select<'q>, path: &str, schema: &Schema, ty: &Type) -> Self {
        let declared = CellKind::of(schema, ty, path).map(|(field, _)| Declared::of(field)).unwrap_or_default();
        let (passes, chosen) = Default::default();
        let amendment = match select {
            Select::Field(_) if FirstWeights::concern(ty, path) => Some(Amendment::FirstWeight),
            Select::Field(_) if describes_the_process(ty) => Some(Amendment::Mask(path.to_owned())),
            _ => None,
        };
        Self { select, path: FieldPath::new(path), declared, by_name: false, amendment, passes, chosen }
    }

    /// Whether equal stored values can give different cells.
    pub(super) fn amends(&self) -> bool {
        self.amendment.is_some()
    }

    pub(super) fn counts_occurrences(&self) -> bool {
        self.select.counts_occurrences()
    }

    /// The stored value that decides the cell. A field that the type lacks is null.
    #[inline]
    pub(super) fn value<'c>(&mut self, event: Event<'c>, names: &mut Names) -> Value<'c> {
        match self.select {
            Select::Field(_) | Select::NameOfId(_) | Select::LabelOfId(_) => {
                self.path.get(event).unwrap_or(Value::Null)
            }
            _ => self.derived(event, names),
        }
    }

    fn derived<'c>(&mut self, event: Event<'c>, names: &mut Names) -> Value<'c> {
        match self.select {
            select if select.chooses_a_frame() => self.frame(event, names).map_or(Value::Null, Value::Object),
            Select::EndTime => Value::Int(event.end_ticks()),
            Select::PoolKey(name) => {
                let index = event.ty().fields().iter().position(|field| field.name() == name && field.is_pooled());
                index.map_or(Value::Null, |index| Value::Unsigned(event.object().cursor_at(index).varint()))
            }
            Select::During(_) => names.enclosing.find(event).map_or(Value::Null, |found| Value::Int(found.into())),
            Select::Interval(length) => {
                // An event that began before the time range counts in its first interval.
                let start = event.start_time().unix_nanos().map(|start| start.max(names.since));
                let start = start.and_then(|start| i64::try_from(start).ok());
                start.map_or(Value::Null, |start| Value::Int(start.div_euclid(length)))
            }
            _ => Value::Int(1),
        }
    }

    /// What stands for the cell within the chunk, if anything does. Each stack is searched once.
    #[inline]
    pub(super) fn token<'c>(&mut self, event: Event<'c>, names: &mut Names) -> Option<Token<'c>> {
        if !self.select.chooses_a_frame() {
            return Token::of(&self.value(event, names)).filter(|_| !self.amends());
        }
        let stack = self.path.get(event).and_then(|stack| stack.as_object()?.constant_index());
        if let Some(chosen) = stack.and_then(|stack| self.chosen.get(&stack)) {
            return Some(chosen.map_or(Token::Null, Token::Constant));
        }
        let token = Token::of(&self.derived(event, names))?;
        let constant = if let Token::Constant(index) = token { Some(index) } else { None };
        self.chosen.extend(stack.map(|stack| (stack, constant)));
        Some(token)
    }

    fn frame<'c>(&mut self, event: Event<'c>, names: &mut Names) -> Option<Object<'c>> {
        let stack = self.path.get(event)?.as_object()?;
        let mut first = |test: &mut dyn FnMut(&Object<'_>) -> bool| {
            names.stacks.methods(stack).find(|method| match method.constant_index() {
                Some(index) => *self.passes.entry(index).or_insert_with(|| test(method)),
                None => test(method),
            })
        };
        match self.select {
            Select::Frame(mut test) => first(&mut test),
            Select::Site | Select::Application => {
                let application = names.application.as_deref()?;
                let own = first(&mut |method| application.holds(&names.methods.frame(Some(*method), false)));
                let takes_a_library = own.is_none() && matches!(self.select, Select::Application);
                if takes_a_library { names.stacks.methods(stack).find(application::is_outside_the_jdk) } else { own }
            }
            Select::TopMethod | Select::TopName => names.stacks.methods(stack).next(),
            _ => names.stacks.methods(stack).next()?.get("type")?.as_object(),
        }
    }

    #[inline]
    pub(super) fn resolve(&self, value: Value<'_>, event: Event<'_>, names: &mut Names) -> Cell {
        match (self.select, value) {
            (Select::Field(_), Value::Object(_)) if self.by_name => match names.cell(value, self.declared) {
                Cell::Thread(name, _) => Cell::Text(name),
                Cell::Method(name, _) => Cell::Method(name, 0),
                other => other,
            },
            (Select::Field(_) | Select::One, _) => names.cell(value, self.declared),
            _ => self.resolve_derived(value, event, names),
        }
    }

    fn resolve_derived(&self, value: Value<'_>, event: Event<'_>, names: &mut Names) -> Cell {
        let with_id = || value.as_u64().and_then(|id| event.object().chunk().schema().type_with_id(id));
        match (self.select, value) {
            (Select::Literal(text), _) => Cell::text(text),
            (Select::Run, _) => Cell::Int(names.run.0 as i128, None),
            (Select::Recording, _) => Cell::Text(names.recording.clone()),
            (Select::EndTime, _) => Cell::Time(exact_span(event).end),
            (Select::TypeName, _) => Cell::text(modern_name(event.ty())),
            (Select::TypeLabel, _) => Cell::text(type_label(event.ty())),
            (Select::NameOfId(_), _) => with_id().map_or(Cell::Null, |ty| Cell::text(modern_name(ty))),
            (Select::LabelOfId(_), _) => with_id().map_or(Cell::Null, |ty| Cell::text(type_label(ty))),
            (Select::TopName | Select::Site, Value::Object(method)) => {
                Cell::Method(without_closures(&method_name(Some(&method))).into(), 0)
            }
            (Select::During(field), Value::Int(found)) => names.enclosing.cell(found as u32, field),
            (Select::Interval(length), Value::Int(number)) => Cell::Time(i128::from(number) * i128::from(length)),
            _ => names.cell(value, self.declared),
        }
    }

    #[inline]
    pub(crate) fn cell(&mut self, event: Event<'_>, names: &mut Names) -> Cell {
        let value = match &self.amendment {
            Some(Amendment::FirstWeight)
                if let Some(&weight) = names.first_weights.as_ref().and_then(|all| all.get(&event.offset())) =>
            {
                Value::Unsigned(weight)
            }
            Some(Amendment::Mask(field)) if let Some(text) = names.masks.get(event, field) => return Cell::text(text),
            _ => self.value(event, names),
        };
        self.resolve(value, event, names)
    }
}

/// Numbers the keys of one type's events in one chunk. A key is looked up by its stored form, such as a constant's
/// number, so that it is spelled once and not for every event.
pub(crate) struct Keys<'q, 'c> {
    readers: Vec<Reader<'q>>,
    tokens: Vec<Token<'c>>,
    numbers: HashMap<Vec<Token<'c>>, usize>,
    /// Set once it is known, if there are no readers.
    only: Option<usize>,
}

impl<'q, 'c> Keys<'q, 'c> {
    pub(crate) fn new(selects: impl IntoIterator<Item = Select<'q>>, schema: &Schema, ty: &Type) -> Self {
        let readers = selects.into_iter().map(|select| Reader::new(select, schema, ty)).collect();
        Self { readers, tokens: Vec::new(), numbers: HashMap::default(), only: None }
    }

    pub(super) fn amends(&self) -> bool {
        self.readers.iter().any(Reader::amends)
    }

    /// `number` gives one to the cells of a key, which may have been met before in another stored form.
    #[inline]
    pub(crate) fn get(
        &mut self,
        event: Event<'c>,
        names: &mut Names,
        number: impl FnOnce(Vec<Cell>) -> usize,
    ) -> usize {
        if let Some(only) = self.only {
            return only;
        }
        self.tokens.clear();
        self.tokens.extend(self.readers.iter_mut().map_while(|reader| reader.token(event, names)));
        let has_tokens = self.tokens.len() == self.readers.len();
        if let Some(&known) = self.numbers.get(&self.tokens).filter(|_| has_tokens) {
            return known;
        }
        let new = number(self.readers.iter_mut().map(|reader| reader.cell(event, names)).collect());
        if has_tokens && self.numbers.len() < MOST_KNOWN_KEYS {
            self.numbers.insert(self.tokens.clone(), new);
        }
        self.only = self.readers.is_empty().then_some(new);
        new
    }
}
