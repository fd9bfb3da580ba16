//! Records as lines of CSV or TSV, under the columns known so far.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use unspool_sdk::scan::{Cursor, TokenIndex};
use unspool_sdk::{Buffer, Records, Value};

use super::cells::{CellCounts, Dialect};
use super::columns::{Columns, Unknown};
use super::duplicates::without_duplicate_keys;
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
    /// Those of the row at hand: each one's column, and its place in `text`.
    cells: Vec<(usize, Range<usize>)>,
}

enum Misfit {
    Unknown,
    TwoValues(Reason),
}

impl Rows {
    /// Makes rows of the first records, and adds to `columns` those that they need.
    pub fn of(records: Records, mut columns: Arc<Columns>, dialect: Dialect) -> io::Result<Self> {
        let mut rows = Self::under(columns.clone(), dialect, records.data.len().min(MAX_TEXT));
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
        let mut rows = Self::under(columns, dialect, records.data.len().min(MAX_TEXT));
        rows.fill(records).ok();
        Ok(rows)
    }

    fn rejection_of(record: Value, dialect: Dialect) -> io::Result<Option<Reason>> {
        let mut columns = Columns::new(&[]);
        columns.learn(record)?;
        let mut alone = Self::under(Arc::new(columns), dialect, 0);
        alone.push_unique(record).ok();
        Ok(alone.rejection)
    }

    fn under(columns: Arc<Columns>, dialect: Dialect, capacity: usize) -> Self {
        let (text, is_used) = (Vec::with_capacity(capacity + 64), vec![false; columns.len()]);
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
        }
    }

    fn fill(&mut self, records: Records) -> Result<(), Unknown> {
        for (number, cursor) in TokenIndex::default().cursors(records, self.dialect.delimiter).enumerate() {
            if self.push(cursor, false).is_err() {
                let record = records.get(number);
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

    /// For a record without duplicate keys.
    fn push_unique(&mut self, record: Value) -> Result<(), Unknown> {
        match self.push(TokenIndex::default().cursor(record, self.dialect.delimiter), true) {
            Ok(()) => {}
            Err(Misfit::Unknown) => return Err(Unknown),
            Err(Misfit::TwoValues(reason)) => self.rejection = Some(reason),
        }
        Ok(())
    }

    /// Adds nothing if it fails.
    #[inline(always)]
    fn push(&mut self, record: Cursor, is_unique: bool) -> Result<(), Misfit> {
        let Self { text, columns, cells, is_used, dialect, .. } = self;
        let (start, dialect, mut counts) = (text.len(), *dialect, CellCounts::default());
        // Most records have their cells in order, so they are written in place, each with a delimiter behind it.
        let (mut next, mut are_in_order) = (0, true);
        cells.clear();
        let found = columns.each_cell(
            record,
            is_unique,
            #[inline(always)]
            |column, cursor| {
                if column != next {
                    are_in_order &= column > next;
                    text.resize(text.len() + column.saturating_sub(next), dialect.delimiter);
                }
                let cell = text.len();
                dialect.write_value(cursor, text, &mut counts);
                cells.push((column, cell..text.len()));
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
            let cells = cells.iter().map(|(column, cell)| (*column, &unordered[cell.start - start..cell.end - start]));
            next = write_cells(cells, dialect.delimiter, text);
        }
        self.blank += u64::from(end_row(start, columns.len() - next, dialect.delimiter, text));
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
