//! The files that a user names, listed before any is read.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::source::Input;
use crate::printable::Printable;
use crate::unix::identity;

/// Files, and those in folders.
#[derive(Default)]
pub struct InputFiles {
    /// `-` is standard input.
    pub paths: Vec<PathBuf>,
    bytes: u64,
    has_pipe: bool,
    hidden: Vec<PathBuf>,
    /// For each regular file, whether it was found in a folder.
    identities: HashMap<(u64, u64), bool>,
}

impl InputFiles {
    /// Adds a file, or a folder's files in name order, recursively and without hidden ones. Returns their inputs.
    pub fn add(&mut self, path: &Path) -> io::Result<Vec<Input<'static>>> {
        if path == Path::new("-") {
            self.note(path, &File::from(io::stdin().as_fd().try_clone_to_owned()?).metadata()?, false);
            return Ok(vec![Input::stdin()]);
        }
        let unreadable =
            |error: io::Error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()));
        let (found, first, mut hidden) = (fs::metadata(path).map_err(unreadable)?, self.paths.len(), Vec::new());
        if !found.is_dir() {
            self.note(path, &found, false);
            return Ok(vec![Input::path(path)]);
        }
        let is_visible = |entry: &walkdir::DirEntry| {
            let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
            hidden.extend(is_hidden.then(|| entry.path().to_owned()));
            !is_hidden
        };
        let walk = WalkDir::new(path).follow_links(true).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        for entry in walk.into_iter().filter_entry(is_visible) {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                self.note(entry.path(), &entry.metadata()?, true);
            }
        }
        self.hidden.extend(hidden);
        Ok(self.paths[first..].iter().map(Input::path).collect())
    }

    /// Their total size, unless one is a pipe.
    pub fn size(&self) -> Option<u64> {
        (!self.has_pipe).then_some(self.bytes)
    }

    /// What the user must hear of, if hidden files were left out.
    pub fn note_on_hidden(&self) -> Option<String> {
        let first = self.hidden.first()?.to_string_lossy();
        Some(format!("left out {} hidden, such as {}; name one to read it", self.hidden.len(), Printable(&first)))
    }

    fn note(&mut self, path: &Path, found: &Metadata, is_in_folder: bool) {
        self.paths.push(path.to_owned());
        (self.bytes, self.has_pipe) = (self.bytes + found.len(), self.has_pipe || !found.is_file());
        self.identities.extend(identity(found).map(|file| (file, is_in_folder)));
    }

    pub(crate) fn include(&self, file: Option<(u64, u64)>) -> bool {
        file.is_some_and(|file| self.identities.contains_key(&file))
    }

    pub(crate) fn found_in_a_folder(&self, file: Option<(u64, u64)>) -> bool {
        file.is_some_and(|file| self.identities.get(&file) == Some(&true))
    }
}
