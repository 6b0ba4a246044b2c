//! Reads the text of a thread dump, in one pass, into what each thread holds and waits for.
//!
//! ```text
//! "worker" #16 daemon prio=5 tid=0x00007efedc080230 nid=2900 in Object.wait()
//!    java.lang.Thread.State: WAITING (on object monitor)
//!     at java.lang.Object.wait0(Native Method)
//!     - waiting on <0x0000000687618080> (a java.lang.Object)
//!     at Shop.run(Shop.java:8)
//!     - locked <0x0000000687618080> (a java.lang.Object)       given up in wait(), though listed
//!     - locked <0x00000006876179c0> (a java.lang.Class for Shop)
//! ```

use foldhash::HashSet;

use super::verdict;
use crate::jvm::waits::is_waiting_code;

/// Attributes that only we write: of a virtual thread, and before the number of like threads that one stands for.
pub(super) const VIRTUAL: &str = "virtual";
pub(super) const COUNT: &str = "count=";

/// What tells locks apart within one dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum LockId<'t> {
    Address(u64),
    /// The right to run this class's static initialiser.
    Initialiser(&'t str),
}

/// A lock, and the frame that took it or waits for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use<'t> {
    pub(crate) id: LockId<'t>,
    pub(crate) class: &'t str,
    pub(crate) frame: Option<&'t str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    /// To take the lock.
    Entry,
    /// For something in `java.util.concurrent`, which may be a lock.
    Parked,
    /// In `wait()`, and not yet notified.
    Notification,
}

#[derive(Debug, Default)]
pub(crate) struct Thread<'t> {
    pub(crate) name: &'t str,
    pub(crate) id: Option<u64>,
    pub(crate) state: Option<&'t str>,
    /// What follows its name.
    attributes: &'t str,
    /// Innermost first. A lock that was taken again is here again.
    pub(crate) held: Vec<Use<'t>>,
    pub(crate) wait: Option<(Wait, Use<'t>)>,
    /// The innermost frame that is not the JDK's code for waiting.
    pub(crate) site: Option<&'t str>,
    /// Innermost first.
    pub(crate) frames: Vec<&'t str>,
    /// Whether it is in `wait()`, whether or not the dump says on what.
    in_wait: bool,
}

/// Lines that mean nothing here are skipped, as each JDK adds some.
pub(crate) fn threads(text: &str) -> Vec<Thread<'_>> {
    let mut threads: Vec<Thread<'_>> = Vec::new();
    let (mut offset, mut name_start, mut frame, mut deadlock_report) = (0, None, None, "");
    for line in text.split_inclusive('\n') {
        let start = offset;
        offset += line.len();
        // Neither quotes nor line ends are escaped in a name, so it ends only where the attributes begin.
        name_start = name_start.or(line.starts_with('"').then_some(start + 1));
        if let Some(from) = name_start {
            if let Some((end, id)) = end_of_name(line) {
                let name = text.get(from..start + end).unwrap_or_default();
                threads.push(Thread { name, id, attributes: &line[end..], ..Thread::default() });
                (name_start, frame) = (None, None);
            }
        } else if line.starts_with(verdict::HEADING) {
            deadlock_report = &text[start..];
            break;
        } else if let Some(thread) = threads.last_mut() {
            thread.read_line(line.trim(), &mut frame);
        }
    }
    release_monitors_in_wait(&mut threads);
    verdict::add_owners(deadlock_report, &mut threads);
    threads
}

/// The position of the quote that closes a thread's name, and the Java thread id after it.
fn end_of_name(line: &str) -> Option<(usize, Option<u64>)> {
    let (name, attributes) = line.rsplit_once("\" ")?;
    let id = || attributes.strip_prefix('#')?.split(' ').next()?.parse().ok();
    attributes.contains(" tid=0x").then(|| (name.len(), id()))
}

/// A number such as `0x00000006876179c0` at the start of `text`.
pub(crate) fn address(text: &str) -> Option<LockId<'static>> {
    let digits = text.strip_prefix("0x")?.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    u64::from_str_radix(digits, 16).ok().map(LockId::Address)
}

impl<'t> Thread<'t> {
    pub(crate) fn is_virtual(&self) -> bool {
        self.attributes.split(' ').any(|word| word == VIRTUAL)
    }

    /// The number of threads that it stands for.
    pub(crate) fn count(&self) -> u64 {
        self.attributes.split(' ').find_map(|word| word.strip_prefix(COUNT)?.parse::<u32>().ok()).map_or(1, u64::from)
    }

