//! The modern types for a 0.9 chunk, each with the recipe for converting its values.

use foldhash::HashMap;
use jfrkit_format_spec::{Annotation, Field, Primitive, Type};

use super::metadata::{self as old, Metadata, Producer};
use super::names::{self, Renames};
use super::values::{Number, Recipe};
use crate::limits;

pub(super) const THREAD_POOL: u32 = 7;
pub(super) const STACK_TRACE_POOL: u32 = 9;
pub(super) const LOST_BUFFER: u32 = 2;

/// How the entries of one constant pool are converted.
pub(super) struct Pool {
    pub(super) role: Role,
    pub(super) type_id: u64,
    pub(super) key: Number,
    pub(super) fields: Vec<Recipe>,
    /// The old names of `fields`.
    pub(super) names: Vec<String>,
}

/// Format 0.9 has three pools for what is now one thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    OsThread,
    JavaThread,
    VmThread,
}

pub(super) struct Event {
    pub(super) type_id: u64,
    pub(super) has_start_time: bool,
    pub(super) fields: Vec<Recipe>,
}

#[derive(Default)]
pub(super) struct Conversion {
    pub(super) types: Vec<Type>,
    pub(super) pools: HashMap<u32, Pool>,
    pub(super) events: HashMap<u32, Event>,
    ids: HashMap<String, u64>,
    /// Counts all fields made, as structs that share structs can multiply.
    fields_made: usize,
}

type Outcome<T> = Result<T, String>;

impl Conversion {
    pub(super) fn new(metadata: &Metadata) -> Outcome<Self> {
        let mut this = Self::default();
        let pools = || {
            metadata
                .producers
                .iter()
                .flat_map(|producer| producer.content_types.iter().map(move |pool| (producer, pool)))
        };
        for (_, pool) in pools() {
            let role = match (pool.id, &*pool.name) {
                (THREAD_POOL, _) => Role::OsThread,
                (_, "JavaThread") => Role::JavaThread,
                (_, "VMThread") => Role::VmThread,
                _ => Role::Plain,
            };
            let type_id = if role == Role::Plain {
                this.declare(&names::pool(&pool.name).0)
            } else {
                this.named("java.lang.Thread")
            };
            let key = Number::of(pool.key_type).ok_or("a pool's keys are not integers")?;
            this.pools.insert(pool.id, Pool { role, type_id, key, fields: Vec::new(), names: Vec::new() });
        }
        pools().try_for_each(|(producer, pool)| this.add_pool(producer, pool))?;
        this.add_thread_and_loader();
        for producer in &metadata.producers {
            producer.events.iter().try_for_each(|event| this.add_event(producer, event))?;
        }
        this.add_data_loss();
        Ok(this)
    }

    fn declare(&mut self, name: &str) -> u64 {
        let id = self.types.len() as u64 + 2;
        self.types.push(Type::new(id, name));
        self.ids.entry(name.to_owned()).or_insert(id);
        id
    }

    pub(super) fn id_of(&self, name: &str) -> Option<u64> {
        self.ids.get(name).copied()
    }

    fn named(&mut self, name: &str) -> u64 {
        self.id_of(name).unwrap_or_else(|| self.declare(name))
    }

    fn ty(&mut self, id: u64) -> &mut Type {
        &mut self.types[id as usize - 2]
    }

    fn annotation(&mut self, name: &str, values: &[&str]) -> Annotation {
        let full_name = format!("jdk.jfr.{name}");
        let id = self.id_of(&full_name).unwrap_or_else(|| {
            let (id, mut member) =
                (self.declare(&full_name), Field::new("value", self.named(Primitive::String.name())));
            member.array = name == "Category";
            let is_unit = !matches!(name, "ContentType" | "Label" | "Description" | "Category");
            let annotations = is_unit.then(|| self.annotation("ContentType", &[])).into_iter().collect();
            let ty = self.ty(id);
            (ty.super_type, ty.annotations) = (Some(Type::ANNOTATION.into()), annotations);
            ty.fields.extend((!values.is_empty()).then_some(member));
            id
        });
        let key = |index| if name == "Category" { format!("value-{index}").into() } else { "value".into() };
        let mut annotation = Annotation::new(id);
        annotation.attributes = values.iter().enumerate().map(|(index, &value)| (key(index), value.into())).collect();
        annotation
    }

    fn labels(&mut self, label: &str, description: &str) -> Vec<Annotation> {
        let texts = [("Label", label), ("Description", description)].into_iter().filter(|(_, text)| !text.is_empty());
        texts.map(|(name, text)| self.annotation(name, &[text])).collect()
    }

    fn plain_field(&mut self, name: &str, type_name: &str, label: &str) -> Field {
        let mut field = Field::new(name, self.named(type_name));
        field.pooled = self.ty(field.type_id).primitive().is_none();
        field.annotations = self.labels(label, "");
        field
    }

