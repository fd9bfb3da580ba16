use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, Visitor};

use crate::Result;
use crate::guest::boundary;

/// An option that names a file, such as a lookup table. The host reads it, relative to the manifest, and reloads the
/// pipeline when it changes. In [`testing::run`](crate::testing::run) the path is relative to the current directory.
pub struct File(Vec<u8>);

impl File {
    /// All of it.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// All of it, to keep.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// Its text, without a byte order mark. It must be UTF-8, or UTF-16 with such a mark.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            let (pairs, []) = bytes.as_chunks() else { return None };
            char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok().map(Cow::Owned)
        };
        let text = match self.bytes() {
            [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(rest).ok().map(Cow::Borrowed),
        };
        Ok(text.ok_or("the file is not text in UTF-8 or UTF-16; save it as UTF-8")?)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "File({} bytes)", self.0.len())
    }
}

impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader)
    }
}

struct Reader;

impl Visitor<'_> for Reader {
    type Value = File;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a file")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<File, E> {
        Ok(File(boundary::read_file(number.try_into().map_err(E::custom)?)))
    }

    /// A host never gives a path, so this is a unit test.
    #[cfg(not(target_arch = "wasm32"))]
    fn visit_str<E: de::Error>(self, path: &str) -> Result<File, E> {
        std::fs::read(path).map(File).map_err(|error| E::custom(format!("cannot read {path}: {error}")))
    }
}

impl JsonSchema for File {
    fn schema_name() -> Cow<'static, str> {
        "File".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "x-file": true })
    }

    fn inline_schema() -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_the_same_however_it_was_saved() {
        for bytes in [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"] {
            assert_eq!(File(bytes.to_vec()).text().unwrap(), "é");
        }
        for bytes in [&b"\xe9"[..], b"\xff\xfe\xe9", b"\xff\xfe\0\xd8"] {
            assert!(File(bytes.to_vec()).text().is_err());
        }
    }
}
