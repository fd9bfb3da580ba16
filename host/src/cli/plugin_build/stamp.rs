//! Says what files a plugin was built from, so that a stale build is noticed. Times of files would not survive a
//! checkout or a copy.
//!
//! The stamp is a WebAssembly custom section that ends the file, where an ELF library ignores it too. It holds a hash for
//! each file, one of the package's name, the count of files, and [`NAME`] again.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};
use unspool_engine::snapshot::{INPUT, PIPELINE, is_never_searched};
use walkdir::{DirEntry, WalkDir};

use super::package;

const NAME: &[u8] = b"unspool-sources";

/// Any other file may be bundled as data.
const NEVER_SOURCES: [&str; 10] =
    [".wasm", ".so", ".dylib", ".jsonl", ".md", ".log", ".lock", "package-lock.json", "__pycache__", PIPELINE];

/// A larger file is taken for a sample.
const MAX_SOURCE_SIZE: u64 = 32 << 20;

type Hash = [u8; 8];

pub fn of(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let files = hash_files(folder)?;
    let (count, package) = (u32::try_from(files.len())?.to_le_bytes(), hash(&[name.as_bytes()]));
    let section = [&[NAME.len() as u8], NAME, files.as_flattened(), &package, &count, NAME].concat();
    // LEB128, padded to five bytes.
    let size = [0, 7, 14, 21].map(|shift| (section.len() >> shift) as u8 | 0x80);
    Ok([&[0][..], &size, &[0], &section].concat())
}

/// Whether `plugin` was built from the package in `folder`, and one of its files has changed or gone since. A new file
/// matters only once an old one names it.
pub fn is_stale(plugin: &[u8], folder: &Path) -> Result<bool> {
    let (Some((built_as, files)), Ok((_, package))) = (read(plugin), package::read(folder)) else { return Ok(false) };
    if *built_as != hash(&[package.name.as_bytes()]) {
        return Ok(false);
    }
    let present = HashSet::<Hash>::from_iter(hash_files(folder)?);
    Ok(files.iter().any(|file| !present.contains(file)))
}

fn read(plugin: &[u8]) -> Option<(&Hash, &[Hash])> {
    let (rest, count) = plugin.strip_suffix(NAME)?.split_last_chunk()?;
    let hashes = rest.as_rchunks().1;
    hashes.get(hashes.len().checked_sub(u32::from_le_bytes(*count) as usize + 1)?..)?.split_last()
}

fn hash_files(folder: &Path) -> Result<Vec<Hash>> {
    let is_searched = |entry: &DirEntry| {
        let (name, has) = (entry.file_name().to_string_lossy(), |file| entry.path().join(file).exists());
        let is_test = name == "tests" || name.starts_with("test_") || name.contains(".test.") || has(INPUT);
        let is_other = is_never_searched(&name) || NEVER_SOURCES.iter().any(|end| name.ends_with(end));
        entry.depth() == 0 || !(is_test || is_other || has("pyvenv.cfg"))
    };
    let mut hashes = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_searched) {
        let path = entry?.into_path();
        if path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_SOURCE_SIZE) {
            hashes.push(hash(&[path.strip_prefix(folder)?.as_os_str().as_encoded_bytes(), &[0], &fs::read(&path)?]));
        }
    }
    Ok(hashes)
}

fn hash(parts: &[&[u8]]) -> Hash {
    let digest = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    std::array::from_fn(|at| digest[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_to_a_file_of_the_build_makes_it_stale() {
        for (file, is_source) in [
            ("plugin.js", true),
            ("data/rates.json", true),
            ("new.js", false),
            ("out.jsonl", false),
            ("case/t.csv", false),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let write = |name: &str, text: &str| {
                fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
                fs::write(folder.path().join(name), text).unwrap();
            };
            for name in ["package.json", "plugin.js", "data/rates.json", "out.jsonl", "case/input.jsonl", "case/t.csv"]
            {
                write(name, r#"{"name":"p"}"#);
            }
            let [own, other] = ["p", "q"].map(|name| [b"code", &of(folder.path(), name).unwrap()[..]].concat());
            write(file, "changed");
            assert_eq!(is_stale(&own, folder.path()).unwrap(), is_source, "{file}");
            assert!(!is_stale(&other, folder.path()).unwrap());
        }
    }
}
