//! Pulled plugins on disk, each named by its SHA-256. Nothing is evicted, so that an old pin still runs with no network.
//! Unlike the cache of machine code it need not be private: what is read is checked against the pin.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::atomic_file::{AtomicFile, folder_of};

pub fn path_of(sha256: &str) -> PathBuf {
    let chosen = std::env::var_os("UNSPOOL_CACHE_DIR").map(PathBuf::from);
    let base = chosen.unwrap_or_else(|| dirs::data_dir().unwrap_or_else(std::env::temp_dir).join("unspool"));
    base.join("plugins").join(format!("{sha256}.wasm"))
}

pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let pending = AtomicFile::create(path, 0o666)?;
    pending.file().write_all(bytes)?;
    pending.commit()
}
