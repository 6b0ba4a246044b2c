//! The JVM's own types, which get special treatment.

use std::borrow::Cow;

use jfrkit_decoder::{FieldPath, Object, Type};

use crate::spell;

/// A type's name as JDK 11 and later spell it. Format 1.0 has `com.oracle.jdk.X` and `com.oracle.jfr.types.X`.
pub(crate) fn modern_name(ty: &Type) -> Cow<'_, str> {
    match ty.name().strip_prefix("com.oracle.") {
        Some(event) if event.starts_with("jdk.") => event.into(),
        Some(value) if value.starts_with("jfr.types.") => value.replacen("jfr", "jdk", 1).into(),
        _ => ty.name().into(),
    }
}

/// What format 0.9 has in place of `jdk.ActiveSetting`: one event with all settings of the type whose label is `name`.
pub(crate) const LEGACY_SETTINGS: &str = "hotspot.RecordingsRecordingSetting";

/// Whether a thread that parks on an object of this class waits for a lock. On anything else, such as a condition or a
/// future, it waits for work.
pub(crate) fn is_lock_class(class: &str) -> bool {
    let name = class.rsplit(['/', '.']).next().unwrap_or(class);
    let outer = name.split('$').next().unwrap_or(name);
    outer.ends_with("Lock") || outer.ends_with("Mutex") || outer == "Semaphore"
}

/// A value type that is shown by a name rather than field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Known {
    Thread,
    ThreadGroup,
    Class,
    ClassLoader,
    Package,
    Module,
    Method,
    StackFrame,
    StackTrace,
    OldObject,
}

impl Known {
    pub(crate) fn of(ty: &Type) -> Option<Self> {
        Some(match &*modern_name(ty) {
            "java.lang.Thread" => Self::Thread,
            "java.lang.Class" => Self::Class,
            "jdk.types.ThreadGroup" => Self::ThreadGroup,
            "jdk.types.ClassLoader" => Self::ClassLoader,
            "jdk.types.Package" => Self::Package,
            "jdk.types.Module" => Self::Module,
            "jdk.types.Method" => Self::Method,
            "jdk.types.StackFrame" => Self::StackFrame,
            "jdk.types.StackTrace" => Self::StackTrace,
            "jdk.types.OldObject" => Self::OldObject,
            _ => return None,
        })
    }

    /// Whether [`name`](Self::name) stands for values of this type.
    pub(crate) fn has_name(self) -> bool {
        !matches!(self, Self::StackTrace | Self::OldObject)
    }

    /// What a value goes by: `main`, `java.lang.String`, `Shop.serve`, or for a frame `Shop.serve:28`.
    pub(crate) fn name(self, value: &Object<'_>) -> Option<String> {
        let (text, child) = (|path| value.get(path)?.as_str(), |path| value.get(path)?.as_object());
        match self {
            Self::Thread => spell::thread_name(value).map(Cow::into_owned),
            Self::Class => spell::class_name(value),
            Self::ClassLoader => text("name").map(Cow::into_owned).or_else(|| spell::class_name(&child("type")?)),
            Self::ThreadGroup | Self::Module => text("name").map(Cow::into_owned),
            Self::Package => text("name").map(|name| name.replace('/', ".")),
            Self::Method => Some(spell::method_name(Some(value))),
            Self::StackFrame => {
                let line = value.get("lineNumber").and_then(|line| line.as_i64()).filter(|&line| line > 0);
                Some(
                    spell::method_name(child("method").as_ref())
                        + &line.map(|line| format!(":{line}")).unwrap_or_default(),
                )
            }
            Self::StackTrace | Self::OldObject => None,
        }
    }
}

/// Reads stack traces.
pub(crate) struct FrameReader {
    frames: FieldPath,
    method: FieldPath,
    line: FieldPath,
}

impl FrameReader {
    pub(crate) fn new() -> Self {
        Self { frames: FieldPath::new("frames"), method: FieldPath::new("method"), line: FieldPath::new("lineNumber") }
    }

    /// The method of each frame that has one, innermost first.
    pub(crate) fn methods<'a>(&mut self, stack: Object<'a>) -> impl Iterator<Item = Object<'a>> {
        let frames = self.frames.get(stack).and_then(|frames| frames.as_array());
        frames.into_iter().flatten().filter_map(|frame| self.method.get(frame.as_object()?)?.as_object())
    }

    /// The method and the line of each frame, innermost first.
    pub(crate) fn frames<'a>(&mut self, stack: Object<'a>) -> impl Iterator<Item = (Option<Object<'a>>, Option<i32>)> {
        let frames = self.frames.get(stack).and_then(|frames| frames.as_array());
        frames.into_iter().flatten().map(|frame| {
            let Some(frame) = frame.as_object() else { return (None, None) };
            let line = self.line.get(frame).and_then(|line| line.as_i64()?.try_into().ok()).filter(|&line| line > 0);
            (self.method.get(frame).and_then(|method| method.as_object()), line)
        })
    }
}
