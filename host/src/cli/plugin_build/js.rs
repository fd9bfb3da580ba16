//! Builds a plugin in JavaScript.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::glue::with_glue;
use super::package::Package;
use super::tool::run;

pub fn component(folder: &Path, package: &Package) -> Result<Vec<u8>> {
    with_glue("js-glue", package, |glue, output| {
        let mut command = Command::new("node");
        run(
            command.arg(glue.join("build.mjs")).arg(output).current_dir(folder),
            "install Node.js 20.19 or later from https://nodejs.org",
        )
    })
}
