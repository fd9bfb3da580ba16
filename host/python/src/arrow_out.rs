use arrow_array::RecordBatchIterator;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use unspool_engine::output::ArrowTable;

/// A run's records, for anything that takes an Arrow stream.
#[pyclass(frozen, module = "unspool._native")]
pub struct Table(pub ArrowTable);

#[pymethods]
impl Table {
    /// The interface lets a producer pass over `requested_schema`.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new(self.0.batches.clone().into_iter().map(Ok), self.0.schema.clone());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }
}
