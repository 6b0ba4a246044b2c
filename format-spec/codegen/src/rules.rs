//! What the JDK accepts, and how settings and units are spelled. The generator, the derive and the writer's
//! run-time types all check against this.

use std::time::Duration;

const JAVA_KEYWORDS: &str = "_ abstract assert boolean break byte case catch char class const continue default do \
    double else enum extends false final finally float for goto if implements import instanceof int interface long \
    native new null package private protected public return short static strictfp super switch synchronized this \
    throw throws transient true try void volatile while";

/// The value types that `jfrkit-format-spec` declares itself.
pub const STANDARD_TYPES: [&str; 12] = [
    "java.lang.Class",
    "java.lang.Thread",
    "jdk.types.ClassLoader",
    "jdk.types.FrameType",
    "jdk.types.Method",
    "jdk.types.Module",
    "jdk.types.Package",
    "jdk.types.StackFrame",
    "jdk.types.StackTrace",
    "jdk.types.Symbol",
    "jdk.types.ThreadGroup",
    "jdk.types.ThreadState",
];

/// The units of lengths of time.
pub const TIMESPAN_UNITS: [&str; 5] = ["ticks", "nanoseconds", "microseconds", "milliseconds", "seconds"];
/// The units of points in time.
pub const TIMESTAMP_UNITS: [&str; 2] = ["epoch_milliseconds", "epoch_nanoseconds"];
const OTHER_UNITS: [&str; 7] =
    ["bytes", "bits", "bytes_per_second", "bits_per_second", "hertz", "percentage", "address"];

pub const UNIT_NEEDS_NUMBER: &str = "only a number can have a unit";
pub const TIMESPAN_NEEDS_INTEGER: &str = "a unit of time needs a single integer: `jfr print` fails on anything else";
pub const TIMESTAMP_NEEDS_LONG: &str = "a point in time needs a single 64-bit integer";
pub const UNSIGNED_ARRAY: &str = "`jfr print` fails on arrays of unsigned integers: use a signed type";
pub const NESTED_OPTION: &str = "the format has one null, so `Some(None)` would read as `None`: write `Option<T>`, or \
    put the inner `Option` in a struct that derives `ValueType`";
pub const OPTIONAL_STRUCTS_IN_ARRAY: &str = "`jfr print` fails on a null struct in an array: write `Vec<T>`, or put the \
    `Option` in a struct that derives `ValueType`";
pub const POOLED_NUMBER: &str = "only strings and value types can be pooled: Mission Control rejects pooled numbers";
pub const MAX_LEN_MISPLACED: &str = "`max_len` applies only to strings and arrays";
pub const MAX_ITEM_LEN_MISPLACED: &str = "`max_item_len` applies only to arrays of strings";
pub const EMPTY_VALUE_TYPE: &str = "a value type needs at least one field";
pub const SIMPLE_NEEDS_ONE_FIELD: &str = "a simple type has exactly one field";

/// The part of a name after its last dot.
pub fn short_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Checks the name of an event, value type or relation. One bad name makes the JDK reject the whole file.
pub fn check_type_name(name: &str) -> Result<(), String> {
    if name == "java.lang.String" || name.starts_with("jdk.jfr.") || name.starts_with("jdk.settings.") {
        return Err(format!("the type name {name:?} belongs to the format itself"));
    }
    check_java_name(name)
}

/// The part of [`check_type_name`] that holds for the format's own types too.
pub fn check_java_name(name: &str) -> Result<(), String> {
    let reject = |why: String| Err(format!("the JDK would reject a file with the type name {name:?}: {why}"));
    for part in name.split('.') {
        // Some symbols, such as circled letters, are alphabetic to Rust but not to Java; old JDKs refuse astral ones.
        let letter = |c: char| c.is_alphabetic() && c <= '\u{ffff}' && !('\u{24b6}'..='\u{24e9}').contains(&c);
        let starts = |c: char| letter(c) || c == '_' || c == '$';
        if !part.starts_with(starts) || !part.chars().all(|c| starts(c) || c.is_ascii_digit()) {
            return reject("it must be Java identifiers joined by dots, such as \"shop.Order\"".into());
        }
        if JAVA_KEYWORDS.split(' ').any(|keyword| keyword == part) {
            return reject(format!("`{part}` is a Java keyword"));
        }
    }
    Ok(())
}

/// Checks the name of a type in a metadata file, where fields must be able to tell it from the built-in ones.
pub fn check_declared_name(name: &str) -> Result<(), String> {
    check_type_name(name)?;
    let is_standard = STANDARD_TYPES.iter().any(|full| *full == name || short_name(full) == name);
    if is_standard || crate::model::scalar(name).is_some() {
        return Err(format!("`{name}` is the name of a built-in type"));
    }
    Ok(())
}

/// Checks the name of a declared field. `omitted` is `None` in a value type.
pub fn check_field_name(name: &str, unit: Option<&str>, omitted: Option<crate::model::Omit>) -> Result<(), String> {
    if name.is_empty() {
        return Err("a field needs a name".into());
    }
    if name.contains('.') && unit.is_some_and(|unit| TIMESPAN_UNITS.contains(&unit)) {
        return Err(format!("`jfr print` fails on a length of time whose name has a dot, such as `{name}`"));
    }
    let Some(omitted) = omitted else { return Ok(()) };
    if name == "startTime" || name == "duration" {
        return Err(format!("the JDK takes `{name}` for the event's own: choose another name"));
    }
    let key = match name {
        "eventThread" if !omitted.thread => "thread",
        "stackTrace" if !omitted.stack_trace => "stack_trace",
        _ => return Ok(()),
    };
    Err(format!("events have `{name}` already: rename it, or add \"{key}\" to `omit`"))
}

pub fn check_unit(unit: &str) -> Result<(), String> {
    let all = [&OTHER_UNITS[..], &TIMESPAN_UNITS, &TIMESTAMP_UNITS].concat();
    if all.contains(&unit) { Ok(()) } else { Err(format!("unknown unit {unit:?}: the units are {}", all.join(", "))) }
}

pub fn check_transition(transition: &str) -> Result<(), String> {
    match transition {
        "from" | "to" => Ok(()),
        _ => Err(format!("a transition is \"from\" or \"to\", not {transition:?}")),
    }
}

pub fn parse_duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|_| format!("{text:?} is not a length of time, such as \"20 ms\""))
}

/// The interval of a period, or `None` for one that goes by chunks.
pub fn parse_period(text: &str) -> Result<Option<Duration>, String> {
    match (text, parse_duration(text)) {
        ("beginChunk" | "endChunk" | "everyChunk", _) => Ok(None),
        (_, Ok(interval)) if !interval.is_zero() => Ok(Some(interval)),
        _ => Err(format!("a period is \"beginChunk\", \"endChunk\", \"everyChunk\" or like \"1 s\", not {text:?}")),
    }
}

/// A length of time as the JDK's settings spell it: one number, in the largest unit that keeps it whole.
pub fn spell_duration(duration: Duration) -> String {
    let nanos = duration.as_nanos();
    let units = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000)];
    let (unit, size) =
        units.into_iter().find(|(_, size)| nanos > 0 && nanos.is_multiple_of(*size)).unwrap_or(("ns", 1));
    format!("{} {unit}", nanos / size)
}
