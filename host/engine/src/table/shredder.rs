//! Takes records apart by path, in one scan.

use parking_lot::Mutex;
use unspool_sdk::scan::TokenIndex;
use unspool_sdk::{Buffer, Records, Value, json};

use super::cells::CellCounts;
use super::columns::Columns;
use super::shreds::{Shreds, clear_within};
use super::types::table_shape;
use super::without_duplicate_keys;
use crate::reason::Reason;
use crate::shape::Shape;

const MAX_SPARE_BYTES: usize = 1 << 20;

pub struct Shredder {
    chosen: Option<Columns>,
    spares: Mutex<Vec<Shape<Shreds>>>,
}

pub struct Shredded {
    pub shape: Shape<Shreds>,
    /// How many of the records it has, and why the next cannot be a row.
    pub count: usize,
    pub rejection: Option<Reason>,
    pub counts: CellCounts,
}

impl Shredder {
    /// With no `chosen` columns, it keeps all.
    pub fn new(chosen: &[String]) -> Self {
        Self { chosen: Some(Columns::new(chosen)).filter(Columns::are_chosen), spares: Mutex::default() }
    }

    pub fn shred(&self, records: Records) -> Shredded {
        let mut counts = CellCounts::default();
        if let Some(shape) = self.chosen.is_none().then(|| self.shape_of(records))
            && !shape.has_duplicate_keys()
        {
            return Shredded { shape, count: records.len(), rejection: None, counts };
        }
        let (mut row, mut rows, mut ends) = (Buffer::default(), Buffer::default(), Vec::new());
        let made = records.iter().try_for_each(|record| {
            self.make_row(record, &mut row, &mut counts)?;
            rows.append(&row);
            rows.push(b'\n');
            ends.push(rows.len() as u32);
            Ok(())
        });
        let (mut rows, mut rejection) = (Records { data: rows.bytes(), ends: &ends }, made.err());
        let mut shape = self.shape_of(rows);
        if shape.has_duplicate_keys() {
            rows.ends = &ends[..rows.iter().take_while(|&row| !has_keys_of_one_name(row)).count()];
            (shape, rejection) = (self.shape_of(rows), Some(Reason::new("it has two keys that give one column")));
        }
        Shredded { shape, count: rows.len(), rejection, counts }
    }

    /// Takes back a shape that is part of the table now. Later ones may then have its keys, without values.
    pub fn recycle(&self, mut shape: Shape<Shreds>) {
        clear_within(&mut shape, MAX_SPARE_BYTES);
        self.spares.lock().push(shape);
    }

    /// Makes `row` the record without duplicate keys, and with only the chosen columns.
    fn make_row(&self, record: Value, row: &mut Buffer, counts: &mut CellCounts) -> Result<(), Reason> {
        let unique = row.load(without_duplicate_keys(record));
        counts.duplicate_keys += u64::from(unique.bytes().len() < record.bytes().len());
        let Some(chosen) = &self.chosen else { return Ok(()) };
        *row = Buffer::of(json::object(
            chosen
                .cells(TokenIndex::default().cursor(unique, b'\\'))?
                .into_iter()
                .map(|(column, value)| (chosen.name(column), value)),
        ));
        Ok(())
    }

    fn shape_of(&self, rows: Records) -> Shape<Shreds> {
        let mut shape = self.spares.lock().pop().unwrap_or_else(table_shape);
        shape.add_rows(rows);
        shape
    }
}

/// A key with half a surrogate pair is named as it is spelt, and another key can have that text.
fn has_keys_of_one_name(row: Value) -> bool {
    let mut shape = table_shape::<()>();
    shape.add(row);
    shape.has_duplicate_keys()
}
