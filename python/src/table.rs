//! Hands tables over through Arrow's C interfaces, in the capsules that Python's libraries agree on.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use jfrkit::export::Batches;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::job::{Job, Remarks, raised};
use crate::source::Reading;

enum Rows {
    /// They are read anew for each stream.
    Events(Box<(Reading, Batches)>),
    Batch(RecordBatch),
}

#[pyclass(frozen)]
pub(crate) struct Table(Rows);

enum Step {
    Batch(RecordBatch),
    End(jfrkit::Result<Remarks>),
}

impl Table {
    pub(crate) fn of_events(reading: Reading, batches: Batches) -> Self {
        Self(Rows::Events(Box::new((reading, batches))))
    }

    pub(crate) fn of_batch(batch: RecordBatch) -> Self {
        Self(Rows::Batch(batch))
    }

    fn arrow_schema(&self) -> SchemaRef {
        match &self.0 {
            Rows::Events(events) => events.1.schema(),
            Rows::Batch(batch) => batch.schema(),
        }
    }
}

fn start((reading, batches): (Reading, Batches)) -> PyResult<Job<Step>> {
    Job::start(move |cancel, sender| {
        let send = |batch| sender.send(Step::Batch(batch)).map_err(|_| jfrkit::Error::new("the stream was dropped"));
        let read = reading.input(cancel).and_then(|mut input| batches.read(&mut input, send).map(|()| [input]));
        // If this fails, the stream was dropped too.
        let _ = sender.send(Step::End(read.map(|inputs| Remarks::of(&inputs))));
    })
}

/// Reading starts with the first batch that is asked for, since DuckDB makes streams only to see their schema.
fn stream(events: (Reading, Batches)) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send {
    let (mut unread, mut running) = (Some(events), None);
    let mut next = move |py: Python<'_>| {
        let Some(mut job) = unread.take().map(start).transpose()?.or(running.take()) else { return Ok(None) };
        match job.next(py)? {
            Step::Batch(batch) => {
                running = Some(job);
                Ok(Some(batch))
            }
            Step::End(outcome) => outcome.map_err(|error| raised(&error))?.warn(py).map(|()| None),
        }
    };
    std::iter::from_fn(move || Python::attach(|py| next(py).map_err(|error| as_arrows(py, error)).transpose()))
}

/// A stream can pass on only a message. So Ctrl-C is sent again, for Python to raise once the reader has given up.
fn as_arrows(py: Python<'_>, error: PyErr) -> ArrowError {
    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        resend_interrupt();
    }
    // The message becomes a C string.
    ArrowError::ExternalError(error.to_string().replace('\0', " ").into())
}

#[allow(unsafe_code)]
fn resend_interrupt() {
    // SAFETY: the call has no arguments, and may be made from any thread.
    unsafe { pyo3::ffi::PyErr_SetInterrupt() }
}

#[pymethods]
impl Table {
    fn columns(&self) -> Vec<String> {
        self.arrow_schema().fields().iter().map(|field| field.name().clone()).collect()
    }

    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(&*self.arrow_schema()).map_err(|it| raised(&jfrkit::Error::new(it)))?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches: Box<dyn Iterator<Item = _> + Send> = match &self.0 {
            Rows::Events(events) => Box::new(stream((**events).clone())),
            Rows::Batch(batch) => Box::new([Ok(batch.clone())].into_iter()),
        };
        let reader = Box::new(RecordBatchIterator::new(batches, self.arrow_schema()));
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(reader), c"arrow_array_stream")
    }
}
