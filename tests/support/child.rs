//! Child processes, finished and running.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::{fmt, fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use super::{PATIENCE, eventually};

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

    /// Waits until it has a file open in `folder`, with a name or without.
    #[cfg(target_os = "linux")]
    pub fn wait_for_open_file_in(&self, folder: &super::Folder) {
        let open = || fs::read_dir(format!("/proc/{}/fd", self.child.id())).unwrap().flatten();
        let is_there =
            |link: fs::DirEntry| fs::read_link(link.path()).is_ok_and(|file| file.starts_with(folder.path("")));
        eventually("a file is open", || open().any(is_there).then_some(()));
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
