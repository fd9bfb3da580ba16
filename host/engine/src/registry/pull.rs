//! From a reference to a pin, and from a pin to the plugin.

use super::artifact::wasm_layer;
use super::client::Client;
use super::reference::{Pinned, Reference};
use super::store;
use crate::diagnostic::{Code, Diagnostic, LoadError};
use crate::plugin::{Binary, Provenance};

/// Asks the registry what `reference` means now.
pub fn resolve(reference: &Reference) -> Result<Pinned, LoadError> {
    let ask = || {
        let layer = wasm_layer(&Client::new(reference, "pull")?.manifest()?);
        layer.and_then(|sha256| Pinned::new(reference.clone(), &sha256)).ok_or_else(|| {
            let error = Diagnostic::new(Code::BadPlugin, "it is not an artifact with one Wasm layer");
            error.help("`unspool plugin push` makes one")
        })
    };
    Ok(ask().map_err(|error| cannot_pull(reference, error))?)
}

/// From the store, or else from the registry into the store.
pub fn fetch(pinned: &Pinned) -> Result<Binary, Diagnostic> {
    let (reference, path) = (pinned.reference(), store::path_of(pinned.sha256()));
    let provenance = Provenance::Registry { reference: reference.to_string(), path: path.clone() };
    if let Ok(mut stored) = Binary::read(&path)
        && check(&stored, pinned).is_ok()
    {
        stored.provenance = provenance;
        return Ok(stored);
    }
    tracing::info!("pulling {reference}");
    let pull = || {
        let binary = Binary::new(Client::new(reference, "pull")?.blob(pinned.sha256())?, provenance);
        check(&binary, pinned).map(|()| binary)
    };
    let binary = pull().map_err(|error| cannot_pull(reference, error))?;
    if let Err(error) = store::write(&path, binary.bytes()) {
        let path = path.display();
        tracing::warn!(
            "{reference} will be pulled again, since {path} cannot be written: {error}; set UNSPOOL_CACHE_DIR"
        );
    }
    Ok(binary)
}

fn check(binary: &Binary, pinned: &Pinned) -> Result<(), Diagnostic> {
    if binary.sha256 != pinned.sha256() {
        let message = format!("the registry sent other bytes than the pinned ones, with the SHA-256 {}", binary.sha256);
        return Err(Diagnostic::new(Code::PinMismatch, message));
    }
    if !binary.is_component() {
        let error = Diagnostic::new(Code::BadPlugin, "it is not a WebAssembly component");
        return Err(error.help("nothing else is taken from a registry, not even with `--allow-native`"));
    }
    Ok(())
}

fn cannot_pull(reference: &Reference, error: Diagnostic) -> Diagnostic {
    Diagnostic { message: format!("cannot pull {reference}: {}", error.message), ..error }
}
