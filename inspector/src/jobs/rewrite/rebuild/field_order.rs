//! The JDK takes an event's first field for its start and the second for its duration, whatever their names. Mission
//! Control's writer puts them elsewhere.

use jfrkit_decoder::Type;
use jfrkit_decoder::raw::{Cursor, Layouts};

/// The positions of the fields in the order that the JDK needs, if that is not their own.
pub(super) fn needed(ty: &Type) -> Option<Vec<usize>> {
    let mut order: Vec<_> = (0..ty.fields().len()).collect();
    order.sort_by_key(|&at| {
        ["startTime", "duration"].iter().position(|&name| name == ty.fields()[at].name()).unwrap_or(2)
    });
    (ty.is_event() && !order.is_sorted()).then_some(order)
}

/// Puts the stored fields of one event in that order.
pub(super) fn apply(order: &[usize], layouts: &Layouts, type_index: usize, fields: &mut [u8]) {
    let (mut cursor, mut starts) = (Cursor::new(fields, 0), vec![0]);
    for &slot in &layouts.types[type_index].slots {
        layouts.skip_slot(slot, &mut cursor);
        starts.push(cursor.position().min(fields.len()));
    }
    let moved: Vec<_> = order.iter().flat_map(|&at| &fields[starts[at]..starts[at + 1]]).copied().collect();
    fields[..moved.len()].copy_from_slice(&moved);
}
