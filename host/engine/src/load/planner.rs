//! Takes a [`Loader`] through the passes.

use std::path::PathBuf;

use indexmap::IndexSet;
use sha2::{Digest, Sha256};

use super::catalog::{Catalog, Kind};
use super::dependencies::Dependencies;
use super::loader::{Loader, Part};
use super::resolve::{self, Inherited, Resolver};
use super::side_data::{SideData, SideFiles};
use super::stages::StageBuilder;
use super::step_type::StepType;
use super::{ids, layout};
use crate::batch::Address;
use crate::clock::Clock;
use crate::diagnostic::{Code, Diagnostic, Errors, LoadError};
use crate::failure::OnError;
use crate::input::InputSettings;
use crate::limits::{DEFAULT_RECORD_SIZE, Limits};
use crate::manifest::read::Needs;
use crate::manifest::{Manifest, PluginSource, Spanned, StepConfig};
use crate::pipeline::{Plan, PluginUse};
use crate::plugin::Compiler;
use crate::replay::LetterMetadata;

/// Notes in `dependencies` every file that the outcome depends on, even if it fails.
pub fn plan(loader: &Loader, compiler: &Compiler, dependencies: &mut Dependencies) -> Result<Plan, LoadError> {
    let mut errors = Errors::default();
    let mut manifest = loader.read(Needs::Steps, dependencies, &mut errors)?;
    let mut catalog = Catalog::new(loader, &manifest, compiler, dependencies, &mut errors);

    let mut input = loader.input.clone().or(manifest.input.value.clone());
    match loader.part {
        Part::Whole => {}
        Part::Input => manifest.steps.clear(),
        Part::Steps => input = InputSettings { keep_arrays: true, ..InputSettings::default() },
    }
    if let Some(message) = input.contradiction() {
        errors.add(manifest.input.error(Code::Conflict, message));
    }
    let dead_letter = loader.dead_letter.clone().or(manifest.dead_letter.as_ref().map(|path| loader.base.join(path)));
    let has_dead_letters = dead_letter.is_some() || loader.takes_dead_letters;
    let chosen = loader.on_error.map(Spanned::from).or(manifest.on_error.clone());
    if let Some(chosen) = chosen.as_ref().filter(|chosen| chosen.value == OnError::Pass) {
        errors.add(chosen.error(Code::BadValue, "only a step can have `on_error: pass`"));
    }
    let default = if has_dead_letters { OnError::DeadLetter } else { OnError::Stop };
    let on_error = resolve::policy(chosen.as_ref(), has_dead_letters, &mut errors).unwrap_or(default);

    let inherited = Inherited { on_error, limits: manifest.limits.or(Limits::default()), is_in_branch: false };
    let only_side_data = loader.only_side_data.as_ref();
    let mut resolver =
        Resolver { catalog: &mut catalog, has_dead_letters, only_side_data, count: 0, errors: &mut errors };
    let mut steps = resolver.resolve(std::mem::take(&mut manifest.steps), inherited);
    ids::assign(&mut steps, &mut errors);
    let placed = layout::place(&steps);
    let plugins: Vec<_> = catalog.loaded.iter().map(|plugin| PluginUse::of(plugin)).collect();
    let (clock, files) = (
        Clock::new(loader.permissions.seed.is_some()),
        SideFiles { base: &loader.base, allowed: only_side_data, dependencies },
    );
    let mut builder = StageBuilder { loader, on_error, clock: &clock, files };
    let stages: Vec<_> = placed.iter().filter_map(|step| builder.build(step, &mut errors)).collect();
    errors.finish(())?;

    let mut entries = ids::entries(&placed);
    let output_id = ids::free_id("output", |id| !entries.addresses.contains_key(id));
    entries.addresses.insert(output_id.as_str().into(), Address(stages.len() as u32));
    let print = |is_wanted| Manifest { steps: resolve::configs(&steps, is_wanted), ..manifest.clone() }.to_yaml();
    // The options of a disabled `-e` step are still text that only its type's schema could turn into YAML.
    let printed = print(|step| !step.options.iter().any(|(_, value)| value.is_inline()));
    let enabled = print(|step| !step.disabled);
    let hashes: String = stages.iter().map(|stage| hex::encode(stage.fingerprint)).collect();
    let digest = hex::encode(Sha256::digest(format!("{enabled}{hashes}{input:?}{on_error:?}")));
    Ok(Plan {
        stages,
        letter_metadata: loader.permissions.seed.is_none().then(|| LetterMetadata::new(&digest, &entries)),
        entries,
        raw_field: input.raw_field.as_deref().map(|name| unspool_sdk::Segment::of_key(name).into()),
        file_field: input.file_field.as_deref().map(|name| unspool_sdk::Segment::of_key(name).into()),
        input,
        output: manifest.output,
        output_id,
        record_size: manifest.record_size.unwrap_or(DEFAULT_RECORD_SIZE),
        on_error,
        dead_letter,
        plugins,
        clock,
        printed,
        digest,
    })
}

