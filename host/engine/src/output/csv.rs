//! CSV and TSV.
//!
//! Workers make rows under the columns known so far. Most tables have all of theirs from the start, so a file that no one
//! sees yet is written at once. Otherwise the rows wait in a temporary file, and are brought to the full width at the end.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use parking_lot::Mutex;
use unspool_sdk::Records;

use super::format::{FormatSink, SpoolFolder, Target, absent_columns};
use super::in_order::in_order;
use super::settings::{Compression, OutputFormat, OutputPlan};
use super::stream::{Piece, Stream};
use crate::shape::VALUE_COLUMN;
use crate::sink::{Block, Encoder, RecordSink};
use crate::table::{CellCounts, Columns, Dialect, Layout, Rows};

/// About how much is brought to the full width at a time.
const SECTION_BYTES: u64 = 1 << 20;

const MAX_SPARE_BYTES: usize = 256 << 10;

pub struct CsvSink {
    encoder: Arc<CsvEncoder>,
    stream: Stream,
    place: RowPlace,
    spool_folder: SpoolFolder,
    threads: NonZeroUsize,
    /// All the rows so far, unless the columns are chosen.
    sections: Vec<Section>,
    is_used: Vec<bool>,
    counts: CellCounts,
    blank_rows: u64,
}

struct CsvEncoder {
    /// Those of the rows written so far.
    columns: Mutex<Arc<Columns>>,
    dialect: Dialect,
    compression: Compression,
    /// The texts of rows that are written. The allocator would give their memory back to the system each time.
    spare_texts: Mutex<Vec<Vec<u8>>>,
}

/// Where rows are being written.
enum RowPlace {
    /// The columns are chosen, so they go out for good.
    Output {
        has_header: bool,
    },
    /// In the output's own file, behind a header of this length, while no other column has come.
    Draft {
        file: File,
        header_len: u64,
    },
    Spool(File),
}

struct Section {
    /// Counted from the first row.
    bytes: Range<u64>,
    layout: Layout,
}

struct Encoded {
    piece: Piece,
    /// Without their text.
    rows: Rows,
}

impl CsvSink {
    pub fn new(plan: &OutputPlan, target: Target) -> io::Result<Self> {
        let delimiter = if plan.format == OutputFormat::Tsv { b'\t' } else { b',' };
        let (dialect, columns) =
            (Dialect { delimiter, guards_formulas: !plan.exact_cells }, Columns::new(&plan.columns));
        let place = match plan.compression {
            _ if columns.are_chosen() => RowPlace::Output { has_header: false },
            Compression::None if target.is_private => RowPlace::Draft { file: target.file.try_clone()?, header_len: 0 },
            _ => RowPlace::Spool(target.spool.create()?),
        };
        Ok(Self {
            is_used: vec![false; columns.len()],
            encoder: Arc::new(CsvEncoder {
                columns: Mutex::new(Arc::new(columns)),
                dialect,
                compression: plan.compression,
                spare_texts: Mutex::default(),
            }),
            stream: Stream::new(target.file, plan.compression, target.threads)?,
            place,
            spool_folder: target.spool,
            threads: target.threads,
            sections: Vec::new(),
            counts: CellCounts::default(),
            blank_rows: 0,
        })
    }

    fn columns(&self) -> Arc<Columns> {
        self.encoder.columns.lock().clone()
    }

    fn header(&self) -> (Vec<u8>, CellCounts) {
        let (columns, dialect, mut text, mut counts) =
            (self.columns(), self.encoder.dialect, Vec::new(), CellCounts::default());
        for name in columns.names().chain((columns.len() == 0).then_some(VALUE_COLUMN)) {
            dialect.write_text(name.as_bytes(), &mut text, &mut counts);
            text.push(dialect.delimiter);
        }
        text.pop();
        text.push(b'\n');
        (text, counts)
    }

    fn write_header(&mut self) -> io::Result<()> {
        if let RowPlace::Output { has_header: true } = self.place {
            return Ok(());
        }
        let (header, _) = self.header();
        match &mut self.place {
            RowPlace::Output { has_header } => *has_header = true,
            RowPlace::Draft { header_len, .. } => *header_len = header.len() as u64,
            RowPlace::Spool(_) => {}
        }
        self.stream.write(&header)
    }

    /// Adds the columns of some rows to the table's, and says where their cells belong.
    fn add_columns(&mut self, theirs: &Arc<Columns>) -> io::Result<Layout> {
        let mut ours = self.encoder.columns.lock();
        if Arc::ptr_eq(&ours, theirs) {
            return Ok(Layout::in_place(ours.len()));
        }
        let mut merged = Columns::clone(&ours);
        let layout = Layout::new(&merged.merge(theirs)?);
        // Rows that are on their way were made under the present one.
        if merged.key_count() > ours.key_count() {
            *ours = Arc::new(merged);
        }
        Ok(layout)
    }

