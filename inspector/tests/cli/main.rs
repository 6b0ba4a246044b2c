//! Tests of the `jfrkit` command, as its users run it.

mod check;
mod diff;
mod locks;
mod metadata;
mod profiles;
mod support;
mod view;
