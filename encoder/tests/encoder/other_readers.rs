//! What Grafana's parser, async-profiler's converter and Mission Control need. They were run by hand, and these are the properties that
//! they turned out to depend on.

use jfrkit_decoder::{Chunk, Primitive};
use jfrkit_encoder::{Context, Event, Recorder, ValueType, Writer};

use crate::every_type::{optionals, scalars};
use crate::process::{alone, dumped};
use crate::support::{START, chunks, read, written};

#[derive(Event)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct Bare;

#[track_caller]
fn assert_declares_what_grafana_expects(chunk: &Chunk) {
    let java = "boolean short int long float java.lang.String java.lang.Class java.lang.Thread".split(' ');
    let jdk = "ClassLoader FrameType Method Package StackFrame StackTrace Symbol ThreadState".split(' ');
    for name in java.map(str::to_owned).chain(jdk.map(|name| format!("jdk.types.{name}"))) {
        assert_eq!(chunk.schema().types().iter().filter(|ty| ty.name() == name).count(), 1, "{name}");
    }
}

#[test]
fn every_chunk_declares_the_standard_types_once() {
    let files = [written::<Bare>(&[]), written(&[Bare]), written(&scalars())];
    chunks(&files.concat()).iter().for_each(assert_declares_what_grafana_expects);
    alone(|folder| {
        let recorder = Recorder::builder().start(folder.join("a.jfr")).unwrap();
        chunks(&dumped(&recorder)).iter().for_each(assert_declares_what_grafana_expects);
    });
}

#[test]
fn a_later_chunk_may_give_a_standard_name_to_a_type_of_its_own() {
    #[derive(Debug, PartialEq, ValueType)]
    #[jfr(name = "jdk.types.ThreadState")]
    struct State {
        code: i32,
    }
    #[derive(Debug, PartialEq, Event)]
    struct Sample {
        state: State,
    }
    let (mut writer, sample) = (Writer::new(Vec::new()).max_chunk_size(1), Sample { state: State { code: 3 } });
    writer.write(&Bare, Context::at_unix_nanos(START)).unwrap();
    writer.write(&sample, Context::at_unix_nanos(START)).unwrap();
    assert_eq!(read::<Sample>(&writer.finish().unwrap()), [sample]);
}

/// The first two step over a pool that they do not know, but only if it holds strings, varints and booleans. The converter also
/// takes a type for text if it is marked as simple in the usual spelling.
#[test]
fn optional_numbers_need_only_pools_that_others_can_skip() {
    let chunk = chunks(&written(&optionals())).remove(0);
    let boxes = Vec::from_iter(chunk.schema().types().iter().filter(|ty| ty.is_box()));
    assert!(boxes.len() >= 4);
    for ty in boxes {
        let held = chunk.schema().type_of(&ty.fields()[0]).primitive();
        assert!(matches!(held, Some(Primitive::Long | Primitive::Boolean)), "{}", ty.name());
    }
    assert!(chunk.bytes().windows(4).any(|text| text == b"TRUE"));
}

/// Mission Control refuses the whole file for a unit on any other field.
#[test]
fn only_numbers_have_units() {
    let chunk = chunks(&written(&optionals())).remove(0);
    let with_units = chunk.schema().types().iter().flat_map(|ty| ty.fields()).filter(|field| field.unit().is_some());
    let names = Vec::from_iter(with_units.map(|field| field.type_name()));
    assert_eq!(names, ["long"; 6]);
}
