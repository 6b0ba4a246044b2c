//! What `jfrkit.open` was given. Each job reads it anew.

use std::path::PathBuf;

use bytes::Bytes;
use jfrkit::decoder::Recording;
use jfrkit::{Error, Filter, Input, Scope};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::job::{self, Cancel, parsed, raised};

#[derive(FromPyObject)]
enum Given {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

#[derive(Clone)]
enum Place {
    Memory(Bytes),
    Path(PathBuf),
}

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub(crate) struct Source {
    places: Vec<Place>,
    redact: Option<bool>,
}

#[pymethods]
impl Source {
    #[new]
    fn new(given: Vec<Given>, redact: Option<bool>) -> PyResult<Self> {
        let place = |given| match given {
            Given::Bytes(bytes) => Ok(Place::Memory(Bytes::from_owner(bytes))),
            // The program may change its directory before it reads.
            Given::Path(path) => match path.metadata().and_then(|_| std::path::absolute(&path)) {
                Ok(absolute) => Ok(Place::Path(absolute)),
                Err(error) => Err(raised(&Error::io(&path, error))),
            },
        };
        Ok(Self { places: given.into_iter().map(place).collect::<PyResult<_>>()?, redact })
    }
}

/// A source, and which of its events are wanted.
#[derive(Clone)]
pub(crate) struct Reading {
    source: Source,
    scope: Scope,
    filter: Filter,
}

impl Reading {
    pub(crate) fn new(source: Source, scope: &str, filter: Filter) -> PyResult<Self> {
        Ok(Self { source, scope: parsed(scope)?, filter })
    }

    pub(crate) fn input(&self, cancel: &Cancel) -> jfrkit::Result<Input> {
        let inputs = self.source.places.iter().map(|place| match place {
            Place::Memory(bytes) => Input::new(Recording::from_bytes(bytes.clone())),
            Place::Path(path) => Input::open(path),
        });
        let input = inputs.reduce(Input::chain).ok_or_else(|| Error::new("name at least one recording"))?;
        let input = self.source.redact.into_iter().fold(input, Input::redact);
        self.scope.apply(cancel.watching(input), self.filter.clone())
    }

    pub(crate) fn run<T: Send + 'static>(
        self,
        py: Python<'_>,
        job: impl FnOnce(&mut Input) -> jfrkit::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        job::run(py, move |cancel| {
            let mut input = self.input(cancel)?;
            Ok((job(&mut input)?, vec![input]))
        })
    }
}
