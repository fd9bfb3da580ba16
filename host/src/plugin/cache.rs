//! Machine code on disk. It runs unchecked, so it only ever lives in a folder private to the user.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

const MAX_SIZE: ByteSize = ByteSize::gib(1);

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

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Stores a file whole or not at all. One that is there is never written to, only replaced.
    pub fn store(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        self.make_room(bytes.len() as u64)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(self.path(name))?;
        Ok(self.path(name))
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
