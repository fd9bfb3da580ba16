//! What the tests share.

mod child;
mod folder;
#[cfg(feature = "http")]
pub mod server;
pub mod wat;

use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

use regex::Regex;
use serde_json::Value;
use unspool::{Input, Loader};

pub use child::{Finished, Running, finish, memory_of};
pub use folder::Folder;

pub const BINARY: &str = env!("CARGO_BIN_EXE_unspool");

/// Only a hang takes this long. No test asserts on speed.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A Rust plugin that misbehaves on request, as built for the first version of the interface.
pub fn mischief() -> Vec<u8> {
    fs::read(repository().join("tests/guests/mischief-1.0.wasm")).unwrap()
}

pub fn builtin(name: &str) -> Vec<u8> {
    fs::read(repository().join(format!("host/engine/builtins/{name}.wasm"))).unwrap()
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Dead letters without what differs from run to run, or from build to build.
pub fn unstamped(letters: &str) -> String {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#","time":"[^"]+","pipeline":"\w+""#).unwrap());
    STAMP.replace_all(letters, "").into_owned()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Runs a manifest through the library; returns the output and the dead letters.
pub fn process(manifest: &str, input: &str) -> (String, Vec<Value>) {
    let pipeline = Loader::from_text(manifest).with_dead_letters().load().unwrap();
    let (mut output, mut letters) = (Vec::new(), Vec::new());
    pipeline
        .run([Input::bytes("input", input.as_bytes())])
        .without_path_check()
        .dead_letters(&mut letters)
        .write_to(&mut output)
        .into_result()
        .unwrap();
    (String::from_utf8(output).unwrap(), json_lines(str::from_utf8(&letters).unwrap()))
}