    fn keep_rows(&mut self, text: &[u8], layout: Layout) -> io::Result<()> {
        let is_full_width = layout == Layout::in_place(self.columns().len());
        match self.sections.first() {
            _ if !matches!(self.place, RowPlace::Draft { .. }) => {}
            None if is_full_width => self.write_header()?,
            Some(first) if is_full_width && first.layout == layout => {}
            _ => self.move_to_spool()?,
        }
        match &mut self.place {
            RowPlace::Spool(spool) => spool.write_all(text).map_err(|error| self.spool_folder.explain(error))?,
            _ => self.stream.write(text)?,
        }
        let start = self.sections.last().map_or(0, |last| last.bytes.end);
        match self.sections.last_mut() {
            Some(last) if last.layout == layout && start - last.bytes.start < SECTION_BYTES => {
                last.bytes.end += text.len() as u64
            }
            _ => self.sections.push(Section { bytes: start..start + text.len() as u64, layout }),
        }
        Ok(())
    }

    fn move_to_spool(&mut self) -> io::Result<()> {
        let RowPlace::Draft { file, header_len } = &mut self.place else { return Ok(()) };
        let mut spool = self.spool_folder.create()?;
        file.seek(SeekFrom::Start(*header_len))?;
        io::copy(file, &mut spool).map_err(|error| self.spool_folder.explain(error))?;
        file.set_len(0)?;
        file.rewind()?;
        self.place = RowPlace::Spool(spool);
        Ok(())
    }

    fn write_spooled(&mut self) -> io::Result<()> {
        let (width, CsvEncoder { dialect, compression, .. }) = (self.columns().len(), &*self.encoder);
        let RowPlace::Spool(spool) = &self.place else { return Ok(()) };
        let read = |Section { bytes, .. }: &Section| {
            let mut text = vec![0; (bytes.end - bytes.start) as usize];
            spool.read_exact_at(&mut text, bytes.start).map(|()| text)
        };
        let (blank, stream) = (if width == 0 { &b"{}"[..] } else { LONE_NULL }, &mut self.stream);
        // What is left once a piece is full is rewritten in its turn, since narrow rows can grow ten thousand times.
        let start = |section: &Section| {
            let text = read(section)?;
            if section.layout == Layout::in_place(width) && width > 1 {
                return Ok((Piece::of(text.into(), *compression)?, Vec::new(), section.layout.clone()));
            }
            let mut rest = text.as_slice();
            let first = section.layout.rewrite(&mut rest, width, dialect.delimiter, blank);
            Ok((Piece::of(first.into(), *compression)?, rest.to_vec(), section.layout.clone()))
        };
        in_order(&self.sections, self.threads, start, |(piece, rest, layout)| {
            let mut rest = rest.as_slice();
            stream.write_piece(piece)?;
            while !rest.is_empty() {
                stream.write(&layout.rewrite(&mut rest, width, dialect.delimiter, blank))?;
            }
            Ok(())
        })
    }
}

/// Readers skip a blank line, so a row whose only cell is empty is written as this.
const LONE_NULL: &[u8] = b"\"\"";

impl Encoder for CsvEncoder {
    fn encode(&self, records: Records) -> io::Result<Block> {
        let columns = self.columns.lock().clone();
        let spare = self.spare_texts.lock().pop().unwrap_or_default();
        let mut rows = Rows::reusing(spare, records, columns, self.dialect)?;
        let (mut text, are_final) = (std::mem::take(&mut rows.text), rows.columns.are_chosen());
        if are_final && rows.blank > 0 {
            let (mut rest, mut filled) = (text.as_slice(), Vec::new());
            while !rest.is_empty() {
                filled.extend(Layout::in_place(1).rewrite(&mut rest, 1, self.dialect.delimiter, LONE_NULL));
            }
            text = filled;
        }
        let piece = Piece::of(text.into(), if are_final { self.compression } else { Compression::None })?;
        let (size, count, rejection) = (piece.size() + rows.is_used.len(), rows.count, rows.rejection.take());
        Ok(Block::new(Encoded { piece, rows }, size).holding(count, rejection))
    }
}

impl RecordSink for CsvSink {
    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        Some(self.encoder.clone())
    }

    fn write_block(&mut self, block: Block) -> io::Result<()> {
        let Encoded { piece, rows } = block.into_contents();
        self.counts.add(rows.counts);
        self.blank_rows += rows.blank;
        match piece {
            _ if rows.count == 0 => Ok(()),
            Piece::Text(text) if !rows.columns.are_chosen() => {
                let layout = self.add_columns(&rows.columns)?;
                self.keep_rows(&text, layout)?;
                if text.capacity() <= MAX_SPARE_BYTES {
                    self.encoder.spare_texts.lock().push(text);
                }
                Ok(())
            }
            piece => {
                self.is_used.iter_mut().zip(rows.is_used).for_each(|(is_used, here)| *is_used |= here);
                self.write_header()?;
                self.stream.write_piece(piece)
            }
        }
    }
}

impl FormatSink for CsvSink {
    fn finish(&mut self) -> io::Result<Vec<String>> {
        let columns = self.columns();
        if self.blank_rows > 0 {
            self.move_to_spool()?;
        }
        // Without records there are no columns to name.
        if columns.are_chosen() || !self.sections.is_empty() && matches!(self.place, RowPlace::Spool(_)) {
            self.write_header()?;
            self.write_spooled()?;
        }
        self.stream.finish()?;
        self.counts.add(self.header().1);
        let blank = (columns.len() == 1 && self.blank_rows > 0)
            .then(|| format!("the only column is null in {} of the rows, and is written there as \"\", since readers skip a blank line", self.blank_rows));
        Ok(self
            .counts
            .notes()
            .chain(blank)
            .chain(absent_columns(columns.names().zip(self.is_used.iter().copied())))
            .collect())
    }
}
