//! The report for people.

use super::Locks;
use super::contention::Contention;
use super::dump::{Chain, Dump, Link, Lock, LockState, Party};
use crate::output::document::{Document, Item, Phrase};
use crate::text::spell::{counted, duration};

/// The most chains of a dump, and the most threads in one role at one lock.
const FEW: usize = 10;
const CONTENTION_ROWS: usize = 25;
/// The width to which the role of a thread is padded, so that the names line up.
const ROLE_WIDTH: usize = 10;

pub(super) fn of(report: &Locks) -> Document {
    let mut document = Document::default();
    if report.dumps.is_empty() {
        document.sentence("No thread dumps. Record jdk.ThreadDump to see who holds each lock.").gap();
    }
    for (dump, number) in report.dumps.iter().zip(1..) {
        let (all, time) = (report.dumps.len(), dump.time.as_deref().unwrap_or("an unknown time"));
        let (threads, deadlocks) = (counted(dump.threads, "thread"), counted(dump.deadlocks.len(), "deadlock"));
        let blocked = dump.blocked();
        document
            .heading(format!("Thread dump {number} of {all} at {time}: {threads}, {blocked} blocked, {deadlocks}"))
            .gap();
        if blocked > 0 || number == all {
            add_dump(dump, &mut document);
        }
    }
    if report.contention.is_empty() {
        document.sentence("No contention events. Waits below the threshold, or not yet over, leave none.");
        document.list(report.why_none.iter().map(Item::new));
    } else {
        let rows = report.contention.iter().take(CONTENTION_ROWS).map(contention);
        let rest = report.contention.len().saturating_sub(CONTENTION_ROWS);
        document.heading("Contention, by total wait");
        document.list(rows.chain((rest > 0).then(|| Item::new(format!("and {rest} more")))));
    }
    if report.contention.iter().any(|row| !row.callers.is_empty()) {
        document.gap().sentence(format!("Application: {}", report.application));
    }
    document.notes("Warnings", &report.warnings);
    document
}

fn add_dump(dump: &Dump, document: &mut Document) {
    for Chain { blocked, links } in &dump.deadlocks {
        let behind = blocked.saturating_sub(links.len());
        let behind = if behind > 0 { format!(", with {behind} more behind it") } else { String::new() };
        let title = format!("DEADLOCK of {}{behind}", counted(links.len(), "thread"));
        document.list([Item::new(title).with(links.iter().map(link))]).gap();
    }
    for Chain { blocked, links } in dump.chains.iter().take(FEW) {
        let (waits, threads) = (counted(links.len(), "wait"), counted(*blocked, "thread"));
        let title = format!("Chain of {waits}, with {threads} blocked in all");
        document.list([Item::new(title).with(links.iter().map(link))]).gap();
    }
    if dump.chains.len() > FEW {
        document.list([Item::new(format!("and {} more chains", dump.chains.len() - FEW))]).gap();
    }
    if !dump.locks.is_empty() {
        document.list(dump.locks.iter().map(lock_state)).gap();
    }
}

fn link(Link { waiter, lock, holder }: &Link) -> Item {
    let holder =
        holder.as_ref().map_or("whose holder the dump does not name".into(), |it| party("held by ".into(), it));
    Item::new(party(Phrase::default(), waiter)).with([named_lock("waits for ".into(), lock), holder].map(Item::new))
}

fn lock_state(state: &LockState) -> Item {
    let roles = [("held by", &state.holders), ("blocks", &state.waiters), ("in wait()", &state.in_wait)];
    let lines = roles.into_iter().flat_map(|(name, parties)| {
        parties.iter().take(FEW).map(|it| Item::new(party(role(name), it))).chain(rest(parties.len()))
    });
    Item::new(named_lock(Phrase::default(), &state.lock)).with(lines)
}

fn contention(row: &Contention) -> Item {
    let [class, site] = [&row.class, &row.site].map(|name| name.as_deref().unwrap_or("N/A"));
    let ([total, longest], waits) =
        ([row.total, row.longest].map(|nanos| duration(nanos.into())), counted(row.count, "wait"));
    let mut lines = vec![Item::new(format!("{waits}, {total} in all, {longest} at most"))];
    for (name, quote, names) in
        [("from", "", &row.callers), ("held by", "\"", &row.holders), ("blocked", "\"", &row.waiters)]
    {
        let add = |line: Phrase, (at, name)| {
            line.words(if at == 0 { "" } else { ", " }).name(format!("{quote}{name}{quote}"))
        };
        lines.extend((!names.is_empty()).then(|| Item::new(names.iter().take(FEW).enumerate().fold(role(name), add))));
        lines.extend(rest(names.len()));
    }
    Item::new(Phrase::default().name(class).words(" in ").name(site)).with(lines)
}

fn role(name: &str) -> Phrase {
    format!("{name:ROLE_WIDTH$}").into()
}

fn rest(all: usize) -> Option<Item> {
    (all > FEW).then(|| Item::new(role("").words(format!("and {} more", all - FEW))))
}

fn named_lock(before: Phrase, lock: &Lock) -> Phrase {
    match lock.address {
        Some(address) => before.name(format!("{} <{address}>", lock.class.0)),
        None => before.words("the initialisation of ").name(&*lock.class.0),
    }
}

fn party(before: Phrase, party: &Party) -> Phrase {
    let id = party.id.map(|id| format!(" #{id}")).unwrap_or_default();
    let thread = before.name(format!("\"{}\"{id}", party.thread.0));
    party.frame.iter().fold(thread, |thread, frame| thread.words(" in ").name(&*frame.0))
}
