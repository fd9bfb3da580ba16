//! A file that takes its name only once it is whole.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

pub struct AtomicFile {
    file: File,
    /// `None` while it has no name, so that nothing is left however the process ends.
    temporary: Option<TempPath>,
    target: PathBuf,
}

impl AtomicFile {
    /// Starts the file that is to be `target`. `mode` is subject to the umask.
    pub fn create(target: &Path, mode: u32) -> io::Result<Self> {
        let (file, temporary) = match unnamed::create(folder_of(target), mode) {
            Some(file) => (file, None),
            None => {
                let named = hidden_name().permissions(Permissions::from_mode(mode)).tempfile_in(folder_of(target))?;
                let (file, temporary) = named.into_parts();
                (file, Some(temporary))
            }
        };
        Ok(Self { file, temporary, target: target.to_owned() })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// The name that it has meanwhile, on a file system that needs one.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.temporary.as_deref()
    }

    /// Puts it in its place. Dropping it instead leaves the old file as it was.
    pub fn commit(self) -> io::Result<()> {
        let Self { file, temporary, target } = self;
        // The old file may be the only copy of the input, so the new one must be on disk before it goes.
        let replaces = target.exists();
        if replaces {
            file.sync_all()?;
        }
        // A link cannot replace a file, so then it needs another name for the moment before the rename.
        match temporary {
            Some(temporary) => temporary.persist(&target)?,
            None if !replaces && unnamed::link(&file, &target).is_ok() => {}
            None => hidden_name().make_in(folder_of(&target), |name| unnamed::link(&file, name))?.persist(&target)?,
        }
        // A folder that may be written but not read cannot be opened to sync it.
        if replaces && let Ok(folder) = File::open(folder_of(&target)) {
            folder.sync_all()?;
        }
        Ok(())
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn hidden_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".unspool-");
    builder
}

mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, linkat};

    /// `None` where the system or the file system has no such files.
    #[cfg(target_os = "linux")]
    pub fn create(folder: &Path, mode: u32) -> Option<File> {
        use rustix::fs::{OFlags, open};
        let file = File::from(open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, mode.into()).ok()?);
        path_of(&file).exists().then_some(file)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn create(_folder: &Path, _mode: u32) -> Option<File> {
        None
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, path_of(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn path_of(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}
