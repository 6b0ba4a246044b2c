//! Where the time went, as a short table.

use super::words;
use crate::model::accounts::{Account, State};
use crate::output::document::{Align, Document, Grid, Phrase};

/// Of groups, and again of routes.
const ROWS: usize = 5;
/// A state with a smaller share of its account is not named.
const NAMED_SHARE: f64 = 0.05;
/// Nor is a group that is busy for less than this fraction of what the first is.
const BUSY_SHARE: f64 = 0.02;

fn row(account: &Account) -> Vec<Phrase> {
    let whole = account.seconds_where(|_| true);
    let mut states = Vec::from_iter(account.seconds.iter().filter(|(_, seconds)| **seconds >= NAMED_SHARE * whole));
    states.sort_by(|a, b| b.1.total_cmp(a.1));
    let share = |(state, seconds): (&State, &f64)| {
        let is_inferred = account.sites.iter().find(|site| site.state == *state).is_some_and(|site| site.inferred);
        let about = if is_inferred && state.is_busy() { "about " } else { "" };
        format!("{state} {about}{:.0}%", 100.0 * seconds / whole)
    };
    let site = account.sites.iter().find(|site| site.state.is_busy()).map(|site| {
        let method = Phrase::from(format!("{} in ", site.state)).name(words::short(&site.method));
        site.via.iter().fold(method, |method, via| method.words(" → ").name(words::short(via)))
    });
    vec![
        Phrase::default().name(account.group.clone().or(account.route.clone()).unwrap_or_default()),
        account.threads.to_string().into(),
        Vec::from_iter(states.into_iter().map(share)).join(", ").into(),
        site.unwrap_or_default(),
    ]
}

/// `accounts` are those of one process.
pub(super) fn add(accounts: &[&Account], document: &mut Document) {
    document.gap().heading("Where the time went");
    if accounts.is_empty() {
        document.sentence("No thread was seen to run or to wait.");
    }
    for (title, are_routes) in [("Group", false), ("Route", true)] {
        let mut listed = accounts.iter().filter(|account| account.route.is_some() == are_routes).peekable();
        let Some(most) = listed.peek().map(|first| first.seconds_where(State::is_busy)) else { continue };
        let busy = listed.filter(|account| are_routes || account.seconds_where(State::is_busy) >= BUSY_SHARE * most);
        let columns = vec![
            (title, Align::Words),
            ("Threads", Align::Numbers),
            ("Time", Align::Words),
            ("Top site", Align::Words),
        ];
        document.table(Grid { columns, rows: busy.take(ROWS).map(|account| row(account)).collect() });
    }
}
