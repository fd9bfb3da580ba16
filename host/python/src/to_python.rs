//! Records as Python objects.
//!
//! Rows that were made of one record share most of their keys and values. So each path keeps its last dict, sets only what
//! differs, and gives a copy of that, which is far quicker than filling a new one.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use num_bigint::BigInt;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyType};
use unspool_sdk::scan::{Cursor, Label, TokenIndex};
use unspool_sdk::{Buffer, Kind, Records, Value};

/// What a program that holds a double writes of it, at most.
const DOUBLE_DIGITS: usize = 17;

/// Strings of up to this many bytes are shared, as far as the slots go.
const SHORT: usize = 32;
const STRING_SLOTS: usize = 512;

#[derive(Default)]
pub struct Converter {
    index: TokenIndex,
    root: Last,
    strings: Strings,
}

/// The last object at one path, or among the items there.
#[derive(Default)]
struct Last {
    dict: Option<Py<PyDict>>,
    members: Vec<Member>,
}

struct Member {
    label: Label,
    key: Py<PyAny>,
    value: Py<PyAny>,
    /// The value's text. It is empty for a list or a dict, which rows must not share.
    spelling: Vec<u8>,
    inner: Last,
}

#[derive(Default)]
struct Strings(Vec<Option<(Vec<u8>, Py<PyAny>)>>);

#[pyfunction]
pub fn parse<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    let mut buffer = Buffer::default();
    let value =
        Value::from_text(json, &mut buffer).map_err(|error| PyValueError::new_err(error.message().to_owned()))?;
    Converter::default().one(py, value)
}

impl Converter {
    pub fn one<'py>(&mut self, py: Python<'py>, record: Value) -> PyResult<Bound<'py, PyAny>> {
        self.root.value(py, &mut self.index.cursor(record, b'\\'), &mut self.strings)
    }

    pub fn all<'py>(&mut self, py: Python<'py>, records: Records) -> PyResult<Bound<'py, PyList>> {
        let Self { index, root, strings } = self;
        without_collection(py, || {
            let rows = index.cursors(records, b'\\').map(|mut cursor| root.value(py, &mut cursor, strings));
            PyList::new(py, rows.collect::<PyResult<Vec<_>>>()?)
        })
    }
}

/// The cycle collector would go through all the rows so far again and again, and they have no cycles. No other thread can
/// notice, since the GIL is held throughout.
fn without_collection<T>(py: Python, work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    static GC: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let gc = GC.get_or_try_init(py, || py.import("gc").map(Bound::unbind))?.bind(py);
    if !gc.call_method0("isenabled")?.is_truthy()? {
        return work();
    }
    let enable = gc.getattr("enable")?;
    gc.call_method0("disable")?;
    let made = work();
    enable.call0().and(made)
}

impl Last {
    fn value<'py>(
        &mut self,
        py: Python<'py>,
        cursor: &mut Cursor,
        strings: &mut Strings,
    ) -> PyResult<Bound<'py, PyAny>> {
        match cursor.kind() {
            Kind::Object => self.object(py, cursor, strings).inspect_err(|_| *self = Self::default()),
            Kind::Array => {
                let (list, mut goes_on) = (PyList::empty(py), cursor.enter());
                while goes_on {
                    list.append(self.value(py, cursor, strings)?)?;
                    goes_on = cursor.has_next();
                }
                Ok(list.into_any())
            }
            _ => scalar(py, cursor.value(), strings),
        }
    }

    fn object<'py>(
        &mut self,
        py: Python<'py>,
        cursor: &mut Cursor,
        strings: &mut Strings,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (mut position, mut goes_on) = (0, cursor.enter());
        while goes_on {
            if !self.members.get(position).is_some_and(|member| cursor.pass_label(&member.label)) {
                let key = cursor.key();
                let (label, key) = (Label::new(key), strings.get(py, key)?.unbind());
                self.forget_from(position);
                self.members.push(Member {
                    label,
                    key,
                    value: py.None(),
                    spelling: Vec::new(),
                    inner: Self::default(),
                });
            }
            let member = &mut self.members[position];
            if let Some(value) = member.next_value(py, cursor, strings)? {
                self.dict.iter().try_for_each(|dict| dict.bind(py).set_item(&member.key, &value))?;
                std::mem::replace(&mut member.value, value.unbind()).drop_ref(py);
            }
            (position, goes_on) = (position + 1, cursor.has_next());
        }
        if position < self.members.len() {
            self.forget_from(position);
        }
        if let Some(dict) = &self.dict {
            return Ok(dict.bind(py).copy()?.into_any());
        }
        let dict = PyDict::new(py);
        self.members.iter().try_for_each(|member| dict.set_item(&member.key, &member.value))?;
        // With a key twice, setting only what differs could leave the earlier value.
        self.dict = (dict.len() == self.members.len()).then(|| dict.copy().map(Bound::unbind)).transpose()?;
        Ok(dict.into_any())
    }

    fn forget_from(&mut self, position: usize) {
        self.members.truncate(position);
        self.dict = None;
    }
}

