//! What reading and writing agree on, and the rare cases that they leave to `unspool_values.py`.

use crate::object::{Object, Result, value_error};

/// The host's limit. It also ends the walk of a list or a dict that holds itself.
const MAX_DEPTH: usize = 1024;

pub fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(value_error(c"a record is nested over 1024 deep")) }
}

/// What Python's `repr` gives, unless that has an exponent or is not finite.
pub fn decimal(number: f64, buffer: &mut zmij::Buffer) -> Option<&[u8]> {
    (number == 0.0 || (1e-4..1e16).contains(&number.abs())).then(|| buffer.format_finite(number).as_bytes())
}

/// Sets the high bit of the first byte of `word`, and perhaps of later ones, that is a quote, a backslash or a control.
pub fn special_bytes(word: [u8; 8]) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let word = u64::from_le_bytes(word);
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (equal(b'"') | equal(b'\\') | below(word, 0x20)) & (ONES * 0x80)
}

/// The names of `unspool_values.py`.
pub struct Values {
    pub spelt: Object,
    /// The name of the attribute in which a `Spelt` keeps its spelling.
    pub text: Object,
    pub integer: Object,
    pub simplify: Object,
    pub simplify_key: Object,
}

impl Values {
    pub fn import() -> Result<Self> {
        let module = Object::import(c"unspool_values")?;
        let get = |name: &[u8]| module.attribute(&Object::str(name)?);
        Ok(Self {
            spelt: get(b"Spelt")?,
            text: get(b"SPELLING")?,
            integer: get(b"integer")?,
            simplify: get(b"simplify")?,
            simplify_key: get(b"simplify_key")?,
        })
    }
}
