//! The types that a recording declares.

mod java;
mod json;
mod sizes;
mod toml;

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use jfrkit_decoder::raw::Layouts;
use jfrkit_decoder::{Schema, Type};

use crate::error::Result;
use crate::output::{Format, Output, Writes};
use crate::select::Input;
use crate::text::spell;

/// The types that a recording declares. Where chunks differ on a type, the first declaration of its name stands.
///
/// If the input's filter chooses event types, only those are listed. As text they are Java classes, as from the JDK's
/// `jfr metadata`. In TOML, a field that only some chunks declare is optional.
///
/// ```
/// use jfrkit::{Filter, Input, metadata::Metadata};
///
/// # use jfrkit::{Format, Output};
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let metadata = Metadata::read(&mut Input::open(path).filter(Filter::new().categories("Shop")))?;
/// assert_eq!(metadata.types().map(|ty| ty.name()).collect::<Vec<_>>(), ["shop.Request"]);
/// metadata.write(Format::Text, std::io::stdout())?;
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Debug)]
pub struct Metadata {
    /// Each type's schema, and its index there.
    types: Vec<(Arc<Layouts>, usize)>,
    /// Each distinct schema, in the order of the chunks.
    schemas: Vec<Arc<Layouts>>,
}

impl Metadata {
    /// Reads the metadata of every chunk of `input`.
    pub fn read(input: &mut Input) -> Result<Self> {
        let (everything, mut by_name) = (!input.chosen().chooses_types(), BTreeMap::new());
        let mut schemas = Vec::<Arc<Layouts>>::new();
        for part in input.parts() {
            let part = part?;
            if schemas.iter().any(|known| known.schema.types() == part.chunk().schema().types()) {
                continue;
            }
            schemas.push(part.chunk().layouts().clone());
            for ty in
                part.chunk().schema().types().iter().filter(|ty| everything || (ty.is_event() && part.accepts(ty)))
            {
                by_name.entry(order(ty)).or_insert_with(|| (part.chunk().layouts().clone(), ty.index()));
            }
        }
        Ok(Self { types: by_name.into_values().collect(), schemas })
    }

    /// The types: value types, annotations, settings and then events, each group by name.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.declarations().map(|(_, ty)| ty)
    }

    fn declarations(&self) -> impl Iterator<Item = (&Schema, &Type)> {
        self.types.iter().map(|(layouts, index)| (&layouts.schema, &layouts.schema.types()[*index]))
    }

    fn events(&self) -> impl Iterator<Item = (&Schema, &Type)> {
        self.declarations().filter(|(_, ty)| ty.is_event())
    }
}

/// The JDK's order: by kind, then by package, then by name.
fn order(ty: &Type) -> (u8, String, Arc<str>) {
    let kind = match ty.super_type.as_deref() {
        None => 0,
        Some(Type::ANNOTATION) => 1,
        Some(Type::EVENT) => 3,
        Some(_) => 2,
    };
    (kind, ty.name().rsplit_once('.').map_or("", |(package, _)| package).to_owned(), ty.name.clone())
}

impl Writes for Metadata {
    const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Toml, Format::Sizes];
}

impl Output for Metadata {
    fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        match format {
            Format::Text => self
                .declarations()
                .try_for_each(|(schema, ty)| Ok(out.write_all(java::declaration(schema, ty).as_bytes())?)),
            Format::Json => {
                let types: Vec<_> = self.declarations().map(|(schema, ty)| json::declaration(schema, ty)).collect();
                spell::write_json_report(out, &serde_json::json!({ "types": types }))
            }
            Format::Toml => {
                let schemas: Vec<_> = self.schemas.iter().map(|layouts| &layouts.schema).collect();
                Ok(out.write_all(toml::metadata_file(&schemas, self.events().map(|(_, ty)| ty.name())).as_bytes())?)
            }
            Format::Sizes => Ok(out.write_all(sizes::table(self.events()).as_bytes())?),
            _ => Err(format.refusal::<Self>()),
        }
    }
}
