//! The encodings, and a decoder for each.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::inflate;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Base64,
    Hex,
    Url,
    Gzip,
    Zlib,
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Base64 => "base64",
            Self::Hex => "hex",
            Self::Url => "URL encoding",
            Self::Gzip => "gzip",
            Self::Zlib => "zlib",
        })
    }
}

pub struct Decoder {
    encoding: Encoding,
    decoded: Vec<u8>,
}

impl Decoder {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, decoded: Vec::new() }
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The error says what is wrong with `bytes`.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<&[u8], String> {
        let decoded = &mut self.decoded;
        decoded.clear();
        match self.encoding {
            Encoding::Base64 => base64(bytes, decoded)?,
            Encoding::Hex => {
                let digits = bytes.strip_prefix(b"0x").unwrap_or(bytes);
                decoded.resize(digits.len() / 2, 0);
                const_hex::decode_to_slice(digits, decoded).map_err(|error| error.to_string())?;
            }
            Encoding::Url => decoded.extend(percent_encoding::percent_decode(bytes)),
            Encoding::Gzip => inflate::gzip(bytes, decoded)?,
            Encoding::Zlib => inflate::zlib(bytes, decoded)?,
        }
        Ok(decoded)
    }
}

fn base64(text: &[u8], decoded: &mut Vec<u8>) -> Result<(), String> {
    if base64_simd::STANDARD.decode_append(text, decoded).is_ok() {
        return Ok(());
    }
    // The forgiving decoder takes white space and missing padding, but only the standard alphabet.
    decoded.clear();
    decoded.extend(text.iter().map(|&byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        // A space may be a `+` that a URL lost, so skipping it would give other bytes.
        b' ' => b'?',
        other => other,
    }));
    let len = base64_simd::forgiving_decode_inplace(decoded).map(|bytes| bytes.len());
    let is_foreign = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"+/-_=\r\n".contains(byte);
    decoded.truncate(len.map_err(|_| match text.iter().position(is_foreign) {
        Some(at) => format!("byte {at} is in neither alphabet"),
        None => "its length or padding is wrong".to_owned(),
    })?);
    Ok(())
}

/// What to tell a user whose result is not text.
pub fn describe_binary(bytes: &[u8]) -> String {
    match bytes {
        [0x1f, 0x8b, ..] => "it starts as gzip does, so add `gzip` to `from`".to_owned(),
        [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => "it starts as zlib does, so add `zlib` to `from`".to_owned(),
        _ => format!("it goes wrong at byte {}", bytes.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len())),
    }
}
