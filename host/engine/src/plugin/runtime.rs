//! What components and native libraries have in common.

use std::sync::Arc;

use parking_lot::Mutex;
use unspool_sdk::guest::Description;

use super::profile::Profile;
use super::random::Random;
use crate::clock::Clock;
use crate::limits::Limits;
use crate::log::StepLog;
use crate::reason::Reason;
use crate::step::Step;

/// What an instance runs under.
pub struct InstanceSettings {
    pub name: String,
    pub limits: Limits,
    /// While testing, even that of a trusted plugin is checked.
    pub checks_output: bool,
    pub clock: Clock,
    pub random: Random,
    /// Those that its options name.
    pub files: Vec<Arc<[u8]>>,
    pub log: StepLog,
    pub last_backtrace: Mutex<Vec<String>>,
    pub profile: Option<Arc<Profile>>,
}

impl InstanceSettings {
    /// With no files, and with its output checked. A `seed` fixes its clock and randomness.
    pub fn new(name: &str, limits: Limits, seed: Option<u8>, log: StepLog) -> Self {
        Self {
            name: name.to_owned(),
            limits,
            checks_output: true,
            clock: Clock::new(seed.is_some()),
            random: Random::new(seed),
            files: Vec::new(),
            log,
            last_backtrace: Mutex::default(),
            profile: None,
        }
    }

    /// `action` completes the sentence "plugin NAME ...".
    pub fn blame(&self, action: Reason) -> Reason {
        action.about(&format!("plugin `{}`", self.name))
    }

    /// A reason as the plugin gave it.
    pub fn reason(&self, text: &[u8]) -> Reason {
        Reason::from_plugin(self.log.quote(text))
    }
}

/// A way to run a plugin's code.
pub trait Runtime: Send + Sync {
    /// The minor version of the interface that it was built for.
    fn minor_version(&self) -> u32;

    fn describe(&self, settings: &Arc<InstanceSettings>) -> Result<Description, String>;

    /// Makes an instance, and says whether it is stateful.
    fn instantiate(&self, settings: &Arc<InstanceSettings>, options: &str)
    -> Result<(Box<dyn Step>, bool), BadOptions>;
}

/// Why a plugin did not take its options.
pub struct BadOptions {
    /// The option at fault, as in `zips/0/into`.
    pub path: Option<String>,
    pub message: String,
}

impl From<String> for BadOptions {
    fn from(message: String) -> Self {
        Self { path: None, message }
    }
}
