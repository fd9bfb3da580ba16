//! A scratch folder to run the binary in.

#[cfg(feature = "http")]
pub mod server;
pub mod wat;

use std::fmt;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use unspool::{Input, Loader};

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
    fs::read(repository().join(format!("host/builtins/{name}.wasm"))).unwrap()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Saves as editors do, by renaming a new file over the old.
    pub fn replace(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.write("saving.tmp", contents);
        fs::rename(self.path("saving.tmp"), self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        json_lines(&self.read(name))
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.path(""))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Any program, run here with the binary under test first on its path.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        command.current_dir(self.path("")).env("PATH", path).env("UNSPOOL_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"));
        command.env_remove("UNSPOOL_TOKEN").env_remove("UNSPOOL_NATS").env_remove("RUST_BACKTRACE");
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        self.pipe(args, "")
    }

    pub fn pipe(&self, args: &[&str], input: impl AsRef<[u8]>) -> Finished {
        finish(&mut self.command(args), input.as_ref())
    }

    pub fn shell(&self, script: &str) -> Finished {
        finish(self.program("bash").args(["-euo", "pipefail", "-c", script]), b"")
    }

    pub fn start(&self, args: &[&str]) -> Running {
        Running::start(&mut self.command(args))
    }
}

pub fn finish(command: &mut Command, input: &[u8]) -> Finished {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        // It may rightly stop before it has read everything.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Finished { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.exited(0, &[])
    }

    /// Asserts the status, and that standard error has each of `words`.
    #[track_caller]
    pub fn exited(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, status, "{self}");
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "no `{word}` in:\n{self}"));
        self
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.4000}", self.stdout)?;
        self.stderr.lines().take(200).try_for_each(|line| writeln!(f, "! {line}"))?;
        writeln!(f, "exit {}", self.status)
    }
}

/// A process that is still running, and is killed if the test ends first.
pub struct Running {
    child: Child,
    pub stdin: Option<ChildStdin>,
    pub stdout: Receiver<String>,
    pub stderr: Receiver<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, stderr) = (lines_of(child.stdout.take().unwrap()), lines_of(child.stderr.take().unwrap()));
        Self { stdin: child.stdin.take(), child, stdout, stderr }
    }

    pub fn send(&mut self, text: &str) {
        self.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn next_record(&self) -> String {
        self.stdout.recv_timeout(PATIENCE).expect("a record")
    }

    /// Reads the log up to a line that has `words`, and returns that line.
    #[track_caller]
    pub fn logged(&self, words: &str) -> String {
        let mut passed = String::new();
        while let Ok(line) = self.stderr.recv_timeout(PATIENCE) {
            if line.contains(words) {
                return line;
            }
            passed += &format!("{line}\n");
        }
        panic!("no `{words}` in the log:\n{passed}")
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn memory(&self, field: &str) -> u64 {
        memory_of(&self.child, field)
    }

    /// Waits for it to end by itself, with its input still open.
    pub fn ended(mut self) -> Finished {
        let status = eventually("the process ends", || self.child.try_wait().unwrap());
        let rest = |lines: &Receiver<String>| lines.iter().map(|line| line + "\n").collect();
        Finished { status: status.code().unwrap_or(-1), stdout: rest(&self.stdout), stderr: rest(&self.stderr) }
    }

    pub fn finish(mut self) -> Finished {
        self.stdin = None;
        self.ended()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn lines_of(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    lines
}

/// A figure from the process's `/proc` status, in bytes: `VmHWM` is its peak.
pub fn memory_of(child: &Child, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() << 10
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
        .dead_letters(&mut letters)
        .write_to(&mut output)
        .into_result()
        .unwrap();
    (String::from_utf8(output).unwrap(), json_lines(str::from_utf8(&letters).unwrap()))
}
