//! What a plugin's folder says of it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value as Json;

use crate::cli::args::Language;

#[derive(serde::Serialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub summary: String,
    /// The requirements of a plugin in Python. The other toolchains read their own.
    #[serde(skip)]
    pub dependencies: Vec<String>,
}

pub fn read(folder: &Path) -> Result<(Language, Package)> {
    let files = [
        ("Cargo.toml", "/package", Language::Rust),
        ("pyproject.toml", "/project", Language::Python),
        ("package.json", "", Language::Js),
    ];
    let Some((file, section, language)) = files.into_iter().find(|(file, ..)| folder.join(file).exists()) else {
        bail!(
            "{} has no Cargo.toml, pyproject.toml or package.json; `unspool plugin new NAME` makes a plugin",
            folder.display()
        );
    };
    let text = fs::read_to_string(folder.join(file))?;
    let text = text.trim_start_matches('\u{feff}');
    let parsed: Json = if file.ends_with(".toml") {
        toml::from_str(text).context(file)?
    } else {
        serde_json::from_str(text).context(file)?
    };
    let field =
        |name: &str| parsed.pointer(&format!("{section}/{name}")).and_then(Json::as_str).unwrap_or_default().to_owned();
    let name = field("name").rsplit('/').next().unwrap_or_default().trim_start_matches("unspool-").to_owned();
    if name.is_empty() {
        bail!("{file} names no package; run this in a plugin's own folder");
    }
    let dependencies = match parsed.pointer("/project/dependencies") {
        Some(list) => serde_json::from_value(list.clone())
            .with_context(|| format!("`dependencies` in {file} must be a list such as [\"idna>=3\"]"))?,
        None => Vec::new(),
    };
    Ok((language, Package { name, version: field("version"), summary: field("description"), dependencies }))
}
