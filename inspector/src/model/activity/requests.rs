//! The requests of one chunk: the time that each route took, and which samples and waits were part of it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::{Event, FieldPath, Type, Value};

use crate::jvm::names::{thread_id, thread_name};
use crate::jvm::resolve::identity;
use crate::jvm::source::{Kind, Source};
use crate::jvm::stable_names::route_name;
use crate::jvm::tracing;
use crate::jvm::types::{EventThread, is_built_in, modern_name, span};
use crate::model::awaits::{BySpan, own_awaits};
use crate::select::during::Tasks;
use crate::select::{Gather, Part};

/// A timed event type of the program's is that of its requests if it has one of these fields, the earlier the likelier.
const ROUTE_FIELDS: [&str; 4] = ["route", "endpoint", "uri", "url"];
/// Failing that, it is if its name has one of these words. One of the fields after them then names the route.
const REQUEST_WORDS: [&str; 3] = ["request", "span", "transaction"];
const NAMING_FIELDS: [&str; 5] = ["path", "resource", "operation", "operationName", "name"];
/// Further routes share one name.
pub(crate) const MAX_ROUTES: usize = 200;
pub(crate) const OTHER_ROUTES: &str = "other routes";
const SPELLINGS_KEPT: usize = 1 << 14;

/// The requests of one route.
#[derive(Default)]
pub(crate) struct Route {
    pub(crate) name: String,
    pub(crate) seconds: f64,
    /// Of spans that left their thread to other tasks: the seconds for which they were polled, and for which they awaited.
    pub(crate) polled: f64,
    pub(crate) awaited: f64,
    /// The parts of that, by the name of the innermost span that awaited.
    pub(crate) awaited_in: Vec<(String, f64)>,
    pub(crate) threads: HashSet<i64>,
    last_thread: Option<i64>,
}

#[derive(Default)]
pub(super) struct Requests {
    pub(super) routes: Vec<Route>,
    numbers: HashMap<String, u32>,
    /// The number of the route of each sample or wait that was part of one, by its offset.
    parts: HashMap<usize, u32>,
}

/// The less, the likelier it is that its events are requests.
fn rank(ty: &Type) -> Option<usize> {
    let has_a_word = || REQUEST_WORDS.iter().any(|word| ty.short_name().to_lowercase().contains(word));
    match ROUTE_FIELDS.iter().position(|field| ty.field(field).is_some()) {
        _ if ty.field("duration").is_none() || is_built_in(&modern_name(ty)) => None,
        _ if tracing::is_span(ty) => Some(0),
        position => position.or_else(|| has_a_word().then_some(ROUTE_FIELDS.len())),
    }
}

/// By the index of a type, whether its events are the chunk's requests.
fn types_of_requests(part: &Part<'_>) -> Vec<bool> {
    let types = part.chunk().schema().types();
    let ranks = Vec::from_iter(types.iter().map(|ty| (part.count(ty) > 0).then(|| rank(ty)).flatten()));
    let best = ranks.iter().flatten().min().copied();
    ranks.into_iter().map(|rank| rank.is_some() && rank == best).collect()
}

fn route_field(ty: &Type) -> &'static str {
    ROUTE_FIELDS.into_iter().chain(NAMING_FIELDS).find(|field| ty.field(field).is_some()).unwrap_or_default()
}

fn route_of(event: Event<'_>, field: Option<Value<'_>>) -> String {
    let text = tracing::untyped_field(event, &ROUTE_FIELDS).map(Into::into).or_else(|| field?.as_str());
    let text = text.filter(|text| !text.is_empty());
    let name = || if tracing::is_span(event.ty()) { tracing::span_name(event) } else { event.name().to_owned() };
    text.map_or_else(name, |text| route_name(&text))
}

pub(crate) struct Request {
    pub(crate) route: String,
    /// Its id and its name.
    pub(crate) thread: (i64, String),
    /// Nanoseconds since the Unix epoch.
    pub(crate) span: Range<i64>,
}

/// Lists each request, and the spans within one.
pub(crate) struct ListRequests;

impl Gather for ListRequests {
    type Found = Vec<Request>;

    fn read(&self, part: &Part<'_>) -> Vec<Request> {
        let (are_requests, mut thread_of) = (types_of_requests(part), EventThread::new());
        let request = |event: Event<'_>| {
            let thread = thread_of.get(&event)?;
            let thread = (thread_id(&thread), thread_name(&thread).unwrap_or_default().into_owned());
            Some(Request { route: route_of(event, event.get(route_field(event.ty()))), thread, span: span(event) })
        };
        part.events_where(|ty| are_requests[ty.index()]).filter_map(request).collect()
    }

    fn merge(&self, total: &mut Vec<Request>, later: Vec<Request>) {
        total.extend(later);
    }
}

/// The start, the offset and the id of the span of each sample and wait, in order, by the id of their thread. The id is 0
/// unless the event itself has it.
fn moments(part: &Part<'_>) -> HashMap<i64, Vec<(i64, usize, u64)>> {
    let mut names = [Kind::Cpu, Kind::Wall, Kind::Wait].map(Kind::events).concat();
    names.extend([Source::Stall, Source::ExplicitGc, Source::LongEntry].map(Source::event));
    let mut span_of = FieldPath::new(tracing::SPAN_ID);
    let (mut moments, mut thread_of, mut ids) =
        (HashMap::<_, Vec<_>>::default(), EventThread::new(), HashMap::default());
    for event in part.unfiltered_events(|ty| names.contains(&&*modern_name(ty))) {
        let Some(thread) = thread_of.get(&event) else { continue };
        let id = *ids.entry(identity(Some(thread))).or_insert_with(|| thread_id(&thread));
        let span = span_of.get(event).and_then(|id| id.as_u64()).unwrap_or(0);
        moments.entry(id).or_default().push((event.start_ticks(), event.offset(), span));
    }
    moments.values_mut().for_each(|moments| moments.sort_unstable());
    moments
}

