//! Shredded records as Arrow arrays.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Decimal128Array, Float64Array, Int64Array, ListArray, RecordBatch, StringArray, StructArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Fields};
use unspool_sdk::Kind;

use super::numbers::MAX_DECIMAL_DIGITS;
use super::shreds::Shreds;
use super::types::{ColumnType, LeafType, Schema};
use super::values::Values;
use crate::shape::Field;

pub fn schema(schema: &Schema) -> arrow_schema::Schema {
    arrow_schema::Schema::new(fields(&schema.columns))
}

fn fields(members: &[(String, ColumnType)]) -> Fields {
    members.iter().map(|(name, kind)| field(name, kind)).collect()
}

fn field(name: &str, kind: &ColumnType) -> arrow_schema::Field {
    arrow_schema::Field::new(name, data_type(kind), true)
}

fn data_type(kind: &ColumnType) -> DataType {
    match kind {
        ColumnType::Leaf(LeafType::Bool) => DataType::Boolean,
        ColumnType::Leaf(LeafType::Int) => DataType::Int64,
        ColumnType::Leaf(LeafType::Double) => DataType::Float64,
        ColumnType::Leaf(LeafType::Decimal { scale }) => DataType::Decimal128(MAX_DECIMAL_DIGITS as u8, *scale),
        ColumnType::Leaf(LeafType::Text | LeafType::Json) => DataType::Utf8,
        ColumnType::List(items) => DataType::List(field("element", items).into()),
        ColumnType::Struct(members) => DataType::Struct(fields(members)),
    }
}

/// `schema` must have seen the `records`, and may have seen others.
#[cfg_attr(not(test), expect(dead_code, reason = "no front end takes Arrow yet"))]
pub fn record_batch(records: &Field<Shreds>, schema: &Schema) -> RecordBatch {
    let rows = vec![true; records.count(Kind::Object) as usize];
    let arrays = match &schema.columns[..] {
        [(_, kind)] if schema.is_keyless => vec![array(Some(records), kind, &rows)],
        columns => member_arrays(records, columns, &rows),
    };
    RecordBatch::try_new(self::schema(schema).into(), arrays).expect("the arrays were made under the schema")
}

/// `is_object` says which slots have one of the `objects`.
fn member_arrays(objects: &Field<Shreds>, members: &[(String, ColumnType)], is_object: &[bool]) -> Vec<ArrayRef> {
    members.iter().map(|(name, kind)| array(objects.members.get(name), kind, is_object)).collect()
}

/// `is_tagged` says which slots have one of the tags of `field`. The others lie in a null struct.
fn array(field: Option<&Field<Shreds>>, kind: &ColumnType, is_tagged: &[bool]) -> ArrayRef {
    let Some(field) = field else { return arrow_array::new_null_array(&data_type(kind), is_tagged.len()) };
    let presence = field.detail.presence().flat_map(|(is_present, count)| repeat_n(is_present, count));
    let is_valid = Vec::from_iter(spread(presence, is_tagged).map(|is_present| is_present == Some(true)));
    let nulls = Some(NullBuffer::from(&is_valid[..]));
    match kind {
        ColumnType::Struct(members) => {
            Arc::new(StructArray::new(fields(members), member_arrays(field, members, &is_valid), nulls))
        }
        ColumnType::List(items) => {
            let lengths = spread(&field.detail.lengths, &is_valid).map(|len| len.map_or(0, |&len| len as usize));
            let offsets = OffsetBuffer::<i32>::from_lengths(lengths);
            let values = array(field.items.as_deref(), items, &vec![true; offsets[is_valid.len()] as usize]);
            Arc::new(ListArray::new(self::field("element", items).into(), offsets, values, nulls))
        }
        ColumnType::Leaf(leaf) => match Values::of(field, *leaf) {
            Values::Bool(truths) => Arc::new(BooleanArray::from_iter(spread(truths, &is_valid))),
            Values::Int(numbers) => Arc::new(Int64Array::from_iter(spread(numbers.iter().copied(), &is_valid))),
            Values::Double(numbers) => Arc::new(Float64Array::from_iter(spread(numbers, &is_valid))),
            Values::Decimal(numbers) => {
                Arc::new(Decimal128Array::from_iter(spread(numbers, &is_valid)).with_data_type(data_type(kind)))
            }
            Values::Text(texts) => {
                let texts = texts.iter().map(|text| simdutf8::basic::from_utf8(text).expect("records are UTF-8"));
                Arc::new(StringArray::from_iter(spread(texts, &is_valid)))
            }
        },
    }
}

/// One of `values` for each slot that is filled.
fn spread<T>(values: impl IntoIterator<Item = T>, is_filled: &[bool]) -> impl Iterator<Item = Option<T>> {
    let mut values = values.into_iter();
    is_filled.iter().map(move |&is_filled| if is_filled { values.next() } else { None })
}
