use std::env;

use anyhow::Context;

use super::{js, package, python, rust, stamp};
use crate::cli::args::{BuildArgs, Language};
use crate::cli::exit::Exit;
use crate::cli::logging;

pub fn build(args: &BuildArgs) -> Result<(), Exit> {
    let folder =
        args.dir.canonicalize().map_err(|error| Exit::usage(format!("cannot read {}: {error}", args.dir.display())))?;
    let (language, package) = package::read(&folder).map_err(Exit::Usage)?;
    let stamp = stamp::of(&folder, &package.name)?;
    let mut bytes = match (language, args.native) {
        (Language::Rust, true) => rust::library(&folder)?,
        (_, true) => return Err(Exit::usage("only a Rust plugin can be built with `--native`")),
        (Language::Rust, _) => rust::component(&folder, args.debug)?,
        _ if args.debug => {
            return Err(Exit::usage("`--debug` is for Rust; in this language an error names its line anyway"));
        }
        (Language::Python, _) => python::component(&folder, &package)?,
        (Language::Js, _) => js::component(&folder, &package)?,
    };
    // Bytes after the end of a macOS library would void its signature.
    if !(args.native && cfg!(target_os = "macos")) {
        bytes.extend(stamp);
    }
    let extension = if args.native { env::consts::DLL_EXTENSION } else { "wasm" };
    let path = args.output.clone().unwrap_or_else(|| args.dir.join(format!("{}.{extension}", package.name)));
    unspool_engine::output::replace_file(&path, &bytes).with_context(|| format!("cannot write {}", path.display()))?;
    logging::say(&format!("Built {} ({})", path.display(), bytesize::ByteSize(bytes.len() as u64)));
    Ok(())
}
