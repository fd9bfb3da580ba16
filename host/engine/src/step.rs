//! The one view that the pipeline has of a step, be it a component, a native library or an expression.

use unspool_sdk::Records;
pub use unspool_sdk::guest::{FlushCause, Remark};

use crate::callback::Callback;
use crate::clock::Timer;
use crate::reason::Reason;

/// The run is over, for a reason that is already on its way to the user. Unwind and do no more.
#[derive(Debug)]
pub struct Halt;

/// Why a call to a [`Step`] did not finish. The instance is never called again after any.
#[derive(Debug)]
pub enum Interruption {
    /// Its [`Results`] said to halt.
    Halt,
    /// The step trapped, passed a limit or broke a rule.
    Crash(Reason),
    /// The system refused what the step may use, so neither it nor the record is at fault.
    Exhausted(Reason),
}

impl From<Halt> for Interruption {
    fn from(Halt: Halt) -> Self {
        Self::Halt
    }
}

/// A configured instance of a step. `wit/plugin.wit` says when each method is called.
pub trait Step: Send {
    fn process(&mut self, batch: Records, results: &mut dyn Results) -> Result<(), Interruption>;

    fn flush(&mut self, _cause: FlushCause, _results: &mut dyn Results) -> Result<(), Interruption> {
        Ok(())
    }
}

/// Takes what a step makes of a batch. Its caller has checked the rules of `wit/plugin.wit`.
pub trait Results {
    fn emit(&mut self, records: Records, origins: &[u32], finished: u32) -> Result<(), Halt>;

    fn remark(&mut self, index: u32, remark: Remark, reason: Reason);

    fn count(&mut self, name: &str, amount: u64);

    /// Only a stateful step has one.
    fn timer(&self) -> Option<&Timer>;

    /// Says whether the run still wants results. A step asks every few milliseconds while it works.
    fn check(&self) -> Result<(), Halt>;

    fn callback(&self) -> Option<&dyn Callback>;
}

/// Makes instances of one configured step, or says why it cannot.
pub type StepFactory = Box<dyn Fn() -> Result<Box<dyn Step>, String> + Send + Sync>;
