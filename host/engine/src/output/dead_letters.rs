//! The dead-letter file: appended to, and only made once there is something to put in it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

/// A file that dead letters are appended to.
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

    /// Appends whole lines. Any number of processes may share the file.
    pub fn append(&mut self, mut letters: impl Read) -> io::Result<()> {
        // On an error the file is closed, which unlocks it.
        let mut file = self.file.take().map_or_else(|| self.open(), Ok)?;
        // Where there are no locks, as on some network file systems, appending is the best there is.
        file.lock().ok();
        // A line that a kill or a full disk has torn must not take the next letter with it.
        if !ends_a_line(&file)? {
            file.write_all(b"\n")?;
        }
        io::copy(&mut letters, &mut file)?;
        file.unlock().ok();
        self.file = Some(file);
        Ok(())
    }

    fn open(&self) -> io::Result<File> {
        // A named pipe that we could read ourselves would never report that its reader has gone.
        let is_regular = !self.path.exists() || self.path.is_file();
        File::options().read(is_regular).append(true).create(true).open(&self.path)
    }
}

fn ends_a_line(file: &File) -> io::Result<bool> {
    let (found, mut last) = (file.metadata()?, [b'\n']);
    if found.is_file() && found.len() > 0 {
        file.read_exact_at(&mut last, found.len() - 1)?;
    }
    Ok(last == [b'\n'])
}

/// Each write must be whole lines.
impl Write for DeadLetterFile {
    fn write(&mut self, letters: &[u8]) -> io::Result<usize> {
        self.append(letters).map(|()| letters.len())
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
