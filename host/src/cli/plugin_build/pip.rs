//! Installs the dependencies of a plugin in Python, which must be pure Python.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::tool::run;
use crate::cli::logging;

const GET_PIP: &str = "install it with `python3 -m ensurepip`";

/// The Python that componentize-py puts in a component.
const PYTHON_VERSION: &str = "3.14";

/// `folder` is the plugin's, from which a relative path among the `requirements` starts.
pub fn install(requirements: &[String], folder: &Path, target: &Path) -> Result<()> {
    if requirements.is_empty() {
        return Ok(());
    }
    let wheels = tempfile::tempdir()?;
    // Resolving as for this machine gives the versions that the author's unit tests get. Asked for pure wheels alone,
    // pip would go back to whatever old release had one.
    run(pip("wheel").arg("--wheel-dir").arg(wheels.path()).arg("--").args(requirements).current_dir(folder), GET_PIP)
        .context("cannot get the `dependencies` of pyproject.toml")?;
    let mut native = Vec::new();
    for wheel in list(wheels.path())?.iter().filter(|wheel| !wheel.is_pure) {
        fs::remove_file(&wheel.path)?;
        // Some releases have a pure wheel too, without their optional speed-ups.
        let mut download = pip("download");
        download.args([
            "-qq",
            "--no-deps",
            "--only-binary=:all:",
            "--platform=any",
            "--python-version",
            PYTHON_VERSION,
        ]);
        download.arg("--dest").arg(wheels.path()).arg(format!("{}=={}", wheel.name, wheel.version));
        if !download.current_dir(folder).output()?.status.success() {
            native.push(wheel.title());
        }
    }
    if !native.is_empty() {
        bail!(
            "a plugin cannot run native code, which is in {}; `dependencies` in pyproject.toml, and what they depend \
             on, must be pure Python",
            native.join(", ")
        );
    }
    let wheels = list(wheels.path())?;
    // The markers of the requirements may leave none.
    if wheels.is_empty() {
        return Ok(());
    }
    logging::say(&format!("Bundling {}", wheels.iter().map(Wheel::title).collect::<Vec<_>>().join(", ")));
    let mut install = pip("install");
    install.args(["--isolated", "--no-deps", "--no-index", "--no-compile", "--root-user-action=ignore", "--target"]);
    run(install.arg(target).args(wheels.iter().map(|wheel| &wheel.path)), GET_PIP)?;
    // Scripts and the records of where each wheel came from hold paths of this machine.
    for entry in walkdir::WalkDir::new(target).min_depth(2).max_depth(2) {
        let path = entry?.into_path();
        if path.is_file() && (path.ends_with("direct_url.json") || path.starts_with(target.join("bin"))) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn pip(action: &str) -> Command {
    let mut command = Command::new("pip3");
    command.args([action, "--quiet", "--disable-pip-version-check"]);
    command
}

struct Wheel {
    path: PathBuf,
    name: String,
    version: String,
    is_pure: bool,
}

impl Wheel {
    fn title(&self) -> String {
        format!("{} {}", self.name, self.version)
    }
}

fn list(folder: &Path) -> Result<Vec<Wheel>> {
    let mut wheels = Vec::new();
    for entry in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let entry = entry?;
        let file = entry.file_name().to_string_lossy();
        let [name, version, .., platform] = file.split('-').collect::<Vec<_>>()[..] else {
            bail!("pip made {file}, which is not a wheel");
        };
        let (name, version, is_pure) = (name.to_owned(), version.to_owned(), platform == "any.whl");
        wheels.push(Wheel { path: entry.into_path(), name, version, is_pure });
    }
    Ok(wheels)
}
