//! Sends the log to standard error.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracing::Level;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::fmt::SubscriberBuilder;
use tracing_subscriber::fmt::format::{DefaultFields, Format};

use unspool_engine::Printable;

/// Whether the log is for a machine, so that nothing may be written beside it.
static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn builder() -> SubscriberBuilder<DefaultFields, Format, LevelFilter, fn() -> io::Stderr> {
    tracing_subscriber::fmt().with_writer(io::stderr as _).with_target(false).log_internal_errors(false)
}

/// For every command but `serve`.
pub fn start(is_quiet: bool) {
    builder().with_max_level(if is_quiet { Level::ERROR } else { Level::INFO }).without_time().init();
}

#[allow(dead_code, reason = "a build may have no server")]
pub fn write_nothing_beside_it() {
    IS_JSON.store(true, Relaxed);
}

/// Writes a line for the user. If standard error is closed, there is no one to tell.
pub fn say(message: &str) {
    writeln!(io::stderr(), "{message}").ok();
}

/// Says why the process is ending.
pub fn report_error(error: &str) {
    if IS_JSON.load(Relaxed) {
        tracing::error!("{error}");
    } else {
        let lines: Vec<_> = error.lines().map(|line| Printable(line).to_string()).collect();
        say(&format!("error: {}", lines.join("\n")));
    }
}
