//! An iterator of records, as pieces of JSON Lines.

use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator};
use unspool_sdk::Buffer;

use crate::from_python;

pub const PIECE_BYTES: usize = 256 << 10;

/// So that a slow generator's records go on as they come.
const PIECE_TIME: Duration = Duration::from_millis(20);

#[pyclass(module = "unspool._native")]
pub struct RecordLines {
    records: Py<PyIterator>,
    /// How many have been written.
    #[pyo3(get)]
    count: u64,
    /// What ended the last piece. It is raised once the records before it have gone on.
    error: Option<PyErr>,
}

#[pymethods]
impl RecordLines {
    #[new]
    fn new(records: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self { records: records.try_iter()?.unbind(), count: 0, error: None })
    }

    /// Empty at the end.
    fn read<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let (mut piece, mut records, start) = (Buffer::default(), self.records.bind(py).clone(), Instant::now());
        while self.error.is_none()
            && (piece.is_empty() || piece.len() < PIECE_BYTES && start.elapsed() < PIECE_TIME)
            && let Some(record) = records.next()
        {
            self.error = record.and_then(|record| from_python::write(&record, &mut piece)).err();
            if self.error.is_none() {
                piece.push(b'\n');
                self.count += 1;
            }
        }
        let is_urgent = |error: &mut PyErr| !error.is_instance_of::<pyo3::exceptions::PyException>(py);
        self.error
            .take_if(|error| piece.is_empty() || is_urgent(error))
            .map_or_else(|| Ok(PyBytes::new(py, piece.bytes())), Err)
    }
}
