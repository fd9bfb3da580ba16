//! The pages of one column chunk.

use std::io;
use std::mem::take;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::file::metadata::{ColumnChunkMetaData, ColumnChunkMetaDataBuilder};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::bits::width_of;
use super::hybrid;
use super::levels::{Level, Levels};
use crate::table::Runs;

/// Small enough to be compressed while it is in a core's own cache.
const PAGE_BYTES: usize = 256 << 10;

/// How much of a chunk shows whether it is worth compressing.
const SAMPLE_BYTES: usize = 16 << 10;

/// The memory in which a row group is encoded. Keep it for the next: pages that are new to the process cost as much as the
/// encoding does.
#[derive(Default)]
pub struct PageBuffers {
    /// The row group's pages, with their headers.
    pub written: Vec<u8>,
    contents: Vec<u8>,
    compressed: Vec<u8>,
}

/// Appends pages to those of a row group: a dictionary if there is one, and then the data.
pub struct Pages<'a> {
    buffers: &'a mut PageBuffers,
    levels: &'a Levels,
    snappy: snap::raw::Encoder,
    /// Chosen with the first page.
    is_compressed: Option<bool>,
    start: usize,
    data_start: usize,
    uncompressed_len: usize,
    encodings: Vec<Encoding>,
}

impl<'a> Pages<'a> {
    pub fn new(levels: &'a Levels, buffers: &'a mut PageBuffers) -> Self {
        let (start, snappy, encodings) = (buffers.written.len(), snap::raw::Encoder::new(), vec![Encoding::RLE]);
        Self { buffers, levels, snappy, is_compressed: None, start, data_start: start, uncompressed_len: 0, encodings }
    }

    /// `encode` appends `count` entries.
    pub fn write_dictionary(&mut self, count: usize, encode: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let (num_values, encoding) = (count as u32, Encoding::PLAIN);
        encode(&mut self.buffers.contents);
        // The entries say nothing of how well their indices compress.
        self.is_compressed = Some(true);
        self.end_page(|buf| Page::DictionaryPage { buf, num_values, encoding, is_sorted: false })?;
        self.data_start = self.buffers.written.len();
        Ok(())
    }

    /// The values come to about `size` bytes. For each page, `encode` appends as many of the next as it is told.
    pub fn write_data(
        &mut self,
        encoding: Encoding,
        size: usize,
        mut encode: impl FnMut(usize, &mut Vec<u8>),
    ) -> io::Result<()> {
        for levels in self.levels.split(self.levels.runs.len() / (1 + size / PAGE_BYTES) + 1) {
            let contents = &mut self.buffers.contents;
            write_levels(&levels, |level| level.repetition, contents);
            write_levels(&levels, |level| level.definition, contents);
            encode(levels.value_count(), contents);
            self.end_page(|buf| Page::DataPage {
                buf,
                num_values: levels.runs.len() as u32,
                encoding,
                def_level_encoding: Encoding::RLE,
                rep_level_encoding: Encoding::RLE,
                statistics: None,
            })?;
        }
        Ok(())
    }

    /// Writes the contents so far as a page, and clears them.
    fn end_page(&mut self, page: impl FnOnce(Bytes) -> Page) -> io::Result<()> {
        let PageBuffers { written, contents, compressed } = &mut *self.buffers;
        let is_compressed = *self.is_compressed.get_or_insert_with(|| is_compressible(contents, &mut self.snappy));
        let uncompressed_len = contents.len();
        let (stored, len) = if is_compressed {
            compressed.resize(compressed.len().max(snap::raw::max_compress_len(contents.len())), 0);
            let len = self.snappy.compress(contents, compressed)?;
            (compressed, len)
        } else {
            (&mut *contents, uncompressed_len)
        };
        let header = lend(stored, |stored| {
            let mut out = TrackedWrite::new(written);
            let page = CompressedPage::new(page(stored.slice(..len)), uncompressed_len);
            self.encodings.push(page.encoding());
            SerializedPageWriter::new(&mut out).write_page(page).and_then(|header| out.into_inner().map(|_| header))
        })?;
        self.uncompressed_len += header.uncompressed_size;
        contents.clear();
        Ok(())
    }

    /// Its offsets count from the start of the row group.
    pub fn metadata(self, column: ColumnDescPtr) -> ColumnChunkMetaDataBuilder {
        ColumnChunkMetaData::builder(column)
            .set_compression(if self.is_compressed == Some(true) {
                Compression::SNAPPY
            } else {
                Compression::UNCOMPRESSED
            })
            .set_encodings(self.encodings)
            .set_num_values(self.levels.runs.len() as i64)
            .set_dictionary_page_offset((self.data_start > self.start).then_some(self.start as i64))
            .set_data_page_offset(self.data_start as i64)
            .set_total_compressed_size((self.buffers.written.len() - self.start) as i64)
            .set_total_uncompressed_size(self.uncompressed_len as i64)
    }
}

/// Shows `buffer` as the `Bytes` that the `parquet` crate wants, without a copy.
pub fn lend<T>(buffer: &mut Vec<u8>, borrower: impl FnOnce(&Bytes) -> T) -> T {
    let bytes = Bytes::from(take(buffer));
    let outcome = borrower(&bytes);
    *buffer = bytes.into();
    outcome
}

/// Whether Snappy saves a quarter of a sample. It is slowest where it saves least.
fn is_compressible(contents: &[u8], snappy: &mut snap::raw::Encoder) -> bool {
    let sample = &contents[contents.len().saturating_sub(SAMPLE_BYTES)..];
    snappy.compress_vec(sample).is_ok_and(|compressed| compressed.len() < sample.len() * 3 / 4)
}

/// Appends one `half` of each level behind the length of all, unless it can only be 0.
fn write_levels(levels: &Levels, half: impl Fn(Level) -> u8, out: &mut Vec<u8>) {
    let (start, width) = (out.len(), width_of(half(levels.highest).into()));
    if width > 0 {
        let halves = Runs::from_iter(levels.runs.iter().map(|(level, count)| (u32::from(half(level)), count)));
        hybrid::encode(halves.iter(), width, out);
        out.splice(start..start, ((out.len() - start) as u32).to_le_bytes());
    }
}
