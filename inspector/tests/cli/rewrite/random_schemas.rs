//! Random schemas with wrappers and structs, inline and pooled, under random type ids. The real JDKs are the judges.

use jfrkit_fixtures::{ChunkBuilder, Payload, jdk};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{events_in, printed};
use crate::support::{Scratch, jfrkit, run};

const PRIMITIVES: [&str; 4] = ["String", "int", "long", "boolean"];

/// A field's type: a primitive, or by its number one of the types before it.
#[derive(Clone, Copy)]
enum Of {
    Primitive(&'static str),
    Inline(usize),
    Pooled(usize),
}

struct Random {
    rng: TestRng,
    /// The fields of each type, and whether each is an array.
    types: Vec<Vec<(Of, bool)>>,
}

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.rng.next_u32() as usize % limit
    }

    fn wraps_a_struct(&self, index: usize) -> bool {
        matches!(self.types[index][..], [(Of::Inline(inner) | Of::Pooled(inner), _)] if self.types[inner].len() > 1 || self.wraps_a_struct(inner))
    }

    fn fields(&mut self, count: usize, allows_arrays: bool) -> Vec<String> {
        let field = |_| {
            let of = match (self.below(4), self.types.len()) {
                (0, _) | (_, 0) => Of::Primitive(PRIMITIVES[self.below(PRIMITIVES.len())]),
                (1, earlier) => match self.below(earlier) {
                    // The JDK shows a pooled wrapper around a struct as a Java array, whatever the ids.
                    index if self.wraps_a_struct(index) => Of::Inline(index),
                    index => Of::Pooled(index),
                },
                (_, earlier) => Of::Inline(self.below(earlier)),
            };
            (of, allows_arrays && !matches!(of, Of::Pooled(_)) && self.below(5) == 0)
        };
        let fields = Vec::from_iter((0..count).map(field));
        let spelled = fields.iter().enumerate().map(|(number, &(of, is_array))| {
            let ty = match of {
                Of::Primitive(name) => name.to_owned(),
                Of::Inline(index) => format!("t.T{index}"),
                Of::Pooled(index) => format!("t.T{index}*"),
            };
            format!("f{number}: {ty}{}", if is_array { "[]" } else { "" })
        });
        let spelled = spelled.collect();
        self.types.push(fields);
        spelled
    }

    fn value(&mut self, index: usize, mut payload: Payload) -> Payload {
        for (of, is_array) in self.types[index].clone() {
            let count = if is_array { self.below(3) } else { 1 };
            payload = if is_array { payload.int(count as i64) } else { payload };
            for _ in 0..count {
                payload = match of {
                    Of::Primitive("String") => payload.text(&format!("text {}", self.below(100))),
                    Of::Primitive(_) => payload.int(self.below(2) as i64),
                    Of::Pooled(_) => payload.int(1),
                    Of::Inline(inner) => self.value(inner, payload),
                };
            }
        }
        payload
    }
}

fn random_chunk(seed: u8) -> Vec<u8> {
    let mut random = Random { rng: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]), types: Vec::new() };
    let (mut chunk, value_types) = (ChunkBuilder::new(), 2 + random.below(6));
    for index in 0..value_types {
        // Ids are given in turn, so these move the ones after them.
        for filler in 0..random.below(12) {
            chunk = chunk.value_type(&format!("t.Filler{index}x{filler}"), &["a: int", "b: int"]);
        }
        let (name, count) = (format!("t.T{index}"), 1 + random.below(2) * random.below(3));
        let fields = random.fields(count, count > 1);
        chunk = if count == 1 { chunk.simple_type(&name, &fields[0]) } else { chunk.value_type(&name, &fields) };
    }
    let fields = random.fields(4, true);
    chunk = chunk.event_type("t.E", &Vec::from_iter(fields.iter().map(String::as_str)));
    // The JDK knows only the pools that a field refers to.
    for index in 0..value_types {
        if random.types.iter().flatten().any(|field| matches!(field.0, Of::Pooled(pool) if pool == index)) {
            chunk = chunk.constants(&format!("t.T{index}"), [(1, random.value(index, Payload::new()))]);
        }
    }
    chunk.event("t.E", 1, random.value(value_types, Payload::new())).build()
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn every_jdk_reads_random_schemas_once_they_are_rewritten() {
    let scratch = Scratch::new();
    let input = scratch.file("in.jfr", (0..=255).flat_map(random_chunk).collect::<Vec<_>>());
    let expected = events_in(&printed(&input));
    assert_eq!(expected.len(), 256);
    for command in ["merge", "scrub"] {
        let out = scratch.path(&format!("{command}.jfr"));
        jfrkit!(command, input, "-o", out).ok();
        assert!(events_in(&printed(&out)) == expected);
        assert!(!jfrkit!("validate", out).ok().contains("stored inline"));
        for (version, jdk) in [11, 17, 25].into_iter().map(|version| (version, jdk(version))) {
            let read = events_in(&jdk.jfr(&["print", "--json"], &out));
            assert_eq!(read.len(), expected.len());
            for (seed, (read, expected)) in read.iter().zip(&expected).enumerate() {
                assert_eq!(read, expected, "JDK {version}, {command}, seed {seed}");
            }
        }
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn validate_finds_a_fault_in_just_the_schemas_that_the_jdk_refuses() {
    let jdk = jdk(25);
    let (scratch, mut refused) = (Scratch::new(), 0);
    for seed in 0..16 {
        let file = scratch.file("in.jfr", random_chunk(seed));
        let output =
            jdk.command("jfr").args(["-J-XX:TieredStopAtLevel=1", "print", "--json"]).arg(file).output().unwrap();
        let fails =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("Unknown primitive type");
        let found = run(&["validate", "-"], &random_chunk(seed));
        assert_eq!((found.code == 1, found.stdout.contains("takes it for a primitive")), (fails, fails), "seed {seed}");
        refused += u32::from(fails);
    }
    assert!((1..16).contains(&refused), "{refused}");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn an_array_of_wrappers_around_arrays_becomes_one_of_structs() {
    let chunk = ChunkBuilder::new().simple_type("t.Row", "cells: int[]").event_type("t.E", &["rows: t.Row[]"]);
    let scratch = Scratch::new();
    let (input, out) = (
        scratch.file("in.jfr", chunk.event("t.E", 1, Payload::new().bytes(&[1, 2, 7, 8])).build()),
        scratch.path("o.jfr"),
    );
    jfrkit!("merge", input, "-o", out).ok();
    let jdk = jdk(25);
    assert_eq!(
        events_in(&jdk.jfr(&["print", "--json"], &out))[0]["values"]["rows"],
        serde_json::json!([{"cells": [7, 8]}])
    );
}
