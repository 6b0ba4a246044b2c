//! From a field's Rust type to what a chunk declares for it.

use super::encode::{Encode, MAX_CHAR_LEN};
use super::info::{FieldInfo, Layout, Shape, TypeRef};
use super::null::{NullForm, box_of};
use crate::{Companion, Primitive};

impl FieldInfo<'_> {
    /// The field in the format's terms, which have no `Option` and no `char` beyond U+FFFF.
    pub fn as_stored(&self) -> Self {
        let (mut stored, item) = (*self, self.shape.item());
        match (item.primitive, self.shape.array) {
            (Some(Primitive::Char), false) => stored.layout.max_len = Some(MAX_CHAR_LEN),
            (Some(Primitive::Char), true) => stored.layout.max_item_len = Some(MAX_CHAR_LEN),
            _ => {}
        }
        match item.optional.then(|| NullForm::of(item, self.layout)) {
            Some(NullForm::Key) => stored.layout.pooled = true,
            Some(NullForm::Boxed) => {
                stored.ty = TypeRef::Static(box_of(item, self.layout.unit));
                (stored.layout.pooled, stored.shape.unsigned, stored.unit) = (true, false, None);
            }
            Some(NullForm::NotAvailable) if item.primitive != Some(Primitive::Long) => {
                (stored.ty, stored.shape.unsigned) = (TypeRef::Static(i64::info), false);
            }
            _ => {}
        }
        stored
    }

    /// The fields that follow this one in a chunk, still without their names.
    pub fn companions(&self) -> impl Iterator<Item = (Companion, FieldInfo<'static>)> {
        fn of<T: Encode>() -> FieldInfo<'static> {
            FieldInfo::new("", TypeRef::Static(T::info), T::SHAPE, Layout::INLINE, None)
        }
        let needed = Companion::ALL.into_iter().filter(|&companion| needs(self.shape, self.layout, companion));
        needed.map(|companion| (companion, if companion == Companion::Nanos { of::<i32>() } else { of::<bool>() }))
    }
}

pub(super) const fn needs(shape: Shape, layout: Layout, companion: Companion) -> bool {
    match companion {
        Companion::Nanos => shape.is_system_time(),
        Companion::Truncated => shape.array && layout.max_len.is_some(),
        Companion::Absent => shape.array && shape.optional,
    }
}