    fn field_with_unit(&mut self, name: &str, label: &str, unit: &str, value: &str) -> Field {
        let mut field = self.plain_field(name, "long", label);
        field.annotations.push(self.annotation(unit, &[value]));
        field
    }

    fn add_pool(&mut self, producer: &Producer, pool: &old::ContentType) -> Outcome<()> {
        let (mut fields, mut recipes) = self.fields(producer, pool.fields, names::pool(&pool.name).1, 0)?;
        let mut add = |this: &mut Self, at: Option<usize>, name, type_name| {
            if !fields.iter().any(|field| field.name() == name) {
                let at = at.unwrap_or(fields.len()).min(fields.len());
                fields.insert(at, this.plain_field(name, type_name, ""));
                recipes.insert(at, Recipe::Constant(0));
            }
        };
        // What modern readers take for granted.
        match &*pool.name {
            "StackTrace" => add(self, Some(0), "truncated", "boolean"),
            "Method" => add(self, None, "hidden", "boolean"),
            "Class" => add(self, Some(2), "package", "jdk.types.Package"),
            _ => {}
        }
        if let ("Class", Some(field), Some(Recipe::Key(number, pool))) =
            (&*pool.name, fields.first_mut(), recipes.first())
        {
            field.type_id = self.named("jdk.types.ClassLoader");
            recipes[0] = Recipe::Loader(*number, *pool);
        }
        let Some(converted) = self.pools.get_mut(&pool.id) else { return Ok(()) };
        (converted.fields, converted.names) = (recipes, fields.iter().map(|field| field.name().to_owned()).collect());
        if let (Role::Plain, type_id) = (converted.role, converted.type_id) {
            let ty = self.ty(type_id);
            (ty.simple, ty.fields) = (fields.len() == 1, fields);
        }
        Ok(())
    }

    fn add_thread_and_loader(&mut self) {
        const STRING: &str = Primitive::String.name();
        let thread = [
            ("osName", STRING),
            ("osThreadId", "long"),
            ("javaName", STRING),
            ("javaThreadId", "long"),
            ("group", "jdk.types.ThreadGroup"),
        ];
        let loader = [("type", "java.lang.Class"), ("name", STRING)];
        for (name, fields) in
            [("java.lang.Thread", &thread[..]), ("jdk.types.ClassLoader", &loader), ("jdk.types.Package", &loader[1..])]
        {
            let (id, fields) =
                (self.named(name), fields.iter().map(|(name, ty)| self.plain_field(name, ty, "")).collect());
            self.ty(id).fields = fields;
        }
    }

    fn add_event(&mut self, producer: &Producer, event: &old::EventType) -> Outcome<()> {
        let (name, renames) = names::event(&producer.uri, &event.path);
        let mut fields = vec![self.field_with_unit("startTime", "Start Time", "Timestamp", "TICKS")];
        fields.extend(event.has_start_time.then(|| self.field_with_unit("duration", "Duration", "Timespan", "TICKS")));
        let mut recipes = Vec::new();
        if event.has_thread {
            fields.push(self.plain_field("eventThread", "java.lang.Thread", "Event Thread"));
            recipes.push(Recipe::Key(Number::U32, THREAD_POOL));
        }
        if event.has_stack_trace {
            fields.push(self.plain_field("stackTrace", "jdk.types.StackTrace", "Stack Trace"));
            recipes.push(Recipe::Key(Number::U64, STACK_TRACE_POOL));
        }
        let (own_fields, own_recipes) = self.fields(producer, event.fields, renames, 0)?;
        for mut field in own_fields {
            // The JDK takes a field called `duration` to be the second.
            if field.name() == "duration" || fields.iter().take(4).any(|other| other.name == field.name) {
                field.name = format!("{}_", field.name).into();
            }
            fields.push(field);
        }
        let mut annotations = self.labels(&event.label, &event.description);
        let categories: Vec<_> = event
            .path
            .split('/')
            .map(|part| {
                if part == "gc" || part == "os" || part == "vm" { part.to_uppercase() } else { names::identifier(part) }
            })
            .collect();
        let categories: Vec<_> = categories.iter().map(String::as_str).take(categories.len().max(2) - 1).collect();
        annotations.push(self.annotation("Category", &categories));
        recipes.extend(own_recipes);
        self.finish_event(event.id, &name, fields, annotations, event.has_start_time, recipes);
        Ok(())
    }

    /// Metadata does not declare the record for a lost buffer.
    fn add_data_loss(&mut self) {
        let fields = vec![
            self.field_with_unit("startTime", "Start Time", "Timestamp", "TICKS"),
            self.plain_field("eventThread", "java.lang.Thread", "Event Thread"),
            self.field_with_unit("amount", "Amount", "DataAmount", "BYTES"),
        ];
        let recipes = vec![Recipe::Key(Number::U32, THREAD_POOL), Recipe::Number(Number::U32)];
        let annotations = self.labels("Data Loss", "");
        self.finish_event(LOST_BUFFER, "jdk.DataLoss", fields, annotations, false, recipes);
    }

