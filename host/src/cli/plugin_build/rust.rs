//! Builds a plugin in Rust.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use serde_json::Value as Json;

use super::tool::run;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// The second has `getrandom` ask the SDK.
const FLAGS: [&str; 2] = ["-Ctarget-feature=+simd128", r#"--cfg=getrandom_backend="custom""#];
const GET_RUST: &str = "install Rust with `curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh`";

const BINDGEN_IMPORT: &[u8] = b"__wbindgen_placeholder__";

/// A cargo profile and its settings, after those of any that it inherits from.
type Profiles = &'static [(&'static str, &'static [&'static str])];

const COMPONENT: Profiles =
    &[("component", &["inherits='release'", "lto=true", "codegen-units=1", "panic='abort'", "strip=true"])];
const DEBUG_COMPONENT: Profiles =
    &[COMPONENT[0], ("debug-component", &["inherits='component'", "debug='limited'", "strip=false"])];
/// Its panics must unwind to be caught, and a debugger needs its lines.
const NATIVE: Profiles = &[("native-plugin", &["inherits='release'", "panic='unwind'", "debug='limited'"])];

pub fn library(folder: &Path) -> Result<Vec<u8>> {
    cargo(folder, NATIVE, None)
}

pub fn component(folder: &Path, keeps_lines: bool) -> Result<Vec<u8>> {
    let rustc = |arguments: &[&str]| -> Result<PathBuf> {
        let printed = run(
            Command::new(env::var_os("RUSTC").unwrap_or("rustc".into())).args(arguments).current_dir(folder),
            GET_RUST,
        )?;
        Ok(printed.trim().into())
    };
    if !rustc(&["--print", "target-libdir", "--target", WASM_TARGET])?.exists() {
        bail!("this Rust toolchain has no WebAssembly target; install it with `rustup target add {WASM_TARGET}`");
    }
    // With no path of this machine in it, the same sources give the same bytes anywhere.
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".cargo")))
        .unwrap_or_default();
    let remap = |from: &Path, to: &str| format!("--remap-path-prefix={}={to}", from.display());
    run(Command::new(cargo_program()).arg("fetch").args(["--target", WASM_TARGET]).current_dir(folder), GET_RUST)?;
    let registries = fs::read_dir(home.join("registry/src"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|registry| remap(&registry.path(), "crates"));
    let flags: Vec<_> = FLAGS.map(str::to_owned).into_iter().chain([remap(&home, "cargo")]).chain(registries).collect();
    let module = cargo(folder, if keeps_lines { DEBUG_COMPONENT } else { COMPONENT }, Some(&flags))?;
    if module.windows(BINDGEN_IMPORT.len()).any(|bytes| bytes == BINDGEN_IMPORT) {
        bail!(
            "a dependency calls JavaScript, which the sandbox lacks; turn off its `js` or `wasmbind` feature, and take the time from `unspool_sdk::now()`"
        );
    }
    let component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(&module)
        .and_then(|mut encoder| encoder.encode());
    component.context("cannot make a component; does the crate call `unspool_sdk::export!`?")
}

fn cargo_program() -> OsString {
    env::var_os("CARGO").unwrap_or("cargo".into())
}

/// Builds the crate as a `cdylib`, for WebAssembly if it has flags for that, and reads the result.
fn cargo(folder: &Path, profiles: Profiles, wasm_flags: Option<&[String]>) -> Result<Vec<u8>> {
    let mut command = Command::new(cargo_program());
    command.current_dir(folder).args([
        "rustc",
        "--lib",
        "--crate-type=cdylib",
        "--message-format=json-render-diagnostics",
    ]);
    command.args(["--profile", profiles[profiles.len() - 1].0]);
    for (profile, settings) in profiles {
        command.args(settings.iter().map(|setting| format!("--config=profile.{profile}.{setting}")));
    }
    if let Some(flags) = wasm_flags {
        command.args(["--target", WASM_TARGET]).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    }
    let messages = run(&mut command, GET_RUST)?;
    let artifact = |line: &str| serde_json::from_str::<Json>(line).ok()?["filenames"][0].as_str().map(PathBuf::from);
    Ok(fs::read(messages.lines().rev().find_map(artifact).context("cargo built no library")?)?)
}
