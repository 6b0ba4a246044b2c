//! The Java Flight Recorder format, as `jfrkit-encoder` and `jfrkit-decoder` share it.
//!
//! | Layer | What it is | Feature |
//! |---|---|---|
//! | [`Schema`] | The types that a chunk declares | |
//! | [`Event`](trait@Event), [`FromEvent`] | Rust structs as event types, to write and to read | |
//! | `#[derive(Event)]`, [`include_events!`] | The two ways to get such structs | `derive` |
//! | `Thread`, `StackTrace`, `Recorded` | The JDK's standard value types, and what each event starts with | `derive` |
//! | `jdk` | The JDK's own event types | `jdk`, or its parts |

#[cfg(feature = "derive")]
mod recorded;
mod schema;
#[doc(hidden)]
pub mod secrets;
#[cfg(feature = "derive")]
mod standard;
mod typed;
#[doc(hidden)]
pub mod wire;

/// The event types of JDK 25, and the biased-lock events of JDK 8 to 17. A field that some version lacks is an
/// `Option`.
///
/// The feature `jdk` has them all. For a shorter build, choose among `jdk-application` (locks, threads, I/O,
/// exceptions, allocation, security), `jdk-gc`, `jdk-profiling` and `jdk-runtime` (all others).
///
/// ```
/// # #[cfg(feature = "jdk-application")] {
/// use jfrkit_format_spec::jdk::JavaMonitorEnter;
///
/// fn blames(blocked: &JavaMonitorEnter, name: &str) -> bool {
///     blocked.previous_owner.as_ref().is_some_and(|owner| owner.name() == name)
/// }
///
/// assert!(!blames(&JavaMonitorEnter::default(), "main"));
/// # }
/// ```
#[cfg(feature = "generated")]
pub mod jdk {
    crate::include_events!("jdk");
}

#[cfg(feature = "derive")]
pub use jfrkit_derive::{Event, ValueType};
#[cfg(feature = "derive")]
pub use recorded::Recorded;
pub use schema::{Annotation, Field, Primitive, Schema, Setting, TimeUnit, Type, Unit};
#[cfg(feature = "derive")]
pub use standard::{
    Class, ClassLoader, FrameType, Method, Module, Package, StackFrame, StackTrace, Symbol, Thread, ThreadGroup,
    ThreadState,
};
pub use typed::{Event, FromEvent, SizeBounds, SizeHeader};

/// What derived code and jfrkit's own crates need. Not part of the stable API.
#[doc(hidden)]
pub mod __private {
    pub use crate::typed::private::*;
    pub use crate::{__impl_decode as impl_decode, __impl_value_type as impl_value_type};

    /// The trait without the macro of its name, for the encoder to pair with a macro of its own.
    pub mod traits {
        pub use crate::typed::Event;
    }
}

/// Brings in the types that `jfrkit_codegen::generate` made in the build script, given the metadata file's name
/// without its extension. Each use needs a module of its own.
///
/// ```ignore
/// mod shop {
///     jfrkit_format_spec::include_events!("shop");
/// }
/// ```
#[macro_export]
macro_rules! include_events {
    ($stem:literal) => {
        #[allow(unused_imports)]
        use $crate as __jfrkit;
        ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR", "this needs a build.rs that calls `jfrkit_codegen::generate` on the metadata file"),
            "/",
            $stem,
            ".rs"
        ));
    };
}

#[cfg(feature = "native")]
#[doc(hidden)]
pub mod native;
