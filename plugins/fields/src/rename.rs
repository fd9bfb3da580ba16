//! Moves a value from one path to another: in the record, or in each match of the wildcards that the two share.

use unspool_sdk::{Buffer, Draft, Path, Pattern, Result, Selection, bail};

pub struct Rename {
    scope: Pattern,
    old: Path,
    new: Path,
    without_old: Selection,
    rest: Buffer,
    clash: String,
}

impl Rename {
    pub fn new(old: &Pattern, new: &Pattern) -> Result<Self, String> {
        let clash = format!("cannot rename `{old}`: `{new}` exists; `remove` it first to replace it");
        let ((scope, from), (new_scope, to)) = (old.split_at_last_wildcard(), new.split_at_last_wildcard());
        if scope != new_scope {
            return Err(format!("`{old}` and `{new}` must be the same up to their last wildcard"));
        }
        if to.is_root() {
            return Err(format!("`{new}` always exists, so nothing can be renamed to it"));
        }
        let without_old = Selection::all().without(&from);
        Ok(Self { scope, old: from, new: to, without_old, rest: Buffer::default(), clash })
    }

    pub fn apply(&mut self, draft: &mut Draft) -> Result<()> {
        let renamed = draft.edit_each(&self.scope, |parent, out| {
            let Some(value) = parent.get(&self.old) else {
                out.write(parent);
                return Ok(());
            };
            let slot = self.rest.load(self.without_old.of(parent)).slot(&self.new)?;
            if !slot.is_new() {
                bail!("{}", self.clash);
            }
            out.write(slot.with(value));
            Ok(())
        });
        renamed.map(drop)
    }
}
