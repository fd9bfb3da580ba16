//! Reading, changing and saving the manifest.

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use unspool_engine::manifest::document::{Document, Edit};

use crate::request::Cancel;
use crate::workspace::Workspace;

/// The page asks a few times a second. A manifest that cannot be read just now is left out.
pub fn disk(workspace: &Workspace, (): (), _: &Cancel) -> Result<Json> {
    Ok(json!({ "manifest": workspace.manifest.read().ok(), "files": workspace.files_version() }))
}

#[derive(Deserialize)]
pub struct EditRequest {
    text: String,
    edits: Vec<Edit>,
}

/// With no edits it gives the outline alone, which is null if the text is not YAML.
pub fn edit(_: &Workspace, EditRequest { text, edits }: EditRequest, _: &Cancel) -> Result<Json> {
    let document = Document::parse(&text);
    if edits.is_empty() {
        return Ok(json!({ "text": text, "outline": document.ok().map(|document| document.outline()) }));
    }
    let mut document = document.map_err(|error| anyhow!("mend the YAML first: {}", error.message))?;
    edits.iter().try_for_each(|edit| document.apply(edit))?;
    Ok(json!({ "text": document.text(), "outline": document.outline() }))
}

#[derive(Deserialize)]
pub struct SaveRequest {
    text: String,
    /// The version on disk that the user knows of.
    replaces: String,
}

/// The version is null if the file has changed, and nothing was written.
pub fn save(workspace: &Workspace, SaveRequest { text, replaces }: SaveRequest, _: &Cancel) -> Result<Json> {
    // The limit on a manifest's size applies as its file is read.
    unspool_engine::manifest::read_text(text.as_bytes())?;
    if let Err(error) = workspace.loader(&text).load() {
        bail!("it has errors, so it was not saved: {}", error.summary());
    }
    Ok(json!({ "version": workspace.manifest.replace(&text, &replaces)? }))
}
