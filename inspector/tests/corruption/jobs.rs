//! Runs every kind of job on any bytes. The fuzzer uses this too. A job may fail, but never panic.

use std::io::sink;

use jfrkit::decoder::Recording;
use jfrkit::metadata::Metadata;
use jfrkit::rewrite::{self, Scrub};
use jfrkit::{Filter, Input, Print, Query, Snapshot, Structure, Summary, locks, profile, report, table, view};

fn input(bytes: &[u8]) -> Input {
    Input::new(Recording::from_bytes(bytes.to_vec())).jobs(1)
}

/// The number of events, after checking that the recording reads without a loss.
pub(crate) fn whole_events(written: &[u8]) -> u64 {
    let count = |chunk: jfrkit::decoder::Chunk| chunk.events().map(|event| event.map(|_| 1).unwrap()).sum::<u64>();
    Recording::from_bytes(written.to_vec()).chunks().map(|chunk| count(chunk.unwrap())).sum()
}

pub(crate) fn read_in_every_way(bytes: &[u8]) {
    let input = || input(bytes);
    for print in [Print::json(), Print::xml(), Print::text()] {
        let _ = print.write(&mut input(), sink());
    }
    let _ = Summary::read(&mut input()).and_then(|summary| summary.write_text(sink()));
    let _ = Structure::read(&mut input()).and_then(|structure| structure.write_text(sink()));
    let _ = Metadata::read(&mut input())
        .map(|all| (all.write_text(sink()), all.write_toml(sink()), all.write_sizes(sink())));
    let _ = Snapshot::new().take(&mut input());
    let _ = table::Export::new().write_json_lines(&mut input(), sink());
    let _ = profile::Export::new(profile::Format::Collapsed).write(&mut input(), sink());
    for kind in [profile::Kind::Wait, profile::Kind::Live, profile::Kind::Events] {
        let _ =
            profile::Export::new(profile::Format::Collapsed).kind(kind).fold_inlined(true).write(&mut input(), sink());
    }
    let _ = Query::new("*").top(3).write(&mut input(), sink());
    let _ = Query::new("*")
        .by("site, during.thread")
        .show("rate, p99(duration)")
        .and_then(|query| query.every("1h")?.write(&mut input().filter(Filter::new().during("*")?), sink()));
    let _ = locks::Report::read(&mut input()).and_then(|report| report.write_text(sink()));
    let _ = report::Report::read(&mut input())
        .map(|found| [report::Format::Text, report::Format::Html].map(|format| found.write(format, sink())));
    for name in ["hot-methods", "all-events"] {
        let _ = view::View::new(name).write(&mut input(), sink());
    }
    let _ = rewrite::validate(&mut input());
}

/// Whatever comes in, what is written must be whole.
pub(crate) fn rewrite_in_every_way(bytes: &[u8]) {
    let check = |write: &dyn Fn(&mut Vec<u8>) -> jfrkit::Result<rewrite::Report>| {
        let mut written = Vec::new();
        if let Ok(report) = write(&mut written) {
            assert_eq!(whole_events(&written), report.events());
        }
    };
    check(&|out| rewrite::repair(&mut input(bytes), out));
    check(&|out| rewrite::merge(&mut input(bytes), out));
    check(&|out| rewrite::assemble(&mut input(bytes), out));
    check(&|out| rewrite::assemble(&mut input(bytes).redact(true), out));
    check(&|out| Scrub::new().write(&mut input(bytes), out));
    let mut text = Vec::new();
    if rewrite::dump(&mut input(bytes), &mut text).is_ok() {
        check(&|out| rewrite::encode("dump", &text[..], out));
    }
}
