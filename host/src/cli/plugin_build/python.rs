//! Builds a plugin in Python.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::glue::with_glue;
use super::package::Package;
use super::tool::run;

pub fn component(folder: &Path, package: &Package) -> Result<Vec<u8>> {
    with_glue("python-glue", package, |glue, output| {
        let mut command = Command::new("componentize-py");
        command
            .arg("-d")
            .arg(glue.join("wit"))
            .args(["-w", "plugin", "componentize", "unspool_component", "-o"])
            .arg(output);
        command.arg("-p").arg(glue).arg("-p").arg(folder).current_dir(folder);
        run(&mut command, "install it with `pip install 'componentize-py==0.25.*'`")
    })
}
