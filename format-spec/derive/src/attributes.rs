//! The arguments of `#[jfr(...)]`.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, LitBool, LitInt, LitStr, Path, Result, Token, bracketed, token};

enum Value {
    Flag(bool),
    Text(LitStr),
    Number(LitInt),
    List(Vec<LitStr>),
    Path(Path),
}

struct Argument(Ident, Value);

impl Parse for Argument {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let key = Ident::parse_any(input)?;
        let value = if input.parse::<Option<Token![=]>>()?.is_none() {
            Value::Flag(true)
        } else if input.peek(LitBool) {
            Value::Flag(input.parse::<LitBool>()?.value)
        } else if input.peek(LitStr) {
            Value::Text(input.parse()?)
        } else if input.peek(LitInt) {
            Value::Number(input.parse()?)
        } else if input.peek(token::Bracket) {
            let items;
            bracketed!(items in input);
            Value::List(Punctuated::<LitStr, Token![,]>::parse_terminated(&items)?.into_iter().collect())
        } else {
            Value::Path(input.parse()?)
        };
        Ok(Self(key, value))
    }
}

/// The arguments on one item. Each is taken out as it is asked for, so that what is left can be reported.
pub(crate) struct Arguments {
    given: Vec<Argument>,
    known: Vec<&'static str>,
}

impl Arguments {
    pub(crate) fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut given = Vec::<Argument>::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("jfr")) {
            for argument in attribute.parse_args_with(Punctuated::<Argument, Token![,]>::parse_terminated)? {
                if given.iter().any(|earlier| earlier.0 == argument.0) {
                    return Err(Error::new(argument.0.span(), format!("`{}` is given twice", argument.0)));
                }
                given.push(argument);
            }
        }
        Ok(Self { given, known: Vec::new() })
    }

    fn take<T>(&mut self, key: &'static str, example: &str, convert: fn(Value) -> Option<T>) -> Result<Option<T>> {
        self.known.push(key);
        let Some(index) = self.given.iter().position(|argument| argument.0 == key) else { return Ok(None) };
        let Argument(name, value) = self.given.remove(index);
        convert(value).map(Some).ok_or_else(|| Error::new(name.span(), format!("expected `{key} = {example}`")))
    }

    pub(crate) fn text(&mut self, key: &'static str) -> Result<Option<LitStr>> {
        self.take(key, "\"...\"", |value| if let Value::Text(text) = value { Some(text) } else { None })
    }

    /// A string that must pass `check`.
    pub(crate) fn checked<T>(&mut self, key: &'static str, check: Check<T>) -> Result<Option<String>> {
        self.text(key)?.map(|text| at(text.span(), check(&text.value())).map(|_| text.value())).transpose()
    }

    pub(crate) fn flag(&mut self, key: &'static str, default: bool) -> Result<bool> {
        let flag = self.take(key, "true", |value| if let Value::Flag(flag) = value { Some(flag) } else { None })?;
        Ok(flag.unwrap_or(default))
    }

    pub(crate) fn length(&mut self, key: &'static str) -> Result<Option<usize>> {
        self.take(key, "64", |value| match value {
            Value::Number(number) => number.base10_parse::<u32>().ok().map(|len| len as usize),
            _ => None,
        })
    }

    /// One string stands for a list of one.
    pub(crate) fn list(&mut self, key: &'static str) -> Result<Vec<LitStr>> {
        let list = self.take(key, "[\"...\"]", |value| match value {
            Value::List(list) => Some(list),
            Value::Text(one) => Some(vec![one]),
            _ => None,
        })?;
        Ok(list.unwrap_or_default())
    }

    pub(crate) fn path(&mut self, key: &'static str) -> Result<Option<Path>> {
        self.take(key, "some::path", |value| match value {
            Value::Path(path) => Some(path),
            Value::Text(text) => text.parse().ok(),
            _ => None,
        })
    }

    pub(crate) fn finish(self) -> Result<()> {
        let Some(Argument(key, _)) = self.given.first() else { return Ok(()) };
        Err(Error::new(key.span(), format!("unknown attribute `{key}`: expected one of {}", self.known.join(", "))))
    }
}

type Check<T> = fn(&str) -> std::result::Result<T, String>;

/// Points a broken rule at the source.
pub(crate) fn at<T>(span: Span, checked: std::result::Result<T, String>) -> Result<T> {
    checked.map_err(|cause| Error::new(span, cause))
}
