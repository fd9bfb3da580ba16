//! Sends the log to standard error.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tracing::Level;

use super::command::Command;
use crate::printable::Printable;

/// Whether the log is for a machine, so that nothing may be written beside it.
static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn start(command: &Command) {
    let log = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    match command {
        #[cfg(feature = "http")]
        Command::Serve(args) if args.log_format == super::serve::LogFormat::Json => {
            IS_JSON.store(true, Relaxed);
            log.with_max_level(args.log_level).json().flatten_event(true).init();
        }
        #[cfg(feature = "http")]
        Command::Serve(args) => log.with_max_level(args.log_level).init(),
        Command::Run(args) if args.quiet => log.with_max_level(Level::ERROR).without_time().init(),
        _ => log.without_time().init(),
    }
}

/// Writes a line for the user. If standard error is closed, there is no one to tell.
pub fn say(message: &str) {
    writeln!(io::stderr(), "{message}").ok();
}

/// Says why the process is ending.
pub fn last_words(error: &str) {
    if IS_JSON.load(Relaxed) {
        tracing::error!("{error}");
    } else {
        let lines: Vec<_> = error.lines().map(|line| Printable(line).to_string()).collect();
        say(&format!("error: {}", lines.join("\n")));
    }
}
