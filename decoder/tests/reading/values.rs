use std::time::{Duration, SystemTime};

use jfrkit_decoder::{FieldPath, Recording, Value};
use jfrkit_fixtures::{ChunkBuilder, Payload};

use crate::{fixture, only_chunk};

#[test]
fn numbers_have_the_values_that_java_wrote() {
    let chunk = only_chunk(fixture("values-jdk25.jfr"));
    let events: Vec<_> = chunk.events_named("values.Numbers").map(Result::unwrap).collect();
    let signed = ["b", "s", "i", "l"].map(|name| events[2].get(name).unwrap().as_i64().unwrap());
    let unsigned =
        ["Byte", "Short", "Int", "Long"].map(|name| events[2].get(&format!("unsigned{name}")).unwrap().as_u64());
    assert_eq!((signed, unsigned), ([-1; 4], [255, 65_535, u32::MAX.into(), u64::MAX].map(Some)));
    assert_eq!(events[8].get("l").unwrap().as_i64(), Some(i64::MIN));
    assert!(matches!(events[3].get("f"), Some(Value::Float(0.12345))));
    assert!(matches!(events[3].get("c"), Some(Value::Char(0xe9))));
}

#[test]
fn times_are_instants_and_durations() {
    let chunk = only_chunk(fixture("values-jdk25.jfr"));
    let events: Vec<_> = chunk.events_named("values.Units").map(Result::unwrap).collect();
    let span = |index: usize| events[index].get("millis").unwrap().as_timespan().unwrap();
    let durations = [3, 2, 7, 8].map(|index| span(index).to_duration());
    assert_eq!(durations, [Some(Duration::from_millis(1536)), None, Some(Duration::MAX), None]);
    assert_eq!([2, 7, 8].map(|index| span(index).nanos()), [Some(-1_000_000), None, None]);
    let at = |index: usize| events[index].get("at").unwrap().as_timestamp().unwrap().to_system_time();
    assert_eq!([at(5), at(8)], [Some(SystemTime::UNIX_EPOCH + Duration::from_millis(1_700_000_000_120)), None]);
    assert_eq!(chunk.utc_offset_seconds(), 19_800);
}

#[test]
fn one_path_follows_the_schema_of_each_chunk() {
    let other = ChunkBuilder::new().event_type("shop.Request", &["_dd.tag: String", "bytes: short"]).event(
        "shop.Request",
        1,
        Payload::new().text("x").int(7),
    );
    let joined = [fixture("shop-jdk11.jfr"), other.build(), fixture("shop-jdk25.jfr")].concat();
    let [mut bytes, mut thread, mut tag] = ["bytes", "eventThread.javaName", "_dd.tag"].map(FieldPath::new);
    let (mut total, mut on_main, mut tagged) = (0, 0, 0);
    for chunk in Recording::from_bytes(joined).chunks() {
        for event in chunk.unwrap().events_named("shop.Request").map(Result::unwrap) {
            total += bytes.get(event).unwrap().as_i64().unwrap();
            on_main += usize::from(thread.get(event).and_then(|name| name.as_str()).is_some_and(|name| name == "main"));
            tagged += usize::from(tag.get(event).is_some());
        }
    }
    assert_eq!((total, on_main, tagged), (380_007, 40, 1));
}

#[test]
fn a_null_on_the_way_differs_from_a_field_that_does_not_exist() {
    let chunk = only_chunk(fixture("values-jdk25.jfr"));
    let event = chunk.events_named("values.Text").next().unwrap().unwrap();
    for (path, null) in
        [("type.name", Some(true)), ("type.nome", None), ("text.length", None), ("stackTrace.frames.method", None)]
    {
        assert_eq!(event.get(path).map(|value| value.is_null()), null, "{path}");
        assert_eq!(FieldPath::new(path).get(event).map(|value| value.is_null()), null, "{path}");
    }
}

#[test]
fn of_duplicate_keys_the_oldest_checkpoint_and_its_last_entry_win() {
    let entry = |key, text| (key, Payload::new().text(text));
    // Keys that lie close together are indexed in another way than those that lie far apart.
    for other_key in [1, 1 << 40] {
        let builder = ChunkBuilder::new()
            .event_type("t.E", &["text: String*"])
            .constants("String", [entry(0, "first"), entry(other_key, "other"), entry(0, "second")])
            .constants("String", [entry(0, "third")])
            .event("t.E", 1, Payload::new().int(0));
        let chunk = only_chunk(builder.build());
        assert_eq!(chunk.events().next().unwrap().unwrap().get("text").unwrap().as_str().unwrap(), "second");
    }
}

#[test]
fn keys_between_and_beside_those_of_a_pool_are_null() {
    for keys in [[5, 7, 8], [5, 700, 1 << 40], [u64::MAX - 3, u64::MAX - 1, u64::MAX], [0, 2, u64::MAX]] {
        let entries = keys.map(|key| (key as i64, Payload::new().text(&key.to_string())));
        let asked = Vec::from_iter(keys.iter().flat_map(|&key| [key.wrapping_sub(1), key, key.wrapping_add(1)]));
        let builder = ChunkBuilder::new().event_type("t.E", &["text: String*"]).constants("String", entries);
        let builder = asked.iter().fold(builder, |it, &key| it.event("t.E", 1, Payload::new().int(key as i64)));
        let chunk = only_chunk(builder.build());
        let found = chunk.events().map(|event| event.unwrap().get("text").unwrap().as_str().map(String::from));
        let expected = asked.iter().map(|key| keys.contains(key).then(|| key.to_string()));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    }
}

#[test]
fn fields_after_arrays_and_structs_are_found() {
    let builder = ChunkBuilder::new()
        .value_type("Pair", &["flag: boolean", "names: String[]"])
        .event_type("t.E", &["pairs: Pair[]", "pair: Pair", "raw: byte[]", "last: int"])
        .event("t.E", 1, Payload::new().int(2).bytes(&[1, 1]).text("a").bytes(&[0, 0, 1, 1, 0, 2, 0x80, 0xff]).int(-5));
    let chunk = only_chunk(builder.build());
    let event = chunk.events().next().unwrap().unwrap();
    let expected = serde_json::json!({
        "startTime": 1_700_000_000_000_000_001i64,
        "pairs": [{"flag": true, "names": ["a"]}, {"flag": false, "names": []}],
        "pair": {"flag": true, "names": [null]},
        "raw": [-128, -1],
        "last": -5,
    });
    assert_eq!(serde_json::to_value(event).unwrap(), expected);
    assert_eq!(FieldPath::new("last").get(event).unwrap().as_i64(), Some(-5));
}
