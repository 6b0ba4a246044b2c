//! Who decides how many events of a type there are.

use jfrkit_decoder::Type;

use super::source::Source;
use super::types::{is_built_in, modern_name};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Decider {
    /// Its own events, exceptions and I/O.
    Program,
    /// The JVM's heuristics or timing, as with compilations and sleeps.
    Runtime,
    /// Samples, periodic readings and the details of collections.
    #[default]
    Recorder,
}

impl Decider {
    pub(crate) fn of(ty: &Type) -> Self {
        let name = &*modern_name(ty);
        let in_category = |wanted| ty.categories().contains(&wanted);
        let has_period = ty.settings().iter().any(|setting| setting.name() == "period");
        let is_covered =
            has_period || Source::uses(name) || ["GC", "Flight Recorder", "Profiling"].into_iter().any(in_category);
        // A JVM gives all of a program's types a period, periodic or not.
        let is_reading = has_period && ty.field("stackTrace").is_none();
        match name.strip_prefix("jdk.") {
            Some(
                "JavaExceptionThrow" | "JavaErrorThrow" | "FileRead" | "FileWrite" | "FileForce" | "SocketRead"
                | "SocketWrite",
            ) => Self::Program,
            Some("ThreadPark") => Self::Runtime,
            Some(_) if is_covered => Self::Recorder,
            Some(_) => Self::Runtime,
            None if is_reading || is_built_in(name) => Self::Recorder,
            None => Self::Program,
        }
    }
}
