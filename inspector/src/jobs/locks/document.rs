//! The report for people.

use super::Locks;
use super::contention::Contention;
use super::dump::{Chain, Dump, Link, Lock, LockState, Party};
use super::stacks::Group;
use crate::jvm::application::is_platform;
use crate::output::document::{Document, Item, Phrase};
use crate::text::spell::{counted, duration};

/// The most chains of a dump, and the most threads in one role at one lock.
const FEW: usize = 10;
/// Of a group of threads with one stack.
const NAMES: usize = 3;
const FRAMES: usize = 5;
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
    if let Some(last) = report.last_dump().filter(|dump| dump.stacks.iter().any(|group| !group.idle)) {
        let (idle, busy): (Vec<_>, Vec<_>) = last.stacks.iter().partition(|group| group.idle);
        let idle = idle.iter().map(|group| group.count).sum::<u64>();
        document.heading(format!("Stacks in the last dump, without {}", counted(idle, "idle thread")));
        document.list(busy.iter().take(FEW).map(|group| stack(group, "")).chain(rest(busy.len()))).gap();
    }
    if !report.stuck.is_empty() {
        let stuck = report.stuck.iter().take(FEW).map(|it| stack(&it.group, &format!(", for {} dumps", it.dumps)));
        document.heading("In one place across dumps").list(stuck.chain(rest(report.stuck.len()))).gap();
    }
    if let Some(why) = &report.why_none {
        document.sentence("No contention events. Waits below the threshold, or not yet over, leave none.");
        document.list([Item::new(why)]);
    } else if !report.contention.is_empty() {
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
    let is_awaited = |it: &&LockState| !it.waiters.is_empty() || (!it.in_wait.is_empty() && !it.holders.is_empty());
    if dump.locks.iter().any(|lock| is_awaited(&lock)) {
        document.list(dump.locks.iter().filter(is_awaited).map(lock_state)).gap();
    }
}

/// From the call into the JDK downwards.
fn stack(group: &Group, after: &str) -> Item {
    let state = group.state.iter().map(|state| format!(" {}", state.0));
    let title = Phrase::from(format!("{}{}{after}:", counted(group.count, "thread"), String::from_iter(state)));
    let names = group.threads.iter().take(NAMES).fold(title, |it, name| it.words(" ").name(format!("\"{}\"", name.0)));
    let names = if group.count > NAMES as u64 { names.words(" ...") } else { names };
    let own = group.frames.iter().position(|frame| !is_platform(&frame.0)).unwrap_or(0);
    let frames = group.frames.iter().skip(own.saturating_sub(1)).filter(|it| !it.0.contains("$$Lambda")).take(FRAMES);
    Item::new(names).with(frames.map(|frame| Item::new(Phrase::from("at ").name(&*frame.0))))
}

fn link(Link { waiter, lock, holder }: &Link) -> Item {
    let holder =
        holder.as_ref().map_or("whose holder the dump does not name".into(), |it| party("held by ".into(), it));
    Item::new(party(Phrase::default(), waiter)).with([named_lock("waits for ".into(), lock), holder].map(Item::new))
}

fn lock_state(state: &LockState) -> Item {
    let roles = [("held by", &state.holders), ("blocks", &state.waiters), ("in wait()", &state.in_wait)];
    let lines = roles.into_iter().flat_map(|(name, parties)| {
        let all = parties.iter().map(|party| party.count as usize).sum();
        parties.iter().take(FEW).map(|it| Item::new(party(role(name), it))).chain(rest(all))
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
