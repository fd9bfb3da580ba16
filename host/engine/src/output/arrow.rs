//! Records as an Arrow table in memory, with the columns and types that Parquet would have.

use std::io;
use std::num::NonZeroUsize;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use unspool_sdk::Records;
use unspool_sdk::scan::TokenIndex;

use super::settings::{OutputFormat, OutputPlan, OutputSettings};
use crate::sink::{RecordBuf, RecordSink};
use crate::table::{BatchBuilder, Schema, TableShape, table_shape};

/// Give it to a run, and then [`finish`](Self::finish) it.
pub struct ArrowSink {
    shape: TableShape,
    parts: Vec<RecordBuf>,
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
    pub fn new(chosen: &OutputSettings, manifest: &OutputSettings, _threads: NonZeroUsize) -> Result<Self, String> {
        OutputPlan::new(None, &OutputSettings { format: Some(OutputFormat::Parquet), ..chosen.clone() }, manifest)?;
        Ok(Self { shape: table_shape(), parts: Vec::new() })
    }

    /// Also gives what the user should hear of how values were written.
    pub fn finish(self) -> io::Result<(ArrowTable, Vec<String>)> {
        let (types, mut index) = (Schema::of(&self.shape)?, TokenIndex::default());
        let mut builder = BatchBuilder::new(&types);
        let schema = SchemaRef::new(arrow_schema::Schema::new(builder.finish().0));
        let batches = self.parts.iter().map(|part| {
            index.cursors(part.records(), b'\\').for_each(|record| builder.push(record));
            RecordBatch::try_new(schema.clone(), builder.finish().1).map_err(io::Error::other)
        });
        Ok((ArrowTable { batches: batches.collect::<Result<_, _>>()?, schema }, types.notes()))
    }
}

impl RecordSink for ArrowSink {
    fn write_records(&mut self, records: Records) -> io::Result<()> {
        self.shape.add_rows(records);
        self.parts.push(records.into());
        Ok(())
    }
}
