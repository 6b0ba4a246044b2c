//! The report for a terminal.

use std::fmt::{self, Display};
use std::io::{Result, Write};

use jiff::tz::TimeZone;

use super::Report;
use super::contention::Contention;
use super::dump::{Chain, Dump, Link, Lock, LockState, Name, Party};
use crate::query::Cell;
use crate::spell::terminal_safe_line;

/// The most chains of a dump, and the most threads in one role at one lock.
const FEW: usize = 10;
const CONTENTION_ROWS: usize = 25;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    if report.dumps.is_empty() {
        writeln!(out, "No thread dumps. Record jdk.ThreadDump to see who holds each lock.\n")?;
    }
    for (at, dump) in report.dumps.iter().enumerate() {
        let (number, all, time) = (at + 1, report.dumps.len(), dump.time.as_deref().unwrap_or("an unknown time"));
        let (threads, deadlocks) = (counted(dump.threads, "thread"), counted(dump.deadlocks.len(), "deadlock"));
        writeln!(out, "Thread dump {number} of {all} at {time}: {threads}, {} blocked, {deadlocks}\n", dump.blocked())?;
        if dump.blocked() > 0 || number == all {
            write_dump(dump, out)?;
        }
    }
    if report.contention.is_empty() {
        return writeln!(out, "No contention events. Waits below the threshold, or not yet over, leave none.");
    }
    writeln!(out, "Contention, by total wait")?;
    report.contention.iter().take(CONTENTION_ROWS).try_for_each(|row| write_contention(row, out))?;
    write_rest(report.contention.len(), CONTENTION_ROWS, "  ", out)
}

fn write_dump(dump: &Dump, out: &mut dyn Write) -> Result<()> {
    for Chain { blocked, links } in &dump.deadlocks {
        let behind = if *blocked > links.len() {
            format!(", with {} more behind it", blocked - links.len())
        } else {
            String::new()
        };
        writeln!(out, "  DEADLOCK of {}{behind}", counted(links.len(), "thread"))?;
        write_links(links, out)?;
    }
    for Chain { blocked, links } in dump.chains.iter().take(FEW) {
        writeln!(
            out,
            "  Chain of {}, with {} blocked in all",
            counted(links.len(), "wait"),
            counted(*blocked, "thread")
        )?;
        write_links(links, out)?;
    }
    if dump.chains.len() > FEW {
        writeln!(out, "  and {} more chains\n", dump.chains.len() - FEW)?;
    }
    dump.locks.iter().try_for_each(|lock| write_lock(lock, out))?;
    if dump.locks.is_empty() { Ok(()) } else { writeln!(out) }
}

fn write_links(links: &[Link], out: &mut dyn Write) -> Result<()> {
    for Link { waiter, lock, holder } in links {
        writeln!(out, "    {waiter}\n      waits for {lock}")?;
        match holder {
            Some(holder) => writeln!(out, "      held by {holder}")?,
            None => writeln!(out, "      whose holder the dump does not name")?,
        }
    }
    writeln!(out)
}

fn write_lock(state: &LockState, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "  {}", state.lock)?;
    for (role, parties) in [("held by  ", &state.holders), ("blocks   ", &state.waiters), ("in wait()", &state.in_wait)]
    {
        parties.iter().take(FEW).try_for_each(|party| writeln!(out, "    {role} {party}"))?;
        write_rest(parties.len(), FEW, "              ", out)?;
    }
    Ok(())
}

fn write_contention(row: &Contention, out: &mut dyn Write) -> Result<()> {
    let spelled = |cell: &Cell| terminal_safe_line(&cell.spelled(&TimeZone::UTC)).into_owned();
    let [class, site, total, longest] = [&row.class, &row.site, &row.total, &row.longest].map(spelled);
    let waits = counted(row.count.as_integer().unwrap_or(0) as usize, "wait");
    writeln!(out, "  {class} in {site}\n    {waits}, {total} in all, {longest} at most")?;
    for (role, names) in [("held by  ", &row.holders), ("blocked  ", &row.waiters)] {
        let shown: Vec<_> = names.iter().take(FEW).map(|name| format!("\"{}\"", terminal_safe_line(name))).collect();
        if !shown.is_empty() {
            writeln!(out, "    {role} {}", shown.join(", "))?;
        }
        write_rest(names.len(), FEW, "              ", out)?;
    }
    Ok(())
}

fn write_rest(all: usize, shown: usize, indent: &str, out: &mut dyn Write) -> Result<()> {
    if all > shown { writeln!(out, "{indent}and {} more", all - shown) } else { Ok(()) }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&terminal_safe_line(&self.0))
    }
}

impl Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.address {
            Some(address) => write!(f, "{} <{address}>", self.class),
            None => write!(f, "the initialisation of {}", self.class),
        }
    }
}

impl Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.thread)?;
        self.id.iter().try_for_each(|id| write!(f, " #{id}"))?;
        self.frame.iter().try_for_each(|frame| write!(f, " in {frame}"))
    }
}
