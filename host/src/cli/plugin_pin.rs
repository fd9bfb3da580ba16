//! The commands that turn a reference into a pin: `plugin add`, `plugin update`, and `plugin show` of a reference.

use std::io::{self, Write};
use std::path::Path;

use unspool_engine::Printable;
use unspool_engine::manifest::document::{Document, PluginEntry};
use unspool_engine::manifest::{Manifest, ManifestFile, PluginSource, Saved, is_path};
use unspool_engine::registry::{self, Pinned, Reference};

use super::exit::Exit;
use super::option_changes;
use super::plugin_pin_args::{AddArgs, UpdateArgs};
use crate::{Code, Diagnostic, LoadError, Loader, StepType};

/// The step type or file `name`, or else what that reference means now.
pub fn find(loader: &Loader, name: &str) -> Result<StepType, LoadError> {
    match (loader.step_type(name), name.parse::<Reference>()) {
        (Err(error), Ok(reference)) if error.diagnostics()[0].code == Code::Unpinned => {
            describe(&reference.name(), &registry::resolve(&reference)?)
        }
        (found, _) => found,
    }
}

pub fn add(AddArgs { reference, name, manifest }: &AddArgs) -> Result<(), Exit> {
    let (mut draft, name) = (Draft::open(manifest)?, name.clone().unwrap_or_else(|| reference.name()));
    if name.is_empty() || is_path(&name) || Loader::default().step_type(&name).is_ok() {
        return Err(Exit::usage(format!("`{name}` is a built-in step or a path; choose another name with `--name`")));
    }
    let (known, pinned) = (draft.document.plugin(&name), registry::resolve(reference)?);
    if known.is_some_and(|known| pin_of(&known).as_ref() != Some(&pinned)) {
        return Err(Exit::usage(format!(
            "{} has a plugin `{name}` already; replace it with `unspool plugin update {name} --to {reference}`, or choose \
             another name with `--name`",
            manifest.display()
        )));
    }
    let plugin = describe(&name, &pinned)?;
    draft.pin(&name, &pinned)?;
    draft.save()?;
    print(&[format!("added `{name}` to {}: {}", manifest.display(), build(&plugin))])
}

pub fn update(UpdateArgs { name, to, dry_run, manifest }: &UpdateArgs) -> Result<(), Exit> {
    let (mut draft, mut lines) = (Draft::open(manifest)?, Vec::new());
    let entries = match name {
        Some(name) => Vec::from_iter(draft.document.plugin(name)),
        None => draft.document.plugins().into_iter().filter(|entry| entry.oci.is_some()).collect(),
    };
    if entries.is_empty() {
        let lacking = match (&draft.saved.text, name) {
            (None, _) => "does not exist; name the manifest with `-m`".to_owned(),
            (_, Some(name)) => format!("has no plugin `{name}`"),
            (_, None) => "has no plugin from a registry; `unspool plugin add` adds one".to_owned(),
        };
        return Err(Exit::usage(format!("{} {lacking}", manifest.display())));
    }
    for entry in entries {
        let pinned = registry::resolve(&target(&entry, to.as_deref()).map_err(Exit::usage)?)?;
        lines.extend(changes(&entry, &pinned)?);
        draft.pin(&entry.name, &pinned)?;
    }
    let errors = draft.new_errors();
    // Saved first, so that a reader who leaves early cannot stop it.
    if !dry_run {
        draft.save()?;
    }
    let printed = print(&lines);
    if errors.is_empty() {
        return printed;
    }
    let outcome =
        if *dry_run { "would not load with the new pin" } else { "has the new pin, and does not load with it" };
    let errors = String::from_iter(errors.iter().map(|error| format!("{error}\n\nerror: ")));
    Err(Exit::usage(format!("{errors}{} {outcome} until that is mended", manifest.display())))
}

fn target(entry: &PluginEntry, to: Option<&str>) -> Result<Reference, String> {
    match (to, &entry.oci) {
        (Some(reference), _) if reference.contains('/') => reference.parse(),
        (Some(tag), Some(known)) => known.parse::<Reference>()?.with_tag(tag),
        (None, Some(known)) => known.parse(),
        (_, None) => Err(format!("`{}` is a file; `--to` with a whole reference replaces it", entry.name)),
    }
}

