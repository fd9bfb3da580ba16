//! Times a pipeline's steps on some records, over and over, and finds where their plugins spend the time.

use std::cmp::Reverse;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::load::Part;
use crate::plugin::Profile;
use crate::{Error, Input, LoadError, Loader, Pipeline, Report};

/// How much of the input is used.
const MAX_BYTES: usize = 32 << 20;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(1);

/// What was measured, on one thread.
#[non_exhaustive]
pub struct Bench {
    /// The counts and time of each step.
    pub report: Report,
    /// The size of the records that went in.
    pub bytes: u64,
    /// The time of the whole run.
    pub time: Duration,
    /// The hottest first.
    pub functions: Vec<HotFunction>,
}

/// A function in a guest.
#[non_exhaustive]
pub struct HotFunction {
    /// The plugin that it is in.
    pub plugin: String,
    /// `None` stands for all that the plugin's build does not name.
    pub name: Option<String>,
    /// Its part of the time of all guests, from 0 to 1.
    pub share: f64,
}

/// Why nothing was measured.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the names say it")]
pub enum BenchError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Run(#[from] Error),
    #[error("the input has no record, or its first is over {} MiB", MAX_BYTES >> 20)]
    NoRecords,
}

impl Bench {
    /// Runs for about `time` to measure, and as long again to take samples, which slows a guest.
    pub fn run(loader: Loader, inputs: Vec<Input>, time: Duration) -> Result<Self, BenchError> {
        let (loader, profile) = (loader.with_dead_letters().log_to(mpsc::channel().0), Arc::<Profile>::default());
        let records = first_records(&loader.clone().part(Part::Input).load()?, inputs)?;
        let pipeline = loader.part(Part::Steps).profiled(profile.clone()).load()?;
        let repeat = || {
            let (mut text, mut letters) = (Repeated::new(&records, time), io::sink());
            let run = pipeline.run([Input::reader("input", &mut text)]).threads(NonZeroUsize::MIN).without_path_check();
            let report = run.dead_letters(&mut letters).write_to(&mut io::sink()).into_result()?;
            Ok::<_, Error>((report, text.given as u64, text.start.elapsed()))
        };
        let (report, bytes, time) = repeat()?;
        profile.take();
        thread::scope(|scope| {
            let sampled = scope.spawn(repeat);
            while !sampled.is_finished() {
                thread::sleep(SAMPLE_INTERVAL);
                profile.tick();
            }
        });
        let mut samples = Vec::from_iter(profile.take());
        samples.sort_by_key(|(_, count)| Reverse(*count));
        let total: u64 = samples.iter().map(|(_, count)| count).sum();
        let function = |((plugin, name), count)| HotFunction { plugin, name, share: count as f64 / total as f64 };
        Ok(Self { report, bytes, time, functions: samples.into_iter().map(function).collect() })
    }
}

/// As JSON Lines.
fn first_records(reader: &Pipeline, inputs: Vec<Input>) -> Result<Vec<u8>, BenchError> {
    let mut records = vec![0; MAX_BYTES];
    match reader.run(inputs).dead_letters(&mut io::sink()).write_to(&mut records.as_mut_slice()).result {
        Err(Error::Output(_)) => {}
        other => other?,
    }
    records.truncate(memchr::memrchr(b'\n', &records).ok_or(BenchError::NoRecords)? + 1);
    Ok(records)
}

/// The same lines over and over, until the time is up.
struct Repeated<'a> {
    lines: &'a [u8],
    given: usize,
    start: Instant,
    time: Duration,
}

impl<'a> Repeated<'a> {
    fn new(lines: &'a [u8], time: Duration) -> Self {
        Self { lines, given: 0, start: Instant::now(), time }
    }
}

impl Read for Repeated<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let at = self.given % self.lines.len();
        let wanted = match self.given > 0 && self.start.elapsed() >= self.time {
            true if at == 0 || self.lines[at - 1] == b'\n' => 0,
            true => memchr::memchr(b'\n', &self.lines[at..]).map_or(0, |newline| newline + 1),
            // Batches start small, so that a slow plugin does not take far more than the time.
            false => self.given.max(4 << 10),
        };
        let (len, mut filled) = (wanted.min(buffer.len()), 0);
        while filled < len {
            filled += (&self.lines[(at + filled) % self.lines.len()..]).read(&mut buffer[filled..len])?;
        }
        self.given += len;
        Ok(len)
    }
}
