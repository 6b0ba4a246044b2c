//! A heap that keeps growing: the trend, the sites whose objects stay, and what holds them.

use super::Rule;
use crate::jobs::report::advice::GC_ROOTS;
use crate::jobs::report::blame::{Contrast, distinct};
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::growth::{Growth, LEAST_READINGS};
use crate::jobs::report::sighting::Sighting;
use crate::jobs::report::unchecked::Lack;
use crate::jobs::report::words::{byte_rate, bytes, number, seconds, short};
use crate::jvm::events::HEAP_SUMMARY;
use crate::model::doing::Doing;
use crate::model::ranked;
use crate::model::signal::Times;
use crate::model::vitals::Vital;
use crate::output::document::Phrase;

/// What collections leave varies by some megabytes, and by a tenth, in a healthy program.
const LEAST_BYTES: f64 = 16.0 * 1024.0 * 1024.0;
const LEAST_SHARE: f64 = 0.15;
/// A smaller growth counts in a small heap, or if it goes on for this many seconds.
const SMALL_FRACTION: f64 = 0.125;
const SLOW_LEAK_SECONDS: f64 = 300.0;
/// Young collections leave promoted garbage behind. A trend is confirmed if this much of it is left after an old one.
const CONFIRMING_SHARE: f64 = 0.3;
/// A batch job may gather all its data, and has a problem only if it is running out of room.
const NEARLY_FULL: f64 = 0.85;
/// Fewer old objects from one site are chance.
const LEAST_SURVIVORS: f64 = 3.0;
/// A site that allocates less than this much of the growth is not its main source.
const LEAST_SHARE_OF_THE_GROWTH: f64 = 0.3;

pub(super) const RULE: Rule = Rule {
    kind: "memory-leak",
    needs: |case| case.jvm_events(&[HEAP_SUMMARY]).or(case.rust_heap()).or(too_few_collections(case)),
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    // A program that ran out of memory lets go of it as it ends.
    let until = case.heap_exhausted().map_or(f64::INFINITY, |times| times.hull().start);
    let readings =
        Vec::from_iter(case.readings(&Vital::HeapAfterGc, |bin| bin.least).into_iter().filter(|it| it.0 <= until));
    let is_large = |it: &Growth| {
        let least_bytes =
            case.vitals.size(&Vital::MaxHeap).map_or(LEAST_BYTES, |limit| LEAST_BYTES.min(SMALL_FRACTION * limit));
        let fraction = if it.seconds >= SLOW_LEAK_SECONDS { SMALL_FRACTION } else { 1.0 };
        let has_room_to_level_off = it.is_slowing
            && case.vitals.size(&Vital::MaxHeap).is_some_and(|limit| it.amount() < SMALL_FRACTION * limit);
        !has_room_to_level_off
            && it.amount() >= fraction * least_bytes
            && it.amount() >= fraction.sqrt() * LEAST_SHARE * it.from
    };
    Growth::of(case, readings).filter(is_large).map(|growth| describe(case, &growth)).into_iter().collect()
}

fn too_few_collections(case: &Case) -> Option<Lack> {
    let collections = case.vitals.get(&Vital::HeapAfterGc).count();
    let reason = format!("a trend needs {LEAST_READINGS} collections, and there were {collections}; record for longer");
    (collections < LEAST_READINGS as u64 && !case.coverage.is_of_our_recorder).then_some(Lack::Time(reason))
}

fn is_confirmed(case: &Case, growth: &Growth) -> bool {
    let last_old =
        case.readings(&Vital::HeapAfterOldGc, |bin| bin.least).pop().filter(|_| case.heap_exhausted().is_none());
    let since =
        |time: f64| case.readings(&Vital::HeapAfterGc, |bin| bin.least).into_iter().filter(move |it| it.0 >= time);
    let left = last_old.and_then(|(time, _)| since(time).map(|it| it.1).reduce(f64::min));
    case.heap_exhausted().is_some() || left.is_some_and(|left| left - growth.from >= CONFIRMING_SHARE * growth.amount())
}

/// Without the stacks of old objects: the sites that allocate enough to explain the growth, the nearest to its rate first.
fn candidates(case: &Case, contrast: &Contrast<'_>, growth: &Growth, class: Option<&str>) -> Vec<String> {
    let is_of_the_class = |it: &&Sighting| class.is_none() || it.subject.map(|subject| case.name(subject)) == class;
    let allocations = Vec::from_iter(case.of(Doing::Allocating).iter().filter(is_of_the_class));
    let mut sites = contrast.sites(&allocations);
    sites.retain(|&(_, rate)| rate >= LEAST_SHARE_OF_THE_GROWTH * growth.per_second());
    let distance = |rate: f64| (rate / growth.per_second()).ln().abs();
    sites.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
    distinct(sites.into_iter().map(|(site, _)| case.name(site).to_owned()))
}

