//! The files that a command line names, checked before any is read.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::exit::Exit;
use crate::Input;
use unspool_engine::Printable;
use unspool_engine::output::identity;

pub struct InputFiles {
    /// `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// Their total size, unless one is a pipe.
    pub size: Option<u64>,
    /// For each regular file, whether it was found in a folder.
    identities: HashMap<(u64, u64), bool>,
}

impl InputFiles {
    /// Folders give their files in name order, recursively. Hidden ones are left out, with a word.
    pub fn list(paths: &[PathBuf]) -> Result<Self, Exit> {
        let mut files = Self { paths: Vec::new(), size: Some(0), identities: HashMap::new() };
        let (stdin, mut hidden) = ([PathBuf::from("-")], Vec::new());
        for path in if paths.is_empty() { &stdin } else { paths } {
            if *path == stdin[0] {
                files.add(path, &File::from(io::stdin().as_fd().try_clone_to_owned()?).metadata()?, false);
                continue;
            }
            let found =
                fs::metadata(path).map_err(|error| Exit::usage(format!("cannot read {}: {error}", path.display())))?;
            if !found.is_dir() {
                files.add(path, &found, false);
                continue;
            }
            let is_visible = |entry: &walkdir::DirEntry| {
                let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
                hidden.extend(is_hidden.then(|| entry.path().to_owned()));
                !is_hidden
            };
            for entry in WalkDir::new(path)
                .follow_links(true)
                .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()))
                .into_iter()
                .filter_entry(is_visible)
            {
                let entry = entry.map_err(Exit::usage)?;
                if !entry.file_type().is_dir() {
                    files.add(entry.path(), &entry.metadata().map_err(Exit::usage)?, true);
                }
            }
        }
        if let Some(first) = hidden.first() {
            tracing::warn!(
                "left out {} hidden, such as {}; name one to read it",
                hidden.len(),
                Printable(&first.to_string_lossy())
            );
        }
        Ok(files)
    }

    pub fn inputs(&self) -> Vec<Input<'static>> {
        self.paths.iter().map(|path| if path == Path::new("-") { Input::stdin() } else { Input::path(path) }).collect()
    }

    fn add(&mut self, path: &Path, found: &Metadata, is_in_folder: bool) {
        self.paths.push(path.to_owned());
        self.size = self.size.filter(|_| found.is_file()).map(|size| size + found.len());
        self.identities.extend(identity(found).map(|file| (file, is_in_folder)));
    }

    pub fn include(&self, file: Option<(u64, u64)>) -> bool {
        file.is_some_and(|file| self.identities.contains_key(&file))
    }

    pub fn found_in_a_folder(&self, file: Option<(u64, u64)>) -> bool {
        file.is_some_and(|file| self.identities.get(&file) == Some(&true))
    }
}

pub fn identity_of(path: &Path) -> Option<(u64, u64)> {
    identity(&fs::metadata(path).ok()?)
}

/// Whether two paths name one regular file, or would once it is made.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let would_be = |path: &Path| {
        let absolute = std::path::absolute(unspool_engine::output::follow_links(path)).ok()?;
        Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
    };
    match (a.exists(), b.exists()) {
        (false, false) => would_be(a).is_some_and(|a| Some(a) == would_be(b)),
        _ => identity_of(a).is_some_and(|a| Some(a) == identity_of(b)),
    }
}
