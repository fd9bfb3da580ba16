//! gzip, deflated in parallel. The blocks are joined into one member, since some readers stop after the first.

use std::io::{self, Write};
use std::sync::Arc;

use crc32fast::Hasher;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use unspool_sdk::Records;

use crate::sink::{Block, Encoder, RecordSink};

/// Deflate, with no name, time or system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// Ends the member when it is dropped, if [`finish`](Self::finish) has not.
pub struct GzipSink<W: Write> {
    /// `None` once the member has ended.
    file: Option<W>,
    /// For the lines since the last block.
    deflater: Option<DeflateEncoder<Vec<u8>>>,
    checksum: Hasher,
    size: u64,
}

impl<W: Write> GzipSink<W> {
    pub fn new(mut file: W) -> io::Result<Self> {
        file.write_all(&HEADER)?;
        Ok(Self { file: Some(file), deflater: None, checksum: Hasher::new(), size: 0 })
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        let mut end = self.deflater.take().unwrap_or_else(deflater).finish()?;
        end.extend(self.checksum.clone().finalize().to_le_bytes());
        end.extend((self.size as u32).to_le_bytes());
        file.write_all(&end)
    }

    fn write(&mut self, deflated: &[u8]) -> io::Result<()> {
        self.file.as_mut().expect("nothing is written after `finish`").write_all(deflated)
    }
}

impl<W: Write + Send> RecordSink for GzipSink<W> {
    fn write_records(&mut self, Records { data: lines, .. }: Records) -> io::Result<()> {
        self.checksum.update(lines);
        self.size += lines.len() as u64;
        let deflater = self.deflater.get_or_insert_with(deflater);
        deflater.write_all(lines)?;
        let deflated = std::mem::take(deflater.get_mut());
        self.write(&deflated)
    }

    fn encoder(&self) -> Option<Arc<dyn Encoder>> {
        Some(Arc::new(Deflate))
    }

    fn write_block(&mut self, block: Block) -> io::Result<()> {
        if let Some(deflater) = self.deflater.take() {
            self.write(&flushed(deflater)?)?;
        }
        let Deflated { bytes, checksum, size } = block.into_contents();
        self.checksum.combine(&checksum);
        self.size += size;
        self.write(&bytes)
    }
}

impl<W: Write> Drop for GzipSink<W> {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

struct Deflate;

struct Deflated {
    bytes: Vec<u8>,
    /// Of the text, as is the size.
    checksum: Hasher,
    size: u64,
}

impl Encoder for Deflate {
    fn encode(&self, Records { data: lines, .. }: Records) -> io::Result<Block> {
        let (mut deflater, mut checksum) = (deflater(), Hasher::new());
        deflater.write_all(lines)?;
        checksum.update(lines);
        let bytes = flushed(deflater)?;
        let memory = bytes.len();
        Ok(Block::new(Deflated { bytes, checksum, size: lines.len() as u64 }, memory))
    }
}

fn deflater() -> DeflateEncoder<Vec<u8>> {
    DeflateEncoder::new(Vec::new(), Compression::default())
}

/// What is left of its stream, ended on a byte and not marked as the last, so that another can follow.
fn flushed(mut deflater: DeflateEncoder<Vec<u8>>) -> io::Result<Vec<u8>> {
    deflater.flush()?;
    Ok(std::mem::take(deflater.get_mut()))
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn lines_and_blocks_in_any_order_make_one_member() {
        for (count, blocks) in (0..5).flat_map(|count| (0..1 << count).map(move |blocks| (count, blocks))) {
            let (mut file, mut expected, mut found) = (Vec::new(), String::new(), String::new());
            let mut sink = GzipSink::new(&mut file).unwrap();
            for piece in 0..count {
                let lines: String = (0..piece * piece * 3000 + 1).map(|n| format!("{}\n", n * n % 99_991)).collect();
                let records = Records { data: lines.as_bytes(), ends: &[] };
                match blocks >> piece & 1 {
                    0 => sink.write_records(records).unwrap(),
                    _ => sink.write_block(Deflate.encode(records).unwrap()).unwrap(),
                }
                expected += &lines;
            }
            drop(sink);
            let mut member = flate2::bufread::GzDecoder::new(file.as_slice());
            member.read_to_string(&mut found).unwrap();
            assert!(found == expected && member.into_inner().is_empty(), "{count} {blocks:b}");
        }
    }
}
