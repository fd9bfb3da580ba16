//! What the page builds its lists and forms from.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use unspool_engine::manifest::document::Document;
use unspool_engine::manifest::{Manifest, is_path};
use unspool_engine::{Function, StepType, form};

use crate::request::Cancel;
use crate::workspace::Workspace;

/// What does not change while the editor runs.
pub fn session(workspace: &Workspace, (): (), _: &Cancel) -> Result<Json> {
    let mut flags = Manifest::default();
    flags.input = workspace.settings.input.clone().into();
    let function = |function: &Function| json!({ "name": function.name(), "usage": function.usage(), "summary": function.summary() });
    Ok(json!({
        "manifest": workspace.manifest.path.to_string_lossy(),
        "samples": Vec::from_iter(workspace.settings.samples.iter().map(|path| path.to_string_lossy())),
        "flags": Document::parse(&flags.to_yaml()).map(|document| document.outline().settings).ok(),
        "forms": { "step": form::step_settings(), "manifest": form::manifest_settings(), "table_function": form::table_function() },
        "functions": Vec::from_iter(Function::all().iter().map(function)),
    }))
}

#[derive(Deserialize)]
pub struct TypesRequest {
    text: String,
}

/// Every step type, and why any plugin did not load.
pub fn types(workspace: &Workspace, TypesRequest { text }: TypesRequest, _: &Cancel) -> Result<Json> {
    let mut loader = workspace.loader(&text);
    let mut loaded = match loader.step_types() {
        Ok(loaded) => loaded,
        // The preview tells of the manifest's errors.
        Err(_) => {
            loader = workspace.loader("[]");
            loader.step_types()?
        }
    };
    let by_path = loader.plugin_files().into_iter().filter(|(name, _)| is_path(name));
    loaded.extend(by_path.map(|(path, _)| {
        let mut kind = loader.step_type(&path)?;
        kind.name = path;
        Ok(kind)
    }));
    let describe = |kind: &StepType| json!({ "name": kind.name, "summary": kind.summary, "is_plugin": kind.path.is_some(), "fields": kind.form() });
    Ok(json!({
        "types": Vec::from_iter(loaded.iter().flatten().map(describe)),
        "failures": Vec::from_iter(loaded.iter().filter_map(|kind| Some(kind.as_ref().err()?.summary()))),
    }))
}
