//! The types that a chunk declares.
//!
//! Users read the model through its methods. The hidden fields and constructors are for jfrkit's own crates, which
//! fill in ids and leave the rest to [`Schema::new`].

mod annotation;
mod companion;
mod field;
mod types;

use std::sync::Arc;

use foldhash::HashMap;

pub use annotation::Annotation;
pub use companion::Companion;
pub use field::{Field, TimeUnit, Unit};
pub(crate) use types::box_name;
pub use types::{Primitive, Setting, Type};

/// Every type that one chunk declares: events, value types, primitives and annotations.
#[derive(Clone, Debug)]
pub struct Schema {
    types: Vec<Type>,
    by_id: HashMap<u64, usize>,
    by_name: HashMap<Arc<str>, usize>,
}

impl Schema {
    /// Links fields and annotations to their types. The error is the cause, in words.
    #[doc(hidden)]
    pub fn new(mut types: Vec<Type>) -> Result<Self, String> {
        let names: Vec<_> = types.iter().map(|ty| ty.name.clone()).collect();
        let by_id: HashMap<_, _> = types.iter().enumerate().map(|(index, ty)| (ty.id, index)).collect();
        let by_name = names.iter().cloned().enumerate().rev().map(|(index, name)| (name, index)).collect();
        let link = |annotations: &mut Vec<Annotation>| {
            for annotation in annotations {
                annotation.name = by_id.get(&annotation.type_id).map(|&index| names[index].clone()).unwrap_or_default();
            }
        };
        for (index, ty) in types.iter_mut().enumerate() {
            ty.index = index;
            link(&mut ty.annotations);
            ty.settings.iter_mut().for_each(|setting| link(&mut setting.annotations));
            for field in &mut ty.fields {
                let &target = by_id.get(&field.type_id).ok_or_else(|| {
                    format!("the field {}.{} has the undeclared type {}", ty.name, field.name, field.type_id)
                })?;
                link(&mut field.annotations);
                field.link(target, names[target].clone());
            }
        }
        Ok(Self { types, by_id, by_name })
    }

    /// All types, in the order of their declaration.
    #[inline]
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// The event types, whether or not the chunk holds events of them.
    pub fn event_types(&self) -> impl Iterator<Item = &Type> {
        self.types.iter().filter(|ty| ty.is_event())
    }

    /// The first type with this full name. Several class loaders can each declare an event of one name.
    pub fn type_named(&self, name: &str) -> Option<&Type> {
        self.by_name.get(name).map(|&index| &self.types[index])
    }

    /// The type with this id.
    #[inline]
    pub fn type_with_id(&self, id: u64) -> Option<&Type> {
        self.by_id.get(&id).map(|&index| &self.types[index])
    }

    /// The type of a field of this schema, or of its elements if it is an array.
    #[inline]
    pub fn type_of(&self, field: &Field) -> &Type {
        &self.types[field.type_index]
    }
}