impl Member {
    /// Passes the value at the cursor, and gives it unless it is the last one again.
    fn next_value<'py>(
        &mut self,
        py: Python<'py>,
        cursor: &mut Cursor,
        strings: &mut Strings,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        if matches!(cursor.kind(), Kind::Object | Kind::Array) {
            self.spelling.clear();
            return self.inner.value(py, cursor, strings).map(Some);
        }
        let value = cursor.value();
        if value.bytes() == self.spelling {
            return Ok(None);
        }
        value.bytes().clone_into(&mut self.spelling);
        scalar(py, value, strings).map(Some)
    }
}

fn scalar<'py>(py: Python<'py>, value: Value, strings: &mut Strings) -> PyResult<Bound<'py, PyAny>> {
    match value.kind() {
        Kind::String => strings.get(py, value),
        Kind::Number => number(py, value),
        Kind::Bool => (value.bytes()[0] == b't').into_bound_py_any(py),
        _ => Ok(py.None().into_bound(py)),
    }
}

fn number<'py>(py: Python<'py>, value: Value) -> PyResult<Bound<'py, PyAny>> {
    let text = value.json();
    if let Ok(whole) = text.parse::<i64>() {
        return whole.into_bound_py_any(py);
    }
    if !text.contains(['.', 'e', 'E']) {
        return text.parse::<BigInt>().expect("it is digits").into_bound_py_any(py);
    }
    let double: f64 = text.parse().expect("it is a number");
    let digits = || {
        let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
        mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count()
    };
    if double.is_normal() && text.len() <= DOUBLE_DIGITS
        || double.is_finite() && digits() <= if double == 0.0 { 0 } else { DOUBLE_DIGITS }
    {
        return double.into_bound_py_any(py);
    }
    decimal_type(py)?.call1((text,))
}

pub fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

impl Strings {
    fn get<'py>(&mut self, py: Python<'py>, value: Value) -> PyResult<Bound<'py, PyAny>> {
        let spelling = value.bytes();
        if spelling.len() > SHORT {
            return string(py, value);
        }
        self.0.resize_with(STRING_SLOTS, || None);
        let slot = &mut self.0[FixedState::default().hash_one(spelling) as usize % STRING_SLOTS];
        match slot {
            Some((known, _)) if known == spelling => {}
            Some((known, made)) => {
                std::mem::replace(made, string(py, value)?.unbind()).drop_ref(py);
                spelling.clone_into(known);
            }
            None => *slot = Some((spelling.to_vec(), string(py, value)?.unbind())),
        }
        Ok(slot.as_ref().expect("it was filled just now, if not before").1.bind(py).clone())
    }
}

fn string<'py>(py: Python<'py>, value: Value) -> PyResult<Bound<'py, PyAny>> {
    let text = value.text().expect("it is a string");
    let bytes = text.exact_bytes();
    // Half a surrogate pair stays what it was, as in `json.loads`.
    let with_halves =
        |_| PyString::from_encoded_object(&PyBytes::new(py, &bytes), Some(c"utf-8"), Some(c"surrogatepass"));
    Ok(PyString::from_bytes(py, &bytes).or_else(with_halves)?.into_any())
}
