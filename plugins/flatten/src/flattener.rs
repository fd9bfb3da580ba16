//! Flattens a record as an earlier one was, if it has the same keys, and otherwise walks it.

use unspool_sdk::{Buffer, Outline, Result, Rewrite, Value};

use crate::writer::{Style, Writer, opens};

/// Learning costs a little, so a layout is replaced only after this many records in a row did not have it.
const PATIENCE: usize = 16;

pub struct Flattener {
    outline: Outline,
    writer: Writer,
    opens_arrays: bool,
    rewrite: Rewrite,
    /// For each part of the rewrite, whether even a container is copied there.
    at_limit: Vec<bool>,
    /// Whether it was learnt for one member. A JSON Pointer can name a key in one record and an item in the next.
    is_for_member: bool,
    misses_left: usize,
    rewritten: Buffer,
}

impl Flattener {
    pub fn new(style: &Style) -> Self {
        Self {
            outline: Outline::default(),
            writer: Writer::new(style),
            opens_arrays: style.opens_arrays,
            rewrite: Rewrite::default(),
            at_limit: Vec::new(),
            is_for_member: false,
            misses_left: 0,
            rewritten: Buffer::default(),
        }
    }

    /// `container` with all its members flattened, or `only` the one with that key.
    pub fn flatten(&mut self, container: Value, only: Option<&str>) -> Result<Value<'_>> {
        let may_copy = |number: usize, part: Value| !opens(part, self.opens_arrays) || self.at_limit[number];
        if self.is_for_member == only.is_some() && self.rewrite.apply(container, may_copy, &mut self.rewritten) {
            self.misses_left = PATIENCE;
            return Ok(self.rewritten.value());
        }
        let (flat, leaves) = self.writer.flatten(self.outline.of(container), only)?;
        self.misses_left = self.misses_left.checked_sub(1).unwrap_or_else(|| {
            let parts = leaves.iter().zip(flat.members()).map(|(leaf, member)| {
                let (start, copy) = (leaf.address - container.bytes().as_ptr().addr(), flat.range_of(member.value()));
                (start..start + copy.len(), copy)
            });
            self.rewrite.learn(container, flat, parts);
            self.at_limit = leaves.iter().map(|leaf| leaf.is_at_limit).collect();
            self.is_for_member = only.is_some();
            PATIENCE
        });
        Ok(flat)
    }
}
