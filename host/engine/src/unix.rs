//! What input and output both ask of the system about a file.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;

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
