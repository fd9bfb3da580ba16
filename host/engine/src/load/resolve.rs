//! Finds what each step's type names, and reads its options by that type's schema.

use super::catalog::{Catalog, Kind};
use super::side_data::SideData;
use crate::diagnostic::{Code, Errors};
use crate::failure::OnError;
use crate::limits::{Limits, MAX_STEPS};
use crate::manifest::keys::{Entry, Keys, set_twice};
use crate::manifest::node::{Content, Node};
use crate::manifest::read::spanned_text;
use crate::manifest::schema::{SCHEMA, is_setting};
use crate::manifest::{Spanned, StepConfig, environment, inline, options};
use crate::suggestion::same_name;

/// What a step takes from the pipeline, or from the `if` around it.
#[derive(Clone, Copy)]
pub struct Inherited {
    pub on_error: OnError,
    pub limits: Limits,
    pub is_in_branch: bool,
}

pub struct Resolved {
    /// With proper names and typed options. The branches of an enabled `if` have moved to `branches`.
    pub config: StepConfig,
    /// What its default id is made from.
    pub type_name: String,
    /// `None` if it is disabled, or its type has an error.
    pub kind: Option<Kind>,
    /// Whether some of its options had errors, and are left out.
    pub lacks_options: bool,
    /// With its own settings applied.
    pub inherited: Inherited,
    /// Set once ids are assigned.
    pub has_default_id: bool,
    /// `then` and `else`.
    pub branches: [Vec<Resolved>; 2],
}

/// The steps as a manifest has them, less those that `is_wanted` refuses.
pub fn configs(steps: &[Resolved], is_wanted: fn(&StepConfig) -> bool) -> Vec<StepConfig> {
    let config = |step: &Resolved| {
        let mut config = step.config.clone();
        config.then.extend(configs(&step.branches[0], is_wanted));
        config.otherwise.extend(configs(&step.branches[1], is_wanted));
        config
    };
    steps.iter().filter(|step| is_wanted(&step.config)).map(config).collect()
}

impl Resolved {
    /// Its options as one map, with the span of its type.
    pub fn options(&self) -> Node {
        options_of(&self.config)
    }
}

fn options_of(config: &StepConfig) -> Node {
    Node { span: config.kind.span.clone(), content: Content::Map(config.options.clone()) }
}

pub struct Resolver<'a, 'catalog> {
    pub catalog: &'a mut Catalog<'catalog>,
    pub has_dead_letters: bool,
    pub only_side_data: Option<&'a SideData>,
    /// The steps so far, at any depth.
    pub count: usize,
    pub errors: &'a mut Errors,
}

impl Resolver<'_, '_> {
    pub fn resolve(&mut self, steps: Vec<StepConfig>, outer: Inherited) -> Vec<Resolved> {
        steps.into_iter().filter_map(|step| self.step(step, outer)).collect()
    }

    fn step(&mut self, mut config: StepConfig, outer: Inherited) -> Option<Resolved> {
        self.count += 1;
        if self.count == MAX_STEPS + 1 {
            self.errors
                .add(config.kind.error(Code::TooLarge, format!("a pipeline may have at most {MAX_STEPS} steps")));
        }
        if self.count > MAX_STEPS {
            return None;
        }
        let type_name = self.catalog.name_of(&config.kind.value);
        if same_name(&type_name, &config.kind.value) {
            config.kind.value.clone_from(&type_name);
        }
        let (mut kind, mut inherited, mut branches) = (None, outer, [Vec::new(), Vec::new()]);
        let mut lacks_options = false;
        if !config.disabled {
            inherited.on_error =
                policy(config.on_error.as_ref(), self.has_dead_letters, self.errors).unwrap_or(outer.on_error);
            inherited.limits = config.limits.or(outer.limits);
            kind = self.errors.take(self.catalog.resolve(&config.kind, inherited.limits));
            lacks_options = kind.as_ref().is_some_and(|kind| {
                self.errors.if_clean(|errors| read_options(&mut config, kind, self.only_side_data, errors)).is_none()
            });
            branches = [&mut config.then, &mut config.otherwise]
                .map(|branch| self.resolve(std::mem::take(branch), Inherited { is_in_branch: true, ..inherited }));
        }
        Some(Resolved { config, type_name, kind, lacks_options, inherited, has_default_id: false, branches })
    }
}

/// The `chosen` policy, and an error if it cannot be carried out.
pub fn policy(chosen: Option<&Spanned<OnError>>, has_dead_letters: bool, errors: &mut Errors) -> Option<OnError> {
    let chosen = chosen?;
    if chosen.value == OnError::DeadLetter && !has_dead_letters {
        let error = chosen.error(Code::Conflict, "dead letters have nowhere to go");
        errors.add(error.help("pass `--dead-letter FILE`, or set `dead_letter` in the manifest"));
    }
    Some(chosen.value)
}

/// Gives each option its proper name and type, and moves the aliases of settings to where they belong.
fn read_options(config: &mut StepConfig, kind: &Kind, allowed: Option<&SideData>, errors: &mut Errors) {
    let (written, owner) = (options_of(config), format!("`{}`", kind.name()));
    config.options.clear();
    if kind.name() != "if" && !(config.then.is_empty() && config.otherwise.is_empty()) {
        errors.add(config.kind.error(Code::Conflict, "only an `if` has branches"));
    }
    for entry in Keys::read(&written, &[&SCHEMA["settings"], kind.schema()], &owner, errors).entries {
        let Some(mut value) = errors.take(inline::read(entry.value, entry.schema)) else { continue };
        let may_read =
            |name: &str| allowed.is_none_or(|allowed| allowed.variables.iter().any(|allowed| allowed == name));
        let Some(()) = errors.if_clean(|errors| environment::look_up(&mut value, may_read, errors)) else { continue };
        let Some((key, value)) = options::typed_entry(&Entry { value: &value, ..entry }, errors) else { continue };
        match entry.name {
            "id" if config.id.is_none() => config.id = errors.take(spanned_text(&value)),
            "comment" if config.comment.is_none() => config.comment = value.as_text().map(str::to_owned),
            "id" | "comment" => errors.add(set_twice(&key, entry.name)),
            name if is_setting(name) || entry.schema["x-steps"] == true => {
                errors
                    .add(key.error(Code::UnknownName, format!("`{name}` is a setting of the step, and not an option")));
            }
            _ => config.options.push((key, value)),
        }
    }
}