impl Requests {
    pub(super) fn of(part: &Part<'_>) -> Self {
        let (mut requests, types) = (Self::default(), part.chunk().schema().types());
        let are_requests = types_of_requests(part);
        if !are_requests.contains(&true) {
            return requests;
        }
        let mut readers =
            Vec::from_iter(types.iter().map(|ty| (FieldPath::new(route_field(ty)), tracing::is_span(ty))));
        let (moments, mut tasks, mut thread_of) = (moments(part), Tasks::default(), EventThread::new());
        let (mut spellings, mut last_thread) = (HashMap::default(), (0, 0, &[][..]));
        let [mut span_of, mut parent_of] = [tracing::SPAN_ID, tracing::PARENT_ID].map(FieldPath::new);
        let seconds_of_a_tick = 1.0 / part.chunk().header().ticks_per_second as f64;
        for event in part.events_where(|ty| are_requests[ty.index()]) {
            let (field, is_span) = &mut readers[event.object().type_index()];
            let is_inner = *is_span && parent_of.get(event).and_then(|id| id.as_u64()).is_some_and(|id| id != 0);
            let Some(thread) =
                thread_of.get(&event).filter(|_| !is_inner && (!*is_span || tracing::was_entered(event)))
            else {
                continue;
            };
            if identity(Some(thread)) != last_thread.0 {
                let id = thread_id(&thread);
                last_thread = (identity(Some(thread)), id, moments.get(&id).map_or(&[][..], Vec::as_slice));
            }
            let (value, (_, id, moments)) = (field.get(event), last_thread);
            let is_spelled_by_it = !(*is_span && tracing::is_untyped(event));
            let stored =
                if let Some(Value::Text(text)) = value { is_spelled_by_it.then(|| text.stored()) } else { None };
            let number = stored.and_then(|stored| spellings.get(stored).copied()).unwrap_or_else(|| {
                let number = requests.number_of(route_of(event, value));
                spellings.extend(stored.filter(|_| spellings.len() < SPELLINGS_KEPT).map(|stored| (stored, number)));
                number
            });

            let (route, start, end) = (&mut requests.routes[number as usize], event.start_ticks(), event.end_ticks());
            let whole = end.saturating_sub(start).max(0) as f64 * seconds_of_a_tick;
            let seconds = if part.window().is_set() { seconds_in_range(part, event) } else { whole };
            route.seconds += seconds;
            if route.last_thread.replace(id) != Some(id) {
                route.threads.insert(id);
            }
            if *is_span && !tracing::kept_its_thread(event) {
                let polled = seconds * (tracing::busy_nanos(event) as f64 / 1e9 / whole).min(1.0);
                (route.polled, route.awaited) = (route.polled + polled, route.awaited + seconds - polled);
                tasks.matches.extend(span_of.get(event).and_then(|id| Some((id.as_u64()?, number))));
            } else {
                // An inner request ends first, so the outermost has the last word.
                let inside = moments[moments.partition_point(|it| it.0 < start)..].iter().take_while(|it| it.0 < end);
                inside.for_each(|&(_, offset, _)| _ = requests.parts.insert(offset, number));
            }
        }
        if !tasks.matches.is_empty() {
            tasks.add(Tasks::of(part), |number| number);
            let mut awaits = Vec::from_iter(requests.routes.iter().map(|_| BySpan::<f64>::default()));
            for (span, seconds) in own_awaits(part) {
                if let Some(route) = span_of.get(span).and_then(|id| tasks.around(id.as_u64()?)) {
                    *awaits[route as usize].of(span) += seconds;
                }
            }
            requests
                .routes
                .iter_mut()
                .zip(awaits)
                .for_each(|(route, awaits)| route.awaited_in = awaits.into_sums().collect());
            for (&thread, moments) in &moments {
                let route_of = |&(ticks, offset, span)| {
                    Some((offset, tasks.around(tasks.span_of_sample(thread, ticks).unwrap_or(span))?))
                };
                requests.parts.extend(moments.iter().filter_map(route_of));
            }
        }
        requests
    }

    fn number_of(&mut self, name: String) -> u32 {
        let has_room = self.routes.len() < MAX_ROUTES || self.numbers.contains_key(&name);
        *self.numbers.entry(if has_room { name } else { OTHER_ROUTES.to_owned() }).or_insert_with_key(|name| {
            self.routes.push(Route { name: name.clone(), ..Route::default() });
            self.routes.len() as u32 - 1
        })
    }

    #[inline]
    pub(super) fn route_of(&self, event: Event<'_>) -> Option<u32> {
        if self.parts.is_empty() { None } else { self.parts.get(&event.offset()).copied() }
    }

    pub(super) fn name(&self, route: u32) -> &str {
        &self.routes[route as usize].name
    }
}

fn seconds_in_range(part: &Part<'_>, event: Event<'_>) -> f64 {
    let Range { start, end } = span(event);
    let inside = part.window().clip(&(start.into()..end.into()));
    (inside.end - inside.start) as f64 / 1e9
}
