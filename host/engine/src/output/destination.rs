//! Where records go: standard output, a device or pipe, or a regular file that is replaced on success.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use super::access;
use crate::atomic_file::AtomicFile;

/// Replaces the file at `path` as an output would, so that whoever watches it never sees half of it.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let (mut file, replacement) = open(path)?;
    file.write_all(contents)?;
    replacement.map_or(Ok(()), AtomicFile::commit)
}

/// The file to write to and, unless that is written in place, what puts it there.
pub fn open(path: &Path) -> io::Result<(File, Option<AtomicFile>)> {
    let existing = fs::metadata(path).ok();
    Ok(match &existing {
        // A link to an open descriptor, such as /dev/stdout, may lead to a regular file.
        Some(found) if !found.is_file() || names_a_descriptor(path) => (File::options().append(true).open(path)?, None),
        Some(found) => {
            let target = follow_links(path);
            access::require_writable(&target, found)?;
            let replacement = AtomicFile::create(&target, 0o600)?;
            access::copy(&target, found, replacement.file())?;
            (replacement.file().try_clone()?, Some(replacement))
        }
        None => {
            let new = AtomicFile::create(&follow_links(path), 0o666)?;
            (new.file().try_clone()?, Some(new))
        }
    })
}

/// Unbuffered, unlike `io::Stdout`, which would search every batch for its last newline.
pub fn stdout_file() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

fn names_a_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix))
}

/// The file that `path` leads to, which need not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_default()
}
