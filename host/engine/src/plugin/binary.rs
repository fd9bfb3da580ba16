//! A plugin's file.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use sha2::{Digest, Sha256};

pub const MAX_FILE_SIZE: ByteSize = ByteSize::mib(256);

/// A plugin's code, read once: the bytes that are hashed are the bytes that run.
pub struct Binary {
    pub(super) bytes: Cow<'static, [u8]>,
    pub sha256: String,
    pub provenance: Provenance,
}

/// Where a plugin's code came from.
#[derive(Clone, PartialEq)]
pub enum Provenance {
    BuiltIn,
    File(PathBuf),
    /// `path` is its place in the local store.
    Registry {
        reference: String,
        path: PathBuf,
    },
}

impl Provenance {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::BuiltIn => None,
            Self::File(path) | Self::Registry { path, .. } => Some(path),
        }
    }

    pub fn reference(&self) -> Option<&str> {
        match self {
            Self::Registry { reference, .. } => Some(reference),
            Self::BuiltIn | Self::File(_) => None,
        }
    }

    /// Only what is compiled into the host is trusted to write valid records.
    pub(super) fn is_trusted(&self) -> bool {
        *self == Self::BuiltIn
    }
}

impl Binary {
    pub fn new(bytes: impl Into<Cow<'static, [u8]>>, provenance: Provenance) -> Self {
        let bytes = bytes.into();
        Self { sha256: hex::encode(Sha256::digest(&bytes)), bytes, provenance }
    }

    pub fn builtin(bytes: &'static [u8]) -> Self {
        Self::new(bytes, Provenance::BuiltIn)
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        (File::open(path).and_then(|file| file.take(MAX_FILE_SIZE.as_u64() + 1).read_to_end(&mut bytes)))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        if bytes.len() as u64 > MAX_FILE_SIZE.as_u64() {
            return Err(format!("{} is larger than {MAX_FILE_SIZE}, the most that a plugin may be", path.display()));
        }
        Ok(Self::new(bytes, Provenance::File(path.to_owned())))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Going by its header.
    pub fn is_component(&self) -> bool {
        matches!(self.bytes(), [0, b'a', b's', b'm', _, _, 1, 0, ..])
    }
}