    /// Its address in the JVM, and the system's id of it.
    pub(super) fn native_ids(&self) -> String {
        self.attributes.split(' ').filter(|word| word.starts_with("tid=") || word.starts_with("nid=")).collect()
    }

    /// The seconds of CPU time that it has used, and since it started. JDK 8 gives neither.
    pub(super) fn cpu_and_age(&self) -> Option<[f64; 2]> {
        let number = |key: &str, unit: &str| {
            let value = self.attributes.split(' ').find_map(|word| word.strip_prefix(key)?.strip_suffix(unit))?;
            value.replace(',', ".").parse::<f64>().ok().filter(|it| it.is_finite())
        };
        Some([number("cpu=", "ms")? / 1e3, number("elapsed=", "s")?])
    }

    fn read_line(&mut self, line: &'t str, frame: &mut Option<&'t str>) {
        let initialiser = |class, frame| Use { id: LockId::Initialiser(class), class, frame };
        if let Some(next) = line.strip_prefix("at ") {
            // Once `wait()` is compiled, JDK 8 prints no "waiting on" line at all.
            self.in_wait |= frame.is_none()
                && next.starts_with("java.lang.Object.wait")
                && self.state.is_some_and(|state| state.ends_with("(on object monitor)"));
            *frame = Some(next);
            self.frames.push(next);
            if self.site.is_none() && !is_waiting_code(next) {
                self.site = *frame;
            }
            let class = next.split('(').next().and_then(|method| method.strip_suffix(".<clinit>"));
            self.held.extend(class.map(|class| initialiser(class, *frame)));
        } else if let Some(class) = line.strip_prefix("- waiting on the Class initialization monitor for ") {
            self.wait = Some((Wait::Entry, initialiser(class, *frame)));
        } else if line == "Locked ownable synchronizers:" {
            *frame = None;
        } else if let Some((relation, lock)) = line.strip_prefix('-').and_then(|line| line.split_once(" <")) {
            let class = lock.split_once("> (a ").and_then(|(_, class)| class.strip_suffix(')')).unwrap_or_default();
            self.relate(relation.trim(), address(lock).map(|id| Use { id, class, frame: *frame }));
        } else if let Some(state) = line.strip_prefix("java.lang.Thread.State: ") {
            self.state = Some(state);
        } else if line.starts_with("Mounted virtual thread") {
            // Its frames follow those of its carrier, which say nothing.
            self.site = None;
        }
    }

    fn relate(&mut self, relation: &str, lock: Option<Use<'t>>) {
        let wait = match relation {
            "locked" | "" => return self.held.extend(lock),
            "waiting to lock" => Wait::Entry,
            "parking to wait for" => Wait::Parked,
            "waiting on" | "waiting to re-lock in wait()" => {
                self.in_wait = true;
                self.wait_in_wait()
            }
            _ => return,
        };
        self.wait = self.wait.or(lock.map(|lock| (wait, lock)));
    }

    /// Only the state tells whether a thread in `wait()` has been notified: JDK 8 says "waiting on" either way, and
    /// JDK 11 "waiting to re-lock".
    fn wait_in_wait(&self) -> Wait {
        if self.state.is_some_and(|state| state.starts_with("BLOCKED")) { Wait::Entry } else { Wait::Notification }
    }
}

/// Takes the monitor that a thread gave up in `wait()` off its list.
///
/// Once `wait()` is compiled, the dump no longer says which that is. It is then one that a thread outside `wait()`
/// holds, or else the innermost.
fn release_monitors_in_wait(threads: &mut [Thread<'_>]) {
    let is_unsure = |thread: &Thread<'_>| thread.in_wait && thread.wait.is_none();
    let mut surely_held = HashSet::default();
    if threads.iter().any(is_unsure) {
        surely_held.extend(threads.iter().filter(|thread| !thread.in_wait).flat_map(|it| &it.held).map(|lock| lock.id));
    }
    for thread in threads.iter_mut().filter(|thread| thread.in_wait) {
        if is_unsure(thread) {
            let monitors = || thread.held.iter().filter(|lock| matches!(lock.id, LockId::Address(_)));
            let released = monitors().find(|lock| surely_held.contains(&lock.id)).or_else(|| monitors().next());
            thread.wait = released.map(|&lock| (thread.wait_in_wait(), lock));
        }
        if let Some((_, released)) = thread.wait {
            thread.held.retain(|lock| lock.id != released.id);
        }
    }
}
