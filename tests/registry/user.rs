//! A user with a store and a Docker configuration of their own, and plugins for them.

use std::process::Command;

use base64::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::wat::Guest;
use crate::support::{Finished, Folder, Running, finish};

pub const PASSWORD: &str = "p@ss:w/rd";

pub struct User(pub Folder);

impl User {
    pub fn new() -> Self {
        Self(Folder::new())
    }

    /// With `pipeline.yaml`, whose step `mine` takes `field: v`.
    pub fn pinning(reference: &str, plugin: &[u8]) -> Self {
        Self(Folder::new().with("pipeline.yaml", manifest(reference, plugin)))
    }

    pub fn log_in(&self, host: &str, password: &str) {
        self.configure(&json!({ "auths": { host: { "auth": BASE64_STANDARD.encode(format!("me:{password}")) } } }));
    }

    pub fn configure(&self, config: &Value) {
        self.0.write("docker/config.json", config.to_string());
    }

    /// Any command, with this user's environment.
    pub fn own(&self, mut command: Command) -> Command {
        command.env("UNSPOOL_CACHE_DIR", self.0.path("cache")).env("DOCKER_CONFIG", self.0.path("docker"));
        command.env_remove("UNSPOOL_REGISTRY_TIMEOUT");
        command
    }

    /// `line` is split at its spaces.
    pub fn command(&self, line: &str) -> Command {
        self.own(self.0.command(&Vec::from_iter(line.split(' '))))
    }

    pub fn run(&self, line: &str) -> Finished {
        finish(&mut self.command(line), RECORD.as_bytes())
    }

    pub fn start(&self, line: &str) -> Running {
        Running::start(&mut self.command(line))
    }

    pub fn has_stored(&self, plugin: &[u8]) -> bool {
        self.0.path(&stored(plugin)).exists()
    }
}

/// What every command is given, and what two plugins make of it.
pub const RECORD: &str = "{\"k\":0,\"v\":[1]}\n";
pub const UNROLLED: &str = "{\"v\":1}\n";
pub const PIVOTED: &str = "{\"k\":0,\"v\":1}\n";

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn stored(plugin: &[u8]) -> String {
    format!("cache/plugins/{}.wasm", sha256(plugin))
}

pub fn manifest(reference: &str, plugin: &[u8]) -> String {
    format!(
        "plugins:\n  mine: {{ oci: {reference}, sha256: {} }}\nsteps: [{{ type: mine, field: v }}]\n",
        sha256(plugin)
    )
}

pub fn basic(password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("me:{password}")))
}

/// A plugin that does nothing but describe itself.
pub fn described(version: &str, options: &Value) -> Vec<u8> {
    let texts = [version, "Masks a field", &json!({ "properties": options }).to_string()];
    let escaped = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("\\{byte:02x}")));
    let declare = |(index, text): (u32, &str)| {
        let (field, start) = (72 + 8 * index, 4096 * (index + 1));
        let slice = escaped(&[start.to_le_bytes(), (text.len() as u32).to_le_bytes()].concat());
        format!(r#"(data (i32.const {field}) "{slice}") (data (i32.const {start}) "{}")"#, escaped(text.as_bytes()))
    };
    Guest { declarations: &String::from_iter((0..).zip(texts).map(declare)), ..Guest::default() }.component()
}
