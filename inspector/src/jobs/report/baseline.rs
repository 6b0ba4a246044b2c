//! What changed since another recording. It goes by shares of the busy time, which length and traffic leave as they are.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Report, words};
use crate::jvm::stable_names::family_name;
use crate::model::accounts::{Account, State};
use crate::output::document::{Align, Document, Grid, Phrase};

/// A share must move by this much of the busy time, and by this factor.
const LEAST_MOVE: f64 = 0.1;
const LEAST_FACTOR: f64 = 1.5;
/// With fewer threads at work on average, a group has too few samples for shares.
const LEAST_BUSY_THREADS: f64 = 0.05;
/// A site with this fraction of a state's change stands in its place.
const MOST_OF_A_CHANGE: f64 = 0.7;
const ROWS: usize = 10;

/// Each pair is of the baseline and of now.
#[derive(Debug, Serialize, JsonSchema)]
struct Change {
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<String>,
    /// `None` for all busy time.
    state: Option<State>,
    /// `None` for the whole state.
    method: Option<String>,
    /// Of the busy time, in the baseline and now.
    share: [f64; 2],
    /// How many were at it on average, in the baseline and now.
    threads: [f64; 2],
}

#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Baseline {
    recordings: Vec<String>,
    changes: Vec<Change>,
    /// The titles of the problems that only the baseline has.
    gone: Vec<String>,
    /// The titles of the problems that both have.
    known: Vec<String>,
    /// How the JVMs and the machines differ.
    setup: Vec<String>,
}

/// The mean number of threads in each state, and at each of its sites.
type Threads = BTreeMap<(State, Option<String>), f64>;

/// Whether it is a route, and a name without numbers, since those differ from run to run.
fn key_of(Account { group, route, .. }: &Account) -> (bool, String) {
    (route.is_some(), route.clone().or(group.as_deref().map(|group| family_name(group).into())).unwrap_or_default())
}

fn threads_of(report: &Report) -> BTreeMap<(bool, String), Threads> {
    let mut all = BTreeMap::<_, Threads>::new();
    for account @ Account { seconds, sites, process, .. } in &report.accounts {
        let axis = &report.diagnoses[*process].case.axis;
        let whole = axis.recorded(&axis.whole()) * report.diagnoses.len() as f64;
        let own = all.entry(key_of(account)).or_default();
        let sites = sites.iter().map(|site| ((site.state, Some(site.method.clone())), site.seconds));
        for (key, seconds) in seconds.iter().map(|(&state, &seconds)| ((state, None), seconds)).chain(sites) {
            *own.entry(key).or_default() += seconds / whole;
        }
    }
    all.values_mut().for_each(|threads| threads.retain(|(state, _), threads| state.is_busy() && threads.is_finite()));
    all
}

fn changes_in(account: &Account, sides: [&Threads; 2]) -> Vec<Change> {
    let busy = sides.map(|side| side.iter().filter(|(key, _)| key.1.is_none()).map(|it| it.1).sum::<f64>());
    let change = |state, method, threads: [f64; 2]| Change {
        group: account.group.clone(),
        route: account.route.clone(),
        state,
        method,
        share: [0, 1].map(|side| if busy[side] > 0.0 { threads[side] / busy[side] } else { 0.0 }),
        threads,
    };
    let mut keys = Vec::from_iter(sides.iter().flat_map(|side| side.keys()));
    keys.sort();
    keys.dedup();
    let parts = keys
        .into_iter()
        .map(|key| change(Some(key.0), key.1.clone(), sides.map(|it| it.get(key).copied().unwrap_or(0.0))));
    let is_far = |[a, b]: [f64; 2], least: f64| (a - b).abs() >= least && a.max(b) >= LEAST_FACTOR * a.min(b);
    // When one part grows, the shares of all others shrink.
    let moves_itself =
        |it: &Change| is_far(it.threads, LEAST_BUSY_THREADS) && (it.threads[1] > it.threads[0]) == (it.moved() > 0.0);
    let mut changes = Vec::from_iter(parts.filter(|it| is_far(it.share, LEAST_MOVE) && moves_itself(it)));
    let is_told = |whole: &Change| {
        let sites = changes.iter().filter(|it| it.state == whole.state && it.method.is_some());
        whole.method.is_none() && sites.map(Change::moved).sum::<f64>() / whole.moved() >= MOST_OF_A_CHANGE
    };
    let mut told = Vec::from_iter(changes.iter().map(is_told)).into_iter();
    changes.retain(|_| told.next() == Some(false));
    changes.extend((changes.is_empty() && is_far(busy, 2.0 * LEAST_BUSY_THREADS)).then(|| change(None, None, busy)));
    changes
}

