//! A temporary file that threads share.

use std::fs::File;
use std::io::{self, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::output::format::SpoolFolder;

pub struct Spool {
    file: File,
    folder: SpoolFolder,
    len: AtomicU64,
}

impl Spool {
    pub fn new(folder: SpoolFolder) -> io::Result<Self> {
        Ok(Self { file: folder.create()?, folder, len: 0.into() })
    }

    /// One that starts as a copy of `file`.
    pub fn copy_of(mut file: &File, folder: SpoolFolder) -> io::Result<Self> {
        let mut spool = Self::new(folder)?;
        file.rewind()?;
        spool.len = io::copy(&mut file, &mut spool.file).map_err(|error| spool.folder.explain(error))?.into();
        Ok(spool)
    }

    /// Returns where the bytes are.
    pub fn append(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        let start = self.len.fetch_add(bytes.len() as u64, Relaxed);
        self.file.write_all_at(bytes, start).map_err(|error| self.folder.explain(error))?;
        Ok(start..start + bytes.len() as u64)
    }

    pub fn read(&self, place: &Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.file.read_exact_at(&mut bytes, place.start).map_err(|error| self.folder.explain(error))?;
        Ok(bytes)
    }
}
