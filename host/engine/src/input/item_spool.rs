//! A temporary file for the items of a document whose kept fields come after them.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use unspool_sdk::json;

use crate::batch::{Address, Batch, BatchBuf, Origin, Tag};
use crate::reason::Reason;

const BUFFER: usize = 128 << 10;

pub struct ItemSpool {
    file: BufWriter<File>,
    pub count: usize,
}

/// Each is its line, file, address and length, and then its text.
type Head = [[u8; 8]; 4];

impl ItemSpool {
    pub fn create() -> io::Result<Self> {
        Ok(Self { file: BufWriter::with_capacity(BUFFER, tempfile::tempfile()?), count: 0 })
    }

    pub fn append(&mut self, batch: Batch) -> io::Result<()> {
        self.count += batch.len();
        batch.records.iter().zip(batch.tags).try_for_each(|(record, tag)| {
            let Origin { line, file } = tag.origin();
            let head: Head = [line, file.into(), tag.to.0.into(), record.bytes().len() as u64].map(u64::to_le_bytes);
            self.file.write_all(head.as_flattened())?;
            self.file.write_all(record.bytes())
        })
    }

    /// The first `count`, some at a time.
    pub fn into_batches(self) -> io::Result<impl Iterator<Item = io::Result<BatchBuf>>> {
        let (mut file, mut left) = (self.file.into_inner()?, self.count);
        file.rewind()?;
        let (mut file, mut text) = (BufReader::with_capacity(BUFFER, file), Vec::new());
        let mut read = move |left: &mut usize| {
            let (mut batch, mut head) = (BatchBuf::default(), Head::default());
            while *left > 0 && batch.bytes() < BUFFER {
                file.read_exact(head.as_flattened_mut())?;
                let [line, number, to, len] = head.map(u64::from_le_bytes);
                text.resize(len as usize, 0);
                file.read_exact(&mut text)?;
                batch.push(
                    json::from_fn(|out| out.extend(&text)),
                    Tag::new(Origin { line, file: number as u32 }, Address(to as u32)),
                );
                *left -= 1;
            }
            Ok(batch)
        };
        Ok(std::iter::from_fn(move || (left > 0).then(|| read(&mut left))))
    }

    pub fn explain(error: &io::Error) -> Reason {
        Reason::new("the items cannot wait in a temporary file for the fields to keep")
            .with_detail(error)
            .with_note("set `TMPDIR` to a folder with room")
    }
}
