//! Says what sources a plugin was built from, so that a stale build is noticed. Times of files would not survive a
//! checkout or a copy.

use std::fs;
use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};
use unspool_engine::snapshot::is_never_searched;
use walkdir::{DirEntry, WalkDir};

use super::package;

/// The start of a WebAssembly custom section: its size, and its name. Two hashes follow, of the package's name and of
/// its sources. It ends the file, where an ELF library ignores it too.
const HEADER: &[u8] = b"\0\x50\x0funspool-sources";
const HASH_LEN: usize = 32;

const SOURCE_EXTENSIONS: [&str; 8] = ["rs", "toml", "wit", "py", "js", "mjs", "cjs", "ts"];

pub fn of(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_test = name == "tests" || name.starts_with("test_") || name.contains(".test.");
        entry.depth() == 0 || !(is_never_searched(&name) || is_test || entry.path().join("pyvenv.cfg").exists())
    };
    let mut sources = Sha256::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_searched) {
        let path = entry?.into_path();
        let is_source = path.ends_with("package.json")
            || path.extension().is_some_and(|end| SOURCE_EXTENSIONS.iter().any(|known| end == *known));
        if is_source && path.is_file() {
            sources.update(path.strip_prefix(folder)?.as_os_str().as_encoded_bytes());
            sources.update(Sha256::digest(fs::read(&path)?));
        }
    }
    Ok([HEADER, &Sha256::digest(name), &sources.finalize()].concat())
}

/// Whether `plugin` was built from the package in `folder`, and that has changed since.
pub fn is_stale(plugin: &[u8], folder: &Path) -> Result<bool> {
    let Some(stamp) = plugin.last_chunk::<{ HEADER.len() + 2 * HASH_LEN }>() else { return Ok(false) };
    let Ok((_, package)) = package::read(folder) else { return Ok(false) };
    let is_its_own = stamp.starts_with(&[HEADER, &Sha256::digest(&package.name)].concat());
    Ok(is_its_own && of(folder, &package.name)? != stamp)
}
