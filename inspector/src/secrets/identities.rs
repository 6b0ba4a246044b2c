//! Gives each user, home folder, host and IP address an alias, which is the same wherever it occurs.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::ops::Range;
use std::sync::LazyLock;

use jfrkit_format_spec::secrets::{is_among, is_path, words};

use super::identity_shapes::{self, Role};
use super::memo::Memo;
use super::whole_names::WholeNames;
use super::{Hit, REDACTED};

/// These say nothing about anyone, and are common words. They are replaced only where they are known to be names.
const COMMON_NAMES: &str = "root admin user guest nobody default system test java app application service server \
                            client main worker host local public shared www api web data http https jdk unknown";
const LEAST_LEN: usize = 3;
const LONGEST_NAME: usize = 255;
/// Aliases are taken from ranges that no network uses: 240.0.0.0/4 and 2001:db8::/32.
const FIRST_IPV4: u32 = 240 << 24;
const FIRST_IPV6: u128 = 0x2001_0db8 << 96;

/// What a variable, property or field with this name holds.
pub(super) fn role_of(name: &str) -> Option<Role> {
    static KNOWN: LazyLock<Memo<Option<Role>>> = LazyLock::new(Memo::default);
    KNOWN.get(name, || work_out_role(name))
}

fn work_out_role(name: &str) -> Option<Role> {
    let words = words(name);
    let ends_in = |endings: &str| endings.split(' ').any(|ending| words.concat().ends_with(ending));
    let last = words.last()?;
    Some(match words.concat().as_str() {
        "home" | "userhome" | "userprofile" | "homepath" => Role::Home,
        _ if ends_in("user username logname") => Role::User,
        _ if ends_in("host hosts hostname computername nodename podname userdomain") => Role::Host,
        _ if is_among(last, "server servers broker brokers peer") => Role::Host,
        _ if last == "version" => Role::Version,
        _ => return None,
    })
}

/// The identities in a value whose name gives their role. It may be a list of hosts with their ports.
fn in_named(role: Role, value: &str) -> Vec<(Role, Range<usize>)> {
    match role {
        Role::Host if !value.contains('/') => identity_shapes::hosts_in_list(value, 0),
        Role::User if value.len() <= LONGEST_NAME && value.contains(char::is_alphabetic) => {
            Vec::from_iter((!is_among(value, "true false null")).then_some((role, 0..value.len())))
        }
        _ => Vec::new(),
    }
}

/// The identities seen so far, each with its number.
#[derive(Default)]
pub(super) struct Sightings {
    /// Hosts are in lower case, and addresses in their standard form.
    numbers: BTreeMap<(Role, String), usize>,
    counts: BTreeMap<Role, usize>,
    /// Each home folder, and the user whose number it takes.
    homes: BTreeMap<String, String>,
    /// Some look like addresses, as JDK 17.0.4.1 does.
    versions: BTreeSet<String>,
}

fn key(role: Role, name: &str) -> (Role, String) {
    match (role, name.parse::<IpAddr>()) {
        (_, Ok(address)) => (Role::Address, address.to_string()),
        (Role::Host, _) => (role, name.to_lowercase()),
        _ => (role, name.to_owned()),
    }
}

/// Whether it is the same on every machine.
fn is_universal(name: &str) -> bool {
    let is_local = |address: IpAddr| address.is_loopback() || address.is_unspecified();
    is_among(name, "localhost localhost.localdomain") || name.parse().is_ok_and(is_local)
}

impl Sightings {
    fn add(&mut self, role: Role, name: &str) {
        let key = key(role, name);
        if !is_universal(name) && !self.numbers.contains_key(&key) {
            let count = self.counts.entry(key.0).or_default();
            *count += 1;
            self.numbers.insert(key, *count);
        }
    }

    pub(super) fn read_text(&mut self, text: &str, in_symbol: bool) {
        if identity_shapes::may_hold_any(text, in_symbol) {
            identity_shapes::find(text).into_iter().for_each(|(role, range)| self.add(role, &text[range]));
        }
    }

