//! What a JVM says as it ends, or a Rust program as it panics.

use crate::jvm::frames::FrameReader;
use crate::jvm::names::{method_name, without_closures};
use crate::jvm::types::{modern_name, span, text};
use crate::select::Part;

const SHUTDOWN: &str = "jdk.Shutdown";
const DUMP_REASON: &str = "jdk.DumpReason";
const PANIC: &str = "rust.Panic";
/// Of the stack of the thread that ended it.
const FRAMES_KEPT: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct Ending {
    /// Nanoseconds since the Unix epoch.
    pub(crate) time: i64,
    /// As in `VM Error`.
    pub(crate) reason: String,
    /// Why it wrote the recording in an emergency, as in `Out of Memory`.
    pub(crate) emergency: Option<String>,
    /// The message of the last panic, and where it was.
    pub(crate) panic: Option<String>,
    /// Innermost first.
    pub(crate) methods: Vec<String>,
}

impl Ending {
    pub(crate) fn of(part: &Part<'_>) -> Option<Self> {
        let mut ending = None::<Self>;
        let events = part.unfiltered_events(|ty| [SHUTDOWN, DUMP_REASON, PANIC].contains(&&*modern_name(ty)));
        for event in events.filter(|&event| super::is_in_range(part, &span(event))) {
            let (ending, reason) = (ending.get_or_insert_default(), text(event, "reason"));
            ending.time = span(event).start;
            if modern_name(event.ty()) == DUMP_REASON {
                ending.emergency = Some(reason);
            } else {
                let (stack, mut reader) = (event.get("stackTrace").and_then(|it| it.as_object()), FrameReader::new());
                let methods =
                    stack.into_iter().flat_map(|stack| Vec::from_iter(reader.methods(stack).take(FRAMES_KEPT)));
                ending.methods =
                    methods.map(|method| without_closures(&method_name(Some(&method))).to_owned()).collect();
                ending.reason = reason;
                ending.panic = (event.name() == PANIC)
                    .then(|| format!("\"{}\" at {}", text(event, "message"), text(event, "location")));
            }
        }
        ending
    }

    pub(crate) fn is_a_crash(&self) -> bool {
        self.emergency.is_some() || self.reason == "VM Error"
    }
}
