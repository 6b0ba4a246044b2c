//! Users, hosts and IP addresses that a text shows by itself.

use std::net::IpAddr;
use std::ops::Range;
use std::sync::LazyLock;

use jfrkit_format_spec::secrets::is_among;
use regex::Regex;

use super::any_of::AnyOf;
use super::{regex, stands_alone};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    User,
    Home,
    Host,
    Address,
    /// No identity, though it may look like an address.
    Version,
}

/// A name with dots is a host's if it ends in one of these, and does not start as a package does.
const DOMAINS: &str = "com net org io dev cloud edu gov biz co ai eu us uk de fr nl ch se jp cn ru br au ca internal \
                       local localdomain lan corp intra intranet svc example";
const PACKAGES: &str = "java javax jakarta jdk sun com org net io scala kotlin";

/// The groups are called `user` or `hosts`.
static MARKED: LazyLock<AnyOf<()>> = LazyLock::new(|| {
    let patterns = [
        r"(?:/home/|/Users/|\\Users\\{1,2})(?<user>[\w][\w.-]*)",
        r"[A-Za-z]:\\Users\\(?<user>\w+(?: \w+){1,2})\\",
        r"://(?:(?<user>[\w.+-]+)(?::[^\s/]*)?@)?(?<hosts>[A-Za-z0-9][A-Za-z0-9_.:,-]*)",
        r"(?:^|[\s<(\[=,;'\x22]|mailto:)(?<user>[\w.+-]+)@(?<hosts>[A-Za-z][A-Za-z0-9.-]*(?:\.[A-Za-z]{2,}|:[0-9/~]))",
        r"jdbc:oracle:[a-z]+:(?:(?<user>\w+)/\S*)?@/*(?<hosts>[A-Za-z][A-Za-z0-9.-]*)",
        r#"(?i-u:user[._ -]?(?:name|id)?|logname|\buid)(?:=|["']: ?)["']?(?<user>[A-Za-z][\w.@-]*)"#,
        r#"(?i-u:host(?:name)?s?|servers?|data source)(?:=|["']: ?)["']?(?<hosts>[A-Za-z][A-Za-z0-9_.:,-]*)"#,
        r"(?:^|\s)(?:--user(?:name)? (?<user>[A-Za-z][\w.-]*)|(?:--host(?:name)?|Host:) (?<hosts>[A-Za-z][A-Za-z0-9_.:-]*))",
        // As `InetAddress` is written, and as the look-up of one fails.
        r"(?:^|[\s\[=(])(?<hosts>[A-Za-z][A-Za-z0-9.-]*)/(?:<unresolved>|[0-9]{1,3}(?:\.[0-9]{1,3}){3})",
        r"(?<hosts>[A-Za-z][A-Za-z0-9.-]*): (?:Name or service not known|Temporary failure in name|nodename nor)",
    ];
    AnyOf::new(patterns.map(|pattern| ((), pattern.to_owned())))
});
static DOTTED: LazyLock<Regex> = LazyLock::new(|| regex(r"[A-Za-z0-9][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+"));
static IPV4: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9]+(?:\.[0-9]+){3,}"));
static IPV6: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9A-Fa-f]{0,4}(?::[0-9A-Fa-f]{0,4}){2,8}"));
static LISTED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[,;| ])[*.]*([A-Za-z0-9][A-Za-z0-9_.-]*)"));

/// The names of classes and methods stay. A symbol can also be the place that a module was loaded from.
pub(super) fn may_hold_any(text: &str, in_symbol: bool) -> bool {
    !in_symbol || text.starts_with('/') || text.contains(":/")
}

/// The hosts in `a:9092,b:9092`, which starts at `offset`.
pub(super) fn hosts_in_list(list: &str, offset: usize) -> Vec<(Role, Range<usize>)> {
    if list.parse::<IpAddr>().is_ok() {
        return vec![(Role::Address, offset..offset + list.len())];
    }
    if list.contains("::") || list.contains('[') {
        return Vec::new();
    }
    let hosts = LISTED.captures_iter(list).filter_map(|found| found.get(1));
    let is_host = |name: &str| {
        (name.contains(char::is_alphabetic) || name.parse::<IpAddr>().is_ok()) && !is_among(name, "true false null")
    };
    let hosts = hosts.map(|host| (host.start(), host.as_str().trim_end_matches('.'))).filter(|(_, name)| is_host(name));
    hosts.map(|(start, name)| (Role::Host, offset + start..offset + start + name.len())).collect()
}

pub(super) fn find(text: &str) -> Vec<(Role, Range<usize>)> {
    let mut found = Vec::new();
    for ((), groups) in MARKED.captures(text) {
        found.extend(groups.name("user").map(|user| (Role::User, user.range())));
        found.extend(groups.name("hosts").into_iter().flat_map(|hosts| hosts_in_list(hosts.as_str(), hosts.start())));
    }
    let domains = DOTTED.find_iter(text).filter(|name| is_domain(name.as_str()) && stands_alone(text, &name.range()));
    found.extend(domains.map(|name| (Role::Host, name.range())));
    let ipv4 = IPV4.find_iter(text).map(|it| it.range()).filter(|range| !is_in_a_version(text, range));
    let ipv6 = IPV6.find_iter(text).filter_map(|it| ipv6_at(it.as_str(), it.start()));
    let is_address = |range: &Range<usize>| text[range.clone()].parse::<IpAddr>().is_ok() && stands_alone(text, range);
    found.extend(ipv4.chain(ipv6).filter(is_address).map(|range| (Role::Address, range)));
    found
}

fn is_domain(name: &str) -> bool {
    let (Some((first, _)), Some((_, last))) = (name.split_once('.'), name.rsplit_once('.')) else { return false };
    is_among(last, DOMAINS) && !last.contains(char::is_uppercase) && !is_among(first, PACKAGES)
}

/// As in `17.0.4.1+1` and `lib-1.2.3.4.jar`.
fn is_in_a_version(text: &str, range: &Range<usize>) -> bool {
    let after = &text[range.end..];
    after.starts_with('+')
        || [".jar", ".so", ".Final", ".RELEASE", "-SNAPSHOT"].iter().any(|end| after.starts_with(end))
}

/// The address in a run of digits and colons, which may have a port after it. `Face::add` is none.
fn ipv6_at(run: &str, start: usize) -> Option<Range<usize>> {
    let without_port = run.rsplit_once(':').map(|(address, _)| address);
    let address = [Some(run), without_port].into_iter().flatten().find(|it| it.parse::<IpAddr>().is_ok())?;
    // With a dot after it, `::ffff:10` is the front of an IPv4 address.
    let is_telling = address.contains(|c: char| c.is_ascii_digit()) && !address.starts_with("::ffff:");
    is_telling.then_some(start..start + address.len())
}
