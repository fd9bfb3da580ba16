//! The caller's side of a run: its events, as Python objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde_json::json;
use unspool_engine::{Answers, Error, LogLine, Outcome, Pipeline, Printable, RecordBuf};
use unspool_sdk::Buffer;

use crate::arrow_out::Table;
use crate::events::Event;
use crate::from_python;
use crate::goal::{Ending, Product};
use crate::to_python::Converter;

/// How often a wait looks for Ctrl-C.
const TICK: Duration = Duration::from_millis(20);

/// A slow function's results go on this often, so that it is never far ahead of what has been asked for.
const CALL_TIME: Duration = Duration::from_millis(20);

/// Dropping it cancels the run.
#[pyclass(module = "unspool._native")]
pub struct Run {
    events: Option<Mutex<Receiver<Event>>>,
    cancelled: Arc<AtomicBool>,
    log: Arc<Mutex<Receiver<LogLine>>>,
    converter: Converter,
    letter_file: Option<PathBuf>,
    #[pyo3(get)]
    note_on_hidden: Option<String>,
}

impl Run {
    pub fn new(
        events: Receiver<Event>,
        cancelled: Arc<AtomicBool>,
        log: Arc<Mutex<Receiver<LogLine>>>,
        pipeline: &Pipeline,
        note_on_hidden: Option<String>,
    ) -> Self {
        let letter_file = pipeline.dead_letter_file().map(Path::to_owned);
        Self {
            events: Some(events.into()),
            cancelled,
            log,
            converter: Converter::default(),
            letter_file,
            note_on_hidden,
        }
    }

    fn finish(
        &self,
        py: Python,
        Ending { outcome: Outcome { mut report, mut result }, product }: Ending,
    ) -> PyResult<Finished> {
        let product = match product {
            Product::None => py.None(),
            Product::Table(table) => Table(table).into_py_any(py)?,
            Product::Inspection(found) => found.to_string().into_py_any(py)?,
            // Only now, so that an interrupted call never replaces a file.
            Product::File(file) => {
                result = py.detach(|| file.commit()).map_err(Error::Output);
                py.None()
            }
        };
        if self.cancelled.load(Relaxed) {
            // The caller has had enough, so a path may yet have matched, and a later failure does not concern it.
            report.steps.iter_mut().for_each(|step| step.unmatched.clear());
            result = Ok(());
        }
        let closing_line = report.closing_line(self.letter_file.as_deref(), result.as_ref().err());
        let (mut failure, mut record, mut text) = (None, None, None);
        if let Err(Error::Stopped(stop)) = &result {
            (failure, record, text) =
                (Some(json!(stop).to_string()), stop.record().map(Into::into), stop.text().map(Into::into));
        }
        let errno = match &result {
            Err(Error::Output(error) | Error::DeadLetters(error) | Error::Thread(error)) => error.raw_os_error(),
            _ => None,
        };
        let (report, error) = (json!(report).to_string(), result.err().map(|error| error.to_string()));
        Ok(Finished { report, closing_line, error, errno, failure, record, text, product })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.cancel();
    }
}

#[pymethods]
impl Run {
    /// The next event, or `None` after a moment without one.
    fn wait<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let events = self.events.as_mut().ok_or_else(|| PyRuntimeError::new_err("the run was cancelled"))?;
        match py.detach(|| events.get_mut().recv_timeout(TICK)) {
            Err(RecvTimeoutError::Timeout) => Ok(py.None().into_bound(py)),
            Err(RecvTimeoutError::Disconnected) => {
                Err(PyRuntimeError::new_err("the engine panicked, which is a bug in unspool"))
            }
            Ok(Event::Records(records)) => Ok(self.converter.all(py, records.records())?.into_any()),
            Ok(Event::DeadLetters(letters)) => letters.into_bound_py_any(py),
            Ok(Event::Read(position, reply)) => Read { position, reply }.into_bound_py_any(py),
            Ok(Event::Call(step, name, records, reply)) => Call::new(step, name, records, reply).into_bound_py_any(py),
            Ok(Event::Finished(ending)) => {
                py.check_signals()?;
                self.finish(py, *ending)?.into_bound_py_any(py)
            }
        }
    }

    /// The level, step and message of each line that plugins have logged since the last call.
    fn take_log(&self) -> Vec<(&'static str, String, String)> {
        self.log
            .lock()
            .try_iter()
            .map(|line| (line.level, Printable(&line.step).to_string(), Printable(&line.message).to_string()))
            .collect()
    }

    /// Asks the run to end. Its report still comes.
    fn stop(&self) {
        self.cancelled.store(true, Relaxed);
    }

    fn cancel(&mut self) {
        self.stop();
        self.events = None;
    }
}

/// The run waits for the next piece of an input.
#[pyclass(frozen, module = "unspool._native")]
pub struct Read {
    #[pyo3(get)]
    position: usize,
    reply: SyncSender<PyBackedBytes>,
}

#[pymethods]
impl Read {
    fn answer(&self, piece: PyBackedBytes) {
        self.reply.try_send(piece).ok();
    }
}

/// The run waits for a function's results. It iterates over the records, and each must be answered before the next.
#[pyclass(module = "unspool._native")]
pub struct Call {
    #[pyo3(get)]
    step: String,
    #[pyo3(get)]
    name: String,
    records: RecordBuf,
    position: usize,
    answers: Answers,
    reply: SyncSender<Answers>,
    started: Instant,
    converter: Converter,
    buffer: Buffer,
}

impl Call {
    fn new(step: String, name: String, records: RecordBuf, reply: SyncSender<Answers>) -> Self {
        let (answers, converter, buffer) = Default::default();
        Self { step, name, records, position: 0, answers, reply, started: Instant::now(), converter, buffer }
    }

    fn finish_record(&mut self) {
        self.answers.finish_record();
        self.position += 1;
    }
}

#[pymethods]
impl Call {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    /// The answers go to the run when this ends.
    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let records = self.records.records();
        if self.position == records.len() || self.position > 0 && self.started.elapsed() >= CALL_TIME {
            self.reply.try_send(std::mem::take(&mut self.answers)).ok();
            return Ok(None);
        }
        self.converter.one(py, records.get(self.position)).map(Some)
    }

    /// The record becomes these.
    fn replace(&mut self, results: &Bound<pyo3::types::PyList>) -> PyResult<()> {
        self.buffer.clear();
        let mut ends = Vec::with_capacity(results.len());
        for result in results {
            from_python::write(&result, &mut self.buffer)?;
            self.buffer.push(b'\n');
            ends.push(u32::try_from(self.buffer.len())?);
        }
        unspool_engine::Records { data: self.buffer.bytes(), ends: &ends }
            .iter()
            .for_each(|record| self.answers.emit(record));
        self.finish_record();
        Ok(())
    }

    /// The record goes on byte for byte, or not at all.
    fn keep(&mut self, is_kept: bool) {
        if is_kept {
            self.answers.emit(self.records.records().get(self.position));
        }
        self.finish_record();
    }

    /// The record fails, and the answers go to the run.
    fn fail(&mut self, cause: &str, detail: &str) {
        self.reply.try_send(std::mem::take(&mut self.answers).fail(cause, detail)).ok();
    }
}

/// How the run went.
#[pyclass(frozen, get_all, module = "unspool._native")]
pub struct Finished {
    report: String,
    closing_line: Option<String>,
    error: Option<String>,
    errno: Option<i32>,
    failure: Option<String>,
    record: Option<String>,
    text: Option<Vec<u8>>,
    product: Py<PyAny>,
}
