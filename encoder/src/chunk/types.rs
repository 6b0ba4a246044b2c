//! The table of types. Ids are given in order of first use and hold for the whole recording.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use jfrkit_codegen::rules;
use jfrkit_format_spec::__private::{
    Encode, EventInfo, FieldInfo, Layout, MAX_LENGTH_ANNOTATIONS, MAX_TYPE_ID, TypeInfo, TypeRef,
};
use jfrkit_format_spec::wire::CHECKPOINT_TYPE_ID;
use jfrkit_format_spec::{Annotation, Companion, Field, Setting, StackTrace, Thread, TimeUnit, Type, Unit};

use crate::error::{Error, ErrorKind, Result};
use crate::recorder::events::settings_parent;

const FIRST_ID: u64 = CHECKPOINT_TYPE_ID + 1;
const CONTENT_TYPE: Option<&str> = Some("jdk.jfr.ContentType");
const DESCRIPTIVE: [&str; 3] = ["jdk.jfr.Label", "jdk.jfr.Description", "jdk.jfr.Experimental"];

/// A type as its user knows it, without a look at the table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TypeSource {
    /// The address of a derived type's description.
    Static(usize),
    /// The serial number of a type that was defined at run time.
    Defined(u64),
}

#[derive(Default)]
pub(crate) struct Types {
    types: Vec<Type>,
    by_name: HashMap<Arc<str>, u64>,
    by_source: HashMap<TypeSource, u64>,
    /// What the declaration in progress has added to `by_source`.
    new_sources: Vec<TypeSource>,
}

/// What an annotation says.
#[derive(Clone, Copy)]
enum Member<'a> {
    None,
    Text(&'a str),
    List(&'a [&'a str]),
}

impl Types {
    /// The id of a derived type, which is declared with all that it needs if it is new.
    pub(crate) fn declare_static(&mut self, info: &'static TypeInfo<'static>) -> Result<u64> {
        self.declare(info, TypeSource::Static(info.address()))
    }

