//! Calls a step, and after a crash finds the record at fault.

use std::ops::Range;

use unspool_sdk::Records;

use super::relay::Relay;
use super::stage::Setting;
use crate::step::{Halt, Interruption, Step};

/// The most records in one call, which bounds what a plugin can make the host remember of it.
const MAX_WINDOW: usize = 16 << 10;

pub struct Instance {
    /// Made when first needed, and again after a crash.
    step: Option<Box<dyn Step>>,
    window: usize,
    window_ends: Vec<u32>,
}

impl Default for Instance {
    fn default() -> Self {
        Self { step: None, window: MAX_WINDOW, window_ends: Vec::new() }
    }
}

struct Crash {
    cause: String,
    /// Whether the instance had seen no record before. If it had, it may have been leaking.
    was_fresh: bool,
}

impl Instance {
    /// Takes the step through all of the relay's input.
    pub fn run(&mut self, setting: Setting, relay: &mut Relay) -> Result<(), Halt> {
        relay.start()?;
        self.make_way(setting, relay)?;
        while relay.position() < relay.input().len() {
            let window = relay.position()..relay.reach().min(relay.position() + self.window);
            relay.open_window(false);
            match self.attempt(setting, window.clone(), relay)? {
                None => {}
                Some(crash) if window.len() == 1 => self.judge(setting, window.start, crash, relay)?,
                Some(crash) => self.search(setting, window, &crash, relay)?,
            }
            self.make_way(setting, relay)?;
        }
        Ok(())
    }

    /// After a crash in `window`, takes its unfinished records one by one.
    fn search(&mut self, setting: Setting, window: Range<usize>, first: &Crash, relay: &mut Relay) -> Result<(), Halt> {
        let mut has_recurred = false;
        for index in relay.position()..window.end {
            if let Some(crash) = self.retry(setting, index, relay)? {
                has_recurred = true;
                self.judge(setting, index, crash, relay)?;
            }
        }
        if has_recurred {
            return Ok(());
        }
        // So many records at once may be too much for the step's limits.
        self.window = window.len().div_ceil(8);
        relay.report_crash(&first.cause, false)
    }

    /// After a crash on the record at `index` alone. It is at fault only if it crashes a fresh instance.
    fn judge(&mut self, setting: Setting, index: usize, crash: Crash, relay: &mut Relay) -> Result<(), Halt> {
        let needs_retry = !crash.was_fresh && relay.position() == index;
        let again = if needs_retry { self.retry(setting, index, relay)? } else { None };
        relay.report_crash(&again.unwrap_or(crash).cause, relay.position() == index)
    }

    fn retry(&mut self, setting: Setting, index: usize, relay: &mut Relay) -> Result<Option<Crash>, Halt> {
        relay.open_window(true);
        self.attempt(setting, index..index + 1, relay)
    }

    /// Settles the records in `window`, unless the step crashes on them.
    fn attempt(&mut self, setting: Setting, window: Range<usize>, relay: &mut Relay) -> Result<Option<Crash>, Halt> {
        setting.alarm.check()?;
        let was_fresh = self.step.is_none();
        match self.process(setting, window.clone(), relay) {
            Ok(()) => relay.settle(window.end).map(|()| None),
            Err(Interruption::Crash(cause)) if !setting.plan.is_stateful => {
                relay.rewind();
                Ok(Some(Crash { cause, was_fresh }))
            }
            Err(other) => Err(end_run(other, relay)),
        }
    }

    fn process(&mut self, setting: Setting, window: Range<usize>, relay: &mut Relay) -> Result<(), Interruption> {
        let mut step = self.take_step(setting, relay)?;
        let input = relay.input();
        let mut records = input.records;
        if window.len() < input.len() {
            let offset = records.start(window.start) as u32;
            self.window_ends.clear();
            self.window_ends.extend(records.ends[window.clone()].iter().map(|end| end - offset));
            records = Records { data: input.lines(window), ends: &self.window_ends };
        }
        step.process(records, relay)?;
        self.step = Some(step);
        Ok(())
    }

    /// A record that goes round the step must not overtake one that the step holds.
    fn make_way(&mut self, setting: Setting, relay: &mut Relay) -> Result<(), Halt> {
        if relay.is_held_up() {
            self.flush(setting, relay)?;
            relay.resume()?;
        }
        Ok(())
    }

    fn take_step(&mut self, setting: Setting, relay: &mut Relay) -> Result<Box<dyn Step>, Halt> {
        let factory = setting.plan.step.as_ref().expect("a stage without a step selects no records");
        self.step.take().map_or_else(factory, Ok).map_err(|cause| relay.abort(&cause))
    }

    pub fn flush(&mut self, setting: Setting, relay: &mut Relay) -> Result<(), Halt> {
        if !setting.plan.is_stateful {
            return Ok(());
        }
        let mut step = self.take_step(setting, relay)?;
        relay.open_window(true);
        step.flush(relay).map_err(|interruption| end_run(interruption, relay))?;
        self.step = Some(step);
        Ok(())
    }
}

/// For an interruption that there is no recovering from.
fn end_run(interruption: Interruption, relay: &mut Relay) -> Halt {
    match interruption {
        Interruption::Halt => Halt,
        Interruption::Crash(cause) => relay.abort_stateful(&cause),
        Interruption::Exhausted(cause) => relay.abort(&cause),
    }
}
