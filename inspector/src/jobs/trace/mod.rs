//! The threads' states over time, with requests, samples and counters, as a trace for Perfetto.

mod packets;
mod stretches;
mod writer;

use std::collections::BTreeMap;
use std::io::{self, Write};

use self::packets::CounterUnit;
use self::stretches::Stretch;
use self::writer::{Slice, Writer};
use crate::error::Result;
use crate::jvm::source::Kind;
use crate::jvm::stacks::ThreadId;
use crate::model::activity::{Activity, Request};
use crate::model::doing::Classifier;
use crate::model::process::{Process, read_whole_processes};
use crate::model::vitals::Vital;
use crate::select::Input;

const COUNTERS: [(&str, Vital, Option<CounterUnit>); 8] = [
    ("CPU share of the process", Vital::ProcessCpu, None),
    ("CPU share of all processes", Vital::MachineCpu, None),
    ("Heap after GC", Vital::HeapAfterGc, Some(CounterUnit::Bytes)),
    ("Direct buffers", Vital::DirectBuffers, Some(CounterUnit::Bytes)),
    ("Resident set", Vital::ResidentSet, Some(CounterUnit::Bytes)),
    ("Threads", Vital::Threads, Some(CounterUnit::Count)),
    ("Classes", Vital::Classes, Some(CounterUnit::Count)),
    ("Exceptions so far", Vital::Throwables, Some(CounterUnit::Count)),
];

/// Writes every sample, wait and request of each process, and holds them in memory until then.
pub fn write_perfetto(input: &mut Input, mut out: impl Write) -> Result<()> {
    let mut writer = Writer::new(&mut out);
    Ok(read_whole_processes(input)?.iter().try_for_each(|process| write_process(process, &mut writer))?)
}

#[derive(Default)]
struct OfAThread<'p> {
    name: &'p str,
    system_id: u64,
    activities: Vec<(Option<Kind>, &'p Activity, bool)>,
    requests: Vec<&'p Request>,
}

fn write_process(process: &Process, writer: &mut Writer<'_>) -> io::Result<()> {
    let Process { activities, code, vitals, facts, .. } = process;
    let track = writer.process(facts.pid, &process.application.to_string(), &activities.stacks)?;
    for (name, vital, unit) in COUNTERS.iter().filter(|it| vitals.get(&it.1).count() > 0) {
        writer.counter(track, name, *unit, vitals.get(vital).bins().map(|bin| (bin.time, bin.mean())))?;
    }
    let pauses = vitals.get(&Vital::Pauses).bins().map(|bin| Slice {
        notes: vec![("pauses", bin.count.to_string())],
        ..Slice::new("stopped".to_owned(), bin.time..bin.time.saturating_add((bin.sum * 1e9) as i64))
    });
    writer.overlapping(track, "GC pauses", pauses.collect())?;

    let mut threads = BTreeMap::<_, OfAThread<'_>>::new();
    for it @ (_, activity, _) in activities.all().filter(|it| !code[it.1.stack].is_the_recorders) {
        let thread = &activities.stacks.threads[activity.thread];
        let own = threads.entry(thread.id).or_default();
        (own.name, own.system_id) =
            (&thread.name, own.system_id.max(if thread.is_virtual { 0 } else { thread.system_id }));
        own.activities.push(it);
    }
    for request in &process.requests {
        threads
            .entry(Some(request.thread.0))
            .or_insert(OfAThread { name: &request.thread.1, ..OfAThread::default() })
            .requests
            .push(request);
    }
    let mut classifier = Classifier::new(&activities.stacks, code);
    for thread in threads.into_values() {
        let stretches = stretches::of(&thread.activities, &mut classifier);
        if stretches.is_empty() && thread.requests.is_empty() {
            continue;
        }
        let track = writer.thread(thread.system_id, thread.name)?;
        stretches.iter().try_for_each(|stretch| writer.slice(track, slice_of(process, stretch)))?;
        let samples = thread.activities.iter().filter(|it| it.0 == Some(Kind::Cpu));
        samples.into_iter().try_for_each(|(_, it, _)| writer.sample(it.time, it.stack))?;
        let requests = thread.requests.iter().map(|it| Slice::new(it.route.clone(), it.span.clone()));
        writer.overlapping(track, "Requests", requests.collect())?;
    }
    Ok(())
}

fn slice_of(Process { activities, code, .. }: &Process, Stretch { state, activity, span }: &Stretch<'_>) -> Slice {
    let (frames, threads) = (&activities.stacks.frames, &activities.stacks.threads);
    let name_of = |thread: ThreadId| threads[thread].name.to_string();
    let notes = [
        ("site", code[activity.stack].own.first().map(|&frame| frames[frame].name.to_string())),
        ("subject", activity.subject.map(|frame| frames[frame].name.to_string())),
        ("owner", activity.owner.map(name_of)),
    ];
    let notes = notes.into_iter().filter_map(|(name, text)| Some((name, text?))).collect();
    Slice { notes, stack: Some(activity.stack), ..Slice::new(state.to_string(), span.clone()) }
}
