//! The columns of an event type.

use foldhash::HashSet;
use jfrkit_decoder::{Field, Object, Primitive, Schema, Type, Unit, Value, limits};

use crate::error::Result;
use crate::jvm::types::Known;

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
}

impl Columns {
    pub(super) fn of(schema: &Schema, ty: &Type) -> Self {
        let mut list = Vec::new();
        let mut nodes = flatten(schema, ty, "", 0, &mut list);
        if nodes.iter().all(|node| matches!(node, Node::Column)) {
            nodes.clear();
        }
        // JSON Lines takes `type` for itself, and SQL engines do not tell cases apart.
        let mut taken = HashSet::from_iter(["type".to_owned()]);
        for (index, column) in list.iter_mut().enumerate() {
            let mut suffix = "_".to_owned();
            while column.name.is_empty() || !taken.insert(column.name.to_lowercase()) {
                column.name += &std::mem::replace(&mut suffix, index.to_string());
            }
        }
        Self { list, nodes }
    }

    /// Whether no field is flattened.
    pub(super) fn are_the_fields(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Calls `visit` with the index and the value of each column.
    #[inline(always)]
    pub(super) fn visit<'a>(
        &self,
        event: Object<'a>,
        mut visit: impl FnMut(usize, Value<'a>) -> Result<()>,
    ) -> Result<()> {
        if self.nodes.is_empty() {
            return event.try_for_each_field(visit);
        }
        let mut index = 0;
        event
            .fields()
            .zip(&self.nodes)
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
