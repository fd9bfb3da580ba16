//! A run's counts in words: the closing line, and the table of `--stats`.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use crate::{Error, Reasons, Report, StepReport};
use unspool_engine::{Printable, counted};

const REASONS_SHOWN: usize = 3;

/// What the user must hear of, if there is anything. After a stop the counts are left out: other threads
/// will have counted records that came later.
pub fn closing_line(report: &Report, dead_letters: Option<&Path>, error: Option<&Error>) -> Option<String> {
    let is_complete = matches!(error, None | Some(Error::MisspeltPath { .. }));
    let steps = report.steps.iter().filter(|_| is_complete);
    let mut parts: Vec<_> =
        steps.filter_map(|step| Some(format!("{}: {}", Printable(&step.id), remarks(step)?))).collect();
    let failed = (is_complete && report.output.failed.total() > 0).then(|| listed(&report.output.failed, "failed"));
    let output: Vec<_> =
        failed.into_iter().chain(report.output.notes.iter().map(|note| Printable(note).to_string())).collect();
    parts.extend((!output.is_empty()).then(|| format!("output: {}", output.join(", "))));
    if let Some(Error::Stopped(failure)) = error {
        let causes = report.unmatched().filter(|(step, path)| *step == failure.step && path.is_misspelt);
        parts.extend(causes.map(|(step, path)| format!("{}: {path}", Printable(step))));
    }
    if let Some(path) = dead_letters.filter(|_| report.dead_letters > 0) {
        parts.push(format!(
            "{} in {}",
            counted(report.dead_letters, "dead letter"),
            Printable(&path.to_string_lossy())
        ));
    }
    let read = counted(report.steps[0].records_in, "record");
    let totals = if is_complete { format!("{read} in, {} out; ", report.written) } else { String::new() };
    (!parts.is_empty()).then(|| format!("unspool: {totals}{}", parts.join("; ")))
}

/// A step's failures, skips and notes, with their reasons, and the paths that it never found.
pub fn remarks(step: &StepReport) -> Option<String> {
    let kinds = [
        (&step.failed, "failed"),
        (&step.passed, "failed and went on unchanged"),
        (&step.skipped, "made no output"),
        (&step.noted, "went on with a note"),
    ];
    let parts: Vec<_> = kinds
        .into_iter()
        .filter(|(reasons, _)| reasons.total() > 0)
        .map(|(reasons, what)| listed(reasons, what))
        .chain(step.unmatched.iter().map(ToString::to_string))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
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

/// The report as one line. After a stop the counts of steps may include records that were never written.
pub fn json(report: &Report, elapsed: Duration, error: Option<&Error>) -> String {
    let mut stats = serde_json::json!(report);
    stats["seconds"] = elapsed.as_secs_f64().into();
    stats["error"] = error.map(ToString::to_string).into();
    stats.to_string()
}

pub fn table(report: &Report, elapsed: Duration) -> String {
    let ids: Vec<_> = report.steps.iter().map(|step| Printable(&step.id).to_string()).collect();
    let width = ids.iter().map(|id| id.chars().count()).max().unwrap_or(0);
    let mut table =
        format!("{:width$} {:>12} {:>12} {:>10} {:>10} {:>9}\n", "step", "in", "out", "failed", "skipped", "time");
    for (id, step) in ids.iter().zip(&report.steps) {
        let (failed, skipped, seconds) = (step.failed.total(), step.skipped.total(), step.time.as_secs_f64());
        writeln!(
            table,
            "{id:width$} {:>12} {:>12} {failed:>10} {skipped:>10} {seconds:>8.3}s",
            step.records_in, step.records_out
        )
        .ok();
    }
    table
        + &format!(
            "{} written in {:.3}s; times of steps are summed over threads",
            counted(report.written, "record"),
            elapsed.as_secs_f64()
        )
}
