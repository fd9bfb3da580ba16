//! Takes the objects that follow an ordinary record all in one sweep, up to the first that needs a decision.

use super::reader::{JsonReader, Pass};

/// Longer records gain nothing from a sweep, and the one that it stops in is scanned twice.
const SHORT: usize = 8 << 10;

impl JsonReader {
    /// The cursor is at the newline behind a record of `len` bytes.
    #[inline(always)]
    pub(super) fn sweep_after(&mut self, len: usize, pass: &mut Pass) {
        let context = pass.context;
        let is_plain = context.settings.items.is_none()
            && context.raw_field.is_none()
            && context.file_field.is_none()
            && !pass.out.has_stopped();
        if len <= SHORT && is_plain && self.cursor.skip_space(pass.text) == Some(b'{') {
            self.sweep(pass);
        }
    }

    #[inline(never)]
    fn sweep(&mut self, pass: &mut Pass) {
        let (text, origin) = (pass.utf8_from(self.cursor.at), self.origin_of(self.cursor));
        let passed = pass.out.objects(pass.context, &mut self.checker, text, origin);
        self.cursor.at += passed.bytes;
        self.cursor.line += passed.lines;
    }
}

impl<'a> Pass<'a> {
    /// The text from `at`, as far as it is UTF-8. No byte is checked again when a sweep stops and another starts.
    fn utf8_from(&mut self, at: usize) -> &'a str {
        let (start, known) = self.utf8;
        if at >= start + known.len() {
            let rest = &self.text[at..];
            let valid = simdutf8::compat::from_utf8(rest)
                .or_else(|error| simdutf8::compat::from_utf8(&rest[..error.valid_up_to()]));
            self.utf8 = (at, valid.expect("it was cut where it goes wrong"));
        }
        &self.utf8.1[at - self.utf8.0..]
    }
}