/// Pulls the new build, and tells how it differs from the one that `entry` pins.
fn changes(entry: &PluginEntry, pinned: &Pinned) -> Result<Vec<String>, LoadError> {
    let (name, old) = (&entry.name, pin_of(entry));
    let new = describe(name, pinned)?;
    if old.as_ref() == Some(pinned) {
        return Ok(vec![format!("{name} is up to date: {}", build(&new))]);
    }
    let details = match old.map(|old| (describe(name, &old), old)) {
        None => Vec::new(),
        Some((Ok(old), _)) => [vec![format!("was {}", build(&old))], option_changes::between(&old, &new)].concat(),
        Some((Err(error), old)) => vec![
            format!("was {}, sha256 {}", old.reference(), old.sha256()),
            format!("the options cannot be compared: {}", error.summary()),
        ],
    };
    let details = details.into_iter().map(|line| format!("  {line}"));
    Ok([format!("{name}: {}", build(&new))].into_iter().chain(details).collect())
}

fn pin_of(entry: &PluginEntry) -> Option<Pinned> {
    Pinned::new(entry.oci.as_ref()?.parse().ok()?, entry.sha256.as_ref()?)
}

fn describe(name: &str, pinned: &Pinned) -> Result<StepType, LoadError> {
    Loader::default().describe(name, &PluginSource::Registry(pinned.clone().into()))
}

fn build(plugin: &StepType) -> String {
    let (version, sha256) = plugin.build.clone().unwrap_or_default();
    format!("version {version}, {}, sha256 {sha256}", plugin.reference.as_deref().unwrap_or_default())
}

fn print(lines: &[String]) -> Result<(), Exit> {
    Ok(lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", Printable(line)))?)
}

/// A manifest's file, with the changes that are not saved yet.
struct Draft {
    file: ManifestFile,
    saved: Saved,
    document: Document,
}

impl Draft {
    fn open(path: &Path) -> Result<Self, Exit> {
        let file = ManifestFile::new(path.to_owned());
        let saved = file.read().map_err(Exit::usage)?;
        let document = Document::parse(saved.text.as_deref().unwrap_or_default()).map_err(LoadError::from)?;
        if !document.is_manifest() {
            return Err(Exit::usage(format!("{} is not a manifest: it has no `steps`", path.display())));
        }
        Ok(Self { file, saved, document })
    }

    fn pin(&mut self, name: &str, pinned: &Pinned) -> Result<(), Exit> {
        self.document.pin(name, pinned).map_err(|_| {
            Exit::usage(format!(
                "{} is laid out so that more than `{name}` would change; under `plugins`, write `{name}: {{ oci: \"{}\", \
                 sha256: \"{}\" }}`",
                self.file.path.display(),
                pinned.reference(),
                pinned.sha256()
            ))
        })
    }

    fn is_changed(&self) -> bool {
        self.saved.text.as_deref() != Some(self.document.text())
    }

    /// Those that the changes cause. Others may only be for want of the flags and the environment of a real run.
    fn new_errors(&self) -> Vec<Diagnostic> {
        let path = &self.file.path;
        let check = |text| {
            let loader = Manifest::parse(&path.to_string_lossy(), text).map(Loader::from_manifest);
            let loaded = loader.and_then(|loader| loader.relative_to(path.parent().unwrap_or(path)).load());
            loaded.err().map(|error| error.diagnostics().to_vec()).unwrap_or_default()
        };
        let mut errors = if self.is_changed() { check(self.document.text()) } else { Vec::new() };
        if !errors.is_empty() {
            let known = check(self.saved.text.as_deref().unwrap_or_default());
            errors.retain(|error| known.iter().all(|known| known.message != error.message));
        }
        errors
    }

    fn save(&self) -> Result<(), Exit> {
        if self.is_changed() && self.file.replace(self.document.text(), &self.saved.version)?.is_none() {
            return Err(Exit::usage(format!("{} was changed meanwhile; try again", self.file.path.display())));
        }
        Ok(())
    }
}
