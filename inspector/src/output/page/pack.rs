//! Fits a profile with times into a part of a page.
//!
//! Stacks that share few frames make a tree too large to hold whole. Leaving out its thin boxes would spoil the table
//! of methods, and any short range, in which those boxes are wide. So the samples are sampled again, stacks and all.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde::Serialize;

use super::timeline::{PARTS_OF_A_SLOT, TimedSample};
use super::tree::{GAP, Ranking, Tree, count_boxes};
use crate::jvm::stacks::FrameId;
use crate::model::accounts::State;

/// The script goes through all boxes and samples for each new range, which must keep up with the mouse.
const MAX_BOXES: usize = 600_000;
const MAX_SAMPLES: usize = 200_000;
/// Thinning leaves a sample in each slot, so once there are this few it gains little, and stacks are shortened.
const FEWEST_SAMPLES: usize = 2048;
/// What is left of a stack at worst: the gap, a method and a class.
const LEAST_DEPTH: usize = 3;
/// How far below a limit thinning aims, since boxes and bytes fall more slowly than samples do.
const MARGIN: f64 = 0.85;
/// A higher level takes twice as long, and gains a tenth.
const COMPRESSION: Compression = Compression::new(3);

pub(super) struct Packed {
    /// [`Unpacked`] as JSON, deflated and in Base64.
    pub(super) text: String,
    /// What had to be left out.
    pub(super) remarks: Vec<String>,
}

/// A column for each part of a sample, in the order of their boxes.
#[derive(Serialize)]
struct Unpacked {
    #[serde(flatten)]
    tree: Tree,
    /// The box in which the sample's stack ends, less that of the sample before.
    steps: Vec<usize>,
    starts: Vec<usize>,
    lengths: Vec<usize>,
    values: Vec<u64>,
    threads: Vec<Option<usize>>,
    states: Vec<Option<State>>,
    owners: Vec<Option<usize>>,
    routes: Vec<Option<usize>>,
}

pub(super) fn pack(
    mut samples: Vec<TimedSample>,
    slots: usize,
    ranking: &Ranking<'_>,
    max_bytes: usize,
) -> io::Result<Packed> {
    samples.retain(|sample| sample.value > 0);
    for sample in &mut samples {
        sample.frames.iter_mut().for_each(|frame| *frame = ranking.rank(*frame));
        sample.time[0] = sample.time[0].min(slots * PARTS_OF_A_SLOT - 1);
    }
    let (given, mut depth_limit) = (samples.len(), None);
    sort(&mut samples);
    let text = loop {
        let boxes = count_boxes(stacks(&samples));
        let mut excess = f64::max(boxes as f64 / MAX_BOXES as f64, samples.len() as f64 / MAX_SAMPLES as f64);
        if excess <= 1.0 {
            let text = encode(&samples, ranking)?;
            if text.len() <= max_bytes || depth_limit == Some(LEAST_DEPTH) {
                break text;
            }
            excess = text.len() as f64 / max_bytes as f64;
        }
        if samples.len() > FEWEST_SAMPLES {
            let wanted = (samples.len() as f64 * MARGIN / excess) as usize;
            thin(&mut samples, slots, wanted.saturating_sub(slots).max(FEWEST_SAMPLES / 2));
        } else {
            let deepest = samples.iter().map(|sample| sample.frames.len()).max().unwrap_or(0);
            shorten(&mut samples, *depth_limit.insert((deepest / 2).max(LEAST_DEPTH)), ranking.gap);
        }
    };
    let thinned = (samples.len() < given).then(|| {
        format!("to keep the page small, {} of {given} stacks stand for all, so small figures are rough", samples.len())
    });
    let shortened = depth_limit.map(|depth| format!("callers beyond {} frames are left out, as {GAP}", depth - 1));
    Ok(Packed { text, remarks: thinned.into_iter().chain(shortened).collect() })
}

fn stacks(samples: &[TimedSample]) -> impl Iterator<Item: FnOnce(&mut Vec<FrameId>)> {
    samples.iter().map(|sample| |frames: &mut Vec<_>| frames.extend_from_slice(&sample.frames))
}

fn sort(samples: &mut [TimedSample]) {
    samples.sort_unstable_by(|a, b| (&a.frames, a.time, a.whose, a.value).cmp(&(&b.frames, b.time, b.whose, b.value)));
}

