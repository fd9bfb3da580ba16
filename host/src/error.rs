//! Why a pipeline did not load, or a run did not finish.

use std::{fmt, io};

use crate::Failure;

/// Why a run ended early.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A record failed, or the input could not be read on. All that came before it was written.
    #[error("{0}")]
    Stopped(Box<Failure>),
    /// The records could not be written.
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    /// The dead letters could not be written.
    #[error("cannot write dead letters: {0}")]
    DeadLetters(io::Error),
    /// An input, once decompressed, was larger than [`Input::at_most`](crate::Input::at_most) allows.
    #[error("the input is larger than {0} bytes")]
    InputTooLarge(u64),
    /// The flag given to [`Run::cancel_on`](crate::Run::cancel_on) was raised.
    #[error("cancelled")]
    Cancelled,
}

/// Displays text from a record, a file name or a plugin with its control characters escaped, so that
/// it can neither start a line of its own nor drive the terminal.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            control if control.is_control() => write!(f, "{}", control.escape_default()),
            plain => write!(f, "{plain}"),
        })
    }
}
