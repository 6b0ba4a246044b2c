//! The page of a report, with figures that are made up so that they are exact.

use std::path::Path;
use std::process::Command;

use super::Target;
use super::timeline::{
    Chart, Group, Lanes, Line, Mark, PARTS_OF_A_SLOT, Scale, TimedProfile, TimedSample, Timeline, Whose, write_page,
};
use crate::ids::Interner;
use crate::jvm::stacks::{Frame, FrameId, Origin};
use crate::model::accounts::State;
use crate::model::activity::Unit;
use crate::output::document::Document;

const HOSTILE: &str = "a.B.</script><img src=x onerror=alert(1)>&to=1#@@data@@";
const SLOTS: usize = 100;
const WORKERS: usize = 5000;
const FAULT: std::ops::Range<usize> = 40..60;
const MILLISECOND: u64 = 1_000_000;

fn mark(title: &str, window: Option<std::ops::Range<f64>>, graph: Option<&&str>, frame: &str) -> Mark {
    let mut body = Document::default();
    body.sentence(HOSTILE);
    let (frame, graph) = (graph.map(|_| frame.to_owned()), graph.map(|&label| label.to_owned()));
    Mark {
        is_problem: window.is_some(),
        kind: "cpu",
        title: title.to_owned(),
        body,
        episodes: window.iter().cloned().collect(),
        target: Target { graph, chart: None, window, frame },
    }
}

/// 100 seconds, in which `a.App.audit` runs from the 40th to the 60th, and all workers wait for its lock.
fn page(labels: &[&str]) -> Vec<u8> {
    let mut frames = Interner::<FrameId, Frame>::default();
    let mut samples = |slots: Vec<usize>, stack: &[&str], value| {
        let origin = |name: &str| if name.contains('.') { Origin::Method } else { Origin::Label };
        let frame = |name: &&str| frames.intern(Frame { origin: origin(name), ..Frame::label(name) });
        let stack = Vec::from_iter(stack.iter().map(frame));
        Vec::from_iter(slots.into_iter().map(|slot| TimedSample {
            frames: stack.clone(),
            time: [slot * PARTS_OF_A_SLOT; 2],
            value,
            whose: Whose::default(),
        }))
    };
    let cpu = [
        samples((0..SLOTS).collect(), &["a.App.main", "a.App.serve"], 100 * MILLISECOND),
        samples(FAULT.collect(), &["a.App.main", "a.App.audit", "lib.Hash.mix"], 400 * MILLISECOND),
        samples(vec![FAULT.start], &["a.App.main", "a.App.once"], 500 * MILLISECOND),
    ];
    let allocation = samples((70..80).collect(), &["a.App.main", HOSTILE, "byte[]"], 1024);
    let mut threads = Vec::new();
    let mut spends = |thread, slots: std::ops::Range<usize>, state, stack: &[&str]| {
        let whose =
            Whose { thread: Some(thread), state: Some(state), owner: (state == State::Lock).then_some(0), route: None };
        let (time, value) =
            ([slots.start, slots.end].map(|it| it * PARTS_OF_A_SLOT), slots.len() as u64 * 1000 * MILLISECOND);
        threads.extend(samples(vec![0], stack, value).into_iter().map(|it| TimedSample { time, whose, ..it }));
    };
    spends(0, FAULT, State::Running, &["a.App.main", "a.App.audit"]);
    for thread in 1..=WORKERS {
        spends(thread, 0..FAULT.start, State::Idle, &["lib.Pool.take"]);
        spends(thread, FAULT, State::Lock, &["lib.Pool.run", "a.App.book", "Ledger"]);
    }
    let profiles = [
        (Unit::Nanoseconds, cpu.into_iter().flatten().collect()),
        (Unit::Bytes, allocation),
        (Unit::Nanoseconds, threads),
    ];
    let profile = |((unit, samples), label): (_, &&str)| TimedProfile {
        accuracy: Default::default(),
        label: (*label).to_owned(),
        note: HOSTILE.into(),
        unit,
        samples,
    };
    let line = |label: &str, value: fn(usize) -> Option<f64>| Line {
        label: label.into(),
        values: (0..SLOTS).map(value).collect(),
    };
    let load = vec![line("used", |slot| Some(if FAULT.contains(&slot) { 0.5 } else { 0.1 })), line(HOSTILE, |_| None)];
    let heap = vec![line("heap", |slot| (slot % 30 == 0).then_some(2048.0))];
    let timeline = Timeline {
        start: 0,
        step: 1.0,
        length: SLOTS as f64,
        charts: vec![
            Chart { label: "CPU".into(), scale: Scale::Fraction, lines: load },
            Chart { label: "Heap".into(), scale: Scale::Bytes, lines: heap },
        ],
        pauses: (0..SLOTS).map(|slot| (slot == 90).then_some(1.0)).collect(),
        lanes: Lanes {
            groups: vec![
                Group { name: HOSTILE.into(), size: 1, alive: 1.0 },
                Group { name: "worker-*".into(), size: WORKERS, alive: WORKERS as f64 },
            ],
            threads: [HOSTILE.into()].into_iter().chain((1..=WORKERS).map(|it| format!("worker-{it}"))).collect(),
            routes: Vec::new(),
        },
        marks: vec![
            mark("An audit took the CPU", Some(40.0..60.0), labels.first(), "a.App.audit"),
            mark(HOSTILE, Some(70.0..80.0), labels.get(1), HOSTILE),
            mark("Nothing to show", None, None, "a.App.main"),
        ],
        frames: frames.values(),
        is_application: &|frame| frame.name.starts_with("a."),
        profiles: profiles.into_iter().zip(labels).map(profile).collect(),
    };
    let mut page = Vec::new();
    write_page(HOSTILE, &Document::default(), timeline, [&Document::default(); 2], &mut page).unwrap();
    page
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_report_follows_its_range_and_its_links() {
    let python = jfrkit_fixtures::tool("python/bin/python");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("report.html"), page(&["CPU", "Allocation", "Thread time"])).unwrap();
    std::fs::write(folder.path().join("bare.html"), page(&[])).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser/report.py");
    let output = Command::new(python).arg(script).arg(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
