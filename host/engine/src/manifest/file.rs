//! A manifest on disk, for the commands that change it.

use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Read};
use std::path::PathBuf;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use parking_lot::Mutex;
use serde::Serialize;

use super::text::read_text;
use crate::output::replace_file;

/// More than any manifest may be, in any encoding.
const MAX_BYTES: u64 = 4 << 20;

/// The file need not exist.
pub struct ManifestFile {
    /// Where it is.
    pub path: PathBuf,
    saving: Mutex<()>,
}

/// What the file holds.
#[derive(Default, Serialize)]
pub struct Saved {
    /// `None` if there is no file.
    pub text: Option<String>,
    /// Changes whenever its bytes do.
    pub version: String,
    #[serde(skip)]
    marked_as: Option<&'static Encoding>,
    #[serde(skip)]
    /// If every line ends in something other than `\n`.
    line_end: Option<&'static str>,
}

impl ManifestFile {
    /// Reads nothing yet.
    pub fn new(path: PathBuf) -> Self {
        Self { path, saving: Mutex::default() }
    }

    /// Its text has `\n` for whatever ends every line of the file.
    pub fn read(&self) -> io::Result<Saved> {
        let read = || {
            let mut bytes = Vec::new();
            match File::open(&self.path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Saved::default()),
                file => file?.take(MAX_BYTES).read_to_end(&mut bytes)?,
            };
            let text = read_text(&*bytes)?;
            let ends_every_line = |end: &&str| text.contains(end) && !text.replace(end, "").contains(['\r', '\n']);
            let line_end = ["\r\n", "\r"].into_iter().find(ends_every_line);
            let text = Some(text.replace(line_end.unwrap_or("\n"), "\n"));
            let marked_as = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
            io::Result::Ok(Saved { text, version: version(&bytes), marked_as, line_end })
        };
        read().map_err(|error| self.failed_to("read the manifest", &error))
    }

    /// Writes `text` with the file's own line ends and encoding, and returns its version. Writes nothing if the file is
    /// not at `expected`.
    pub fn replace(&self, text: &str, expected: &str) -> io::Result<Option<String>> {
        let (_alone, old) = (self.saving.lock(), self.read()?);
        if old.version != expected {
            return Ok(None);
        }
        let mark = if old.marked_as.is_some() { "\u{feff}" } else { "" };
        let text = mark.to_owned()
            + &old.line_end.map_or_else(|| text.to_owned(), |end| text.replace("\r\n", "\n").replace('\n', end));
        let bytes = match old.marked_as.unwrap_or(UTF_8) {
            encoding if encoding == UTF_8 => text.into_bytes(),
            encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        };
        replace_file(&self.path, &bytes).map_err(|error| self.failed_to("write", &error))?;
        Ok(Some(version(&bytes)))
    }

    fn failed_to(&self, action: &str, error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot {action} {}: {error}", self.path.display()))
    }
}

/// Changes whenever `state` does.
pub fn version(state: &impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(state))
}
