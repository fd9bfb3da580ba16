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

impl Instance {
    /// Takes the step through all of the relay's input. After a crash, the unfinished records go one
    /// by one, so that the next crash names the record at fault.
    pub fn run(&mut self, setting: Setting, relay: &mut Relay) -> Result<(), Halt> {
        let input = relay.input();
        let (mut crashed_window, mut has_culprit) = (None, false);
        relay.start()?;
        self.make_way(setting, relay)?;
        while relay.position() < input.len() {
            let start = relay.position();
            let end = relay.reach().min(start + if crashed_window.is_some() { 1 } else { self.window });
            relay.open_window(crashed_window.is_some());
            match self.process(setting, start..end, relay) {
                Ok(()) => relay.settle(end)?,
                Err(Interruption::Halt) => return Err(Halt),
                Err(Interruption::Crash(cause)) if setting.plan.is_stateful => return Err(relay.abort_stateful(&cause)),
                Err(Interruption::Crash(cause)) => {
                    crashed_window.get_or_insert(end - start);
                    has_culprit |= relay.recover(&cause, start..end)?;
                }
            }
            self.make_way(setting, relay)?;
        }
        // No one record was at fault, so the batch was too much for the step's limits.
        if let (Some(window), false) = (crashed_window, has_culprit) {
            self.window = window.div_ceil(8);
        }
        Ok(())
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
        step.flush(relay).map_err(|interruption| match interruption {
            Interruption::Halt => Halt,
            Interruption::Crash(cause) => relay.abort_stateful(&cause),
        })?;
        self.step = Some(step);
        Ok(())
    }
}
