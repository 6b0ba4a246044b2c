//! Writes small inputs for each target to start from, into `corpus/`.

use std::error::Error;
use std::fs;

use jfrkit::Input;
use jfrkit::decoder::Recording;
use jfrkit_fixtures::{ChunkBuilder, Payload, legacy_recording, recording};

const XML: &str = r#"<Metadata>
  <Event name="Pause" category="JVM, GC" label="Pause" thread="true" stackTrace="true" period="everyChunk">
    <Field type="ulong" contentType="bytes" name="size" label="Size" relation="GcId" />
    <Field type="Space" struct="true" array="true" name="spaces" label="Spaces" />
  </Event>
  <Type name="Space"><Field type="string" name="name" label="Name" /></Type>
  <Relation name="GcId" />
  <XmlType name="ulong" javaType="long" unsigned="true" />
  <XmlType name="string" javaType="java.lang.String" />
  <XmlContentType name="bytes" annotation="jdk.jfr.DataAmount(BYTES)" />
</Metadata>"#;

const JSON_DUMP: &str = r#"{"threadDump": {"processId": "7", "time": "2026-03-01T12:00:00Z", "threadContainers": [{"threads": [
{"tid": "3", "name": "a", "virtual": true, "state": "BLOCKED", "blockedOn": "shop.Stock@1f", "stack": ["shop.Stock.take(Stock.java:9)"],
 "monitorsOwned": [{"depth": 0, "locks": ["shop.Cart@2e"]}]},
{"tid": 4, "name": "b", "state": "WAITING", "parkBlocker": {"object": "shop.Lock@3d", "owner": "3"}, "stack": []}]}]}}"#;
const QUERY: &str = "duration >= 0 ms and thread = main\ncount,p99(duration)\nthread,site\ncount\n1h\n-5 s\n*";
const SECRETS: &str = "-Ddb.password=\"a b\" --token c\0jdbc:h2://user:pw@db.example:5/x?key=%41\0{\"secret\": \"x\"}\0\
                       Authorization: Basic YTpi\0/home/user [fd00::1]:80 192.0.2.1 a@b.example <password>p</password>";
const NAMES: &str = "a.B$$Lambda$53/0x00007f86.run pool-1-thread-2 /items/12?id=3 Login { password: \"x\" }";
const CRITERION: &str = "{\"iters\": [1, 2, 3], \"times\": [10, 21, 29]}\0{\"iters\": [1, 2], \"times\": [30, 62]}";

/// A file of a JVM's counters that has one.
fn counters() -> Vec<u8> {
    let (name, value) = (b"java.rt.vmArgs\0\0", b"-XX:+UseG1GC\0");
    let entry = [(20 + name.len() + value.len()) as u32, 20, 1, 0, 20 + name.len() as u32].map(u32::to_ne_bytes);
    [&[0xca, 0xfe, 0xc0, 0xc0][..], &[0; 20], &28_u32.to_ne_bytes(), entry.as_flattened(), name, value].concat()
}

fn main() -> Result<(), Box<dyn Error>> {
    let legacy = legacy_recording();
    let (mut modern, mut dump) = (Vec::new(), Vec::new());
    jfrkit::rewrite::merge(&mut Input::new(Recording::from_bytes(legacy.clone())), &mut modern)?;
    let nested = ChunkBuilder::new()
        .value_type("Node", &["next: Node*", "key: String", "value: String", "sizes: long[]"])
        .event_type(
            "t.E",
            &["duration: long @Timespan(TICKS)", "node: Node*", "inline: Node", "share: float @Percentage"],
        )
        .constants("Node", [(1, Payload::new().int(1).text("password").bytes(&[2, 1, 1, 5]))])
        .constants("String", [(1, Payload::new().text("token=abcd"))])
        .event("t.E", 1, Payload::new().int(2).int(1).int(1).bytes(&[4, 1, 65, 5, 1, 233, 0, 63, 0, 0, 0]))
        .build();
    jfrkit::rewrite::dump(&mut Input::new(Recording::from_bytes(nested.clone())), &mut dump)?;
    let metadata = u64::from_be_bytes(legacy[8..16].try_into()?) as usize;
    let framed = [&(metadata as u16 - 16).to_be_bytes(), &legacy[16..metadata], &legacy[metadata + 8..]].concat();
    let mut thread_dumps = vec![JSON_DUMP.into()];
    for chunk in Recording::open(recording("stuck-jdk25.jfr"))?.chunks() {
        let chunk = chunk?;
        let texts = chunk.events_named("jdk.ThreadDump").flatten().filter_map(|event| event.get("result")?.as_str());
        thread_dumps.extend(texts.map(|text| text.as_bytes().to_vec()));
    }
    let jmh_output = [b"#\n", &fs::read(recording("jmh/output.txt"))?[..3000]].concat();
    let recordings = vec![nested.repeat(2), nested, modern, legacy];
    let seeds = [
        ("jobs", [recordings.clone(), vec![fs::read(recording("../written/writer-0.1.jfr"))?]].concat()),
        ("decoder", recordings),
        ("query", vec![QUERY.into(), "site ~ *Till* or not thread in (a, 'b c')\nrate,sum(duration)".into()]),
        ("environment", vec!["a.jfr,sampling=200/s,heap=512k,maxage=1m 30s,signal=USR2,a.B#period=everyChunk".into()]),
        ("redact", vec![SECRETS.into()]),
        ("names", vec![NAMES.into(), counters()]),
        ("scores", vec![CRITERION.into(), fs::read(recording("jmh/base/jmh-result.json"))?, jmh_output]),
        ("legacy", vec![framed]),
        ("metadata", vec![XML.into(), include_bytes!("../encoder/examples/shop.toml").into()]),
        ("thread_dump", thread_dumps),
        ("encode", vec![dump, fs::read(recording("order-v1.jsonl"))?]),
    ];
    for (target, inputs) in seeds {
        let folder = format!("{}/corpus/{target}", env!("CARGO_MANIFEST_DIR"));
        fs::create_dir_all(&folder)?;
        inputs
            .iter()
            .enumerate()
            .try_for_each(|(number, input)| fs::write(format!("{folder}/seed-{number}"), input))?;
    }
    Ok(())
}