fn describe(case: &Case, growth: &Growth) -> Finding {
    let (when, limit) = (growth.times.as_ref(), case.vitals.size(&Vital::MaxHeap));
    let (contrast, span) = (Contrast::new(case, when), case.times(when).hull());
    let until_full = limit.map(|limit| (limit - growth.to).max(0.0) / growth.per_second());
    let (is_confirmed, is_nearly_full) =
        (is_confirmed(case, growth), limit.is_some_and(|it| growth.to >= NEARLY_FULL * it));

    // What was allocated at the very end has had no collection to survive.
    let last_collection = case.readings(&Vital::HeapAfterGc, |bin| bin.least).last().map_or(span.end, |it| it.0);
    let has_survived = |it: &&Sighting| (span.start..last_collection.min(span.end)).contains(&it.span.start);
    let survivors = Vec::from_iter(case.of(Doing::Surviving).iter().filter(has_survived));
    let commonest = ranked(survivors.iter().filter_map(|it| Some((it.subject?, it.count))));
    let commonest = commonest.first().copied().filter(|it| it.1 >= LEAST_SURVIVORS);
    let mut methods = contrast.methods(&survivors);
    let is_guessed = methods.is_empty();
    if is_guessed {
        let class = commonest.and_then(|(held, _)| case.name(held).rsplit(' ').next());
        methods = candidates(case, &contrast, growth, class);
    }
    // A constructor makes the object, but its caller keeps it.
    let constructors = methods.iter().take_while(|method| method.ends_with(".<init>")).count();
    if !is_guessed && constructors < methods.len() {
        methods[..=constructors].rotate_right(1);
    }

    let trend = format!(
        "What stays in the heap grew from {} to {}, by {}.",
        bytes(growth.from),
        bytes(growth.to),
        byte_rate(growth.per_second())
    );
    let outlook = limit
        .zip(until_full)
        .map(|(limit, left)| format!("At that rate the heap's {} are full in {}.", bytes(limit), seconds(left)));
    let held = commonest.map(|(held, count)| {
        let share = format!(
            "{} of {} sampled objects that stayed are ",
            number(count),
            number(survivors.iter().map(|it| it.count).sum())
        );
        Phrase::from(share).name(case.name(held)).words(".")
    });
    let source = methods.first().filter(|_| !is_guessed).map(|method| format!(", with objects from {}", short(method)));
    let title = format!("The heap keeps growing{}", source.unwrap_or_default());
    let is_problem = is_confirmed
        && (case.is_a_service || is_nearly_full || case.has_a_full_heap(&Times::one(span.end / 2.0..span.end)));
    let finding = Finding::new(title).growing_for(growth.seconds);
    (if is_problem { finding.explaining("gc", None) } else { finding })
        .problem_if(is_problem)
        .during(when)
        .saying(trend)
        .saying_any(outlook)
        .saying_any(
            (!is_confirmed).then_some("Too few collections looked at old objects to rule out that it is garbage."),
        )
        .saying_any(held)
        .saying_any(
            (is_guessed && !methods.is_empty())
                .then_some("No old object has a stack trace, so the methods are only those that allocate enough."),
        )
        .with_figures(&growth.figures_of_bytes())
        .blaming(methods, Some(if is_guessed { Doing::Allocating } else { Doing::Surviving }))
        .advising(
            match case.coverage.is_of_our_recorder {
                true => "Limit or clear what holds this memory.".to_owned(),
                false if commonest.is_some_and(|it| case.name(it.0).contains('→')) => {
                    "Limit or clear what holds these objects.".to_owned()
                }
                false => format!("Limit or clear what holds these objects. To see what does, record with {GC_ROOTS}."),
            },
            if survivors.is_empty() {
                "convert --profile alloc -o allocation.html"
            } else {
                "convert --profile live -o live.html"
            },
        )
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::MadeUp;

    use crate::jobs::report::rules::trial::*;

    #[test]
    fn only_a_floor_that_keeps_rising_is_a_leak() {
        let heap = |left: fn(i64) -> i64| {
            service(|second| {
                let left = left(second.number);
                second.collects("G1Old", "G1 Evacuation Pause", 1, left)
            })
        };
        says(&diagnose(&heap(|second| 100 + 5 * second), "memory-leak", None, &[]), "by 5.0 MB/s");
        let sawtooth = |second: i64| 100 + 20 * (second % 8);
        let filling_cache = |second: i64| 100 + 20 * second.min(8);
        let one_load = |second| if second < 12 { 100 } else { 300 };
        for (name, healthy) in [("sawtooth", sawtooth as fn(i64) -> i64), ("cache", filling_cache), ("load", one_load)]
        {
            assert!(problems(&heap(healthy)).is_empty(), "{name}");
        }
    }

    #[test]
    fn an_old_generation_that_was_never_collected_proves_nothing() {
        let found = findings(&service(|it| {
            let left = 100 + 30 * it.number;
            it.collects("G1New", "G1 Evacuation Pause", 1, left)
        }));
        assert!(matches!(&found[..], [note] if note.kind == "memory-leak" && !note.is_problem()), "{found:#?}");
    }

    #[test]
    fn a_leak_without_old_objects_names_the_sites_that_allocate_enough() {
        let recording = service(|second| {
            let left = 100 + 4 * second.number;
            let sites = [("Page.render", 40 * MEGABYTE), ("Views.open", MEGABYTE), ("Clock.tick", 1000)];
            let allocate = |made: MadeUp, (site, bytes): (&str, i64)| {
                made.objects("jdk.ObjectAllocationSample", 1, &format!("{REQUEST};shop.{site}"), "byte[]", bytes)
            };
            second.evenly(|made| sites.into_iter().fold(made, allocate)).collects(
                "Shenandoah",
                "Concurrent GC",
                1,
                left,
            )
        });
        let found = diagnose(&recording, "memory-leak", None, &["shop.Views.open", "shop.Page.render"]);
        assert_eq!(found.methods.len(), 2);
    }
}