    /// A refused type leaves nothing behind.
    pub(crate) fn declare(&mut self, info: &TypeInfo<'_>, source: TypeSource) -> Result<u64> {
        let count = self.types.len();
        self.new_sources.clear();
        self.resolve(info, source).inspect_err(|_| {
            self.types.truncate(count);
            self.by_name.retain(|_, id| *id < FIRST_ID + count as u64);
            self.by_source.retain(|source, _| !self.new_sources.contains(source));
        })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub(crate) fn id_of(&self, source: TypeSource) -> Option<u64> {
        self.by_source.get(&source).copied()
    }

    /// These types and all that they refer to, by id.
    pub(crate) fn needed_by(&self, roots: impl IntoIterator<Item = u64>) -> BTreeMap<u64, &Type> {
        let (mut needed, mut pending) = (BTreeMap::new(), Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            let ty = &self.types[(id - FIRST_ID) as usize];
            if needed.insert(id, ty).is_none() {
                let annotations = ty.fields.iter().flat_map(|field| &field.annotations).chain(&ty.annotations);
                pending.extend(annotations.map(|annotation| annotation.type_id));
                pending.extend(ty.fields.iter().map(|field| field.type_id));
                pending.extend(ty.settings.iter().map(|setting| setting.type_id));
            }
        }
        needed
    }

    fn resolve_static(&mut self, info: &'static TypeInfo<'static>) -> Result<u64> {
        self.resolve(info, TypeSource::Static(info.address()))
    }

    fn resolve(&mut self, info: &TypeInfo<'_>, source: TypeSource) -> Result<u64> {
        if let Some(id) = self.id_of(source) {
            return Ok(id);
        }
        // A callsite's type is declared anew as its values show more. A JVM does the same for a class in two loaders.
        if settings_parent(info.category).is_some() {
            self.by_name.remove(info.name);
        }
        self.add_with(info.name, |types, ty| {
            // Before the fields, which may lead back here.
            types.by_source.insert(source, ty.id);
            types.new_sources.push(source);
            ty.annotations = types.descriptive(info.label, info.description, info.experimental)?;
            if !info.category.is_empty() {
                ty.annotations.push(types.annotation("jdk.jfr.Category", Member::List(info.category), None)?);
            }
            if let Some(event) = &info.event {
                types.make_event(ty, event)?;
            }
            for field in info.fields {
                ty.fields.push(types.field(&field.as_stored())?);
                for (companion, stored) in field.companions() {
                    let mut name = format!("{}{}", field.name, companion.suffix());
                    while info.fields.iter().any(|other| other.name == name) {
                        name.push('_');
                    }
                    let mut added =
                        types.field(&FieldInfo { name: &name, experimental: field.experimental, ..stored })?;
                    let suffix = Member::Text(companion.suffix());
                    added.annotations.push(types.annotation(Companion::ANNOTATION, suffix, None)?);
                    ty.fields.push(added);
                }
            }
            // Readers take a simple type for its value, so a null inside it would pass for a null in its place.
            ty.simple = info.simple && ty.fields.len() == 1 && !info.fields[0].shape.optional;
            Ok(())
        })
    }

    /// Readers go by name, so a name that is taken must be declared in the same way again.
    fn add_with(&mut self, name: &str, fill: impl FnOnce(&mut Self, &mut Type) -> Result<()>) -> Result<u64> {
        let known = self.by_name.get(name).copied();
        let mut ty = Type::new(known.unwrap_or(FIRST_ID + self.types.len() as u64), name);
        let (id, index) = (ty.id, (ty.id - FIRST_ID) as usize);
        if id > MAX_TYPE_ID {
            return Err(Error::new(ErrorKind::Limit, format!("a recording holds at most {} types", MAX_TYPE_ID - 1)));
        }
        if known.is_none() {
            self.by_name.insert(ty.name.clone(), id);
            self.types.push(ty.clone());
        }
        fill(self, &mut ty)?;
        if known.is_some() && self.types[index] != ty {
            return Err(Error::invalid(format!("two different types have the name {name}: rename one of them")));
        }
        self.types[index] = ty;
        Ok(id)
    }

    fn make_event(&mut self, ty: &mut Type, event: &EventInfo<'_>) -> Result<()> {
        fn standard<T: Encode>(name: &'static str, label: &'static str, unit: Option<Unit>) -> FieldInfo<'static> {
            let layout = if unit.is_some() { Layout::INLINE } else { Layout::POOLED };
            FieldInfo { label: Some(label), ..FieldInfo::new(name, TypeRef::Static(T::info), T::SHAPE, layout, unit) }
        }
        let fields = [
            (false, standard::<i64>("startTime", "Start Time", Some(Unit::Timestamp(TimeUnit::Ticks)))),
            (event.omitted.duration, standard::<i64>("duration", "Duration", Some(Unit::Timespan(TimeUnit::Ticks)))),
            (event.omitted.thread, standard::<Thread>("eventThread", "Event Thread", None)),
            (event.omitted.stack_trace, standard::<StackTrace>("stackTrace", "Stack Trace", None)),
        ];
        ty.super_type = Some(Type::EVENT.into());
        for (_, field) in fields.iter().filter(|(omitted, _)| !omitted) {
            ty.fields.push(self.field(field)?);
        }

        let threshold = event.threshold.and_then(|text| rules::parse_duration(text).ok()).unwrap_or_default();
        let period = |text: &str| rules::parse_period(text).ok().flatten().map_or(text.into(), rules::spell_duration);
        let settings = [
            ("enabled", "jdk.settings.Enabled", Some(event.enabled.to_string())),
            (
                "threshold",
                "jdk.settings.Threshold",
                (!event.omitted.duration).then(|| rules::spell_duration(threshold)),
            ),
            (
                "stackTrace",
                "jdk.settings.StackTrace",
                (!event.omitted.stack_trace).then(|| event.stack_trace.to_string()),
            ),
            ("period", "jdk.settings.Period", event.period.map(period)),
        ];
        for (name, type_name, default) in settings {
            let Some(default) = default else { continue };
            let type_id = self.add_with(type_name, |_, control| {
                control.super_type = Some("jdk.jfr.SettingControl".into());
                Ok(())
            })?;
            ty.settings.push(Setting::new(name, type_id, default));
        }
        Ok(())
    }

