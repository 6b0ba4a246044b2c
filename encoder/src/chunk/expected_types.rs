//! Grafana's parser, and so Pyroscope, refuses a chunk that lacks one of these types, even if nothing uses it.

use jfrkit_format_spec::__private::MAX_TYPE_ID;
use jfrkit_format_spec::Type;

const EXPECTED: [&str; 16] = [
    "boolean",
    "short",
    "int",
    "long",
    "float",
    "java.lang.String",
    "java.lang.Class",
    "java.lang.Thread",
    "jdk.types.ClassLoader",
    "jdk.types.FrameType",
    "jdk.types.Method",
    "jdk.types.Package",
    "jdk.types.StackFrame",
    "jdk.types.StackTrace",
    "jdk.types.Symbol",
    "jdk.types.ThreadState",
];

/// A bare name for each expected type that is not among `declared`.
///
/// Their ids lie past those of the table of types, so a program can still declare any of these names in a later chunk.
pub(super) fn stand_ins(declared: &[&Type]) -> Vec<Type> {
    let with_ids = (MAX_TYPE_ID + 1..).zip(EXPECTED);
    let missing = with_ids.filter(|(_, name)| declared.iter().all(|ty| ty.name() != *name));
    missing.map(|(id, name)| Type::new(id, name)).collect()
}
