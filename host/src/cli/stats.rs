//! What `--stats` prints.

use std::fmt::Write;
use std::time::Duration;

use crate::{Error, Report};
use unspool_engine::{Printable, counted};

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
        for (name, count) in step.counters.iter() {
            writeln!(table, "  {}: {count}", Printable(name)).ok();
        }
    }
    table
        + &format!(
            "{} written in {:.3}s; times of steps are summed over threads",
            counted(report.written, "record"),
            elapsed.as_secs_f64()
        )
}
