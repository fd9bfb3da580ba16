//! Python objects as JSON. `_values.plain` has the readings of all but JSON's own types and `Decimal`.

use num_bigint::BigInt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use unspool_sdk::scan::MAX_DEPTH;
use unspool_sdk::{Buffer, Path, Segment};

use crate::to_python::decimal_type;

pyo3::create_exception!(
    unspool._native,
    Unsupported,
    PyTypeError,
    "Its arguments are the path of a value, and what it is."
);

/// A value inside itself would give a path as long as the limit on depth.
const MAX_PATH: usize = 16;

enum Error {
    /// With the path from the value outwards.
    Unsupported(Vec<Segment>, String),
    Python(PyErr),
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl Error {
    fn unsupported(what: &str) -> Self {
        Self::Unsupported(Vec::new(), what.to_owned())
    }

    fn under(mut self, segment: Segment) -> Self {
        if let Self::Unsupported(path, _) = &mut self {
            path.push(segment);
        }
        self
    }
}

/// Appends one compact JSON value or, if it fails, nothing.
pub fn write(value: &Bound<PyAny>, out: &mut Buffer) -> PyResult<()> {
    let start = out.len();
    write_value(value, 0, out).map_err(|error| {
        out.truncate(start);
        match error {
            Error::Unsupported(path, what) => {
                Unsupported::new_err((Path::from_iter(path.into_iter().rev().take(MAX_PATH)).to_string(), what))
            }
            Error::Python(error) => error,
        }
    })
}

fn write_value(value: &Bound<PyAny>, depth: usize, out: &mut Buffer) -> Result<(), Error> {
    if let Ok(text) = value.cast_exact::<PyString>() {
        write_string(text, out)?;
    } else if value.is_exact_instance_of::<PyInt>() {
        match value.extract::<i64>() {
            Ok(whole) => out.write(whole),
            Err(_) => out.extend(value.extract::<BigInt>()?.to_string().as_bytes()),
        }
    } else if let Ok(double) = value.cast_exact::<PyFloat>().map(|double| double.value()) {
        if double.is_infinite() {
            return Err(Error::unsupported("an infinite number"));
        }
        out.write((!double.is_nan()).then_some(double));
    } else if let Ok(truth) = value.cast_exact::<PyBool>() {
        out.write(truth.is_true());
    } else if value.is_none() {
        out.extend(b"null");
    } else if depth >= MAX_DEPTH {
        return Err(Error::unsupported("a value that is inside itself, or over 1,024 levels deep"));
    } else if let Ok(dict) = value.cast_exact::<PyDict>() {
        out.push(b'{');
        for (key, member) in dict {
            let name = key_text(key)?;
            write_string(&name, out)?;
            out.push(b':');
            write_value(&member, depth + 1, out)
                .map_err(|error| error.under(Segment::of_key(&name.to_string_lossy())))?;
            out.push(b',');
        }
        out.close(b'}');
    } else if let Ok(list) = value.cast_exact::<PyList>() {
        write_items(list.iter(), depth, out)?;
    } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
        write_items(tuple.iter(), depth, out)?;
    } else if value.is_instance(decimal_type(value.py())?)? && value.call_method0("is_finite")?.is_truthy()? {
        out.extend(decimal_type(value.py())?.call_method1("__str__", (value,))?.extract::<&str>()?.as_bytes());
    } else {
        write_value(&plain("plain", value)?, depth + 1, out)?;
    }
    Ok(())
}

fn write_items<'py>(
    items: impl Iterator<Item = Bound<'py, PyAny>>,
    depth: usize,
    out: &mut Buffer,
) -> Result<(), Error> {
    out.push(b'[');
    for (position, item) in items.enumerate() {
        write_value(&item, depth + 1, out).map_err(|error| error.under(Segment::of_index(position)))?;
        out.push(b',');
    }
    out.close(b']');
    Ok(())
}

fn key_text(key: Bound<PyAny>) -> Result<Bound<PyString>, Error> {
    key.cast_into::<PyString>()
        .or_else(|other| Ok(plain("plain_key", &other.into_inner())?.cast_into().map_err(PyErr::from)?))
}

/// Calls a function of `_values`, whose `TypeError` says what the value is.
fn plain<'py>(function: &str, value: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>, Error> {
    static VALUES: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let py = value.py();
    let values = VALUES.get_or_try_init(py, || py.import("unspool._values").map(Bound::unbind))?;
    values.bind(py).call_method1(function, (value,)).map_err(|error| match error.is_instance_of::<PyTypeError>(py) {
        true => Error::unsupported(&error.value(py).to_string()),
        false => error.into(),
    })
}

fn write_string(text: &Bound<PyString>, out: &mut Buffer) -> PyResult<()> {
    if let Ok(text) = text.to_str() {
        out.write(text);
    } else {
        // It has half a surrogate pair, which only an escape can spell.
        out.extend(text.py().import("json")?.call_method1("dumps", (text,))?.extract::<&str>()?.as_bytes());
    }
    Ok(())
}
