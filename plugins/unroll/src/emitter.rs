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
            Action::Unroll(array) => return self.emit_array(found, array, out),
            Action::Wrap(item) => return self.emit_alone(found, Some(item), out),
            Action::Keep => return self.emit_alone(found, None, out),
            Action::Pass => out.emit(found.record),
            Action::Drop => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn emit_array(&mut self, found: &Found, array: Value, out: &mut Output) -> Result<()> {
        if self.merge.is_some() {
            return self.emit_items(found, array.items(), out);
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
        let Some(merge) = &mut self.merge else { return fill(&self.fanout.slot(found)?, items, index_field, out) };
        merge.onto(self.fanout.parent(found.record));
        for (index, item) in items.enumerate() {
            out.emit_with(merge.with(item)?, index_field, index)?;
        }
        Ok(())
    }

    /// The one record of `wrap` or, with no `item`, of `keep`.
    fn emit_alone(&mut self, found: &Found, item: Option<Value>, out: &mut Output) -> Result<()> {
        let (index_field, index) = (self.index_field.as_ref(), item.map(|_| 0));
        match &mut self.merge {
            Some(merge) => {
                let merged =
                    merge.onto(self.fanout.parent(found.record)).with(item.unwrap_or(Value::empty_object()))?;
                out.emit_with(merged, index_field, index)
            }
            None => out.emit_with(self.fanout.slot(found)?.with(item), index_field, index),
        }
    }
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
