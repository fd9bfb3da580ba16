//! The dead-letter file: appended to, and only made once there is something to put in it.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

pub struct DeadLetterFile {
    path: PathBuf,
    file: Option<File>,
}

impl DeadLetterFile {
    /// Fails now if the file could not be written later.
    pub fn new(path: &Path) -> io::Result<Self> {
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let absolute = std::path::absolute(path)?;
        access(if path.exists() { path } else { absolute.parent().unwrap_or(path) }, Access::WRITE_OK)?;
        Ok(Self { path: path.to_owned(), file: None })
    }

    fn open(&self) -> io::Result<File> {
        let mut file = File::options().append(true).create(true).open(&self.path)?;
        let (found, mut last) = (file.metadata()?, [b'\n']);
        if found.is_file() && found.len() > 0 {
            File::open(&self.path)?.read_exact_at(&mut last, found.len() - 1)?;
        }
        // A line that an earlier run left cut must not take the next letter with it.
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        Ok(file)
    }
}

impl Write for DeadLetterFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.file.take().map_or_else(|| self.open(), Ok)?;
        let written = file.write(bytes)?;
        self.file = Some(file);
        Ok(written)
    }

    /// Puts the letters on disk, and lets go of the file, so that it can be rotated.
    fn flush(&mut self) -> io::Result<()> {
        match self.file.take() {
            Some(file) if file.metadata()?.is_file() => file.sync_data(),
            other => {
                self.file = other;
                Ok(())
            }
        }
    }
}
