//! One value as a cell of CSV or TSV.
//!
//! The `csv` crate does not serve here: it cannot write null and the empty string differently.

use unspool_sdk::scan::Cursor;
use unspool_sdk::{Kind, Value};

use crate::printable::counted;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// Whether text that a spreadsheet would run gets a `'` in front.
    pub guards_formulas: bool,
}

/// What was written other than as it came.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct CellCounts {
    pub formulas: u64,
    pub lone_surrogates: u64,
    /// Records that had a key twice.
    pub duplicate_keys: u64,
}

impl CellCounts {
    pub fn add(&mut self, other: Self) {
        self.formulas += other.formulas;
        self.lone_surrogates += other.lone_surrogates;
        self.duplicate_keys += other.duplicate_keys;
    }

    pub fn notes(self) -> impl Iterator<Item = String> {
        [
            (self.formulas, "cell", "started like a formula, and got a `'` in front (`--exact-cells` turns that off)"),
            (self.lone_surrogates, "cell", "had half a surrogate pair, which is written as U+FFFD"),
            (self.duplicate_keys, "record", "had a key twice, and the last one counts"),
        ]
        .into_iter()
        .filter(|&(count, ..)| count > 0)
        .map(|(count, noun, what)| format!("{} {what}", counted(count, noun)))
    }

    /// Calls `take` with the UTF-8 of a JSON string.
    pub fn decode(&mut self, string: Value, take: impl FnOnce(&[u8], &mut Self)) {
        let text = string.text().expect("it is a string");
        self.lone_surrogates += u64::from(*text.exact_bytes() != *text.as_bytes());
        take(text.as_bytes(), self);
    }
}

impl Dialect {
    /// Passes the value at the cursor, and appends it. The delimiter must be special to the cursor.
    #[inline(always)]
    pub fn write_value(self, cursor: &mut Cursor, out: &mut Vec<u8>, counts: &mut CellCounts) {
        match cursor.kind() {
            Kind::String => match cursor.string() {
                (string, true) if !matches!(string.bytes()[1], b'"' | b'=' | b'+' | b'-' | b'@') => {
                    string.append_to(1..string.bytes().len() - 1, out);
                }
                (string, _) => self.write_string(string, out, counts),
            },
            Kind::Null => _ = cursor.scalar(),
            Kind::Number | Kind::Bool => {
                let value = cursor.scalar();
                value.append_to(0..value.bytes().len(), out);
            }
            Kind::Array | Kind::Object => self.write_quoted(b"", cursor.value().bytes(), out),
        }
    }

    #[inline(never)]
    fn write_string(self, string: Value, out: &mut Vec<u8>, counts: &mut CellCounts) {
        counts.decode(string, |text, counts| self.write_text(text, out, counts));
    }

    pub fn write_text(self, text: &[u8], out: &mut Vec<u8>, counts: &mut CellCounts) {
        let is_guarded = self.guards_formulas && is_formula(text);
        counts.formulas += u64::from(is_guarded);
        self.write_quoted(if is_guarded { b"'" } else { b"" }, text, out);
    }

    /// In quotes only if it needs them.
    #[inline(never)]
    fn write_quoted(self, prefix: &[u8], text: &[u8], out: &mut Vec<u8>) {
        let is_special = |&byte: &u8| byte == self.delimiter || matches!(byte, b'"' | b'\n' | b'\r');
        let quote: &[u8] = if text.is_empty() || text.iter().any(is_special) { b"\"" } else { b"" };
        out.extend_from_slice(quote);
        out.extend_from_slice(prefix);
        let mut start = 0;
        // Each quote ends one piece and starts the next, so it comes twice.
        for at in memchr::memchr_iter(b'"', text) {
            out.extend_from_slice(&text[std::mem::replace(&mut start, at)..=at]);
        }
        out.extend_from_slice(&text[start..]);
        out.extend_from_slice(quote);
    }
}

fn is_formula(text: &[u8]) -> bool {
    let is_number = || {
        text.iter().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte))
            && str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok())
    };
    match text {
        [b'+' | b'-', _, ..] => !is_number(),
        [b'=' | b'@' | b'\t' | b'\r', ..] => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_lone_signs_are_not_formulas() {
        for text in ["-5", "+1.5e-3", "-.5", "-", "+", "", "a=1", " =1"] {
            assert!(!is_formula(text.as_bytes()), "{text}");
        }
        for text in ["=1", "@a", "-1+1", "+a", "-inf", "--1", "\t1", "\r1", "-e"] {
            assert!(is_formula(text.as_bytes()), "{text}");
        }
    }
}
