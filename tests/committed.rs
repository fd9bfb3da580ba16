//! What other toolchains make, and is committed, is that of the sources as they stand.

use std::collections::BTreeMap;
use std::fs;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::support::repository;

/// The sources, of those in `places`, whose hashes are not the ones in `list`.
fn changed(list: &str, places: &[&str], is_source: fn(&str) -> bool) -> Vec<String> {
    let recorded = fs::read_to_string(repository().join(list)).unwrap();
    let recorded: BTreeMap<_, _> =
        recorded.lines().map(|line| (line[66..].to_owned(), line[..64].to_owned())).collect();
    let mut current = BTreeMap::new();
    for entry in places.iter().flat_map(|place| WalkDir::new(repository().join(place))) {
        let entry = entry.unwrap();
        let name = entry.path().strip_prefix(repository()).unwrap().to_str().unwrap();
        if entry.file_type().is_file() && is_source(name) {
            current.insert(name.to_owned(), hex::encode(Sha256::digest(fs::read(entry.path()).unwrap())));
        }
    }
    current.keys().chain(recorded.keys()).filter(|name| current.get(*name) != recorded.get(*name)).cloned().collect()
}

#[test]
fn the_built_in_components_are_current() {
    let changed = changed("host/engine/builtins/sources.sha256", &["wit", "plugin-sdk", "plugins"], |name| {
        [".rs", ".wit", "Cargo.toml"].iter().any(|end| name.ends_with(end)) && !name.starts_with("plugins/examples/")
    });
    assert!(changed.is_empty(), "the built-in components are older than {changed:?}; run `plugins/rebuild`");
}

#[test]
fn the_editors_page_is_current() {
    let places = ["host/editor/page/src", "host/editor/page/build.js", "host/editor/page/package-lock.json"];
    let changed = changed("host/editor/dist/sources.sha256", &places, |_| true);
    assert!(changed.is_empty(), "the editor's page is older than {changed:?}; run `npm run build` in host/editor/page");
}

#[test]
fn the_json_module_of_python_plugins_is_current() {
    let places = ["host/python-json/src", "host/python-json/Cargo.toml", "host/python-json/Cargo.lock"];
    let changed = changed("host/templates/python-json/sources.sha256", &places, |_| true);
    assert!(changed.is_empty(), "the module is older than {changed:?}; run `host/python-json/rebuild`");
}
