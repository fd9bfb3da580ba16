//! Runs a program of a toolchain.

use std::io;
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, bail};

/// Returns what the tool prints; its errors go to the user as they come.
pub fn run(command: &mut Command, remedy: &str) -> Result<String> {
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