impl Change {
    fn moved(&self) -> f64 {
        self.share[1] - self.share[0]
    }

    fn row(&self) -> Vec<Phrase> {
        let state = self.state.map_or("the same work, in another amount".to_owned(), |state| state.to_string());
        let what =
            self.method.iter().fold(Phrase::from(state), |it, method| it.words(" in ").name(words::short(method)));
        let shares = self.state.map(|_| self.share.map(|share| format!("{:.0}%", 100.0 * share)).join(" → "));
        let name = Phrase::default().name(self.group.clone().or(self.route.clone()).unwrap_or_default());
        vec![
            name,
            what,
            shares.unwrap_or_default().into(),
            self.threads.map(|it| format!("{it:.2}")).join(" → ").into(),
        ]
    }
}

impl Baseline {
    pub(super) fn new(before: &Report, now: &Report) -> Self {
        let (sides, none) = ([before, now].map(threads_of), Threads::new());
        // Of pools that differ only in their numbers, today's busiest gives the name.
        let named = BTreeMap::from_iter(now.accounts.iter().chain(&before.accounts).rev().map(|it| (key_of(it), it)));
        let compare =
            |(key, account)| changes_in(account, sides.each_ref().map(|side| side.get(&key).unwrap_or(&none)));
        let mut changes = Vec::from_iter(named.into_iter().flat_map(compare));
        // A change in the kind of work says more than one in its amount, and a rise more than a fall.
        let rank =
            |it: &Change| (it.state.is_some(), it.threads[1] > it.threads[0], (it.threads[1] - it.threads[0]).abs());
        changes.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));

        let problems = before.findings.iter().filter(|it| it.is_problem());
        let (known, gone): (Vec<_>, Vec<_>) = problems.partition(|old| {
            now.findings
                .iter()
                .any(|it| it.is_problem() && (it.kind, it.methods.first()) == (old.kind, old.methods.first()))
        });
        let [known, gone] = [known, gone].map(|all| all.into_iter().map(|it| it.title.clone()).collect());
        let [old, new] = [before, now].map(|report| &report.leading().case.facts.setup);
        let setup = old.iter().filter_map(|(label, old)| {
            let [old, new] = [old, new.get(label).filter(|&new| new != old)?].map(|it| words::short_jvm(it));
            Some(format!("The {label} was {old}, and is {new}."))
        });
        let recordings = before.diagnoses.iter().flat_map(|it| it.paths.clone()).collect();
        Self { recordings, changes, gone, known, setup: setup.collect() }
    }

    pub(super) fn add_to(&self, document: &mut Document) {
        document.gap().heading("What changed since the baseline");
        if self.changes.is_empty() {
            document.sentence("The threads spend their time as they did.");
        } else {
            let words = ["Group or route", "Time"].map(|title| (title, Align::Words));
            let columns =
                [words, ["Share of busy time", "Threads at it"].map(|title| (title, Align::Numbers))].concat();
            document.table(Grid { columns, rows: self.changes.iter().take(ROWS).map(Change::row).collect() });
        }
        let known = self.known.iter().map(|title| format!("The baseline has this too: {title}."));
        let gone = self.gone.iter().map(|title| format!("Only the baseline has this: {title}."));
        known.chain(gone).chain(self.setup.iter().cloned()).for_each(|sentence| _ = document.sentence(sentence));
    }
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::service::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::select::Input;

    fn changes(before: Vec<u8>, now: Vec<u8>) -> Value {
        let [before, now] = [before, now]
            .map(|bytes| Report::read(&mut Input::new(jfrkit_decoder::Recording::from_bytes(bytes))).unwrap());
        Baseline::new(&before, &now).changes.iter().map(|it| json!([it.state, it.method])).collect()
    }

    #[test]
    fn another_kind_of_work_is_told_from_more_of_the_same() {
        let stack = format!("{REQUEST};shop.Payments.charge");
        let paying = || service(|second| second.reads_a_socket(2, &stack));
        assert_eq!(changes(paying(), paying()), json!([]));
        assert_eq!(changes(service(|second| second), paying())[0], json!(["io", "shop.Payments.charge"]));
        let busier = service(|second| second.reads_a_socket(12, &stack));
        assert_eq!(changes(service(|second| second.reads_a_socket(6, &stack)), busier), json!([[null, null]]));
    }
}
