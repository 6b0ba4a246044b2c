use std::borrow::Cow;
use std::time::Duration;

use jfrkit_decoder::ErrorKind;
use serde::Deserialize;

use crate::{fixture, only_chunk, shop_chunks};

#[test]
fn nested_structs_borrow_from_the_chunk() {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Enter<'a> {
        duration: Duration,
        #[serde(borrow)]
        monitor_class: Named<'a>,
        stack_trace: Stack<'a>,
        not_declared: Option<u8>,
    }
    #[derive(Deserialize)]
    struct Stack<'a> {
        #[serde(borrow)]
        frames: Vec<Frame<'a>>,
    }
    #[derive(Deserialize)]
    struct Frame<'a> {
        #[serde(borrow)]
        method: Named<'a>,
        r#type: FrameType,
    }
    #[derive(Deserialize)]
    struct Named<'a> {
        name: &'a str,
    }
    #[derive(Debug, Deserialize, PartialEq)]
    enum FrameType {
        Interpreted,
    }

    let chunk = only_chunk(shop_chunks().1);
    let enter: Enter<'_> = chunk.events_named("jdk.JavaMonitorEnter").next().unwrap().unwrap().deserialize().unwrap();
    assert_eq!((enter.monitor_class.name, enter.not_declared), ("Shop$Ledger", None));
    assert!(enter.duration > Duration::from_millis(20));
    let top = &enter.stack_trace.frames[0];
    assert_eq!((top.method.name, &top.r#type), ("lambda$main$0", &FrameType::Interpreted));
}

#[test]
fn absent_values_are_none_and_a_mismatch_names_its_field() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Loose<'a> {
        millis: Option<i128>,
        text: Option<Cow<'a, str>>,
    }
    #[derive(Debug, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Wrong {
        #[serde(rename = "eventThread")]
        _thread: Thread,
    }
    #[derive(Debug, Deserialize)]
    struct Thread {
        #[serde(rename = "javaName")]
        _name: u32,
    }

    let chunk = only_chunk(fixture("values-jdk25.jfr"));
    let events: Vec<_> = chunk.events_named("values.Units").map(Result::unwrap).collect();
    assert_eq!(events[2].deserialize::<Loose<'_>>().unwrap(), Loose { millis: Some(-1_000_000), text: None });
    assert_eq!(events[8].deserialize::<Loose<'_>>().unwrap().millis, None);
    let error = events[0].deserialize::<Wrong>().unwrap_err();
    assert_eq!((error.kind(), error.chunk()), (ErrorKind::Mismatch, Some(0)));
    assert!(error.to_string().contains("values.Units.eventThread.javaName: invalid type: string \"main\""), "{error}");
}
