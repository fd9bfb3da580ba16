//! Vectorised scans of JSON text. Each turns 64 bytes at a time into bit masks, one bit a byte, and
//! reasons about the masks. The host checks its input with the same code that guests use.

mod block;
mod check;
mod compact;
mod cursor;
mod grammar;
mod integers;
mod keys;
mod marks;
mod objects;
mod parts;
mod strings;
mod tokens;
mod value_end;

pub use check::{Checker, Verdict};
pub use compact::compact;
pub use cursor::{Cursor, Label, TokenIndex};
pub use grammar::MAX_DEPTH;
pub(crate) use keys::{HEAD, Needle, find_item_ends, find_keys, seek_key, spot_key};
pub(crate) use marks::{Mark, find_marks};
pub use objects::Passed;
pub(crate) use parts::Parts;
pub(crate) use strings::{find_each, has_byte, quote, starts_with, string_end};
pub(crate) use value_end::value_len;

/// Whether `byte` is whitespace in JSON.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}
