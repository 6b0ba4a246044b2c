//! Tests of the `jfrkit` command, as its users run it.

mod check;
mod convert;
mod diff;
mod inputs;
mod locks;
mod metadata;
mod print;
mod profiles;
mod support;
mod view;