    pub(super) fn read_named(&mut self, name: &str, value: &str) {
        match role_of(name) {
            Some(Role::Version) => {
                let addresses = value.split(|c: char| !c.is_ascii_digit() && c != '.');
                self.versions.extend(addresses.filter(|it| it.parse::<IpAddr>().is_ok()).map(str::to_owned));
            }
            Some(Role::Home) if is_path(value) => {
                let home = value.trim_end_matches(['/', '\\']);
                let user = home.rsplit(['/', '\\']).next().unwrap_or_default();
                // A container's home is often a folder that holds much else.
                if !is_among(user, "tmp home app opt var usr srv nonexistent") && !user.is_empty() {
                    self.add(Role::User, user);
                    self.homes.insert(home.to_owned(), user.to_owned());
                }
            }
            Some(role) => in_named(role, value).into_iter().for_each(|(role, range)| self.add(role, &value[range])),
            None => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Identities {
    seen: Sightings,
    /// Those that are replaced even where nothing marks them as names.
    sought: WholeNames<(Role, String)>,
}

impl Identities {
    pub(super) fn of(seen: Sightings) -> Self {
        let is_sought = |(role, name): &&(Role, String)| {
            *role != Role::Address && name.len() >= LEAST_LEN && !is_among(name, COMMON_NAMES)
        };
        let homes = seen.homes.keys().map(|home| (Role::Home, home.clone()));
        let mut sought = WholeNames::default();
        for (role, name) in seen.numbers.keys().filter(is_sought).cloned().chain(homes) {
            sought.add(&name.clone(), (role, name));
        }
        Self { seen, sought }
    }

    /// What a report calls it, and its alias. `None` for what stays.
    fn alias(&self, role: Role, name: &str) -> Option<(&'static str, String)> {
        if is_universal(name) || self.seen.versions.contains(name) {
            return None;
        }
        if role == Role::Home {
            return Some(("a home folder", format!("/home/{}", self.alias(Role::User, self.seen.homes.get(name)?)?.1)));
        }
        let key = key(role, name);
        let label = match key.0 {
            Role::User => "a user's name",
            Role::Address => "an IP address",
            _ => "a host's name",
        };
        let alias = self.seen.numbers.get(&key).map(|&number| match (key.0, name.parse()) {
            (_, Ok(IpAddr::V4(_))) => IpAddr::V4(FIRST_IPV4.wrapping_add(number as u32).into()).to_string(),
            (_, Ok(IpAddr::V6(_))) => IpAddr::V6((FIRST_IPV6 + number as u128).into()).to_string(),
            (Role::User, _) => format!("user{number}"),
            _ => format!("host{number}"),
        });
        // One that was not seen ahead is in a label, or was written since by a running JVM.
        Some((label, alias.unwrap_or_else(|| REDACTED.to_owned())))
    }

    /// For a value whose name says that it is a user or hosts, the value with their aliases.
    pub(super) fn of_named(&self, name: &str, value: &str) -> Option<(&'static str, String)> {
        let (mut replaced, mut label) = (value.to_owned(), None);
        for (role, range) in in_named(role_of(name)?, value).into_iter().rev() {
            if let Some((kind, alias)) = self.alias(role, &value[range.clone()]) {
                replaced.replace_range(range, &alias);
                label = Some(kind);
            }
        }
        Some((label?, replaced))
    }

    pub(super) fn find(&self, text: &str, in_symbol: bool, hits: &mut Vec<Hit>) {
        if !identity_shapes::may_hold_any(text, in_symbol) {
            return;
        }
        let mut add = |role, name: &str, range| {
            hits.extend(self.alias(role, name).map(|(label, alias)| Hit {
                range,
                label: label.into(),
                alias: Some(alias),
            }));
        };
        identity_shapes::find(text).into_iter().for_each(|(role, range)| add(role, &text[range.clone()], range));
        for (range, (role, name)) in self.sought.find(text) {
            // The host `redis` is not the package in `redis.clients.Jedis`.
            let is_package = *role == Role::Host
                && name.chars().all(char::is_alphabetic)
                && text[range.end..].strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
            if !is_package {
                add(*role, name, range);
            }
        }
    }
}
