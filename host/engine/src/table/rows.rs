//! Records as lines of CSV or TSV, under the columns known so far.

use std::io;
use std::mem::replace;
use std::ops::Range;
use std::sync::Arc;

use unspool_sdk::scan::{Cursor, TokenIndex};
use unspool_sdk::{Buffer, Records, Value};

use super::cells::{CellCounts, Dialect};
use super::columns::{Columns, Unknown};
use super::duplicates::without_duplicate_keys;
use super::prefix::shared_length;
use crate::reason::Reason;

/// About the most text in one [`Rows`]. A row of a wide table can be far longer than its record.
const MAX_TEXT: usize = 1 << 20;

/// Rows that each have a cell for every one of `columns`.
pub struct Rows {
    pub text: Vec<u8>,
    pub count: usize,
    pub columns: Arc<Columns>,
    /// For each column, whether any row had a value for it.
    pub is_used: Vec<bool>,
    pub counts: CellCounts,
    /// How many are blank lines.
    pub blank: u64,
    /// Why the record after these cannot be a row.
    pub rejection: Option<Reason>,
    dialect: Dialect,
    /// Those of the last row, each with its column.
    cells: Vec<(usize, Cell)>,
    /// Where that row starts in `text`, if its cells were written in order and as they came.
    plain_row: Option<usize>,
}

struct Cell {
    /// Counted from the start of the row.
    text: Range<usize>,
    /// Where its value ends, counted from the start of the record.
    value_end: usize,
}

enum Misfit {
    Unknown,
    TwoValues(Reason),
}

impl Rows {
    /// Makes rows of the first records, and adds to `columns` those that they need.
    pub fn of(records: Records, columns: Arc<Columns>, dialect: Dialect) -> io::Result<Self> {
        Self::reusing(Vec::new(), records, columns, dialect)
    }

    /// The same, in the memory of some earlier rows' `text`.
    pub fn reusing(
        mut text: Vec<u8>,
        records: Records,
        mut columns: Arc<Columns>,
        dialect: Dialect,
    ) -> io::Result<Self> {
        text.clear();
        text.reserve_exact(records.data.len().min(MAX_TEXT));
        let mut rows = Self::under(columns.clone(), dialect, text);
        if rows.fill(records).is_ok() {
            return Ok(rows);
        }
        // A record that is rejected gives no column, so none may be learnt past the first such.
        let mut index = TokenIndex::default();
        for (learnt, cursor) in index.cursors(records, dialect.delimiter).enumerate().skip(rows.count) {
            if columns.each_cell(cursor, false, |_, cursor| _ = cursor.value()).is_err() {
                let unique = Buffer::of(without_duplicate_keys(records.get(learnt)));
                if let Some(rejection) = Self::rejection_of(unique.value(), dialect)? {
                    let mut rows = Self::of(Records { ends: &records.ends[..learnt], ..records }, columns, dialect)?;
                    rows.rejection = rows.rejection.or(Some(rejection).filter(|_| rows.count == learnt));
                    return Ok(rows);
                }
                Arc::make_mut(&mut columns).learn(unique.value())?;
            }
        }
        let mut rows = Self::under(columns, dialect, rows.text);
        rows.fill(records).ok();
        Ok(rows)
    }

    fn rejection_of(record: Value, dialect: Dialect) -> io::Result<Option<Reason>> {
        let mut columns = Columns::new(&[]);
        columns.learn(record)?;
        let mut alone = Self::under(Arc::new(columns), dialect, Vec::new());
        alone.push_unique(record).ok();
        Ok(alone.rejection)
    }

    fn under(columns: Arc<Columns>, dialect: Dialect, mut text: Vec<u8>) -> Self {
        let is_used = vec![false; columns.len()];
        text.clear();
        Self {
            text,
            count: 0,
            columns,
            is_used,
            counts: CellCounts::default(),
            blank: 0,
            rejection: None,
            dialect,
            cells: Vec::new(),
            plain_row: None,
        }
    }

    fn fill(&mut self, records: Records) -> Result<(), Unknown> {
        let (leading, mut previous) = (self.columns.leading_count(), &[][..]);
        for (record, cursor) in records.iter().zip(TokenIndex::default().cursors(records, self.dialect.delimiter)) {
            let repeated = self.repeated_cells(record.bytes(), replace(&mut previous, record.bytes()), leading);
            if self.push(cursor, repeated, false).is_err() {
                let unique = Buffer::of(without_duplicate_keys(record));
                self.push_unique(unique.value())?;
                self.counts.duplicate_keys +=
                    u64::from(self.rejection.is_none() && unique.len() < record.bytes().len());
            }
            if self.rejection.is_some() || self.text.len() >= MAX_TEXT {
                break;
            }
        }
        Ok(())
    }

    /// How many of the first cells of the last row, which was of `previous`, are those of `record` too, with more to
    /// follow. After an unroll, the fields of a parent come again and again.
    #[inline(always)]
    fn repeated_cells(&self, record: &[u8], previous: &[u8], leading: usize) -> usize {
        let shared = &record[..if self.plain_row.is_some() { shared_length(record, previous) } else { 0 }];
        let repeats = |&(position, (column, cell)): &(usize, &(usize, Cell))| {
            position == *column && shared.get(cell.value_end) == Some(&b',')
        };
        self.cells.iter().take(leading).enumerate().take_while(repeats).count()
    }

