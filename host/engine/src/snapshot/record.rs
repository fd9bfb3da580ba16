//! Makes a case of a pipeline and some records.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use unspool_sdk::{Kind, Records};

use super::case::{Case, EXPECTED, EXPECTED_ERRORS, INPUT, PIPELINE, Snapshot, SnapshotError};
use crate::Loader;
use crate::atomic_file::folder_of;
use crate::input::InputSettings;
use crate::manifest::{Manifest, PluginDeclaration, PluginSource, StepConfig, is_path};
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
    let case = Case::new(loader.clone().with_manifest(manifest.clone()), records.data, cancel_on);
    let Snapshot { output, errors } = case.take()?;
    case.loader.load()?.mark_files(&mut manifest);

    fs::create_dir_all(folder_of(folder))?;
    let draft = tempfile::Builder::new().prefix(".unspool-").tempdir_in(folder_of(folder))?;
    let mut plugins = Plugins {
        from: draft.path().canonicalize()?,
        files: loader.plugin_files(),
        declared: manifest.plugins,
        used: Vec::new(),
    };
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
    declared: Vec<PluginDeclaration>,
    /// Files are without pins, since a case is there to test the next build.
    used: Vec<PluginDeclaration>,
}

impl Plugins {
    fn path_to(&self, file: &Path) -> io::Result<PathBuf> {
        let file = folder_of(file).canonicalize()?.join(file.file_name().unwrap_or_default());
        Ok(pathdiff::diff_paths(&file, &self.from).unwrap_or(file))
    }

    fn relocate(&mut self, steps: &mut [StepConfig]) -> io::Result<()> {
        for step in steps.iter_mut().filter(|step| !step.disabled) {
            if let Some((name, file)) = self.files.iter().find(|(name, _)| same_name(name, &step.kind.value)) {
                let path = self.path_to(file)?;
                if is_path(name) {
                    step.kind.value = path.to_string_lossy().into_owned();
                } else if self.used.iter().all(|used| used.name != *name) {
                    self.used.push(PluginDeclaration {
                        name: name.clone(),
                        source: PluginSource::File { path, sha256: None },
                    });
                }
            }
            let is_pulled = |plugin: &mut PluginDeclaration| {
                matches!(plugin.source, PluginSource::Registry(_)) && same_name(&plugin.name, &step.kind.value)
            };
            self.used.extend(self.declared.extract_if(.., is_pulled));
            step.map_files(&|file| self.path_to(file).unwrap_or_else(|_| file.to_owned()));
            self.relocate(&mut step.then)?;
            self.relocate(&mut step.otherwise)?;
        }
        Ok(())
    }
}
