//! The bytes of the output on their way to its file, compressed if its name asks for that.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};
use std::num::NonZeroUsize;

use super::gzip::{Deflated, GzipWriter};
use super::settings::Compression;

/// What one of zstd's threads compresses at a time. The default takes four times the memory.
const ZSTD_JOB: u32 = 2 << 20;

/// Less than this compresses badly by itself.
const WORTH_DEFLATING: usize = 32 << 10;

pub enum Stream {
    Plain(File),
    Gzip(GzipWriter<File>),
    Zstd(zstd::Encoder<'static, File>),
}

/// Text with as much of its compression done as any thread can do.
pub enum Piece {
    Text(Vec<u8>),
    Deflated(Deflated),
}

impl Piece {
    pub fn of(text: Cow<[u8]>, compression: Compression) -> io::Result<Self> {
        match compression {
            Compression::Gzip if text.len() >= WORTH_DEFLATING => Deflated::of(&text).map(Self::Deflated),
            _ => Ok(Self::Text(text.into_owned())),
        }
    }

    pub fn size(&self) -> usize {
        let (Self::Text(bytes) | Self::Deflated(Deflated { bytes, .. })) = self;
        bytes.capacity()
    }
}

impl Stream {
    pub fn new(file: File, compression: Compression, threads: NonZeroUsize) -> io::Result<Self> {
        Ok(match compression {
            Compression::None => Self::Plain(file),
            Compression::Gzip => Self::Gzip(GzipWriter::new(file)?),
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(file, 0)?;
                encoder.include_checksum(true)?;
                // Unlike pieces of ours, its own threads give one frame. Some readers silently stop after the first.
                encoder.multithread(threads.get() as u32)?;
                encoder.set_parameter(zstd::zstd_safe::CParameter::JobSize(ZSTD_JOB))?;
                Self::Zstd(encoder)
            }
        })
    }

    pub fn write(&mut self, text: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(file) => file.write_all(text),
            Self::Gzip(writer) => writer.write_text(text),
            Self::Zstd(encoder) => encoder.write_all(text),
        }
    }

    pub fn write_piece(&mut self, piece: Piece) -> io::Result<()> {
        match (piece, self) {
            (Piece::Text(text), stream) => stream.write(&text),
            (Piece::Deflated(block), Self::Gzip(writer)) => writer.write_block(block),
            (Piece::Deflated(_), _) => unreachable!("a piece is made for its stream's compression"),
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(_) => Ok(()),
            Self::Gzip(writer) => writer.finish(),
            Self::Zstd(encoder) => encoder.do_finish(),
        }
    }
}
