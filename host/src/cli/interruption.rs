//! How `unspool run` ends on a signal.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{process, thread};

use super::{logging, signals};

/// How long stateful steps get to give up what they hold. Orchestrators allow 30 seconds before they kill.
const FLUSH_TIME: Duration = Duration::from_secs(10);

/// How long a cancelled run gets to end its last line. A plugin or a stalled reader can hold it up.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Interruption {
    pub ends_input: AtomicBool,
    pub cancels: AtomicBool,
    signal: OnceLock<i32>,
    /// Set if the output replaces a file: the name that it has meanwhile, if it has one.
    pub temporary: OnceLock<Option<PathBuf>>,
}

impl Interruption {
    /// If steps `may_hold` records, the first signal only ends the input.
    pub fn raise(self: &Arc<Self>, signal: i32, may_hold: bool) {
        if self.signal.set(signal).is_ok() && may_hold && self.temporary.get().is_none() {
            self.ends_input.store(true, Relaxed);
            let this = self.clone();
            let give_up = move || {
                thread::sleep(FLUSH_TIME);
                this.cancel()
            };
            if thread::Builder::new().spawn(give_up).is_ok() {
                return;
            }
        }
        self.cancel()
    }

    pub fn is_raised(&self) -> bool {
        self.signal.get().is_some()
    }

    fn cancel(&self) -> ! {
        self.cancels.store(true, Relaxed);
        thread::sleep(GRACE);
        self.exit()
    }

    pub fn exit(&self) -> ! {
        let signal = self.signal.get().copied().unwrap_or_default();
        let unfinished = match (self.ends_input.load(Relaxed), self.cancels.load(Relaxed)) {
            (true, false) => "all whole records that were read are written, but the input had not ended",
            (true, true) => "the output is incomplete, and lacks records that steps held",
            (false, _) => "the output is incomplete",
        };
        let fate = self.temporary.get().map_or(unfinished, |temporary| {
            temporary.iter().for_each(|path| drop(std::fs::remove_file(path)));
            "the output file is as it was"
        });
        logging::report_error(&format!("interrupted by {}; {fate}", signals::name(signal)));
        process::exit(128 + signal)
    }
}
