//! What a program says as it ends, or as it panics.

use jfrkit_decoder::Event;

use crate::jvm::frames::FrameReader;
use crate::jvm::names::{method_name, thread_name, without_closures};
use crate::jvm::types::{EventThread, modern_name, span, text};
use crate::select::Part;

const SHUTDOWN: &str = "jdk.Shutdown";
const DUMP_REASON: &str = "jdk.DumpReason";
const PANIC: &str = "rust.Panic";
/// Of the stack of the thread that ended it.
const FRAMES_KEPT: usize = 64;

fn methods_of(event: Event<'_>) -> Vec<String> {
    let (stack, mut reader) = (event.get("stackTrace").and_then(|it| it.as_object()), FrameReader::new());
    let methods = stack.into_iter().flat_map(|stack| Vec::from_iter(reader.methods(stack).take(FRAMES_KEPT)));
    methods.map(|method| without_closures(&method_name(Some(&method))).to_owned()).collect()
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ending {
    /// Nanoseconds since the Unix epoch.
    pub(crate) time: i64,
    /// As in `VM Error`. Our recorder gives one only for a failure: `Panic` or `Abort`.
    pub(crate) reason: String,
    /// Why it wrote the recording in an emergency, as in `Out of Memory`.
    pub(crate) emergency: Option<String>,
    /// Innermost first.
    pub(crate) methods: Vec<String>,
}

impl Ending {
    pub(crate) fn of(part: &Part<'_>) -> Option<Self> {
        let mut ending = None::<Self>;
        let events = part.unfiltered_events(|ty| [SHUTDOWN, DUMP_REASON].contains(&&*modern_name(ty)));
        for event in events.filter(|&event| super::is_in_range(part, &span(event))) {
            let (ending, reason) = (ending.get_or_insert_default(), text(event, "reason"));
            ending.time = span(event).start;
            if modern_name(event.ty()) == DUMP_REASON {
                ending.emergency = Some(reason);
            } else {
                (ending.reason, ending.methods) = (reason, methods_of(event));
            }
        }
        ending
    }

    pub(crate) fn is_a_crash(&self) -> bool {
        self.emergency.is_some() || self.reason == "VM Error"
    }
}

/// The last panic of a Rust program.
#[derive(Clone, Debug)]
pub(crate) struct Panic {
    /// With the earlier ones.
    pub(crate) count: u64,
    /// Nanoseconds since the Unix epoch.
    pub(crate) time: i64,
    /// Its message, and where it was.
    pub(crate) words: String,
    /// Innermost first.
    pub(crate) methods: Vec<String>,
    /// Whether it can have ended the program without an [`Ending`]: the recorder wrote none, or `main` never dropped it.
    pub(crate) may_end_unsaid: bool,
}

impl Panic {
    pub(crate) fn of(part: &Part<'_>) -> Option<Self> {
        let all = || part.unfiltered_events(|ty| ty.name() == PANIC).filter(|&it| super::is_in_range(part, &span(it)));
        let last = all().max_by_key(Event::start_ticks)?;
        let is_of_main = EventThread::new().get(&last).and_then(|it| thread_name(&it)).is_some_and(|it| it == "main");
        Some(Self {
            count: all().count() as u64,
            time: span(last).start,
            words: format!("\"{}\" at {}", text(last, "message"), text(last, "location")),
            methods: methods_of(last),
            may_end_unsaid: is_of_main || part.chunk().schema().type_named(SHUTDOWN).is_none(),
        })
    }
}
