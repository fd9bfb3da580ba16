//! The CNCF's layout of a Wasm OCI artifact: a manifest, a config that describes the component, and one layer that is it.

use std::time::SystemTime;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

use super::reference::hex_of;

pub const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";

/// `oras pull` saves a layer under this name.
const TITLE: &str = "org.opencontainers.image.title";

pub struct Artifact {
    pub manifest: String,
    pub config: String,
}

impl Artifact {
    pub fn new(component: &[u8], name: &str, version: &str, summary: &str) -> wasmparser::Result<Self> {
        let created = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let mut layer = descriptor(LAYER_TYPE, component);
        layer["annotations"] = json!({ TITLE: format!("{name}.wasm") });
        let config = json!({
            "created": created,
            "architecture": "wasm",
            "os": "wasip2",
            "layerDigests": [layer["digest"]],
            "component": imports_and_exports(component)?,
        });
        let config = config.to_string();
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": descriptor(CONFIG_TYPE, config.as_bytes()),
            "layers": [layer],
            "annotations": {
                "org.opencontainers.image.created": created,
                "org.opencontainers.image.version": version,
                "org.opencontainers.image.description": summary,
            },
        });
        Ok(Self { manifest: manifest.to_string(), config })
    }
}

/// The SHA-256 of a manifest's only Wasm layer. Older tools give it other types, and a bare `oras push` only a name.
pub fn wasm_layer(manifest: &[u8]) -> Option<String> {
    let manifest: Json = serde_json::from_slice(manifest).ok()?;
    let ends_with = |text: &Json, end| text.as_str().is_some_and(|text| text.ends_with(end));
    let is_wasm =
        |layer: &&Json| ends_with(&layer["mediaType"], "wasm") || ends_with(&layer["annotations"][TITLE], ".wasm");
    let [only] = Vec::from_iter(manifest["layers"].as_array()?.iter().filter(is_wasm))[..] else { return None };
    hex_of(only["digest"].as_str()?).map(str::to_owned)
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn descriptor(media_type: &str, bytes: &[u8]) -> Json {
    json!({ "mediaType": media_type, "digest": digest(bytes), "size": bytes.len() })
}

fn imports_and_exports(component: &[u8]) -> wasmparser::Result<Json> {
    let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                section.into_iter().try_for_each(|import| import.map(|import| imports.push(import.name.name)))?;
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                section.into_iter().try_for_each(|export| export.map(|export| exports.push(export.name.name)))?;
            }
            _ => {}
        }
    }
    Ok(json!({ "imports": imports, "exports": exports }))
}
