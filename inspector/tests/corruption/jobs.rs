//! Runs every kind of job on any bytes. The fuzzer uses this too. A job may fail, but never panic.

use std::io::sink;

use jfrkit::decoder::Recording;
use jfrkit::metadata::Metadata;
use jfrkit::rewrite::{self, Scrub};
use jfrkit::{
    Filter, Format, Input, Output, Print, Query, Snapshot, Structure, Summary, export, locks, profile, report, view,
};

fn input(bytes: &[u8]) -> Input {
    Input::new(Recording::from_bytes(bytes.to_vec())).jobs(1)
}

fn write_in_every_format<Found: Output>(found: jfrkit::Result<Found>) {
    found.iter().for_each(|found| Found::FORMATS.iter().for_each(|&format| _ = found.write(format, sink())));
}

/// The number of events, after checking that the recording reads without a loss.
pub(crate) fn whole_events(written: &[u8]) -> u64 {
    let count = |chunk: jfrkit::decoder::Chunk| chunk.events().map(|event| event.map(|_| 1).unwrap()).sum::<u64>();
    Recording::from_bytes(written.to_vec()).chunks().map(|chunk| count(chunk.unwrap())).sum()
}

pub(crate) fn read_in_every_way(bytes: &[u8]) {
    let input = || input(bytes);
    for print in [Format::Json, Format::Xml, Format::Text].map(Print::new) {
        let _ = print.write(&mut input(), sink());
    }
    write_in_every_format(Summary::read(&mut input()));
    write_in_every_format(Structure::read(&mut input()));
    write_in_every_format(Metadata::read(&mut input()));
    let _ = Snapshot::new().take(&mut input());
    let _ = export::Export::new().write_json_lines(&mut input(), sink());
    let _ = profile::Export::new(Format::Collapsed).write(&mut input(), sink());
    for kind in [profile::Kind::Wait, profile::Kind::Live, profile::Kind::Events] {
        let _ = profile::Export::new(Format::Collapsed).kind(kind).fold_inlined(true).write(&mut input(), sink());
    }
    let _ = Query::new("*").top(3).write(&mut input(), sink());
    let _ = Query::new("*")
        .by("site, during.thread")
        .show("rate, p99(duration)")
        .and_then(|query| query.every("1h")?.write(&mut input().filter(Filter::new().during("*")?), sink()));
    write_in_every_format(locks::Locks::read(&mut input()));
    write_in_every_format(report::Report::read(&mut input()));
    for name in ["hot-methods", "all-events"] {
        let _ = view::View::new(name).write(&mut input(), sink());
    }
    let _ = rewrite::validate(&mut input());
}

/// Whatever comes in, what is written must be whole.
pub(crate) fn rewrite_in_every_way(bytes: &[u8]) {
    let check = |write: &dyn Fn(&mut Vec<u8>) -> jfrkit::Result<rewrite::Rewritten>| {
        let mut written = Vec::new();
        if let Ok(report) = write(&mut written) {
            assert_eq!(whole_events(&written), report.events);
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
