//! Tests of the `jfrkit` command, as its users run it.

mod check;
mod diff;
mod convert;
mod inputs;
mod locks;
mod metadata;
mod print;
mod profiles;
mod support;
mod view;
