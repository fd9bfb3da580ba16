//! Runs a case in other batches and on other threads, which must change nothing.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::mpsc;

use super::case::{Case, Snapshot, SnapshotError};
use crate::pipeline::Pacing;
use crate::printable::counted;

/// A large case gets larger batches, since an instance of an interpreter takes milliseconds to make.
const MAX_BATCHES: u64 = 100;

/// Lines in a batch, threads, and whether each batch gets new instances. The first finds undeclared state on every run;
/// on several threads that would take luck.
const VARIANTS: [(u64, usize, bool); 3] = [(1, 1, true), (2, 4, false), (3, 2, false)];

/// How the other ways to run a case compare with [`Case::take`].
pub enum Variants {
    /// All gave the same.
    Agree,
    /// They cannot be compared: the output depends on randomness, which each instance draws for itself.
    Random,
    /// One gave something else.
    Differ {
        /// How it was run.
        how: String,
        /// What it gave.
        snapshot: Snapshot,
    },
}

impl Case<'_> {
    /// `first` is what [`take`](Self::take) gave.
    pub fn vary(&self, first: &Snapshot) -> Result<Variants, SnapshotError> {
        // The plugins' log has been shown once already.
        let loader = self.loader.clone().log_to(mpsc::channel().0);
        for (lines, threads, renews_instances) in VARIANTS {
            let lines = lines * self.lines().div_ceil(MAX_BATCHES);
            let pacing = Pacing { lines: NonZeroU64::new(lines), renews_instances, ..Pacing::default() };
            let snapshot = self.run(&loader.load()?, pacing, NonZeroUsize::new(threads).expect("none is zero"))?;
            if snapshot == *first {
                continue;
            }
            // With few records, other randomness may give the same output by chance.
            for seed in 1..=8 {
                if self.run(&loader.clone().seeded(seed).load()?, Pacing::default(), NonZeroUsize::MIN)? != *first {
                    return Ok(Variants::Random);
                }
            }
            let place = match renews_instances {
                true => "each in a new instance".to_owned(),
                false => format!("on {threads} threads"),
            };
            return Ok(Variants::Differ {
                how: format!("in batches of {}, {place}", counted(lines, "line")),
                snapshot,
            });
        }
        Ok(Variants::Agree)
    }
}
