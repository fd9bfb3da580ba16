//! The files that a run writes: its records, and its dead letters.

mod dead_letters;
mod records;

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;

pub use dead_letters::DeadLetterFile;
pub use records::{OutputFile, follow_links};

/// Tells regular files apart, whatever links lead to them.
pub fn identity(found: &Metadata) -> Option<(u64, u64)> {
    found.is_file().then(|| (found.dev(), found.ino()))
}

/// Lets a pipe hold whole batches, if the system allows; anything else is left as it is.
pub fn widen_pipe(file: &File) {
    #[cfg(target_os = "linux")]
    rustix::pipe::fcntl_setpipe_size(file, 1 << 20).ok();
    #[cfg(not(target_os = "linux"))]
    let _ = file;
}
