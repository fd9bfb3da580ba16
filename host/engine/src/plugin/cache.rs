//! Machine code on disk. It runs with no sandbox but its own, so it lives in a folder private to the user, and
//! has a checksum against damage.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use flate2::CrcWriter;

use crate::atomic_file::AtomicFile;

const MAX_SIZE: ByteSize = ByteSize::gib(1);

type Checksum = [u8; 4];

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// `$UNSPOOL_CACHE_DIR`; or the user's cache folder or, if that cannot be used, a temporary one.
    pub fn open() -> Option<Self> {
        let user = rustix::process::geteuid().as_raw();
        let candidates = match std::env::var_os("UNSPOOL_CACHE_DIR") {
            Some(chosen) => [Some(Path::new(&chosen).join("compiled")), None],
            None => [
                dirs::cache_dir().map(|base| base.join("unspool")),
                Some(std::env::temp_dir().join(format!("unspool-{user}"))),
            ],
        };
        let is_private = |folder: &PathBuf| {
            DirBuilder::new().recursive(true).mode(0o700).create(folder).is_ok()
                && fs::symlink_metadata(folder)
                    .is_ok_and(|found| found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0)
        };
        candidates.into_iter().flatten().find(is_private).map(|folder| Self { folder })
    }

    /// Stores a file whole or not at all. One that is there is never written to, only replaced.
    pub fn store(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        self.make_room(bytes.len() as u64)?;
        let path = self.folder.join(name);
        let pending = AtomicFile::create(&path, 0o600)?;
        pending.file().write_all(bytes)?;
        pending.commit().map(|()| path)
    }

    /// The same with a checksum at its end, for [`verified`](Self::verified).
    pub fn store_with_checksum(&self, name: &str, mut bytes: Vec<u8>) -> io::Result<PathBuf> {
        bytes.extend(checksum(bytes.as_slice())?);
        self.store(name, &bytes)
    }

    /// The path of the file, if it is there and is as it was stored.
    pub fn verified(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join(name);
        let (mut file, mut stored) = (File::open(&path).ok()?, Checksum::default());
        let len = file.metadata().ok()?.len().checked_sub(stored.len() as u64)?;
        let found = checksum(io::BufReader::with_capacity(64 << 10, (&file).take(len))).ok()?;
        file.read_exact(&mut stored).ok()?;
        (found == stored).then_some(path)
    }

    /// Removes the oldest files until `needed` more bytes fit.
    fn make_room(&self, needed: u64) -> io::Result<()> {
        let listed = fs::read_dir(&self.folder)?.flatten();
        let mut files: Vec<_> = listed.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        files.sort_by_key(|(found, _)| std::cmp::Reverse(found.mtime()));
        let mut size = needed;
        for (found, path) in files {
            size += found.len();
            if size > MAX_SIZE.as_u64() {
                // Another process may have been quicker.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}

fn checksum(mut contents: impl Read) -> io::Result<Checksum> {
    let mut sum = CrcWriter::new(io::sink());
    io::copy(&mut contents, &mut sum)?;
    Ok(sum.crc().sum().to_le_bytes())
}
