//! Parquet, in two passes, since a column's type depends on its last value too.
//!
//! As records come, workers learn their shape and put them in a temporary file. At the end, row groups are made from that.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use unspool_sdk::scan::TokenIndex;
use unspool_sdk::{Buffer, Records, Value, json};

use super::format::{FormatSink, SpoolFolder, Target, absent_columns};
use super::in_order::in_order;
use super::settings::OutputPlan;
use crate::reason::Reason;
use crate::sink::{Block, Encoder, RecordSink};
use crate::table::{
    BatchBuilder, CellCounts, Columns, MAX_COLUMNS, Schema, TableShape, table_shape, without_duplicate_keys,
};

/// The JSON that makes one row group. A wide table has larger ones, since each adds to the footer for every column.
const ROW_GROUP_BYTES: u64 = 16 << 20;
const ROW_GROUP_BYTES_PER_COLUMN: u64 = 16 << 10;

/// The most cells that are held as arrays, where a null takes room too.
const BATCH_CELLS: usize = 1 << 20;

/// Small enough to be compressed while it is in a core's own cache.
const PAGE_BYTES: usize = 128 << 10;

/// A column with more distinct values than fit in this is written plainly.
const DICTIONARY_BYTES: usize = 32 << 10;

/// Each column's dictionary takes tens of kilobytes on every thread, even when it is empty.
const MAX_DICTIONARIES: usize = 500;

pub struct ParquetSink {
    encoder: Arc<Spooler>,
    file: File,
    threads: NonZeroUsize,
    shape: TableShape,
    /// Where the records are in the spool, in order.
    parts: Vec<Range<u64>>,
    counts: CellCounts,
}

struct Spooler {
    spool: File,
    folder: SpoolFolder,
    len: AtomicU64,
    chosen: Option<Columns>,
}

struct Spooled {
    part: Range<u64>,
    shape: TableShape,
    counts: CellCounts,
}

impl ParquetSink {
    pub fn new(plan: &OutputPlan, Target { file, spool: folder, threads, .. }: Target) -> io::Result<Self> {
        let (mut shape, chosen) = (table_shape(), Some(Columns::new(&plan.columns)).filter(Columns::are_chosen));
        plan.columns.iter().for_each(|name| shape.declare(name));
        let encoder = Arc::new(Spooler { spool: folder.create()?, folder, len: 0.into(), chosen });
        Ok(Self { encoder, file, threads, shape, parts: Vec::new(), counts: CellCounts::default() })
    }
}

impl Encoder for Spooler {
    fn encode(&self, records: Records) -> io::Result<Block> {
        let (mut shape, mut counts, mut changed) = (table_shape(), CellCounts::default(), Buffer::default());
        if self.chosen.is_none() {
            shape.add_rows(records);
        }
        let (mut text, mut count, mut rejection) = (records.data, records.len(), None);
        if self.chosen.is_some() || shape.has_duplicate_keys() {
            let (mut row, mut ends) = (Buffer::default(), Vec::new());
            for record in records.iter() {
                if let Err(reason) = self.make_row(record, &mut row, &mut counts) {
                    rejection = Some(reason);
                    break;
                }
                changed.append(&row);
                changed.push(b'\n');
                ends.push(changed.len() as u32);
            }
            (text, count, shape) = (changed.bytes(), ends.len(), table_shape());
            shape.add_rows(Records { data: text, ends: &ends });
        }
        let start = self.len.fetch_add(text.len() as u64, Relaxed);
        self.spool.write_all_at(text, start).map_err(|error| self.folder.explain(error))?;
        let size = shape.size() + text.len();
        Ok(Block::new(Spooled { part: start..start + text.len() as u64, shape, counts }, size)
            .holding(count, rejection))
    }
}

impl Spooler {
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
}

impl RecordSink for ParquetSink {
    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        Some(self.encoder.clone())
    }

    fn write_block(&mut self, block: Block) -> io::Result<()> {
        let Spooled { part, shape, counts } = block.into_contents();
        self.counts.add(counts);
        self.shape.merge(shape);
        match self.parts.last_mut() {
            Some(last) if last.end == part.start && last.end - last.start < 128 << 10 => last.end = part.end,
            _ => self.parts.push(part),
        }
        // Far too many columns are refused without reading on.
        if self.shape.is_partial() || self.shape.root.members.len() > MAX_COLUMNS {
            Schema::of(&self.shape).map(drop)
        } else {
            Ok(())
        }
    }
}

impl FormatSink for ParquetSink {
    fn finish(&mut self) -> io::Result<Vec<String>> {
        let schema = Schema::of(&self.shape)?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_data_page_size_limit(PAGE_BYTES)
            .set_dictionary_enabled(schema.leaf_count <= MAX_DICTIONARIES)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES);
        let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let fields = arrow_schema::Schema::new(BatchBuilder::new(&schema).finish().0);
        let output = BufWriter::with_capacity(256 << 10, &self.file);
        let (mut writer, factory) =
            ArrowWriter::try_new_with_options(output, fields.into(), options)?.into_serialized_writer()?;

        let size = ROW_GROUP_BYTES.max(schema.leaf_count as u64 * ROW_GROUP_BYTES_PER_COLUMN);
        let mut filled = 0;
        let is_full = |part: &Range<u64>| {
            filled = if filled >= size { 0 } else { filled } + part.end - part.start;
            filled >= size
        };
        let groups: Vec<_> = Vec::from_iter(self.parts.split_inclusive(is_full));
        let make = |parts: &&[Range<u64>]| row_group(&self.encoder.spool, parts, &schema, &factory);
        in_order(&groups, self.threads, make, |(chunks, counts)| {
            let mut group = writer.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            self.counts.add(counts);
            Ok(group.close().map(drop)?)
        })?;
        writer.into_inner()?.flush()?;
        let chosen = self.shape.root.members.iter().map(|(name, field)| (name, field.total() > 0));
        Ok(self.counts.notes().chain(schema.notes()).chain(absent_columns(chosen)).collect())
    }
}

fn row_group(
    spool: &File,
    parts: &[Range<u64>],
    schema: &Schema,
    factory: &ArrowRowGroupWriterFactory,
) -> io::Result<(Vec<ArrowColumnChunk>, CellCounts)> {
    // The group's number matters only to encryption.
    let (mut writers, mut batch) = (factory.create_column_writers(0)?, BatchBuilder::new(schema));
    let (mut text, mut ends, most_rows) = (Vec::new(), Vec::new(), BATCH_CELLS / schema.leaf_count.max(1));
    let mut index = TokenIndex::default();
    for part in parts {
        text.resize((part.end - part.start) as usize, 0);
        spool.read_exact_at(&mut text, part.start)?;
        ends.clear();
        ends.extend(memchr::memchr_iter(b'\n', &text).map(|at| at as u32 + 1));
        for record in index.cursors(Records { data: &text, ends: &ends }, b'\\') {
            batch.push(record);
            if batch.len() >= most_rows {
                write_batch(&mut batch, &mut writers)?;
            }
        }
        write_batch(&mut batch, &mut writers)?;
    }
    Ok((writers.into_iter().map(ArrowColumnWriter::close).collect::<Result<_, _>>()?, batch.counts))
}

fn write_batch(batch: &mut BatchBuilder, writers: &mut [ArrowColumnWriter]) -> io::Result<()> {
    let ((fields, arrays), mut writers) = (batch.finish(), writers.iter_mut());
    for (field, array) in fields.iter().zip(&arrays) {
        compute_leaves(field, array)?.iter().zip(&mut writers).try_for_each(|(leaf, writer)| writer.write(leaf))?;
    }
    Ok(())
}
