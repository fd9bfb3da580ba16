//! From a plugin's file to a registry.

use std::path::Path;

use super::artifact::Artifact;
use super::client::Client;
use super::reference::Reference;
use crate::diagnostic::{Code, Diagnostic, LoadError};
use crate::load::{Loader, StepType};
use crate::manifest::{PluginSource, Spanned};
use crate::plugin::Binary;

/// Publishes the component in `file`, if it loads as a plugin, and returns what it says of itself.
pub fn push(file: &Path, reference: &Reference) -> Result<StepType, LoadError> {
    let cannot_push =
        |error: Diagnostic| Diagnostic { message: format!("cannot push to {reference}: {}", error.message), ..error };
    if reference.digest().is_some() {
        return Err(cannot_push(Diagnostic::new(Code::BadValue, "it has a digest, and a tag is needed")).into());
    }
    let binary = Binary::read(file).map_err(|cause| Diagnostic::new(Code::Io, cause))?;
    if !binary.is_component() {
        let message = format!("{} is not a WebAssembly component, and nothing else is published", file.display());
        return Err(Diagnostic::new(Code::BadPlugin, message).help("`unspool plugin build` makes one").into());
    }
    // The pin makes sure that what is described is what is sent.
    let source = PluginSource::File { path: file.to_owned(), sha256: Some(Spanned::from(binary.sha256.clone())) };
    let plugin = Loader::default().describe(&reference.name(), &source)?;
    let version = plugin.build.as_ref().map_or("", |(version, _)| version);
    let artifact = Artifact::new(binary.bytes(), &plugin.name, version, &plugin.summary)
        .map_err(|error| Diagnostic::new(Code::BadPlugin, error))?;
    let send = || {
        let mut client = Client::new(reference, "pull,push")?;
        client.put_blob(binary.bytes())?;
        client.put_blob(artifact.config.as_bytes())?;
        client.put_manifest(artifact.manifest.as_bytes())
    };
    send().map_err(cannot_push)?;
    Ok(plugin)
}
