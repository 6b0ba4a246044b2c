//! A JVM writes up to three events for one `Error`, of which one counts.

use jfrkit_decoder::{Event, Type};

use super::frames::FrameReader;
use super::names::method_name;
use super::types::modern_name;
use crate::input::Loaded;

pub(crate) const EXCEPTION: &str = "jdk.JavaExceptionThrow";
pub(crate) const ERROR: &str = "jdk.JavaErrorThrow";
/// The JVM's count of all exceptions and errors made, which is there even if single ones were not recorded.
pub(crate) const COUNTER: &str = "jdk.ExceptionStatistics";

/// An error is recorded from the constructor of `Throwable`, as all exceptions are, and once more from this one.
const SECOND_ACCOUNT_OF_AN_ERROR: &str = "java.lang.Error.<init>";

/// Whether a `jdk.JavaExceptionThrow` tells of an error that another one tells of too.
pub(crate) fn is_second_account(event: Event<'_>, stacks: &mut FrameReader) -> bool {
    let top = event.get("stackTrace").and_then(|stack| stacks.methods(stack.as_object()?).next());
    top.is_some_and(|top| method_name(Some(&top)) == SECOND_ACCOUNT_OF_AN_ERROR)
}

/// Whether the type is that of errors, and the chunk has them among its exceptions too.
pub(crate) fn is_second_type(ty: &Type, part: &Loaded<'_>, accepts: impl Fn(&Type) -> bool) -> bool {
    let are_exceptions = |ty: &Type| modern_name(ty) == EXCEPTION && part.count(ty) > 0;
    modern_name(ty) == ERROR && part.chunk().schema().event_types().any(|ty| are_exceptions(ty) && accepts(ty))
}
