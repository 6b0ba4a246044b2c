//! The derive macros behind `Event` and `ValueType`. Use them through `jfrkit-encoder` or `jfrkit-format-spec`.

mod attributes;
mod expand;
mod input;
mod stand_in;

use proc_macro::TokenStream;
use syn::{DeriveInput, Path, parse_macro_input, parse_quote};

fn derive(input: TokenStream, is_event: bool, krate: Path) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    if !is_event && stand_in::is_one(&input) {
        return stand_in::expand(&input, krate).unwrap_or_else(syn::Error::into_compile_error).into();
    }
    let parsed = input::Input::parse(&input, is_event, krate);
    parsed.map_or_else(syn::Error::into_compile_error, |input| expand::expand(&input)).into()
}

/// Makes a struct an event type. The trait of the same name lists the attributes.
#[proc_macro_derive(Event, attributes(jfr))]
pub fn event(input: TokenStream) -> TokenStream {
    derive(input, true, parse_quote!(::jfrkit_format_spec))
}

/// Lets a struct, a newtype or an enum be the type of a field. A struct takes the attributes of `Event` that are not
/// settings, and `simple`. An enum is stored as the name of its variant, which `#[jfr(name = "...")]` there changes.
#[proc_macro_derive(ValueType, attributes(jfr))]
pub fn value_type(input: TokenStream) -> TokenStream {
    derive(input, false, parse_quote!(::jfrkit_format_spec))
}

// A macro cannot tell through which crate it was reached, so the encoder re-exports a pair that names the encoder.

/// Makes a struct an event type. The trait of the same name lists the attributes.
#[proc_macro_derive(EncoderEvent, attributes(jfr))]
pub fn encoder_event(input: TokenStream) -> TokenStream {
    derive(input, true, parse_quote!(::jfrkit_encoder))
}

/// Lets a struct, a newtype or an enum be the type of a field. A struct takes the attributes of `Event` that are not
/// settings, and `simple`. An enum is stored as the name of its variant, which `#[jfr(name = "...")]` there changes.
#[proc_macro_derive(EncoderValueType, attributes(jfr))]
pub fn encoder_value_type(input: TokenStream) -> TokenStream {
    derive(input, false, parse_quote!(::jfrkit_encoder))
}
