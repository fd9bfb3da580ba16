//! Things that can be written as JSON, and ways to combine them.

use crate::scan::quote;
use crate::span::Span;
use crate::{Buffer, Value};

/// Something that can write itself as one compact JSON value.
pub trait Json {
    /// Appends the value to `out`.
    fn write_to(self, out: &mut Buffer);
}

impl Buffer {
    /// A buffer that holds `value`, to copy from later.
    pub fn of(value: impl Json) -> Self {
        let mut buffer = Self::default();
        buffer.write(value);
        buffer
    }

    /// Appends a value.
    #[inline(always)]
    pub fn write(&mut self, value: impl Json) {
        value.write_to(self);
    }

    /// Replaces the contents with `value`, and views it.
    #[inline(always)]
    pub fn load(&mut self, value: impl Json) -> Value<'_> {
        self.clear();
        self.write(value);
        self.value()
    }
}

/// A value that a function writes piece by piece.
#[inline(always)]
pub fn from_fn(write: impl FnOnce(&mut Buffer)) -> impl Json {
    struct FromFn<F>(F);

    impl<F: FnOnce(&mut Buffer)> Json for FromFn<F> {
        #[inline(always)]
        fn write_to(self, out: &mut Buffer) {
            self.0(out);
        }
    }

    FromFn(write)
}

/// An array of `items`.
#[inline]
pub fn array(items: impl IntoIterator<Item: Json>) -> impl Json {
    from_fn(|out| {
        out.push(b'[');
        for item in items {
            out.write(item);
            out.push(b',');
        }
        out.close(b']');
    })
}

/// An object of `(key, value)` pairs. Each key must write itself as a string.
#[inline]
pub fn object(members: impl IntoIterator<Item = (impl Json, impl Json)>) -> impl Json {
    from_fn(|out| {
        out.push(b'{');
        for (key, value) in members {
            out.write(key);
            out.push(b':');
            out.write(value);
            out.push(b',');
        }
        out.close(b'}');
    })
}

/// A string that holds the JSON text of `value`.
#[inline]
pub fn string_of(value: Value) -> impl Json {
    from_fn(move |out| quote(value.0, out))
}

/// A string of the bytes in `buffer`, unless they are not UTF-8. It is quicker to write than a `&str`.
#[inline]
pub fn text_in(buffer: &Buffer) -> Option<impl Json> {
    simdutf8::basic::from_utf8(buffer.bytes()).ok()?;
    Some(from_fn(move |out| quote(buffer.span(), out)))
}

impl Json for Value<'_> {
    #[inline(always)]
    fn write_to(self, out: &mut Buffer) {
        out.copy(self.0);
    }
}

impl<T: Json> Json for Option<T> {
    #[inline(always)]
    fn write_to(self, out: &mut Buffer) {
        match self {
            Some(value) => out.write(value),
            None => out.write(Value::null()),
        }
    }
}

impl Json for &str {
    #[inline]
    fn write_to(self, out: &mut Buffer) {
        quote(Span::new(self.as_bytes(), self.len()), out);
    }
}

impl Json for &String {
    #[inline]
    fn write_to(self, out: &mut Buffer) {
        out.write(self.as_str());
    }
}

macro_rules! written_by_serde {
    ($($kind:ty),+) => {$(
        impl Json for $kind {
            fn write_to(self, out: &mut Buffer) {
                serde_json::to_writer(out, &self).expect("a buffer takes every write");
            }
        }
    )+};
}

written_by_serde!(bool, i32, i64, u32, u64, f64, &serde_json::Value);

impl Json for usize {
    /// Most positions and depths have one digit.
    #[inline]
    fn write_to(self, out: &mut Buffer) {
        if self < 10 { out.push(b'0' + self as u8) } else { out.write(self as u64) }
    }
}
