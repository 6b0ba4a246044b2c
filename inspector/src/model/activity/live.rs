//! Which events tell of memory that is still in use.
//!
//! A JVM or a profiler lists its live objects anew at each dump, so only the last listing of a run counts. A block from
//! `malloc` is live until a `free`, or another `malloc`, has its address.

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath};

use crate::jvm::source::FREE;
use crate::jvm::source::Source;
use crate::jvm::types::modern_name;
use crate::select::Part;

const LISTINGS: [Source; 4] = [Source::OldObject, Source::RustLive, Source::LiveObject, Source::DatadogLiveObject];

/// What one chunk says, whatever the filter chooses of it.
#[derive(Default)]
pub(super) struct Liveness {
    /// The sources with a listing in the time range, and the ticks of the last event of each.
    pub(super) listings: Vec<(Source, i64)>,
    /// Every address that was allocated or freed, which ends an earlier chunk's block there.
    pub(super) addresses: Vec<u64>,
    /// The address of each block that outlives the chunk, by the offset of its event.
    unfreed: HashMap<usize, u64>,
}

impl Liveness {
    pub(super) fn of(part: &Part<'_>, with_malloc: bool) -> Self {
        let last_listing = |source: Source| {
            let in_range =
                |event: &Event<'_>| event.start_time().unix_nanos().is_some_and(|at| part.window().meets(&(at..at)));
            let events = part.unfiltered_events(|ty| modern_name(ty) == source.event()).filter(in_range);
            Some((source, events.map(|event| event.start_ticks()).max()?))
        };
        let mut address_of = FieldPath::new("address");
        let calls = part.unfiltered_events(|ty| with_malloc && [Source::Unfreed.event(), FREE].contains(&ty.name()));
        // The last call with each address: its ticks and, if it allocates, its offset.
        let mut last_calls = HashMap::<u64, (i64, Option<usize>)>::default();
        for event in calls {
            let Some(address) =
                address_of.get(event).and_then(|it| it.as_u64().or(it.as_i64().map(i64::cast_unsigned)))
            else {
                continue;
            };
            let call = (event.start_ticks(), (event.name() != FREE).then(|| event.offset()));
            let last = last_calls.entry(address).or_insert(call);
            *last = call.max(*last);
        }
        Self {
            listings: LISTINGS.into_iter().filter_map(last_listing).collect(),
            unfreed: last_calls.iter().filter_map(|(&address, &(_, offset))| Some((offset?, address))).collect(),
            addresses: last_calls.into_keys().collect(),
        }
    }

    /// `None` if the event tells of memory that is gone, or of an earlier listing. Otherwise the address of a block from
    /// `malloc`, or 0.
    #[inline]
    pub(super) fn keeps(&self, source: Source, event: Event<'_>) -> Option<u64> {
        match source {
            Source::Unfreed => self.unfreed.get(&event.offset()).copied(),
            // A JVM may list them several times in a chunk, each time with one start for all.
            Source::OldObject | Source::RustLive => self.listings.contains(&(source, event.start_ticks())).then_some(0),
            _ => Some(0),
        }
    }
}
