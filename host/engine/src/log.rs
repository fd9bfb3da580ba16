//! What plugins log and print, and their crashes, at a bounded length and rate.

use std::sync::mpsc::Sender;
use std::time::Instant;

use parking_lot::Mutex;
use serde::Serialize;
use unspool_sdk::Level;

use crate::printable::Printable;
use crate::secrets::Secrets;

const BURST: f64 = 100.0;
const LINES_PER_SECOND: f64 = 10.0;
const MAX_MESSAGE: usize = 1024;

/// One line of a step's log: what its plugin logged or printed, or that it crashed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LogLine {
    /// The step's id.
    pub step: String,
    /// `debug`, `info`, `warn` or `error`.
    pub level: &'static str,
    /// With no character escaped.
    pub message: String,
}

/// Where lines go, if not to `tracing`.
pub type LogSink = Option<Sender<LogLine>>;

/// A log of one step, shared by all its instances.
pub struct StepLog {
    step: String,
    sink: LogSink,
    secrets: Secrets,
    budget: Mutex<Budget>,
}

struct Budget {
    lines: f64,
    counted_at: Instant,
    dropped: u64,
}

impl StepLog {
    pub fn new(step: &str, sink: &LogSink, secrets: &Secrets) -> Self {
        Self {
            step: step.to_owned(),
            sink: sink.clone(),
            secrets: secrets.clone(),
            budget: Mutex::new(Budget { lines: BURST, counted_at: Instant::now(), dropped: 0 }),
        }
    }

    /// Text from a plugin as it may be shown: of bounded length, and with no secret.
    pub fn quote(&self, text: &[u8]) -> String {
        // A long secret must not crowd out the rest, so more is looked at than is kept.
        let text = String::from_utf8_lossy(&text[..text.len().min(8 * MAX_MESSAGE)]);
        let shown = self.secrets.hide(&text);
        shown[..shown.floor_char_boundary(MAX_MESSAGE)].to_owned()
    }

    pub fn write(&self, level: Level, message: &[u8]) {
        let mut budget = self.budget.lock();
        let now = Instant::now();
        budget.lines = BURST.min(budget.lines + (now - budget.counted_at).as_secs_f64() * LINES_PER_SECOND);
        budget.counted_at = now;
        if budget.lines < 1.0 {
            if budget.dropped == 0 {
                self.warn(format!(
                    "`{}` is logging past the limit of {LINES_PER_SECOND} lines a second; the excess is dropped",
                    Printable(&self.step)
                ));
            }
            budget.dropped += 1;
            return;
        }
        budget.lines -= 1.0;
        let message = self.quote(message);
        let (step, printable) = (Printable(&self.step), Printable(&message));
        match level {
            _ if self.sink.is_some() => self.send(level, message.clone()),
            Level::Debug => tracing::debug!("{step}: {printable}"),
            Level::Info => tracing::info!("{step}: {printable}"),
            Level::Warn => tracing::warn!("{step}: {printable}"),
            Level::Error => tracing::error!("{step}: {printable}"),
        }
    }

    fn warn(&self, message: String) {
        if self.sink.is_some() { self.send(Level::Warn, message) } else { tracing::warn!("{message}") }
    }

    fn send(&self, level: Level, message: String) {
        let level = ["debug", "info", "warn", "error"][level as usize];
        // No one may be listening any more.
        self.sink.as_ref().map(|sink| sink.send(LogLine { step: self.step.clone(), level, message }));
    }
}

impl Drop for StepLog {
    fn drop(&mut self) {
        let dropped = self.budget.get_mut().dropped;
        if dropped > 0 {
            self.warn(format!("{dropped} log lines of `{}` were dropped", Printable(&self.step)));
        }
    }
}
