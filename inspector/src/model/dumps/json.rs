//! The JSON of `Thread.dump_to_file`, which alone has the virtual threads. It is turned into the text of other dumps.
//!
//! JDK 21 gives only stacks. JDK 25 adds states and monitors, and names an object by its hash and not its address.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::io::Read;

use foldhash::HashMap;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::parse::{self, LockId};
use super::verdict;
use crate::error::{Error, Result};

/// Of virtual threads that hold nothing and stand in one place, so many are written out. The last counts for the rest.
const ALIKE_KEPT: usize = 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    thread_dump: JsonDump,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct JsonDump {
    /// A number, or its digits.
    #[serde(default)]
    process_id: Value,
    pub(super) time: Option<String>,
    #[serde(deserialize_with = "fold::<Container, _>")]
    thread_containers: Threads,
}

#[derive(Deserialize)]
struct Container {
    #[serde(deserialize_with = "fold::<Thread, _>")]
    threads: Threads,
}

#[derive(Clone, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default, rename_all = "camelCase")]
struct Place {
    stack: Vec<String>,
    state: Option<String>,
    blocked_on: Option<String>,
    waiting_on: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    tid: Value,
    name: String,
    #[serde(default, rename = "virtual")]
    is_virtual: bool,
    park_blocker: Option<Blocker>,
    #[serde(default)]
    monitors_owned: Vec<Monitors>,
    #[serde(flatten)]
    place: Place,
    /// The number of threads that it stands for, besides itself.
    #[serde(skip)]
    others: u64,
}

#[derive(Deserialize)]
struct Blocker {
    object: String,
}

#[derive(Deserialize)]
struct Monitors {
    depth: i64,
    /// One that the compiler did away with is null.
    locks: Vec<Option<String>>,
}

/// There can be millions, so those that are alike are counted as they are read.
#[derive(Default)]
struct Threads(BTreeMap<Place, Vec<Thread>>);

impl From<Container> for Threads {
    fn from(container: Container) -> Self {
        container.threads
    }
}

impl From<Thread> for Threads {
    fn from(mut thread: Thread) -> Self {
        thread.is_virtual |= thread.place.stack.last().is_some_and(|it| it.contains("java.lang.VirtualThread.run"));
        Self([(std::mem::take(&mut thread.place), vec![thread])].into())
    }
}

impl Threads {
    fn add(&mut self, more: Self) {
        let is_plain = |thread: &Thread| thread.is_virtual && thread.monitors_owned.is_empty();
        for (place, threads) in more.0 {
            let known = self.0.entry(place).or_default();
            for thread in threads {
                let is_full = known.len() >= ALIKE_KEPT && is_plain(&thread);
                match known.last_mut().filter(|last| is_full && is_plain(last)) {
                    Some(last) => last.others += thread.others + 1,
                    None => known.push(thread),
                }
            }
        }
    }
}

fn fold<'de, Item: Deserialize<'de> + Into<Threads>, D: Deserializer<'de>>(list: D) -> Result<Threads, D::Error> {
    struct Folder<Item>(std::marker::PhantomData<Item>);
    impl<'de, Item: Deserialize<'de> + Into<Threads>> Visitor<'de> for Folder<Item> {
        type Value = Threads;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Threads, A::Error> {
            let mut all = Threads::default();
            while let Some(item) = items.next_element::<Item>()? {
                all.add(item.into());
            }
            Ok(all)
        }
    }
    list.deserialize_seq(Folder::<Item>(std::marker::PhantomData))
}

fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// The address that a dump in text gives an object, by its name in the JSON.
type Addresses<'a> = HashMap<&'a str, u64>;

