//! The TOML front end.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Fault;
use crate::model::{EnumDecl, EventDecl, FieldDecl, Metadata, Offset, Omit, TypeDecl, pooled_by_default, scalar};
use crate::rules::{self, STANDARD_TYPES};

type Item<'a> = &'a Spanned<DeValue<'a>>;

/// A table that remembers which keys were asked for, so that any other can be reported.
struct Table<'a> {
    at: Offset,
    entries: &'a DeTable<'a>,
    known: Vec<&'static str>,
}

impl<'a> Table<'a> {
    fn get<T>(
        &mut self,
        key: &'static str,
        expected: &str,
        convert: impl FnOnce(Item<'a>) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        self.known.push(key);
        let Some(item) = self.entries.get(key) else { return Ok(None) };
        convert(item).map(Some).ok_or_else(|| (Offset(item.span().start), format!("`{key}` must be {expected}")))
    }

    fn text(&mut self, key: &'static str) -> Result<Option<String>, Fault> {
        self.get(key, "a string", text)
    }

    /// A string that must pass `check`; a fault points at its own line.
    fn checked<T>(&mut self, key: &'static str, check: fn(&str) -> Result<T, String>) -> Result<Option<String>, Fault> {
        let value = self.text(key)?;
        value.as_deref().map(check).transpose().map_err(|cause| (self.offset_of(key), cause))?;
        Ok(value)
    }

    fn offset_of(&self, key: &str) -> Offset {
        self.entries.get(key).map_or(self.at, |item| Offset(item.span().start))
    }

    fn required(&mut self, key: &'static str) -> Result<String, Fault> {
        self.text(key)?.ok_or_else(|| (self.at, format!("`{key}` is missing")))
    }

    fn flag(&mut self, key: &'static str, default: bool) -> Result<bool, Fault> {
        Ok(self.get(key, "true or false", |item| item.get_ref().as_bool())?.unwrap_or(default))
    }

    fn length(&mut self, key: &'static str) -> Result<Option<usize>, Fault> {
        self.get(key, "a whole number that fits 32 bits", |item| {
            let number = item.get_ref().as_integer()?;
            u32::from_str_radix(number.as_str(), number.radix()).ok().map(|len| len as usize)
        })
    }

    /// One string stands for a list of one.
    fn texts(&mut self, key: &'static str) -> Result<Vec<String>, Fault> {
        let convert = |item: Item<'a>| match item.get_ref() {
            DeValue::Array(items) => items.iter().map(text).collect(),
            _ => text(item).map(|one| vec![one]),
        };
        Ok(self.get(key, "a list of strings", convert)?.unwrap_or_default())
    }

    fn tables(&mut self, key: &'static str) -> Result<Vec<Table<'a>>, Fault> {
        let table = |item: Item<'a>| {
            Some(Table { at: Offset(item.span().start), entries: item.get_ref().as_table()?, known: Vec::new() })
        };
        let expected = format!("a list of tables, such as [[{key}]] makes");
        Ok(self.get(key, &expected, |item| item.get_ref().as_array()?.iter().map(table).collect())?.unwrap_or_default())
    }

    fn finish(self) -> Result<(), Fault> {
        let Some(key) = self.entries.keys().find(|key| !self.known.contains(&&**key.get_ref())) else { return Ok(()) };
        let cause = format!("unknown key `{}`: the keys here are {}", key.get_ref(), self.known.join(", "));
        Err((Offset(key.span().start), cause))
    }
}

fn text(item: Item<'_>) -> Option<String> {
    item.get_ref().as_str().map(str::to_owned)
}

pub(super) fn parse(text: &str) -> Result<Metadata, Fault> {
    let document = DeTable::parse(text)
        .map_err(|error| (Offset(error.span().map_or(0, |span| span.start)), error.message().to_owned()))?;
    let mut root = Table { at: Offset(0), entries: document.get_ref(), known: Vec::new() };
    let events = root.tables("event")?.into_iter().map(|table| parse_type(table, true));
    let values = root.tables("type")?.into_iter().map(|table| parse_type(table, false));
    let enums = root.tables("enum")?.into_iter().map(parse_enum);
    root.finish()?;
    let mut types = events.chain(values).collect::<Result<Vec<_>, _>>()?;
    types.sort_by_key(|ty| ty.at.0);
    Ok(Metadata { types, enums: enums.collect::<Result<_, _>>()? })
}

fn parse_enum(mut table: Table<'_>) -> Result<EnumDecl, Fault> {
    let declared = EnumDecl {
        at: table.offset_of("name"),
        name: table.required("name")?,
        rust_name: table.text("rust_name")?,
        description: table.text("description")?,
        variants: table.texts("variants")?,
    };
    table.finish()?;
    Ok(declared)
}

fn parse_type(mut table: Table<'_>, is_event: bool) -> Result<TypeDecl, Fault> {
    let ty = TypeDecl {
        at: table.offset_of("name"),
        name: table.required("name")?,
        rust_name: table.text("rust_name")?,
        label: table.text("label")?,
        description: table.text("description")?,
        category: table.texts("category")?,
        experimental: table.flag("experimental", false)?,
        simple: !is_event && table.flag("simple", false)?,
        event: is_event.then(|| parse_event(&mut table)).transpose()?,
        fields: table.tables("fields")?.into_iter().map(parse_field).collect::<Result<_, _>>()?,
    };
    table.finish()?;
    Ok(ty)
}

fn parse_event(table: &mut Table<'_>) -> Result<EventDecl, Fault> {
    let mut omitted = Omit::default();
    for key in table.texts("omit")? {
        omitted.add(&key).map_err(|cause| (table.offset_of("omit"), cause))?;
    }
    Ok(EventDecl {
        omitted,
        enabled: table.flag("enabled", true)?,
        stack_trace: table.flag("stack_trace", true)?,
        threshold: table.checked("threshold", rules::parse_duration)?,
        period: table.checked("period", rules::parse_period)?,
    })
}

fn parse_field(mut table: Table<'_>) -> Result<FieldDecl, Fault> {
    let (name, ty) = (table.required("name")?, table.required("type")?);
    let standard = || STANDARD_TYPES.into_iter().find(|full| rules::short_name(full) == ty);
    let ty = scalar(&ty).or_else(standard).map(str::to_owned).unwrap_or(ty);
    let field = FieldDecl {
        at: table.offset_of("type"),
        name,
        rust_name: table.text("rust_name")?,
        label: table.text("label")?,
        description: table.text("description")?,
        unit: table.checked("unit", rules::check_unit)?,
        array: table.flag("array", false)?,
        pooled: table.flag("pooled", pooled_by_default(&ty))?,
        optional: table.flag("optional", false)?,
        max_len: table.length("max_len")?,
        max_item_len: table.length("max_item_len")?,
        relation: table.text("relation")?,
        transition: table.text("transition")?,
        experimental: table.flag("experimental", false)?,
        ty,
    };
    table.finish()?;
    Ok(field)
}
