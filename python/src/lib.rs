//! `jfrkit._native`: one call of the library for each job. Options come as JSON, and the package `jfrkit` gives it all
//! types and names.

mod job;
mod source;
mod table;

use std::path::PathBuf;

use jfrkit::diff::{Comparison, Diff};
use jfrkit::{Error, Filter, Format, Output, QueryOptions, profile, report, view::View};
use pyo3::prelude::*;
use serde::Deserialize;

use self::job::{parsed, run};
use self::source::{Reading, Source};
use self::table::Table;

/// A result in JSON, in text and as a page.
type Forms = (String, String, String);

fn text_of(write: impl FnOnce(&mut Vec<u8>) -> jfrkit::Result<()>) -> jfrkit::Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes).map(|()| String::from_utf8_lossy(&bytes).into_owned())
}

fn forms_of(result: &impl Output) -> jfrkit::Result<Forms> {
    let [json, text, page] = [Format::Json, Format::Text, Format::Html].map(|it| text_of(|out| result.write(it, out)));
    Ok((json?, text?, page?))
}

#[pyfunction]
fn summary(py: Python<'_>, source: Source, scope: &str) -> PyResult<String> {
    Reading::new(source, scope, Filter::new())?.run(py, |input| {
        let summary = jfrkit::Summary::read(input)?;
        text_of(|out| summary.write(Format::Json, out))
    })
}

#[pyfunction]
fn events(py: Python<'_>, source: Source, scope: &str, types: &str, stack_depth: Option<usize>) -> PyResult<Table> {
    let export = jfrkit::export::Export::new().stack_depth(stack_depth.unwrap_or(usize::MAX));
    let reading = Reading::new(source, scope, Filter::new().events(types))?;
    let to_lay_out = reading.clone();
    // Its warnings come when it is read.
    let batches = run(py, move |cancel| Ok((export.arrow(&mut to_lay_out.input(cancel)?)?, Vec::new())))?;
    Ok(Table::of_events(reading, batches))
}

#[pyfunction]
fn query(py: Python<'_>, source: Source, scope: &str, options: &str) -> PyResult<Table> {
    let options: QueryOptions = parsed(options)?;
    let reading = Reading::new(source, scope, Filter::new())?;
    reading.run(py, move |input| options.query()?.table(input)?.to_arrow()).map(Table::of_batch)
}

#[pyfunction]
fn view(py: Python<'_>, source: Source, scope: &str, name: String) -> PyResult<Table> {
    let only_table = move |input: &mut jfrkit::Input| match &View::new(&name).tables(input)?[..] {
        [table] => table.to_arrow(),
        tables => Err(Error::new(format!("`{name}` has {} tables; name one view", tables.len()))),
    };
    Reading::new(source, scope, Filter::new())?.run(py, only_table).map(Table::of_batch)
}

#[pyfunction(name = "report")]
fn diagnose(py: Python<'_>, source: Source, scope: &str) -> PyResult<Forms> {
    Reading::new(source, scope, Filter::new())?.run(py, |input| forms_of(&report::Report::read(input)?))
}

#[pyfunction]
fn flame_graph(py: Python<'_>, source: Source, scope: &str, kind: &str) -> PyResult<String> {
    let export = profile::Export::new(Format::FlameGraph).kind(parsed(kind)?);
    Reading::new(source, scope, Filter::new())?.run(py, move |input| text_of(|out| export.write(input, out)))
}

#[derive(Deserialize)]
struct Gate {
    per: Option<String>,
    shares: bool,
    config: Option<PathBuf>,
}

#[pyfunction]
fn diff(py: Python<'_>, base: Vec<PathBuf>, head: Vec<PathBuf>, scope: &str, gate: &str) -> PyResult<Forms> {
    let (scope, gate): (jfrkit::Scope, Gate) = (parsed(scope)?, parsed(gate)?);
    run(py, move |cancel| {
        let diff = gate.per.iter().fold(gate.config.map_or_else(|| Ok(Diff::new()), Diff::load)?, Diff::per);
        let diff = if gate.shares { diff.shares() } else { diff };
        let open = |_, path: &std::path::Path| scope.apply(cancel.watching(jfrkit::Input::open(path)), Filter::new());
        let (comparison, inputs): (Comparison, _) = diff.compare_paths(&base, &head, open)?;
        Ok((forms_of(&comparison)?, inputs))
    })
}

#[pymodule(name = "_native")]
mod module {
    #[pymodule_export]
    use super::{Source, Table, diagnose, diff, events, flame_graph, query, summary, view};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
