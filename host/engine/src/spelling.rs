use std::str::FromStr;

/// Reads a number, or anything else that has a spelling, from bytes.
pub fn parsed<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}
