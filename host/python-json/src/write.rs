//! From Python's objects to compact JSON, as `json.dumps` writes it with `ensure_ascii=False`.

use crate::object::{Object, Result, View};
use crate::values::{Values, decimal, deeper, special_bytes};

/// Appends a record and its newline, or nothing if it fails.
pub fn write(record: &Object, values: &Values, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    Writer { values, out }.value(record, 0).inspect_err(|_| out.truncate(start))?;
    out.push(b'\n');
    Ok(())
}

struct Writer<'a> {
    values: &'a Values,
    out: &'a mut Vec<u8>,
}

impl Writer<'_> {
    #[inline(always)]
    fn value(&mut self, value: &Object, depth: usize) -> Result<()> {
        match value.view() {
            View::Str(text) => self.string(text),
            View::Int(number) => self.int(number),
            View::Dict => self.dict(value, deeper(depth)?)?,
            View::List => self.list(value, deeper(depth)?)?,
            View::Float(number) if self.float(number) => {}
            View::None => self.out.extend(b"null"),
            View::Bool(true) => self.out.extend(b"true"),
            View::Bool(false) => self.out.extend(b"false"),
            _ if value.is_exactly(&self.values.spelt) => {
                self.simplified(&value.attribute(&self.values.text)?, depth)?
            }
            _ => self.simplified(&self.values.simplify.call(value)?, depth)?,
        }
        Ok(())
    }

    /// Here a string is JSON already.
    #[inline(never)]
    fn simplified(&mut self, value: &Object, depth: usize) -> Result<()> {
        let View::Str(json) = value.view() else { return self.value(value, depth) };
        self.short(json);
        Ok(())
    }

    fn list(&mut self, list: &Object, depth: usize) -> Result<()> {
        self.out.push(b'[');
        for item in list.items() {
            self.value(&item, depth)?;
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn dict(&mut self, dict: &Object, depth: usize) -> Result<()> {
        self.out.push(b'{');
        for (key, value) in dict.members() {
            match key.view() {
                View::Str(text) => self.string(text),
                _ => self.simplified(&self.values.simplify_key.call(&key)?, depth)?,
            }
            self.out.push(b':');
            self.value(&value, depth)?;
            self.out.push(b',');
        }
        self.close(b'}');
        Ok(())
    }

    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }

    // The numbers' buffers are kept out of the frames of the recursion.
    #[inline(never)]
    fn int(&mut self, number: i64) {
        self.short(itoa::Buffer::new().format(number).as_bytes());
    }

    /// Says whether it could.
    #[inline(never)]
    fn float(&mut self, number: f64) -> bool {
        decimal(number, &mut zmij::Buffer::new()).map(|text| self.short(text)).is_some()
    }

    /// A copy of unknown length is a call into the host, which costs more than a loop over a few bytes.
    fn short(&mut self, text: &[u8]) {
        text.iter().for_each(|&byte| self.out.push(byte));
    }

    fn string(&mut self, text: &[u8]) {
        self.out.push(b'"');
        let (words, rest) = text.as_chunks();
        for word in words {
            if special_bytes(*word) == 0 { self.out.extend(word) } else { self.escaped(word) }
        }
        self.escaped(rest);
        self.out.push(b'"');
    }

    #[inline(always)]
    fn escaped(&mut self, text: &[u8]) {
        for &byte in text {
            if byte >= 0x20 && byte != b'"' && byte != b'\\' { self.out.push(byte) } else { self.escape(byte) }
        }
    }

    fn escape(&mut self, byte: u8) {
        let letter = match byte {
            b'"' | b'\\' => byte,
            0x08 => b'b',
            0x0c => b'f',
            b'\n' => b'n',
            b'\r' => b'r',
            b'\t' => b't',
            _ => {
                let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
                return self.out.extend(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)]);
            }
        };
        self.out.extend(&[b'\\', letter]);
    }
}
