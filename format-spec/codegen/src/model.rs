//! What a metadata file declares, whichever dialect it is in.

use std::collections::HashSet;

use crate::rules;

/// Each built-in field type: its own name, then other spellings.
const SCALARS: [&[&str]; 15] = [
    &["bool", "boolean"],
    &["char"],
    &["i8", "byte"],
    &["i16", "short"],
    &["i32", "int"],
    &["i64", "long"],
    &["u8", "ubyte"],
    &["u16", "ushort"],
    &["u32", "uint"],
    &["u64", "ulong"],
    &["f32", "float"],
    &["f64", "double"],
    &["string", "String", "java.lang.String"],
    &["duration"],
    &["timestamp"],
];

/// The model's name for a built-in field type, from any of its spellings.
pub fn scalar(name: &str) -> Option<&'static str> {
    SCALARS.iter().find(|names| names.contains(&name)).map(|names| names[0])
}

/// The unsigned counterpart of an integer type; any other type as it is.
pub fn unsigned(scalar: &str) -> String {
    scalar.strip_prefix('i').map_or_else(|| scalar.to_owned(), |bits| format!("u{bits}"))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub types: Vec<TypeDecl>,
    pub enums: Vec<EnumDecl>,
}

/// Stored as a string, the name of a variant.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EnumDecl {
    pub at: Offset,
    pub name: String,
    pub rust_name: Option<String>,
    pub description: Option<String>,
    pub variants: Vec<String>,
}

impl Metadata {
    /// Keeps the chosen events, and the value types that they need.
    pub fn retain_events(&mut self, keep: impl Fn(&TypeDecl) -> bool) {
        let mut needed = HashSet::new();
        let mut pending: Vec<_> = self.types.iter().filter(|ty| ty.event.is_some() && keep(ty)).collect();
        while let Some(ty) = pending.pop() {
            if needed.insert(ty.name.clone()) {
                let used = |other: &&TypeDecl| ty.fields.iter().any(|field| field.ty == other.name);
                pending.extend(self.types.iter().filter(used));
            }
        }
        self.types.retain(|ty| needed.contains(&ty.name));
    }
}

/// Where a declaration stands. It takes no part in comparisons.
#[derive(Clone, Copy, Debug, Default)]
pub struct Offset(pub usize);

impl PartialEq for Offset {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TypeDecl {
    pub at: Offset,
    pub name: String,
    pub rust_name: Option<String>,
    pub label: Option<String>,
    pub description: Option<String>,
    pub category: Vec<String>,
    pub experimental: bool,
    pub simple: bool,
    /// `None` for a value type.
    pub event: Option<EventDecl>,
    pub fields: Vec<FieldDecl>,
}

/// Which of the fields that follow `startTime` a declaration leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Omit {
    pub duration: bool,
    pub thread: bool,
    pub stack_trace: bool,
}

impl Omit {
    /// Adds one element of an `omit` list.
    pub fn add(&mut self, key: &str) -> Result<(), String> {
        match key {
            "duration" => self.duration = true,
            "thread" => self.thread = true,
            "stack_trace" => self.stack_trace = true,
            _ => return Err(format!("`omit` takes \"duration\", \"thread\" and \"stack_trace\", not {key:?}")),
        }
        Ok(())
    }

    /// The elements of the `omit` list.
    pub fn keys(self) -> impl Iterator<Item = &'static str> {
        let all = [("duration", self.duration), ("thread", self.thread), ("stack_trace", self.stack_trace)];
        all.into_iter().filter_map(|(key, omitted)| omitted.then_some(key))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct EventDecl {
    pub omitted: Omit,
    pub enabled: bool,
    pub stack_trace: bool,
    pub threshold: Option<String>,
    pub period: Option<String>,
}

impl Default for EventDecl {
    fn default() -> Self {
        Self { omitted: Omit::default(), enabled: true, stack_trace: true, threshold: None, period: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldDecl {
    pub at: Offset,
    pub name: String,
    pub rust_name: Option<String>,
    /// The name that [`scalar`] gives, or the full name of a value type.
    pub ty: String,
    pub label: Option<String>,
    pub description: Option<String>,
    pub unit: Option<String>,
    pub array: bool,
    pub pooled: bool,
    pub optional: bool,
    pub max_len: Option<usize>,
    pub max_item_len: Option<usize>,
    pub relation: Option<String>,
    pub transition: Option<String>,
    pub experimental: bool,
}

/// Whether a field of this type is pooled unless it says otherwise.
pub fn pooled_by_default(ty: &str) -> bool {
    rules::STANDARD_TYPES.contains(&ty) && ty != "jdk.types.StackFrame"
}

impl FieldDecl {
    /// Checks all that does not depend on other declarations. `omitted` is as in [`rules::check_field_name`].
    pub fn check(&self, omitted: Option<Omit>) -> Result<(), String> {
        let ty = scalar(&self.ty).unwrap_or_default();
        let unit = self.unit.as_deref();
        let implied_unit = (ty == "duration").then_some("nanoseconds");
        rules::check_field_name(&self.name, unit.or(implied_unit), omitted)?;
        self.relation.as_deref().map(rules::check_type_name).transpose()?;
        self.transition.as_deref().map(rules::check_transition).transpose()?;

        let is_integer = ty.starts_with(['i', 'u']);
        let is_time = matches!(ty, "duration" | "timestamp");
        let has_unit = |units: &[&str]| unit.is_some_and(|unit| units.contains(&unit));
        let is_long = is_integer && ty.ends_with("64");
        let faults = [
            (unit.is_some() && !is_integer && !ty.starts_with('f'), rules::UNIT_NEEDS_NUMBER),
            (has_unit(&rules::TIMESPAN_UNITS) && (!is_integer || self.array), rules::TIMESPAN_NEEDS_INTEGER),
            (is_time && self.array, rules::TIMESPAN_NEEDS_INTEGER),
            (has_unit(&rules::TIMESTAMP_UNITS) && (!is_long || self.array), rules::TIMESTAMP_NEEDS_LONG),
            (self.pooled && !matches!(ty, "" | "string"), rules::POOLED_NUMBER),
            (self.max_len.is_some() && !self.array && ty != "string", rules::MAX_LEN_MISPLACED),
            (self.max_item_len.is_some() && !(self.array && ty == "string"), rules::MAX_ITEM_LEN_MISPLACED),
        ];
        faults.into_iter().find(|(found, _)| *found).map_or(Ok(()), |(_, cause)| Err(cause.into()))
    }
}
