//! A JVM's version and options, and how to spell advice for it.

use jfrkit_decoder::Event;

use super::types::text;

/// From this version on, a recording's settings can be given on the command line.
const SETTINGS_AS_OPTIONS: u32 = 17;

/// Of a text that starts with a version, such as `25.0.1` or `1.8.0_292`.
#[cfg_attr(not(unix), allow(unreachable_pub))]
pub fn major_version(version: &str) -> Option<u32> {
    version.strip_prefix("1.").unwrap_or(version).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The major version of a JDK, if it is known. An unknown one is taken to be recent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Jdk(pub(crate) Option<u32>);

impl Jdk {
    /// From `jdk.JVMInformation`, whose version is as `… VM (25.292-b10) for linux-amd64 JRE (1.8.0_292-b10), built …`.
    pub(crate) fn of(event: Event<'_>) -> Self {
        let description = text(event, "jvmVersion");
        let version = description.split_once("JRE (").or_else(|| description.split_once("VM (")).map_or("", |it| it.1);
        Self(major_version(version))
    }

    pub(crate) fn is_at_least(self, version: u32) -> bool {
        self.0.is_none_or(|major| major >= version)
    }

    /// What follows "record with", to give each of `events` a setting such as `enabled=true`.
    pub(crate) fn setting(self, events: &[&str], setting: &str) -> String {
        self.settings(&Vec::from_iter(events.iter().map(|event| format!("{event}#{setting}"))))
    }

    /// The same for settings such as `jdk.ThreadPark#enabled=true`.
    pub(crate) fn settings(self, settings: &[String]) -> String {
        match self.is_at_least(SETTINGS_AS_OPTIONS) {
            true => format!("-XX:StartFlightRecording:+{}", settings.join(",+")),
            false => format!("a copy of the JDK's default.jfc that sets {}", settings.join(" and ")),
        }
    }
}

/// The options that a JVM was started with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options(pub(crate) String);

impl Options {
    /// The last that begins with any of `starts`, since that one holds.
    pub(crate) fn last_of(&self, starts: &[&str]) -> Option<&str> {
        self.0.split_whitespace().rfind(|option| starts.iter().any(|start| option.starts_with(start)))
    }

    pub(crate) fn has(&self, start: &str) -> bool {
        self.last_of(&[start]).is_some()
    }

    /// Whether a flag such as `UseCountedLoopSafepoints` was switched on.
    pub(crate) fn is_on(&self, flag: &str) -> bool {
        let [on, off] = ['+', '-'].map(|sign| format!("-XX:{sign}{flag}"));
        self.last_of(&[&on, &off]) == Some(&on)
    }

    pub(crate) fn records_from_the_start(&self) -> bool {
        self.last_of(&["-XX:StartFlightRecording"]).is_some_and(|option| !option.contains("delay="))
    }
}
