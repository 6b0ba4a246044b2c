//! The trace for Perfetto, as read with Perfetto's own definitions of its messages.

use jfrkit_fixtures::service::*;
use serde_json::{Value, json};

use crate::support::{Scratch, jfrkit};

/// Gives the seconds of the slices by track and name, the samples by stack, and the last value of each counter.
const READ: &str = r#"
import collections, json, sys
from google.protobuf.unknown_fields import UnknownFieldSet
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

def is_known(message):
    inner = [value for field, value in message.ListFields() if field.message_type]
    inner = [part for value in inner for part in ([value] if hasattr(value, "ListFields") else value)]
    return len(UnknownFieldSet(message)) == 0 and all(map(is_known, inner))

trace = Trace.FromString(open(sys.argv[1], "rb").read())
assert is_known(trace)
tracks, begun, ends, counters, threads = {}, {}, {}, {}, set()
seconds, samples = collections.Counter(), collections.Counter()
for packet in trace.packet:
    event, track = packet.track_event, packet.track_descriptor
    if packet.HasField("interned_data"):
        names = {name.iid: name.str.decode() for name in packet.interned_data.function_names}
        frames = {frame.iid: names[frame.function_name_id] for frame in packet.interned_data.frames}
        stacks = {it.iid: ";".join(frames[at] for at in it.frame_ids) for it in packet.interned_data.callstacks}
    elif packet.HasField("track_descriptor"):
        assert not track.parent_uuid or track.parent_uuid in tracks
        tracks[track.uuid] = track.name or ("thread" if track.HasField("thread") else "process")
        threads.add((track.thread.pid, track.thread.tid))
    elif packet.HasField("perf_sample"):
        assert (packet.perf_sample.pid, packet.perf_sample.tid) in threads
        samples[stacks[packet.perf_sample.callstack_iid]] += 1
    elif event.type == TrackEvent.TYPE_COUNTER:
        counters[tracks[event.track_uuid]] = event.double_counter_value
    elif event.type == TrackEvent.TYPE_SLICE_BEGIN:
        assert event.track_uuid not in begun and packet.timestamp >= ends.get(event.track_uuid, 0)
        begun[event.track_uuid] = packet
    else:
        begin, ends[event.track_uuid] = begun.pop(event.track_uuid), packet.timestamp
        notes = [note.string_value for note in begin.track_event.debug_annotations]
        seconds[" ".join([tracks[event.track_uuid], begin.track_event.name, *notes])] += packet.timestamp - begin.timestamp
assert not begun
print(json.dumps({"seconds": {key: nanos / 1e9 for key, nanos in seconds.items()}, "samples": samples, "counters": counters}))
"#;

fn read(recording: &std::path::Path) -> Value {
    let scratch = Scratch::new();
    jfrkit!("convert", "-o", scratch.path("out.pftrace"), recording).ok();
    let mut python = std::process::Command::new(jfrkit_fixtures::tool("python/bin/python"));
    let output = python.args(["-c", READ]).arg(scratch.path("out.pftrace")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_trace_has_states_requests_samples_and_counters() {
    let (scratch, running) = (Scratch::new(), format!("{REQUEST};shop.Cart.sum"));
    let recording = service(|second| {
        let second = second.reads("jdk.JavaThreadStatistics", &[("activeCount", 17)]);
        match second.is_faulty() {
            true => second.reads_a_socket(1, &format!("{REQUEST};shop.Bank.pay")),
            false => second.runs(4, &running).waits("shop.Request", 3, "", &["route: String"], |it| it.text("/cart/7")),
        }
    });
    let seen = read(&scratch.file("in.jfr", recording));
    assert_eq!(seen["seconds"]["thread io shop.Bank.pay bank:443"], 8.0, "{seen}");
    assert_eq!(seen["seconds"]["Requests /cart/*"], 48.0, "{seen}");
    assert_eq!((&seen["samples"][running], &seen["counters"]["Threads"]), (&json!(64), &json!(17.0)), "{seen}");

    let real = read(&jfrkit_fixtures::recording("shop-jdk25.jfr"));
    assert!(real["seconds"].as_object().unwrap().keys().any(|key| key.starts_with("thread lock ")), "{real}");
}
