//! Gathers shredded records into row groups, and encodes a few of those at a time.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use unspool_sdk::Records;

use super::draft::Draft;
use super::pages::{PageBuffers, lend};
use super::row_group::{FileSchema, RowGroup};
use super::spool::Spool;
use crate::output::format::{FormatSink, Target, typed_table_notes};
use crate::output::in_order::in_order;
use crate::output::settings::OutputPlan;
use crate::shape::{Collector, Shape};
use crate::sink::{Block, Encoder, RecordSink};
use crate::table::{
    CellCounts, MAX_COLUMNS, Schema, Shredded, Shredder, Shreds, TableShape, clear_within, memory_of, table_shape,
};

/// The shreds that make one row group. A wide table has larger ones, since each adds to the footer for every column.
const ROW_GROUP_BYTES: usize = 8 << 20;
const ROW_GROUP_BYTES_PER_COLUMN: usize = 4 << 10;

/// Records count as at least this share of their text, since any column may have to become JSON text again.
const TEXT_SHARE: usize = 3;

/// Each thread that encodes holds a row group.
const MAX_THREADS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

pub struct ParquetSink {
    shredder: Arc<Shredder>,
    draft: Draft,
    remainders: Spool,
    threads: NonZeroUsize,
    /// Of the records in the draft.
    shape: TableShape,
    schema: Arc<FileSchema>,
    /// One for each thread. They are filled in order, and then all encoded while the workers wait. Encoding beside the
    /// workers is slower: whichever of them has to share its core holds up the rest.
    groups: Vec<OpenGroup>,
    counts: CellCounts,
}

struct OpenGroup {
    records: Shape<Shreds>,
    size: usize,
    buffers: PageBuffers,
}

impl OpenGroup {
    fn new() -> Self {
        Self { records: table_shape(), size: 0, buffers: PageBuffers::default() }
    }

    /// Empties it, and leaves the pages in its buffers.
    fn encode(&mut self, schema: &Arc<FileSchema>, remainders: &Spool) -> io::Result<RowGroup> {
        let group = RowGroup::encode(&mut self.records.root, schema.clone(), remainders, &mut self.buffers)?;
        clear_within(&mut self.records, 3 * ROW_GROUP_BYTES);
        self.size = 0;
        Ok(group)
    }
}

impl ParquetSink {
    pub fn new(plan: &OutputPlan, Target { file, is_private, spool, threads }: Target) -> io::Result<Self> {
        let (mut shape, threads) = (table_shape(), threads.min(MAX_THREADS));
        plan.columns.iter().for_each(|name| shape.declare(name));
        Ok(Self {
            shredder: Arc::new(Shredder::new(&plan.columns)),
            draft: Draft::new(file, is_private, spool.clone())?,
            remainders: Spool::new(spool)?,
            threads,
            schema: FileSchema::new(Schema::so_far(&shape))?,
            shape,
            groups: std::iter::repeat_with(OpenGroup::new).take(threads.get()).collect(),
            counts: CellCounts::default(),
        })
    }

    /// Moves the open row groups to the draft. With `is_last`, their types are final.
    fn encode_groups(&mut self, is_last: bool) -> io::Result<()> {
        let groups = Vec::from_iter(self.groups.iter_mut().filter(|group| group.size > 0));
        groups.iter().for_each(|group| self.shape.merge(group.records.map(Shreds::range)));
        let schema = if is_last || is_far_too_wide(&self.shape) {
            Schema::of(&self.shape)?
        } else {
            Schema::so_far(&self.shape)
        };
        if schema != self.schema.table {
            self.schema = FileSchema::new(schema)?;
        }
        let (schema, remainders) = (&self.schema, &self.remainders);
        in_order(
            groups,
            self.threads,
            |open| Ok((open.encode(schema, remainders)?, open)),
            |(group, open)| lend(&mut open.buffers.written, |pages| self.draft.add(group, pages)),
        )
    }
}

/// Whether there is no need to read on before refusing the table.
fn is_far_too_wide<D: Collector>(shape: &Shape<D>) -> bool {
    shape.is_partial() || shape.root.members.len() > MAX_COLUMNS
}

impl Encoder for Shredder {
    fn encode(&self, records: Records) -> io::Result<Block> {
        let mut shredded = self.shred(records);
        let (count, rejection) = (shredded.count, shredded.rejection.take());
        let memory = memory_of(&shredded.shape);
        let size = memory.used.max(records.start(count).div_ceil(TEXT_SHARE));
        Ok(Block::new((shredded, size), memory.held).holding(count, rejection))
    }
}

