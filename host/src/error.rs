use std::io;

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
