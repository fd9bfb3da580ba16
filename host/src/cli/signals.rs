//! Acts on signals, on a thread of their own.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::Watcher;

/// Reloads on SIGHUP if there is a watcher, and calls `stop` for any signal that asks the process to end.
pub fn handle(watcher: Option<Watcher>, mut stop: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    // Under `nohup` a hang-up is to be ignored, and a handler would undo that.
    let hears_hangups = watcher.is_some() || io::IsTerminal::is_terminal(&io::stderr());
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hears_hangups.then_some(SIGHUP)))?;
    let listen = move || {
        for signal in &mut signals {
            match (signal, &watcher) {
                (SIGHUP, Some(watcher)) => watcher.reload(),
                // Caught, a file-size limit is an error from `write`, like a full disk.
                (SIGXFSZ, _) => {}
                _ => stop(signal),
            }
        }
    };
    std::thread::Builder::new().name("signals".to_owned()).spawn(listen).map(drop)
}

pub fn name(signal: i32) -> &'static str {
    signal_hook::low_level::signal_name(signal).unwrap_or("a signal")
}