impl RecordSink for ParquetSink {
    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        Some(self.shredder.clone())
    }

    fn write_block(&mut self, block: Block) -> io::Result<()> {
        let (Shredded { mut shape, counts, .. }, size): (_, usize) = block.into_contents();
        self.counts.add(counts);
        let full = ROW_GROUP_BYTES.max(self.schema.table.leaves.len() * ROW_GROUP_BYTES_PER_COLUMN);
        let open = self.groups.iter_mut().find(|group| group.size < full).expect("they are encoded once all are full");
        open.records.append(&mut shape);
        open.size += size;
        self.shredder.recycle(shape);
        if is_far_too_wide(&open.records) || self.groups.iter().all(|group| group.size >= full) {
            self.encode_groups(false)?;
        }
        Ok(())
    }
}

impl FormatSink for ParquetSink {
    fn finish(&mut self) -> io::Result<Vec<String>> {
        self.encode_groups(true)?;
        self.counts.lone_surrogates += self.draft.finish(&self.schema, &self.remainders, self.threads)?;
        Ok(typed_table_notes(self.counts, &self.schema.table, &self.shape))
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use arrow_array::RecordBatch;
    use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

    use super::*;
    use crate::output::OutputSettings;
    use crate::output::format::SpoolFolder;
    use crate::table::arrow::{TextLayout, record_batch};

    /// Each `#` becomes the number of the row.
    const RECORDS: [&str; 14] = [
        "{}",
        "#",
        r#"{"a":null}"#,
        r#"{"a":#,"b":"text #."}"#,
        r#"{"b":"\u00e9\ud800","a":#.0}"#,
        r#"{"a":-#.50,"b":true}"#,
        r#"{"a":922337203685477#001}"#,
        r#"{"a":{}}"#,
        r#"{"a":{"x":#,"y":[]}}"#,
        r#"{"a":{"y":[null,{"z":"no. # "},{}],"x":null}}"#,
        r#"{"a":{"y":[{"w":[[#,-9223372036854775808],[],null]}]}}"#,
        r#"{"a":[]}"#,
        r#"{"a":[#,null,7]}"#,
        r#"{"a":["a long shared start, #.",1.0e0]}"#,
    ];

    fn lines(record: &str, count: usize) -> String {
        (1..=count).map(|row| record.replace('#', &row.to_string()) + "\n").collect()
    }

    fn with_records<T>(text: &str, take: impl FnOnce(Records) -> T) -> T {
        let ends = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at as u32 + 1));
        take(Records { data: text.as_bytes(), ends: &ends })
    }

    /// Writes each of `groups` under the types so far, and reads the file.
    fn read_back(groups: &[String], is_private: bool) -> RecordBatch {
        let file: File = tempfile::tempfile().unwrap();
        let (spool, threads) = (SpoolFolder(std::env::temp_dir()), NonZeroUsize::MIN);
        let target = Target { file: file.try_clone().unwrap(), is_private, spool, threads };
        let settings = OutputSettings::default();
        let mut sink = ParquetSink::new(&OutputPlan::new(None, &settings, &settings).unwrap(), target).unwrap();
        for group in groups {
            sink.encode_groups(false).unwrap();
            with_records(group, |records| sink.write_records(records)).unwrap();
        }
        sink.finish().unwrap();
        ParquetRecordBatchReader::try_new(file, 1 << 20).unwrap().next().unwrap().unwrap()
    }

    fn assert_same_as_in_one_batch(groups: &[String], is_private: bool) {
        let all = with_records(&groups.concat(), |records| Shredder::new(&[]).shred(records).shape);
        let expected = record_batch(&all.root, &Schema::of(&all.map(Shreds::range)).unwrap(), TextLayout::Offsets);
        assert!(
            read_back(groups, is_private) == expected,
            "{:?}",
            Vec::from_iter(groups.iter().map(|group| group.lines().next()))
        );
    }

    #[test]
    fn a_row_group_takes_whatever_types_later_ones_bring() {
        for (first, second) in RECORDS.iter().flat_map(|first| RECORDS.map(|second| (first, second))) {
            assert_same_as_in_one_batch(&[lines(first, 300), lines(second, 2)], true);
            assert_same_as_in_one_batch(&[lines(first, 2) + &lines(second, 70), lines(RECORDS[3], 1)], false);
        }
    }

    #[test]
    fn a_chunk_may_have_many_pages() {
        assert_same_as_in_one_batch(
            &[
                lines(r#"{"a":[{"b":"the text of row #.","c":[#,1,2,3,4,5,6,#]},null],"d":#.5}"#, 40_000),
                lines(RECORDS[3], 1),
            ],
            true,
        );
    }
}
