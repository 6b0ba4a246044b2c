//! Types that are stored as their text.

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use super::bind::{Binding, FieldPlan};
use super::decode::{Decode, Decoded, Mismatch, Reader, Source};
use super::encode::{CUT_MARK, Encode, Pools};
use super::info::{Layout, Shape, TypeInfo};
use super::output::Output;
use super::size::{Extent, string_size};
use crate::wire::varint;

/// The longest of these texts is that of an IPv6 address with a scope and a port.
const LONGEST_SPELLING: usize = 64;

/// `$capacity` and `$encode` are the bodies of those methods.
macro_rules! as_a_string {
    ($ty:ty, |$it:ident, $layout:ident| $capacity:expr, |$out:ident, $pools:ident| $encode:expr) => {
        impl Encode for $ty {
            const SHAPE: Shape = str::SHAPE;
            const EXTENT: Extent = str::EXTENT;

            fn info() -> &'static TypeInfo<'static> {
                str::info()
            }

            fn capacity(&$it, $layout: Layout) -> usize {
                $capacity
            }

            fn encode<O: Output>(&$it, $out: &mut O, $pools: &mut dyn Pools, $layout: Layout) {
                $encode
            }
        }
    };
}

/// Of any text that is no longer than this, or is cut there.
fn capacity_up_to(longest: usize, layout: Layout) -> usize {
    if layout.pooled {
        varint::MAX_LEN
    } else {
        string_size(longest.min(layout.max_len.unwrap_or(longest)).max(CUT_MARK.len()))
    }
}

/// A field with `#[jfr(display)]`. It always has a `max_len`, since a value need not give the same text twice.
pub struct Displayed<'a>(pub &'a dyn Display);

as_a_string!(Displayed<'_>, |self, layout| capacity_up_to(layout.max_len.unwrap_or(0), layout), |out, pools| {
    self.0.to_string().encode(out, pools, layout)
});

as_a_string!(Path, |self, layout| self.to_string_lossy().capacity(layout), |out, pools| {
    if self.to_str().is_none() {
        pools.count_cut();
    }
    self.to_string_lossy().encode(out, pools, layout)
});

as_a_string!(PathBuf, |self, layout| Encode::capacity(self.as_path(), layout), |out, pools| {
    self.as_path().encode(out, pools, layout)
});

/// What `parse` makes of a string.
pub fn decode_text<T>(value: impl Source, parse: impl FnOnce(&str) -> Option<T>) -> Decoded<T> {
    let text = value.text().unwrap_or_default();
    parse(&text).ok_or_else(|| Mismatch::new(format!("{text:?} is no {}", std::any::type_name::<T>())))
}

macro_rules! parsed {
    ($($ty:ty),*) => {$(
        impl Decode for $ty {
            fn decode<S: Source>(value: S, _: &FieldPlan, _: &Binding, _: &mut Reader<S>) -> Decoded<Self> {
                decode_text(value, |text| text.parse().ok())
            }
        }
    )*};
}

macro_rules! spelled {
    ($($ty:ty),*) => {$(
        as_a_string!($ty, |self, layout| capacity_up_to(LONGEST_SPELLING, layout), |out, pools| {
            self.to_string().encode(out, pools, layout)
        });
        parsed!($ty);
    )*};
}

spelled!(u128, i128, IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr);
parsed!(PathBuf);