/// Keeps about `wanted` samples, and up to one more in each slot. Heavy ones stay as they are. A light one stays with a
/// chance in proportion to its value, and takes on the value of those that go. The total of those that start in each
/// slot stays exact.
fn thin(samples: &mut Vec<TimedSample>, slots: usize, wanted: usize) {
    let heavy = heavy_from(samples, wanted);
    let mut light_by_slot = Vec::from_iter((0..slots).map(|_| Vec::new()));
    for sample in samples.iter_mut().filter(|sample| sample.value < heavy) {
        light_by_slot[sample.time[0] / PARTS_OF_A_SLOT].push(sample);
    }
    for (slot, light) in light_by_slot.into_iter().enumerate() {
        // The samples lie end to end, in the order of their stacks, and those under the teeth of a comb are kept.
        // The comb starts elsewhere in each slot, or it would find the same stacks in all.
        let total: u128 = light.iter().map(|sample| u128::from(sample.value)).sum();
        let teeth = total.div_ceil(heavy.into());
        let offset = (slot as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        let (mut passed, mut given) = (0, 0);
        for sample in light {
            passed += u128::from(sample.value);
            let passed_teeth = (passed as f64 / total as f64 * teeth as f64 - offset).ceil() as u128;
            let due = total * passed_teeth.min(teeth) / teeth;
            sample.value = u64::try_from(due - std::mem::replace(&mut given, due)).unwrap_or(u64::MAX);
        }
    }
    samples.retain(|sample| sample.value > 0);
}

/// The value at which the samples that reach it, and the sum of the others divided by it, come to `wanted`.
fn heavy_from(samples: &[TimedSample], wanted: usize) -> u64 {
    let mut values = Vec::from_iter(samples.iter().map(|sample| u128::from(sample.value)));
    values.sort_unstable();
    let (mut light, mut places) = (values.iter().sum::<u128>(), wanted as u128);
    while let Some(heaviest) = values.pop_if(|value| places > 1 && *value * places >= light) {
        (light, places) = (light - heaviest, places - 1);
    }
    u64::try_from(light.div_ceil(places)).unwrap_or(u64::MAX).max(1)
}

fn shorten(samples: &mut [TimedSample], depth: usize, gap: FrameId) {
    for TimedSample { frames, .. } in samples.iter_mut().filter(|sample| sample.frames.len() > depth) {
        frames.splice(..=frames.len() - depth, [gap]);
    }
    sort(samples);
}

fn encode(samples: &[TimedSample], ranking: &Ranking<'_>) -> io::Result<String> {
    let (tree, tips) = ranking.tree(stacks(samples));
    let unpacked = Unpacked {
        tree,
        steps: tips.iter().scan(0, |last, &tip| Some(tip - std::mem::replace(last, tip))).collect(),
        starts: samples.iter().map(|sample| sample.time[0]).collect(),
        lengths: samples.iter().map(|sample| sample.time[1].saturating_sub(sample.time[0])).collect(),
        values: samples.iter().map(|sample| sample.value).collect(),
        threads: samples.iter().map(|sample| sample.whose.thread).collect(),
        states: samples.iter().map(|sample| sample.whose.state).collect(),
        owners: samples.iter().map(|sample| sample.whose.owner).collect(),
        routes: samples.iter().map(|sample| sample.whose.route).collect(),
    };
    let mut deflater = ZlibEncoder::new(Vec::new(), COMPRESSION);
    deflater.write_all(&serde_json::to_vec(&unpacked)?)?;
    Ok(STANDARD_NO_PAD.encode(deflater.finish()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::Id;
    use crate::jvm::stacks::Frame;

    const SLOTS: usize = 100;

    /// Stacks that share nothing but their last frame, which is frame 0 in a tenth of them.
    fn scattered(count: usize, depth: usize) -> Vec<TimedSample> {
        let mut state = 1u64;
        let mut random = move |below: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % below
        };
        let sample = |_| {
            let mut frames = Vec::from_iter((0..depth).map(|_| FrameId::from_index(random(1000))));
            frames.push(FrameId::from_index(random(10)));
            let time = [random(SLOTS) * PARTS_OF_A_SLOT; 2];
            TimedSample { frames, time, value: 1 + random(1000) as u64, whose: Default::default() }
        };
        (0..count).map(sample).collect()
    }

    fn sum(samples: &[TimedSample], keep: impl Fn(&TimedSample) -> bool) -> u64 {
        samples.iter().filter(|sample| keep(sample)).map(|sample| sample.value).sum()
    }

    #[test]
    fn thinning_keeps_each_slots_total_heavy_samples_and_shares() {
        let mut samples = scattered(50_000, 2);
        samples.push(TimedSample { frames: Vec::new(), time: [7; 2], value: 5_000_000, whose: Default::default() });
        sort(&mut samples);
        let by_slot = |samples: &[_]| {
            Vec::from_iter((0..SLOTS).map(|slot| sum(samples, |it| it.time[0] / PARTS_OF_A_SLOT == slot)))
        };
        let in_first = |samples: &[_]| sum(samples, |it| it.frames.last() == Some(&FrameId::from_index(0))) as f64;
        let (totals, first) = (by_slot(&samples), in_first(&samples));
        thin(&mut samples, SLOTS, 10_000);
        assert!((9_900..=10_000 + SLOTS).contains(&samples.len()), "{}", samples.len());
        assert_eq!(by_slot(&samples), totals);
        assert_eq!(sum(&samples, |it| it.frames.is_empty()), 5_000_000);
        assert!((in_first(&samples) / first - 1.0).abs() < 0.1);
    }

    #[test]
    fn a_profile_is_cut_down_to_its_room_and_says_how() {
        let frames = (0..1000).map(|at| Frame::label(&format!("m{at}"))).collect();
        let ranking = Ranking::new(&frames, &|_| false);
        for (room, remarks) in [(1_000_000, 0), (150_000, 1), (40_000, 2)] {
            let packed = pack(scattered(4000, 20), SLOTS, &ranking, room).unwrap();
            assert!(packed.text.len() <= room);
            assert_eq!(packed.remarks.len(), remarks, "{:?}", packed.remarks);
        }
    }
}
