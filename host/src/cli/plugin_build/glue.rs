//! The code that binds Python or JavaScript to the interface.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::package::Package;
use crate::cli::logging;
use crate::cli::plugin_new::write_template;

/// Runs `build` with a folder that holds the interface, the code that binds a language to it, and the
/// package's facts, and reads the file that it makes.
pub fn with_glue(
    template: &str,
    package: &Package,
    build: impl FnOnce(&Path, &Path) -> Result<String>,
) -> Result<Vec<u8>> {
    let glue = tempfile::tempdir()?;
    write_template(template, glue.path(), &package.name)?;
    fs::write(glue.path().join("about.json"), serde_json::to_vec(package)?)?;
    let output = glue.path().join("plugin.wasm");
    logging::say(&format!("Building {}; this takes some seconds", package.name));
    build(glue.path(), &output)?;
    Ok(fs::read(output)?)
}