pub fn step_types(loader: &Loader, compiler: &Compiler) -> Result<Vec<Result<StepType, LoadError>>, LoadError> {
    with_catalog(loader, compiler, |catalog| {
        let names: Vec<_> = catalog.names().map(str::to_owned).collect();
        names.iter().map(|name| Ok(describe(catalog, name)?)).collect()
    })
}

pub fn step_type(loader: &Loader, compiler: &Compiler, name: &str) -> Result<StepType, LoadError> {
    Ok(with_catalog(loader, compiler, |catalog| describe(catalog, name))??)
}

pub fn step_type_of(
    loader: &Loader,
    compiler: &Compiler,
    name: &str,
    source: &PluginSource,
) -> Result<StepType, LoadError> {
    Ok(StepType::of(&*with_catalog(loader, compiler, |catalog| catalog.load_undeclared(name, source))??))
}

impl Loader {
    /// The files and variables that the manifest's options may take. No plugin is read, and errors are passed over.
    pub fn side_data(&self) -> SideData {
        let manifest = self.read(Needs::Settings, &mut Dependencies::default(), &mut Errors::default());
        SideData::named_by(&manifest.unwrap_or_default(), &self.base)
    }

    /// Each name for a plugin file, with that file: those in the plugin directories, those that the manifest declares, and
    /// the paths that its steps give as their types, disabled or not. No plugin is read, and errors are passed over.
    pub fn plugin_files(&self) -> Vec<(String, PathBuf)> {
        fn add_types(steps: &[StepConfig], names: &mut Vec<String>) {
            for step in steps {
                names.push(step.kind.value.clone());
                [&step.then, &step.otherwise].into_iter().for_each(|branch| add_types(branch, names));
            }
        }
        let (mut errors, mut dependencies, compiler) =
            (Errors::default(), Dependencies::default(), Compiler::default());
        let manifest = self.read(Needs::Settings, &mut dependencies, &mut errors).unwrap_or_default();
        let mut catalog = Catalog::new(self, &manifest, &compiler, &mut dependencies, &mut errors);
        let mut names: Vec<_> = catalog.names().map(str::to_owned).collect();
        add_types(&manifest.steps, &mut names);
        let names = IndexSet::<_>::from_iter(names).into_iter();
        names.filter_map(|name| catalog.file_of(&name).map(|file| (name, file))).collect()
    }
}

fn with_catalog<T>(loader: &Loader, compiler: &Compiler, ask: impl FnOnce(&mut Catalog) -> T) -> Result<T, LoadError> {
    let (mut errors, mut dependencies) = (Errors::default(), Dependencies::default());
    let manifest = loader.read(Needs::Plugins, &mut dependencies, &mut errors)?;
    let mut catalog = Catalog::new(loader, &manifest, compiler, &mut dependencies, &mut errors);
    errors.finish(()).map(|()| ask(&mut catalog))
}

fn describe(catalog: &mut Catalog, name: &str) -> Result<StepType, Diagnostic> {
    Ok(match catalog.resolve(&name.to_owned().into(), Limits::default())? {
        Kind::Host(name, schema) => StepType::in_host(name, schema),
        Kind::Plugin(plugin) => StepType::of(&plugin),
    })
}
