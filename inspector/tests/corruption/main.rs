//! Seeded truncations and corruptions of the fixtures. It is a program of its own, so that its peak memory is its own.

mod jobs;

use jfrkit::Input;
use jfrkit::decoder::Recording;
use jfrkit_fixtures::{legacy_recording, recording};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[derive(Clone, Debug)]
enum Damage {
    Cut,
    Overwrite(Vec<u8>),
    Insert(Vec<u8>),
    Remove(usize),
}

fn damage() -> impl Strategy<Value = Damage> {
    let bytes = || {
        let extreme = prop::sample::select(vec![vec![0], vec![0xff; 9], vec![0x80; 9], vec![0xff, 0xff, 0xff, 0x7f]]);
        prop_oneof![extreme, prop::collection::vec(any::<u8>(), 1..3)]
    };
    prop_oneof![
        1 => Just(Damage::Cut),
        6 => bytes().prop_map(Damage::Overwrite),
        1 => bytes().prop_map(Damage::Insert),
        1 => (1..50usize).prop_map(Damage::Remove),
    ]
}

fn damaged(original: &[u8], damages: &[(Index, Damage)]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for (place, damage) in damages {
        let at = place.index(bytes.len() + 1);
        let up_to = |len: usize| at..bytes.len().min(at + len);
        let (range, new) = match damage {
            Damage::Cut => (at..bytes.len(), &[][..]),
            Damage::Overwrite(new) => (up_to(new.len()), &new[..]),
            Damage::Insert(new) => (at..at, &new[..]),
            Damage::Remove(len) => (up_to(*len), &[][..]),
        };
        bytes.splice(range, new.iter().copied());
    }
    bytes
}

/// The fixture with only the types that it uses, so that damage mostly hits events and constants.
fn without_unused_types(name: &str) -> Vec<u8> {
    let (mut text, mut small) = (Vec::new(), Vec::new());
    jfrkit::rewrite::dump(&mut Input::open(recording(name)), &mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    let is_used = |line: &&str| {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        line["superType"] != "jdk.jfr.Event" || text.contains(&format!(r#""event","type":{}"#, line["name"]))
    };
    let kept: Vec<_> = text.lines().filter(is_used).collect();
    let mut whole = Vec::new();
    jfrkit::rewrite::encode(name, kept.join("\n").as_bytes(), &mut whole).unwrap();
    jfrkit::rewrite::merge(&mut Input::new(Recording::from_bytes(whole)), &mut small).unwrap();
    small
}

#[test]
fn no_damage_makes_a_job_panic_or_run_away() {
    let originals = [
        (legacy_recording(), 300),
        (without_unused_types("values-jdk25.jfr"), 60),
        (without_unused_types("stuck-jdk25.jfr"), 40),
        (std::fs::read(recording("shop-jdk25.jfr")).unwrap(), 10),
        (std::fs::read(recording("../written/writer-0.1.jfr")).unwrap(), 100),
    ];
    for (original, cases) in originals {
        let config = Config {
            cases,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            max_shrink_iters: 50,
            ..Config::default()
        };
        let outcome =
            TestRunner::new(config).run(&prop::collection::vec((any::<Index>(), damage()), 1..4), |damages| {
                let bytes = damaged(&original, &damages);
                jobs::read_in_every_way(&bytes);
                jobs::rewrite_in_every_way(&bytes);
                Ok(())
            });
        outcome.unwrap();
    }
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse::<u64>().ok());
        assert!(peak.unwrap() < 256 << 10, "{peak:?} kB were resident");
    }
}
