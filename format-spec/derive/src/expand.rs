//! The generated impls. They only list the fields; the logic is in `jfrkit-format-spec`, where it can be read.

use jfrkit_codegen::model::{FieldDecl, Omit};
use jfrkit_codegen::rules;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::input::{Field, Input};

pub(crate) fn expand(input: &Input<'_>) -> TokenStream {
    let Input { ident, krate, fields, skipped, .. } = input;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    let names: Vec<_> = fields.iter().map(|field| field.ident).collect();
    let layouts: Vec<_> = fields.iter().map(|field| layout(&field.decl)).collect();
    // A pooled field's extent must not name its type's own, or recursive types would be a cycle of constants.
    let extents = fields.iter().zip(&layouts).map(|(field, layout)| {
        let value = encode_of(field, ident);
        let item = if field.decl.pooled { quote!(__p::Extent::KEY) } else { quote!(#value::EXTENT) };
        quote!(#item.as_field(#value::SHAPE, #layout))
    });
    let info = type_info(input, &layouts);
    let checks = fields.iter().map(|field| checks(field, ident));
    let role = match &input.decl.event {
        Some(event) => {
            let omitted = omitted(event.omitted);
            quote! {
                impl #parameters #krate::Event for #ident #arguments #bounds {
                    const SIZE: __p::SizeBounds =
                        __p::SizeBounds::of_event(Self::OMITTED, <Self as __p::Record>::FIELDS);
                    const OMITTED: __p::Omitted = #omitted;
                }
            }
        }
        None => quote!(__p::impl_value_type!([#parameters] #ident #arguments #bounds);),
    };
    let read = input.readable.then(|| {
        let reads = fields.iter().map(|field| {
            let read = if field.decl.optional { quote!(read_or_default) } else { quote!(read) };
            // With the type's span, the variable would be out of reach in a struct that a macro declares.
            let source = quote!(__fields);
            quote_spanned!(field.ty.span()=> #source.#read()?)
        });
        let role = input.decl.event.is_none().then(|| quote!(__p::impl_decode!(#ident);));
        quote! {
            impl __p::DecodeRecord for #ident {
                fn decode_fields<__S: __p::Source>(__fields: &mut __p::Fields<'_, __S>) -> __p::Decoded<Self> {
                    ::core::result::Result::Ok(Self { #(#names: #reads,)* #(#skipped: ::core::default::Default::default()),* })
                }
            }
            #role
        }
    });
    let values: Vec<_> = fields
        .iter()
        .map(|field| {
            let ty = stored_type(field);
            quote!(<#ty as __p::Encode>)
        })
        .collect();
    let reference = |Field { ident, is_displayed, .. }: &Field<'_>| match is_displayed {
        true => quote!(&__p::Displayed(&self.#ident)),
        false => quote!(&self.#ident),
    };
    let references: Vec<_> = fields.iter().map(reference).collect();
    quote! {
        const _: () = {
            use #krate::__private as __p;

            static __INFO: __p::TypeInfo<'static> = #info;
            #(#checks)*

            impl #parameters __p::Record for #ident #arguments #bounds {
                const FIELDS: __p::Extent = __p::Extent::EMPTY #(.then(#extents))*;

                #[inline]
                fn info() -> &'static __p::TypeInfo<'static> {
                    &__INFO
                }

                #[inline]
                fn fields_capacity(&self) -> usize {
                    0usize #(.saturating_add(#values::capacity(#references, #layouts)))*
                }

                #[inline]
                fn encode_fields<__O: __p::Output>(&self, __out: &mut __O, __pools: &mut dyn __p::Pools) {
                    #(#values::encode(#references, __out, __pools, #layouts);)*
                }
            }
            #role
            #read
        };
    }
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

fn layout(field: &FieldDecl) -> TokenStream {
    let (pooled, max_len, max_item_len) = (field.pooled, option(field.max_len), option(field.max_item_len));
    let unit =
        field.unit.as_ref().map_or_else(|| option(None::<bool>), |unit| quote!(const { __p::unit_named(#unit) }));
    quote!(__p::Layout { pooled: #pooled, max_len: #max_len, max_item_len: #max_item_len, unit: #unit, nullable: false })
}

fn stored_type(field: &Field<'_>) -> TokenStream {
    if field.is_displayed { quote!(__p::Displayed<'_>) } else { field.ty.to_token_stream() }
}

/// `<Type as Encode>`, spelled so that it is valid outside the impl.
fn encode_of(field: &Field<'_>, owner: &Ident) -> TokenStream {
    let ty = without_parameters(stored_type(field), owner);
    quote!(<#ty as __p::Encode>)
}

fn without_parameters(tokens: TokenStream, owner: &Ident) -> TokenStream {
    let mut in_lifetime = false;
    let replace = |token: TokenTree| {
        let was_in_lifetime = std::mem::replace(&mut in_lifetime, token.to_string() == "'");
        match token {
            TokenTree::Group(group) => Group::new(group.delimiter(), without_parameters(group.stream(), owner)).into(),
            TokenTree::Ident(_) if was_in_lifetime => Ident::new("static", Span::call_site()).into(),
            TokenTree::Ident(ident) if ident == "Self" => owner.clone().into(),
            other => other,
        }
    };
    tokens.into_iter().map(replace).collect()
}

fn type_info(input: &Input<'_>, layouts: &[TokenStream]) -> TokenStream {
    let decl = &input.decl;
    let (name, category, experimental, simple) = (&decl.name, &decl.category, decl.experimental, decl.simple);
    let (label, description) = (option(decl.label.as_ref()), option(decl.description.as_ref()));
    let event = option(decl.event.as_ref().map(|event| {
        let (omitted, enabled, stack_trace) = (omitted(event.omitted), event.enabled, event.stack_trace);
        let (threshold, period) = (option(event.threshold.as_ref()), option(event.period.as_ref()));
        quote! {
            __p::EventInfo {
                omitted: #omitted, enabled: #enabled, stack_trace: #stack_trace,
                threshold: #threshold, period: #period,
            }
        }
    }));
    let fields = input.fields.iter().zip(layouts).map(|(field, layout)| {
        let (value, decl) = (encode_of(field, input.ident), &field.decl);
        let (name, experimental, has_default) = (&decl.name, decl.experimental, decl.optional);
        let [label, description, relation, transition] =
            [&decl.label, &decl.description, &decl.relation, &decl.transition].map(|text| option(text.as_ref()));
        let unit = decl.unit.as_ref().map_or_else(|| quote!(#value::SHAPE.unit), |unit| quote!(__p::unit_named(#unit)));
        quote! {
            __p::FieldInfo {
                name: #name, label: #label, description: #description, ty: __p::TypeRef::Static(#value::info),
                shape: #value::SHAPE, layout: #layout, unit: #unit, has_default: #has_default,
                relation: #relation, transition: #transition, experimental: #experimental,
            }
        }
    });
    quote! {
        __p::TypeInfo {
            name: #name, label: #label, description: #description, category: &[#(#category),*],
            experimental: #experimental, simple: #simple, event: #event, fields: &[#(#fields),*],
            switch: __p::Switch::new(),
        }
    }
}

/// The rules that depend on a field's type, as constants that fail to evaluate.
fn checks(field: &Field<'_>, owner: &Ident) -> TokenStream {
    let (decl, value) = (&field.decl, encode_of(field, owner));
    let has_unit = |units: &[&str]| decl.unit.as_deref().is_some_and(|unit| units.contains(&unit));
    let rules = [
        (decl.unit.is_some(), quote!(is_number), rules::UNIT_NEEDS_NUMBER),
        (has_unit(&rules::TIMESPAN_UNITS), quote!(is_one_integer), rules::TIMESPAN_NEEDS_INTEGER),
        (has_unit(&rules::TIMESTAMP_UNITS), quote!(is_one_long), rules::TIMESTAMP_NEEDS_LONG),
        (decl.pooled, quote!(can_be_pooled), rules::POOLED_NUMBER),
        (decl.max_len.is_some(), quote!(has_length), rules::MAX_LEN_MISPLACED),
        (decl.max_item_len.is_some(), quote!(is_string_array), rules::MAX_ITEM_LEN_MISPLACED),
        (true, quote!(has_one_null), rules::NESTED_OPTION),
        (!decl.pooled, quote!(has_no_optional_structs_if_array), rules::OPTIONAL_STRUCTS_IN_ARRAY),
        (true, quote!(is_signed_if_array), rules::UNSIGNED_ARRAY),
        (true, quote!(is_timeless_if_array), rules::TIMESPAN_NEEDS_INTEGER),
    ];
    let asserts = rules
        .into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, test, cause)| quote_spanned!(field.ident.span()=> ::core::assert!(#value::SHAPE.#test(), #cause);));
    quote!(const _: () = { #(#asserts)* };)
}

fn omitted(Omit { duration, thread, stack_trace }: Omit) -> TokenStream {
    quote!(__p::Omitted { duration: #duration, thread: #thread, stack_trace: #stack_trace })
}
