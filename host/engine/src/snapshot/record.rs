//! Makes a case of a pipeline and some records.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use unspool_sdk::{Kind, Records};

use super::case::{EXPECTED, EXPECTED_ERRORS, INPUT, PIPELINE, Snapshot, SnapshotError};
use crate::Loader;
use crate::atomic_file::folder_of;
use crate::input::InputSettings;
use crate::manifest::{Manifest, PluginDeclaration, StepConfig, is_path};
use crate::suggestion::same_name;

/// Writes the case `folder`, whole or not at all, and never over another. `loader` must load `manifest`, and `records`
/// are as its `input` gave them. The case names each plugin that it uses, so that it runs with no flag.
pub fn write_case(
    folder: &Path,
    loader: &Loader,
    mut manifest: Manifest,
    records: Records,
    cancel_on: &AtomicBool,
) -> Result<(), SnapshotError> {
    if folder.symlink_metadata().is_ok() {
        let message = format!("{} exists already; choose another name", folder.display());
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, message).into());
    }
    let keep_arrays = records.iter().any(|record| record.kind() == Kind::Array);
    manifest.input = InputSettings { keep_arrays, ..InputSettings::default() }.into();
    (manifest.dead_letter, manifest.schema) = (None, None);
    let Snapshot { output, errors } =
        Snapshot::take(loader.clone().with_manifest(manifest.clone()), records.data, cancel_on)?;

    fs::create_dir_all(folder_of(folder))?;
    let draft = tempfile::Builder::new().prefix(".unspool-").tempdir_in(folder_of(folder))?;
    let mut plugins = Plugins { from: draft.path().canonicalize()?, files: loader.plugin_files(), used: Vec::new() };
    plugins.relocate(&mut manifest.steps)?;
    manifest.plugins = plugins.used;
    fs::write(draft.path().join(PIPELINE), manifest.to_yaml())?;
    for (name, contents) in [(INPUT, records.data), (EXPECTED, &output), (EXPECTED_ERRORS, &errors)] {
        if name != EXPECTED_ERRORS || !contents.is_empty() {
            fs::write(draft.path().join(name), contents)?;
        }
    }
    Ok(fs::rename(draft.path(), folder)?)
}

struct Plugins {
    from: PathBuf,
    files: Vec<(String, PathBuf)>,
    /// Without pins, since a case is there to test the next build.
    used: Vec<PluginDeclaration>,
}

impl Plugins {
    fn relocate(&mut self, steps: &mut [StepConfig]) -> io::Result<()> {
        for step in steps.iter_mut().filter(|step| !step.disabled) {
            if let Some((name, file)) = self.files.iter().find(|(name, _)| same_name(name, &step.kind.value)) {
                let file = folder_of(file).canonicalize()?.join(file.file_name().unwrap_or_default());
                let path = pathdiff::diff_paths(&file, &self.from).unwrap_or(file);
                if is_path(name) {
                    step.kind.value = path.to_string_lossy().into_owned();
                } else if self.used.iter().all(|used| used.name != *name) {
                    self.used.push(PluginDeclaration { name: name.clone(), path, sha256: None });
                }
            }
            self.relocate(&mut step.then)?;
            self.relocate(&mut step.otherwise)?;
        }
        Ok(())
    }
}
