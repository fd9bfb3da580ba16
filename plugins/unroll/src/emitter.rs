//! Makes the records of one array.

use unspool_sdk::{Fanout, Found, Merge, Output, Path, Result, Slot, Value};

use crate::policy::Action;

pub struct Emitter {
    pub fanout: Fanout,
    /// Present when the item becomes the record.
    pub merge: Option<Merge>,
    pub index_field: Option<Path>,
}

impl Emitter {
    /// Does what was decided for the value that `fanout` has `found`.
    #[inline(always)]
    pub fn emit(&mut self, found: &Found, action: Action, out: &mut Output) -> Result<()> {
        match action {
            Action::Unroll(_) => return self.emit_array(found, out),
            Action::Wrap(item) => return self.emit_alone(found, Some(item), out),
            Action::Keep => return self.emit_alone(found, None, out),
            Action::Pass => out.emit(found.record),
            Action::Drop => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn emit_array(&mut self, found: &Found, out: &mut Output) -> Result<()> {
        if let Some(merge) = &mut self.merge {
            let (parent, items) = self.fanout.parent_and_items(found);
            return merge_each(merge.onto(parent), items, self.index_field.as_ref(), out);
        }
        let (slot, items) = self.fanout.items(found)?;
        fill(&slot, items, self.index_field.as_ref(), out)
    }

    /// One record for each of `items`, which need not lie in the record.
    #[inline(always)]
    pub fn emit_items<'a>(
        &mut self,
        found: &Found,
        items: impl Iterator<Item = Value<'a>>,
        out: &mut Output,
    ) -> Result<()> {
        let index_field = self.index_field.as_ref();
        match &mut self.merge {
            Some(merge) => merge_each(merge.onto(self.fanout.parent(found)), items, index_field, out),
            None => fill(&self.fanout.slot(found)?, items, index_field, out),
        }
    }

    /// The one record of `wrap` or, with no `item`, of `keep`.
    fn emit_alone(&mut self, found: &Found, item: Option<Value>, out: &mut Output) -> Result<()> {
        let (index_field, index) = (self.index_field.as_ref(), item.map(|_| 0));
        match &mut self.merge {
            Some(merge) => {
                let merged = merge.onto(self.fanout.parent(found)).with(item.unwrap_or(Value::empty_object()))?;
                out.emit_with(merged, index_field, index)
            }
            None => out.emit_with(self.fanout.slot(found)?.with(item), index_field, index),
        }
    }
}

#[inline(always)]
fn merge_each<'a>(
    merge: &mut Merge,
    items: impl Iterator<Item = Value<'a>>,
    index_field: Option<&Path>,
    out: &mut Output,
) -> Result<()> {
    for (index, item) in items.enumerate() {
        out.emit_with(merge.joined(item)?, index_field, index)?;
    }
    Ok(())
}

#[inline(always)]
fn fill<'a>(
    slot: &Slot,
    items: impl Iterator<Item = Value<'a>>,
    index_field: Option<&Path>,
    out: &mut Output,
) -> Result<()> {
    for (index, item) in items.enumerate() {
        out.emit_with(slot.with(item), index_field, index)?;
    }
    Ok(())
}