impl Thread {
    fn awaited<'a>(&'a self, place: &'a Place) -> Option<(&'static str, &'a str)> {
        let parked = self.park_blocker.as_ref().map(|blocker| ("parking to wait for", &*blocker.object));
        let blocked = place.blocked_on.as_deref().map(|object| ("waiting to lock", object));
        blocked.or(place.waiting_on.as_deref().map(|object| ("waiting on", object))).or(parked)
    }

    /// Innermost first, each with the position of the frame that took it.
    fn held(&self) -> impl Iterator<Item = (i64, &str)> {
        self.monitors_owned.iter().flat_map(|it| it.locks.iter().flatten().map(|object| (it.depth.max(0), &**object)))
    }

    fn write(&self, place: &Place, addresses: &Addresses<'_>, out: &mut String) -> fmt::Result {
        let id = number(&self.tid).unwrap_or(0);
        let name = if self.name.is_empty() { format!("virtual#{id}") } else { self.name.clone() };
        let kind = if self.is_virtual { parse::VIRTUAL } else { "platform" };
        writeln!(out, "\"{name}\" #{id} {kind} {}{} tid=0x0", parse::COUNT, self.others + 1)?;
        let top = |part: &str| place.stack.iter().take(8).any(|frame| frame.contains(part));
        let manner = match () {
            _ if place.blocked_on.is_some() || top("java.lang.Object.wait") => " (on object monitor)",
            _ if top("Thread.sleep") => " (sleeping)",
            _ if top("LockSupport.park") => " (parking)",
            _ => "",
        };
        let guess = if manner.is_empty() { "RUNNABLE" } else { "WAITING" };
        writeln!(out, "   java.lang.Thread.State: {}{manner}", place.state.as_deref().unwrap_or(guess))?;
        for (depth, frame) in (0..).zip(&place.stack) {
            // The loader and the module come before the class.
            let start =
                frame.split("/0x").next().and_then(|it| it.split('(').next()?.rfind('/')).map_or(0, |at| at + 1);
            writeln!(out, "\tat {}", &frame[start..])?;
            let held = self.held().filter(|&(at, _)| at == depth).map(|(_, object)| ("locked", object));
            for (relation, object) in self.awaited(place).filter(|_| depth == 0).into_iter().chain(held) {
                let (class, hash) = object.rsplit_once('@').unwrap_or((object, ""));
                let address = addresses.get(object).copied().or(u64::from_str_radix(hash, 16).ok()).unwrap_or(0);
                writeln!(out, "\t- {relation} <{address:#018x}> (a {class})")?;
            }
        }
        writeln!(out)
    }
}

impl JsonDump {
    pub(crate) fn read(json: impl Read) -> Result<Self> {
        let file = serde_json::from_reader(std::io::BufReader::new(json));
        file.map(|file: File| file.thread_dump).map_err(|error| Error::new(format!("it is no thread dump: {error}")))
    }

    pub(super) fn pid(&self) -> Option<u64> {
        number(&self.process_id)
    }

    fn threads(&self) -> impl Iterator<Item = (&Place, &Thread)> {
        self.thread_containers.0.iter().flat_map(|(place, threads)| threads.iter().map(move |thread| (place, thread)))
    }

    fn text_of(&self, wanted: fn(&Thread) -> bool, addresses: &Addresses<'_>) -> String {
        let mut threads = Vec::from_iter(self.threads().filter(|(_, thread)| wanted(thread)));
        threads.sort_by_key(|(_, thread)| number(&thread.tid));
        let mut text = String::new();
        threads.iter().for_each(|(place, thread)| _ = thread.write(place, addresses, &mut text));
        text
    }

    pub(super) fn to_text(&self) -> String {
        self.text_of(|_| true, &Addresses::default())
    }

    /// Adds the virtual threads to a dump in text that was taken at nearly the same time.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only `record` takes both"))]
    pub(crate) fn add_virtual_threads(&self, text: &str) -> String {
        let in_text = parse::threads(text);
        let in_text = HashMap::from_iter(in_text.iter().filter_map(|thread| Some((thread.id?, thread))));
        // A platform thread that stands in one place in both tells which hash goes with which address.
        let mut addresses = Addresses::default();
        for (place, thread) in self.threads() {
            let twin = number(&thread.tid).and_then(|id| in_text.get(&id)).filter(|it| it.wait.is_some());
            let Some((twin, (_, awaited))) = twin.zip(thread.awaited(place)) else { continue };
            let locks = twin.wait.iter().map(|(_, lock)| lock).chain(&twin.held);
            for (object, lock) in [awaited].into_iter().chain(thread.held().map(|it| it.1)).zip(locks) {
                match lock.id {
                    LockId::Address(address) if object.split('@').next() == lock.class.split(' ').next() => {
                        addresses.insert(object, address)
                    }
                    _ => break,
                };
            }
        }
        let (threads, verdicts) = text.split_at(text.find(verdict::HEADING).unwrap_or(text.len()));
        [threads, &self.text_of(|thread| thread.is_virtual, &addresses), verdicts].concat()
    }
}
