//! A row group, encoded under the types that were known then. Nothing of its records is lost, so it can be given later ones.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::arrow::ArrowSchemaConverter;
use parquet::column::reader::ColumnReaderImpl;
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{ByteArrayType, DataType, Int64Type};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;
use unspool_sdk::Kind;

use super::chunk::Chunk;
use super::pages::PageBuffers;
use super::spool::Spool;
use crate::shape::Field;
use crate::table::{Leaf, LeafType, Schema, Shreds, arrow};

/// A schema, and the same in Parquet's terms.
pub struct FileSchema {
    pub table: Schema,
    pub parquet: SchemaDescriptor,
}

impl FileSchema {
    pub fn new(table: Schema) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            parquet: ArrowSchemaConverter::new().convert(&arrow::schema(&table, arrow::TextLayout::Offsets))?,
            table,
        }))
    }
}

/// Its pages are kept apart from it.
pub struct RowGroup {
    schema: Arc<FileSchema>,
    rows: usize,
    /// One for each leaf of the schema.
    chunks: Vec<Chunk>,
    /// Where the shredded records are in the spool, less the integers and strings that the pages have.
    remainder: Range<u64>,
}

impl RowGroup {
    /// Leaves the pages in `buffers`, and spoils the `records`.
    pub fn encode(
        records: &mut Field<Shreds>,
        schema: Arc<FileSchema>,
        spool: &Spool,
        buffers: &mut PageBuffers,
    ) -> io::Result<Self> {
        let mut chunks = Vec::new();
        buffers.written.clear();
        for (leaf, column) in schema.table.leaves.iter().zip(schema.parquet.columns()) {
            chunks.push(Chunk::write(records, leaf, column.clone(), buffers)?);
            match (leaf.kind, shreds_at(records, leaf)) {
                (LeafType::Int, Some(shreds)) => shreds.integers.clear(),
                (LeafType::Text, Some(shreds)) => shreds.strings.clear(),
                _ => {}
            }
        }
        let remainder = spool.append(&postcard::to_stdvec(records).map_err(io::Error::other)?)?;
        Ok(Self { schema, rows: records.count(Kind::Object) as usize, chunks, remainder })
    }

    pub fn schema(&self) -> &Arc<FileSchema> {
        &self.schema
    }

    /// Gives it a later schema. A chunk stays as it is if that still has its leaf, and the others are encoded now.
    pub fn retype(self, pages: Bytes, last: &Arc<FileSchema>, spool: &Spool) -> io::Result<(Self, Bytes)> {
        if Arc::ptr_eq(&self.schema, last) {
            return Ok((self, pages));
        }
        let rows = self.rows;
        let mut old: HashMap<_, _> = self.schema.table.leaves.iter().zip(self.chunks).collect();
        let kept = Vec::from_iter(last.table.leaves.iter().map(|leaf| old.remove(leaf)));
        let mut records = postcard::from_bytes(&spool.read(&self.remainder)?).map_err(io::Error::other)?;
        for (leaf, Chunk { metadata, .. }) in old {
            match (leaf.kind, shreds_at(&mut records, leaf)) {
                (LeafType::Int, Some(shreds)) => shreds.restore_integers(read::<Int64Type>(&metadata, &pages, rows)?),
                (LeafType::Text, Some(shreds)) => {
                    let texts = read::<ByteArrayType>(&metadata, &pages, rows)?;
                    texts.iter().for_each(|text| shreds.strings.push(text.data()));
                }
                _ => {}
            }
        }
        let (mut buffers, mut chunks) = (PageBuffers::default(), Vec::new());
        buffers.written = pages.into();
        for ((leaf, column), kept) in last.table.leaves.iter().zip(last.parquet.columns()).zip(kept) {
            chunks.push(kept.map_or_else(|| Chunk::write(&records, leaf, column.clone(), &mut buffers), Ok)?);
        }
        Ok((Self { schema: last.clone(), rows, chunks, remainder: self.remainder }, buffers.written.into()))
    }

    pub fn lone_surrogates(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.lone_surrogates).sum()
    }

    pub fn write(&self, pages: &Bytes, file: &mut SerializedFileWriter<impl Write + Send>) -> io::Result<()> {
        let mut group = file.next_row_group()?;
        for Chunk { metadata, .. } in &self.chunks {
            let closed = ColumnCloseResult {
                bytes_written: metadata.compressed_size() as u64,
                rows_written: self.rows as u64,
                metadata: metadata.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            group.append_column(pages, closed)?;
        }
        Ok(group.close().map(drop)?)
    }
}

fn shreds_at<'a>(records: &'a mut Field<Shreds>, leaf: &Leaf) -> Option<&'a mut Shreds> {
    leaf.path.iter().try_fold(records, |field, step| step.follow_mut(field)).map(|field| &mut field.detail)
}

/// The values of a chunk, other than null.
fn read<T: DataType>(chunk: &ColumnChunkMetaData, pages: &Bytes, rows: usize) -> io::Result<Vec<T::T>> {
    let pages = SerializedPageReader::new(Arc::new(pages.clone()), chunk, rows, None)?;
    let (mut reader, mut values) = (ColumnReaderImpl::<T>::new(chunk.column_descr_ptr(), Box::new(pages)), Vec::new());
    reader.read_records(rows, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut values)?;
    Ok(values)
}
