//! Value types that are stored as another: an enum as the name of its variant, and a newtype as what it holds.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Path, Result};

use crate::attributes::Arguments;

pub(crate) fn is_one(input: &DeriveInput) -> bool {
    match &input.data {
        Data::Struct(data) => matches!(&data.fields, Fields::Unnamed(fields) if fields.unnamed.len() == 1),
        Data::Enum(data) => !data.variants.is_empty(),
        Data::Union(_) => false,
    }
}

/// The type that is stored, a reference to that from `self`, and how `Self` is read from `value`.
type Conversion = (TokenStream, TokenStream, TokenStream);

fn of_enum(data: &DataEnum) -> Result<Conversion> {
    let (mut variants, mut names) = (Vec::new(), Vec::new());
    for variant in &data.variants {
        if !variant.fields.is_empty() {
            let cause = "only the name of a variant is stored: in place of this derive, implement `Display` and put \
                `#[jfr(display)]` on the field that has the enum";
            return Err(Error::new(variant.fields.span(), cause));
        }
        let mut arguments = Arguments::parse(&variant.attrs)?;
        let name = arguments.text("name")?.map_or_else(|| variant.ident.unraw().to_string(), |name| name.value());
        arguments.finish()?;
        if names.contains(&name) {
            return Err(Error::new(variant.ident.span(), format!("two variants are named `{name}`")));
        }
        variants.push(&variant.ident);
        names.push(name);
    }
    let parse = quote!(|text| match text {
        #(#names => ::core::option::Option::Some(Self::#variants {}),)*
        _ => ::core::option::Option::None,
    });
    Ok((quote!(str), quote!(match self { #(Self::#variants {} => #names),* }), quote!(__p::decode_text(value, #parse))))
}

pub(crate) fn expand(input: &DeriveInput, krate: Path) -> Result<TokenStream> {
    let mut arguments = Arguments::parse(&input.attrs)?;
    let is_readable = !arguments.flag("write_only", false)? && input.generics.params.is_empty();
    let krate = arguments.path("crate")?.unwrap_or(krate);
    arguments.finish()?;
    let mut nulls = TokenStream::new();
    let (stored, reference, read) = match &input.data {
        Data::Enum(data) => of_enum(data)?,
        Data::Struct(data) if let Some(field) = data.fields.iter().next() => {
            Arguments::parse(&field.attrs)?.finish()?;
            let ty = &field.ty;
            nulls = quote! {
                fn absent() -> ::core::option::Option<Self> {
                    <#ty as __p::Decode>::absent().map(Self)
                }

                fn is_none(scalar: __p::Scalar) -> bool {
                    <#ty as __p::Decode>::is_none(scalar)
                }
            };
            (
                quote!(#ty),
                quote!(&self.0),
                quote!(<#ty as __p::Decode>::decode(value, _plan, _binding, _reader).map(Self)),
            )
        }
        _ => return Err(Error::new(input.ident.span(), "expected an enum or a newtype")),
    };
    let (ident, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let decode = is_readable.then(|| {
        quote! {
            impl __p::Decode for #ident {
                fn decode<__S: __p::Source>(
                    value: __S,
                    _plan: &__p::FieldPlan,
                    _binding: &__p::Binding,
                    _reader: &mut __p::Reader<__S>,
                ) -> __p::Decoded<Self> {
                    #read
                }
                #nulls
            }
        }
    });
    let stored = quote!(<#stored as __p::Encode>);
    Ok(quote! {
        const _: () = {
            use #krate::__private as __p;

            impl #parameters __p::Encode for #ident #arguments #bounds {
                const SHAPE: __p::Shape = #stored::SHAPE;
                const EXTENT: __p::Extent = #stored::EXTENT;
                const ITEM_SHAPE: __p::Shape = #stored::ITEM_SHAPE;
                const ITEM_EXTENT: __p::Extent = #stored::ITEM_EXTENT;

                fn info() -> &'static __p::TypeInfo<'static> {
                    #stored::info()
                }

                fn item_info() -> &'static __p::TypeInfo<'static> {
                    #stored::item_info()
                }

                fn capacity(&self, layout: __p::Layout) -> usize {
                    #stored::capacity(#reference, layout)
                }

                fn item_capacity(&self, layout: __p::Layout) -> usize {
                    #stored::item_capacity(#reference, layout)
                }

                fn encode<__O: __p::Output>(&self, out: &mut __O, pools: &mut dyn __p::Pools, layout: __p::Layout) {
                    #stored::encode(#reference, out, pools, layout)
                }

                fn encode_item<__O: __p::Output>(&self, out: &mut __O, pools: &mut dyn __p::Pools, layout: __p::Layout) {
                    #stored::encode_item(#reference, out, pools, layout)
                }
            }
            #decode
        };
    })
}
