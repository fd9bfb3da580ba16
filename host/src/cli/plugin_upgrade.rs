//! `unspool plugin upgrade`: refreshes a folder's copy of the SDK, and touches nothing of the author's.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::args::Language;
use super::exit::Exit;
use super::logging;
use super::plugin_build::package;
use super::plugin_new::write_template;

pub fn upgrade(folder: &Path) -> Result<(), Exit> {
    let (language, package) = package::read(folder).map_err(Exit::Usage)?;
    let (template, sdk) = match language {
        Language::Rust => ("rust", "unspool-sdk"),
        Language::Python => ("python", "unspool.py"),
        Language::Js => ("js", "unspool.js"),
    };
    let copy = folder.join(sdk);
    if matches!(language, Language::Rust) && !copy.exists() {
        return Err(Exit::usage(format!(
            "{} has no copy of the SDK; change its version in Cargo.toml",
            folder.display()
        )));
    }
    let fresh = tempfile::tempdir_in(folder).with_context(|| format!("cannot write in {}", folder.display()))?;
    write_template(template, fresh.path(), &package.name)?;
    let mut message = format!("{} is up to date.", copy.display());
    if !has_all_of(&copy, &fresh.path().join(sdk))? {
        message = format!("Upgraded {}. Next: `unspool plugin build`, and `unspool test`.", copy.display());
        if copy.exists() {
            // The author may have changed it.
            let kept = tempfile::Builder::new().prefix(".old-sdk-").tempdir_in(folder)?.keep();
            fs::rename(&copy, kept.join(sdk))?;
            message += &format!(" The old copy is in {}.", folder.join(kept.file_name().unwrap_or_default()).display());
        }
        fs::rename(fresh.path().join(sdk), &copy)?;
    }
    logging::say(&message);
    Ok(())
}

/// Each is a file or a folder.
fn has_all_of(copy: &Path, fresh: &Path) -> Result<bool> {
    for entry in WalkDir::new(fresh) {
        let path = entry?.into_path();
        let own = copy.components().chain(path.strip_prefix(fresh)?.components()).collect::<std::path::PathBuf>();
        if path.is_file() && fs::read(own).ok() != Some(fs::read(path)?) {
            return Ok(false);
        }
    }
    Ok(true)
}
