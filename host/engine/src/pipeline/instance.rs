//! Calls a step, and after a crash finds the record at fault.

use std::ops::Range;

use super::context::StageContext;
use super::relay::Relay;
use crate::reason::Reason;
use crate::step::{FlushCause, Halt, Interruption, Step};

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
    cause: Reason,
    /// Whether the instance had seen no record before. If it had, it may have been leaking.
    was_fresh: bool,
}

impl Instance {
    /// Takes the step through all of the relay's input.
    pub fn run(&mut self, context: StageContext, relay: &mut Relay) -> Result<(), Halt> {
        self.flush_if_blocked(context, relay)?;
        while relay.position() < relay.input().len() {
            let window = relay.position()..relay.reach().min(relay.position() + self.window);
            match self.attempt(context, window.clone(), false, relay)? {
                None => {}
                Some(crash) if window.len() == 1 => self.judge(context, window.start, crash, relay)?,
                Some(crash) => self.search(context, window, &crash, relay)?,
            }
            self.flush_if_blocked(context, relay)?;
        }
        Ok(())
    }

    /// After a crash in `window`, takes its unfinished records one by one.
    fn search(
        &mut self,
        context: StageContext,
        window: Range<usize>,
        first: &Crash,
        relay: &mut Relay,
    ) -> Result<(), Halt> {
        let mut has_recurred = false;
        for index in relay.position()..window.end {
            if let Some(crash) = self.retry(context, index, relay)? {
                has_recurred = true;
                self.judge(context, index, crash, relay)?;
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
    fn judge(&mut self, context: StageContext, index: usize, crash: Crash, relay: &mut Relay) -> Result<(), Halt> {
        let needs_retry = !crash.was_fresh && relay.position() == index;
        let again = if needs_retry { self.retry(context, index, relay)? } else { None };
        relay.report_crash(&again.unwrap_or(crash).cause, relay.position() == index)
    }

    fn retry(&mut self, context: StageContext, index: usize, relay: &mut Relay) -> Result<Option<Crash>, Halt> {
        self.attempt(context, index..index + 1, true, relay)
    }

    /// Settles the records in `window`, unless the step crashes on them.
    fn attempt(
        &mut self,
        context: StageContext,
        window: Range<usize>,
        is_retry: bool,
        relay: &mut Relay,
    ) -> Result<Option<Crash>, Halt> {
        context.cancellation.check()?;
        let was_fresh = self.step.is_none();
        match self.process(context, window.clone(), is_retry, relay) {
            Ok(()) => relay.settle(window.end).map(|()| None),
            Err(Interruption::Crash(cause)) if !context.plan.is_stateful => {
                relay.rewind();
                Ok(Some(Crash { cause, was_fresh }))
            }
            Err(other) => Err(end_run(other, relay)),
        }
    }

    fn process(
        &mut self,
        context: StageContext,
        window: Range<usize>,
        is_retry: bool,
        relay: &mut Relay,
    ) -> Result<(), Interruption> {
        let mut step = self.take_step(context, relay)?;
        let records = relay.input().slice(window, &mut self.window_ends).records;
        step.process(records, &mut relay.call(is_retry))?;
        self.step = Some(step);
        Ok(())
    }

    /// A record that goes round the step must not overtake one that the step holds.
    fn flush_if_blocked(&mut self, context: StageContext, relay: &mut Relay) -> Result<(), Halt> {
        if relay.is_blocked() {
            self.flush(FlushCause::Order, context, relay)?;
            relay.resume()?;
        }
        Ok(())
    }

    fn take_step(&mut self, context: StageContext, relay: &mut Relay) -> Result<Box<dyn Step>, Halt> {
        let factory = context.plan.step.as_ref().expect("a stage without a step selects no records");
        self.step.take().map_or_else(factory, Ok).map_err(|cause| relay.abort(&Reason::new(cause)))
    }

    pub fn flush(&mut self, cause: FlushCause, context: StageContext, relay: &mut Relay) -> Result<(), Halt> {
        if !context.plan.is_stateful {
            return Ok(());
        }
        let mut step = self.take_step(context, relay)?;
        step.flush(cause, &mut relay.call(true)).map_err(|interruption| end_run(interruption, relay))?;
        self.step = Some(step);
        Ok(())
    }
}

/// For an interruption that there is no recovering from.
fn end_run(interruption: Interruption, relay: &mut Relay) -> Halt {
    match interruption {
        Interruption::Halt => Halt,
        Interruption::Crash(cause) => {
            relay.abort(&cause.with_note("this was at or after this line, and the records that the step held are gone"))
        }
        Interruption::Exhausted(cause) => relay.abort(&cause),
    }
}
