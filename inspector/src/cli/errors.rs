//! How a failure is told: in words, or as JSON to a program that asked for JSON.

use std::ffi::OsString;
use std::io::{self, Write};

use jfrkit::decoder::ErrorKind;
use jfrkit::{Error, terminal_safe};
use serde_json::json;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Errors {
    Words,
    Json,
}

impl Errors {
    /// From the arguments as they were typed, so that a mistake among them is told in the same way.
    pub(crate) fn as_asked_for(arguments: &[OsString]) -> Self {
        let own = Vec::from_iter(arguments.iter().take_while(|it| *it != "--").map(|it| it.to_ascii_lowercase()));
        let is_asked_for = own.iter().any(|it| it == "--json" || it == "--format=json")
            || own.windows(2).any(|pair| pair == ["--format", "json"]);
        if is_asked_for { Self::Json } else { Self::Words }
    }

    pub(crate) fn tell(self, error: &Error) {
        let cut_short = error.as_recording_error().is_some_and(|error| error.kind() == ErrorKind::Incomplete);
        let message = format!("{error}{}", if cut_short { "; `jfrkit repair` may save some of it" } else { "" });
        match self {
            Self::Words => crate::context::say_error(message),
            Self::Json => {
                let error = json!({"error": {"kind": error.kind().name(), "message": terminal_safe(&message)}});
                // There is nowhere left to report a failure to.
                let _ = writeln!(io::stderr(), "{error}");
            }
        }
    }
}
