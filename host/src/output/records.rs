//! Where records go: standard output, a device or pipe, or a regular file that is replaced on success.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use tempfile::TempPath;

use crate::unix::{identity, widen_pipe};

pub struct OutputFile {
    encoder: Encoder,
    /// The temporary file being written, and the one that it is to become.
    replacement: Option<(TempPath, PathBuf)>,
}

enum Encoder {
    Plain(File),
    Gzip(GzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl OutputFile {
    pub fn stdout() -> io::Result<Self> {
        let file = stdout_file()?;
        widen_pipe(&file);
        Ok(Self { encoder: Encoder::Plain(file), replacement: None })
    }

    /// Compresses if `path` ends in `.gz` or `.zst`.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        let (file, replacement) = match &existing {
            // A link to an open descriptor, such as /dev/stdout, may lead to a regular file.
            Some(found) if !found.is_file() || names_a_descriptor(path) => {
                (File::options().append(true).open(path)?, None)
            }
            _ => {
                let target = follow_links(path);
                let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
                let mode = existing.as_ref().map_or(0o666, |_| 0o600);
                let temporary = tempfile::Builder::new()
                    .prefix(".unspool-")
                    .permissions(Permissions::from_mode(mode))
                    .tempfile_in(folder)?;
                let (file, temporary) = temporary.into_parts();
                if let Some(found) = &existing {
                    // Only root may give a file away; for anyone else it becomes their own.
                    std::os::unix::fs::fchown(&file, Some(found.uid()), Some(found.gid())).ok();
                    file.set_permissions(found.permissions())?;
                }
                (file, Some((temporary, target)))
            }
        };
        widen_pipe(&file);
        let encoder = match path.extension().and_then(|extension| extension.to_str()) {
            Some("gz") => Encoder::Gzip(GzEncoder::new(file, flate2::Compression::default())),
            Some("zst" | "zstd") => {
                let mut encoder = zstd::Encoder::new(file, 0)?;
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
            _ => Encoder::Plain(file),
        };
        Ok(Self { encoder, replacement })
    }

    /// The file that must not be left behind if the process is ended.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.replacement.as_ref().map(|(temporary, _)| &**temporary)
    }

    /// The regular file that is being written in place, as standard output may be.
    pub fn written_in_place(&self) -> Option<(u64, u64)> {
        match (&self.encoder, &self.replacement) {
            (Encoder::Plain(file), None) => identity(&file.metadata().ok()?),
            _ => None,
        }
    }

    /// Ends the stream and puts the file in its place. Dropping it instead leaves the old file as it was.
    pub fn commit(self) -> io::Result<()> {
        let file = match self.encoder {
            Encoder::Plain(file) => file,
            Encoder::Gzip(encoder) => encoder.finish()?,
            Encoder::Zstd(encoder) => encoder.finish()?,
        };
        let Some((temporary, target)) = self.replacement else { return Ok(()) };
        // The old file may be the only copy of the input, so the new one must be on disk before it goes.
        if target.exists() {
            file.sync_data()?;
        }
        Ok(temporary.persist(target)?)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.encoder {
            Encoder::Plain(file) => file,
            Encoder::Gzip(encoder) => encoder,
            Encoder::Zstd(encoder) => encoder,
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// Unbuffered, unlike `io::Stdout`, which would search every batch for its last newline.
fn stdout_file() -> io::Result<File> {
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
