//! The files that a step's options name, which the host reads for its plugin.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;

use super::dependencies::Dependencies;
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::manifest::node::{Content, Node, Style};
use crate::manifest::{Manifest, StepConfig};

/// Files and environment variables.
#[derive(Clone, Debug, Default)]
pub struct SideData {
    /// Relative to the current directory.
    pub files: Vec<PathBuf>,
    /// Their names.
    pub variables: Vec<String>,
}

impl SideData {
    /// Only a plugin's schema says which options are files, so here the text of any counts as one.
    pub(super) fn named_by(manifest: &Manifest, folder: &Path) -> Self {
        let (mut named, mut steps) = (Self::default(), manifest.steps.clone());
        while let Some(StepConfig { options, then, otherwise, .. }) = steps.pop() {
            steps.extend(then.into_iter().chain(otherwise));
            for (_, mut value) in options {
                value.visit_mut(&mut |node| match &node.content {
                    Content::Scalar(text, _) => named.files.push(folder.join(text)),
                    Content::Env { name, .. } => {
                        named.files.extend(std::env::var_os(name).map(|text| folder.join(text)));
                        named.variables.push(name.clone());
                    }
                    _ => {}
                });
            }
        }
        named.files.retain(|path| !path.is_dir());
        named
    }
}

pub struct SideFiles<'a> {
    /// What paths are relative to.
    pub base: &'a Path,
    pub allowed: Option<&'a SideData>,
    pub dependencies: &'a mut Dependencies,
}

impl SideFiles<'_> {
    /// Reads each file that the typed `options` name, and puts its number in place of its path. The plugin gets a copy,
    /// so together they must fit in its `memory`.
    pub fn read(&mut self, options: &mut Node, memory: ByteSize, errors: &mut Errors) -> Vec<Arc<[u8]>> {
        let mut files = Vec::<Arc<[u8]>>::new();
        options.visit_mut(&mut |node| {
            let Content::Scalar(written, Style::File) = &node.content else { return };
            let room = memory.as_u64() - files.iter().map(|file| file.len() as u64).sum::<u64>();
            let bytes = errors.take(self.read_one(written, room).map_err(|error| error.at(&node.span)));
            node.content = Content::Scalar(files.len().to_string(), Style::Plain);
            files.push(bytes.unwrap_or_default().into());
        });
        files
    }

    fn read_one(&mut self, written: &str, room: u64) -> Result<Vec<u8>, Diagnostic> {
        let path = self.base.join(written);
        let failure = |code, cause: &str| Diagnostic::new(code, format!("{} {cause}", path.display()));
        let is_same = |allowed: &PathBuf| {
            allowed.canonicalize().is_ok_and(|allowed| path.canonicalize().is_ok_and(|path| path == allowed))
        };
        if self.allowed.is_some_and(|allowed| !allowed.files.iter().any(|allowed| *allowed == path || is_same(allowed)))
        {
            let error = failure(Code::Io, "is not one of the files that were given at the start");
            return Err(error.help("name it in the manifest's file, or with `--side-file`, and start again"));
        }
        self.dependencies.note(&path);
        let unreadable = |error: io::Error| failure(Code::Io, &format!("cannot be read: {error}"));
        // Opening a pipe could wait for ever, and a reload could not read it again.
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(failure(Code::Io, "is not a regular file"));
        }
        if metadata.len() > room {
            return Err(failure(Code::TooLarge, "does not fit in the step's memory").help("raise `limits.memory`"));
        }
        let mut bytes = Vec::new();
        File::open(&path).and_then(|file| file.take(room).read_to_end(&mut bytes)).map_err(unreadable)?;
        Ok(bytes)
    }
}
