//! Reads the record's strings and numbers when something is computed from them.

use unspool_sdk::Value;

use super::fault::Result;
use super::number::Number;
use super::scope::Scope;
use super::value::Val;

impl<'a> Val<'a> {
    /// Reads a string or number of the record. Containers, and whole numbers beyond 64 bits, stay as they are.
    #[inline(always)]
    pub fn decoded(self, scope: &Scope<'a>) -> Result<Self> {
        let Self::Json(value) = self else { return Ok(self) };
        match value.bytes() {
            [b'"', ..] => self.as_text().map_or_else(|| unescaped(value, scope), |text| Ok(Self::Text(text))),
            [b'[' | b'{', ..] => Ok(self),
            digits => Ok(Number::parse(digits).map_or(self, Self::Number)),
        }
    }
}

#[inline(never)]
fn unescaped<'a>(string: Value, scope: &Scope<'a>) -> Result<Val<'a>> {
    Ok(Val::Text(scope.keep(&string.text().expect("it starts with a quote").exact_bytes())?))
}