    fn finish_event(
        &mut self,
        id: u32,
        name: &str,
        fields: Vec<Field>,
        annotations: Vec<Annotation>,
        has_start_time: bool,
        recipes: Vec<Recipe>,
    ) {
        let type_id = self.declare(name);
        let ty = self.ty(type_id);
        (ty.super_type, ty.fields, ty.annotations) = (Some(Type::EVENT.into()), fields, annotations);
        self.events.insert(id, Event { type_id, has_start_time, fields: recipes });
    }

    fn fields(
        &mut self,
        producer: &Producer,
        index: u32,
        renames: Renames,
        depth: usize,
    ) -> Outcome<(Vec<Field>, Vec<Recipe>)> {
        let old_fields = producer.structs.get(index as usize).ok_or("a struct index is out of range")?;
        self.fields_made += old_fields.len();
        if depth >= limits::INLINE_DEPTH || self.fields_made > limits::INLINE_FIELDS {
            return Err("its structs contain themselves, or have more than 16,384 fields".to_owned());
        }
        old_fields.iter().map(|field| self.field(producer, field, renames, depth)).collect()
    }

    fn field(
        &mut self,
        producer: &Producer,
        old: &old::Field,
        renames: Renames,
        depth: usize,
    ) -> Outcome<(Field, Recipe)> {
        let name = renames.iter().find(|(from, _)| *from == old.id).map_or(&*old.id, |(_, to)| to);
        let mut field = Field::new(name, 0);
        field.annotations = self.labels(&old.label, &old.description);
        field.array = matches!(old.data_type, 13 | 15);
        let data_type = if old.data_type == 13 { old.index.min(255) as u8 } else { old.data_type };
        let (type_name, recipe) = match (data_type, Number::of(data_type)) {
            (14 | 15, _) if old.data_type != 13 => {
                let is_frame = name == "frames";
                let (mut fields, mut recipes) =
                    self.fields(producer, old.index, if is_frame { names::FRAME_FIELDS } else { &[] }, depth + 1)?;
                if is_frame && fields.len() == 3 {
                    fields.insert(2, self.plain_field("bytecodeIndex", "int", ""));
                    recipes.insert(2, Recipe::Constant(u32::MAX.into()));
                }
                let type_name = if is_frame { "StackFrame".to_owned() } else { names::identifier(name) + "Struct" };
                field.type_id = self.declare(&format!("jdk.types.{type_name}"));
                self.ty(field.type_id).fields = fields;
                (None, Recipe::Struct(recipes))
            }
            (_, Some(number))
                if let Some(pool) = self.pools.get(&old.content_type).filter(|_| !is_unit(old.content_type)) =>
            {
                (field.type_id, field.pooled) = (pool.type_id, true);
                (None, Recipe::Key(number, old.content_type))
            }
            (_, Some(number)) => {
                field
                    .annotations
                    .extend(number.is_unsigned().then(|| self.annotation("Unsigned", &[])).filter(|_| !field.array));
                (Some(number.primitive()), Recipe::Number(number))
            }
            (0, _) => (Some(Primitive::Boolean), Recipe::Bytes(1)),
            (9, _) => (Some(Primitive::Float), Recipe::Bytes(4)),
            (10, _) => (Some(Primitive::Double), Recipe::Bytes(8)),
            (11, _) => (Some(Primitive::String), Recipe::Utf8),
            (12, _) => (Some(Primitive::String), Recipe::Utf16),
            _ => return Err(format!("the field {name} has the unknown data type {data_type}")),
        };
        if let Some(primitive) = type_name {
            field.type_id = self.named(primitive.name());
            let is_whole = matches!(recipe, Recipe::Number(_));
            let unit =
                unit(old.content_type).filter(|(name, _)| !field.array && (is_whole || !name.starts_with("Time")));
            field.annotations.extend(unit.map(|(name, values)| self.annotation(name, values)));
        }
        Ok(if field.array { (field, Recipe::Array(Box::new(recipe))) } else { (field, recipe) })
    }
}

fn is_unit(content_type: u32) -> bool {
    content_type == 0 || unit(content_type).is_some()
}

fn unit(content_type: u32) -> Option<(&'static str, &'static [&'static str])> {
    Some(match content_type {
        1 => ("DataAmount", &["BYTES"]),
        2 => ("Timestamp", &["MILLISECONDS_SINCE_EPOCH"]),
        3 => ("Timespan", &["MILLISECONDS"]),
        4 => ("Timespan", &["NANOSECONDS"]),
        5 => ("Timespan", &["TICKS"]),
        6 => ("MemoryAddress", &[]),
        11 => ("Percentage", &[]),
        _ => return None,
    })
}
