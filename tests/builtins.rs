//! The committed components are those of the sources.

use std::collections::BTreeMap;
use std::fs;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::support::repository;

#[test]
fn are_built_from_the_sources_as_they_stand() {
    let recorded = fs::read_to_string(repository().join("host/engine/builtins/sources.sha256")).unwrap();
    let recorded: BTreeMap<_, _> =
        recorded.lines().map(|line| (line[66..].to_owned(), line[..64].to_owned())).collect();
    let mut current = BTreeMap::new();
    for entry in ["wit", "plugin-sdk", "plugins"].iter().flat_map(|folder| WalkDir::new(repository().join(folder))) {
        let entry = entry.unwrap();
        let name = entry.path().strip_prefix(repository()).unwrap().to_str().unwrap();
        if [".rs", ".wit", "Cargo.toml"].iter().any(|end| name.ends_with(end)) && !name.starts_with("plugins/examples/")
        {
            current.insert(name.to_owned(), hex::encode(Sha256::digest(fs::read(entry.path()).unwrap())));
        }
    }
    let changed: Vec<_> =
        current.keys().chain(recorded.keys()).filter(|name| current.get(*name) != recorded.get(*name)).collect();
    assert!(changed.is_empty(), "the built-in components are older than {changed:?}; run `plugins/rebuild`");
}
