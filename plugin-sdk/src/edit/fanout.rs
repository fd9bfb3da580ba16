use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Buffer, Path, Result, Selection, Slot, Value};

/// Which of a record's other fields go with each piece of it.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a list of paths")]
pub enum Keep {
    /// All, or none.
    Every(bool),
    /// These.
    Only(Vec<Path>),
}

/// The shape of the records made from one field of a parent: what surrounds each piece, and where
/// the piece goes.
pub struct Fanout {
    into: Path,
    in_place: bool,
    /// What is kept of the parent; `None` for all of it, which needs no copy.
    selection: Option<Selection>,
    /// Nothing of the parent can show in the result, so it need not be scanned.
    from_scratch: bool,
    selected: Buffer,
}

impl Fanout {
    /// Pieces of `field` go `into` a copy of the parent's kept fields, of which `field` may be one.
    pub fn beside(field: &Path, into: &Path, keep: &Keep) -> Self {
        Self::new(field, into, keep, false)
    }

    /// The same, but `field` itself is never copied.
    pub fn instead_of(field: &Path, into: &Path, keep: &Keep) -> Self {
        Self::new(field, into, keep, true)
    }

    fn new(field: &Path, into: &Path, keep: &Keep, removes_field: bool) -> Self {
        let in_place = field == into && !into.is_root();
        let kept = match keep {
            Keep::Every(true) => (removes_field && !in_place).then(Selection::all),
            Keep::Every(false) => Some(Selection::only(&[])),
            Keep::Only(paths) => Some(Selection::only(paths)),
        };
        let selection = kept.map(|kept| match (in_place, removes_field) {
            (true, _) => kept.opening(field),
            (false, true) => kept.without(field),
            (false, false) => kept,
        });
        let passes_arrays = in_place && field.segments().iter().any(|segment| segment.index().is_some());
        let from_scratch = matches!(keep, Keep::Every(false)) && !passes_arrays;
        Self { into: into.clone(), in_place, selection, from_scratch, selected: Buffer::default() }
    }

    /// The place for each piece. `found` is what `record` has at the field.
    #[inline]
    pub fn slot<'a>(&'a mut self, record: Value<'a>, found: Option<Value>) -> Result<Slot<'a>> {
        match (&mut self.selection, found) {
            (None, Some(found)) if self.in_place => Ok(record.around(found)),
            (None, _) => record.slot(&self.into),
            _ if self.from_scratch => Value::empty_object().slot(&self.into),
            (Some(selection), _) => {
                let selected = self.selected.load(selection.of(record));
                match selection.opening {
                    Some(at) => Ok(Slot::over(selected, at..at)),
                    None => selected.slot(&self.into),
                }
            }
        }
    }

    /// The kept fields alone, to [`Merge`](crate::Merge) pieces with when `into` is `.`.
    pub fn parent<'a>(&'a mut self, record: Value<'a>) -> Value<'a> {
        match &mut self.selection {
            None => record,
            Some(_) if self.from_scratch => Value::empty_object(),
            Some(selection) => self.selected.load(selection.of(record)),
        }
    }
}
