//! Types that are defined at run time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jfrkit_codegen::model::{EventDecl, FieldDecl, Omit, TypeDecl};
use jfrkit_codegen::rules;
use jfrkit_format_spec::__private::{
    Encode, EventInfo, FieldInfo, Layout, Omitted, Shape, TypeInfo, TypeRef, unit_name,
};
use jfrkit_format_spec::{Class, StackTrace, Thread, Unit};

use crate::chunk::{TypeSource, Types};
use crate::error::{Error, Result};

/// The type of a field that is defined at run time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum FieldType {
    /// Java's `boolean`.
    Bool,
    /// Any character, stored as a string.
    Char,
    /// Java's `byte`.
    I8,
    /// Java's `short`.
    I16,
    /// Java's `int`.
    I32,
    /// Java's `long`.
    I64,
    /// A `byte` that is marked as unsigned.
    U8,
    /// A `short` that is marked as unsigned.
    U16,
    /// An `int` that is marked as unsigned.
    U32,
    /// A `long` that is marked as unsigned.
    U64,
    /// Java's `float`.
    F32,
    /// Java's `double`.
    F64,
    /// Text, or null.
    String,
    /// A [`Thread`]; always pooled.
    Thread,
    /// A [`Class`]; always pooled.
    Class,
    /// A [`StackTrace`]; always pooled.
    StackTrace,
    /// A value type that was built before.
    Struct(TypeHandle),
}

impl FieldType {
    pub(super) fn shape(&self) -> Shape {
        self.built_in().map_or(Shape::STRUCT, |(.., shape)| shape)
    }

    /// The name in the metadata model, the description and the shape; `Err` for a struct.
    fn built_in(&self) -> Result<(&'static str, TypeRef, Shape), &TypeHandle> {
        fn of<T: Encode>(name: &'static str) -> (&'static str, TypeRef, Shape) {
            (name, TypeRef::Static(T::info), T::SHAPE)
        }
        Ok(match self {
            Self::Bool => of::<bool>("bool"),
            Self::Char => of::<char>("char"),
            Self::I8 => of::<i8>("i8"),
            Self::I16 => of::<i16>("i16"),
            Self::I32 => of::<i32>("i32"),
            Self::I64 => of::<i64>("i64"),
            Self::U8 => of::<u8>("u8"),
            Self::U16 => of::<u16>("u16"),
            Self::U32 => of::<u32>("u32"),
            Self::U64 => of::<u64>("u64"),
            Self::F32 => of::<f32>("f32"),
            Self::F64 => of::<f64>("f64"),
            Self::String => of::<String>("string"),
            Self::Thread => of::<Thread>(""),
            Self::Class => of::<Class>(""),
            Self::StackTrace => of::<StackTrace>(""),
            Self::Struct(handle) => return Err(handle),
        })
    }
}

/// A field of a [`TypeDefinition`]. The options mean what they do in a metadata file.
///
/// ```
/// use jfrkit_encoder::{FieldDefinition, FieldType, TypeDefinition};
///
/// let tags = FieldDefinition::new("tags", FieldType::String).label("Tags").array().max_len(8);
/// TypeDefinition::event("blog.Post").field(tags).build()?;
/// # Ok::<(), jfrkit_encoder::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FieldDefinition {
    pub(super) decl: FieldDecl,
    pub(super) ty: FieldType,
    unit: Option<Unit>,
}

impl FieldDefinition {
    /// A field that holds one value.
    pub fn new(name: impl Into<String>, ty: FieldType) -> Self {
        let pooled = matches!(ty, FieldType::Thread | FieldType::Class | FieldType::StackTrace);
        let model_name = ty.built_in().map_or("", |(name, ..)| name).into();
        Self { decl: FieldDecl { name: name.into(), ty: model_name, pooled, ..FieldDecl::default() }, ty, unit: None }
    }

    /// A name for people.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.decl.label = Some(label.into());
        self
    }

    /// A longer explanation.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.decl.description = Some(description.into());
        self
    }

    /// What the number means. A timestamp in ticks takes nanoseconds since the epoch.
    pub fn unit(mut self, unit: Unit) -> Self {
        (self.unit, self.decl.unit) = (Some(unit), unit_name(unit).map(str::to_owned));
        self
    }

    /// Holds any number of values.
    pub fn array(mut self) -> Self {
        self.decl.array = true;
        self
    }

    /// Stores each distinct string or struct once per chunk.
    pub fn pooled(mut self) -> Self {
        self.decl.pooled = true;
        self
    }

    /// Takes [`Value::Null`](crate::Value::Null) too, and is stored as an `Option` of its type is.
    pub fn optional(mut self) -> Self {
        self.decl.optional = true;
        self
    }

    /// Cuts a longer string, in bytes, or a longer array. The cut is marked and counted.
    pub fn max_len(mut self, len: usize) -> Self {
        self.decl.max_len = Some(len);
        self
    }

    pub(super) fn layout(&self) -> Layout {
        Layout { pooled: self.decl.pooled, max_len: self.decl.max_len, unit: self.unit, ..Layout::INLINE }
    }

    pub(super) fn shape(&self) -> Shape {
        Shape { array: self.decl.array, optional: self.decl.optional, ..self.ty.shape() }
    }

    fn check(&self, omitted: Option<Omit>) -> Result<(), String> {
        if self.unit.is_some() && self.decl.unit.is_none() {
            return Err("the JDK reads a point in time only in ticks or milliseconds".into());
        }
        match &self.ty {
            FieldType::Struct(ty) if ty.omitted().is_some() => {
                Err(format!("{} is an event, not a value type", ty.name()))
            }
            _ if !self.shape().is_signed_if_array() => Err(rules::UNSIGNED_ARRAY.into()),
            _ => self.decl.check(omitted),
        }
    }
}

