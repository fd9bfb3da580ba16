//! Shredded records as Arrow arrays.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow_array::builder::make_view;
use arrow_array::{
    ArrayRef, BooleanArray, Decimal128Array, Float64Array, Int64Array, ListArray, RecordBatch, StringArray,
    StringViewArray, StructArray,
};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Fields};
use unspool_sdk::Kind;

use super::numbers::MAX_DECIMAL_DIGITS;
use super::shreds::Shreds;
use super::types::{ColumnType, LeafType, Schema};
use super::values::Values;
use crate::shape::Field;

/// How text is laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum TextLayout {
    /// Arrow's `string`, which every library takes.
    Offsets,
    /// Its `string_view`, in which the rows that repeat a text share its bytes.
    Views,
}

pub fn schema(schema: &Schema, layout: TextLayout) -> arrow_schema::Schema {
    arrow_schema::Schema::new(fields(&schema.columns, layout))
}

fn fields(members: &[(String, ColumnType)], layout: TextLayout) -> Fields {
    members.iter().map(|(name, kind)| field(name, kind, layout)).collect()
}

fn field(name: &str, kind: &ColumnType, layout: TextLayout) -> arrow_schema::Field {
    arrow_schema::Field::new(name, data_type(kind, layout), true)
}

fn data_type(kind: &ColumnType, layout: TextLayout) -> DataType {
    match kind {
        ColumnType::Leaf(LeafType::Bool) => DataType::Boolean,
        ColumnType::Leaf(LeafType::Int) => DataType::Int64,
        ColumnType::Leaf(LeafType::Double) => DataType::Float64,
        ColumnType::Leaf(LeafType::Decimal { scale }) => DataType::Decimal128(MAX_DECIMAL_DIGITS as u8, *scale),
        ColumnType::Leaf(LeafType::Text | LeafType::Json) if layout == TextLayout::Views => DataType::Utf8View,
        ColumnType::Leaf(LeafType::Text | LeafType::Json) => DataType::Utf8,
        ColumnType::List(items) => DataType::List(field("element", items, layout).into()),
        ColumnType::Struct(members) => DataType::Struct(fields(members, layout)),
    }
}

/// `schema` must have seen the `records`, and may have seen others.
pub fn record_batch(records: &Field<Shreds>, schema: &Schema, layout: TextLayout) -> RecordBatch {
    let rows = BooleanBuffer::new_set(records.count(Kind::Object) as usize);
    let arrays = match &schema.columns[..] {
        [(_, kind)] if schema.is_keyless => vec![array(Some(records), kind, &rows, layout)],
        columns => member_arrays(records, columns, &rows, layout),
    };
    RecordBatch::try_new(self::schema(schema, layout).into(), arrays).expect("the arrays were made under the schema")
}

/// `is_object` says which slots have one of the `objects`.
fn member_arrays(
    objects: &Field<Shreds>,
    members: &[(String, ColumnType)],
    is_object: &BooleanBuffer,
    layout: TextLayout,
) -> Vec<ArrayRef> {
    members.iter().map(|(name, kind)| array(objects.members.get(name), kind, is_object, layout)).collect()
}

/// `is_tagged` says which slots have one of the tags of `field`. The others lie in a null struct.
fn array(field: Option<&Field<Shreds>>, kind: &ColumnType, is_tagged: &BooleanBuffer, layout: TextLayout) -> ArrayRef {
    let Some(field) = field else { return arrow_array::new_null_array(&data_type(kind, layout), is_tagged.len()) };
    let is_valid = validity(&field.detail, is_tagged);
    let nulls = Some(NullBuffer::new(is_valid.clone())).filter(|nulls| nulls.null_count() > 0);
    match kind {
        ColumnType::Struct(members) => {
            Arc::new(StructArray::new(fields(members, layout), member_arrays(field, members, &is_valid, layout), nulls))
        }
        ColumnType::List(items) => {
            let lengths = spread(field.detail.lengths.clone(), &is_valid);
            let offsets = OffsetBuffer::<i32>::from_lengths(lengths.into_iter().map(|len| len as usize));
            let values =
                array(field.items.as_deref(), items, &BooleanBuffer::new_set(offsets[is_valid.len()] as usize), layout);
            Arc::new(ListArray::new(self::field("element", items, layout).into(), offsets, values, nulls))
        }
        ColumnType::Leaf(leaf) => match Values::of(field, *leaf) {
            Values::Bool(truths) => Arc::new(BooleanArray::new(spread(truths, &is_valid).into(), nulls)),
            Values::Int(numbers) => Arc::new(Int64Array::new(spread(numbers.into_owned(), &is_valid).into(), nulls)),
            Values::Double(numbers) => Arc::new(Float64Array::new(spread(numbers, &is_valid).into(), nulls)),
            Values::Decimal(numbers) => Arc::new(
                Decimal128Array::new(spread(numbers, &is_valid).into(), nulls).with_data_type(data_type(kind, layout)),
            ),
            Values::Text(texts) if layout == TextLayout::Views => {
                let (mut bytes, mut views) =
                    (Vec::with_capacity(texts.memory().used), Vec::with_capacity(is_valid.len()));
                for (text, count) in texts.runs() {
                    views.extend(repeat_n(make_view(text, 0, bytes.len() as u32), count));
                    bytes.extend_from_slice(text);
                }
                Arc::new(StringViewArray::new(spread(views, &is_valid).into(), vec![bytes.into()], nulls))
            }
            Values::Text(texts) => {
                let mut bytes = Vec::with_capacity(texts.runs().map(|(text, count)| text.len() * count).sum());
                let mut lengths = Vec::with_capacity(is_valid.len());
                for (text, count) in texts.runs() {
                    (0..count).for_each(|_| bytes.extend_from_slice(text));
                    lengths.extend(repeat_n(text.len(), count));
                }
                Arc::new(StringArray::new(OffsetBuffer::from_lengths(spread(lengths, &is_valid)), bytes.into(), nulls))
            }
        },
    }
}

/// Which slots have a value other than null.
fn validity(shreds: &Shreds, is_tagged: &BooleanBuffer) -> BooleanBuffer {
    let (mut is_valid, mut runs, mut run) = (BooleanBufferBuilder::new(is_tagged.len()), shreds.presence(), (false, 0));
    for (start, end) in is_tagged.set_slices() {
        is_valid.append_n(start - is_valid.len(), false);
        while is_valid.len() < end {
            if run.1 == 0 {
                run = runs.next().expect("absent ones never end");
            }
            let count = run.1.min(end - is_valid.len());
            is_valid.append_n(count, run.0);
            run.1 -= count;
        }
    }
    is_valid.resize(is_tagged.len());
    is_valid.finish()
}

/// One of `values` in each slot that is filled, and zero in the others.
fn spread<T: Copy + Default>(values: Vec<T>, is_filled: &BooleanBuffer) -> Vec<T> {
    if values.len() == is_filled.len() {
        return values;
    }
    let mut slots = vec![T::default(); is_filled.len()];
    is_filled.set_indices().zip(values).for_each(|(slot, value)| slots[slot] = value);
    slots
}
