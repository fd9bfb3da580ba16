//! From a record to Python's objects. The host gives valid JSON with no whitespace, so none of it is checked.

use crate::object::{Object, Result};
use crate::values::{Values, decimal, deeper, special_bytes};

const KEY_SLOTS: usize = 1024;
const MAX_CACHED_KEY: usize = 128;

/// An integer of this many digits fits 64 bits.
const MAX_DIGITS: usize = 18;

/// What is kept from one record to the next.
pub struct Scratch {
    /// Recent keys, with their JSON. Using one again spares making it and hashing it.
    keys: Vec<Option<(Box<[u8]>, Object)>>,
    /// The items of the lists that are open.
    items: Vec<Object>,
    unescaped: Vec<u8>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { keys: vec![None; KEY_SLOTS], items: Vec::new(), unescaped: Vec::new() }
    }
}

/// Reads the record at the start of `json`, which goes on at least to its newline.
pub fn read(json: &[u8], values: &Values, scratch: &mut Scratch) -> Result<Object> {
    let record = Reader { json, at: 0, values, scratch }.value(0);
    scratch.items.clear();
    record
}

struct Reader<'a> {
    json: &'a [u8],
    at: usize,
    values: &'a Values,
    scratch: &'a mut Scratch,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Object> {
        let (length, literal) = match self.json[self.at] {
            b'"' => {
                let (text, has_escapes) = self.quoted();
                return self.string(text, has_escapes);
            }
            b'{' => return self.dict(deeper(depth)?),
            b'[' => return self.list(deeper(depth)?),
            b'n' => ("null".len(), Object::none()),
            b't' => ("true".len(), Object::bool(true)),
            b'f' => ("false".len(), Object::bool(false)),
            _ => return self.number(),
        };
        self.at += length;
        Ok(literal)
    }

    /// Steps over an opening bracket or a comma, and says whether an item follows; if not, over `closing` too.
    fn has_more(&mut self, closing: u8) -> bool {
        self.at += usize::from(self.json[self.at] != closing);
        let is_closed = self.json[self.at] == closing;
        self.at += usize::from(is_closed);
        !is_closed
    }

    fn list(&mut self, depth: usize) -> Result<Object> {
        let first = self.scratch.items.len();
        while self.has_more(b']') {
            let item = self.value(depth)?;
            self.scratch.items.push(item);
        }
        Object::list(self.scratch.items.drain(first..))
    }

    fn dict(&mut self, depth: usize) -> Result<Object> {
        let dict = Object::dict()?;
        while self.has_more(b'}') {
            let key = self.key()?;
            self.at += ":".len();
            dict.insert(&key, &self.value(depth)?)?;
        }
        Ok(dict)
    }

    fn key(&mut self) -> Result<Object> {
        let (text, has_escapes) = self.quoted();
        if text.len() > MAX_CACHED_KEY {
            return self.string(text, has_escapes);
        }
        let slot = text.iter().fold(0_usize, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % KEY_SLOTS;
        if let Some((known, key)) = &self.scratch.keys[slot]
            && **known == *text
        {
            return Ok(key.clone());
        }
        let key = self.string(text, has_escapes)?;
        self.scratch.keys[slot] = Some((text.into(), key.clone()));
        Ok(key)
    }

    /// What is between a string's quotes, and whether it has escapes.
    #[inline(always)]
    fn quoted(&mut self) -> (&'a [u8], bool) {
        let (start, mut has_escapes) = (self.at + 1, false);
        let mut at = start;
        loop {
            while let Some(&word) = self.json[at..].first_chunk() {
                let special = special_bytes(word);
                at += special.trailing_zeros() as usize / 8;
                if special != 0 {
                    break;
                }
            }
            match self.json[at] {
                b'"' => break,
                b'\\' => (at, has_escapes) = (at + 2, true),
                _ => at += 1,
            }
        }
        self.at = at + 1;
        (&self.json[start..at], has_escapes)
    }

    fn string(&mut self, text: &[u8], has_escapes: bool) -> Result<Object> {
        Object::str(if has_escapes { unescape(text, &mut self.scratch.unescaped) } else { text })
    }

    fn number(&mut self) -> Result<Object> {
        let (start, is_negative) = (self.at, self.json[self.at] == b'-');
        let first_digit = start + usize::from(is_negative);
        let (mut at, mut magnitude) = (first_digit, 0_i64);
        while let digit @ b'0'..=b'9' = self.json[at] {
            (at, magnitude) = (at + 1, magnitude.wrapping_mul(10).wrapping_add((digit - b'0').into()));
        }
        let rest = self.json[at..].iter().take_while(|byte| !matches!(byte, b',' | b']' | b'}' | b'\n')).count();
        self.at = at + rest;
        let text = &self.json[start..self.at];
        if rest > 0 {
            self.float(text)
        } else if at - first_digit > MAX_DIGITS || is_negative && magnitude == 0 {
            self.values.integer.call(&Object::str(text)?)
        } else {
            Object::int(if is_negative { -magnitude } else { magnitude })
        }
    }

    fn float(&self, text: &[u8]) -> Result<Object> {
        let number = str::from_utf8(text).ok().and_then(|text| text.parse().ok()).expect("the host checked it");
        let float = Object::float(number)?;
        if decimal(number, &mut zmij::Buffer::new()) == Some(text) {
            return Ok(float);
        }
        let spelt = self.values.spelt.call(&float)?;
        spelt.set_attribute(&self.values.text, &Object::str(text)?)?;
        Ok(spelt)
    }
}

fn unescape<'a>(mut text: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
    out.clear();
    while let [first, rest @ ..] = text {
        let byte;
        (byte, text) = match (first, rest) {
            (b'\\', [b'u', rest @ ..]) => {
                text = unescape_code_point(rest, out);
                continue;
            }
            (b'\\', [b'b', rest @ ..]) => (0x08, rest),
            (b'\\', [b'f', rest @ ..]) => (0x0c, rest),
            (b'\\', [b'n', rest @ ..]) => (b'\n', rest),
            (b'\\', [b'r', rest @ ..]) => (b'\r', rest),
            (b'\\', [b't', rest @ ..]) => (b'\t', rest),
            (b'\\', [itself, rest @ ..]) | (itself, rest) => (*itself, rest),
        };
        out.push(byte);
    }
    out
}

/// Takes the text after a `\u`, and returns what follows the escape, or the pair of them.
fn unescape_code_point<'a>(text: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    let unit =
        |hex: &[u8]| hex[..4].iter().fold(0, |sum, &digit| sum << 4 | char::from(digit).to_digit(16).unwrap_or(0));
    let (mut code, mut rest) = (unit(text), &text[4..]);
    if let (0xd800..0xdc00, [b'\\', b'u', next @ ..]) = (code, rest)
        && let low @ 0xdc00..0xe000 = unit(next)
    {
        (code, rest) = (0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00), &next[4..]);
    }
    match char::from_u32(code) {
        Some(character) => out.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        // Half a pair, as Python's `surrogatepass` reads it.
        None => out.extend([0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8]),
    }
    rest
}
