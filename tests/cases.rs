//! The cases in `tests/cases/*.toml`, through the real binary. Each states what it expects, and all
//! that it prints is a snapshot too.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::support::{Folder, gzip, repository, unstamped};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub manifest: String,
    #[serde(default)]
    input: String,
    #[serde(default)]
    args: Vec<String>,
    /// How the input is saved.
    wrap: Option<String>,
    #[serde(default)]
    output: String,
    #[serde(default)]
    exit: i32,
    /// Words that standard error must hold.
    #[serde(default)]
    stderr: Vec<String>,
    /// The dead letters, each by some of its keys.
    dead: Option<Vec<Map<String, Value>>>,
}

impl Case {
    fn saved_input(&self) -> Vec<u8> {
        let text = &self.input;
        let utf16 =
            |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
        let in_pieces = |compress: fn(&[u8]) -> Vec<u8>| {
            text.split_inclusive('\n').flat_map(|line| compress(line.as_bytes())).collect::<Vec<_>>()
        };
        let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 0).unwrap();
        match self.wrap.as_deref().unwrap_or("plain") {
            "plain" => text.clone().into_bytes(),
            "crlf" => text.replace('\n', "\r\n").into_bytes(),
            "utf-8-bom" => format!("\u{feff}{text}").into_bytes(),
            "utf-16" => utf16(u16::to_le_bytes),
            "utf-16-be" => utf16(u16::to_be_bytes),
            "utf-16-no-bom" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "latin-1" => text.chars().map(|character| u8::try_from(character).unwrap()).collect(),
            "gzip-members" => in_pieces(gzip),
            "gzip-padded" => [gzip(text.as_bytes()), vec![0; 512]].concat(),
            "gzip-cut" => gzip(text.as_bytes())[..12].to_vec(),
            "zstd-frames" => in_pieces(zstd),
            "zstd-cut" => in_pieces(zstd).split_last_chunk::<3>().unwrap().0.to_vec(),
            other => panic!("unknown wrap {other}"),
        }
    }

    /// Runs it in `folder`, asserts what it expects, and returns all that it gave.
    pub fn check(&self, name: &str, folder: &Folder, extra_args: &[&str]) -> String {
        folder.write("pipeline.yaml", &self.manifest);
        folder.write("input.json", self.saved_input());
        let mut args = [&["run", "-m", "pipeline.yaml", "input.json"], extra_args].concat();
        args.extend(
            self.args.iter().map(String::as_str).chain(self.dead.iter().flat_map(|_| ["--dead-letter", "dead.jsonl"])),
        );
        let run = folder.run(&args);
        let expected: String = self.output.lines().map(|line| format!("{line}\n")).collect();
        assert_eq!((run.status, &run.stdout), (self.exit, &expected), "{name}:\n{run}");
        assert!(self.stderr.iter().all(|word| run.stderr.contains(word)), "{name}:\n{run}");
        let (letters, wanted) = (folder.json_lines("dead.jsonl"), self.dead.as_deref().unwrap_or_default());
        let agrees = |(letter, wanted): (&Value, &Map<_, _>)| wanted.iter().all(|(key, value)| letter[key] == *value);
        assert!(letters.len() == wanted.len() && letters.iter().zip(wanted).all(agrees), "{name}: {letters:#?}");
        let letters: String =
            unstamped(&folder.read("dead.jsonl")).lines().map(|line| format!("dead: {line}\n")).collect();
        format!("{letters}{run}")
    }
}

pub fn load(file: &str) -> BTreeMap<String, Case> {
    toml::from_str(&fs::read_to_string(repository().join(format!("tests/cases/{file}.toml"))).unwrap()).unwrap()
}

fn check_all(file: &str) {
    let mut transcript = String::new();
    for (name, case) in load(file) {
        writeln!(transcript, "## {name}\n{}", case.check(&name, &Folder::new(), &[])).unwrap();
    }
    insta::assert_snapshot!(file, transcript);
}

#[test]
fn core() {
    check_all("core");
}

#[test]
fn steps() {
    check_all("steps");
}

#[test]
fn reshaping() {
    check_all("reshaping");
}

#[test]
fn input() {
    check_all("input");
}

#[test]
fn bad_input() {
    check_all("bad-input");
}

#[test]
fn faults() {
    check_all("faults");
}

#[test]
fn expressions() {
    check_all("expressions");
}
