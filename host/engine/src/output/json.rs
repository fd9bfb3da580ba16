//! JSON Lines, or one array with an item on each line.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use unspool_sdk::Records;

use super::format::{FormatSink, Target};
use super::settings::{Compression, OutputFormat, OutputPlan};
use super::stream::{Piece, Stream};
use crate::sink::{Block, Encoder, RecordSink};

pub struct JsonSink {
    stream: Stream,
    encoder: JsonEncoder,
    has_records: bool,
}

#[derive(Clone, Copy)]
struct JsonEncoder {
    is_array: bool,
    compression: Compression,
}

impl JsonSink {
    pub fn new(plan: &OutputPlan, target: Target) -> io::Result<Self> {
        let encoder = JsonEncoder { is_array: plan.format == OutputFormat::Array, compression: plan.compression };
        Ok(Self { stream: Stream::new(target.file, plan.compression, target.threads)?, encoder, has_records: false })
    }

    fn separate(&mut self) -> io::Result<()> {
        let is_first = !std::mem::replace(&mut self.has_records, true);
        if self.encoder.is_array { self.stream.write(if is_first { b"[\n" } else { b",\n" }) } else { Ok(()) }
    }
}

impl JsonEncoder {
    /// In an array, the last has nothing behind it.
    fn text(self, records: Records<'_>) -> Cow<'_, [u8]> {
        if self.is_array {
            Vec::from_iter(records.iter().map(|record| record.bytes())).join(&b",\n"[..]).into()
        } else {
            records.data.into()
        }
    }
}

impl Encoder for JsonEncoder {
    fn encode(&self, records: Records) -> io::Result<Block> {
        let piece = Piece::of(self.text(records), self.compression)?;
        let size = piece.size();
        Ok(Block::new(piece, size))
    }

    fn gathers(&self) -> bool {
        self.compression == Compression::Gzip
    }
}

impl RecordSink for JsonSink {
    fn write_records(&mut self, records: Records) -> io::Result<()> {
        self.separate()?;
        self.stream.write(&self.encoder.text(records))
    }

    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        (self.encoder.is_array || self.encoder.gathers()).then(|| Arc::new(self.encoder) as _)
    }

    fn write_block(&mut self, block: Block) -> io::Result<()> {
        self.separate()?;
        self.stream.write_piece(block.into_contents())
    }
}

impl FormatSink for JsonSink {
    fn finish(&mut self) -> io::Result<Vec<String>> {
        if self.encoder.is_array {
            self.stream.write(if self.has_records { b"\n]\n" } else { b"[]\n" })?;
        }
        self.stream.finish().map(|()| Vec::new())
    }
}