    /// For a record without duplicate keys.
    fn push_unique(&mut self, record: Value) -> Result<(), Unknown> {
        let pushed = self.push(TokenIndex::default().cursor(record, self.dialect.delimiter), 0, true);
        self.plain_row = None;
        match pushed {
            Ok(()) => {}
            Err(Misfit::Unknown) => return Err(Unknown),
            Err(Misfit::TwoValues(reason)) => self.rejection = Some(reason),
        }
        Ok(())
    }

    /// Copies the first `repeated` cells from the last row. Adds nothing if it fails.
    #[inline(always)]
    fn push(&mut self, mut record: Cursor, repeated: usize, is_unique: bool) -> Result<(), Misfit> {
        let Self { text, columns, cells, is_used, dialect, .. } = self;
        let (start, dialect, mut counts) = (text.len(), *dialect, CellCounts::default());
        // Most records have their cells in order, so they are written in place, each with a delimiter behind it.
        let (mut next, mut are_in_order) = (repeated, true);
        let record_start = record.offset();
        cells.truncate(repeated);
        if let Some((row, (_, last))) = self.plain_row.take().zip(cells.last()) {
            text.extend_from_within(row..row + last.text.end);
            text.push(dialect.delimiter);
            record = record.at(record_start + last.value_end + 1);
        }
        let found = columns.each_cell_after(
            repeated,
            record,
            is_unique,
            #[inline(always)]
            |column, cursor| {
                if column != next {
                    are_in_order &= column > next;
                    text.resize(text.len() + column.saturating_sub(next), dialect.delimiter);
                }
                let cell = text.len() - start;
                dialect.write_value(cursor, text, &mut counts);
                cells
                    .push((column, Cell { text: cell..text.len() - start, value_end: cursor.offset() - record_start }));
                text.push(dialect.delimiter);
                (next, is_used[column]) = (next.max(column + 1), true);
            },
        );
        if found.is_err() {
            text.truncate(start);
            return Err(Misfit::Unknown);
        }
        if !are_in_order {
            let unordered = text.split_off(start);
            columns.sort(cells).map_err(Misfit::TwoValues)?;
            let cells = cells.iter().map(|(column, cell)| (*column, &unordered[cell.text.clone()]));
            next = write_cells(cells, dialect.delimiter, text);
        }
        self.blank += u64::from(end_row(start, columns.len() - next, dialect.delimiter, text));
        self.plain_row = (are_in_order && counts == CellCounts::default()).then_some(start);
        self.counts.add(counts);
        self.count += 1;
        Ok(())
    }
}

/// Appends cells that are in the order of their columns, each with a delimiter behind it. Returns the next column.
fn write_cells<'a>(cells: impl Iterator<Item = (usize, &'a [u8])>, delimiter: u8, text: &mut Vec<u8>) -> usize {
    cells.fold(0, |next, (column, cell)| {
        text.resize(text.len() + column - next, delimiter);
        text.extend_from_slice(cell);
        text.push(delimiter);
        column + 1
    })
}

/// Adds `missing` empty cells to the row at `start`, and a newline. Says whether the line is blank.
#[inline(always)]
fn end_row(start: usize, missing: usize, delimiter: u8, text: &mut Vec<u8>) -> bool {
    if missing > 0 {
        text.resize(text.len() + missing, delimiter);
    }
    match text[start..].last_mut() {
        Some(last) => *last = b'\n',
        None => text.push(b'\n'),
    }
    text.len() == start + 1
}

/// Where the cells of some rows belong among the table's final columns.
#[derive(Clone, PartialEq)]
pub struct Layout {
    /// The first this many are where they belong.
    in_place: usize,
    moved: Vec<usize>,
}

impl Layout {
    pub fn in_place(width: usize) -> Self {
        Self { in_place: width, moved: Vec::new() }
    }

    pub fn new(columns: &[usize]) -> Self {
        let in_place = columns.iter().enumerate().take_while(|&(position, &column)| position == column).count();
        Self { in_place, moved: columns[in_place..].to_vec() }
    }

    /// Takes the first of `rows`, a bounded amount, and gives them `width` cells each. A blank one becomes `blank`.
    pub fn rewrite(&self, rows: &mut &[u8], width: usize, delimiter: u8, blank: &[u8]) -> Vec<u8> {
        let (mut text, mut cells) = (Vec::with_capacity(rows.len()), Vec::new());
        while !rows.is_empty() && text.len() < 4 * MAX_TEXT {
            let start = text.len();
            // Cells that are in place need not be told apart.
            let stop = if self.moved.is_empty() { b'\n' } else { delimiter };
            cells.clear();
            for position in 0.. {
                let (cell, is_last) = take_until(rows, stop);
                cells.push((
                    usize::checked_sub(position, self.in_place)
                        .and_then(|at| self.moved.get(at).copied())
                        .unwrap_or(position),
                    cell,
                ));
                if is_last {
                    break;
                }
            }
            cells.sort_unstable_by_key(|&(column, _)| column);
            let next = write_cells(cells.iter().copied(), delimiter, &mut text).max(self.in_place);
            if end_row(start, width.saturating_sub(next), delimiter, &mut text) {
                text.splice(start..start, blank.iter().copied());
            }
        }
        text
    }
}

/// Takes the text up to `stop` or a newline that is outside quotes, and says whether it was a newline.
fn take_until<'a>(rows: &mut &'a [u8], stop: u8) -> (&'a [u8], bool) {
    let (text, mut is_quoted) = (*rows, false);
    let end = memchr::memchr3_iter(b'"', b'\n', stop, text).find(|&at| {
        is_quoted ^= text[at] == b'"';
        !is_quoted && text[at] != b'"'
    });
    let end = end.expect("a row ends in a newline");
    *rows = &text[end + 1..];
    (&text[..end], text[end] == b'\n')
}