    fn field(&mut self, info: &FieldInfo<'_>) -> Result<Field> {
        let type_id = match info.ty {
            TypeRef::Static(info) => self.resolve_static(info())?,
            TypeRef::Declared(id) => id,
        };
        let mut field = Field::new(info.name, type_id);
        (field.pooled, field.array) = (info.layout.pooled, info.shape.array);
        field.annotations = self.descriptive(info.label, info.description, info.experimental)?;

        let mut add = |name: &str, member: Member<'_>, role| {
            self.annotation(name, member, role).map(|annotation| field.annotations.push(annotation))
        };
        if info.shape.unsigned {
            add("jdk.jfr.Unsigned", Member::None, CONTENT_TYPE)?;
        }
        for &(name, member) in info.unit.map_or(&[][..], unit_annotations) {
            add(name, member, CONTENT_TYPE)?;
        }
        if let Some(name) = info.relation {
            add(name, Member::None, Some("jdk.jfr.Relational"))?;
        }
        if let Some(direction) = info.transition {
            add(
                if direction == "from" { "jdk.jfr.TransitionFrom" } else { "jdk.jfr.TransitionTo" },
                Member::None,
                None,
            )?;
        }
        for (name, limit) in MAX_LENGTH_ANNOTATIONS.into_iter().zip([info.layout.max_len, info.layout.max_item_len]) {
            limit.map(|limit| add(name, Member::Text(&limit.to_string()), None)).transpose()?;
        }
        Ok(self.without_inline_wrapper(field))
    }

    /// The JDK fails on a simple type that is not pooled, for some type ids. The field inside has the same bytes.
    fn without_inline_wrapper(&self, mut field: Field) -> Field {
        let ty = &self.types[(field.type_id - FIRST_ID) as usize];
        let Some(inner) = ty.fields.first().filter(|_| ty.simple && !field.pooled) else { return field };
        // There are no arrays of arrays, and what is said of one value may not hold for an array.
        if field.array && (inner.array || inner.annotations.iter().any(|it| !self.is_descriptive(it))) {
            return field;
        }
        (field.type_id, field.pooled, field.array) = (inner.type_id, inner.pooled, field.array || inner.array);
        field.annotations.extend(inner.annotations.iter().filter(|it| !self.is_descriptive(it)).cloned());
        field
    }

    fn is_descriptive(&self, annotation: &Annotation) -> bool {
        DESCRIPTIVE.iter().any(|&name| self.by_name.get(name) == Some(&annotation.type_id))
    }

    fn descriptive(&mut self, label: Option<&str>, about: Option<&str>, experimental: bool) -> Result<Vec<Annotation>> {
        let members = [label.map(Member::Text), about.map(Member::Text), experimental.then_some(Member::None)];
        DESCRIPTIVE
            .into_iter()
            .zip(members)
            .filter_map(|(name, member)| Some(self.annotation(name, member?, None)))
            .collect()
    }

    /// `role` is an annotation on the annotation's own type.
    fn annotation(&mut self, name: &str, member: Member<'_>, role: Option<&str>) -> Result<Annotation> {
        let mut annotation = Annotation::new(self.add_with(name, |types, ty| {
            ty.super_type = Some(Type::ANNOTATION.into());
            ty.annotations.extend(role.map(|role| types.annotation(role, Member::None, None)).transpose()?);
            if !matches!(member, Member::None) {
                ty.fields.push(Field::new("value", types.resolve_static(str::info())?));
                ty.fields[0].array = matches!(member, Member::List(_));
            }
            Ok(())
        })?);
        annotation.attributes = match member {
            Member::None => Vec::new(),
            Member::Text(text) => vec![("value".into(), text.into())],
            Member::List(items) => {
                items.iter().enumerate().map(|(index, &item)| (format!("value-{index}").into(), item.into())).collect()
            }
        };
        Ok(annotation)
    }
}

fn unit_annotations(unit: Unit) -> &'static [(&'static str, Member<'static>)] {
    const BYTES: (&str, Member<'_>) = ("jdk.jfr.DataAmount", Member::Text("BYTES"));
    const BITS: (&str, Member<'_>) = ("jdk.jfr.DataAmount", Member::Text("BITS"));
    const FREQUENCY: (&str, Member<'_>) = ("jdk.jfr.Frequency", Member::None);
    const TIMESPAN: &str = "jdk.jfr.Timespan";
    match unit {
        Unit::Bytes => &[BYTES],
        Unit::Bits => &[BITS],
        Unit::BytesPerSecond => &[BYTES, FREQUENCY],
        Unit::BitsPerSecond => &[BITS, FREQUENCY],
        Unit::Hertz => &[FREQUENCY],
        Unit::Percentage => &[("jdk.jfr.Percentage", Member::None)],
        Unit::Address => &[("jdk.jfr.MemoryAddress", Member::None)],
        Unit::Timespan(TimeUnit::Ticks) => &[(TIMESPAN, Member::Text("TICKS"))],
        Unit::Timespan(TimeUnit::Nanoseconds) => &[(TIMESPAN, Member::Text("NANOSECONDS"))],
        Unit::Timespan(TimeUnit::Microseconds) => &[(TIMESPAN, Member::Text("MICROSECONDS"))],
        Unit::Timespan(TimeUnit::Milliseconds) => &[(TIMESPAN, Member::Text("MILLISECONDS"))],
        Unit::Timespan(TimeUnit::Seconds) => &[(TIMESPAN, Member::Text("SECONDS"))],
        Unit::Timestamp(TimeUnit::Ticks) => &[("jdk.jfr.Timestamp", Member::Text("TICKS"))],
        Unit::Timestamp(TimeUnit::Milliseconds) => &[("jdk.jfr.Timestamp", Member::Text("MILLISECONDS_SINCE_EPOCH"))],
        _ => &[],
    }
}
