use super::{Conflict, Fanout, Found, Keep, Merge};
use crate::{Buffer, Json, Output, Path, Result, Value};

/// Where a step puts the one value that it makes of a field: in the field's place, beside it, or, with
/// `into: .`, among the record's own keys and instead of the field.
pub struct Destination {
    fanout: Fanout,
    merge: Option<Merge>,
    /// The value to merge.
    item: Buffer,
    /// `into`, unless it is the field.
    other_field: Option<Path>,
}

impl Destination {
    /// Takes the step's options of these names. `into` defaults to `field`.
    pub fn new(field: &Path, into: Option<&Path>, prefix: Option<&str>, on_conflict: Option<Conflict>) -> Result<Self> {
        let into = into.unwrap_or(field);
        let fanout = if into.is_root() { Fanout::instead_of } else { Fanout::beside };
        Ok(Self {
            fanout: fanout(field, into, &Keep::Every(true)),
            merge: Merge::for_into(into, prefix, on_conflict)?,
            item: Buffer::default(),
            other_field: (into != field).then(|| into.clone()),
        })
    }

    /// Looks for the field in `record`.
    #[inline(always)]
    pub fn find<'a>(&self, record: Value<'a>) -> Found<'a> {
        self.fanout.find(record)
    }

    /// Emits the record with `value` in its place.
    #[inline(always)]
    pub fn emit(&mut self, found: &Found, value: impl Json, out: &mut Output) -> Result<()> {
        if let Some(merge) = &mut self.merge {
            out.emit(merge.onto(self.fanout.parent(found)).joined(self.item.load(value))?);
            return Ok(());
        }
        let slot = self.fanout.slot(found)?;
        if let Some(into) = self.other_field.as_ref().filter(|_| !slot.is_new()) {
            out.note_replaced(into);
        }
        out.emit(slot.with(value));
        Ok(())
    }
}
