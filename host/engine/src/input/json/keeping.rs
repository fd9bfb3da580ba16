//! Sees to it that the items which have just been read get their document's kept fields.

use std::sync::Arc;

use unspool_sdk::Buffer;

use super::reader::{JsonReader, Pass};
use super::state::Kept;
use crate::input::item_spool::ItemSpool;
use crate::input::walker::Walker;

impl JsonReader {
    /// The items are those of the output from `first` on. `is_whole` says that the document has ended.
    #[inline]
    pub(super) fn keep_for_items(
        &self,
        first: usize,
        walker: &mut Walker,
        kept: &mut Kept,
        is_whole: bool,
        pass: &mut Pass,
    ) {
        if !pass.context.settings.keep.is_empty()
            && let Err(error) = self.attach(first, walker, kept, is_whole, pass)
        {
            pass.out.abort(pass.context, &ItemSpool::explain(&error), self.origin_of(self.cursor));
        }
    }

    fn attach(
        &self,
        first: usize,
        walker: &mut Walker,
        kept: &mut Kept,
        is_whole: bool,
        pass: &mut Pass,
    ) -> std::io::Result<()> {
        match kept {
            Kept::Undecided if first == pass.out.batch().len() => return Ok(()),
            Kept::Undecided if is_whole || walker.has_all_kept_fields() => *kept = Kept::Known(fields(walker, pass)),
            Kept::Undecided => {
                *kept = Kept::Awaited(ItemSpool::create().inspect_err(|_| pass.out.drop_from(first))?.into())
            }
            Kept::Known(_) | Kept::Awaited(_) => {}
        }
        match std::mem::take(kept) {
            Kept::Awaited(spool) if is_whole => {
                let fields = fields(walker, pass);
                pass.out.keep(first, fields, Some((*spool, self.origin_of(self.cursor))));
            }
            Kept::Awaited(mut spool) => {
                pass.out.move_to(&mut spool, first)?;
                *kept = Kept::Awaited(spool);
            }
            Kept::Known(fields) => {
                pass.out.keep(first, fields.clone(), None);
                *kept = Kept::Known(fields);
            }
            Kept::Undecided => {}
        }
        Ok(())
    }
}

fn fields(walker: &mut Walker, pass: &mut Pass) -> Arc<Buffer> {
    let (fields, absent) = walker.kept_fields(&pass.context.settings.keep);
    absent.iter().for_each(|path| pass.out.counts.noted.add(&format!("a document has no `{path}` to keep"), 1));
    walker.are_kept_fields_used = true;
    Arc::new(fields)
}
