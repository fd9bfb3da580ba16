//! What an expression's fields are looked up in: the record, and the items of the loops around it.

use std::cell::RefCell;
use std::sync::Arc;

use cel::common::value::Val;
use unspool_sdk::Value;

use super::convert::decode;
use super::field::Field;

/// A field as found, and decoded if its value is needed.
pub type Read<'a> = (Option<Value<'a>>, Option<Arc<Box<dyn Val + 'a>>>);

pub struct Scope<'a> {
    /// How many loops deep it is.
    level: usize,
    value: Value<'a>,
    outer: Option<&'a dyn Outer>,
    /// What inner loops have asked for. Without it, each of their items would scan the record again.
    remembered: RefCell<Vec<(*const Field, bool, Read<'a>)>>,
}

/// An outer scope, with its longer lifetime hidden.
trait Outer {
    fn remember(&self, field: &Field, decodes: bool) -> Result<Read<'_>, String>;
}

impl<'a> Scope<'a> {
    pub fn of(record: Value<'a>) -> Self {
        Self { level: 0, value: record, outer: None, remembered: RefCell::default() }
    }

    pub fn with_item<'b>(&'b self, item: Value<'b>) -> Scope<'b> {
        Scope { level: self.level + 1, value: item, outer: Some(self), remembered: RefCell::default() }
    }

    #[inline]
    pub fn find(&self, field: &Field) -> Option<Value<'a>> {
        match self.outer.filter(|_| field.level < self.level) {
            Some(outer) => outer.remember(field, false).ok()?.0,
            None => field.find(self.value),
        }
    }

    pub fn read(&self, field: &Field, decodes: bool) -> Result<Read<'a>, String> {
        if let Some(outer) = self.outer.filter(|_| field.level < self.level) {
            return outer.remember(field, decodes);
        }
        let found = field.find(self.value);
        Ok((found, found.filter(|_| decodes).map(|value| decode(value, 0).map(Arc::new)).transpose()?))
    }
}

impl Outer for Scope<'_> {
    fn remember(&self, field: &Field, decodes: bool) -> Result<Read<'_>, String> {
        let mut remembered = self.remembered.borrow_mut();
        if let Some((.., read)) =
            remembered.iter().find(|(known, is_decoded, _)| std::ptr::eq(*known, field) && *is_decoded == decodes)
        {
            return Ok(read.clone());
        }
        let read = self.read(field, decodes)?;
        remembered.push((field, decodes, read.clone()));
        Ok(read)
    }
}
