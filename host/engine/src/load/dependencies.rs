//! The files that a load depended on, and how they stood just before it read them.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Some files, each as it stood when it was noted. Two are equal if none has changed.
#[derive(Clone, Default, PartialEq, Hash)]
pub struct Dependencies(Vec<(PathBuf, Option<Version>)>);

/// Taken through symbolic links, so it changes on a write, a rename over the file, or a swapped link.
#[derive(Clone, Copy, PartialEq, Hash)]
struct Version {
    identity: (u64, u64),
    size: u64,
    changed: (i64, i64),
}

impl Dependencies {
    /// Adds a file, which need not exist.
    pub fn note(&mut self, path: &Path) {
        let version = std::fs::metadata(path).ok().map(|found| Version {
            identity: (found.dev(), found.ino()),
            size: found.len(),
            changed: (found.ctime(), found.ctime_nsec()),
        });
        self.0.push((path.to_owned(), version));
    }

    /// The same files as they stand now.
    pub(crate) fn now(&self) -> Self {
        let mut now = Self::default();
        self.paths().for_each(|path| now.note(path));
        now
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(path, _)| path.as_path())
    }
}
