//! Records as the rows that CSV would have.

use std::io;

use unspool_sdk::scan::TokenIndex;
use unspool_sdk::{Buffer, Records, Value};

use crate::table::{Columns, without_duplicate_keys};

/// The flat columns of some records.
pub struct Table(Columns);

impl Table {
    /// With no `chosen` columns, it has all that any record has. Fails if those are too many.
    pub fn of(records: Records, chosen: &[String]) -> io::Result<Self> {
        let (mut columns, mut index) = (Columns::new(chosen), TokenIndex::default());
        for (record, cursor) in records.iter().zip(index.cursors(records, b'\\')).filter(|_| chosen.is_empty()) {
            if columns.each_cell(cursor, false, |_, cursor| _ = cursor.value()).is_err() {
                columns.learn(Buffer::of(without_duplicate_keys(record)).value())?;
            }
        }
        Ok(Self(columns))
    }

    /// The names of the columns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.names()
    }

    /// What `show` makes of each value of one of the records, with its column; or why it cannot be a row.
    pub fn row<T>(&self, record: Value, show: impl Fn(Value) -> T) -> Result<Vec<(usize, T)>, String> {
        let (unique, mut index) = (Buffer::of(without_duplicate_keys(record)), TokenIndex::default());
        let cells = self.0.cells(index.cursor(unique.value(), b'\\')).map_err(|reason| reason.to_string())?;
        Ok(cells.into_iter().map(|(column, value)| (column, show(value))).collect())
    }
}
