//! Tells whether a string holds something else.

use std::io::Read;

use base64::prelude::*;
use serde::de::IgnoredAny;

/// How much of an encoded string is looked at. It is a whole number of base64's groups.
const HEAD: usize = 2048;

/// Shorter words are too often valid base64 by chance.
const MIN_BASE64: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub struct Encoding {
    /// What `decode` must undo, as its `from`.
    pub layers: &'static [&'static str],
    /// Whether JSON is inside those.
    pub is_json: bool,
}

impl Encoding {
    pub fn of(text: &[u8]) -> Option<Self> {
        if matches!(text.trim_ascii_start(), [b'{' | b'[', ..]) {
            return serde_json::from_slice::<IgnoredAny>(text).ok().map(|_| Self { layers: &[], is_json: true });
        }
        let head = &text.get(..HEAD).unwrap_or(text);
        let bytes = (BASE64_STANDARD.decode(head).or_else(|_| BASE64_URL_SAFE_NO_PAD.decode(head)))
            .ok()
            .filter(|_| text.len() >= MIN_BASE64)?;
        let (layers, content): (&[_], Box<dyn Read>) = match bytes[..] {
            [0x1f, 0x8b, ..] => (&["base64", "gzip"], Box::new(flate2::read::GzDecoder::new(&bytes[..]))),
            [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] => {
                (&["base64", "zlib"], Box::new(flate2::read::ZlibDecoder::new(&bytes[..])))
            }
            _ => (&["base64"], Box::new(&bytes[..])),
        };
        // The stream may be cut, and what came before the error is enough.
        let mut start = Vec::new();
        content.take(HEAD as u64).read_to_end(&mut start).ok();
        let is_text = !start.is_empty()
            && str::from_utf8(&start).map_or_else(|error| error.error_len().is_none(), |_| true)
            && !start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
        let is_json = serde_json::from_slice::<IgnoredAny>(&start).map_or_else(|error| error.is_eof(), |_| true);
        is_text.then_some(Self { layers, is_json: is_json && matches!(start[0], b'{' | b'[') })
    }

    /// "JSON in gzip in base64"
    pub fn describe(self) -> String {
        let inside = if self.is_json { "JSON" } else { "text" };
        let layers = self.layers.iter().rev().copied().chain(self.layers.is_empty().then_some("a string"));
        Vec::from_iter([inside].into_iter().chain(layers)).join(" in ")
    }
}
