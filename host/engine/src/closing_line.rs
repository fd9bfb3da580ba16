//! A run's counts in words.

use std::path::Path;

use crate::error::Error;
use crate::printable::{Printable, counted};
use crate::report::{Reasons, Report, StepReport};

const REASONS_SHOWN: usize = 3;

impl Report {
    /// What the user must hear of, if there is anything. After a stop the counts are left out: other threads
    /// will have counted records that came later.
    pub fn closing_line(&self, dead_letters: Option<&Path>, error: Option<&Error>) -> Option<String> {
        let is_complete = matches!(error, None | Some(Error::MisspeltPath { .. }));
        let steps = self.steps.iter().filter(|_| is_complete);
        let mut parts: Vec<_> =
            steps.filter_map(|step| Some(format!("{}: {}", Printable(&step.id), step.remarks()?))).collect();
        let failed = (is_complete && self.output.failed.total() > 0).then(|| listed(&self.output.failed, "failed"));
        let output: Vec<_> =
            failed.into_iter().chain(self.output.notes.iter().map(|note| Printable(note).to_string())).collect();
        parts.extend((!output.is_empty()).then(|| format!("output: {}", output.join(", "))));
        if let Some(Error::Stopped(failure)) = error {
            let causes = self.unmatched().filter(|(step, path)| *step == failure.step && path.is_misspelt);
            parts.extend(causes.map(|(step, path)| format!("{}: {path}", Printable(step))));
        }
        if let Some(path) = dead_letters.filter(|_| self.dead_letters > 0) {
            parts.push(format!(
                "{} in {}",
                counted(self.dead_letters, "dead letter"),
                Printable(&path.to_string_lossy())
            ));
        }
        let read = counted(self.steps[0].records_in, "record");
        let totals = if is_complete { format!("{read} in, {} out; ", self.written) } else { String::new() };
        (!parts.is_empty()).then(|| format!("{totals}{}", parts.join("; ")))
    }

    /// What the run lost, if that may be for a slip in a path.
    pub fn unmeant_loss(&self) -> Option<String> {
        if self.steps.first().is_some_and(|input| input.records_in > 0 && input.records_out == 0) {
            return Some("no record could be read".to_owned());
        }
        let (step, path) = self.unmatched().find(|(_, path)| path.has_losses)?;
        Some(format!("step `{step}` may have dropped records or fields, as {path}"))
    }
}

impl StepReport {
    /// Its failures, skips and notes, with their reasons, and the paths that it never found.
    pub fn remarks(&self) -> Option<String> {
        let kinds = [
            (&self.failed, "failed"),
            (&self.passed, "failed and went on unchanged"),
            (&self.skipped, "made no output"),
            (&self.noted, "went on with a note"),
        ];
        let parts: Vec<_> = kinds
            .into_iter()
            .filter(|(reasons, _)| reasons.total() > 0)
            .map(|(reasons, what)| listed(reasons, what))
            .chain(self.unmatched.iter().map(ToString::to_string))
            .collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

fn listed(reasons: &Reasons, what: &str) -> String {
    let ranked = reasons.ranked();
    let mut shown: Vec<_> = match ranked.as_slice() {
        [(reason, _)] => vec![Printable(reason).to_string()],
        many => {
            many.iter().take(REASONS_SHOWN).map(|(reason, count)| format!("{count}: {}", Printable(reason))).collect()
        }
    };
    let rest: u64 = ranked.iter().skip(REASONS_SHOWN).map(|(_, count)| count).sum();
    shown.extend((rest > 0).then(|| format!("{rest} more")));
    format!("{} {what} ({})", reasons.total(), shown.join(" | "))
}
