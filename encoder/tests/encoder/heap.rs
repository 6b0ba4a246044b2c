//! The sampling allocator. The tests' own process has none, so an example is run.

use std::time::SystemTime;

use jfrkit_decoder::Value;
use jfrkit_encoder::{ErrorKind, Event, Recorded, Recorder};
use jfrkit_fixtures::jdk;
use jfrkit_format_spec::jdk::ObjectAllocationSample;

use crate::process::{alone, functions};
use crate::support::{JDKS, chunks, read_file, run_example};

#[derive(Event)]
#[jfr(name = "jfrkit.LiveMemory")]
struct Live {
    weight: u64,
    allocation_time: SystemTime,
}

fn megabytes_in<E>(events: &[Recorded<E>], function: &str, weight: impl Fn(&E) -> u64) -> f64 {
    let inside = events.iter().filter(|it| it.stack_trace.iter().any(|stack| functions(stack).contains(&function)));
    inside.map(|it| weight(&it.event) as f64 / 1e6).sum()
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_heap_profile_example() {
    let (path, _) = run_example("heap_profile", &[]);
    let (samples, live) = (read_file::<Recorded<ObjectAllocationSample>>(&path), read_file::<Recorded<Live>>(&path));
    let allocated = |function| megabytes_in(&samples, function, |sample| sample.weight as u64);
    let kept = |function| megabytes_in(&live, function, |live| live.weight);
    assert!((855.0..945.0).contains(&allocated("churn")), "{}", allocated("churn"));
    assert!((90.0..110.0).contains(&allocated("hoard")), "{}", allocated("hoard"));
    assert_eq!((kept("hoard").round(), kept("churn")), (allocated("hoard").round(), 0.0));
    assert!(live.iter().all(|it| it.event.allocation_time <= it.start_time));
    let ours = |it: &Recorded<Live>| it.stack_trace.iter().any(|stack| functions(stack).contains(&"consider"));
    assert!(!live.iter().any(ours));
    for chunk in chunks(&std::fs::read(&path).unwrap()) {
        let symbols = chunk.schema().type_named("jdk.types.Symbol").unwrap().index() as u32;
        let text = |(key, _)| Value::constant(&chunk, symbols, key).as_str().unwrap();
        assert!(chunk.pools().entries(symbols).map(text).all(|it| !it.is_empty()), "jfrconv refuses an empty symbol");
    }
    for (version, jdk) in JDKS.into_iter().map(|version| (version, jdk(version))) {
        assert!(
            jdk.jfr(&["print", "--stack-depth", "20", "--events", "LiveMemory"], &path)
                .contains("heap_profile.hoard()"),
            "JDK {version}"
        );
    }
}

#[test]
fn the_recorder_does_not_sample_its_own_start_and_stop() {
    // Whether an allocation is sampled is up to chance.
    for _ in 0..4 {
        let samples = read_file::<Recorded<ObjectAllocationSample>>(&run_example("heap_profile", &[]).0);
        let stacks = samples.iter().flat_map(|it| &it.stack_trace).map(|stack| functions(stack));
        assert_eq!(stacks.into_iter().find(|it| it.contains(&"start") || it.contains(&"stop")), None);
    }
}

#[test]
fn sampling_the_heap_without_the_allocator_says_so() {
    alone(|folder| {
        let error = Recorder::builder().heap_sampling(1 << 19).start(folder.join("a.jfr")).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains("#[global_allocator]"));
        assert_eq!(folder.read_dir().unwrap().count(), 0);
    });
}
