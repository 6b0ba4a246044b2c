//! Runs a job beside Python: without its lock, stopped by Ctrl-C, and with its errors and warnings.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use jfrkit::Input;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

const BETWEEN_LOOKS_FOR_SIGNALS: Duration = Duration::from_millis(50);
/// As the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

fn errors(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("jfrkit._errors")
}

pub(crate) fn raised(error: &jfrkit::Error) -> PyErr {
    Python::attach(|py| {
        match errors(py).and_then(|it| it.call_method1("of_kind", (error.kind().name(), error.to_string()))) {
            Ok(exception) => PyErr::from_value(exception),
            Err(other) => other,
        }
    })
}

pub(crate) fn parsed<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    // By way of a value, so that the message has no line and column of text that the user never saw.
    let value = serde_json::from_str(json).and_then(serde_json::from_value);
    value.map_err(|error| raised(&jfrkit::Error::new(error)))
}

/// The warnings and the losses of inputs that have been read.
pub(crate) struct Remarks(Vec<(String, bool)>);

impl Remarks {
    pub(crate) fn of(inputs: &[Input]) -> Self {
        let of_input = |input: &Input| {
            let warnings = input.warnings();
            input.remarks(false).into_iter().map(move |it| (it.clone(), !warnings.contains(&it)))
        };
        Self(inputs.iter().flat_map(of_input).collect())
    }

    pub(crate) fn warn(self, py: Python<'_>) -> PyResult<()> {
        self.0.into_iter().try_for_each(|remark| errors(py)?.call_method1("warn", remark).map(drop))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub(crate) fn watching(&self, input: Input) -> Input {
        let flag = self.0.clone();
        input.cancel_when(move || flag.load(Ordering::Relaxed))
    }
}

/// Work on a thread of its own, which never needs Python's lock. Dropping this cancels it.
pub(crate) struct Job<T> {
    sent: Receiver<T>,
    cancel: Cancel,
}

impl<T: Send + 'static> Job<T> {
    pub(crate) fn start(work: impl FnOnce(&Cancel, SyncSender<T>) + Send + 'static) -> PyResult<Self> {
        let ((sender, sent), cancel) = (mpsc::sync_channel(1), Cancel::default());
        let its_cancel = cancel.clone();
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || work(&its_cancel, sender))?;
        Ok(Self { sent, cancel })
    }

    pub(crate) fn next(&mut self, py: Python<'_>) -> PyResult<T> {
        loop {
            py.check_signals()?;
            let sent = &mut self.sent;
            match py.detach(move || sent.recv_timeout(BETWEEN_LOOKS_FOR_SIGNALS)) {
                Ok(item) => return Ok(item),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("jfrkit has panicked")),
            }
        }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel.0.store(true, Ordering::Relaxed);
    }
}

/// `work` gives its result, and the inputs that it has read.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Cancel) -> jfrkit::Result<(T, Vec<Input>)> + Send + 'static,
) -> PyResult<T> {
    // If the send fails, the caller has been interrupted.
    let mut job =
        Job::start(|cancel, sender| _ = sender.send(work(cancel).map(|(it, read)| (it, Remarks::of(&read)))))?;
    let (result, remarks) = job.next(py)?.map_err(|error| raised(&error))?;
    remarks.warn(py).map(|()| result)
}
