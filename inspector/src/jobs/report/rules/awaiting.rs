//! Spans of a Rust program that await for far longer than they usually do.

use super::Rule;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::pools::ANY_TASK;
use crate::jobs::report::words::{against_usual, number, seconds, short};
use crate::model::vitals::{Bin, Series};
use crate::output::document::Phrase;

/// The mean number of awaiting tasks that is worth a note.
const NOTABLE_TASKS: f64 = 0.3;
/// By this factor both their number and one span's wait must rise. More traffic raises only the first.
const SURGE_FACTOR: f64 = 4.0;
/// Fewer may be connections or loops, which last as long as they like.
const LEAST_SPANS: f64 = 10.0;
/// A span that awaits this many seconds throughout is worth a note.
const SLOW_SECONDS: f64 = 0.2;

pub(super) const RULE: Rule = Rule {
    kind: "waiting",
    needs: |_| None,
    find: |case| case.vitals.awaits().filter_map(|(span, series)| describe(case, span, series)).collect(),
};

fn describe(case: &Case, span: &str, series: &Series) -> Option<Finding> {
    let start = |bin: &Bin| case.axis.seconds(bin.time);
    let tasks = case.axis.rate(series.bins().map(|bin| (start(bin)..start(bin) + bin.mean(), bin.sum)));
    let episodes = case.episodes(&tasks, NOTABLE_TASKS, SURGE_FACTOR)?;
    let [during, usual] = case.means_of(series, &case.times(episodes.when()), LEAST_SPANS);
    let (during, usual) = (during?, usual.filter(|_| episodes.when().is_some()));
    let is_slower = usual.is_some_and(|usual| during >= SURGE_FACTOR * usual);
    let usually = against_usual(usual, seconds);
    let took = format!(" awaited for {} on average{usually}, and was not busy meanwhile.", seconds(during));
    let finding = Finding::new(format!("Tasks awaited in {}", short(span)))
        .problem_if(is_slower)
        .keeping_waiting(case, &episodes)
        .saying(Phrase::from("The span ").name(span).words(took))
        .saying(format!("On average {} tasks were waiting there, and in no span within it.", number(episodes.level)))
        .with_figures(&[("mean_await", during)])
        .blaming(vec![span.to_owned()], None)
        .about([ANY_TASK]);
    let advice = "Find out what it awaits, such as a peer or an async lock, and give the wait a time limit.";
    (is_slower || during >= SLOW_SECONDS).then(|| finding.advising(advice, "report"))
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::MadeUp;

    use crate::jobs::report::rules::trial::*;

    /// `pace` gives the requests of a second, and the milliseconds for which the child of each awaits.
    fn checkouts(pace: impl Fn(&Second) -> (i64, i64)) -> Vec<u8> {
        const FIELDS: [&str; 6] =
            [DURATION, "uri: String", "spanId: long", "parentId: long", "busy: long @Timespan(TICKS)", "entries: long"];
        service(|second| {
            let ((count, millis), start) = (pace(&second), second.number * 1000);
            let request = |made: MadeUp, number: i64| {
                let (time, id) = (start + number * 1000 / count, 2 * (start + number) + 1);
                let span = |made: MadeUp, name, millis: i64, [id, parent]: [i64; 2]| {
                    made.declare(name, &FIELDS).at(time).events(name, 1, "", |it| {
                        it.int(millis * MILLISECOND).text("/orders/7").int(id).int(parent).int(MILLISECOND).int(4)
                    })
                };
                span(span(made, "shop.pay.charge", millis + 1, [id + 1, id]), "shop.request", millis + 2, [id, 0])
            };
            second.with(|made| (0..count).fold(made, request))
        })
    }

    #[test]
    fn the_innermost_span_that_awaits_longer_is_blamed() {
        let recording = checkouts(|second| (10, if second.is_faulty() { 250 } else { 5 }));
        let found = diagnose(&recording, "waiting", Some(FAULT), &["shop::pay::charge"]);
        says(&found, "on average, against 5.00 ms otherwise, and was not busy");
        assert!((0.24..=0.25).contains(&found.figures["mean_await"]), "{found:#?}");
        assert!(found.consequences.is_empty(), "{found:#?}");
        let text = text(&recording);
        assert!(
            text.lines().any(|it| it.contains("/orders/*") && it.ends_with("waiting in shop::pay::charge")),
            "{text}"
        );
    }

    #[test]
    fn a_span_that_was_never_entered_is_no_route_and_no_wait() {
        let fields = [DURATION, "spanId: long", "parentId: long", "busy: long @Timespan(TICKS)", "entries: long"];
        let recording = service(|second| {
            let values = |it: jfrkit_fixtures::Payload| it.int(900 * MILLISECOND).int(1).int(0).int(0).int(0);
            second.with(|made| made.declare("shop.listening", &fields).events("shop.listening", 1, "", values))
        });
        assert!(findings(&recording).is_empty() && !text(&recording).contains("waiting in shop::listening"));
    }

    #[test]
    fn more_traffic_is_no_finding_and_a_slow_span_throughout_is_a_note() {
        assert!(findings(&checkouts(|second| (if second.is_faulty() { 200 } else { 10 }, 20))).is_empty());
        let found = findings(&checkouts(|_| (10, 300)));
        assert_eq!(Vec::from_iter(found.iter().map(|it| (it.kind, it.is_problem()))), [("waiting", false)]);
    }
}