/// An event type or value type that is known only at run time. See
/// [`Writer::write_values`](crate::Writer::write_values).
///
/// ```
/// use jfrkit_encoder::{FieldDefinition, FieldType, TypeDefinition};
///
/// let point = TypeDefinition::value_type("map.Point").field(FieldDefinition::new("x", FieldType::F64)).build()?;
/// let stops = FieldDefinition::new("stops", FieldType::Struct(point)).array();
/// assert_eq!(TypeDefinition::event("map.Route").field(stops).build()?.name(), "map.Route");
/// assert!(TypeDefinition::event("not a name").build().is_err());
/// # Ok::<(), jfrkit_encoder::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TypeDefinition {
    decl: TypeDecl,
    fields: Vec<FieldDefinition>,
}

impl TypeDefinition {
    /// An event type with the standard fields. The name is Java identifiers joined by dots.
    pub fn event(name: impl Into<String>) -> Self {
        let mut definition = Self::value_type(name);
        definition.decl.event = Some(EventDecl::default());
        definition
    }

    /// A struct, for [`FieldType::Struct`].
    pub fn value_type(name: impl Into<String>) -> Self {
        Self { decl: TypeDecl { name: name.into(), ..TypeDecl::default() }, fields: Vec::new() }
    }

    /// A name for people.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.decl.label = Some(label.into());
        self
    }

    /// A longer explanation.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.decl.description = Some(description.into());
        self
    }

    /// The path under which viewers list the event, outermost first.
    pub fn category(mut self, path: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.decl.category = path.into_iter().map(Into::into).collect();
        self
    }

    /// Leaves the event's duration out.
    pub fn omit_duration(self) -> Self {
        self.omit(|omitted| omitted.duration = true)
    }

    /// Leaves the event's thread out.
    pub fn omit_thread(self) -> Self {
        self.omit(|omitted| omitted.thread = true)
    }

    /// Leaves the event's stack trace out.
    pub fn omit_stack_trace(self) -> Self {
        self.omit(|omitted| omitted.stack_trace = true)
    }

    fn omit(mut self, set: fn(&mut Omit)) -> Self {
        self.decl.event.iter_mut().for_each(|event| set(&mut event.omitted));
        self
    }

    /// Adds a field after the others.
    pub fn field(mut self, field: FieldDefinition) -> Self {
        self.fields.push(field);
        self
    }

    /// Checks the definition by the rules of a metadata file.
    pub fn build(self) -> Result<TypeHandle> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let name = &self.decl.name;
        rules::check_type_name(name).map_err(Error::invalid)?;
        if self.decl.event.is_none() && self.fields.is_empty() {
            return Err(Error::invalid(format!("{name}: {}", rules::EMPTY_VALUE_TYPE)));
        }
        let mut names = std::collections::HashSet::new();
        for field in &self.fields {
            let checked = match names.insert(&field.decl.name) {
                true => field.check(self.decl.event.as_ref().map(|event| event.omitted)),
                false => Err("the field is declared twice".into()),
            };
            checked.map_err(|cause| Error::invalid(format!("{name}.{}: {cause}", field.decl.name)))?;
        }
        Ok(TypeHandle { serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed), definition: Arc::new(self) })
    }
}

/// A checked [`TypeDefinition`]. It is cheap to clone, and serves any number of writers.
#[derive(Clone, Debug)]
pub struct TypeHandle {
    serial: u64,
    definition: Arc<TypeDefinition>,
}

impl TypeHandle {
    /// The type's full name.
    pub fn name(&self) -> &str {
        &self.definition.decl.name
    }

    pub(super) fn fields(&self) -> &[FieldDefinition] {
        &self.definition.fields
    }

    /// `None` for a value type.
    pub(super) fn omitted(&self) -> Option<Omitted> {
        let Omit { duration, thread, stack_trace } = self.definition.decl.event.as_ref()?.omitted;
        Some(Omitted { duration, thread, stack_trace })
    }

    pub(super) fn source(&self) -> TypeSource {
        TypeSource::Defined(self.serial)
    }

    pub(super) fn declare(&self, types: &mut Types) -> Result<u64> {
        if let Some(id) = types.id_of(self.source()) {
            return Ok(id);
        }
        let mut fields = Vec::new();
        for field in self.fields() {
            let ty = match field.ty.built_in() {
                Ok((_, ty, _)) => ty,
                Err(handle) => TypeRef::Declared(handle.declare(types)?),
            };
            let (label, description) = (field.decl.label.as_deref(), field.decl.description.as_deref());
            fields.push(FieldInfo {
                label,
                description,
                ..FieldInfo::new(&field.decl.name, ty, field.shape(), field.layout(), field.unit)
            });
        }
        let decl = &self.definition.decl;
        let event = |omitted| EventInfo { omitted, enabled: true, stack_trace: true, threshold: None, period: None };
        let info = TypeInfo {
            label: decl.label.as_deref(),
            description: decl.description.as_deref(),
            category: &decl.category.iter().map(String::as_str).collect::<Vec<_>>(),
            event: self.omitted().map(event),
            fields: &fields,
            ..TypeInfo::named(&decl.name)
        };
        types.declare(&info, self.source())
    }
}
