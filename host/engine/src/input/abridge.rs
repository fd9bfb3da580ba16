//! Shortens a value that is too large to hold, and keeps its structure: long arrays lose their later items, and so on.

use unspool_sdk::scan::{MAX_DEPTH, is_space};

/// A value is abridged once it passes this size.
pub const ABRIDGED_FROM: usize = 4 << 20;

/// A string or array is cut at this size, and so is an object with this many keys, which are then data.
pub const MAX_PART: usize = 1 << 20;
const MANY_KEYS: usize = 4096;

/// Past this size, everything that is still open is cut.
const MAX_WHOLE: usize = 8 << 20;

/// How much of a value is read by one who may give up.
const LONG: usize = 16 << 20;

#[derive(Default)]
pub struct Abridger {
    open: Vec<Container>,
    /// How many containers are open inside the one that is being cut, and that one.
    skipped_depth: usize,
    string: Option<OpenString>,
    /// How much it has written, less spaces.
    len: usize,
    read: usize,
    pub is_done: bool,
}

struct Container {
    start: usize,
    is_array: bool,
    commas: usize,
}

struct OpenString {
    start: usize,
    /// How many bytes of an escape are still to come.
    escape: u8,
    is_cut: bool,
}

impl Abridger {
    /// Takes the next text of the value. Whatever follows its end is appended as it is.
    pub fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) {
        self.read += text.len();
        for (at, &byte) in text.iter().enumerate() {
            if self.is_done {
                return out.extend_from_slice(&text[at..]);
            }
            // Spaces do not count, so that a part is cut at one size however it is laid out.
            if self.string.is_none() && is_space(byte) {
                out.extend((self.skipped_depth == 0 && out.last() != Some(&b' ')).then_some(b' '));
            } else if self.keeps(byte) {
                out.push(byte);
                self.len += 1;
            }
        }
    }

    /// Closes all that is open, if much has been read and it is in the middle of a part that is being cut.
    pub fn give_up_if_long(&mut self, out: &mut Vec<u8>) -> bool {
        let is_in_cut_string = self.skipped_depth == 0 && self.string.as_ref().is_some_and(|string| string.is_cut);
        let gives_up = !self.is_done && self.read > LONG && (self.skipped_depth > 0 || is_in_cut_string);
        if gives_up {
            out.extend(is_in_cut_string.then_some(b'"'));
            out.extend(self.open.iter().rev().map(|container| if container.is_array { b']' } else { b'}' }));
            out.push(b'\n');
            self.is_done = true;
        }
        gives_up
    }

    #[inline(always)]
    fn keeps(&mut self, byte: u8) -> bool {
        if let Some(string) = &mut self.string {
            let starts_character = string.escape == 0 && byte & 0xc0 != 0x80;
            string.is_cut |= starts_character && self.len - string.start > MAX_PART;
            string.escape = match (string.escape, byte) {
                (0, b'"') => {
                    self.string = None;
                    self.is_done = self.open.is_empty();
                    return self.skipped_depth == 0;
                }
                (0, b'\\') => 5,
                (5, b'u') => 4,
                (0 | 5, _) => 0,
                (left, _) => left - 1,
            };
            return !string.is_cut && self.skipped_depth == 0;
        }
        match (byte, self.open.last_mut()) {
            (b'"', _) => self.string = Some(OpenString { start: self.len, escape: 0, is_cut: false }),
            (b'[' | b'{', _) if self.skipped_depth > 0 => self.skipped_depth += 1,
            (b']' | b'}', _) if self.skipped_depth > 1 => self.skipped_depth -= 1,
            (b'[' | b'{', _) => {
                self.open.push(Container { start: self.len, is_array: byte == b'[', commas: 0 });
                self.is_done = self.open.len() > MAX_DEPTH;
            }
            (b']' | b'}', _) => {
                self.open.pop();
                (self.skipped_depth, self.is_done) = (0, self.open.is_empty());
            }
            (b',', Some(container)) if self.skipped_depth == 0 => {
                container.commas += 1;
                let is_long =
                    self.len - container.start > MAX_PART && (container.is_array || container.commas > MANY_KEYS);
                self.skipped_depth = usize::from(is_long || self.len > MAX_WHOLE);
            }
            // It is no JSON, and is left to the reader to refuse.
            _ => self.is_done = self.len > 2 * MAX_WHOLE,
        }
        self.skipped_depth == 0
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn what_follows_a_long_part_is_kept() {
        let rows = vec![json!({ "a": ["]\"\\", {}] }); 200_000];
        let text = json!({ "rows": rows, "blob": "é\u{1}\"".repeat(300_000), "last": 1 }).to_string() + "\n[7]";
        let (mut abridger, mut short) = (Abridger::default(), Vec::new());
        text.as_bytes().chunks(1000).for_each(|piece| abridger.feed(piece, &mut short));
        let value: Value = serde_json::from_slice(short.strip_suffix(b"\n[7]").unwrap()).unwrap();
        assert!(short.len() < 2 * MAX_PART + 100 && value["last"] == 1 && value["rows"][1000] == rows[0]);
    }
}
