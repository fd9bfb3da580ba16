//! Manifests that a program makes of data, joins, and moves to another folder.

use std::path::{Path, PathBuf};

use unspool_sdk::{Kind, Member, Value};

use super::model::{LimitSettings, Manifest, PluginSource, StepConfig, is_path};
use super::node::{Content, Node, Style};
use super::read::{self, Needs};
use crate::diagnostic::{Errors, LoadError, Span};
use crate::output::OutputSettings;

impl Manifest {
    /// Reads a map with any of a manifest's keys. A number keeps every digit.
    pub fn from_json(manifest: Value) -> Result<Self, LoadError> {
        let mut errors = Errors::default();
        let manifest = read::settings_and_steps(&node(manifest, None), Needs::Settings, &mut errors);
        errors.finish(manifest)
    }

    /// These steps and then those of `later`, whose settings replace any that both have.
    #[must_use]
    pub fn then(mut self, later: Self) -> Self {
        for plugin in later.plugins {
            let mut namesakes = self.plugins.iter_mut().filter(|known| known.name == plugin.name);
            if !namesakes.any(|known| merge(&mut known.source, &plugin.source)) {
                // If it has a namesake, loading says that the name could mean either.
                self.plugins.push(plugin);
            }
        }
        self.steps.extend(later.steps);
        let (own, limits) = (self.limits, later.limits);
        Self {
            schema: later.schema.or(self.schema),
            input: later.input.value.or(self.input.value).into(),
            output: if later.output == OutputSettings::default() { self.output } else { later.output },
            dead_letter: later.dead_letter.or(self.dead_letter),
            on_error: later.on_error.or(self.on_error),
            limits: LimitSettings {
                memory: limits.memory.or(own.memory),
                timeout: limits.timeout.or(own.timeout),
                output: limits.output.or(own.output),
            },
            record_size: later.record_size.or(self.record_size),
            ..self
        }
    }

    /// Replaces each path of a file: of dead letters, of declared plugins, where a step's type is one, and in the options
    /// that a pipeline has [marked](crate::Pipeline::mark_files).
    pub fn map_paths(&mut self, map: &impl Fn(&Path) -> PathBuf) {
        fn map_steps(steps: &mut [StepConfig], map: &impl Fn(&Path) -> PathBuf) {
            for step in steps {
                if is_path(&step.kind.value) {
                    let path = map(step.kind.value.as_ref()).to_string_lossy().into_owned();
                    step.kind.value = if is_path(&path) { path } else { format!("./{path}") };
                }
                step.map_files(map);
                [&mut step.then, &mut step.otherwise].into_iter().for_each(|branch| map_steps(branch, map));
            }
        }
        let declared = self.plugins.iter_mut().filter_map(|plugin| match &mut plugin.source {
            PluginSource::File { path, .. } => Some(path),
            PluginSource::Registry(_) => None,
        });
        declared.chain(&mut self.dead_letter).for_each(|path| *path = map(path));
        map_steps(&mut self.steps, map);
    }
}

impl StepConfig {
    /// Replaces the path in each option that is typed as a file, and says whether there is any.
    pub(crate) fn map_files(&mut self, map: &impl Fn(&Path) -> PathBuf) -> bool {
        let mut has_any = false;
        self.options.iter_mut().for_each(|(_, value)| value.visit_mut(&mut |node| has_any |= node.map_file(map)));
        has_any
    }
}

/// Whether both are the same plugin. If so, `known` takes any pin that it lacks.
fn merge(known: &mut PluginSource, later: &PluginSource) -> bool {
    match (known, later) {
        (PluginSource::File { path, sha256 }, PluginSource::File { path: other, sha256: pin }) if path == other => {
            pin.as_ref().is_none_or(|pin| sha256.get_or_insert_with(|| pin.clone()).value == pin.value)
        }
        (PluginSource::Registry(known), PluginSource::Registry(later)) => known.value.sha256() == later.value.sha256(),
        _ => false,
    }
}

/// `key` is the innermost that `value` is under, by which an error names it.
fn node(value: Value, key: Option<&str>) -> Node {
    let entry = |member: Member| {
        // An error in a step as a whole stands at its type.
        let name = member.name();
        ((&*name).into(), node(member.value(), Some(&*name).filter(|&name| name != "type")))
    };
    let (text, style) =
        value.text().map_or((value.json().into(), Style::Plain), |text| (text.into_str(), Style::Quoted));
    let span = key.filter(|&key| key != "steps").map(|key| Span::of_value(key, &text));
    let content = match value.kind() {
        Kind::Array => Content::List(value.items().map(|item| node(item, key)).collect()),
        Kind::Object => Content::Map(value.members().map(entry).collect()),
        _ => Content::Scalar(text.into_owned(), style),
    };
    Node { span, content }
}
