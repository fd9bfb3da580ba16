//! Keeps a run's output, dead letters and input from being one file where that would lose records.

use std::fs;
use std::path::Path;

use super::dead_letters::DeadLetterFile;
use super::destination::follow_links;
use super::file::OutputFile;
use crate::input::InputFiles;
use crate::unix::identity;

impl InputFiles {
    /// Whether writing to `output` would replace one of them. Fails if it lies in one of their folders.
    pub fn are_replaced_by(&self, output: &Path) -> Result<bool, String> {
        if self.found_in_a_folder(identity_of(output)) {
            return Err(format!(
                "{} is in an input folder, so an earlier output would be read as input; move it, or write elsewhere",
                output.display()
            ));
        }
        Ok(self.include(identity_of(output)))
    }

    /// Whether `output` is one of them, and is being written in place.
    pub fn are_written_by(&self, output: &OutputFile) -> bool {
        self.include(output.written_in_place())
    }

    /// Fails if `path` is one of them, or the output, which has the name `output_path` if it has any.
    pub fn open_dead_letters(
        &self,
        path: &Path,
        output: Option<&OutputFile>,
        output_path: Option<&Path>,
    ) -> Result<DeadLetterFile, String> {
        let identity = identity_of(path);
        let is_output = output_path.is_some_and(|output| is_same_file(output, path))
            || identity.is_some() && identity == output.and_then(OutputFile::written_in_place);
        match self.include(identity).then_some("an input").or(is_output.then_some("the output")) {
            Some(role) => Err(format!(
                "the dead-letter file {} is also {role}; name another with `--dead-letter`",
                path.display()
            )),
            None => DeadLetterFile::new(path)
                .map_err(|error| format!("cannot write dead letters to {}: {error}", path.display())),
        }
    }
}

fn identity_of(path: &Path) -> Option<(u64, u64)> {
    identity(&fs::metadata(path).ok()?)
}

/// Whether two paths name one regular file, or would once it is made.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let would_be = |path: &Path| {
        let absolute = std::path::absolute(follow_links(path)).ok()?;
        Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
    };
    match (a.exists(), b.exists()) {
        (false, false) => would_be(a).is_some_and(|a| Some(a) == would_be(b)),
        _ => identity_of(a).is_some_and(|a| Some(a) == identity_of(b)),
    }
}
