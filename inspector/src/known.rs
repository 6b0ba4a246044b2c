//! The JVM's own types, which get special treatment.

use std::borrow::Cow;

use jfrkit_decoder::Type;

/// A type's name as JDK 11 and later spell it. Format 1.0 has `com.oracle.jdk.X` and `com.oracle.jfr.types.X`.
pub(crate) fn modern_name(ty: &Type) -> Cow<'_, str> {
    match ty.name().strip_prefix("com.oracle.") {
        Some(event) if event.starts_with("jdk.") => event.into(),
        Some(value) if value.starts_with("jfr.types.") => value.replacen("jfr", "jdk", 1).into(),
        _ => ty.name().into(),
    }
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
}
