//! Indexes of the containers in a record.

use std::collections::HashMap;

use unspool_sdk::{ItemIndex, KeyIndex, Kind, Value};

use super::budget::Budget;
use super::fault::Result;

/// The large containers that a loop has looked into, by address, so that looking into one for every item is linear.
/// One is indexed when it is looked into a second time.
#[derive(Default)]
pub struct Indexes(pub HashMap<usize, Option<Index>>);

pub enum Index {
    Array(ItemIndex),
    /// With the number of different keys.
    Object(KeyIndex, usize),
}

impl Indexes {
    #[inline]
    pub fn clear(&mut self) {
        if !self.0.is_empty() {
            self.0 = HashMap::new();
        }
    }
}

impl Index {
    pub fn of(container: Value, budget: &Budget) -> Result<Self> {
        if container.kind() == Kind::Array {
            budget.take(container.items().count() * ItemIndex::BYTES_PER_ITEM)?;
            return Ok(Self::Array(ItemIndex::of(container)));
        }
        budget.take(container.members().count() * KeyIndex::BYTES_PER_KEY)?;
        let mut keys = KeyIndex::default();
        let count = keys.elements(container).count();
        Ok(Self::Object(keys, count))
    }
}
