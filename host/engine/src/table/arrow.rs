//! Records as Arrow arrays, under a [`Schema`] that was made from them.

use std::mem::{replace, take};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Decimal128Array, Float64Array, Int64Array, ListArray, StringArray, StructArray,
};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::{Field, Fields};
use unspool_sdk::Kind;
use unspool_sdk::scan::Cursor;

use super::cells::CellCounts;
use super::numbers::Decimal;
use super::types::{ColumnType, Schema};
use crate::shape::{Members, VALUE_COLUMN};
use crate::spelling::parsed;

/// Takes records without duplicate keys, and gives them as arrays, again and again.
pub struct BatchBuilder {
    columns: Members<Column>,
    is_keyless: bool,
    rows: usize,
    pub counts: CellCounts,
}

/// Nulls are added only when a later value or the end needs them, so a record costs nothing in the columns that it lacks.
struct Column {
    values: Values,
    nulls: NullBufferBuilder,
    len: usize,
}

enum Values {
    Bool(Vec<bool>),
    Int(Vec<i64>),
    Double(Vec<f64>),
    Decimal { scaled: Vec<i128>, precision: u8, scale: i8 },
    Text { ends: Vec<i32>, bytes: Vec<u8>, is_json: bool },
    List { ends: Vec<i32>, items: Box<Column> },
    Struct(Members<Column>),
}

