//! Holds the output of one request or message: in memory while it is small, then in an unnamed file.

use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::{SpooledData, SpooledTempFile};

const IN_MEMORY: usize = 256 << 10;

pub struct Spool {
    data: SpooledTempFile,
    len: u64,
    limit: u64,
}

impl Spool {
    /// A write past `limit` bytes fails with `FileTooLarge`.
    pub fn new(limit: u64) -> Self {
        Self { data: SpooledTempFile::new(IN_MEMORY), len: 0, limit }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn into_data(mut self) -> io::Result<SpooledData> {
        self.rewind()?;
        Ok(self.data.into_inner())
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.len + bytes.len() as u64 > self.limit {
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                format!("it is larger than {}", bytesize::ByteSize(self.limit)),
            ));
        }
        self.data.write(bytes).inspect(|&written| self.len += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.data.read(buffer)
    }
}

impl Seek for Spool {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.data.seek(position)
    }
}
