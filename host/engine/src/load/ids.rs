//! Gives every step an id, and notes what a replay needs to find the step again.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::layout::Placed;
use super::resolve::Resolved;
use crate::diagnostic::{Code, Errors};
use crate::failure::INPUT_STEP;
use crate::manifest::StepConfig;
use crate::replay::ReplayTargets;
use crate::suggestion::same_name;

/// A default id is the type's name, numbered from 2 if that is taken, in the order of the manifest.
pub fn assign(steps: &mut [Resolved], errors: &mut Errors) {
    let mut taken = HashSet::from([INPUT_STEP.to_owned()]);
    for_each(steps, &mut |step| match &step.config.id {
        Some(id) if id.value == INPUT_STEP => {
            errors.add(id.error(Code::DuplicateId, "the id `input` is kept for failures of the input itself"));
        }
        Some(id) if !taken.insert(id.value.clone()) => {
            errors.add(id.error(Code::DuplicateId, format!("another step already has the id `{}`", id.value)));
        }
        _ => {}
    });
    for_each(steps, &mut |step| reserve(&step.config, &mut taken));
    for_each(steps, &mut |step| {
        if step.config.id.is_none() && possible_id(&step.config).is_none() {
            step.config.id = Some(free_id(&step.type_name, |id| taken.insert(id.to_owned())).into());
            step.has_default_id = true;
        }
    });
}

pub fn free_id(name: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let mut numbered = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
    numbered.find(|id| is_free(id)).unwrap_or_default()
}

/// Keeps default ids clear of those that a disabled step, or any inside it, would have once enabled.
fn reserve(step: &StepConfig, taken: &mut HashSet<String>) {
    taken.extend(step.id.as_ref().map(|id| id.value.clone()).or_else(|| possible_id(step)));
    for inner in step.then.iter().chain(&step.otherwise) {
        reserve(&StepConfig { disabled: true, ..inner.clone() }, taken);
    }
}

/// The `name` of a disabled step. Its plugin is not loaded, so whether that is its id or an option is not known.
fn possible_id(step: &StepConfig) -> Option<String> {
    let is_name = |key: &str| step.disabled && same_name(key, "name");
    step.options.iter().find(|(key, _)| key.as_text().is_some_and(is_name))?.1.as_text().map(str::to_owned)
}

fn for_each(steps: &mut [Resolved], visit: &mut impl FnMut(&mut Resolved)) {
    for step in steps {
        visit(step);
        step.branches.iter_mut().for_each(|branch| for_each(branch, visit));
    }
}

pub fn entries(steps: &[Placed]) -> ReplayTargets {
    let (mut entries, mut upstream) = (ReplayTargets::default(), Sha256::new());
    for Placed { step, entry, branch_path, .. } in steps {
        let behaviour = behaviour(step);
        upstream.update(format!("{branch_path:?}"));
        match &step.config.id {
            Some(id) => _ = entries.addresses.insert(id.value.as_str().into(), *entry),
            None if let Some(name) = possible_id(&step.config) => {
                _ = entries.addresses.entry(name.into()).or_insert(*entry)
            }
            None => {}
        }
        if let Some(id) = step.config.id.as_ref().filter(|_| step.has_default_id) {
            let hash = hex::encode(&Sha256::digest(&behaviour)[..4]);
            entries.numberings.entry(step.type_name.clone()).or_default().insert(id.value.clone(), hash);
            entries.upstreams.insert(id.value.clone(), hex::encode(&upstream.clone().finalize()[..4]));
        }
        upstream.update(format!("{} {behaviour}\n", step.type_name));
    }
    entries
}

/// The settings that tell a step from others of its type, in one order however they were written.
fn behaviour(Resolved { config, .. }: &Resolved) -> String {
    // Changing a policy is the usual way to mend a step.
    let options = config.options.iter().filter(|(key, _)| key.as_text().is_some_and(|key| !key.starts_with("on_")));
    let filter = config.filter.as_ref().map(|filter| format!("filter:{:?}", filter.value));
    let mut settings: Vec<_> = options.map(|(key, value)| format!("{key}:{value}")).chain(filter).collect();
    settings.sort();
    if config.disabled { String::new() } else { settings.join(",") }
}
