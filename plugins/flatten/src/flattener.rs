//! Flattens a record as an earlier one was, if it has the same keys, and otherwise walks it.

use unspool_sdk::{Accepts, Buffer, Outline, Result, Rewrite, Value};

use crate::writer::{Style, Writer};

/// Learning costs a little, so it is done for only one in this many of the records that are walked.
const PATIENCE: usize = 16;

pub struct Flattener {
    outline: Outline,
    writer: Writer,
    opens_arrays: bool,
    /// For all members, and for one. A JSON Pointer can name a key in one record and an item in the next.
    rewrites: [Rewrite; 2],
    misses_left: usize,
    rewritten: Buffer,
}

impl Flattener {
    pub fn new(style: &Style) -> Self {
        Self {
            outline: Outline::default(),
            writer: Writer::new(style),
            opens_arrays: style.opens_arrays,
            rewrites: Default::default(),
            misses_left: 0,
            rewritten: Buffer::default(),
        }
    }

    /// `container` with all its members flattened, or `only` the one with that key.
    pub fn flatten(&mut self, container: Value, only: Option<&str>) -> Result<Value<'_>> {
        let rewrite = &mut self.rewrites[usize::from(only.is_some())];
        if rewrite.apply(container, &mut self.rewritten) {
            return Ok(self.rewritten.value());
        }
        let (flat, leaves) = self.writer.flatten(self.outline.of(container), only)?;
        self.misses_left = self.misses_left.checked_sub(1).unwrap_or_else(|| {
            let parts = leaves.iter().zip(flat.members()).map(|(leaf, member)| {
                let (start, copy) = (leaf.address - container.bytes().as_ptr().addr(), flat.range_of(member.value()));
                let accepts = Accepts { arrays: leaf.is_at_limit || !self.opens_arrays, objects: leaf.is_at_limit };
                (start..start + copy.len(), copy, accepts)
            });
            rewrite.learn(container, flat, parts);
            PATIENCE
        });
        Ok(flat)
    }
}
