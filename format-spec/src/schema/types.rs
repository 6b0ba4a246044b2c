use std::sync::Arc;

use super::annotation::{self, Annotation};
use super::field::Field;

/// The name of a [box](Type::is_box), from what it holds.
macro_rules! box_name {
    ($($part:literal),*) => {
        concat!("jfrkit.Optional", $($part),*)
    };
}
pub(crate) use box_name;

/// A type that the format itself defines. Chunks declare these by name, with ids of their own choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// `boolean`
    Boolean,
    /// `byte`
    Byte,
    /// `char`, one UTF-16 unit
    Char,
    /// `short`
    Short,
    /// `int`
    Int,
    /// `long`
    Long,
    /// `float`
    Float,
    /// `double`
    Double,
    /// `java.lang.String`
    String,
}

impl Primitive {
    const ALL: [Self; 9] = [
        Self::Boolean,
        Self::Byte,
        Self::Char,
        Self::Short,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
        Self::String,
    ];

    /// The name under which chunks declare the type.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Byte => "byte",
            Self::Char => "char",
            Self::Short => "short",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::String => "java.lang.String",
        }
    }
}

/// An event type, value type, primitive or annotation type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Type {
    #[doc(hidden)]
    pub id: u64,
    #[doc(hidden)]
    pub name: Arc<str>,
    #[doc(hidden)]
    pub super_type: Option<Arc<str>>,
    #[doc(hidden)]
    pub simple: bool,
    #[doc(hidden)]
    pub fields: Vec<Field>,
    #[doc(hidden)]
    pub annotations: Vec<Annotation>,
    #[doc(hidden)]
    pub settings: Vec<Setting>,
    pub(super) index: usize,
}

impl Type {
    #[doc(hidden)]
    pub const EVENT: &str = "jdk.jfr.Event";
    #[doc(hidden)]
    pub const ANNOTATION: &str = "java.lang.annotation.Annotation";

    #[doc(hidden)]
    pub fn new(id: u64, name: impl Into<Arc<str>>) -> Self {
        let (fields, annotations, settings) = Default::default();
        Self { id, name: name.into(), super_type: None, simple: false, fields, annotations, settings, index: 0 }
    }

    /// The id that records use for this type. It holds within one chunk only.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The position in [`Schema::types`](super::Schema::types), for tables with an entry per type.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The full name, such as `jdk.ExecutionSample`.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The part of the name after its last dot.
    pub fn short_name(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(_, short)| short)
    }

    /// Whether records of this type are events.
    pub fn is_event(&self) -> bool {
        self.super_type.as_deref() == Some(Self::EVENT)
    }

    /// Whether this is a wrapper, such as a symbol, that stands for the value of its only field.
    pub fn is_simple(&self) -> bool {
        self.simple && self.fields.len() == 1
    }

    /// Whether this is the simple type in which our writer pools the number or boolean of an `Option`.
    #[doc(hidden)]
    pub fn is_box(&self) -> bool {
        self.is_simple() && self.name.starts_with(box_name!())
    }

    /// The primitive that this type is, if it is one.
    pub fn primitive(&self) -> Option<Primitive> {
        Primitive::ALL.into_iter().find(|primitive| primitive.name() == self.name())
    }

    /// The fields, in the order in which they are stored.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The field with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name() == name)
    }

    /// A name for people, such as "Method Profiling Sample".
    pub fn label(&self) -> Option<&str> {
        annotation::text(&self.annotations, "jdk.jfr.Label")
    }

    /// The longer explanation, if the writer gave one.
    pub fn description(&self) -> Option<&str> {
        annotation::text(&self.annotations, "jdk.jfr.Description")
    }

    /// The category path, outermost first.
    pub fn categories(&self) -> Vec<&str> {
        self.annotation("jdk.jfr.Category").map(|category| category.values("value")).unwrap_or_default()
    }

    /// All annotations, in the order of their declaration.
    pub fn annotations(&self) -> &[Annotation] {
        &self.annotations
    }

    /// The annotation whose type has this full name.
    pub fn annotation(&self, name: &str) -> Option<&Annotation> {
        annotation::find(&self.annotations, name)
    }

    /// The settings that an event type offers.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }
}

/// A setting that an event type offers, such as `threshold`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    #[doc(hidden)]
    pub name: Arc<str>,
    #[doc(hidden)]
    pub type_id: u64,
    #[doc(hidden)]
    pub default_value: Arc<str>,
    #[doc(hidden)]
    pub annotations: Vec<Annotation>,
}

impl Setting {
    #[doc(hidden)]
    pub fn new(name: impl Into<Arc<str>>, type_id: u64, default_value: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), type_id, default_value: default_value.into(), annotations: Vec::new() }
    }

    /// The setting's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The declared default. The value in force is in the recording's `jdk.ActiveSetting` events.
    pub fn default_value(&self) -> &str {
        &self.default_value
    }
}
