//! gzip, deflated in parallel. The blocks are joined into one member, since some readers stop after the first.

use std::io::{self, Write};

use crc32fast::Hasher;
use flate2::Compression;
use flate2::write::DeflateEncoder;

/// Deflate, with no name, time or system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// Ends the member when it is dropped, if [`finish`](Self::finish) has not.
pub struct GzipWriter<W: Write> {
    /// `None` once the member has ended.
    file: Option<W>,
    /// For the lines since the last block.
    deflater: Option<DeflateEncoder<Vec<u8>>>,
    checksum: Hasher,
    size: u64,
}

impl<W: Write> GzipWriter<W> {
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

    fn write_out(&mut self, deflated: &[u8]) -> io::Result<()> {
        self.file.as_mut().expect("nothing is written after `finish`").write_all(deflated)
    }

    pub fn write_text(&mut self, lines: &[u8]) -> io::Result<()> {
        self.checksum.update(lines);
        self.size += lines.len() as u64;
        let deflater = self.deflater.get_or_insert_with(deflater);
        deflater.write_all(lines)?;
        let deflated = std::mem::take(deflater.get_mut());
        self.write_out(&deflated)
    }

    pub fn write_block(&mut self, Deflated { bytes, checksum, size }: Deflated) -> io::Result<()> {
        if let Some(deflater) = self.deflater.take() {
            self.write_out(&flushed(deflater)?)?;
        }
        self.checksum.combine(&checksum);
        self.size += size;
        self.write_out(&bytes)
    }
}

impl<W: Write> Drop for GzipWriter<W> {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

/// A block, which any thread can make.
pub struct Deflated {
    pub bytes: Vec<u8>,
    /// Of the text, as is the size.
    checksum: Hasher,
    size: u64,
}

impl Deflated {
    pub fn of(lines: &[u8]) -> io::Result<Self> {
        let (mut deflater, mut checksum) = (deflater(), Hasher::new());
        deflater.write_all(lines)?;
        checksum.update(lines);
        Ok(Self { bytes: flushed(deflater)?, checksum, size: lines.len() as u64 })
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
            let mut sink = GzipWriter::new(&mut file).unwrap();
            for piece in 0..count {
                let lines: String = (0..piece * piece * 3000 + 1).map(|n| format!("{}\n", n * n % 99_991)).collect();
                match blocks >> piece & 1 {
                    0 => sink.write_text(lines.as_bytes()).unwrap(),
                    _ => sink.write_block(Deflated::of(lines.as_bytes()).unwrap()).unwrap(),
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