impl BatchBuilder {
    pub fn new(schema: &Schema) -> Self {
        Self {
            columns: columns(&schema.columns),
            is_keyless: schema.is_keyless,
            rows: 0,
            counts: CellCounts::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn push(&mut self, mut record: Cursor) {
        let cursor = &mut record;
        if cursor.kind() == Kind::Object && !self.is_keyless {
            push_members(&mut self.columns, self.rows, cursor, &mut self.counts);
        } else {
            let position = self.columns.position(VALUE_COLUMN).expect("the schema was made from this record");
            self.columns[position].push(self.rows, cursor, &mut self.counts);
        }
        self.rows += 1;
    }

    /// The columns of the records since the last call.
    pub fn finish(&mut self) -> (Fields, Vec<ArrayRef>) {
        finish_members(&mut self.columns, take(&mut self.rows))
    }
}

fn columns(types: &[(String, ColumnType)]) -> Members<Column> {
    let mut columns = Members::default();
    types.iter().for_each(|(name, kind)| _ = columns.add(name, Column::new(kind)));
    columns
}

fn push_members(columns: &mut Members<Column>, row: usize, cursor: &mut Cursor, counts: &mut CellCounts) {
    let (mut guess, mut goes_on) = (0, cursor.enter());
    while goes_on {
        let position = columns.pass_key(cursor, guess).expect("the schema was made from this record");
        columns[position].push(row, cursor, counts);
        (guess, goes_on) = (position + 1, cursor.has_next());
    }
}

fn push_items(items: &mut Column, cursor: &mut Cursor, counts: &mut CellCounts) {
    let mut goes_on = cursor.enter();
    while goes_on {
        items.push(items.len, cursor, counts);
        goes_on = cursor.has_next();
    }
}

fn finish_members(columns: &mut Members<Column>, rows: usize) -> (Fields, Vec<ArrayRef>) {
    let (fields, arrays): (Vec<_>, _) = (columns.iter_mut())
        .map(|(name, column)| {
            let array = column.finish(rows);
            (Field::new(name, array.data_type().clone(), true), array)
        })
        .unzip();
    (fields.into(), arrays)
}

impl Column {
    fn new(kind: &ColumnType) -> Self {
        let values = match *kind {
            ColumnType::Bool => Values::Bool(Vec::new()),
            ColumnType::Int => Values::Int(Vec::new()),
            ColumnType::Double => Values::Double(Vec::new()),
            ColumnType::Decimal { precision, scale } => Values::Decimal { scaled: Vec::new(), precision, scale },
            ColumnType::Text | ColumnType::Json => {
                Values::Text { ends: vec![0], bytes: Vec::new(), is_json: matches!(kind, ColumnType::Json) }
            }
            ColumnType::List(ref items) => Values::List { ends: vec![0], items: Box::new(Self::new(items)) },
            ColumnType::Struct(ref members) => Values::Struct(columns(members)),
        };
        Self { values, nulls: NullBufferBuilder::new(0), len: 0 }
    }

    #[inline(always)]
    fn push(&mut self, row: usize, cursor: &mut Cursor, counts: &mut CellCounts) {
        if cursor.kind() == Kind::Null {
            cursor.scalar();
            return self.add_nulls_until(row + 1);
        }
        if self.len < row {
            self.add_nulls_until(row);
        }
        self.len += 1;
        self.nulls.append_non_null();
        match &mut self.values {
            Values::Text { ends, bytes, is_json: false } => {
                match cursor.string() {
                    (string, true) => string.append_to(1..string.bytes().len() - 1, bytes),
                    (string, false) => counts.decode(string, |text, _| bytes.extend_from_slice(text)),
                }
                ends.push(bytes.len() as i32);
            }
            Values::Text { ends, bytes, is_json: true } => {
                bytes.extend_from_slice(cursor.value().bytes());
                ends.push(bytes.len() as i32);
            }
            Values::Int(numbers) => numbers.push(whole(cursor.scalar().bytes())),
            Values::Double(numbers) => numbers.push(parsed(cursor.scalar().bytes()).expect("it is a number")),
            Values::Decimal { scaled, scale, .. } => scaled.push(scaled_by(cursor.scalar().bytes(), *scale)),
            Values::Bool(truths) => truths.push(cursor.scalar().bytes()[0] == b't'),
            Values::List { ends, items } => {
                push_items(items, cursor, counts);
                ends.push(items.len as i32);
            }
            Values::Struct(members) => push_members(members, row, cursor, counts),
        }
    }

    #[inline(never)]
    fn add_nulls_until(&mut self, len: usize) {
        if len == self.len {
            return;
        }
        self.nulls.append_n_nulls(len - replace(&mut self.len, len));
        match &mut self.values {
            Values::Bool(truths) => truths.resize(len, false),
            Values::Int(numbers) => numbers.resize(len, 0),
            Values::Double(numbers) => numbers.resize(len, 0.0),
            Values::Decimal { scaled, .. } => scaled.resize(len, 0),
            Values::Text { ends, .. } | Values::List { ends, .. } => ends.resize(len + 1, ends[ends.len() - 1]),
            Values::Struct(_) => {}
        }
    }

    fn finish(&mut self, rows: usize) -> ArrayRef {
        self.add_nulls_until(rows);
        self.len = 0;
        let nulls = self.nulls.finish();
        let offsets = |ends: &mut Vec<i32>| {
            let offsets = OffsetBuffer::new(renew(ends).into());
            ends.push(0);
            offsets
        };
        match &mut self.values {
            Values::Bool(truths) => Arc::new(BooleanArray::new(renew(truths).into(), nulls)),
            Values::Int(numbers) => Arc::new(Int64Array::new(renew(numbers).into(), nulls)),
            Values::Double(numbers) => Arc::new(Float64Array::new(renew(numbers).into(), nulls)),
            Values::Decimal { scaled, precision, scale } => {
                let array =
                    Decimal128Array::new(renew(scaled).into(), nulls).with_precision_and_scale(*precision, *scale);
                Arc::new(array.expect("the schema keeps to the limits of a decimal"))
            }
            Values::Text { ends, bytes, .. } => Arc::new(StringArray::new(offsets(ends), renew(bytes).into(), nulls)),
            Values::List { ends, items } => {
                let items = items.finish(items.len);
                let field = Field::new("element", items.data_type().clone(), true);
                Arc::new(ListArray::new(field.into(), offsets(ends), items, nulls))
            }
            Values::Struct(members) => {
                let (fields, arrays) = finish_members(members, rows);
                Arc::new(StructArray::new(fields, arrays, nulls))
            }
        }
    }
}

/// Takes the values, and leaves room for a few more than that.
fn renew<T>(values: &mut Vec<T>) -> Vec<T> {
    let room = Vec::with_capacity(values.len() + values.len() / 8);
    replace(values, room)
}

#[inline(always)]
fn whole(text: &[u8]) -> i64 {
    let plain =
        || text.iter().try_fold(0, |number, &byte| byte.is_ascii_digit().then(|| number * 10 + i64::from(byte - b'0')));
    (text.len() <= 18).then(plain).flatten().unwrap_or_else(|| scaled_by(text, 0) as i64)
}

fn scaled_by(text: &[u8], scale: i8) -> i128 {
    Decimal::parse(text).scaled(scale.into()).expect("the schema was made from this number")
}
