//! The columns of an event type.

use foldhash::HashSet;
use jfrkit_decoder::{Event, Field, Primitive, Schema, Text, Type, Unit, Value, limits};

use crate::error::Result;
use crate::jvm::description::describes_the_process;
use crate::jvm::types::Known;
use crate::secrets::Masks;
use crate::select::plan::RECORDING;

/// Values nested deeper than this, or past this many columns, stay whole in one JSON column.
const FLATTENED_LEVELS: usize = 2;
const FLATTENED_COLUMNS: usize = 1000;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ColumnKind {
    Boolean,
    Integer,
    /// An unsigned `long`. Narrower unsigned integers fit [`ColumnKind::Integer`].
    Unsigned,
    Float,
    Double,
    Timestamp,
    Duration,
    /// A string, a character, or a value that goes by its name.
    Text,
    Stack,
    /// An array, or a value that is not flattened.
    Json,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Column {
    pub(super) name: String,
    pub(super) kind: ColumnKind,
    pub(super) unit: Option<Unit>,
}

/// What becomes of one field.
#[derive(Debug)]
enum Node {
    Column,
    Flattened { nodes: Vec<Node>, columns: usize },
}

#[derive(Debug)]
pub(super) struct Columns {
    pub(super) list: Vec<Column>,
    /// Empty if each field is one column.
    nodes: Vec<Node>,
    may_hold_secrets: bool,
    /// Whether the last column names the recording. Its value is not [visited](Self::visit).
    has_recording: bool,
}

impl Column {
    pub(super) fn of_recordings() -> Self {
        Self { name: RECORDING.to_owned(), kind: ColumnKind::Text, unit: None }
    }
}

/// Gives each column a name of its own. JSON Lines takes `type` for itself, and SQL engines do not tell cases apart.
pub(super) fn tell_apart<'n>(names: impl Iterator<Item = &'n mut String>) {
    let mut taken = HashSet::from_iter(["type".to_owned()]);
    for (index, name) in names.enumerate() {
        let mut suffix = "_".to_owned();
        while name.is_empty() || !taken.insert(name.to_lowercase()) {
            *name += &std::mem::replace(&mut suffix, index.to_string());
        }
    }
}

impl Columns {
    pub(super) fn of(schema: &Schema, ty: &Type, has_recording: bool) -> Self {
        let mut list = Vec::new();
        let mut nodes = flatten(schema, ty, "", 0, &mut list);
        if nodes.iter().all(|node| matches!(node, Node::Column)) {
            nodes.clear();
        }
        list.extend(has_recording.then(Column::of_recordings));
        tell_apart(list.iter_mut().map(|column| &mut column.name));
        Self { list, nodes, may_hold_secrets: describes_the_process(ty), has_recording }
    }

    /// Whether each field is one column, with the value that is stored.
    pub(super) fn are_the_fields(&self) -> bool {
        self.nodes.is_empty() && !self.may_hold_secrets
    }

    pub(super) fn recording(&self) -> Option<&Column> {
        self.list.last().filter(|_| self.has_recording)
    }

    /// Calls `visit` with the index and the value of each column.
    #[inline(always)]
    pub(super) fn visit<'a>(
        &self,
        event: Event<'a>,
        masks: &'a Masks,
        mut visit: impl FnMut(usize, Value<'a>) -> Result<()>,
    ) -> Result<()> {
        if self.are_the_fields() {
            return event.object().try_for_each_field(visit);
        }
        let mut visit = |index: usize, value| {
            let mask = self.may_hold_secrets.then(|| masks.get(event, &self.list[index].name)).flatten();
            visit(index, mask.map_or(value, |text| Value::Text(Text::of(text))))
        };
        let mut index = 0;
        let nodes = self.nodes.iter().chain(std::iter::repeat(&Node::Column));
        event
            .object()
            .fields()
            .zip(nodes)
            .try_for_each(|((_, value), node)| visit_nested(node, value, &mut index, &mut visit))
    }
}

fn visit_nested<'a>(
    node: &Node,
    value: Value<'a>,
    index: &mut usize,
    visit: &mut dyn FnMut(usize, Value<'a>) -> Result<()>,
) -> Result<()> {
    match (node, value) {
        (Node::Column, _) => visit(std::mem::replace(index, *index + 1), value),
        (Node::Flattened { nodes, .. }, Value::Object(object)) => {
            object.fields().zip(nodes).try_for_each(|((_, value), node)| visit_nested(node, value, index, visit))
        }
        (Node::Flattened { columns, .. }, _) => {
            (0..*columns).try_for_each(|_| visit_nested(&Node::Column, Value::Null, index, visit))
        }
    }
}

fn flatten(schema: &Schema, ty: &Type, prefix: &str, level: usize, list: &mut Vec<Column>) -> Vec<Node> {
    let node = |outer: &Field| {
        let (field, name) = (unwrapped(schema, outer), format!("{prefix}{}", outer.name()));
        let (inner, kind) = (schema.type_of(field), kind_of(schema, field));
        let fits = level < FLATTENED_LEVELS && list.len() + inner.fields().len() <= FLATTENED_COLUMNS;
        if kind == ColumnKind::Json && !field.is_array() && !inner.is_simple() && fits {
            let before = list.len();
            let nodes = flatten(schema, inner, &format!("{name}."), level + 1, list);
            return Node::Flattened { nodes, columns: list.len() - before };
        }
        list.push(Column { name, kind, unit: field.unit() });
        Node::Column
    };
    ty.fields().iter().map(node).collect()
}

/// The field inside any wrappers.
fn unwrapped<'s>(schema: &'s Schema, field: &'s Field) -> &'s Field {
    let inside = |field: &&'s Field| {
        Some(schema.type_of(field)).filter(|ty| ty.is_simple() && !field.is_array()).map(|ty| &ty.fields()[0])
    };
    std::iter::successors(Some(field), inside).take(limits::INLINE_DEPTH).last().unwrap_or(field)
}

fn kind_of(schema: &Schema, field: &Field) -> ColumnKind {
    let ty = schema.type_of(field);
    match (ty.primitive(), field.unit().filter(|_| !field.is_pooled())) {
        _ if field.is_array() => ColumnKind::Json,
        (None, _) => match Known::of(ty) {
            Some(Known::StackTrace) => ColumnKind::Stack,
            Some(known) if known.has_name() => ColumnKind::Text,
            _ => ColumnKind::Json,
        },
        (Some(Primitive::Boolean), _) => ColumnKind::Boolean,
        (Some(Primitive::Char | Primitive::String), _) => ColumnKind::Text,
        (Some(Primitive::Float), _) => ColumnKind::Float,
        (Some(Primitive::Double), _) => ColumnKind::Double,
        (_, Some(Unit::Timestamp(_))) => ColumnKind::Timestamp,
        (_, Some(Unit::Timespan(_))) => ColumnKind::Duration,
        (Some(Primitive::Long), _) if field.is_unsigned() && !field.is_pooled() => ColumnKind::Unsigned,
        _ => ColumnKind::Integer,
    }
}
