use crate::{Buffer, Json, Path, Pattern, Result, Selection, Value};

/// A record being changed one edit after another. Keep one and reuse it for every record.
#[derive(Default)]
pub struct Draft {
    current: Buffer,
    next: Buffer,
}

impl Draft {
    /// Starts again from `record`.
    #[inline]
    pub fn load(&mut self, record: impl Json) -> &mut Self {
        self.current.load(record);
        self
    }

    /// The record as it now stands.
    #[inline]
    pub fn value(&self) -> Value<'_> {
        self.current.value()
    }

    /// Writes `value` at `path`, by the rules of [`Value::slot`].
    #[inline]
    pub fn set(&mut self, path: &Path, value: impl Json) -> Result<&mut Self> {
        self.edit(|record, next| {
            next.write(record.slot(path)?.with(value));
            Ok(())
        })
    }

    /// Keeps only what `selection` does.
    pub fn select(&mut self, selection: &mut Selection) -> &mut Self {
        self.next.load(selection.of(self.current.value()));
        std::mem::swap(&mut self.current, &mut self.next);
        self
    }

    /// Replaces each match of `pattern` by what `write` makes of it.
    pub fn edit_each(
        &mut self,
        pattern: &Pattern,
        mut write: impl FnMut(Value, &mut Buffer) -> Result<()>,
    ) -> Result<&mut Self> {
        self.edit(|record, next| {
            let mut copied = 0;
            pattern.for_each_match(record, |found| {
                let place = record.0.range_of(found.0);
                next.copy(record.0.slice(std::mem::replace(&mut copied, place.end)..place.start));
                write(found, next)
            })?;
            next.copy(record.0.slice(copied..record.0.len()));
            Ok(())
        })
    }

    /// Replaces the record by what `write` makes of it.
    #[inline]
    pub fn edit(&mut self, write: impl FnOnce(Value, &mut Buffer) -> Result<()>) -> Result<&mut Self> {
        self.next.clear();
        write(self.current.value(), &mut self.next)?;
        std::mem::swap(&mut self.current, &mut self.next);
        Ok(self)
    }
}
