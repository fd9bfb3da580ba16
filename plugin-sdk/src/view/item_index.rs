use super::Value;

/// Finds the items of one array by position, in constant time.
#[derive(Default)]
pub struct ItemIndex {
    ends: Vec<u32>,
}

impl ItemIndex {
    /// The memory that it takes for each item.
    pub const BYTES_PER_ITEM: usize = size_of::<u32>();

    /// Indexes `array`.
    pub fn of(array: Value) -> Self {
        let mut index = Self::default();
        index.build(array);
        index
    }

    /// Indexes `array`, forgetting the last one and keeping its memory.
    #[inline]
    pub fn build(&mut self, array: Value) {
        self.ends.clear();
        self.ends.extend(array.items().map(|item| array.0.range_of(item.0).end as u32));
    }

    /// How many items the array has.
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// The item of the indexed `array` at `position`.
    #[inline(always)]
    pub fn get<'a>(&self, array: Value<'a>, position: usize) -> Option<Value<'a>> {
        let end = *self.ends.get(position)? as usize;
        Some(Value(array.0.slice(position.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize) + 1..end)))
    }
}
