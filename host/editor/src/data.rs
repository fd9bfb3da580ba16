//! The data that previews can read: the samples that were named, what the page sent, and an example.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use axum::body::Bytes;
use serde::Deserialize;
use unspool_engine::Input;

use crate::latest::Latest;

/// How much is kept of a dropped file or a pipe. The page sends one byte more, to say that there is more.
pub const MAX_HELD: usize = 64 << 20;

/// Which data the page asks for.
#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Source {
    Samples,
    Example,
    Upload { id: u64 },
}

pub struct Data {
    samples: Vec<Sample>,
    uploads: Latest<Held>,
}

enum Sample {
    File(PathBuf),
    /// A pipe can be read only once.
    Held(Held),
}

#[derive(Clone)]
struct Held {
    name: String,
    bytes: Bytes,
}

impl Data {
    /// `-` is standard input.
    pub fn open(files: &[PathBuf]) -> Result<Self> {
        let sample = |path: &PathBuf| {
            let (name, pipe): (_, Box<dyn Read>) = match path {
                _ if path == Path::new("-") => ("stdin".to_owned(), Box::new(io::stdin())),
                _ if path.is_file() => return Ok(Sample::File(path.clone())),
                _ => (path.display().to_string(), Box::new(File::open(path)?)),
            };
            let mut bytes = Vec::new();
            pipe.take(MAX_HELD as u64 + 1).read_to_end(&mut bytes)?;
            io::Result::Ok(Sample::Held(Held { name, bytes: bytes.into() }))
        };
        let samples = files.iter().map(|path| sample(path).with_context(|| format!("cannot read {}", path.display())));
        Ok(Self { samples: samples.collect::<Result<_>>()?, uploads: Latest::default() })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.samples.iter().filter_map(|sample| if let Sample::File(path) = sample { Some(&**path) } else { None })
    }

    /// Returns its id.
    pub fn add_upload(&self, name: String, bytes: Bytes) -> u64 {
        self.uploads.add(Held { name, bytes })
    }

    pub fn inputs(&self, source: Source) -> Result<Vec<Input<'static>>> {
        let input = |sample: &Sample| match sample {
            Sample::File(path) => Input::path(path),
            Sample::Held(held) => held.input(),
        };
        Ok(match source {
            Source::Samples => self.samples.iter().map(input).collect(),
            Source::Example => vec![Input::bytes("example", include_bytes!("example.jsonl"))],
            Source::Upload { id } => {
                vec![self.uploads.get(id).context("this data is no longer held; drop or paste it again")?.input()]
            }
        })
    }
}

impl Held {
    fn input(&self) -> Input<'static> {
        Input::reader(&self.name, Cursor::new(self.bytes.clone()).chain(End { is_cut: self.bytes.len() > MAX_HELD }))
    }
}

/// Keeps the end of what is held from passing for the end of the data.
struct End {
    is_cut: bool,
}

impl Read for End {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        let message = "only the first 64 MiB of a dropped file or a pipe are held; name a file on the command line";
        if self.is_cut { Err(io::Error::other(message)) } else { Ok(0) }
    }
}
