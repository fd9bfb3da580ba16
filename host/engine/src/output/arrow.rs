//! Records as an Arrow table in memory, with the columns and types that Parquet would have.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::format::typed_table_notes;
use super::in_order::in_order;
use super::settings::{OutputFormat, OutputPlan, OutputSettings};
use crate::shape::Shape;
use crate::sink::{Block, Encoder, RecordSink};
use crate::table::arrow::TextLayout;
use crate::table::{CellCounts, LeafType, Schema, Shredded, Shredder, Shreds, TableShape, arrow, table_shape};

/// The shreds that make one batch.
const BATCH_BYTES: usize = 2 << 20;

/// Give it to a run, and then [`finish`](Self::finish) it.
pub struct ArrowSink {
    shredder: Arc<Shredder>,
    shape: TableShape,
    /// The records of each batch. They wait as shreds, since a type can come with the last record.
    batches: Vec<Shape<Shreds>>,
    last_size: usize,
    threads: NonZeroUsize,
    counts: CellCounts,
}

/// All the records of a run.
pub struct ArrowTable {
    /// That of every batch.
    pub schema: SchemaRef,
    /// In order.
    pub batches: Vec<RecordBatch>,
}

impl ArrowSink {
    /// The columns are those of `chosen`, or else of `manifest`, or else all that any record has.
    pub fn new(chosen: &OutputSettings, manifest: &OutputSettings, threads: NonZeroUsize) -> Result<Self, String> {
        let plan =
            OutputPlan::new(None, &OutputSettings { format: Some(OutputFormat::Parquet), ..chosen.clone() }, manifest)?;
        let (shredder, mut shape) = (Arc::new(Shredder::new(&plan.columns)), table_shape());
        plan.columns.iter().for_each(|name| shape.declare(name));
        Ok(Self {
            shredder,
            shape,
            batches: Vec::new(),
            last_size: BATCH_BYTES,
            threads,
            counts: CellCounts::default(),
        })
    }

    /// Also gives what the user should hear of how values were written.
    pub fn finish(mut self, layout: TextLayout) -> io::Result<(ArrowTable, Vec<String>)> {
        self.close_batch();
        let (types, mut batches) = (Schema::of(&self.shape)?, Vec::new());
        let make = |records: Shape<Shreds>| {
            let texts = types.leaves.iter().filter(|leaf| leaf.kind == LeafType::Text);
            let fields =
                texts.filter_map(|leaf| leaf.path.iter().try_fold(&records.root, |field, step| step.follow(field)));
            let lone_surrogates: u64 = fields.map(|field| field.detail.lone_surrogates).sum();
            Ok((arrow::record_batch(&records.root, &types, layout), lone_surrogates))
        };
        in_order(self.batches, self.threads, make, |(batch, lone_surrogates)| {
            batches.push(batch);
            self.counts.lone_surrogates += lone_surrogates;
            Ok(())
        })?;
        let notes = typed_table_notes(self.counts, &types, &self.shape);
        Ok((ArrowTable { schema: arrow::schema(&types, layout).into(), batches }, notes))
    }

    fn close_batch(&mut self) {
        self.batches.last().into_iter().for_each(|records| self.shape.merge(records.map(Shreds::range)));
    }
}

impl RecordSink for ArrowSink {
    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        Some(self.shredder.clone())
    }

    fn write_block(&mut self, block: Block) -> io::Result<()> {
        let (Shredded { mut shape, counts, .. }, size): (_, usize) = block.into_contents();
        self.counts.add(counts);
        if self.last_size >= BATCH_BYTES {
            self.close_batch();
            self.batches.push(table_shape());
            self.last_size = 0;
        }
        self.batches.last_mut().expect("there is one by now").append(&mut shape);
        self.last_size += size;
        self.shredder.recycle(shape);
        // Far too many columns are refused without reading on.
        if self.shape.is_partial() { Schema::of(&self.shape).map(drop) } else { Ok(()) }
    }
}
