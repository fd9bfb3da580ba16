//! Builds a plugin in Python.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::glue::with_glue;
use super::package::Package;
use super::pip;
use super::tool::run;
use crate::cli::logging;

/// The extension module of `host/python-json`, and the name under which componentize-py links it.
const JSON_MODULE: &[u8] = include_bytes!("../../../templates/python-json/module.wasm");
const JSON_MODULE_NAME: &str = "unspool_json.cpython-314-wasm32-wasi.so";

/// What the glue found when it imported the plugin.
#[derive(serde::Deserialize)]
struct Report {
    error: Option<String>,
    #[serde(default)]
    notes: Vec<String>,
}

pub fn component(folder: &Path, package: &Package) -> Result<Vec<u8>> {
    // componentize-py adds the packages of the virtual environment, or with none those of the machine.
    let environment = tempfile::tempdir()?;
    let site_packages = environment.path().join("lib/site-packages");
    fs::create_dir_all(&site_packages)?;
    pip::install(&package.dependencies, folder, &site_packages)?;
    with_glue("python-glue", package, |glue, output| {
        fs::write(glue.join(JSON_MODULE_NAME), JSON_MODULE)?;
        let mut command = Command::new("componentize-py");
        command
            .arg("-d")
            .arg(glue.join("wit"))
            .args(["-w", "plugin", "componentize", "unspool_component", "-o"])
            .arg(output);
        // `unspool_folders.py` relies on this order.
        command.arg("-p").arg(glue).arg("-p").arg(folder).env("VIRTUAL_ENV", environment.path()).current_dir(folder);
        let printed = run(&mut command, "install it with `pip install 'componentize-py==0.25.*'`")?;
        let report = fs::read(glue.join("report.json")).context("the build left no report")?;
        let Report { error, notes } = serde_json::from_slice(&report)?;
        if let Some(error) = error {
            bail!(error);
        }
        notes.iter().for_each(|note| logging::say(&format!("note: {note}")));
        Ok(printed)
    })
}
