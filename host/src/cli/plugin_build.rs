//! `unspool plugin build`: runs a language's own toolchain, and says how to get it if it is missing.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value as Json;

use super::args::{BuildArgs, Language};
use super::exit::Exit;
use super::logging;
use super::plugin_new::write_template;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const GET_RUST: &str = "install Rust with `curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh`";

pub fn build(args: &BuildArgs) -> Result<(), Exit> {
    let folder =
        args.dir.canonicalize().map_err(|error| Exit::usage(format!("cannot read {}: {error}", args.dir.display())))?;
    let (language, package) = read_package(&folder).map_err(Exit::Usage)?;
    let bytes = match (language, args.native) {
        (Language::Rust, true) => cargo(&folder, None, &[])?,
        (_, true) => return Err(Exit::usage("only a Rust plugin can be built with `--native`")),
        (Language::Rust, _) => rust_component(&folder)?,
        (Language::Python, _) => python_component(&folder, &package)?,
        (Language::Js, _) => js_component(&folder, &package)?,
    };
    let extension = if args.native { env::consts::DLL_EXTENSION } else { "wasm" };
    let path = args.output.clone().unwrap_or_else(|| args.dir.join(format!("{}.{extension}", package.name)));
    unspool_engine::output::replace_file(&path, &bytes).with_context(|| format!("cannot write {}", path.display()))?;
    logging::say(&format!("Built {} ({})", path.display(), bytesize::ByteSize(bytes.len() as u64)));
    Ok(())
}

#[derive(serde::Serialize)]
struct Package {
    name: String,
    version: String,
    summary: String,
}

fn read_package(folder: &Path) -> Result<(Language, Package)> {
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
    let parsed: Json = if file.ends_with(".toml") {
        toml::from_str(&text).context(file)?
    } else {
        serde_json::from_str(&text).context(file)?
    };
    let field =
        |name: &str| parsed.pointer(&format!("{section}/{name}")).and_then(Json::as_str).unwrap_or_default().to_owned();
    let name = field("name").rsplit('/').next().unwrap_or_default().trim_start_matches("unspool-").to_owned();
    if name.is_empty() {
        bail!("{file} names no package; run this in a plugin's own folder");
    }
    Ok((language, Package { name, version: field("version"), summary: field("description") }))
}

fn rust_component(folder: &Path) -> Result<Vec<u8>> {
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
    let flags: Vec<_> =
        ["-Ctarget-feature=+simd128".to_owned(), remap(&home, "cargo")].into_iter().chain(registries).collect();
    let module = cargo(folder, Some(WASM_TARGET), &flags)?;
    let component = wit_component::ComponentEncoder::default()
        .validate(true)
        .module(&module)
        .and_then(|mut encoder| encoder.encode());
    component.context("cannot make a component; does the crate call `unspool_sdk::export!`?")
}

fn cargo_program() -> OsString {
    env::var_os("CARGO").unwrap_or("cargo".into())
}

/// Builds the crate as a `cdylib`, for `target` or for this machine, and reads the result.
fn cargo(folder: &Path, target: Option<&str>, flags: &[String]) -> Result<Vec<u8>> {
    let mut command = Command::new(cargo_program());
    command.current_dir(folder).args([
        "rustc",
        "--lib",
        "--crate-type=cdylib",
        "--message-format=json-render-diagnostics",
    ]);
    let (profile, settings): (_, &[&str]) = match target {
        Some(_) => ("component", &["lto=true", "codegen-units=1", "panic='abort'", "strip=true"]),
        // Its panics must unwind to be caught, and a debugger needs its lines.
        None => ("native-plugin", &["panic='unwind'", "debug='limited'"]),
    };
    command.args(["--profile", profile]);
    for setting in ["inherits='release'"].iter().chain(settings) {
        command.arg("--config").arg(format!("profile.{profile}.{setting}"));
    }
    if let Some(target) = target {
        command.args(["--target", target]).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    }
    let messages = run(&mut command, GET_RUST)?;
    let artifact = |line: &str| serde_json::from_str::<Json>(line).ok()?["filenames"][0].as_str().map(PathBuf::from);
    Ok(fs::read(messages.lines().rev().find_map(artifact).context("cargo built no library")?)?)
}

fn python_component(folder: &Path, package: &Package) -> Result<Vec<u8>> {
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

fn js_component(folder: &Path, package: &Package) -> Result<Vec<u8>> {
    with_glue("js-glue", package, |glue, output| {
        let mut command = Command::new("node");
        run(
            command.arg(glue.join("build.mjs")).arg(output).current_dir(folder),
            "install Node.js 20 or later from https://nodejs.org",
        )
    })
}

/// Runs `build` with a folder that holds the interface, the code that binds a language to it, and the
/// package's facts, and reads the file that it makes.
fn with_glue(template: &str, package: &Package, build: impl FnOnce(&Path, &Path) -> Result<String>) -> Result<Vec<u8>> {
    let glue = tempfile::tempdir()?;
    write_template(template, glue.path(), &package.name)?;
    fs::write(glue.path().join("about.json"), serde_json::to_vec(package)?)?;
    let output = glue.path().join("plugin.wasm");
    logging::say(&format!("Building {}; this takes some seconds", package.name));
    build(glue.path(), &output)?;
    Ok(fs::read(output)?)
}

/// Returns what the tool prints; its errors go to the user as they come.
fn run(command: &mut Command, remedy: &str) -> Result<String> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => anyhow!("`{tool}` was not found; {remedy}"),
        _ => anyhow!("cannot run `{tool}`: {error}"),
    })?;
    if !output.status.success() {
        bail!("`{tool}` failed; its messages are above");
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
