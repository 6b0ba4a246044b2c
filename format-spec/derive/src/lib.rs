//! The derive macros behind `Event` and `ValueType`. Use them through `jfrkit-encoder` or `jfrkit-format-spec`.

mod attributes;
mod expand;
mod input;

use proc_macro::TokenStream;
use syn::{DeriveInput, Path, parse_macro_input, parse_quote};

fn derive(input: TokenStream, is_event: bool, krate: Path) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let parsed = input::Input::parse(&input, is_event, krate);
    parsed.map_or_else(syn::Error::into_compile_error, |input| expand::expand(&input)).into()
}

/// Makes a struct an event type. The trait of the same name lists the attributes.
#[proc_macro_derive(Event, attributes(jfr))]
pub fn event(input: TokenStream) -> TokenStream {
    derive(input, true, parse_quote!(::jfrkit_format_spec))
}

/// Lets a struct be the type of a field. It takes the attributes of `Event` that are not settings, and `simple`.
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

/// Lets a struct be the type of a field. It takes the attributes of `Event` that are not settings, and `simple`.
#[proc_macro_derive(EncoderValueType, attributes(jfr))]
pub fn encoder_value_type(input: TokenStream) -> TokenStream {
    derive(input, false, parse_quote!(::jfrkit_encoder))
}
