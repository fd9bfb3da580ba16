//! `unspool plugin new`: a folder that builds and passes its tests as it is.

use std::fs;
use std::path::Path;

use anyhow::Context;
use include_dir::{Dir, DirEntry, include_dir};

use super::args::Language;
use super::exit::Exit;
use super::logging;

/// One folder for each language, and `common`. A `.in` ending keeps a file from being taken for this
/// project's own; `unspool-sdk` holds links to the SDK, so that authors need nothing unpublished.
pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

const PLACEHOLDER: &str = "plugin-name";

pub fn create(folder: &Path, language: Language) -> Result<(), Exit> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || matches!(character, '-' | '_');
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || !name.chars().all(is_allowed) {
        return Err(Exit::usage("a plugin's name is letters, digits, `-` and `_`, and starts with a letter"));
    }
    if fs::read_dir(folder).map_or(folder.exists(), |mut entries| entries.next().is_some()) {
        return Err(Exit::usage(format!("{} already exists; choose another name", folder.display())));
    }
    let (template, source, unit_tests) = match language {
        Language::Rust => ("rust", "src/lib.rs", "cargo test"),
        Language::Python => ("python", "plugin.py", "python3 -m unittest"),
        Language::Js => ("js", "plugin.js", "npm test"),
    };
    for part in ["common", template] {
        write_template(part, folder, name).with_context(|| format!("cannot write {}", folder.display()))?;
    }
    let install = if matches!(language, Language::Js) { "  npm install\n" } else { "" };
    let folder = folder.display();
    logging::say(&format!(
        "Made {folder}; the processor is in {source}. Next:\n  cd {folder}\n{install}  {unit_tests}\n  unspool plugin build\n  unspool test"
    ));
    Ok(())
}

/// Writes the template `part` into `folder`, for a plugin called `name`.
pub fn write_template(part: &str, folder: &Path, name: &str) -> std::io::Result<()> {
    let mut entries: Vec<_> = TEMPLATES.get_dir(part).into_iter().flat_map(Dir::entries).collect();
    while let Some(entry) = entries.pop() {
        let DirEntry::File(file) = entry else {
            entries.extend(entry.children());
            continue;
        };
        let relative = file.path().strip_prefix(part).unwrap_or(file.path()).to_string_lossy();
        let path = folder.join(relative.trim_end_matches(".in"));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, String::from_utf8_lossy(file.contents()).replace(PLACEHOLDER, name))?;
    }
    Ok(())
}
