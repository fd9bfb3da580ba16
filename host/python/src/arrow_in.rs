//! An Arrow stream, as pieces of JSON Lines.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_array::{Array, RecordBatch, RecordBatchReader, StructArray};
use arrow_json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use parking_lot::Mutex;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use unspool_sdk::{Path, Segment};

use crate::from_python::Unsupported;
use crate::record_lines::PIECE_BYTES;

#[pyclass(module = "unspool._native")]
pub struct ArrowLines {
    batches: Mutex<RecordBatchStreamReader>,
    /// The rows of the last batch that are yet to be written.
    rest: Option<RecordBatch>,
    /// How many have been written.
    #[pyo3(get)]
    count: u64,
}

#[pymethods]
impl ArrowLines {
    #[new]
    fn new(stream: &Bound<PyCapsule>) -> PyResult<Self> {
        let pointer = stream.pointer_checked(Some(c"arrow_array_stream"))?;
        #[expect(unsafe_code)]
        // SAFETY: by the Arrow PyCapsule interface, a capsule of that name holds an `ArrowArrayStream`, which a consumer
        // may move out, leaving it released. That is what `from_raw` does.
        let batches = unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) };
        let batches = batches.map_err(arrow_error)?;
        let (schema, mut names) = (batches.schema(), HashSet::new());
        if let Some(field) = schema.fields().iter().find(|field| !names.insert(field.name())) {
            return Err(PyValueError::new_err(format!("two columns are called `{}`; rename one", field.name())));
        }
        Ok(Self { batches: batches.into(), rest: None, count: 0 })
    }

    /// Empty at the end.
    fn read(&mut self, py: Python) -> PyResult<Vec<u8>> {
        py.detach(|| {
            let mut piece = Vec::new();
            while piece.is_empty()
                && let Some(batch) = self.rest.take().map(Ok).or_else(|| self.batches.get_mut().next())
            {
                self.write(batch.map_err(arrow_error)?, &mut piece)?;
            }
            Ok(piece)
        })
    }
}

impl ArrowLines {
    fn write(&mut self, batch: RecordBatch, piece: &mut Vec<u8>) -> PyResult<()> {
        let (refusals, rows) = (Arc::new(Refusals::default()), StructArray::from(batch.clone()));
        let options = EncoderOptions::default().with_explicit_nulls(true).with_encoder_factory(refusals.clone());
        let field = Arc::new(Field::new("", rows.data_type().clone(), false));
        let mut encoder = make_encoder(&field, &rows, &options).map_err(arrow_error)?;
        for row in 0..rows.len() {
            if piece.len() >= PIECE_BYTES {
                self.rest = Some(batch.slice(row, rows.len() - row));
                break;
            }
            encoder.encode(row, piece);
            piece.push(b'\n');
            if let Some((name, what)) = refusals.0.lock().take() {
                return Err(Unsupported::new_err((Path::from(Segment::of_key(&name)).to_string(), what)));
            }
            self.count += 1;
        }
        Ok(())
    }
}

fn arrow_error(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("cannot read the Arrow stream: {error}"))
}

/// `arrow_json` would write an infinity as null, bytes as hex, and an error's words for a time out of range.
/// This notes the field of the first, and what it is.
#[derive(Debug, Default)]
struct Refusals(Arc<Mutex<Option<(String, &'static str)>>>);

impl EncoderFactory for Refusals {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        static PLAIN: std::sync::LazyLock<EncoderOptions> = std::sync::LazyLock::new(EncoderOptions::default);
        const INFINITE: &str = "an infinite number";
        let is_period = field.extension_type_name() == Some("pandas.period");
        let (is_refused, what): (Test, _) = match array.data_type() {
            DataType::Float16 => {
                (Box::new(|row, _| array.as_primitive::<Float16Type>().value(row).is_infinite()), INFINITE)
            }
            DataType::Float32 => {
                (Box::new(|row, _| array.as_primitive::<Float32Type>().value(row).is_infinite()), INFINITE)
            }
            DataType::Float64 => {
                (Box::new(|row, _| array.as_primitive::<Float64Type>().value(row).is_infinite()), INFINITE)
            }
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_) => {
                (Box::new(|_, _| true), "bytes")
            }
            _ if is_period => (Box::new(|_, _| true), "a pandas period that is only its number"),
            kind if kind.is_temporal() => (
                Box::new(|_, written| written.starts_with(b"\"ERROR") || written.starts_with(b"\"<")),
                "a time that is out of range",
            ),
            _ => return Ok(None),
        };
        let checked =
            Checked { plain: make_encoder(field, array, &PLAIN)?, is_refused, field, what, first: self.0.clone() };
        Ok(Some(NullableEncoder::new(Box::new(checked), array.nulls().cloned())))
    }
}

/// Takes a row, and what was written for it.
type Test<'a> = Box<dyn Fn(usize, &[u8]) -> bool + 'a>;

struct Checked<'a> {
    plain: NullableEncoder<'a>,
    is_refused: Test<'a>,
    field: &'a Field,
    what: &'static str,
    first: Arc<Mutex<Option<(String, &'static str)>>>,
}

impl Encoder for Checked<'_> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        let start = out.len();
        self.plain.encode(row, out);
        if (self.is_refused)(row, &out[start..]) {
            self.first.lock().get_or_insert((self.field.name().clone(), self.what));
        }
    }
}
