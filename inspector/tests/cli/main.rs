//! Tests of the `jfrkit` command, as its users run it.

#[cfg(target_os = "linux")]
mod bench;
mod check;
mod convert;
mod diff;
#[cfg(target_os = "linux")]
mod follow;
mod impossible;
mod inputs;
mod legacy;
#[cfg(target_os = "linux")]
mod limits;
mod locks;
#[cfg(unix)]
mod manual;
mod metadata;
mod optional_values;
mod options;
#[cfg(target_os = "linux")]
mod outputs;
mod print;
mod profiles;
mod query;
#[cfg(target_os = "linux")]
mod record;
#[cfg(target_os = "linux")]
mod recorder;
mod report;
mod rewrite;
mod secrets;
mod several;
mod shortfalls;
mod snapshot;
mod support;
mod thread_dumps;
mod view;
