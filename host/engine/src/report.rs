//! What a run did, step by step.

use std::sync::Arc;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::{Counters, UnmatchedPath};

/// The most reasons of one kind that are counted apart; a plugin could make up any number.
const MAX_REASONS: usize = 16;
const OTHER_REASONS: &str = "other reasons";

/// The counts of a run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The input, then each step in the order of the manifest.
    pub steps: Vec<StepReport>,
    /// What the output's format could not hold as it was.
    pub output: OutputReport,
    /// Records written to the output.
    pub written: u64,
    /// Dead letters written.
    pub dead_letters: u64,
}

/// What a table could not hold as it was.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct OutputReport {
    /// Records that could not be rows.
    pub failed: Reasons,
    /// What was written differently, as [`OutputFile::finish`](crate::output::OutputFile::finish) tells it.
    pub notes: Vec<String>,
}

/// The counts of one step, or of the input.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct StepReport {
    /// The step's id, or `input`.
    pub id: Arc<str>,
    /// Records that reached it, those that its filter let by included.
    pub records_in: u64,
    /// Records that left it.
    pub records_out: u64,
    /// Records that failed.
    pub failed: Reasons,
    /// Records that failed under `on_error: pass`, and went on as they came.
    pub passed: Reasons,
    /// Records that made no output.
    pub skipped: Reasons,
    /// Records that went on, with something the user should hear of.
    pub noted: Reasons,
    /// What its plugin counted.
    pub counters: Counters,
    /// The paths that it reads, and that none of those records had.
    pub unmatched: Vec<UnmatchedPath>,
    /// How often its plugin crashed and was started again.
    pub restarts: u64,
    /// The time spent in it, summed over threads.
    #[serde(rename = "seconds", serialize_with = "seconds")]
    pub time: Duration,
    /// The first records that left it, if [`Run::samples`](crate::Run::samples) asked for any.
    #[serde(skip)]
    pub samples: Vec<String>,
}

/// Counts of records by reason. A reason here is a cause alone, without the particulars or remedy that a dead letter has.
#[derive(Clone, Debug, Default)]
pub struct Reasons(Vec<(String, u64)>);

impl Reasons {
    /// The sum over all reasons.
    pub fn total(&self) -> u64 {
        self.0.iter().map(|(_, count)| count).sum()
    }

    /// Each reason with its count, the most common first.
    pub fn ranked(&self) -> Vec<(&str, u64)> {
        let mut ranked: Vec<_> = self.0.iter().map(|(reason, count)| (reason.as_str(), *count)).collect();
        ranked.sort_by_key(|&(reason, count)| (reason == OTHER_REASONS, u64::MAX - count, reason));
        ranked
    }

    pub(crate) fn add(&mut self, reason: &str, count: u64) {
        if let Some((_, total)) = self.0.iter_mut().find(|(known, _)| known == reason) {
            *total += count;
        } else if self.0.len() < MAX_REASONS || reason == OTHER_REASONS {
            self.0.push((reason.to_owned(), count));
        } else {
            self.add(OTHER_REASONS, count);
        }
    }

    fn absorb(&mut self, other: Self) {
        other.0.iter().for_each(|(reason, count)| self.add(reason, *count));
    }
}

/// An object of each reason and its count.
impl Serialize for Reasons {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.ranked())
    }
}

fn seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

impl Report {
    /// Records that failed, in the input, in any step or in the output.
    pub fn failed(&self) -> u64 {
        self.steps.iter().map(|step| step.failed.total()).sum::<u64>() + self.output.failed.total()
    }

    /// Each path that no record had, with the id of the step that reads it.
    pub fn unmatched(&self) -> impl Iterator<Item = (&str, &UnmatchedPath)> {
        self.steps.iter().flat_map(|step| step.unmatched.iter().map(|path| (&*step.id, path)))
    }

    /// Adds the counts of another run, matching steps by id.
    pub fn add(&mut self, other: Self) {
        other.steps.into_iter().for_each(|step| self.absorb(step));
        self.output.failed.absorb(other.output.failed);
        self.output.notes.extend(other.output.notes);
        self.written += other.written;
        self.dead_letters += other.dead_letters;
    }

    /// Adds a step's counts to those under the same id.
    pub fn absorb(&mut self, counts: StepReport) {
        match self.steps.iter_mut().find(|step| step.id == counts.id) {
            Some(step) => step.absorb(counts),
            None => self.steps.push(counts),
        }
    }
}

impl StepReport {
    /// A step that has seen no record.
    pub fn new(id: Arc<str>) -> Self {
        Self { id, ..Self::default() }
    }

    /// Whether it left any record out, or said that it did not leave one whole.
    pub(crate) fn has_losses(&self) -> bool {
        [&self.failed, &self.skipped, &self.noted].iter().any(|reasons| reasons.total() > 0)
    }

    /// Hands over the counts so far, and starts again from zero.
    pub(crate) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.id.clone()))
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.records_in += other.records_in;
        self.records_out += other.records_out;
        self.failed.absorb(other.failed);
        self.passed.absorb(other.passed);
        self.skipped.absorb(other.skipped);
        self.noted.absorb(other.noted);
        self.counters.absorb(other.counters);
        self.restarts += other.restarts;
        self.time += other.time;
        self.samples.extend(other.samples);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasons_are_bounded_and_lose_no_count() {
        let mut reasons = Reasons::default();
        (0..100).for_each(|number| reasons.add(&(number % 50).to_string(), number));
        assert_eq!(reasons.total(), 4950);
        assert_eq!(reasons.ranked().len(), MAX_REASONS + 1);
        assert_eq!((reasons.ranked()[0], reasons.ranked()[MAX_REASONS].0), (("15", 80), OTHER_REASONS));
    }
}
