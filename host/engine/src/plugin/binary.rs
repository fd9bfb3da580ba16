//! A plugin's file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use sha2::{Digest, Sha256};

const MAX_FILE_SIZE: ByteSize = ByteSize::mib(256);

/// A plugin's code, read once: the bytes that are hashed are the bytes that run.
pub struct Binary {
    pub(super) bytes: std::borrow::Cow<'static, [u8]>,
    pub sha256: String,
    pub provenance: Provenance,
}

/// Where a plugin's code came from.
#[derive(Clone, PartialEq)]
pub enum Provenance {
    BuiltIn,
    File(PathBuf),
}

impl Provenance {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn => None,
            Self::File(path) => Some(path),
        }
    }

    /// Only what is compiled into the host is trusted to write valid records.
    pub(super) fn is_trusted(&self) -> bool {
        *self == Self::BuiltIn
    }
}

impl Binary {
    pub fn builtin(bytes: &'static [u8]) -> Self {
        Self { bytes: bytes.into(), sha256: hex::encode(Sha256::digest(bytes)), provenance: Provenance::BuiltIn }
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        (File::open(path).and_then(|file| file.take(MAX_FILE_SIZE.as_u64() + 1).read_to_end(&mut bytes)))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if bytes.len() as u64 > MAX_FILE_SIZE.as_u64() {
            return Err(format!("{} is larger than {MAX_FILE_SIZE}, the most that a plugin may be", path.display()));
        }
        Ok(Self {
            sha256: hex::encode(Sha256::digest(&bytes)),
            bytes: bytes.into(),
            provenance: Provenance::File(path.to_owned()),
        })
    }
}
